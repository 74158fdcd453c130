//! The steps that open and end sessions.

use std::cell::RefCell;
use std::rc::Rc;

use shakedown_model::access::{Endpoint, TokenPlace};
use shakedown_model::scenario::Label;
use shakedown_model::{Action, Fact, Request, Source, Step, wire};
use shakedown_runner::Hazard;

use super::{Reading, Skip, Steps};
use crate::carried::{carried, is_session_cookie};
use crate::fresh;
use crate::login::{Attempt, issued, went_through};
use crate::names::{is_password, scalars};
use crate::sessions::Shared;

impl Steps<'_> {
    pub(super) fn login(&mut self, reading: &Reading<'_>, attempt: Attempt) -> Result<(), Skip> {
        let Reading { service, recorded, .. } = *reading;
        let (sessions, mut context) = self.split(service, recorded);
        let is_key = |carried: &crate::carried::Carried| {
            carried.evident
                && carried.how.place == TokenPlace::Header
                && !carried.how.name.eq_ignore_ascii_case("authorization")
        };
        for key in carried(&reading.request).into_iter().filter(is_key) {
            context.secrets.note_token(&key.value);
            if sessions.holding(service, &key.value).is_none() {
                sessions.keep_for_all(&mut context, &key);
            }
        }
        let mut session = sessions.open(&mut context, attempt).ok_or(Skip::TooManyUsers)?;
        session.last = session.last.or(sessions.before_login(service, recorded));
        let session = Rc::new(RefCell::new(session));
        let mut tokens = issued(recorded);
        if tokens.iter().all(|(_, source)| source.is_some()) {
            // PHP and others keep the cookie of the login page.
            let kept = recorded
                .request
                .cookies
                .iter()
                .filter(|cookie| is_session_cookie(&cookie.name, &cookie.value));
            tokens.extend(kept.map(|cookie| (cookie.value.clone(), None)));
        }
        sessions.grant(&mut context, &session, tokens);
        self.act(reading, &session, Action::Login {}, vec![Label::Login, Label::TokenCreation]);
        Ok(())
    }

    /// A refused login is sent under a name that nobody has, so that no user is locked out.
    pub(super) fn failed_login(
        &mut self,
        mut reading: Reading<'_>,
        attempt: &Attempt,
    ) -> Result<(), Skip> {
        self.secrets.note_password(&attempt.secret);
        // People type their password into the field for the name.
        let stranger = if attempt.name.contains('@') { "nobody@example.com" } else { "nobody" };
        for slot in attempt.name_slot.iter() {
            reading.request.set(slot, stranger.into());
        }
        let number = self.cases.next();
        self.request(reading)?;
        let Some(step) = self.cases.node_mut(number).map(|node| &mut node.step) else {
            return Ok(());
        };
        step.bindings.retain(|binding| Some(&binding.into) != attempt.name_slot.as_ref());
        for binding in &mut step.bindings {
            if is_password(&binding.into.name()) {
                binding.from = Source::Fresh(fresh::password());
            }
        }
        let name = attempt
            .name_slot
            .clone()
            .map(|slot| shakedown_model::Binding::new(slot, Source::Fresh(fresh::like(stranger))));
        step.bindings.extend(name);
        for fact in &mut step.expect {
            // An unknown name may be refused with another status than a wrong password.
            if matches!(fact, Fact::Status { min: 400..500, .. }) {
                *fact = Fact::Status { min: 400, max: 499 };
            }
        }
        Ok(())
    }

    /// Makes a login of a request that trades a session's refresh token for a new token. False if it is none.
    pub(super) fn renewal(&mut self, reading: &Reading<'_>) -> bool {
        let Reading { service, recorded, .. } = *reading;
        let says_so = matches!(reading.hazard, Hazard::OwnSession | Hazard::Login);
        if !says_so || !went_through(recorded) || shakedown_init::says_logout(&reading.request.path)
        {
            return false;
        }
        let tokens = issued(recorded);
        let sent = scalars(&reading.request).into_iter().map(|(_, value)| value);
        let mut shown =
            sent.chain(carried(&reading.request).into_iter().map(|carried| carried.value));
        let has_user =
            |session: &Shared| session.borrow().user.is_some() && session.borrow().logout.is_none();
        let session =
            shown.find_map(|token| self.sessions.holding(service, &token).filter(has_user));
        let Some(session) = session.filter(|_| {
            tokens.iter().any(|(_, source)| source.is_some()) && reading.request.method == "POST"
        }) else {
            return false;
        };
        let is_basic = carried(&reading.request).iter().any(|carried| carried.basic().is_some());
        if is_basic && reading.request.body.is_none() {
            return false;
        }
        let (sessions, mut context) = self.split(service, recorded);
        sessions.grant(&mut context, &session, tokens);
        self.act(reading, &session, Action::Login {}, vec![Label::Login, Label::TokenCreation]);
        true
    }

    pub(super) fn logout(
        &mut self,
        reading: &Reading<'_>,
        session: &Shared,
        user: &str,
    ) -> Result<(), Skip> {
        let path = wire::target(&Request { query: Vec::new(), ..reading.request.clone() });
        let endpoint =
            Endpoint { method: reading.request.method.clone(), path: self.secrets.text(&path) };
        if !self.services[reading.service].users.learn_logout(user, endpoint) {
            return Err(Skip::RevokesToken);
        }
        let number = self.cases.next();
        self.act(reading, session, Action::Logout {}, vec![Label::Token, Label::Logout]);
        session.borrow_mut().logout = Some(number);
        Ok(())
    }

    fn act(&mut self, reading: &Reading<'_>, session: &Shared, action: Action, labels: Vec<Label>) {
        let (operation, user) = (Some(reading.operation()), session.borrow().user.clone());
        self.add(reading, session, Step { operation, user, labels, ..Step::new(action) }, false);
    }
}
