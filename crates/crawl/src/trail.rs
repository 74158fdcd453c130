//! The tree of one visitor's requests, and the scenarios that its paths make.

use shakedown_model::{Action, Extract, Fact, Scenario, Source, Step};
use url::Url;

use crate::address::Address;
use crate::sampler::Kind;

/// A source input that would be longer starts further down, with a typed address.
const LONGEST_INPUT: usize = 12;

/// Every visitor ends one phase before any begins the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Phase {
    #[default]
    Read,
    Write,
    /// Deletes what the crawl has created.
    DeleteOwn,
    /// Tries the deleting forms for which it could create nothing.
    DeleteOther,
    Logout,
}

/// A request to send.
#[derive(Clone, Debug)]
pub(crate) struct Job {
    /// The visit on whose page it was found.
    pub parent: Option<usize>,
    /// Its sources count backwards: 0 is the step itself, and 1 the step of its page.
    pub step: Step,
    pub phase: Phase,
    pub kind: Kind,
    /// Equal for links to one page.
    pub key: u64,
    /// Equal for forms that do the same, of which one is enough.
    pub form: Option<u64>,
    /// It, or a step before it, changes data.
    pub wrote: bool,
    /// It is about an object that its own path has created.
    pub own: bool,
    /// It needs a session that nothing else uses.
    pub alone: bool,
    /// It does not rest on data that other paths have left.
    pub replays: bool,
    /// Its answer is the visitor's own page, which that of a login or a logout is not.
    pub leads_on: bool,
    /// What to send if the form is turned down.
    pub second_try: Option<Box<Step>>,
}

pub(crate) struct Visit {
    pub job: Job,
    pub status: u16,
    pub state: usize,
    /// After redirects.
    pub url: Url,
    /// The app served what was asked for.
    pub granted: bool,
}

#[derive(Default)]
pub(crate) struct Trail {
    pub visits: Vec<Visit>,
}

pub(crate) fn from_page(take: Extract) -> Source {
    Source::Answer { step: 1, take }
}

impl Job {
    pub fn new(step: Step) -> Self {
        Self {
            parent: None,
            step,
            phase: Phase::Read,
            kind: Kind::default(),
            key: 0,
            form: None,
            wrote: false,
            own: false,
            alone: false,
            replays: true,
            leads_on: true,
            second_try: None,
        }
    }

    /// Whether the step before it must run first.
    pub fn leans(&self) -> bool {
        self.wrote || self.step.bindings.iter().any(|binding| binding.from.step() == Some(1))
    }
}

impl Trail {
    /// The job with just the steps that it rests on.
    pub fn scenario(&self, job: &Job) -> Scenario {
        self.path(job, 1)
    }

    fn path(&self, job: &Job, least: usize) -> Scenario {
        let (mut steps, mut first, mut alone) = (vec![job.step.clone()], job, job.alone);
        while let Some(parent) = first.parent.filter(|_| first.leans() || steps.len() < least) {
            let visit = &self.visits[parent];
            steps.push(Step { expect: vec![Fact::status(visit.status)], ..visit.job.step.clone() });
            (first, alone) = (&visit.job, alone || visit.job.alone);
        }
        steps.reverse();
        numbered(steps, alone)
    }

    /// For a job whose path works only once: its page is opened as it now stands, and its ids stay as they are.
    pub fn shortcut(&self, job: &Job) -> Option<Scenario> {
        let page = Address::of(&self.visits[job.parent?].url);
        let open =
            Step { follow: true, ..Step::send(page.request("GET"), job.step.user.as_deref()) };
        let mut step = job.step.clone();
        let ids: Vec<_> = step.request().into_iter().flat_map(crate::objects::ids).collect();
        step.bindings.retain(|binding| ids.iter().all(|id| id.slot != binding.into));
        Some(numbered(vec![open, step], job.alone))
    }

    /// The paths from the start to each leaf, each with the phase of its last step.
    pub fn source_inputs(&self) -> impl Iterator<Item = (Phase, Scenario)> {
        let counts = |visit: &Visit| visit.granted && visit.job.replays;
        let mut is_inner = vec![false; self.visits.len()];
        for parent in
            self.visits.iter().filter(|visit| counts(visit)).filter_map(|visit| visit.job.parent)
        {
            is_inner[parent] = true;
        }
        // No path repeats its start beyond the longest input, so every so often a visit ends one too.
        let mut depths = Vec::with_capacity(self.visits.len());
        self.visits
            .iter()
            .for_each(|visit| depths.push(visit.job.parent.map_or(1, |parent| depths[parent] + 1)));
        let ends = is_inner
            .into_iter()
            .zip(depths)
            .map(|(inner, depth): (_, usize)| !inner || depth % LONGEST_INPUT == 0);
        self.visits.iter().zip(ends).filter(move |(visit, ends)| *ends && counts(visit)).map(
            |(visit, _)| {
                let mut scenario = self.path(&visit.job, LONGEST_INPUT);
                scenario
                    .steps
                    .last_mut()
                    .into_iter()
                    .for_each(|last| last.expect = vec![Fact::status(visit.status)]);
                (visit.job.phase, scenario)
            },
        )
    }
}

/// Turns sources that count backwards into the numbers of steps.
pub(crate) fn numbered(mut steps: Vec<Step>, alone: bool) -> Scenario {
    if let Some(user) = steps.first().and_then(|step| step.user.clone()).filter(|_| alone) {
        steps.insert(0, Step { user: Some(user), ..Step::new(Action::Login {}) });
    }
    for (index, step) in steps.iter_mut().enumerate() {
        for back in step.bindings.iter_mut().filter_map(|binding| binding.from.step_mut()) {
            *back = index.saturating_sub(*back);
        }
    }
    Scenario::of(steps)
}
