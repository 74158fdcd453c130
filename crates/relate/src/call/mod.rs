//! A request with the steps that it rests on. Every change gives a copy.

mod compose;
mod edit;

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::LazyLock;

use shakedown_model::{Access, Action, Request, Scenario, Slot, Step, wire};
use shakedown_oracle::probe::accounts::{SignUp, hazard_of};
use shakedown_oracle::probe::writes;
use shakedown_runner::Hazard;

pub(crate) use self::edit::{CALLBACK, UNIQUE};
use crate::host::{Answer, Thing};

#[derive(Clone)]
pub(crate) struct Call {
    /// It ends with the call's own step.
    pub scenario: Scenario,
    /// The value that a relation changed, which is a finding's cause.
    pub changed: Option<Slot>,
    /// What it got when the source inputs were first run.
    pub seen: Option<Answer>,
    /// Others of its operation and kind of user, with other values.
    pub siblings: Rc<[Call]>,
    /// Relations ask for it of every call, again and again. Copies share it until they change.
    pub hazard: Rc<OnceCell<Hazard>>,
}

impl Thing for Call {
    const TYPE: &'static str = "Call";

    fn equals(&self, other: &Self) -> bool {
        self.scenario == other.scenario
    }

    fn text(&self) -> String {
        self.operation().to_owned()
    }
}

impl Call {
    pub fn of(scenario: Scenario) -> Self {
        Self { scenario, changed: None, seen: None, siblings: Rc::default(), hazard: Rc::default() }
    }

    pub fn last(&self) -> usize {
        self.scenario.steps.len().saturating_sub(1)
    }

    pub fn step(&self) -> &Step {
        static NOTHING: LazyLock<Step> =
            LazyLock::new(|| Step::new(Action::Wait { milliseconds: 0 }));
        self.scenario.steps.last().unwrap_or(&NOTHING)
    }

    /// Of its last step that has one.
    pub fn operation(&self) -> &str {
        self.scenario
            .steps
            .iter()
            .rev()
            .find_map(|step| step.operation.as_deref())
            .unwrap_or_default()
    }

    pub fn method(&self) -> &str {
        self.step().request().map_or("", |request| &request.method)
    }

    /// Its request. The bound values are those of an earlier run.
    pub fn sent(&self) -> Request {
        self.step().request().cloned().unwrap_or_default()
    }

    /// The path and query.
    pub fn url(&self) -> String {
        self.step().request().map(wire::target).unwrap_or_default()
    }

    pub fn path(&self) -> String {
        self.url().split('?').next().unwrap_or_default().to_owned()
    }

    pub fn is_safe(&self) -> bool {
        self.step().request().is_some_and(Request::is_safe)
    }

    /// Whether any of its steps does more than read.
    pub fn writes(&self) -> bool {
        writes(&self.scenario)
    }

    pub fn hazard(&self, access: &Access) -> Hazard {
        *self.hazard.get_or_init(|| {
            self.step().request().map_or(Hazard::None, |own| hazard_of(own, access))
        })
    }

    /// Whether it worked when the source inputs were first run.
    pub fn is_accepted(&self) -> bool {
        self.seen.as_ref().and_then(|seen| seen.ran().status()).is_some_and(|status| status < 400)
    }

    /// If it is a sign-up that worked.
    pub fn sign_up(&self, access: &Access) -> Option<SignUp> {
        let sent = self.seen.as_ref()?.ran().request.as_ref().filter(|_| self.is_accepted())?;
        SignUp::recorded(&self.scenario, self.last(), sent, access)
    }

    /// The earlier writes from whose answers or requests it takes a value, other than a header or a cookie.
    pub fn makers(&self) -> impl Iterator<Item = (&shakedown_model::Binding, &Step)> {
        let bindings = self.step().bindings.iter();
        bindings.filter(|own| !matches!(own.into, Slot::Header(_) | Slot::Cookie(_))).filter_map(
            |binding| {
                let maker = self.scenario.steps[..self.last()].get(binding.from.step()?)?;
                (is_write(maker) && !self.is_csrf_token(&binding.into)).then_some((binding, maker))
            },
        )
    }

    pub fn edit_scenario(&self, change: impl FnOnce(&mut Scenario)) -> Self {
        let mut scenario = self.scenario.clone();
        change(&mut scenario);
        Self { changed: self.changed.clone(), ..Self::of(scenario) }
    }

    pub fn edit(&self, change: impl FnOnce(&mut Step)) -> Self {
        self.edit_scenario(|scenario| {
            if let Some(step) = scenario.steps.last_mut() {
                change(step);
            }
        })
    }

    pub fn edit_request(&self, change: impl FnOnce(&mut Request)) -> Self {
        self.edit(|step| {
            if let Some(request) = step.request_mut() {
                change(request);
            }
        })
    }
}

pub(crate) fn is_write(step: &Step) -> bool {
    step.request().is_some_and(|request| !request.is_safe())
}
