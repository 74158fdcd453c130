//! The requests of a page as source inputs that need no browser.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use shakedown_model::gesture::{Gesture, GestureKind};
use shakedown_model::recording::Recorded;
use shakedown_model::site::{Edge, State};
use shakedown_model::{Label, Outcome, Request, Scenario, Step, StepTrace};
use shakedown_oracle::page::PageNoise;
use shakedown_runner::recognize::named_values;

use super::gate::{Phase, address, operation};
use crate::chart::Chart;
use crate::hash;
use crate::infer::Inference;

/// A trail keeps so many of its latest requests, and as many of its writes.
const LONGEST_TRAIL: usize = 80;

pub(super) struct Call {
    pub recorded: Recorded,
    pub gesture: Gesture,
    /// The visitor changed something with it, so what comes later may rest on it.
    pub writes: bool,
}

/// One step for each call of a user's page, with ids and tokens bound to earlier answers.
pub(crate) fn bound<'c>(
    user: Option<&str>,
    calls: impl Iterator<Item = (&'c Recorded, &'c Gesture)> + Clone,
) -> Scenario {
    let mut scenario = shakedown_cases::bind_trail(calls.clone().map(|(recorded, _)| recorded));
    for (step, (_, gesture)) in scenario.steps.iter_mut().zip(calls) {
        (step.user, step.gesture) = (user.map(str::to_owned), Some(Box::new(gesture.clone())));
        if user.is_some() && !step.labels.contains(&Label::Token) {
            step.labels.push(Label::Token);
        }
    }
    (scenario.name, scenario.service) = (String::new(), None);
    scenario
}

/// Shows the inferred document a step, with the answer that its call got.
pub(crate) fn infer(step: &Step, recorded: &Recorded, inference: &mut Inference) {
    if let Some(response) = recorded.response.clone() {
        let ran = StepTrace {
            request: step.request().cloned(),
            ..StepTrace::new(Outcome::Answered(response))
        };
        inference.see(step, &ran);
    }
}

/// Makes a state of a call's answer, and gives its index.
pub(crate) fn chart_call(
    chart: &mut Chart,
    noise: &PageNoise,
    recorded: &Recorded,
    gesture: &Gesture,
    from: Option<usize>,
) -> Option<usize> {
    let (request, response) = (&recorded.request, recorded.response.as_ref()?);
    let mut page = noise.page(response);
    page.text = named_values(&page.text);
    let (url, operation) = (address(request).target, operation(request));
    chart.offer(url.clone());
    let (to, _) =
        chart.state(State { url, operation: operation.clone(), status: response.status, page });
    let kind =
        if gesture.kind == GestureKind::Form { GestureKind::Form } else { GestureKind::Script };
    chart.edge(Edge { from, to, kind, operation, text: gesture.text.clone() });
    Some(to)
}

/// A trail, continued by some calls.
pub(super) fn extended(trail: &[Rc<Call>], calls: &[Rc<Call>]) -> Vec<Rc<Call>> {
    let all: Vec<_> = trail.iter().chain(calls).collect();
    let (old, latest) = all.split_at(all.len().saturating_sub(LONGEST_TRAIL));
    let writes = old.iter().filter(|call| call.writes).take(LONGEST_TRAIL);
    writes.chain(latest).map(|call| Rc::clone(call)).collect()
}

struct Source {
    scenario: Scenario,
    /// The calls for whose sake it was made, and all that it holds. A call is known by its address in
    /// memory, which stays its own while it is held here.
    news: Vec<Rc<Call>>,
    calls: Vec<Rc<Call>>,
    phase: Phase,
}

/// One visitor's source inputs.
pub(super) struct Sources {
    sample: usize,
    /// For each kind of call, those that were taken.
    taken: HashMap<u64, HashSet<u64>>,
    sources: Vec<Source>,
}

impl Sources {
    pub fn new(sample: usize) -> Self {
        Self { sample: sample.max(1), taken: HashMap::new(), sources: Vec::new() }
    }

    /// Whether a call is among the first few different ones of its kind.
    pub fn wants(&mut self, request: &Request, status: u16) -> bool {
        let slots: BTreeSet<String> = request.slots().iter().map(|slot| slot.name()).collect();
        let taken = self.taken.entry(hash(&(operation(request), slots, status))).or_default();
        taken.len() < self.sample && taken.insert(hash(&address(request).key()))
    }

    /// Makes a source input of the `news` at a trail's end, with the calls before them that they rest on.
    pub fn add(
        &mut self,
        user: Option<&str>,
        trail: &[Rc<Call>],
        news: Vec<Rc<Call>>,
        phase: Phase,
        inference: &mut Inference,
    ) {
        let whole = bound(user, trail.iter().map(|call| (&call.recorded, &call.gesture)));
        if whole.steps.len() != trail.len() {
            return;
        }
        let is_news = |index: &usize| news.iter().any(|call| Rc::ptr_eq(call, &trail[*index]));
        let Some(last) = (0..trail.len()).rfind(is_news) else { return };
        let (mut kept, mut sends_later) = (BTreeSet::new(), false);
        for index in (0..=last).rev() {
            let Call { recorded, writes, .. } = &*trail[index];
            // A write may need the cookie that guards against CSRF.
            let sets_cookie =
                recorded.response.as_ref().is_some_and(|own| own.header("set-cookie").is_some());
            if is_news(&index) || *writes || kept.contains(&index) || (sends_later && sets_cookie) {
                kept.insert(index);
                kept.extend(whole.needs(index));
                sends_later = !recorded.request.is_safe() || (sends_later && !sets_cookie);
            }
            if is_news(&index) {
                infer(&whole.steps[index], recorded, inference);
            }
        }
        let mut scenario = whole.retain(|index| kept.contains(&index));
        let chief =
            (0..=last).rfind(|index| is_news(index) && trail[*index].writes).unwrap_or(last);
        scenario.name = whole.steps[chief].operation.clone().unwrap_or_default();
        let calls = kept.iter().map(|index| trail[*index].clone()).collect();
        self.sources.push(Source { scenario, news, calls, phase });
    }

    /// The source inputs that no longer one holds, each with its phase.
    pub fn finish(self) -> Vec<(Scenario, Phase)> {
        let mut held = HashSet::new();
        let mut leaves = Vec::new();
        for Source { scenario, news, calls, phase } in self.sources.iter().rev() {
            if !news.iter().all(|call| held.contains(&Rc::as_ptr(call))) {
                // One that deletes may be left out by its reader, so it stands for no other.
                held.extend(calls.iter().filter(|_| *phase == Phase::Exploring).map(Rc::as_ptr));
                leaves.push((scenario.clone(), *phase));
            }
        }
        leaves.reverse();
        leaves
    }
}
