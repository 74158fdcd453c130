//! The requests of a script, by the user who was logged in when each was made.

use shakedown_browser::{Exchange, Resource};
use shakedown_model::gesture::{Gesture, GestureKind};
use shakedown_model::recording::Recorded;
use shakedown_model::site::Site;
use shakedown_model::{Access, Request, Scenario, Secret, User};
use shakedown_runner::{Hazard, hazard};

use crate::browse::steps::{bound, chart_call, infer};
use crate::chart::Chart;
use crate::infer::Inference;
use crate::{Crawled, Settings};

struct Stretch {
    user: Option<String>,
    calls: Vec<(Recorded, Gesture)>,
}

pub(super) struct Calls {
    access: Access,
    origin: String,
    done: Vec<Stretch>,
    current: Stretch,
    /// The user whose password was typed, until a request sends it.
    logging_in: Option<User>,
}

impl Calls {
    pub fn new(access: Access, origin: String, user: Option<&str>) -> Self {
        let current = Stretch { user: user.map(str::to_owned), calls: Vec::new() };
        Self { access, origin, done: Vec::new(), current, logging_in: None }
    }

    pub fn expect_login(&mut self, user: &str) {
        self.logging_in = self.access.user(user).cloned();
    }

    /// `cause` is what the script did. A login is left out, since the runner makes its own.
    pub fn add(&mut self, exchanges: &[Exchange], cause: &Gesture) {
        for exchange in exchanges.iter().filter(|own| own.resource != Resource::Asset) {
            let (recorded, request) = (exchange.recorded(), &exchange.request);
            let Some(status) = recorded.response.as_ref().map(|answer| answer.status) else {
                continue;
            };
            let hazard = hazard(&request.method, &request.path, &[], &self.access);
            let is_login = |user: &User| {
                sends_password(request, user) || (hazard == Hazard::Login && !request.is_safe())
            };
            if let Some(user) = self.logging_in.as_ref().filter(|user| is_login(user)) {
                if status < 400 {
                    self.continue_as(Some(user.name.clone()));
                    self.logging_in = None;
                }
                continue;
            }
            let has_password = self.access.users.iter().any(|user| sends_password(request, user));
            if recorded.origin != self.origin || (has_password && hazard == Hazard::Login) {
                continue;
            }
            let kind = match exchange.resource {
                Resource::Frame => GestureKind::Frame,
                Resource::Document if !request.is_safe() => GestureKind::Form,
                Resource::Document => cause.kind,
                _ => GestureKind::Script,
            };
            self.current.calls.push((recorded, Gesture { kind, ..cause.clone() }));
            let ends = request.method == "DELETE" || request.path.to_lowercase().contains("out");
            if hazard == Hazard::OwnSession && ends {
                self.continue_as(None);
            }
        }
    }

    fn continue_as(&mut self, user: Option<String>) {
        self.done.push(std::mem::replace(&mut self.current, Stretch { user, calls: Vec::new() }));
    }

    /// The calls as one source input, and what each user reached with them.
    pub fn finish(self, name: &str, settings: &Settings, inference: &mut Inference) -> Crawled {
        let (mut crawled, mut scenario) = (Crawled::default(), Scenario::default());
        for Stretch { user, calls } in
            self.done.iter().chain([&self.current]).filter(|own| !own.calls.is_empty())
        {
            let part =
                bound(user.as_deref(), calls.iter().map(|(recorded, gesture)| (recorded, gesture)));
            let (mut chart, mut from) = (Chart::new(user.as_deref()), None);
            for (step, (recorded, gesture)) in part.steps.iter().zip(calls) {
                infer(step, recorded, inference);
                from = chart_call(&mut chart, &settings.noise, recorded, gesture, from).or(from);
            }
            scenario.append(part);
            let site = Site { graphs: vec![chart.finish(true)], ..Site::default() };
            crawled.merge(Crawled { site, ..Crawled::default() });
        }
        name.clone_into(&mut scenario.name);
        crawled.scenarios.extend(Some(scenario).filter(|own| !own.steps.is_empty()));
        crawled
    }
}

fn sends_password(request: &Request, user: &User) -> bool {
    let Some(password) = user.password.as_ref().map(Secret::expose) else { return false };
    request.slots().iter().any(|slot| request.get(slot).is_some_and(|value| value == password))
}
