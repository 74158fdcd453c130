//! What harmed one operation: a value that crashed it is tried on the others, and one that froze it is not sent again.

use serde_json::Value;
use shakedown_model::{Finding, Role, Scenario, Slot};
use shakedown_oracle::Check;
use shakedown_runner::Hazard;

use super::Search;
use crate::build::Fill;
use crate::chance::Chance;
use crate::edges::Raw;
use crate::genome::{Call, Root, Test};
use crate::surface::Op;
use crate::vary::Change;

/// What crashed one operation, to be tried on another.
#[derive(Clone)]
pub(super) enum Trick {
    /// A value, for the field of this name.
    Value(String, Value),
    Damage(Raw),
}

/// A value that is known to hang or kill the app, and the harmless one to send instead.
pub(super) struct Hurt {
    operation: String,
    slot: Slot,
    value: Option<Value>,
    harmless: Option<Value>,
}

impl Search<'_> {
    pub(super) fn trick(&mut self) -> Option<Test> {
        if self.is_opening() {
            return None;
        }
        let (op, trick) = self.tricks.pop_front_if(|(_, trick)| {
            self.builder.rng.chance(if matches!(trick, Trick::Value(..)) { 0.6 } else { 0.3 })
        })?;
        let mut test = Test::default();
        let who = self.builder.choose_user(op);
        if matches!(trick, Trick::Damage(_)) {
            // A body is parsed before anything is looked up, so this needs no set-up.
            test.calls.push(self.builder.new_call(op, who, Fill::MINIMAL));
        } else {
            self.builder.push_likely(&mut test, op, who, true);
        }
        let last = test.calls.len() - 1;
        let call = &mut test.calls[last];
        (call.honest, call.exemplar) = (false, None);
        let mut places = self.builder.surface.places(call).into_iter();
        match trick {
            Trick::Value(name, value) => {
                call.set(&places.find(|place| place.name == name)?.spot, value);
            }
            Trick::Damage(Raw::Literal { literal, .. }) => {
                let at = places.rfind(|place| place.spot.root == Root::Body)?.spot.pointer;
                call.raw = Some(Raw::Literal { at, literal });
            }
            Trick::Damage(raw) => call.raw = Some(raw),
        }
        Some(test)
    }

    pub(super) fn spare_the_app(&self, test: &mut Test, scenario: &mut Scenario) {
        for hurt in &self.hurts {
            let steps = scenario
                .steps
                .iter_mut()
                .zip(&mut test.calls)
                .filter(|(step, _)| step.operation.as_ref() == Some(&hurt.operation));
            for (step, call) in steps {
                if let Some(request) =
                    step.request_mut().filter(|request| request.get(&hurt.slot) == hurt.value)
                {
                    match &hurt.harmless {
                        Some(value) => request.set(&hurt.slot, value.clone()),
                        None => request.remove(&hurt.slot),
                    };
                    (call.honest, call.invalid) = (false, None);
                }
            }
        }
    }

    /// Learns from the value that a finding's control blames. One that crashes is tried elsewhere; one that hangs or
    /// kills the app is not sent again, since each repeat costs seconds.
    pub fn confirmed(&mut self, finding: &Finding) {
        let last = |role| finding.run(role)?.scenario.steps.last()?.request();
        let Some((suspect, control)) = last(Role::FollowUp).zip(last(Role::Control)) else {
            return;
        };
        let differing =
            suspect.slots().into_iter().rfind(|slot| suspect.get(slot) != control.get(slot));
        let Some(slot) = differing.filter(|_| suspect.path == control.path) else { return };
        let (value, harmless) = (suspect.get(&slot), control.get(&slot));
        if [Check::Hang, Check::AppDied].iter().any(|check| check.name() == finding.check) {
            self.hurts.push(Hurt { operation: finding.operation.clone(), slot, value, harmless });
        } else if let Some((value, op)) = value.zip(self.builder.surface.named(&finding.operation))
            && finding.check == Check::ServerError.name()
        {
            self.spread(format!("{} {value}", slot.name()), Trick::Value(slot.name(), value), op);
        }
    }

    pub(super) fn credit(
        &mut self,
        call: &Call,
        change: &Change,
        crashed: bool,
        novel: bool,
        accepted: bool,
    ) {
        // Damage that has crashed a parser is swept over the operations as a trick, and need not be favoured too.
        self.mutator.record(change, crashed && call.raw.is_none(), accepted);
        let impact = &mut self.builder.experience[call.op].impact;
        if let Some(place) = change.place.as_ref().filter(|_| impact.len() < 2000) {
            impact.entry(place.pattern).or_default().record(novel);
        }
        if !crashed {
            return;
        }
        let value =
            change.place.as_ref().and_then(|place| Some((&place.name, call.get(&place.spot)?)));
        let (key, trick) = match (&call.raw, value) {
            (Some(Raw::BadEscape(_) | Raw::ExtraQuery(_)), _) | (None, None) => return,
            (Some(raw @ Raw::Literal { literal, .. }), _) => {
                ((*literal).to_owned(), Trick::Damage(raw.clone()))
            }
            (Some(raw), _) => (format!("{raw:?}"), Trick::Damage(raw.clone())),
            (None, Some((name, value))) => {
                (format!("{name} {value}"), Trick::Value(name.clone(), value.clone()))
            }
        };
        self.spread(key, trick, call.op);
    }

    fn spread(&mut self, key: String, trick: Trick, origin: usize) {
        if !self.known_tricks.insert(key) {
            return;
        }
        let surface = self.builder.surface;
        let suits = |op: &Op| match &trick {
            Trick::Value(name, _) if !name.is_empty() => op.names.contains(name),
            _ => !op.bodies.is_empty() && op.hazard == Hazard::None,
        };
        for op in surface.tested().filter(|op| *op != origin && suits(&surface.ops[*op])) {
            // A value points to the app's own code, and damage only to its parser.
            match trick {
                Trick::Value(..) => self.tricks.push_front((op, trick.clone())),
                Trick::Damage(_) => self.tricks.push_back((op, trick.clone())),
            }
        }
    }
}
