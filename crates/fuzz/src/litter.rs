//! What the run created and has yet to delete.

use std::collections::{HashMap, VecDeque};

use shakedown_model::{Param, Request, Scenario, Slot, Source, Step, Trace, pointer, wire};
use shakedown_runner::Hazard;

use crate::build::{Builder, Fill};
use crate::chance::Odds;
use crate::genome::Who;
use crate::resources::Take;

/// The most requests in one cleaning scenario.
const BATCH: usize = 8;
/// So many children that went with their parents show that they always do.
const CASCADE_TRIALS: u32 = 4;

/// The DELETEs for what one scenario created, the last created first.
#[derive(Default)]
pub struct Litter {
    piles: VecDeque<Vec<Step>>,
    size: usize,
    /// For a DELETE, how often the deletion of a parent had left it nothing to do.
    cascades: HashMap<Option<String>, Odds>,
}

impl Litter {
    pub fn len(&self) -> usize {
        self.size
    }

    pub fn clear(&mut self) {
        self.piles.clear();
        self.size = 0;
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
        // Children go before their parents, except while it is being learnt whether they need to go at all.
        let (mut steps, mut trials) = (Vec::new(), Vec::new());
        for (index, (own, step)) in pile.iter().enumerate().rev() {
            let has_parent = pile[..index].iter().any(|(other, _)| pointer::within(own, other));
            let odds = self.cascades.get(&step.operation).copied().unwrap_or_default();
            if !has_parent || odds.wins < odds.tries {
                steps.push(step.clone());
            } else if odds.tries < CASCADE_TRIALS {
                trials.push(step.clone());
            }
        }
        steps.append(&mut trials);
        self.push(steps);
    }

    fn push(&mut self, steps: Vec<Step>) {
        self.size += steps.len();
        self.piles.extend(Some(steps).filter(|steps| !steps.is_empty()));
    }

    /// Learns from a cleaning scenario. A parent that would not go before its child is tried again.
    pub fn settle(&mut self, scenario: &Scenario, trace: &Trace) {
        let paths: Vec<String> =
            scenario.steps.iter().filter_map(Step::request).map(path).collect();
        for (index, (own, ran)) in paths
            .iter()
            .zip(&trace.steps)
            .enumerate()
            .filter(|(_, (_, ran))| ran.status().is_some())
        {
            for parent in (0..index)
                .filter(|parent| paths[*parent] != *own && pointer::within(own, &paths[*parent]))
            {
                self.cascades
                    .entry(scenario.steps[index].operation.clone())
                    .or_default()
                    .record(!ran.succeeded());
                if ran.succeeded() && !trace.steps[parent].succeeded() {
                    self.push(vec![scenario.steps[parent].clone()]);
                }
            }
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
