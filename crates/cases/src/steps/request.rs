//! The steps that send a recorded request.

use std::cell::RefCell;
use std::rc::Rc;

use shakedown_model::access::Endpoint;
use shakedown_model::scenario::Label;
use shakedown_model::{Action, Binding, Credentials, Extract, Fact, Slot, Source, Step};
use shakedown_runner::Hazard;
use shakedown_runner::recognize::csrf_header;

use super::{Reading, Skip, Steps};
use crate::bind::{Binder, is_precondition};
use crate::carried::{is_session_cookie, set_cookies};
use crate::fresh;
use crate::login::{issued, offered, went_through};
use crate::names::{Meaning, header, is_csrf, is_distinctive, is_password, is_secret, scalars};
use crate::sessions::{Session, Shared};
use crate::values::{Answer, Kind};

/// Whether a slot is in the body or the query.
pub(super) fn is_field(slot: &Slot) -> bool {
    matches!(slot, Slot::Json(_) | Slot::Field(_) | Slot::Query(_))
}

/// The name and the password of a new account.
struct SignUp {
    name: (Slot, String),
    password: (Slot, String),
}

impl Reading<'_> {
    pub(super) fn operation(&self) -> String {
        format!(
            "{} {}",
            self.request.method,
            self.template.documented.as_ref().unwrap_or(&self.template.path)
        )
    }

    fn status(&self) -> Option<u16> {
        self.recorded.response.as_ref().map(|response| response.status)
    }

    fn sign_up(&self) -> Option<SignUp> {
        let puts = self.hazard == Hazard::OwnAccount && self.status() == Some(201);
        if !(self.hazard == Hazard::SignUp || puts) || !went_through(self.recorded) {
            return None;
        }
        let offered = offered(&self.request, self.hazard)?;
        let in_path = self.request.path_params.last().filter(|_| puts);
        let name = in_path
            .map(|param| (Slot::Path(param.name.clone()), param.value.clone()))
            .or(offered.name)?;
        Some(SignUp { name, password: offered.password })
    }

    fn is_logout(&self) -> bool {
        let last =
            self.request.path.rsplit('/').find(|segment| !segment.is_empty()).unwrap_or_default();
        let deletes = self.hazard == Hazard::OwnSession && self.request.method == "DELETE";
        let asks_first = self.request.is_safe()
            && self
                .recorded
                .response
                .as_ref()
                .is_some_and(|page| page.status == 200 && page.text().contains("<form"));
        (shakedown_init::says_logout(last) || deletes)
            && self.request.path_params.is_empty()
            && !asks_first
            && went_through(self.recorded)
    }

    /// What must hold again. The client's cache is gone, so an answer that it had is sent in full.
    fn expectation(&self) -> Option<Fact> {
        self.status().map(|status| if status == 304 { Fact::SUCCESS } else { Fact::status(status) })
    }
}

impl Steps<'_> {
    pub(super) fn request(&mut self, mut reading: Reading<'_>) -> Result<(), Skip> {
        let Reading { service, recorded, .. } = reading;
        let (sessions, mut context) = self.split(service, recorded);
        let session =
            sessions.identify(&mut context, &mut reading.request).ok_or(Skip::TooManyUsers)?;
        let (user, stale) = (session.borrow().user.clone(), session.borrow().logout.is_some());
        if let Some(user) = user.as_deref().filter(|_| !stale && reading.is_logout()) {
            return self.logout(&reading, &session, user);
        }
        // The runner sends a CSRF cookie back in its header by itself.
        let echoed: Vec<_> = recorded
            .request
            .cookies
            .iter()
            .filter_map(|cookie| csrf_header(&cookie.name))
            .collect();
        reading
            .request
            .headers
            .retain(|own| !echoed.iter().any(|name| own.name.eq_ignore_ascii_case(name.as_str())));

        let sign_up = reading.sign_up();
        if sign_up.is_none() && self.harms_user(&reading, &session) {
            return Err(Skip::HarmsUser);
        }
        let creates = sign_up.is_some() || fresh::creates(recorded, &reading.template);
        let writes = !reading.request.is_safe() && went_through(recorded);
        let bindings = Binder {
            service,
            case: self.case(&session, recorded.started),
            user: user.as_deref(),
            template: &reading.template,
            creates,
            writes,
            signs_up: sign_up.as_ref().map(|own| &own.name.0),
            users: &self.services[service].users,
            cases: &self.cases,
            values: &mut self.values,
            secrets: &mut self.secrets,
        }
        .bind(&reading.request);
        let carries_token = self.settle_tokens(&mut reading, &bindings);
        if let Some(sign_up) = sign_up {
            self.register(&reading, &sign_up, &bindings);
        }
        self.learn_from_answer(&reading, &session, creates);

        let labels = [
            (user.is_some() || carries_token, Label::Token),
            (reading.status() >= Some(500), Label::Crash),
        ];
        let step = Step {
            operation: Some(reading.operation()),
            user,
            credentials: if stale { Credentials::Stale } else { Credentials::Intact },
            bindings,
            expect: reading.expectation().into_iter().collect(),
            labels: labels
                .into_iter()
                .filter_map(|(holds, label)| holds.then_some(label))
                .collect(),
            ..Step::new(Action::Request(reading.request.clone()))
        };
        self.add(&reading, &session, step, writes);
        Ok(())
    }

    /// Whether the runner would refuse the request, since the users must stay usable.
    fn harms_user(&self, reading: &Reading<'_>, session: &Shared) -> bool {
        let users = &self.services[reading.service].users;
        let as_user = session.borrow().user.is_some() && session.borrow().account.is_none();
        let named = reading.template.params.iter().zip(&reading.template.owners);
        let is_made = |(param, things): (&shakedown_model::Param, &Vec<String>)| {
            let wanted = Meaning { property: String::new(), things: things.clone() };
            self.values
                .find(reading.service, &param.value, &wanted)
                .any(|origin| origin.kind == Kind::Made)
        };
        let names_other = !reading.template.params.is_empty() && !named.into_iter().any(is_made);
        let is_name = |(slot, value): &(Slot, String)| {
            is_field(slot)
                && !slot.name().contains("role")
                && !is_secret(&slot.name())
                && users.named(value).is_some()
        };
        let names_user = || scalars(&reading.request).iter().any(is_name);
        !users.access.users.is_empty()
            && match reading.hazard {
                Hazard::AllAccounts => true,
                Hazard::OwnAccount => as_user || names_other || names_user(),
                Hazard::NamedAccount => names_other,
                Hazard::SignUp => names_user(),
                _ => false,
            }
    }

    /// Labels the steps that gave a request its tokens, drops a precondition that cannot be met again,
    /// and notes each token that has no source. True if the request carries a token other than against CSRF.
    fn settle_tokens(&mut self, reading: &mut Reading<'_>, bindings: &[Binding]) -> bool {
        let mut carries = false;
        for (slot, value) in scalars(&reading.request) {
            let name = slot.name();
            let source =
                bindings.iter().find(|binding| binding.into == slot).map(|binding| &binding.from);
            if source.is_none()
                && is_precondition(&slot)
                && value != "*"
                && reading.status() != Some(412)
            {
                reading.request.remove(&slot);
            }
            if !(is_secret(&name) || is_csrf(&name)) || is_password(&name) {
                continue;
            }
            if is_distinctive(&value) {
                self.secrets.note_token(&value);
            }
            match source {
                Some(Source::Answer { step, take }) if !is_csrf(&name) && !matches!(take, Extract::Cookie(_)) => {
                    carries = true;
                    let labels = self.cases.node_mut(*step).map(|node| &mut node.step.labels);
                    labels.filter(|labels| !labels.contains(&Label::TokenCreation)).into_iter().for_each(|labels| labels.push(Label::TokenCreation));
                }
                None if is_distinctive(&value) && went_through(reading.recorded) => self.note(format!(
                    "{}: no recorded answer gives its {slot}, so it has a stand-in and may not replay.",
                    reading.operation()
                )),
                _ => {}
            }
        }
        carries
    }

    fn register(&mut self, reading: &Reading<'_>, sign_up: &SignUp, bindings: &[Binding]) {
        let Reading { service, recorded, ref request, .. } = *reading;
        if request.path_params.is_empty() {
            let endpoint = Endpoint { method: request.method.clone(), path: request.path.clone() };
            self.services[service].signup.get_or_insert(endpoint);
        }
        let step = self.cases.next();
        let (sessions, mut context) = self.split(service, recorded);
        let alias = context.users.free_name(&sign_up.name.1);
        let mut note = |alias: &str, (slot, name): &(Slot, String)| {
            let [username, password] =
                [slot, &sign_up.password.0].map(|slot| Source::Sent { step, slot: slot.clone() });
            sessions.sign_up(service, alias, (name, &sign_up.password.1), (username, password))
        };
        // Whoever signs up with a name and an address may log in with either.
        let is_other_name = |(slot, value): &(Slot, String)| {
            let is_fresh = |binding: &Binding| {
                binding.into == *slot && matches!(binding.from, Source::Fresh(_))
            };
            bindings.iter().any(is_fresh) && !is_password(&slot.name()) && *value != sign_up.name.1
        };
        for other in scalars(request).into_iter().filter(is_other_name) {
            note(&format!("{alias}-by-{}", other.0.name()), &other);
        }
        let account = note(&alias, &sign_up.name);
        // Where the account cannot log in, a token in the answer is bound like any other value.
        if context.users.has_password_login() {
            let session = Session { last: Some((step, recorded.started)), ..Session::of(account) };
            let tokens = issued(recorded).into_iter().filter(|(_, source)| source.is_some());
            // The login's own answer may hold its token elsewhere.
            let tokens = tokens.map(|(token, _)| (token, None)).collect();
            sessions.grant(&mut context, &Rc::new(RefCell::new(session)), tokens);
        }
    }

    fn learn_from_answer(&mut self, reading: &Reading<'_>, session: &Shared, creates: bool) {
        let Reading { service, recorded, .. } = *reading;
        let mut cookies = Vec::new();
        for (name, value) in recorded.response.iter().flat_map(set_cookies) {
            let jar = &mut self.services[service].users.jar_cookies;
            if jar.len() < 256 {
                jar.insert(name.to_owned());
            }
            cookies.extend(is_session_cookie(name, value).then(|| (value.to_owned(), None)));
        }
        let (sessions, mut context) = self.split(service, recorded);
        let ended = session.borrow().logout.is_some();
        let holder = if ended { sessions.visitor(service, recorded) } else { session.clone() };
        sessions.grant(&mut context, &holder, cookies);
        // A replay takes no value from a refusal, nor from an answer that the client had in its cache.
        if reading.status().is_some_and(|status| status >= 400 || status == 304) {
            return;
        }
        let sent = scalars(&reading.request);
        let values = sent.iter().map(|(_, value)| value.as_str());
        let sent =
            values.filter(|value| Some(*value) != header(&reading.request, "if-match")).collect();
        let answer = Answer {
            service,
            step: self.cases.next(),
            things: &reading.template.area,
            creates,
            sent,
        };
        answer.index(recorded, &mut self.values, &mut |token| {
            self.secrets.note_token(token);
        });
    }
}
