//! Removes what follow-ups created, with the deletions that the source inputs show.

use std::cell::RefCell;

use shakedown_model::{Scenario, Slot, Source, Trace, pointer};
use shakedown_oracle::probe::is_named;
use shakedown_oracle::probe::slice::closure;

use crate::call::{Call, is_write};
use crate::world::World;

#[derive(Default)]
pub(crate) struct Litter {
    /// Calls that create an object and delete it, each with the index of the step that creates.
    recipes: Vec<(Call, usize)>,
    deletions: RefCell<Vec<Scenario>>,
}

impl Litter {
    pub fn new(world: &World) -> Self {
        let deletes = |call: &&Call| {
            let last =
                call.operation().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            call.method() == "DELETE"
                || (!call.is_safe() && is_named(last, "delete remove destroy"))
        };
        let recipe = |call: &Call| {
            let maker = call.makers().filter_map(|(binding, _)| binding.from.step()).max()?;
            Some((call.clone(), maker))
        };
        Self {
            recipes: world.calls.iter().filter(deletes).filter_map(recipe).collect(),
            ..Self::default()
        }
    }

    pub fn note(&self, scenario: &Scenario, trace: &Trace) {
        for (index, step) in scenario.steps.iter().enumerate() {
            let recipe = self
                .recipes
                .iter()
                .find(|(call, maker)| call.scenario.steps[*maker].operation == step.operation);
            let Some((call, maker)) = recipe else { continue };
            let mut later = scenario.steps.iter().zip(&trace.steps).skip(index);
            let is_gone =
                later.any(|(own, ran)| own.operation == call.step().operation && ran.succeeded());
            let is_throwaway =
                scenario.accounts.iter().any(|own| step.user.as_ref() == Some(&own.name));
            if !is_gone && !is_throwaway {
                self.deletions.borrow_mut().extend(deletion(call, *maker, scenario, trace, index));
            }
        }
    }

    /// The newest first, so that an object goes before the one that holds it.
    pub fn take(&self) -> impl Iterator<Item = Scenario> + use<> {
        self.deletions.take().into_iter().rev()
    }
}

/// The recipe without its writes, aimed at what step `index` of a run created.
fn deletion(
    recipe: &Call,
    maker: usize,
    scenario: &Scenario,
    trace: &Trace,
    index: usize,
) -> Option<Scenario> {
    let ran = trace.steps.get(index)?;
    let (sent, status) = ran.request.as_ref().zip(ran.status().filter(|own| *own < 400))?;
    let was_sent = |id: &_| {
        sent.slots()
            .iter()
            .filter_map(|slot| sent.get(slot))
            .any(|own| pointer::plain(&own) == pointer::plain(id))
    };
    let mut deletion = recipe.scenario.clone();
    for step in &mut deletion.steps[maker + 1..] {
        step.user.clone_from(&scenario.steps[index].user);
        for mut binding in std::mem::take(&mut step.bindings) {
            let reads_write = binding
                .from
                .step()
                .is_some_and(|own| own <= maker && is_write(&recipe.scenario.steps[own]));
            let value = match binding.from.step_mut() {
                Some(own) if *own == maker => {
                    *own = index;
                    // Without a 201, an id that the request chose may name something that was there before.
                    let is_new = |id: &_| status == 201 || (sent.method == "POST" && !was_sent(id));
                    binding.wrap(trace.read(&binding.from).filter(is_new)?)
                }
                _ if reads_write && matches!(binding.into, Slot::Path(_)) => {
                    trace.read(&Source::Sent { step: index, slot: binding.into.clone() })?
                }
                _ => {
                    step.bindings.push(binding);
                    continue;
                }
            };
            step.request_mut()?.set(&binding.into, value);
        }
    }
    let needed = closure(&deletion, recipe.last(), |_| false);
    let deletion = deletion.retain(|own| needed[own]);
    (deletion.steps.iter().filter(|step| is_write(step)).count() == 1).then_some(deletion)
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use shakedown_model::{Extract, Outcome, Request, Response, Step, StepTrace, wire};

    use super::*;

    fn deleted(sent_id: u8, status: u16) -> Vec<String> {
        let create = Request::new("POST", "/notes").with_json(json!({ "id": sent_id }));
        let id = Source::Answer { step: 0, take: Extract::Json("/id".into()) };
        let delete = Step::send(Request::new("DELETE", "/notes/{id}"), None)
            .bind(Slot::Path("id".into()), id);
        let recipe = Call::of(Scenario::of(vec![Step::send(create.clone(), None), delete]));
        let litter = Litter::new(&World { calls: vec![recipe], ..World::default() });
        let outcome = Outcome::Answered(Response::new(status, vec![], r#"{"id": 7}"#));
        let ran = StepTrace { request: Some(create.clone()), ..StepTrace::new(outcome) };
        litter.note(&Scenario::of(vec![Step::send(create, None)]), &Trace { steps: vec![ran] });
        litter
            .take()
            .flat_map(|own| own.steps)
            .map(|step| wire::target(step.request().unwrap()))
            .collect()
    }

    #[test]
    fn only_what_is_known_to_be_new_is_deleted() {
        assert_eq!(deleted(1, 200), ["/notes/7"]);
        assert_eq!(deleted(7, 201), ["/notes/7"]);
        assert!(deleted(7, 200).is_empty());
        assert!(deleted(1, 409).is_empty());
    }
}
