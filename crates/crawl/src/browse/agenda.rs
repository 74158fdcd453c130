//! What is still to be tried, and in which order.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use shakedown_model::site::Page;
use url::Url;

use super::gate::Phase;
use super::steps::Call;
use super::survey::{Control, Use, route};
use super::tab::Spot;
use crate::address::Address;
use crate::care::Verdict;
use crate::hash;
use crate::offers::{Link, Offers};
use crate::sampler::{self, Kind, Sampler};

const MOST_JOBS: usize = 5000;
/// A control that brought nothing new on so many routes is part of the page's frame, and is left alone.
const DULL_ROUTES: usize = 2;

/// What the page showed at one moment, and how it came to that.
pub(super) struct View {
    pub spot: Spot,
    pub state: usize,
    /// The requests on the way from the start.
    pub trail: Vec<Rc<Call>>,
    /// It shows a thing that the crawl made.
    pub is_own: bool,
}

#[derive(Clone)]
pub(super) struct Job {
    /// None for an address that is typed.
    pub view: Option<Rc<View>>,
    pub control: Control,
    pub verdict: Verdict,
    pub is_retry: bool,
    kind: Kind,
}

impl Job {
    pub fn is_own(&self) -> bool {
        self.control.is_marked() || self.view.as_ref().is_some_and(|view| view.is_own)
    }

    /// The page that it opens or acts on, and the wording of its control unless that is a link.
    pub fn place(&self) -> (String, String) {
        match (Url::parse(&self.control.href), &self.view) {
            (Ok(url), _) => (route(&url).target, String::new()),
            (_, view) => (
                view.iter().map(|view| route(&view.spot.url).target).collect(),
                self.control.wording(),
            ),
        }
    }

    /// The same job, for when its time has come.
    pub fn postponed(&self, verdict: Verdict) -> Self {
        Self { verdict, is_retry: true, ..self.clone() }
    }

    fn phase(&self) -> Phase {
        match self.verdict {
            Verdict::Delete => Phase::Deleting,
            Verdict::Logout => Phase::Leaving,
            _ => Phase::Exploring,
        }
    }

    /// Links and clicks come before forms, so that they see the data that a fresh instance has too. What the
    /// crawl made is deleted before anything else, and a part before the whole.
    fn rank(&self, here: Option<&Url>) -> (Phase, u8, usize, bool) {
        let order = match (self.verdict, self.control.kind) {
            (Verdict::Delete, _) => u8::from(!self.is_own()),
            (Verdict::Login | Verdict::Signup, _) => 2,
            (_, Use::Form) => 1,
            _ => 0,
        };
        let depth = self
            .view
            .as_ref()
            .filter(|_| self.verdict == Verdict::Delete)
            .map_or(0, |view| view.trail.len());
        let is_elsewhere = self.view.as_ref().map(|view| &view.spot.url) != here;
        (self.phase(), order, usize::MAX - depth, is_elsewhere || self.control.kind == Use::Link)
    }
}

pub(super) struct Agenda {
    jobs: Vec<Job>,
    known: HashSet<u64>,
    dull: HashMap<u64, usize>,
    sampler: Sampler,
}

fn identity(control: &Control) -> u64 {
    hash(&(control.kind, &control.place, control.wording()))
}

impl Agenda {
    pub fn new(sample: usize) -> Self {
        Self {
            jobs: Vec::new(),
            known: HashSet::new(),
            dull: HashMap::new(),
            sampler: Sampler::new(sample),
        }
    }

    /// Adds an address to be typed. Of those that the crawl over HTTP has read, only each structure counts.
    pub fn enter(&mut self, url: &Url) {
        if self.is_new_route(url) {
            let (control, kind) = (Control::link(url), Kind::of(&route(url), true));
            self.push(Job { view: None, control, verdict: Verdict::Read, is_retry: false, kind });
        }
    }

    /// Notes a route as seen or planned.
    pub fn is_new_route(&mut self, url: &Url) -> bool {
        let address = route(url);
        let fragment = address.target.split_once('#').map(|(_, own)| own.split('?').next());
        self.known.insert(hash(&(address.key(), fragment)))
    }

    pub fn add_link(&mut self, view: &Rc<View>, control: Control, url: &Url, verdict: Verdict) {
        if self.is_new_route(url) {
            let (to, from) = (route(url), route(&view.spot.url));
            let link =
                Link { text: control.text.clone(), ..Link::new(url.clone(), Default::default()) };
            let kind = kind(&to, sampler::turns(&link, &to, &from), control.is_marked());
            self.push(Job { view: Some(view.clone()), control, verdict, is_retry: false, kind });
        }
    }

    /// Adds a control once for each route, and once more for each thing that the crawl made.
    pub fn add_control(&mut self, view: &Rc<View>, control: Control, verdict: Verdict) {
        let template =
            if control.everywhere { String::new() } else { route(&view.spot.url).template };
        let is_own = !control.everywhere && (view.is_own || control.is_marked());
        // On a thing of its own, the crawl looks for the way to it and for how it is deleted.
        let repeats = is_own && (control.is_marked() || control.kind == Use::Click);
        let thing =
            repeats.then(|| if view.is_own { view.spot.url.to_string() } else { control.marks() });
        if self.known.insert(hash(&(&template, identity(&control), thing))) {
            let place = hash(&(control.kind, &control.place));
            let address = Address { template: format!("{template}/{place}"), ..Address::default() };
            let kind = kind(&address, true, is_own);
            self.push(Job { view: Some(view.clone()), control, verdict, is_retry: false, kind });
        }
    }

    pub fn push(&mut self, job: Job) {
        if self.jobs.len() < MOST_JOBS {
            self.jobs.push(job);
        }
    }

    /// The next job of a phase. `here` is where the page stands.
    pub fn next(&mut self, phase: Phase, here: Option<&Url>) -> Option<Job> {
        let is_wanted = |job: &Job| {
            let is_dull = || {
                self.dull.get(&identity(&job.control)).is_some_and(|count| *count >= DULL_ROUTES)
            };
            let is_due = job.is_retry || job.phase() > Phase::Exploring;
            job.phase() <= phase && (is_due || (self.sampler.wants(&job.kind) && !is_dull()))
        };
        let wanted = self.jobs.iter().enumerate().filter(|(_, job)| is_wanted(job));
        let (index, _) = wanted.min_by_key(|(_, job)| job.rank(here))?;
        let job = self.jobs.remove(index);
        self.sampler.begin(&job.kind);
        Some(job)
    }

    /// Takes what a job showed; none if it showed nothing.
    pub fn finish(&mut self, job: &Job, shown: Option<&Page>) {
        let is_news = match shown {
            Some(page) => self.sampler.end(&job.kind, page, &job.control.href),
            None => {
                self.sampler.fail(&job.kind);
                false
            }
        };
        if !is_news && shown.is_some() && job.control.kind != Use::Link && !job.is_own() {
            *self.dull.entry(identity(&job.control)).or_default() += 1;
        }
    }
}

/// What the crawl made is sampled apart from what was there.
fn kind(address: &Address, turns: bool, is_own: bool) -> Kind {
    let template = format!("{}{}", if is_own { "own" } else { "" }, address.template);
    Kind::of(&Address { template, ..address.clone() }, turns)
}

/// Whether the crawl over HTTP has had a control already, from the page as the server sent it.
pub(super) fn is_plain(control: &Control, url: Option<&Url>, sent: &Offers) -> bool {
    match url {
        Some(url) => {
            let is_same = |link: &Link| {
                link.url[..url::Position::AfterQuery] == url[..url::Position::AfterQuery]
            };
            !super::survey::has_client_route(url) && sent.links.iter().any(is_same)
        }
        None => {
            let mut buttons = sent.forms.iter().flat_map(|form| &form.buttons);
            control.kind == Use::Form
                && !control.scripted
                && buttons
                    .any(|own| control.by_enter || own.text.eq_ignore_ascii_case(&control.text))
        }
    }
}
