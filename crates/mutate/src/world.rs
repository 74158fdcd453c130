//! What the configuration and the unmutated runs tell of the app.

use std::collections::HashSet;
use std::time::Duration;

use indexmap::IndexMap;
use serde_json::Value;
use shakedown_model::{Access, Action, Param, Slot, Step, Stub, User, pointer};
use shakedown_oracle::page::PageNoise;
use shakedown_oracle::probe::accounts::{Door, SignUp};
use shakedown_oracle::probe::ownership::Stranger;
use shakedown_oracle::probe::{Unjudged, View, is_named};

use crate::case::{Case, is_admin};

/// Words in the names of fields that give an account its rights, and of those that record someone else's decision.
pub(crate) const RIGHTS: &str =
    "admin administrator superuser staff moderator role privilege premium";
const DECISIONS: &str = "approved verified paid confirmed featured vip";
/// The most names of privileged fields that are learnt.
const FIELDS: usize = 8;

#[derive(Default)]
pub struct World {
    pub(crate) access: Access,
    pub(crate) has_clock: bool,
    pub(crate) timeout: Duration,
    pub(crate) noise: PageNoise,
    pub(crate) sign_up: Option<SignUp>,
    pub(crate) login_stubs: Vec<Stub>,
    pub(crate) logout_stubs: Vec<Stub>,
    /// The cookies that each user's login sets and that are no secret.
    pub(crate) cookies: IndexMap<String, Vec<Param>>,
    /// Reads that need no earlier step, by operation.
    pub(crate) reads: IndexMap<String, View>,
    /// Those of them that only admins were seen to send.
    pub(crate) admin_reads: Vec<Step>,
    /// Privileged fields that answers have and no plain user sends, each with the value that grants.
    pub(crate) privileged: IndexMap<String, Value>,
    /// The names of the fields that plain users send.
    pub(crate) sent_fields: HashSet<String>,
}

impl World {
    pub fn new(access: Access) -> Self {
        Self { access, ..Self::default() }
    }

    pub(crate) fn learn(&mut self, cases: &[Case]) {
        self.sign_up = self.recorded_sign_up(cases).or_else(|| SignUp::configured(&self.access));
        let mut steps = cases.iter().flat_map(|case| &case.scenario.steps);
        let logout = steps.find(|step| matches!(step.action, Action::Logout {}));
        self.logout_stubs = logout.map(|step| step.stubs.clone()).unwrap_or_default();
        let mut for_all = HashSet::new();
        for (step, event) in
            cases.iter().flat_map(|case| case.scenario.steps.iter().zip(&case.events))
        {
            let Some((sent, answer)) =
                event.seen.as_ref().filter(|(_, answer)| answer.is_success())
            else {
                continue;
            };
            let operation = step.operation.clone().unwrap_or_default();
            if !is_admin(step, &self.access) {
                self.sent_fields.extend(sent.slots().iter().map(Slot::name));
                for_all.insert(operation.clone());
            }
            if sent.method == "GET" && step.bindings.iter().all(|own| own.from.step().is_none()) {
                self.reads
                    .entry(operation)
                    .or_insert_with(|| View { step: step.clone(), answer: answer.clone() });
            }
            answer.json().into_iter().for_each(|root| self.learn_fields(root));
        }
        self.privileged.retain(|name, _| !self.sent_fields.contains(name));
        self.privileged.truncate(FIELDS);
        let admins_only = self.reads.iter().filter(|(operation, _)| !for_all.contains(*operation));
        self.admin_reads = admins_only.map(|(_, view)| view.step.clone()).collect();
    }

    fn recorded_sign_up(&self, cases: &[Case]) -> Option<SignUp> {
        let mut steps =
            cases.iter().flat_map(|case| (0..case.events.len()).map(move |index| (case, index)));
        steps.find_map(|(case, index)| {
            let (sent, _) =
                case.events[index].seen.as_ref().filter(|(_, answer)| answer.status < 400)?;
            SignUp::recorded(&case.scenario, index, sent, &self.access)
        })
    }

    pub(crate) fn door(&self) -> Result<Door<'_>, Unjudged> {
        Door::of(&self.access, &self.login_stubs)
    }

    fn learn_fields(&mut self, root: &Value) {
        pointer::walk(root, &mut |_, value| {
            for (name, member) in value.as_object().into_iter().flatten() {
                let grant = match member {
                    Value::Bool(_) if is_named(name, RIGHTS) || is_named(name, DECISIONS) => {
                        true.into()
                    }
                    Value::String(role) if is_named(name, "role") && is_named(role, RIGHTS) => {
                        self.privileged.insert(name.clone(), member.clone());
                        continue;
                    }
                    Value::String(_) if is_named(name, "role") => "admin".into(),
                    _ => continue,
                };
                self.privileged.entry(name.clone()).or_insert(grant);
            }
        });
    }

    /// A configured user who sends none of these steps, and has no rights over those who do.
    fn neighbour(&self, steps: &[Step]) -> Option<&User> {
        let acts = |name: &String| steps.iter().any(|step| step.user.as_ref() == Some(name));
        let mut users = self.access.users.iter();
        users.find(|user| !user.admin && !acts(&user.name) && !user.supervises.iter().any(acts))
    }

    pub(crate) fn has_stranger(&self, step: &Step) -> bool {
        self.neighbour(std::slice::from_ref(step)).is_some() || self.sign_up.is_some()
    }

    /// Someone who has no part in these steps: a configured user, or else a throwaway account.
    pub(crate) fn stranger(&self, steps: &[Step]) -> Option<Stranger> {
        if let Some(user) = self.neighbour(steps) {
            return Some(Stranger {
                user: user.name.clone(),
                login_name: user.login_name().into(),
                ..Stranger::default()
            });
        }
        self.newcomer()
    }

    pub(crate) fn newcomer(&self) -> Option<Stranger> {
        let arrival = self.sign_up.as_ref()?.enrol("stranger");
        Some(Stranger { user: "stranger".into(), arrival, ..Stranger::default() })
    }
}
