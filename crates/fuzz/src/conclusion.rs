//! The end of a search: what was not proven, not run and not reached.

use shakedown_model::event::{Inconclusive, Skipped};
use shakedown_model::finding::finding_id;
use shakedown_model::{Event, Events, Scenario, Target};
use shakedown_oracle::{Check, Inspector};
use shakedown_runner::Runner;

use crate::search::Search;
use crate::settings::Settings;
use crate::surface::selected;

pub fn conclude(
    runner: &Runner,
    search: &Search<'_>,
    target: &Target,
    settings: &Settings,
    events: &Events,
) {
    let (surface, redactor, tallies) =
        (search.builder.surface, runner.redactor(), runner.tallies());
    let unfinished = if runner.is_lost() {
        "the app went down and did not come back; let Shakedown start it (-- COMMAND), so that it can find the cause"
    } else {
        "the run ended before it could be confirmed"
    };
    search
        .ledger
        .inconclusive(unfinished)
        .into_iter()
        .for_each(|entry| events.send(Event::Inconclusive(entry)));
    if runner.is_lost() {
        for suspect in
            search.ledger.waiting().filter(|suspect| suspect.symptom.check == Check::AppDied)
        {
            let name = format!("{} was open when the app went down", suspect.symptom.operation);
            events.send(Event::Scenario(Box::new(
                redactor.scenario(&Scenario { name, ..suspect.scenario.clone() }),
            )));
        }
    }
    for (op, field, length) in search
        .probation
        .iter()
        .flat_map(|probation| probation.explosive())
        .filter(|_| settings.checks.has(Check::Hang))
    {
        let (check, operation) = (Check::Hang.name(), surface.ops[op].name.clone());
        let reason = format!(
            "it slows down steeply once `{field}` has {length} characters, as a backtracking pattern does; longer values were not sent, \
             since they may freeze the app; let Shakedown start it (-- COMMAND) to confirm this"
        );
        events.send(Event::Inconclusive(Inconclusive {
            id: finding_id(check, &operation, ""),
            check: check.into(),
            operation,
            reason,
        }));
    }
    let skip = |check: Check, reason: &str| {
        if settings.checks.has(check) {
            events.send(Event::Skipped(Skipped {
                check: check.name().into(),
                reason: reason.into(),
            }));
        }
    };
    let succeeded =
        |op: usize| tallies.get(&surface.ops[op].name).is_some_and(|tally| tally.succeeded());
    let readable = |op: usize| {
        surface.enabled().any(|other| {
            surface.method(other) == "GET" && surface.ops[other].route == surface.ops[op].route
        })
    };
    if !surface.enabled().any(|op| surface.method(op) == "DELETE" && succeeded(op) && readable(op))
    {
        skip(Check::DeletedResource, "needs a DELETE that succeeds, and a GET on the same path");
    }
    let responses = || surface.enabled().flat_map(|op| &surface.operation(op).responses);
    if surface.api.inferred {
        for check in Inspector::OF_CONTRACT {
            skip(check, "an inferred document is no contract");
        }
    } else if responses().all(|response| response.content.is_empty()) {
        skip(Check::ResponseSchema, "the document describes no response bodies");
        skip(Check::UndocumentedMediaType, "the document describes no response bodies");
    }
    for op in selected(&surface.api, &target.filter)
        .filter_map(|operation| surface.named(&operation.name()))
        .filter(|op| surface.ops[*op].is_own && !succeeded(*op))
    {
        let reason =
            search.builder.experience[op].refusals.explain(surface, op, |text| redactor.text(text));
        events.send(Event::NeverSucceeded { operation: surface.ops[op].name.clone(), reason });
    }
    if settings.cleanup && search.litter.len() > 0 && !runner.is_lost() {
        events.warn(format!(
            "the run ended before it had deleted {} of the things that it created",
            search.litter.len()
        ));
    }
}
