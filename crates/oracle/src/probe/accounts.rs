//! Throwaway accounts, for the probes that would harm a configured user.

use serde_json::json;
use shakedown_model::access::{Setting, TokenSource, is_password_name};
use shakedown_model::{
    Access, Account, Body, Content, Fact, Fresh, JsonFact, JsonType, Login, LoginKind, Request,
    Response, Scenario, Slot, Source, Step, Stub,
};
use shakedown_runner::{Hazard, hazard};

use super::slice::closure;
use super::{Unjudged, is_named};

/// Makes any run of letters a password that usual rules accept.
pub const STRONG: &str = "Sd7!";

/// A scenario whose last step registers an account under a new name.
#[derive(Clone, Debug)]
pub struct SignUp {
    pub scenario: Scenario,
    pub username: Slot,
    pub password: Slot,
}

fn fresh(prefix: &str, suffix: &str) -> Source {
    Source::Fresh(Fresh::Text { prefix: prefix.into(), letters: 10, suffix: suffix.into() })
}

pub fn hazard_of(request: &Request, access: &Access) -> Hazard {
    let names: Vec<String> = request.slots().iter().map(Slot::name).collect();
    hazard(&request.method, &request.path, &names, access)
}

impl SignUp {
    /// The configured one, with the fields of the login.
    pub fn configured(access: &Access) -> Option<Self> {
        let login = access.login.as_ref()?;
        let endpoint = login.signup.as_ref()?;
        let (request, username, password) =
            credentials_request(login, &endpoint.method, &endpoint.path)?;
        Some(Self::new(Scenario::of(vec![Step::send(request, None)]), username, password))
    }

    /// The step at `index`, which sent this request and was not refused, if it is a sign-up.
    pub fn recorded(
        scenario: &Scenario,
        index: usize,
        sent: &Request,
        access: &Access,
    ) -> Option<Self> {
        if sent.is_safe() {
            return None;
        }
        let slots = sent.slots();
        let password = slots.iter().find(|slot| is_password_name(&slot.name()))?.clone();
        let known = scenario.accounts.iter().find_map(|account| match &account.username {
            Source::Sent { step, slot } if *step == index => Some(slot),
            _ => None,
        });
        let guessed = || {
            let names = ["username login", "email", "user name id"].into_iter();
            let mut named =
                names.filter_map(|words| slots.iter().find(|slot| is_named(&slot.name(), words)));
            named.next().filter(|_| hazard_of(sent, access) == Hazard::SignUp)
        };
        let username = known.or_else(guessed)?.clone();
        let needed = closure(scenario, index, |_| false);
        Some(Self::new(scenario.retain(|step| needed.get(step) == Some(&true)), username, password))
    }

    fn new(mut scenario: Scenario, username: Slot, password: Slot) -> Self {
        let index = scenario.steps.len() - 1;
        let step = &mut scenario.steps[index];
        let request = step.request().cloned().unwrap_or_default();
        for slot in request.slots() {
            let is_mail = request
                .get(&slot)
                .is_some_and(|own| own.as_str().is_some_and(|text| text.contains('@')));
            let source = match is_password_name(&slot.name()) {
                _ if step.bindings.iter().any(|own| own.into == slot) => continue,
                true if slot == password => fresh(STRONG, ""),
                true => Source::Sent { step: index, slot: password.clone() },
                false if is_mail => fresh("sd", "@example.com"),
                false if slot == username => fresh("sd", ""),
                false => continue,
            };
            step.bindings.push(shakedown_model::Binding::new(slot, source));
        }
        Self { scenario, username, password }
    }

    pub fn is(&self, step: &Step) -> bool {
        self.scenario.steps.last().is_some_and(|own| own.operation == step.operation)
    }

    /// The account that this sign-up makes when it is step `step` of a scenario.
    pub fn account(&self, name: &str, step: usize) -> Account {
        let sent = |slot: &Slot| Source::Sent { step, slot: slot.clone() };
        Account {
            name: name.into(),
            username: sent(&self.username),
            password: sent(&self.password),
        }
    }

    /// The steps that register an account, which later steps can name.
    pub fn enrol(&self, name: &str) -> Scenario {
        let mut scenario = self.scenario.clone();
        scenario.accounts.push(self.account(name, scenario.steps.len() - 1));
        scenario
    }
}

/// A request with the fields of a login, and the slots of the name and the password.
fn credentials_request(login: &Login, method: &str, path: &str) -> Option<(Request, Slot, Slot)> {
    let mut request = Request::new(method, path);
    let slot: fn(&str) -> Slot = match login.kind {
        LoginKind::Json => {
            request = request.with_json(json!({}));
            |name| Slot::Json(if name.starts_with('/') { name.into() } else { format!("/{name}") })
        }
        LoginKind::Form | LoginKind::Oauth2 => {
            let media_type = "application/x-www-form-urlencoded".into();
            request.body = Some(Body { media_type, content: Content::Form(Vec::new()) });
            |name| Slot::Field(name.into())
        }
        _ => return None,
    };
    let username = slot(login.username_field.as_deref().unwrap_or("username"));
    let password = slot(login.password_field.as_deref().unwrap_or("password"));
    request.set(&username, "name".into());
    request.set(&password, "password".into());
    if login.kind == LoginKind::Oauth2 {
        request.set(&slot("grant_type"), "password".into());
    }
    let fields = login.fields.iter().map(|(name, value)| (slot(name), value));
    for (slot, value) in
        fields.chain(login.headers.iter().map(|(name, value)| (Slot::Header(name.clone()), value)))
    {
        let Setting::Plain(value) = value else { return None };
        request.set(&slot, value.as_str().into());
    }
    path.starts_with('/').then_some((request, username, password))
}

/// A login as a plain request, so that a verdict can speak of its answer.
pub struct Door<'a> {
    login: &'a Login,
    step: Step,
    username: Slot,
    password: Slot,
}

impl<'a> Door<'a> {
    pub fn of(access: &'a Access, stubs: &[Stub]) -> Result<Self, Unjudged> {
        let unfit = || Unjudged::needs("a login that posts a name and a password");
        let login = access.login.as_ref().ok_or_else(unfit)?;
        let (request, username, password) =
            credentials_request(login, &login.method, &login.path).ok_or_else(unfit)?;
        let step = Step { stubs: stubs.to_vec(), ..Step::send(request, None) };
        Ok(Self { login, step, username, password })
    }

    /// The login with a made-up name and password.
    pub fn step(&self) -> &Step {
        &self.step
    }

    pub fn operation(&self) -> &str {
        self.step.operation.as_deref().unwrap_or_default()
    }

    /// Logs an account in with this password, or else its own.
    pub fn knock(&self, account: &Account, password: Option<&str>) -> Step {
        let mut step = self.step.clone().bind(self.username.clone(), account.username.clone());
        let Some(password) = password else {
            return step.bind(self.password.clone(), account.password.clone());
        };
        step.request_mut().map(|request| request.set(&self.password, password.into()));
        step
    }

    /// What tells a login that worked from one that did not.
    pub fn success(&self, granted: &Response, refused: &Response) -> Option<Fact> {
        let header = |name: &str| Fact::HeaderContains {
            name: name.to_ascii_lowercase(),
            text: String::new(),
        };
        let token = self.login.token.as_ref().map(|source| match source {
            TokenSource::Json(at) => {
                Fact::Json { at: at.clone(), is: JsonFact::OfType(JsonType::String) }
            }
            TokenSource::Header(name) => header(name),
        });
        let mut facts =
            token.into_iter().chain([Fact::status(granted.status), header("set-cookie")]);
        facts.find(|fact| granted.status < 400 && fact.holds_of(granted) && !fact.holds_of(refused))
    }
}
