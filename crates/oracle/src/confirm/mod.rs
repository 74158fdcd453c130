//! Turns a suspect into a finding, or says why not: replay, shrink, control, and a last replay from a clean start.

mod controls;
mod finding;

use std::cell::Cell;
use std::time::Duration;

use shakedown_model::{Finding, Scenario, Severity, Slot, Trace, pointer};
use shakedown_runner::{Mode, Runner};

pub use self::finding::may_lean_on_state;
use crate::catalogue::Check;
use crate::inspect::{Inspector, Invalid, Symptom};
use crate::shrink::{Judge, Shrinker, closure};

#[derive(Clone, Debug)]
pub struct Suspect {
    pub symptom: Symptom,
    /// It ends with the step that showed the symptom.
    pub scenario: Scenario,
    /// Which of its steps changed something, as far as the answers tell.
    pub wrote: Vec<bool>,
    pub invalid: Option<Invalid>,
    /// A scenario that ends with a successful call of the same operation.
    pub honest: Option<Scenario>,
    /// A read that succeeds while the app is well.
    pub healthy: Option<Scenario>,
    /// Keep every step that wrote: without them the symptom leans on what other scenarios left behind.
    pub keep_writes: bool,
}

impl Suspect {
    pub fn new(symptom: Symptom, scenario: &Scenario, trace: &Trace) -> Self {
        let ran = &trace.steps[..=symptom.step];
        let wrote = ran.iter().map(|step| {
            step.succeeded() && step.request.as_ref().is_some_and(|sent| !sent.is_safe())
        });
        let scenario = scenario.retain(|index| index <= symptom.step);
        Self {
            symptom,
            scenario,
            wrote: wrote.collect(),
            invalid: None,
            honest: None,
            healthy: None,
            keep_writes: false,
        }
    }

    /// Whether a step before the last one wrote.
    pub fn prepares(&self) -> bool {
        self.wrote.iter().rev().skip(1).any(|wrote| *wrote)
    }
}

#[derive(Debug)]
pub enum Confirmation {
    Confirmed(Box<Finding>),
    /// It failed a step of confirmation, for this reason. Another scenario may still prove it.
    Inconclusive(&'static str),
    /// The control explains it: the behaviour is by design.
    Dismissed,
    /// The run ended first.
    Cut,
}

const NO_REPLAY: &str = "it did not show again when its scenario was replayed";
const NOT_ALONE: &str = "it did not show from a fresh session, with no other request in flight";
const NEEDS_STATE: &str =
    "it did not show after a reset, so it depends on what other scenarios left behind";
const TOO_BUSY: &str = "harmless requests were slow too, so the app may just have been overloaded";

/// How a scenario is sent.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Setting {
    /// Beside the search, in the shared sessions.
    Shared,
    /// From a fresh session.
    Fresh,
    /// From a fresh session with the app to itself, after the reset hook if there is one.
    Clean,
}

pub struct Lab<'a> {
    pub runner: &'a Runner,
    pub inspector: &'a Inspector,
    /// The engine's name in findings.
    pub engine: &'static str,
    /// Sees every run, so that the engine can delete what it created.
    pub observe: &'a dyn Fn(&Scenario, &Trace),
    /// True once the budget leaves no time to shrink.
    pub hurry: &'a dyn Fn() -> bool,
    /// Counts up, so that each run has its own fresh values.
    pub seed: Cell<u64>,
}

impl Lab<'_> {
    pub async fn confirm(&self, suspect: &Suspect) -> Confirmation {
        match self.prove(suspect).await {
            Ok(finding) => Confirmation::Confirmed(Box::new(finding)),
            Err(_) if self.runner.is_over() => Confirmation::Cut,
            Err(other) => other,
        }
    }

    /// Replays a finding once the run's data is gone. If it no longer shows, gives a better one: from a
    /// suspect that brings its own data, or else with a note of what it needs.
    pub async fn recheck(&self, mut finding: Finding, spare: Option<Suspect>) -> Option<Finding> {
        let mut traces = Vec::new();
        for run in &finding.runs {
            let decides = finding.verdict.iter().any(|assertion| assertion.run == traces.len());
            traces.push(if decides {
                self.run(&run.scenario, Setting::Shared, None).await
            } else {
                Trace::default()
            });
        }
        if finding.shows(&traces) || self.runner.is_over() {
            return None;
        }
        if let Some(spare) = spare
            && let Confirmation::Confirmed(better) =
                self.confirm(&Suspect { keep_writes: true, ..spare }).await
        {
            return Some(*better);
        }
        finding.detail += " It showed with data that other scenarios had created, and not after that was deleted.";
        Some(finding).filter(|_| !self.runner.is_over())
    }

    async fn prove(&self, suspect: &Suspect) -> Result<Finding, Confirmation> {
        let check = suspect.symptom.check;
        // Load cannot explain a crash in the parser, and one bug there shows in every operation, so it takes the short way.
        let serious = check.severity() >= Severity::Medium && !suspect.symptom.is_of_parser();
        // When the app dies, every open request looks guilty.
        let working = if check == Check::AppDied { Setting::Clean } else { Setting::Shared };
        // A hang is replayed by its first shrinking step instead, which waits less.
        if serious
            && check != Check::Hang
            && self.show(suspect, &suspect.scenario, working, None).await.is_none()
        {
            return Err(Confirmation::Inconclusive(NO_REPLAY));
        }
        let patience =
            if check == Check::Hang { Some(self.patience(suspect).await?) } else { None };
        let alone = self.runner.has_reset() || (serious && check != Check::Hang);
        let last = if alone { Setting::Clean } else { Setting::Fresh };
        let mut scenario = self.shrink(suspect, working, patience).await;
        let mut shown = self.show(suspect, &scenario, last, None).await;
        if shown.is_none() && scenario != suspect.scenario && suspect.prepares() {
            // Shrinking may have leant on data that the clean start lacks.
            shown = self.show(suspect, &suspect.scenario, last, None).await;
            scenario = suspect.scenario.clone();
            if shown.is_some() {
                let smaller = self.shrink(suspect, last, patience).await;
                if let Some(again) = self.show(suspect, &smaller, last, None).await {
                    (scenario, shown) = (smaller, Some(again));
                }
            }
        }
        let reason = if self.runner.has_reset() {
            NEEDS_STATE
        } else if alone {
            NOT_ALONE
        } else {
            NO_REPLAY
        };
        let (symptom, trace) = shown.ok_or(Confirmation::Inconclusive(reason))?;
        let control = match check {
            Check::DeletedResource => {
                Some(self.deletion_control(&symptom, &scenario, &trace).await?)
            }
            Check::ResponseSchema | Check::UndocumentedStatus | Check::UndocumentedMediaType => {
                None
            }
            _ => self.harmless_control(suspect, &scenario, working, patience).await?,
        };
        Ok(self.finding(symptom, &scenario, &trace, control))
    }

    async fn run(&self, scenario: &Scenario, setting: Setting, timeout: Option<Duration>) -> Trace {
        let mode = Mode {
            seed: self.seed.replace(self.seed.get().wrapping_add(1)),
            fresh_sessions: setting != Setting::Shared,
            timeout,
            ..Mode::default()
        };
        let trace = if setting == Setting::Clean {
            let alone = self.runner.exclusive().await;
            alone.reset().await;
            alone.run(scenario, mode).await
        } else {
            self.runner.run(scenario, mode).await
        };
        (self.observe)(scenario, &trace);
        trace
    }

    /// The suspect's symptom, if the last step of this trace has it.
    fn symptom(&self, suspect: &Suspect, scenario: &Scenario, trace: &Trace) -> Option<Symptom> {
        let symptoms = self.inspector.inspect(
            scenario,
            trace,
            scenario.steps.len().checked_sub(1)?,
            suspect.invalid.as_ref(),
        );
        symptoms.into_iter().find(|symptom| {
            symptom.check == suspect.symptom.check && symptom.cause == suspect.symptom.cause
        })
    }

    async fn show(
        &self,
        suspect: &Suspect,
        scenario: &Scenario,
        setting: Setting,
        timeout: Option<Duration>,
    ) -> Option<(Symptom, Trace)> {
        let trace = self.run(scenario, setting, timeout).await;
        Some((self.symptom(suspect, scenario, &trace)?, trace))
    }

    /// How long a try waits while a hang is shrunk: far longer than honest requests take just now.
    async fn patience(&self, suspect: &Suspect) -> Result<Duration, Confirmation> {
        let limit = self.runner.timeout();
        let mut slowest = Duration::ZERO;
        if let Some(honest) = suspect.honest.as_ref().or(suspect.healthy.as_ref()) {
            let trace = self.run(honest, Setting::Shared, None).await;
            slowest = trace.steps.iter().map(|step| step.elapsed).max().unwrap_or_default();
        }
        if slowest > limit / 4 {
            return Err(Confirmation::Inconclusive(TOO_BUSY));
        }
        let patience = (slowest * 10).max(Duration::from_millis(300)).min(limit);
        let again = self.show(suspect, &suspect.scenario, Setting::Shared, Some(patience)).await;
        again.map(|_| patience).ok_or(Confirmation::Inconclusive(NO_REPLAY))
    }

    async fn shrink(
        &self,
        suspect: &Suspect,
        setting: Setting,
        timeout: Option<Duration>,
    ) -> Scenario {
        let tries = match suspect.symptom.check {
            Check::AppDied | Check::Hang => 16,
            _ if suspect.symptom.is_of_parser() => 3,
            check if check.severity() >= Severity::Medium => 60,
            // Where requests are dear, a broken contract is not worth many of them.
            _ => (self.runner.requests() / 600).min(12) as usize + suspect.scenario.steps.len() + 2,
        };
        let tries = tries + suspect.scenario.rows.len();
        let trial = Trial { lab: self, suspect, setting, timeout, tries };
        if suspect.keep_writes {
            let needed = closure(&suspect.scenario, |index| {
                suspect.wrote[index] || index == suspect.symptom.step
            });
            return suspect.scenario.retain(|index| needed[index]);
        }
        let mut shrinker = Shrinker::new(suspect.scenario.clone(), trial);
        shrinker.steps().await;
        shrinker.rows().await;
        let honest = suspect.honest.as_ref().and_then(|honest| honest.steps.last());
        shrinker.replies(honest.map_or(&[], |step| &step.stubs)).await;
        shrinker.unlikely_ids().await;
        shrinker.values().await;
        shrinker.best
    }
}

/// The shrinker's view of the lab.
struct Trial<'a> {
    lab: &'a Lab<'a>,
    suspect: &'a Suspect,
    setting: Setting,
    timeout: Option<Duration>,
    tries: usize,
}

impl Judge for Trial<'_> {
    /// A request that kept to the document goes on keeping to it, and a value that was invalid on purpose stays.
    fn allows(&self, from: &Scenario, to: &Scenario) -> bool {
        let contract = &self.lab.inspector.contract;
        let mut changed = from.steps.iter().zip(&to.steps).filter(|(old, new)| old != new);
        if from.steps.len() == to.steps.len()
            && changed.any(|(old, new)| contract.faults(new) > contract.faults(old))
        {
            return false;
        }
        let invalid = self
            .suspect
            .invalid
            .as_ref()
            .filter(|_| self.suspect.symptom.check == Check::InvalidInputAccepted);
        let requests =
            [from, to].map(|scenario| scenario.steps.last().and_then(|step| step.request()));
        let (Some(invalid), [Some(old), Some(new)]) = (invalid, requests) else { return true };
        let Some(slot) = &invalid.slot else { return old == new };
        let parent_stays = match slot {
            Slot::Json(at) => pointer::split_last(at)
                .is_none_or(|(parent, _)| new.get(&Slot::Json(parent.into())).is_some()),
            _ => true,
        };
        parent_stays
            && old.get(slot) == new.get(slot)
            && (contract.faults(&to.steps[to.steps.len() - 1]) > 0
                || contract.faults(&from.steps[from.steps.len() - 1]) == 0)
    }

    async fn shows(&mut self, scenario: &Scenario) -> Option<bool> {
        self.tries = self
            .tries
            .checked_sub(1)
            .filter(|_| !(self.lab.hurry)() && !self.lab.runner.is_over())?;
        Some(self.lab.show(self.suspect, scenario, self.setting, self.timeout).await.is_some())
    }
}
