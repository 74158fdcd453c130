//! What the run created and has yet to delete.

use std::collections::VecDeque;

use shakedown_model::{Param, Request, Scenario, Slot, Source, Step, Trace, pointer, wire};
use shakedown_runner::Hazard;

use crate::build::{Builder, Fill};
use crate::genome::Who;
use crate::resources::Take;

/// The most requests in one cleaning scenario.
const BATCH: usize = 8;

/// The DELETEs for what one scenario created, the last created first.
#[derive(Default)]
pub struct Litter {
    piles: VecDeque<Vec<Step>>,
    size: usize,
}

impl Litter {
    pub fn len(&self) -> usize {
        self.size
    }

    pub fn clear(&mut self) {
        *self = Self::default();
    }

    /// A scenario that deletes the oldest things.
    pub fn take(&mut self) -> Option<Scenario> {
        let mut steps = self.piles.pop_front()?;
        while let Some(pile) = self.piles.pop_front_if(|pile| steps.len() + pile.len() <= BATCH) {
            steps.extend(pile);
        }
        self.size -= steps.len();
        Some(Scenario::of(steps))
    }

    pub fn collect(&mut self, builder: &mut Builder<'_>, scenario: &Scenario, trace: &Trace) {
        let mut pile: Vec<(String, Step)> = Vec::new();
        for (index, ran) in trace.steps.iter().enumerate() {
            let Some(sent) = ran.request.as_ref().filter(|sent| ran.succeeded() && !sent.is_safe())
            else {
                continue;
            };
            if sent.method == "DELETE" {
                let gone = path(sent);
                pile.retain(|(own, _)| !pointer::within(own, &gone));
            } else if let Some(step) = deletion(builder, scenario, trace, index) {
                pile.extend(step.request().map(path).map(|own| (own, step.clone())));
            }
        }
        if !pile.is_empty() {
            self.size += pile.len();
            self.piles.push_back(pile.into_iter().rev().map(|(_, step)| step).collect());
        }
    }
}

fn path(request: &Request) -> String {
    wire::target(request).split('?').next().unwrap_or_default().trim_end_matches('/').to_owned()
}

/// The DELETE for what a step created, if it surely created something and the API has one.
fn deletion(
    builder: &mut Builder<'_>,
    scenario: &Scenario,
    trace: &Trace,
    index: usize,
) -> Option<Step> {
    let surface = builder.surface;
    let (step, ran) = (&scenario.steps[index], &trace.steps[index]);
    let (op, sent) = (surface.named(step.operation.as_ref()?)?, ran.request.as_ref()?);
    let (deleter, edge) = builder.resources.deleter(surface, op)?;
    let is_fresh = |slot: &Slot| {
        step.bindings
            .iter()
            .any(|binding| binding.into == *slot && matches!(binding.from, Source::Fresh(_)))
    };
    let item = surface.ops[op].item().and_then(|item| item.spot().slot(surface, op, None));
    let created = ran.status() == Some(201)
        || (!builder.experience[op].says_created && item.as_ref().is_none_or(is_fresh));
    if !created {
        return None;
    }
    let source = match &edge.take {
        Take::Answer(take) => Source::Answer { step: index, take: take.clone() },
        Take::Sent(spot) => {
            let content = surface.operation(op).body.iter().flat_map(|body| &body.content);
            let media = sent.body.as_ref().and_then(|body| {
                content
                    .map(|media| &media.media_type)
                    .position(|own| shakedown_model::media::covers(own, &body.media_type))
            });
            Source::Sent { step: index, slot: spot.slot(surface, op, media)? }
        }
    };
    let id = pointer::plain(&trace.read(&source)?);
    // An id that a router or a filter could read as more than one item is not worth the risk.
    if id.trim_matches(['.', ' ']).is_empty() || id.contains(['/', '\\', '*', '%', ',']) {
        return None;
    }

    let call = builder.new_call(deleter, Who::Anonymous, Fill::MINIMAL);
    let operation = surface.operation(deleter);
    let mut request = shakedown_openapi::encode(&surface.api, operation, &call.params, None);
    request.path_params.clear();
    for variable in &surface.ops[deleter].variables {
        let value = if variable.prefix == surface.ops[deleter].route {
            id.clone()
        } else {
            let theirs =
                surface.ops[op].variables.iter().find(|theirs| theirs.prefix == variable.prefix)?;
            pointer::plain(&sent.get(&theirs.spot().slot(surface, op, None)?)?)
        };
        request.path_params.push(Param::new(&operation.parameters[variable.param].name, value));
    }
    let users = &surface.access.users;
    let creator = users.iter().position(|user| step.user.as_ref() == Some(&user.name));
    let may = |user: &usize| {
        surface.ops[deleter].hazard == Hazard::None
            && builder.experience[deleter].welcome(Who::User(*user)) > 0.1
    };
    let user = creator.filter(may).or_else(|| users.iter().position(|user| user.admin)).or(creator);
    let mut deletion = Step::send(request, user.map(|user| users[user].name.as_str()));
    deletion.operation = Some(surface.ops[deleter].name.clone());
    Some(deletion)
}
