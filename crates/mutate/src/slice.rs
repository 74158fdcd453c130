//! The few steps of a test case that one of its steps needs, found by trying.

use std::collections::HashSet;

use shakedown_model::{Action, Step};
use shakedown_oracle::probe::slice::{alike, closure, writes_before};
use shakedown_oracle::probe::{Bench, Honest, View};

use crate::case::{Case, is_write};
use crate::world::World;

const VIEWS: usize = 32;

fn choices(case: &Case, last: usize) -> Vec<Vec<bool>> {
    let scenario = &case.scenario;
    let wrote = |index: usize| {
        is_write(&scenario.steps[index]) && case.events[index].status.is_some_and(|own| own < 400)
    };
    let sent = |index: usize| case.events[index].seen.as_ref().map(|(sent, _)| sent);
    let mut choices = writes_before(scenario, last, wrote, sent);
    choices.push(closure(scenario, last, |index| !case.events[index].held));
    choices.dedup();
    choices
}

/// The smallest choice after which the step answers as it did in the whole case, twice.
pub(crate) async fn honest(
    bench: &Bench<'_>,
    world: &World,
    case: &Case,
    last: usize,
) -> Option<Honest> {
    let (_, expected) = case.events[last].seen.as_ref()?;
    let mut fallback = None;
    let mut chosen = None;
    for kept in choices(case, last) {
        let mut scenario = case.scenario.retain(|index| kept.get(index) == Some(&true));
        scenario.steps.iter_mut().for_each(|step| step.together = false);
        let Ok(ran) = bench.run(scenario).await else { continue };
        if alike(&ran.answer, expected) {
            chosen = Some((kept, ran));
            break;
        }
        if ran.answer.status == expected.status {
            fallback.get_or_insert((kept, ran));
        }
    }
    let (kept, ran) = chosen.or(fallback)?;
    let mut honest = Honest::learn(bench, ran).await?;
    honest.drop_noise(&world.noise);
    honest.views = views(world, case, &kept, &honest);
    Some(honest)
}

/// The reads that can follow the kept steps: first those of what they made, then those that need nothing.
fn views(world: &World, case: &Case, kept: &[bool], honest: &Honest) -> Vec<View> {
    let places: Vec<usize> = (0..kept.len()).filter(|index| kept[*index]).collect();
    let bound = case.scenario.steps.iter().zip(&case.events).filter_map(|(step, event)| {
        let (sent, answer) = event.seen.as_ref()?;
        if sent.method != "GET"
            || !answer.is_success()
            || !matches!(step.action, Action::Request(_))
        {
            return None;
        }
        let mut step = step.clone();
        let mut sources = step.bindings.iter_mut().filter_map(|own| own.from.step_mut()).peekable();
        let follows = sources.peek().is_some()
            && sources.all(|own| places.binary_search(own).map(|new| *own = new).is_ok());
        follows.then(|| View { step, answer: answer.clone() })
    });
    let mut seen = HashSet::new();
    let all = bound
        .chain(world.reads.values().cloned())
        .filter(|view| seen.insert(view.step.operation.clone()));
    let adopt = |view: View| {
        // A page may show one user's text to another, so it keeps its reader.
        let is_configured =
            view.step.user.as_deref().is_some_and(|name| world.access.user(name).is_some());
        let keeps = is_configured
            && (honest.step.user.is_none() || (view.is_page() && view.step.bindings.is_empty()));
        let user = if keeps { view.step.user.clone() } else { honest.step.user.clone() };
        View { step: Step { user, together: false, ..view.step }, answer: view.answer }
    };
    all.take(VIEWS).map(adopt).collect()
}
