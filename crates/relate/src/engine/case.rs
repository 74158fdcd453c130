//! One case, from the interpreter's run to its verdict.

use std::rc::Rc;

use shakedown_model::event::{Inconclusive, Place, Warning};
use shakedown_model::finding::finding_id;
use shakedown_model::{Scenario, Trace};
use shakedown_oracle::probe::Honest;
use shakedown_oracle::{Check, Engine as Name};
use shakedown_smrl::Limits;

use super::Engine;
use crate::call::is_write;
use crate::catalogue::Entry;
use crate::footprint::Family;
use crate::host::{Accusation, Bridge, Cx, Fault};
use crate::schedule::Case;

/// A relation that names none of these judges answers that it has already.
const SENDERS: [&str; 4] = ["send", "probe", "Output", "Session"];

pub(super) enum Ending {
    Pass,
    Fail,
    /// An assertion failed, and the lab could not confirm it.
    Unproven,
    Inconclusive(String),
    /// The relation did something impossible.
    Error(Warning),
    /// With the reason, if there is a better one than that its precondition was false.
    Inapplicable(Option<String>),
    Cut,
}

impl Engine<'_> {
    /// Gives the number of requests too.
    pub(super) async fn try_case(&self, case: &Case) -> (Ending, u64) {
        let runner = self.stage.runner;
        if self.is_known(case) {
            return (
                Ending::Inapplicable(Some("what it could find was reported already".into())),
                0,
            );
        }
        let (mut ending, mut requests) = self.run_case(case).await;
        // What it saw may have been left by other cases, which the lab's reset took away.
        if matches!(ending, Ending::Unproven)
            && runner.has_reset()
            && runner.exclusive().await.reset().await
        {
            self.stage.memory.note_reset();
            let (again, more) = self.run_case(case).await;
            (ending, requests) = (again, requests + more);
        }
        self.sweep().await;
        (ending, requests)
    }

    fn entry(&self, case: &Case) -> &Entry {
        self.relations[case.relation].0
    }

    fn uses(&self, case: &Case, natives: &[&str]) -> bool {
        self.entry(case).relation.uses.iter().any(|own| natives.contains(&own.as_str()))
    }

    fn knows(&self, check: Check, case: &Case) -> bool {
        let cause = case.parameter().map(|own| own.slot.to_string()).unwrap_or_default();
        case.call().is_some_and(|call| {
            self.judge.knows(&finding_id(check.name(), call.operation(), &cause))
        })
    }

    /// Whether the finding that the case could make is there already.
    fn is_known(&self, case: &Case) -> bool {
        !self.uses(case, &["cause", "blame"]) && self.knows(self.entry(case).check, case)
    }

    async fn run_case(&self, case: &Case) -> (Ending, u64) {
        let ((entry, memory), program) = (&self.relations[case.relation], &self.catalogue.program);
        let cx = Cx::new(self.stage, entry, &case.views, memory);
        let mut bridge = Bridge { cx: &cx, program, ending: None, printed: Vec::new() };
        let mut limits = Limits::default();
        limits.time = self.stage.world.options.case_timeout.unwrap_or(limits.time);
        let result = program.run(&entry.relation, &mut bridge, limits).await;
        for line in &bridge.printed {
            self.events.warn(format!("{} prints: {line}", entry.name()));
        }
        let (notes, [log, quiet]) = (cx.notes.take(), cx.take_logs());
        let requests = log
            .iter()
            .chain(&quiet)
            .map(|(scenario, trace)| self.account_for(scenario, trace))
            .sum();
        let honest = case.call().and_then(|call| cx.study(call.seen.as_ref()?));

        let mut proven = false;
        for accusation in &notes.accusations {
            proven |= self.prove(entry, accusation, honest.as_ref()).await;
        }
        // An injection explains the crashes that its parameter causes.
        if !proven && !self.knows(Check::SqlInjection, case) {
            self.judge.common_failures(&log, honest.as_deref(), false).await;
        }
        let applied = notes.applied || (notes.asserted && !self.uses(case, &SENDERS));
        let ending = match (result, bridge.ending) {
            _ if proven => Ending::Fail,
            (_, Some(Fault::Stopped)) => Ending::Cut,
            _ if !notes.accusations.is_empty() => Ending::Unproven,
            (_, Some(Fault::Skip(reason))) => Ending::Inapplicable(Some(reason)),
            (_, Some(Fault::Inconclusive(reason))) => Ending::Inconclusive(reason),
            (Err(fault), _) => {
                let location = fault.span.map(|span| program.locate(span));
                let place = location.map(|own| Place {
                    file: own.file,
                    line: own.line.try_into().ok(),
                    ..Place::default()
                });
                Ending::Error(Warning { message: fault.message, place })
            }
            (Ok(_), _) if applied => Ending::Pass,
            (Ok(_), _) => Ending::Inapplicable(notes.obstacle),
        };
        (ending, requests)
    }

    /// Notes what a run changed, and gives its number of requests.
    fn account_for(&self, scenario: &Scenario, trace: &Trace) -> u64 {
        (self.lab.observe)(scenario, trace);
        let steps = scenario.steps.iter().zip(&trace.steps);
        for (step, _) in
            steps.filter(|(step, ran)| is_write(step) && ran.status().is_some_and(|own| own < 400))
        {
            self.stage
                .memory
                .note_write(Family::of_operation(step.operation.as_deref().unwrap_or_default()));
        }
        trace.steps.iter().map(|ran| 1 + ran.redirects.len() as u64).sum()
    }

    async fn prove(
        &self,
        entry: &Entry,
        accusation: &Accusation,
        honest: Option<&Rc<Honest>>,
    ) -> bool {
        let Accusation { claim, operation, cause, decisive } = accusation;
        // A crash has one cause, whichever relation or engine met it: the inspector names it.
        if let Some(run) = decisive.as_ref().filter(|_| entry.check.runs_in(Name::Fuzz)) {
            let log = [(run.call.scenario.clone(), run.trace.clone())];
            return self.judge.common_failures(&log, honest.map(Rc::as_ref), false).await;
        }
        match claim {
            Ok(claim) => {
                let resets = self.stage.runner.has_reset() && !self.judge.knows(&claim.id());
                let proven = self.judge.claim(claim).await;
                if resets {
                    self.stage.memory.note_reset();
                }
                proven
            }
            Err(reason) => {
                let (check, operation) = (entry.check.name().to_owned(), operation.clone());
                let id = finding_id(&check, &operation, cause);
                self.judge.doubt(Inconclusive { id, check, operation, reason: (*reason).into() });
                false
            }
        }
    }
}
