//! A test case: a scenario, with what mutation needs to know of each step.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use shakedown_model::{Access, Fact, Request, Response, Scenario, Slot, Step};

pub struct Case {
    pub(crate) scenario: Scenario,
    /// One for each step.
    pub(crate) events: Vec<Event>,
}

#[derive(Default)]
pub(crate) struct Event {
    /// Equal for steps that differ only in their values.
    pub key: u64,
    /// The status in honest use, as recorded and then as seen.
    pub status: Option<u16>,
    /// The runner would not send it, so only mutants that bring their own accounts apply.
    pub held: bool,
    /// The nearest earlier step that is a write.
    pub previous_write: Option<usize>,
    /// What the unmutated run sent and got.
    pub seen: Option<(Request, Rc<Response>)>,
}

impl Case {
    pub fn new(scenario: Scenario, access: &Access) -> Self {
        let mut previous_write = None;
        let mut events = Vec::with_capacity(scenario.steps.len());
        for (index, step) in scenario.steps.iter().enumerate() {
            let status = step.expect.iter().find_map(|fact| match fact {
                Fact::Status { min, .. } => Some(*min),
                _ => None,
            });
            events.push(Event {
                key: key(step, status, access),
                status,
                previous_write,
                ..Event::default()
            });
            if is_write(step) {
                previous_write = Some(index);
            }
        }
        Self { scenario, events }
    }

    /// Ends the case before this step.
    pub(crate) fn cut(&mut self, index: usize) {
        self.scenario.steps.truncate(index);
        self.events.truncate(index);
    }
}

pub(crate) fn is_write(step: &Step) -> bool {
    step.request().is_some_and(|request| !request.is_safe())
}

pub(crate) fn is_admin(step: &Step, access: &Access) -> bool {
    step.user.as_deref().and_then(|name| access.user(name)).is_some_and(|user| user.admin)
}

fn key(step: &Step, status: Option<u16>, access: &Access) -> u64 {
    let mut hasher = DefaultHasher::new();
    let sender = step.user.as_ref().map(|_| is_admin(step, access));
    (std::mem::discriminant(&step.action), &step.operation, sender).hash(&mut hasher);
    status.map(|status| status / 100).hash(&mut hasher);
    step.request().into_iter().flat_map(Request::outline).for_each(|slot| slot.hash(&mut hasher));
    // An object that the case made tells more than one that was there, so the two are different events.
    step.bindings.iter().any(|own| matches!(own.into, Slot::Path(_))).hash(&mut hasher);
    step.stubs.iter().for_each(|stub| (&stub.upstream, &stub.method, &stub.path).hash(&mut hasher));
    hasher.finish()
}
