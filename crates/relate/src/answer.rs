//! A call that has run, and the answers to its steps.

use std::cell::OnceCell;
use std::rc::Rc;

use shakedown_model::{Fact, Response, Role, StepTrace, Trace};
use shakedown_oracle::probe::{Bench, Honest, Ran};

use crate::host::{Call, Thing, World};

pub(crate) struct Run {
    pub role: Role,
    pub call: Call,
    /// It has a step for each of the call's, and at least one.
    pub trace: Trace,
    /// Of its last step.
    studied: OnceCell<Option<Rc<Honest>>>,
}

#[derive(Clone)]
pub(crate) struct Answer {
    pub run: Rc<Run>,
    pub step: usize,
}

/// A fact that a relation passes around.
#[derive(Clone)]
pub(crate) struct Sign(pub Fact);

impl Thing for Answer {
    const TYPE: &'static str = "Answer";
}

impl Thing for Sign {
    const TYPE: &'static str = "Sign";

    fn equals(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    fn text(&self) -> String {
        self.0.to_string()
    }
}

impl Run {
    pub fn new(role: Role, call: &Call, trace: Trace) -> Self {
        Self { role, call: call.edit_scenario(|_| {}), trace, studied: OnceCell::new() }
    }

    pub fn of_source(call: &Call, honest: Rc<Honest>) -> Self {
        let run = Self::new(Role::Source, call, honest.trace.clone());
        Self { studied: Some(honest).into(), ..run }
    }

    /// To its last step.
    pub fn answer(self) -> Answer {
        Answer { step: self.trace.steps.len().saturating_sub(1), run: Rc::new(self) }
    }
}

impl Answer {
    pub fn ran(&self) -> &StepTrace {
        &self.run.trace.steps[self.step]
    }

    pub fn response(&self) -> Option<&Response> {
        self.ran().response()
    }

    /// The answer to another step of the same run, or to its last if it has no such step.
    pub fn at(&self, step: usize) -> Self {
        Self { run: self.run.clone(), step: step.min(self.run.call.last()) }
    }

    /// Of its step, or else of the nearest one before it that has one.
    pub fn operation(&self) -> &str {
        let mut steps = self.run.call.scenario.steps.iter().take(self.step + 1).rev();
        steps
            .find_map(|step| step.operation.as_deref())
            .unwrap_or_else(|| self.run.call.operation())
    }

    /// The run up to this step.
    pub fn as_ran(&self) -> Option<Ran> {
        Some(Ran {
            answer: self.response()?.clone(),
            scenario: self.run.call.scenario.retain(|index| index <= self.step),
            trace: Trace { steps: self.run.trace.steps[..=self.step].to_vec() },
        })
    }

    pub fn study(&self, bench: &Bench<'_>, world: &World) -> Option<Rc<Honest>> {
        let study = || {
            let mut honest = Honest::of(bench, self.as_ran()?)?;
            honest.drop_noise(&world.noise);
            Some(Rc::new(honest))
        };
        if self.step == self.run.call.last() {
            self.run.studied.get_or_init(study).clone()
        } else {
            study()
        }
    }
}
