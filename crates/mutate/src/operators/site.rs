//! A step as an operator's condition sees it.

use serde_json::Value;
use shakedown_model::access::is_password_name;
use shakedown_model::{Content, Request, Slot, Source, Step, pointer};
use shakedown_oracle::probe::{Spot, is_named};

use crate::case::{Case, Event};
use crate::world::World;

/// The most values of one request, or of one mock's answer, that are varied.
const VALUES: usize = 16;

pub(crate) struct Site<'a> {
    pub case: &'a Case,
    pub index: usize,
    pub step: &'a Step,
    pub event: &'a Event,
    pub world: &'a World,
    /// The single values that the app receives and that may be varied, each with its sample.
    pub values: Vec<(Spot, Value)>,
}

fn is_single(at: &str, value: &Value) -> bool {
    !pointer::is_in_later_item(at) && !value.is_object() && !value.is_array() && !value.is_null()
}

impl<'a> Site<'a> {
    pub fn new(case: &'a Case, index: usize, world: &'a World) -> Self {
        let (step, event) = (&case.scenario.steps[index], &case.events[index]);
        let mut site = Self { case, index, step, event, world, values: Vec::new() };
        // A DELETE with other values could take more than the test case made.
        let Some(request) = site.success().filter(|request| request.method != "DELETE") else {
            return site;
        };
        let sent = event.seen.as_ref().map_or(request, |(sent, _)| sent);
        let own = sent.slots().into_iter().filter_map(|slot| {
            let value = sent.get(&slot)?;
            let varies = match &slot {
                Slot::Header(_) | Slot::Cookie(_) => false,
                Slot::Json(at) => is_single(at, &value),
                _ => true,
            };
            let name = slot.name();
            (varies
                && !is_password_name(&name)
                && !is_named(&name, "csrf xsrf csrfmiddlewaretoken"))
            .then_some((Spot::Request(slot), value))
        });
        site.values.extend(own.take(VALUES));
        for (stub, own) in step.stubs.iter().enumerate() {
            let Some(Content::Json(root)) = own.reply.body.as_ref().map(|body| &body.content)
            else {
                continue;
            };
            let most = site.values.len() + VALUES;
            pointer::walk(root, &mut |at, value| {
                if site.values.len() < most && is_single(at, value) {
                    site.values.push((Spot::Reply { stub, at: at.into() }, value.clone()));
                }
            });
        }
        site
    }

    /// The request, if the app accepted it in honest use.
    pub fn success(&self) -> Option<&'a Request> {
        self.step
            .request()
            .filter(|_| self.event.status.is_none_or(|status| status < 400 && status != 304))
    }

    /// The accepted request, if a user sent it.
    pub fn signed_in(&self) -> Option<&'a Request> {
        self.success().filter(|_| self.step.user.is_some())
    }

    pub fn request_values(&self) -> impl Iterator<Item = (&Spot, &Value)> {
        self.values
            .iter()
            .filter(|(spot, _)| matches!(spot, Spot::Request(_)))
            .map(|(spot, value)| (spot, value))
    }

    /// The slots of an accepted write that carry a token from an earlier answer, each with the step that gave it.
    pub fn tokens(&self) -> impl Iterator<Item = (&'a Slot, &'a Step)> {
        let is_write = self.success().is_some_and(|request| !request.is_safe());
        let steps = &self.case.scenario.steps;
        self.step.bindings.iter().filter(move |_| is_write).filter_map(move |binding| match binding
            .from
        {
            Source::Answer { step, .. } if is_token_name(&binding.into.name()) => {
                Some((&binding.into, steps.get(step)?))
            }
            _ => None,
        })
    }
}

/// Whether a value of this name is meant to be used once.
pub(super) fn is_one_time_name(name: &str) -> bool {
    is_named(name, "once onetime otp totp nonce confirmation verification activation")
        || (is_named(name, "one single") && is_named(name, "time use"))
        || (is_named(name, "reset authorization") && is_named(name, "token code"))
}

pub(super) fn is_token_name(name: &str) -> bool {
    let continues = is_named(name, "page next cursor continuation sync type");
    is_one_time_name(name)
        || (is_named(name, "token csrf xsrf csrftoken csrfmiddlewaretoken") && !continues)
}
