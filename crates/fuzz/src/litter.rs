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
    piles: VecDeque<Vec<Deletion>>,
    size: usize,
    /// The app's count of resets when it was last looked at.
    resets: u64,
    /// For the DELETEs of a parent and a child, how often the first had left the second nothing to do.
    cascades: HashMap<[Option<String>; 2], Odds>,
}

struct Deletion {
    step: Step,
    /// The DELETE of its parent, where that goes first on trial.
    after: Option<Step>,
}

/// A scenario of DELETEs.
pub struct Sweep {
    pub scenario: Scenario,
    after: Vec<Option<Step>>,
}

impl Litter {
    pub fn len(&self) -> usize {
        self.size
    }

    /// What was made before a reset is gone, and its ids may come to name other things.
    pub fn note_resets(&mut self, resets: u64) {
        if std::mem::replace(&mut self.resets, resets) != resets {
            self.piles.clear();
            self.size = 0;
        }
    }

    /// A scenario that deletes the oldest things.
    pub fn take(&mut self) -> Option<Sweep> {
        let mut steps = self.piles.pop_front()?;
        while let Some(pile) = self.piles.pop_front_if(|pile| steps.len() + pile.len() <= BATCH) {
            steps.extend(pile);
        }
        self.size -= steps.len();
        let (steps, after) =
            steps.into_iter().map(|deletion| (deletion.step, deletion.after)).unzip();
        Some(Sweep { scenario: Scenario::of(steps), after })
    }

    pub fn collect(&mut self, builder: &mut Builder<'_>, scenario: &Scenario, trace: &Trace) {
        // Each thing's path, the step that made it, and its DELETE.
        let mut made: Vec<(String, usize, Step)> = Vec::new();
        for (index, ran) in trace.steps.iter().enumerate() {
            let Some(sent) = ran.request.as_ref().filter(|sent| ran.succeeded() && !sent.is_safe())
            else {
                continue;
            };
            if ran.sensed.iter().flat_map(|own| &own.statements).any(|own| own.is_undone) {
                continue;
            }
            if sent.method == "DELETE" {
                let gone = path(sent);
                made.retain(|(own, ..)| !pointer::within(own, &gone));
            } else if let Some(step) = deletion(builder, scenario, trace, index) {
                made.extend(step.request().map(path).map(|own| (own, index, step)));
            }
        }
        // Children go before their parents, except while it is being learnt whether they need to go at all.
        let (mut pile, mut trials) = (Vec::new(), Vec::new());
        for (_, index, step) in made.iter().rev() {
            let parent = scenario
                .needs(*index)
                .filter_map(|read| made.iter().find(|(_, maker, _)| *maker == read))
                .last();
            let odds = parent.map(|(.., parent)| {
                self.cascades.get(&kinship(parent, step)).copied().unwrap_or_default()
            });
            match odds.filter(|odds| odds.wins == odds.tries) {
                None => pile.push(Deletion { step: step.clone(), after: None }),
                Some(odds) if odds.tries < CASCADE_TRIALS => trials.push(Deletion {
                    step: step.clone(),
                    after: parent.map(|(.., parent)| parent.clone()),
                }),
                Some(_) => {}
            }
        }
        pile.extend(trials.into_iter().rev());
        self.push(pile);
    }

    fn push(&mut self, pile: Vec<Deletion>) {
        self.size += pile.len();
        self.piles.extend(Some(pile).filter(|pile| !pile.is_empty()));
    }

    /// Learns from the trace of a sweep. A parent that would not go before its child is tried again.
    pub fn settle(&mut self, sweep: Sweep, trace: &Trace) {
        let steps = &sweep.scenario.steps;
        for ((step, parent), ran) in steps
            .iter()
            .zip(sweep.after)
            .zip(&trace.steps)
            .filter(|(_, ran)| ran.status().is_some())
        {
            let Some(parent) = parent else { continue };
            self.cascades.entry(kinship(&parent, step)).or_default().record(!ran.succeeded());
            let stayed = steps
                .iter()
                .zip(&trace.steps)
                .any(|(other, ran)| *other == parent && !ran.succeeded());
            if stayed && ran.succeeded() {
                self.push(vec![Deletion { step: parent, after: None }]);
            }
        }
    }
}

fn kinship(parent: &Step, child: &Step) -> [Option<String>; 2] {
    [parent.operation.clone(), child.operation.clone()]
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
