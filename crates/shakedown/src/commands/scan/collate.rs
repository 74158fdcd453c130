//! Makes one finding of a cause, whichever engines met it.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use shakedown_model::{Event, Events, Finding, Request, Role};
use shakedown_oracle::Check;

/// Characters that mean something to the interpreters behind an app.
const SYNTAX: &[char] = &['\'', '"', '\\', '(', ')', '[', ']', '{', '}', '<', '$', ';', '*', '`'];

/// Stands between the engines and the reports.
#[derive(Clone, Default)]
pub struct Collator(Arc<Mutex<Collated>>);

#[derive(Default)]
struct Collated {
    reported: Vec<Finding>,
    superseded: HashSet<String>,
}

/// The findings that are no symptoms of others among them.
pub fn causes(findings: Vec<Finding>) -> Vec<Finding> {
    std::mem::take(&mut Collator::knowing(findings).state().reported)
}

impl Collator {
    /// For a run that has reported these already.
    pub fn knowing(findings: impl IntoIterator<Item = Finding>) -> Self {
        let collator = Self::default();
        findings.into_iter().for_each(|own| drop(collator.state().take(own)));
        collator
    }

    /// What the engines send to. It passes all but repeated causes on to `reports`.
    pub fn events(&self, reports: &Events) -> Events {
        let (collator, reports) = (self.clone(), reports.clone());
        Events::from_fn(move |event| match event {
            Event::Finding(finding) => {
                collator.state().take(*finding).into_iter().for_each(|own| reports.send(own));
            }
            other => reports.send(other),
        })
    }

    /// The ids that no engine need prove again.
    pub fn known(&self) -> HashSet<String> {
        let state = self.state();
        let reported = state.reported.iter().map(|finding| &finding.id);
        reported.chain(&state.superseded).cloned().collect()
    }

    fn state(&self) -> MutexGuard<'_, Collated> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Collated {
    fn take(&mut self, finding: Finding) -> Vec<Event> {
        // An engine may send a better proof of its own finding.
        let is_repeat = |own: &Finding| own.id == finding.id && own.engine != finding.engine;
        if self.superseded.contains(&finding.id) || self.reported.iter().any(is_repeat) {
            return Vec::new();
        }
        self.reported.retain(|own| own.id != finding.id);
        if self.reported.iter().any(|own| explains(own, &finding)) {
            self.superseded.insert(finding.id.clone());
            return vec![Event::Superseded { id: finding.id }];
        }
        let symptoms = self.reported.extract_if(.., |own| explains(&finding, own));
        let ids: Vec<String> = symptoms.map(|own| own.id).collect();
        self.superseded.extend(ids.iter().cloned());
        self.reported.push(finding.clone());
        let withdrawals = ids.into_iter().map(|id| Event::Superseded { id });
        [Event::Finding(Box::new(finding))].into_iter().chain(withdrawals).collect()
    }
}

fn explains(cause: &Finding, symptom: &Finding) -> bool {
    breaks_syntax(cause, symptom)
        || shares_credentials(cause, symptom)
        || admits_more(cause, symptom)
}

/// An operation that lets in a plain user where it should want an admin also lets them at others' objects.
fn admits_more(wider: &Finding, narrower: &Finding) -> bool {
    wider.check == Check::FunctionAuthorization.name()
        && narrower.check == Check::ObjectAuthorization.name()
        && wider.operation == narrower.operation
}

/// Whether an operation only takes the bad credentials that the whole app is known to take. Such a flaw is
/// blamed on another operation than the one that shows it.
fn shares_credentials(general: &Finding, single: &Finding) -> bool {
    let is_general = |finding: &Finding| {
        let last = finding.run(Role::FollowUp).and_then(|run| run.scenario.steps.last());
        last.is_some_and(|step| step.operation.as_ref() != Some(&finding.operation))
    };
    [Check::ForgedToken, Check::StaleSession].iter().any(|check| check.name() == general.check)
        && general.check == single.check
        && is_general(general)
        && !is_general(single)
}

/// Whether a crash is only broken syntax in a value that is known to be run as code.
fn breaks_syntax(injection: &Finding, crash: &Finding) -> bool {
    let is_run_by_the_server =
        injection.check.ends_with("-injection") && injection.check != Check::ScriptInjection.name();
    let is_symptom = [Check::ServerError, Check::StackTrace, Check::UndocumentedMediaType]
        .iter()
        .any(|check| check.name() == crash.check);
    let last = |role| -> Option<&Request> { crash.run(role)?.scenario.steps.last()?.request() };
    let Some(sent) = last(Role::FollowUp) else { return false };
    is_run_by_the_server
        && is_symptom
        && injection.operation == crash.operation
        && sent.slots().iter().filter(|slot| slot.to_string() == injection.cause).any(|slot| {
            let value = sent.get(slot);
            value.as_ref().and_then(|own| own.as_str()).is_some_and(|text| text.contains(SYNTAX))
                && last(Role::Control).is_none_or(|control| control.get(slot) != value)
        })
}

#[cfg(test)]
mod tests {
    use shakedown_model::{Param, Run, Scenario, Severity, Step};

    use super::*;

    fn finding(check: &str, engine: &str, cause: &str, q: &str) -> Finding {
        let mut request = Request::new("GET", "/search");
        request.query.push(Param::new("q", q));
        let scenario = Scenario::of(vec![Step::send(request, None)]);
        Finding {
            id: format!("{check} {cause}"),
            check: check.into(),
            title: String::new(),
            severity: Severity::Medium,
            cwe: Vec::new(),
            owasp: None,
            operation: "GET /search".into(),
            engine: engine.into(),
            cause: cause.into(),
            detail: String::new(),
            why: String::new(),
            fix: String::new(),
            location: None,
            runs: vec![Run { role: Role::FollowUp, scenario, evidence: Vec::new() }],
            verdict: Vec::new(),
            timeout: 1.0,
        }
    }

    /// The findings that a report is left with, each with its engine.
    fn left(findings: Vec<Finding>) -> Vec<String> {
        let (reports, receiver) = Events::channel();
        let events = Collator::default().events(&reports);
        findings.into_iter().for_each(|own| events.send(Event::Finding(Box::new(own))));
        let mut left = Vec::new();
        for event in receiver.try_iter() {
            match event {
                Event::Finding(own) => left.push(format!("{} by {}", own.id, own.engine)),
                Event::Superseded { id } => left.retain(|own| !own.starts_with(&id)),
                _ => {}
            }
        }
        left
    }

    #[test]
    fn a_cause_that_two_engines_met_is_the_first_ones() {
        let met = |engine| finding("sql-injection", engine, "query parameter q", "'");
        assert_eq!(
            left(vec![met("mutate"), met("relate")]),
            ["sql-injection query parameter q by mutate"]
        );
    }

    #[test]
    fn a_flaw_of_the_login_takes_in_those_of_single_operations() {
        let single = || finding("forged-token", "mutate", "search", "");
        let of_login = || Finding {
            operation: "POST /login".into(),
            ..finding("forged-token", "relate", "login", "")
        };
        assert_eq!(left(vec![of_login(), single()]), ["forged-token login by relate"]);
        assert_eq!(left(vec![single()]), ["forged-token search by mutate"]);
    }

    #[test]
    fn a_missing_check_of_the_role_takes_in_that_of_the_owner() {
        let met = ["object-authorization", "function-authorization"];
        let findings = met.map(|check| finding(check, "relate", "", ""));
        assert_eq!(left(findings.into()), ["function-authorization  by relate"]);
    }

    #[test]
    fn an_injection_takes_in_the_crash_of_its_syntax_and_no_other() {
        let injection = || finding("sql-injection", "relate", "query parameter q", "' AND ''='");
        let quote = || finding("server-error", "fuzz", "quote", "a'");
        let empty = || finding("server-error", "fuzz", "empty", "");
        let both = ["server-error empty by fuzz", "sql-injection query parameter q by relate"];
        assert_eq!(left(vec![quote(), empty(), injection()]), both);
        assert_eq!(left(vec![empty(), injection(), quote()]), both);
    }
}
