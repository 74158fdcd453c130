//! Which earlier steps of a scenario one of its steps may need.

use std::collections::HashSet;

use shakedown_model::{Request, Response, Scenario, Slot, Source, Step, wire};

use crate::likeness::structure;

/// Of the steps up to `last`: that one, those that `wanted` picks, and all that they read.
pub fn closure(scenario: &Scenario, last: usize, wanted: impl Fn(usize) -> bool) -> Vec<bool> {
    let mut needed: Vec<bool> = (0..=last).map(|index| index == last || wanted(index)).collect();
    for index in (0..=last).rev() {
        if needed[index] {
            scenario.needs(index).for_each(|earlier| needed[earlier] = true);
        }
    }
    needed
}

/// The names in a step's path and the values that it sent. Steps that share one may be about the same thing.
fn topics(sent: Option<&Request>) -> Vec<String> {
    let Some(sent) = sent else { return Vec::new() };
    let values = sent.path_params.iter().chain(&sent.query).map(|param| param.value.clone());
    let mut topics: Vec<String> = values.chain([wire::target(sent)]).collect();
    if !sent.is_safe() {
        topics.extend(sent.texts().into_iter().map(str::to_owned));
    }
    topics
}

/// Ever larger choices of steps: the bindings alone, the writes on the same things, and all writes.
pub fn writes_before<'a>(
    scenario: &Scenario,
    last: usize,
    wrote: impl Fn(usize) -> bool,
    sent: impl Fn(usize) -> Option<&'a Request>,
) -> Vec<Vec<bool>> {
    let own: HashSet<String> = topics(sent(last)).into_iter().collect();
    let related =
        |index: usize| wrote(index) && topics(sent(index)).iter().any(|topic| own.contains(topic));
    let mut choices = vec![
        closure(scenario, last, |_| false),
        closure(scenario, last, related),
        closure(scenario, last, &wrote),
    ];
    choices.dedup();
    choices
}

/// Whether two answers are of one kind. An empty list is not like a full one.
pub fn alike(first: &Response, second: &Response) -> bool {
    first.status / 100 == second.status / 100
        && first.json().map(structure) == second.json().map(structure)
}

/// Whether a step deletes something that no earlier write of its scenario made.
fn deletes_foreign(scenario: &Scenario, index: usize) -> bool {
    let step = &scenario.steps[index];
    let Some(request) = step.request().filter(|request| request.method == "DELETE") else {
        return false;
    };
    if scenario.accounts.iter().any(|account| step.user.as_ref() == Some(&account.name)) {
        return false;
    }
    let is_made = |source: &Source| {
        let maker = source.step().and_then(|maker| scenario.steps.get(maker)?.request());
        maker.is_some_and(|maker| matches!(maker.method.as_str(), "POST" | "PUT"))
    };
    let path = |request| wire::target(request);
    let was_put = scenario.steps[..index]
        .iter()
        .filter_map(Step::request)
        .any(|own| own.method == "PUT" && path(own) == path(request));
    let names_made = step
        .bindings
        .iter()
        .any(|own| matches!(own.into, Slot::Path(_) | Slot::Query(_)) && is_made(&own.from));
    !was_put && !names_made
}

/// The scenario without the deletions of what was there before it, and their operations.
pub fn spare_existing(scenario: Scenario) -> (Scenario, Vec<String>) {
    let foreign: Vec<bool> =
        (0..scenario.steps.len()).map(|index| deletes_foreign(&scenario, index)).collect();
    let dropped = scenario.steps.iter().zip(&foreign).filter(|(_, foreign)| **foreign);
    let operations = dropped.filter_map(|(step, _)| step.operation.clone()).collect();
    (scenario.retain(|index| !foreign[index]), operations)
}

#[cfg(test)]
mod tests {
    use shakedown_model::Extract;

    use super::*;

    #[test]
    fn only_what_the_scenario_made_is_deleted() {
        let send = |method| Step::send(Request::new(method, "/notes/{id}"), Some("alice"));
        let delete = |step| {
            send("DELETE")
                .bind(Slot::Path("id".into()), Source::Answer { step, take: Extract::Text })
        };
        let steps = vec![send("POST"), send("GET"), delete(0), delete(1), send("DELETE")];
        let (kept, dropped) = spare_existing(Scenario::of(steps));
        assert_eq!((kept.steps.len(), dropped.len()), (3, 2));
    }
}
