//! The place of a value that the app receives: in a request, or in a mock's answer.

use std::fmt;

use serde_json::Value;
use shakedown_model::{Content, Slot, Step, pointer};

use crate::shrink::contains;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spot {
    Request(Slot),
    /// A pointer into the JSON that one of the step's stubs answers.
    Reply {
        stub: usize,
        at: String,
    },
}

fn reply(step: &mut Step, stub: usize) -> Option<&mut Value> {
    match &mut step.stubs.get_mut(stub)?.reply.body.as_mut()?.content {
        Content::Json(root) => Some(root),
        _ => None,
    }
}

impl Spot {
    pub fn name(&self) -> String {
        match self {
            Self::Request(slot) => slot.name(),
            Self::Reply { at, .. } => Slot::Json(at.clone()).name(),
        }
    }

    pub fn get(&self, step: &Step) -> Option<Value> {
        match self {
            Self::Request(slot) => step.request()?.get(slot),
            Self::Reply { stub, at } => {
                match &step.stubs.get(*stub)?.reply.body.as_ref()?.content {
                    Content::Json(root) => root.pointer(at).cloned(),
                    _ => None,
                }
            }
        }
    }

    /// The step with this value here, or with none.
    pub fn with(&self, step: &Step, value: Option<Value>) -> Step {
        let mut step = step.clone();
        match self {
            Self::Request(slot) => {
                step.bindings.retain(|binding| !contains(slot, &binding.into));
                if let Some(request) = step.request_mut() {
                    match value {
                        Some(value) => request.set(slot, value),
                        None => request.remove(slot),
                    };
                }
            }
            Self::Reply { stub, at } => {
                if let Some(root) = reply(&mut step, *stub) {
                    match value {
                        Some(value) => pointer::set(root, at, value),
                        None => pointer::remove(root, at).is_some(),
                    };
                }
            }
        }
        step
    }

    /// The step with text after the value here, which stays bound if it was.
    pub fn followed_by(&self, step: &Step, suffix: &str) -> Step {
        let is_here = |into: &Slot| matches!(self, Self::Request(slot) if slot == into);
        if let Some(bound) = step.bindings.iter().rposition(|binding| is_here(&binding.into)) {
            let mut step = step.clone();
            step.bindings[bound].suffix += suffix;
            return step;
        }
        let text = self.get(step).as_ref().map(pointer::plain).unwrap_or_default();
        self.with(step, Some((text + suffix).into()))
    }
}

impl fmt::Display for Spot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Request(slot) => slot.fmt(f),
            Self::Reply { at, .. } => write!(f, "field {at} of an upstream's answer"),
        }
    }
}
