//! What the configuration and the source inputs tell of the app.

use std::rc::Rc;

use shakedown_model::site::Site;
use shakedown_model::{Access, Action, Api, Extract, Label, Scenario, Step};
use shakedown_oracle::page::PageNoise;
use shakedown_oracle::probe::accounts::SignUp;
use shakedown_oracle::probe::is_named;
use shakedown_runner::Hazard;

use crate::host::{Call, Thing};
use crate::settings::Options;

#[derive(Default)]
pub(crate) struct World {
    pub access: Access,
    pub api: Rc<Api>,
    pub site: Option<Site>,
    /// The parts of pages that the crawl saw change by themselves.
    pub noise: PageNoise,
    pub options: Options,
    pub users: Vec<User>,
    /// The source inputs, without what would delete data that they did not create.
    pub inputs: Vec<Scenario>,
    /// One for each kind of user, operation and set of parameter names, the most telling first.
    pub calls: Vec<Call>,
    pub sign_up: Option<SignUp>,
}

#[derive(Clone, Default)]
pub(crate) struct User {
    pub name: String,
    pub login_name: String,
    pub admin: bool,
    pub supervises: Vec<String>,
    /// The steps that sign the user up, for one who is not configured.
    pub arrival: Option<Scenario>,
}

impl Thing for User {
    const TYPE: &'static str = "User";

    fn equals(&self, other: &Self) -> bool {
        self.name == other.name
    }

    fn text(&self) -> String {
        self.name.clone()
    }
}

impl User {
    pub fn configured(user: &shakedown_model::User) -> Self {
        Self {
            name: user.name.clone(),
            login_name: user.login_name().to_owned(),
            admin: user.admin,
            supervises: user.supervises.clone(),
            arrival: None,
        }
    }

    pub fn has_rights_over(&self, other: &Self) -> bool {
        self.admin || self.name == other.name || self.supervises.contains(&other.name)
    }

    /// The sign-up that a scenario still lacks before this user can act in it.
    pub fn arrival_for(&self, scenario: &Scenario) -> Option<Scenario> {
        self.arrival.clone().filter(|_| scenario.accounts.iter().all(|own| own.name != self.name))
    }
}

impl World {
    /// A configured user, or else an account that a scenario registers.
    pub fn user(&self, name: &str) -> User {
        let known = self.users.iter().find(|user| user.name == name).cloned();
        known
            .or_else(|| self.new_account(name))
            .unwrap_or_else(|| User { name: name.into(), ..User::default() })
    }

    /// None for the anonymous visitor.
    pub fn sender(&self, call: &Call) -> Option<User> {
        let step = call.step();
        let name = step
            .user
            .as_ref()
            .filter(|_| step.credentials != shakedown_model::Credentials::Dropped);
        name.map(|name| self.user(name))
    }

    pub fn new_account(&self, name: &str) -> Option<User> {
        let sign_up = self.sign_up.as_ref().filter(|_| self.access.user(name).is_none())?;
        Some(User { name: name.into(), arrival: Some(sign_up.enrol(name)), ..User::default() })
    }

    /// Those who have no rights over a user: configured ones, or else a throwaway account.
    pub fn others(&self, user: Option<&User>) -> Vec<User> {
        self.without_rights_over(user.cloned().as_slice())
    }

    /// The same over everyone who takes a step of the call, since its object may be any of theirs.
    pub fn strangers(&self, call: &Call) -> Vec<User> {
        let names = call.scenario.steps.iter().filter_map(|step| step.user.as_deref());
        self.without_rights_over(&Vec::from_iter(names.map(|name| self.user(name))))
    }

    fn without_rights_over(&self, users: &[User]) -> Vec<User> {
        let is_other =
            |other: &&User| !other.admin && !users.iter().any(|user| other.has_rights_over(user));
        let others: Vec<User> = self.users.iter().filter(is_other).cloned().collect();
        if others.is_empty() { Vec::from_iter(self.new_account("stranger")) } else { others }
    }

    fn is_admin(&self, step: &Step) -> bool {
        step.user.as_deref().and_then(|name| self.access.user(name)).is_some_and(|user| user.admin)
    }

    /// A page from which a user can take the token that `original` gave to another.
    pub fn token_page<'a>(
        &'a self,
        original: &'a Step,
        take: &Extract,
        user: Option<&User>,
    ) -> &'a Step {
        let names_object = original
            .request()
            .is_none_or(|own| !own.path_params.is_empty() || !own.query.is_empty());
        let suits = |page: &Step| match user {
            None => page.user.is_none(),
            Some(user) => page.user.is_some() && (user.admin || !self.is_admin(page)),
        };
        if suits(original) && !names_object {
            return original;
        }
        let gives_token = |call: &&Call| {
            let answer = call.seen.as_ref().and_then(|seen| seen.response());
            call.last() == 0
                && call.is_safe()
                && suits(call.step())
                && answer.is_some_and(|own| own.extract(take).is_some())
        };
        let mut pages = self
            .calls
            .iter()
            .filter(|call| !call.url().contains('?') && call.sent().path_params.is_empty());
        pages.find(gives_token).map_or(original, Call::step)
    }

    fn is_recognized(&self, call: &Call, operation: fn(&Site) -> &Option<String>) -> bool {
        self.site.as_ref().is_some_and(|site| operation(site).as_deref() == Some(call.operation()))
    }

    pub fn is_login(&self, call: &Call) -> bool {
        matches!(call.step().action, Action::Login {})
            || call.step().labels.contains(&Label::Login)
            || self.is_recognized(call, |site| &site.login)
            || call.hazard(&self.access) == Hazard::Login
    }

    pub fn is_signup(&self, call: &Call) -> bool {
        self.is_recognized(call, |site| &site.signup)
            || self.sign_up.as_ref().is_some_and(|own| own.is(call.step()))
            || call.hazard(&self.access) == Hazard::SignUp
    }

    pub fn is_logout(&self, call: &Call) -> bool {
        matches!(call.step().action, Action::Logout {})
            || call.step().labels.contains(&Label::Logout)
            || self.is_recognized(call, |site| &site.logout)
            || (call.hazard(&self.access) == Hazard::OwnSession
                && !is_named(call.operation(), "refresh"))
    }

    pub fn has_logout(&self) -> bool {
        self.access.login.as_ref().is_some_and(|login| login.logout.is_some())
            || self.site.as_ref().is_some_and(|site| site.logout.is_some())
            || self.calls.iter().any(|call| self.is_logout(call))
    }
}
