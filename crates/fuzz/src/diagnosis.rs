//! Why an operation never succeeded.

use std::collections::BTreeMap;

use shakedown_model::text::clip;
use shakedown_model::{Outcome, Skip};
use shakedown_runner::Hazard;

use crate::surface::Surface;
use crate::targets;

/// How the honest calls of an operation were turned away.
#[derive(Default)]
pub struct Refusals {
    /// By status: how often, how near to a success, and what the last one said.
    answers: BTreeMap<u16, (u64, f64, String)>,
    /// Why the last call that got no answer got none.
    silence: Option<String>,
}

impl Refusals {
    pub fn record(&mut self, outcome: &Outcome) {
        match outcome {
            Outcome::Answered(response) => {
                let entry = self.answers.entry(response.status).or_default();
                let complaint = crate::complaint::complaints(response)
                    .into_iter()
                    .find(|complaint| !complaint.path.is_empty());
                let said = complaint.map_or_else(
                    || shakedown_oracle::message(response),
                    |complaint| format!("{}: {}", complaint.path.join("."), complaint.text),
                );
                *entry = (entry.0 + 1, targets::success(response), said);
            }
            Outcome::Failed(failure) => self.silence = Some(failure.to_string()),
            Outcome::Skipped(Skip::Stopped) | Outcome::Done => {}
            Outcome::Skipped(skip) => self.silence = Some(format!("not sent: {skip}")),
        }
    }

    /// Whether honest calls have crashed it.
    pub fn crashes(&self) -> bool {
        self.answers.contains_key(&500)
    }

    /// The likely reason, with what to do about it. `redact` takes secrets out of the app's words.
    pub fn explain(&self, surface: &Surface, op: usize, redact: impl Fn(&str) -> String) -> String {
        let compiled = &surface.ops[op];
        if compiled.hazard == Hazard::AllAccounts {
            return "not sent: it would change or delete every account, the configured users' too"
                .into();
        }
        if !compiled.enabled {
            return "it is the reset hook, which is never fuzzed".into();
        }
        let weight = |(_, (count, nearness, _)): &(&u16, &(u64, f64, String))| {
            *count as f64 * nearness.min(0.3)
        };
        let Some((status, (_, _, said))) =
            self.answers.iter().max_by(|a, b| weight(a).total_cmp(&weight(b)))
        else {
            return self
                .silence
                .clone()
                .unwrap_or_else(|| "the budget ended before its turn; raise --budget".into());
        };
        let has_signup =
            surface.ops.iter().any(|other| other.enabled && other.hazard == Hazard::SignUp);
        let variable = compiled
            .variables
            .last()
            .map(|variable| &surface.operation(op).parameters[variable.param].name);
        let reason = match status {
            401 | 403 if surface.access.users.is_empty() => "it needs a login; add [login] and [[users]], or run `shakedown init`".into(),
            400..=404 if matches!(compiled.hazard, Hazard::OwnAccount | Hazard::Login) && !has_signup => {
                "it is only tried on throwaway accounts, and no sign-up is known; set login.signup".into()
            }
            401 | 403 => "no configured user is allowed; add one who is".into(),
            404 => variable.map_or_else(
                || "the app does not find it; check the base path in --url".into(),
                |name| format!("no existing {{{name}}} was found; add an example or a link to the document, or seed data"),
            ),
            405 | 501 => "the app does not implement it".into(),
            406 | 415 => "the app refuses the documented media types".into(),
            409 | 412 | 423 | 428 => "it needs a state that no sequence of calls reached".into(),
            429 => "it is rate-limited; lower --rate, or lift the limit for tests".into(),
            300..=399 => "it always redirects".into(),
            500.. => "it fails on every valid request".into(),
            _ => "it refused every request that the document allows; add an example that it accepts".to_owned(),
        };
        if said.is_empty() {
            format!("{reason} ({status})")
        } else {
            format!("{reason} ({status} \"{}\")", clip(&redact(said), 140))
        }
    }
}
