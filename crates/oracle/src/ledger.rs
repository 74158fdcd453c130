//! Merges symptoms by cause, and decides which suspect the lab sees next.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use shakedown_model::event::Inconclusive;
use shakedown_model::finding::finding_id;
use shakedown_model::{Finding, Severity};

use crate::catalogue::Check;
use crate::confirm::{Confirmation, Suspect};
use crate::inspect::Symptom;

/// How often a cause that failed confirmation is tried with another scenario.
const ATTEMPTS: u32 = 8;

#[derive(Default)]
pub struct Ledger {
    entries: IndexMap<(Check, String, String), Entry>,
    causes: HashMap<(Check, String), usize>,
    /// The ids of findings that are reported already.
    known: HashSet<String>,
}

#[derive(Default)]
struct Entry {
    state: State,
    attempts: u32,
    /// Sightings to let pass before the next attempt; it doubles, so noise costs little.
    wait: u32,
    waiting: Option<Suspect>,
    /// A suspect that sets up its own data, in case the finding turns out to lean on other scenarios'.
    spare: Option<Suspect>,
}

#[derive(Default)]
enum State {
    #[default]
    Open,
    InLab,
    Failed(&'static str),
    Dismissed,
    Confirmed(Box<Finding>),
}

fn key(symptom: &Symptom) -> (Check, String, String) {
    (symptom.check, symptom.operation.clone(), symptom.cause.clone())
}

impl Ledger {
    /// The cause of this finding will not go to the lab.
    pub fn know(&mut self, finding: &Finding) {
        self.known.insert(finding.id.clone());
    }

    /// Counts a sighting, and queues the suspect that `build` makes if it is of use. `prepares` says whether its
    /// scenario wrote before the symptom showed. True if the cause is new.
    pub fn note(
        &mut self,
        symptom: Symptom,
        prepares: bool,
        build: impl FnOnce(Symptom) -> Suspect,
    ) -> bool {
        let key = key(&symptom);
        let sound = crate::rows::with_sound_rows(&symptom.cause);
        if sound
            .is_some_and(|cause| self.entries.contains_key(&(key.0, key.1.clone(), cause.into())))
        {
            return false;
        }
        let new = !self.entries.contains_key(&key);
        if new {
            let causes = self.causes.entry((symptom.check, symptom.operation.clone())).or_default();
            if *causes >= symptom.most_causes() {
                return false;
            }
            *causes += 1;
        }
        let is_known = new && self.known.contains(&finding_id(key.0.name(), &key.1, &key.2));
        let entry = self.entries.entry(key).or_default();
        if is_known {
            entry.state = State::Dismissed;
        }
        match entry.state {
            State::Open | State::Failed(_) if entry.attempts < ATTEMPTS => {
                // At first the shortest scenario is best; after a failure, one that brings its own data.
                let retry = entry.attempts > 0;
                entry.wait = entry.wait.saturating_sub(if prepares { 4 } else { 1 });
                let better = |old: &Suspect| {
                    if retry {
                        prepares && !old.prepares()
                    } else {
                        symptom.step < old.symptom.step
                    }
                };
                if entry.wait == 0 && entry.waiting.as_ref().is_none_or(better) {
                    // The first to show it may be the one that stored what the others trip over.
                    let earlier = entry.waiting.replace(build(symptom));
                    entry.spare = entry.spare.take().or(earlier.filter(Suspect::prepares));
                } else if prepares && entry.spare.is_none() {
                    entry.spare = Some(build(symptom));
                }
            }
            State::InLab | State::Confirmed(_) if prepares && entry.spare.is_none() => {
                entry.spare = Some(build(symptom))
            }
            _ => {}
        }
        new
    }

    /// The most serious waiting suspect of at least this severity; first attempts go before repeats.
    pub fn take(&mut self, least: Severity) -> Option<Suspect> {
        // One bug in a parser shows in every operation, so those wait with the broken contracts.
        let minor = |suspect: &Suspect| {
            suspect.symptom.check.severity() < Severity::Medium || suspect.symptom.is_of_parser()
        };
        let due = |suspect: &Suspect| least < Severity::Medium || !minor(suspect);
        let waiting =
            self.entries.iter_mut().filter(|(_, entry)| entry.waiting.as_ref().is_some_and(due));
        let (_, entry) = waiting.min_by_key(|(key, entry)| {
            (entry.waiting.as_ref().is_some_and(minor), entry.attempts, key.0)
        })?;
        entry.state = State::InLab;
        entry.waiting.take()
    }

    /// Records what the lab said of a suspect that [`Ledger::take`] gave.
    pub fn settle(&mut self, suspect: Suspect, confirmation: Confirmation) {
        let Some(entry) = self.entries.get_mut(&key(&suspect.symptom)) else { return };
        entry.attempts += 1;
        entry.wait = 1 << entry.attempts;
        entry.state = match confirmation {
            Confirmation::Confirmed(finding) => {
                if suspect.prepares() {
                    entry.spare = Some(suspect);
                }
                State::Confirmed(finding)
            }
            Confirmation::Inconclusive(reason) => {
                entry.waiting = entry.spare.take();
                State::Failed(reason)
            }
            Confirmation::Dismissed => State::Dismissed,
            Confirmation::Cut => {
                entry.waiting = Some(suspect);
                State::Open
            }
        };
    }

    /// The suspects that wait for the lab.
    pub fn waiting(&self) -> impl Iterator<Item = &Suspect> {
        self.entries.values().filter_map(|entry| entry.waiting.as_ref())
    }

    /// About how many requests the waiting suspects will cost.
    pub fn backlog(&self) -> usize {
        let runs = |suspect: &Suspect| {
            if suspect.symptom.check.severity() >= Severity::Medium
                && !suspect.symptom.is_of_parser()
            {
                12
            } else {
                2
            }
        };
        self.waiting().map(|suspect| runs(suspect) * suspect.scenario.steps.len().min(3)).sum()
    }

    /// Each finding, with a suspect that shows the same cause on data of its own, if one was seen.
    pub fn findings(&self) -> impl Iterator<Item = (&Finding, Option<&Suspect>)> {
        self.entries.values().filter_map(|entry| match &entry.state {
            State::Confirmed(finding) => Some((&**finding, entry.spare.as_ref())),
            _ => None,
        })
    }

    /// What was suspected and never proven. `unfinished` is the reason for those that the lab did not get to.
    pub fn inconclusive(&self, unfinished: &str) -> Vec<Inconclusive> {
        // Once a request is known to kill the app, the others that were open at the time are explained.
        let killer_known =
            self.findings().any(|(finding, _)| finding.check == Check::AppDied.name());
        let mut list = Vec::new();
        for ((check, operation, cause), entry) in &self.entries {
            let reason = match entry.state {
                State::Failed(_)
                    if killer_known
                        && matches!(check, Check::AppDied | Check::DroppedConnection) =>
                {
                    continue;
                }
                State::Failed(reason) => reason,
                State::Open | State::InLab => unfinished,
                State::Dismissed | State::Confirmed(_) => continue,
            };
            let id = finding_id(check.name(), operation, cause);
            list.push(Inconclusive {
                id,
                check: check.name().into(),
                operation: operation.clone(),
                reason: reason.into(),
            });
        }
        list
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use shakedown_model::{Fact, Scenario};

    fn see(ledger: &mut Ledger, check: Check, cause: &str, step: usize) -> bool {
        let (operation, detail) = ("GET /a".to_owned(), String::new());
        let symptom = Symptom {
            check,
            step,
            operation,
            cause: cause.into(),
            detail,
            given: vec![],
            fact: Fact::SUCCESS,
        };
        ledger.note(symptom, false, |symptom| Suspect {
            symptom,
            scenario: Scenario::default(),
            wrote: vec![],
            invalid: None,
            honest: None,
            healthy: None,
            keep_writes: false,
        })
    }

    #[test]
    fn one_cause_is_one_suspect_and_serious_ones_go_first() {
        let mut ledger = Ledger::default();
        assert!(see(&mut ledger, Check::UndocumentedStatus, "404", 0));
        assert!(see(&mut ledger, Check::ServerError, "500", 3));
        assert!(!see(&mut ledger, Check::ServerError, "500", 1));
        let first = ledger.take(Severity::Low).unwrap().symptom;
        assert_eq!((first.check, first.step), (Check::ServerError, 1));
        assert!(ledger.take(Severity::Medium).is_none());
        assert!(ledger.take(Severity::Low).is_some());
    }

    #[test]
    fn a_flaky_cause_is_retried_ever_more_rarely_and_stays_inconclusive() {
        let mut ledger = Ledger::default();
        let mut attempts = 0;
        for _ in 0..100 {
            see(&mut ledger, Check::ServerError, "500", 0);
            if let Some(suspect) = ledger.take(Severity::Low) {
                attempts += 1;
                ledger.settle(suspect, Confirmation::Inconclusive("flaky"));
            }
        }
        assert_eq!(attempts, 6);
        assert_eq!(ledger.findings().count(), 0);
        assert_eq!(ledger.inconclusive("cut")[0].reason, "flaky");
    }
}
