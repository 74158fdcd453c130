//! Makes a step of each exchange, and counts what it leaves out.

mod login;
mod request;
pub(crate) mod trail;

use std::collections::HashSet;
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use shakedown_model::access::Endpoint;
use shakedown_model::recording::Recorded;
use shakedown_model::text::clip;
use shakedown_model::{Access, Request, Scenario, Step, User};
use shakedown_runner::Hazard;
use shakedown_traffic::weight;

use crate::calls::Handled;
use crate::cases::{Cases, IDLE, Node};
use crate::names::{Meaning, scalar, scalars};
use crate::path::{Documented, Template};
use crate::secrets::Secrets;
use crate::sessions::{Context, Sessions, Shared};
use crate::sites::{Seen, names_host, split_port};
use crate::users::Users;
use crate::values::Values;
use crate::{Learnt, Options, Service, stubs};

const MOST_SERVICES: usize = 64;
const MOST_NAMED: usize = 8;

/// Why an exchange is in no test case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Skip {
    ThirdParty,
    NotChosen,
    TooManyServices,
    TooManyUsers,
    HarmsUser,
    RevokesToken,
}

impl Skip {
    fn reason(self) -> &'static str {
        match self {
            Self::ThirdParty => "third party",
            Self::NotChosen => "service that was not chosen",
            Self::TooManyServices => "too many services",
            Self::TooManyUsers => "too many users",
            Self::HarmsUser => "change to an account that the recording did not sign up",
            Self::RevokesToken => "logout of a token whose login was not recorded",
        }
    }
}

struct Tested {
    summary: Service,
    users: Users,
    signup: Option<Endpoint>,
    /// How many of its requests came from outside, and how many from other services.
    direct: u64,
    called: u64,
}

pub(crate) struct Steps<'a> {
    options: Options<'a>,
    documented: Documented<'a>,
    /// Hazards are judged only where there are users; this has the configured login and one user.
    guarded: Access,
    services: IndexMap<String, Tested>,
    sessions: Sessions,
    values: Values,
    cases: Cases,
    secrets: Secrets,
    kept: u64,
    skipped: IndexMap<String, u64>,
    third_parties: IndexSet<String>,
    notes: IndexSet<String>,
}

/// An exchange on its way to becoming a step.
struct Reading<'r> {
    service: usize,
    recorded: &'r Recorded,
    calls: &'r [Rc<Seen>],
    /// With its path as a template, and in the end without credentials.
    request: Request,
    template: Template,
    hazard: Hazard,
}

impl<'a> Steps<'a> {
    pub fn new(options: Options<'a>) -> Self {
        let users = vec![User { name: "\0".into(), ..User::default() }];
        Self {
            options,
            documented: Documented::new(options.api),
            guarded: Access { login: options.access.login.clone(), users, ..Access::default() },
            services: IndexMap::new(),
            sessions: Sessions::new(),
            values: Values::new(),
            cases: Cases::default(),
            secrets: Secrets::new(),
            kept: 0,
            skipped: IndexMap::new(),
            third_parties: IndexSet::new(),
            notes: IndexSet::new(),
        }
    }

    pub fn take(&mut self, handled: Handled, sink: &mut dyn FnMut(Scenario)) {
        let Handled { seen, calls, caller, .. } = handled;
        let is_stub = seen.recorded.response.is_some()
            && caller.as_ref().is_some_and(|caller| self.is_tested(caller).is_ok());
        let made = self
            .service(&seen, caller.is_some())
            .and_then(|service| self.step(service, &seen.recorded, &calls));
        match made {
            Err(skip) if !is_stub => {
                *self.skipped.entry(skip.reason().to_owned()).or_default() += 1;
                if skip == Skip::ThirdParty && self.third_parties.len() <= MOST_NAMED {
                    self.third_parties.insert(split_port(&seen.host).0.to_owned());
                }
            }
            _ => self.kept += 1,
        }
        let Self { cases, services, secrets, .. } = self;
        cases.close_due(seen.recorded.started, &mut |service, scenario| {
            sink(finished(&mut services[service], secrets, scenario))
        });
    }

    pub fn end(&mut self, sink: &mut dyn FnMut(Scenario)) {
        let Self { cases, services, secrets, .. } = self;
        cases.close_all(&mut |service, scenario| {
            sink(finished(&mut services[service], secrets, scenario))
        });
        self.values.clear();
        self.sessions.end_recording();
    }

    pub fn learnt(mut self) -> Learnt {
        if !self.third_parties.is_empty() {
            let more = if self.third_parties.len() > MOST_NAMED { " and others" } else { "" };
            let named: Vec<_> =
                self.third_parties.iter().take(MOST_NAMED).map(|host| clip(host, 60)).collect();
            self.notes.insert(format!(
                "Taken for third parties: {}{more}. Name a host with --service to test it.",
                named.join(", ")
            ));
        }
        let mut tested: Vec<Tested> =
            self.services.into_values().filter(|own| own.summary.cases > 0).collect();
        tested.sort_by_key(|own| {
            std::cmp::Reverse((own.direct > own.called, own.summary.calls.len(), own.direct))
        });
        let services = tested.into_iter().map(|own| Service {
            access: own.users.into_access(own.signup),
            front: own.direct > own.called,
            ..own.summary
        });
        Learnt {
            services: services.collect(),
            kept: self.kept,
            skipped: self.skipped,
            notes: self.notes.into_iter().collect(),
        }
    }

    fn is_tested(&self, seen: &Seen) -> Result<(), Skip> {
        let chosen = self.options.services;
        match chosen.iter().any(|given| names_host(given, &seen.host)) {
            true => Ok(()),
            false if !seen.own => Err(Skip::ThirdParty),
            false if chosen.is_empty() => Ok(()),
            false => Err(Skip::NotChosen),
        }
    }

    fn service(&mut self, seen: &Seen, is_call: bool) -> Result<usize, Skip> {
        self.is_tested(seen)?;
        if self.services.len() >= MOST_SERVICES && !self.services.contains_key(&seen.host) {
            return Err(Skip::TooManyServices);
        }
        let entry = self.services.entry(seen.host.clone());
        let index = entry.index();
        let tested = entry.or_insert_with(|| Tested {
            summary: Service {
                origin: seen.recorded.origin.clone(),
                host: seen.host.clone(),
                ..Service::default()
            },
            users: Users::new(self.options.access),
            signup: None,
            direct: 0,
            called: 0,
        });
        *(if is_call { &mut tested.called } else { &mut tested.direct }) += 1;
        Ok(index)
    }

    fn step(
        &mut self,
        service: usize,
        recorded: &Recorded,
        calls: &[Rc<Seen>],
    ) -> Result<(), Skip> {
        let mut request = recorded.request.clone();
        crate::noise::clean(&mut request);
        let base = self.options.base_path.trim_end_matches('/');
        match request
            .path
            .strip_prefix(base)
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))
        {
            Some(rest) => request.path = rest.to_owned(),
            None => request.base = Some(String::new()),
        }
        let template = self.template(service, recorded, &request);
        (request.path, request.path_params) = (template.path.clone(), template.params.clone());
        let names: Vec<String> = scalars(&request)
            .iter()
            .filter(|(slot, _)| request::is_field(slot))
            .map(|(slot, _)| slot.name())
            .collect();
        let hazard =
            shakedown_runner::hazard(&request.method, &request.path, &names, &self.guarded);
        let reading = Reading { service, recorded, calls, request, template, hazard };
        if self.sessions.only.is_some() {
            return self.request(reading);
        }
        match crate::login::attempt(recorded, &reading.request, hazard) {
            Some(attempt) if crate::login::logged_in(recorded) => self.login(&reading, attempt),
            Some(attempt) => self.failed_login(reading, &attempt),
            None if self.renewal(&reading) => Ok(()),
            None => self.request(reading),
        }
    }

    fn template(&self, service: usize, recorded: &Recorded, request: &Request) -> Template {
        let documented =
            self.documented.find(&request.method, &request.path).filter(|_| request.base.is_none());
        documented.unwrap_or_else(|| {
            let response = recorded.response.as_ref();
            let last =
                request.path.rsplit('/').find(|segment| !segment.is_empty()).unwrap_or_default();
            let json = response.and_then(|response| response.json());
            let is_id = |at: &&str| {
                json.and_then(|json| scalar(json.pointer(at)?)).is_some_and(|id| id == last)
            };
            let puts =
                request.method == "PUT" && response.is_some_and(|response| response.status == 201);
            let names_last =
                puts || ["/id", "/data/id", "/name", "/slug", "/username"].iter().any(is_id);
            let users = &self.services[service].users;
            Template::infer(&request.path, names_last, &|value, things| {
                let wanted = Meaning { property: String::new(), things: things.to_vec() };
                let is_user = wanted.is_about(&["user", "account", "profile"].map(str::to_owned))
                    && users.named(value).is_some();
                is_user || self.values.find(service, value, &wanted).next().is_some()
            })
        })
    }

    /// The sessions, and what they read a request with.
    fn split<'s>(
        &'s mut self,
        service: usize,
        recorded: &'s Recorded,
    ) -> (&'s mut Sessions, Context<'s>) {
        let Self { sessions, services, secrets, values, cases, .. } = self;
        (
            sessions,
            Context {
                service,
                recorded,
                users: &mut services[service].users,
                secrets,
                values,
                cases,
            },
        )
    }

    /// The open case that a session's next step goes into.
    fn case(&self, session: &Shared, now: f64) -> Option<usize> {
        let (step, _) = session.borrow().last.filter(|(_, time)| now - time <= IDLE)?;
        self.cases.case_of(step)
    }

    /// Adds a step to its session's case, with its calls as stubs.
    fn add(&mut self, reading: &Reading<'_>, session: &Shared, mut step: Step, writes: bool) {
        let Reading { service, recorded, calls, .. } = *reading;
        if !calls.is_empty() {
            let mut varying: HashSet<String> = step.user.iter().cloned().collect();
            let bound = step
                .bindings
                .iter()
                .map(|binding| &binding.into)
                .filter_map(|slot| reading.request.get(slot));
            varying.extend(bound.filter_map(|value| scalar(&value)));
            varying.extend(reading.template.params.iter().map(|param| param.value.clone()));
            step.stubs =
                stubs::stubs(calls.iter().map(Rc::as_ref), self.options.upstreams, &varying);
        }
        for call in calls {
            let hosts = &mut self.services[service].summary.calls;
            if hosts.len() < MOST_SERVICES && !hosts.contains(&call.host) {
                hosts.push(call.host.clone());
            }
            let shown = crate::carried::carried(&call.recorded.request)
                .into_iter()
                .filter(|own| own.evident);
            for token in shown
                .map(|own| own.value)
                .chain(crate::login::issued(&call.recorded).into_iter().map(|(token, _)| token))
            {
                self.secrets.note_token(&token);
            }
        }
        let response = recorded.response.as_ref();
        let is_page = |page: &&shakedown_model::Response| {
            step.request().is_some()
                && page.status < 400
                && (1..=1 << 20).contains(&page.body.len())
                && page.json().is_none()
        };
        let answer = response.map_or(0, |response| response.body.len());
        let replies: usize = calls
            .iter()
            .filter_map(|call| call.recorded.response.as_ref())
            .map(|reply| 512 + 8 * reply.body.len())
            .sum();
        let node = Node {
            page: response.filter(is_page).cloned(),
            name: recorded.name.clone(),
            account: session.borrow().account.clone(),
            after: session.borrow().logout,
            bytes: 1024 + weight(recorded).saturating_sub(answer) + replies,
            writes: Vec::new(),
            case: 0,
            step,
        };
        let (number, case) = (self.cases.next(), self.case(session, recorded.started));
        self.cases.add(service, case, node, recorded.started, writes);
        session.borrow_mut().last = Some((number, recorded.started));
    }

    fn note(&mut self, note: String) {
        if self.notes.len() < 20 {
            self.notes.insert(self.secrets.text(&note));
        }
    }
}

/// A closed case as it may be stored. It is cleaned only now, when all the secrets of its session are known.
fn finished(tested: &mut Tested, secrets: &mut Secrets, mut scenario: Scenario) -> Scenario {
    scenario.steps.iter_mut().for_each(|step| secrets.clean_step(step));
    scenario.name = secrets.text(&scenario.name);
    scenario.service = Some(tested.summary.host.clone());
    tested.summary.cases += 1;
    tested.summary.steps += scenario.steps.len() as u64;
    tested.summary.stubs += scenario.steps.iter().map(|step| step.stubs.len() as u64).sum::<u64>();
    scenario
}
