//! A suspect that needs several runs to show, and its confirmation.

use shakedown_model::finding::finding_id;
use shakedown_model::{Action, Assertion, Fact, Finding, Role, Run, Scenario, Slot, Step, Trace};
use shakedown_runner::Mode;

use crate::catalogue::Check;
use crate::confirm::{Confirmation, Lab};
use crate::probe::{insert_step, writes};
use crate::shrink::without_slots;

/// The most smaller claims that are tried.
const TRIES: usize = 16;
const NO_REPLAY: &str = "it did not show each time that it was replayed from a fresh session";

/// Runs, and the assertions over them that would prove a flaw. The last assertion is the decisive one.
#[derive(Clone, Debug)]
pub struct Claim {
    pub check: Check,
    pub operation: String,
    pub cause: String,
    /// A sentence that the operation's name starts.
    pub detail: String,
    runs: Vec<(Role, Scenario)>,
    verdict: Vec<Assertion>,
}

impl Claim {
    pub fn new(check: Check, operation: &str, cause: impl ToString, detail: impl ToString) -> Self {
        Self {
            check,
            operation: operation.to_owned(),
            cause: cause.to_string(),
            detail: detail.to_string(),
            runs: Vec::new(),
            verdict: Vec::new(),
        }
    }

    pub fn id(&self) -> String {
        finding_id(self.check.name(), &self.operation, &self.cause)
    }

    /// Adds a run, of which nothing is asserted yet.
    pub fn run(mut self, role: Role, mut scenario: Scenario) -> Self {
        scenario.steps.iter_mut().for_each(|step| step.expect.clear());
        self.runs.push((role, scenario));
        self
    }

    /// Asserts a fact of a step of the latest run.
    pub fn at(mut self, step: usize, fact: Fact) -> Self {
        self.verdict.push(Assertion { run: self.runs.len().saturating_sub(1), step, fact });
        self
    }

    /// Asserts a fact of a step of any run.
    pub fn asserting(mut self, assertion: Assertion) -> Self {
        self.verdict.push(assertion);
        self
    }

    /// Asserts a fact of the last step of the latest run.
    pub fn finally(self, fact: Fact) -> Self {
        let steps = self.runs.last().map_or(0, |(_, scenario)| scenario.steps.len());
        self.at(steps.saturating_sub(1), fact)
    }

    /// Honest use, whose last step shows the fact.
    pub fn source(self, scenario: Scenario, fact: &Fact) -> Self {
        self.run(Role::Source, scenario).finally(fact.clone())
    }

    /// The usual proof: the last step of the follow-up shows a fact, and that of the control does not.
    pub fn contrast(self, control: Scenario, follow_up: Scenario, fact: Fact) -> Self {
        self.run(Role::Control, control)
            .finally(Fact::Not(Box::new(fact.clone())))
            .run(Role::FollowUp, follow_up)
            .finally(fact)
    }

    fn writes(&self) -> bool {
        self.runs.iter().any(|(_, scenario)| writes(scenario))
    }

    /// For runs that cannot follow one another, as when each creates the same name.
    fn with_resets(mut self) -> Self {
        for (_, scenario) in self.runs.iter_mut().skip(1) {
            insert_step(scenario, 0, Step::new(Action::Reset {}));
        }
        self.verdict.iter_mut().filter(|own| own.run > 0).for_each(|own| own.step += 1);
        self
    }

    /// How many steps all runs start with. A step is dropped from all or none, so that they stay comparable.
    fn common_steps(&self) -> usize {
        let mut runs = self.runs.iter().map(|(_, scenario)| acts(scenario));
        let Some(first) = runs.next() else { return 0 };
        let shared = runs.map(|other| first.iter().zip(other).take_while(|(a, b)| a == b).count());
        shared.min().unwrap_or(0)
    }

    /// None if the step is asserted or read.
    fn without_step(&self, position: usize) -> Option<Self> {
        let mut smaller = self.clone();
        for (run, (_, scenario)) in smaller.runs.iter_mut().enumerate() {
            let index = position + scenario.steps.len() - acts(scenario).len();
            let is_read =
                (0..scenario.steps.len()).any(|step| scenario.needs(step).any(|own| own == index));
            for assertion in smaller.verdict.iter_mut().filter(|own| own.run == run) {
                if assertion.step == index {
                    return None;
                }
                assertion.step -= usize::from(assertion.step > index);
            }
            if is_read {
                return None;
            }
            *scenario = scenario.retain(|step| step != index);
        }
        Some(smaller)
    }

    /// The values in which the last steps of all runs agree.
    fn common_slots(&self) -> Vec<Slot> {
        let last = self.runs.iter().map(|(_, scenario)| scenario.steps.last()?.request());
        let requests: Vec<_> = last.collect::<Option<_>>().unwrap_or_default();
        let Some(first) = requests.first() else { return Vec::new() };
        let mut slots = first.slots();
        slots.retain(|slot| requests.iter().all(|other| other.get(slot) == first.get(slot)));
        slots
    }

    fn without_slot(&self, slot: &Slot) -> Option<Self> {
        let mut smaller = self.clone();
        for (_, scenario) in &mut smaller.runs {
            let last = scenario.steps.len().checked_sub(1)?;
            if scenario.steps[last].bindings.iter().any(|binding| binding.into == *slot) {
                return None;
            }
            *scenario = without_slots(scenario, last, std::slice::from_ref(slot))?;
        }
        Some(smaller)
    }
}

/// The steps after an opening reset.
fn acts(scenario: &Scenario) -> &[Step] {
    match &scenario.steps[..] {
        [Step { action: Action::Reset {}, .. }, rest @ ..] => rest,
        all => all,
    }
}

impl Lab<'_> {
    /// Replays a claim as `replay` will, shrinks it, and replays it again.
    pub async fn confirm_claim(&self, claim: &Claim) -> Confirmation {
        match self.prove_claim(claim.clone()).await {
            Some(finding) => Confirmation::Confirmed(Box::new(finding)),
            None if self.runner.is_over() => Confirmation::Cut,
            None => Confirmation::Inconclusive(NO_REPLAY),
        }
    }

    /// It must show three times, so that chance does not pass for a flaw; the last time as `replay` runs it.
    async fn prove_claim(&self, mut claim: Claim) -> Option<Finding> {
        if self.claim_shows(&claim, false).await.is_none() {
            claim = self.runner.has_reset().then(|| claim.with_resets())?;
            self.claim_shows(&claim, false).await?;
        }
        let smaller = self.shrink_claim(claim.clone()).await;
        // Shrinking may have leant on what the shared sessions or other scenarios had left.
        let whole = Some(claim).filter(|whole| whole.runs != smaller.runs);
        for claim in [smaller].into_iter().chain(whole) {
            if self.claim_shows(&claim, false).await.is_some()
                && let Some(traces) = self.claim_shows(&claim, true).await
            {
                return Some(self.claim_finding(claim, &traces));
            }
        }
        None
    }

    /// A claim that only reads runs beside other scenarios, unless it is to start `afresh` from a reset.
    async fn claim_shows(&self, claim: &Claim, afresh: bool) -> Option<Vec<Trace>> {
        let resets = self.runner.has_reset() && (afresh || claim.writes());
        let mut alone = None;
        if resets || claim.writes() {
            alone.insert(self.runner.exclusive().await).reset().await;
        }
        let mut traces = Vec::new();
        for (run, (_, scenario)) in claim.runs.iter().enumerate() {
            let seed = self.seed.replace(self.seed.get().wrapping_add(1));
            let mode = Mode { seed, fresh_sessions: afresh, ..Mode::default() };
            let trace = match &alone {
                Some(alone) => alone.run(scenario, mode).await,
                None => self.runner.run(scenario, mode).await,
            };
            (self.observe)(scenario, &trace);
            traces.push(trace);
            if claim.verdict.iter().any(|own| own.run == run && !own.holds(&traces)) {
                return None;
            }
        }
        Some(traces)
    }

    async fn shrink_claim(&self, mut best: Claim) -> Claim {
        enum Cut {
            Step(usize),
            Slot(Slot),
        }
        let first = best.runs.first().map_or(&[][..], |(_, scenario)| acts(scenario));
        // Without a reset, a claim would show without a write only because the write had run before.
        let may_go = |index: &usize| {
            first[*index].request().is_some_and(|sent| sent.is_safe() || self.runner.has_reset())
        };
        let mut cuts: Vec<Cut> =
            (0..best.common_steps()).rev().filter(may_go).map(Cut::Step).collect();
        cuts.extend(best.common_slots().into_iter().rev().map(Cut::Slot));
        let mut tries = 0;
        for cut in cuts {
            if tries == TRIES || (self.hurry)() {
                break;
            }
            let smaller = match cut {
                Cut::Step(index) => best.without_step(index),
                Cut::Slot(slot) => best.without_slot(&slot),
            };
            let Some(smaller) = smaller else { continue };
            tries += 1;
            if self.claim_shows(&smaller, false).await.is_some() {
                best = smaller;
            }
        }
        best
    }

    fn claim_finding(&self, claim: Claim, traces: &[Trace]) -> Finding {
        let redactor = self.runner.redactor();
        let runs = claim.runs.iter().zip(traces).map(|((role, scenario), trace)| Run {
            role: *role,
            scenario: redactor.scenario(scenario),
            evidence: trace.steps.iter().map(|step| redactor.exchange(step)).collect(),
        });
        let decisive =
            claim.verdict.last().and_then(|own| traces.get(own.run)?.steps.get(own.step));
        let location = decisive.and_then(|step| step.sensed.as_ref()?.origin());
        Finding {
            location,
            id: claim.id(),
            cause: redactor.text(&claim.cause),
            detail: redactor.text(&format!("{} {}.", claim.operation, claim.detail)),
            operation: claim.operation,
            ..self.bare_finding(claim.check, runs.collect(), claim.verdict)
        }
    }

    /// A finding with what its check says of it, and as yet no id, place or detail.
    pub(crate) fn bare_finding(
        &self,
        check: Check,
        runs: Vec<Run>,
        verdict: Vec<Assertion>,
    ) -> Finding {
        let about = check.about();
        Finding {
            id: String::new(),
            check: about.name.into(),
            title: about.title.into(),
            severity: about.severity,
            cwe: Vec::from_iter((about.cwe > 0).then_some(about.cwe)),
            owasp: (!about.owasp.is_empty()).then(|| about.owasp.into()),
            operation: String::new(),
            engine: self.engine.into(),
            cause: String::new(),
            detail: String::new(),
            why: about.why.into(),
            fix: about.fix.into(),
            location: None,
            runs,
            verdict,
            timeout: self.runner.timeout().as_secs_f64(),
        }
    }
}
