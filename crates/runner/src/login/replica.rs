//! A login that went through, as a visitor's steps. Relations send it late, or over another channel.

use shakedown_model::access::{Setting, TokenSource, is_password_name};
use shakedown_model::{
    Extract, Fact, JsonFact, JsonType, Request, Response, Scenario, Slot, Source, Step,
};
use url::Url;

use super::Attempt;
use crate::link::aimed;

/// The steps name no secret: the password is bound.
#[derive(Clone, Debug)]
pub struct LoginSteps {
    pub scenario: Scenario,
    /// That the last answer holds a token. None if the login gives only cookies.
    pub gives_token: Option<Fact>,
}

impl Attempt<'_> {
    /// `page` held the form. Notes nothing of a login at another origin, or one with further secrets.
    pub(super) fn note_steps(&mut self, page: Option<(&Url, &Response)>, to: &Url, sent: &Request) {
        let mut settings = self.login.fields.values().chain(self.login.headers.values());
        let is_plain = settings.all(|setting| matches!(setting, Setting::Plain(_)))
            && self.login.client_secret.is_none()
            && self.user.headers.is_empty();
        let steps = is_plain.then(|| self.steps(page, to, sent)).flatten();
        let gives_token = self.done.learnt.token.clone().map(|source| match source {
            TokenSource::Json(at) if at.is_empty() => Fact::SUCCESS,
            TokenSource::Json(at) => Fact::Json { at, is: JsonFact::OfType(JsonType::String) },
            TokenSource::Header(name) => Fact::HeaderContains { name, text: String::new() },
        });
        self.done.session.login_steps =
            steps.map(|steps| LoginSteps { scenario: Scenario::of(steps), gives_token }.into());
    }

    fn steps(
        &self,
        page: Option<(&Url, &Response)>,
        to: &Url,
        sent: &Request,
    ) -> Option<Vec<Step>> {
        let (mut request, password) = (sent.clone(), self.password().ok()?);
        // These name the origin or the page's token, and both change.
        request.headers.retain(|header| header.name == "Accept");
        for (name, value) in &self.login.headers {
            request.set(&Slot::Header(name.clone()), value.expose().into());
        }
        let mut bindings = Vec::new();
        for slot in request.slots() {
            let (value, take) = (request.get(&slot), Extract::HtmlField(slot.name()));
            if value.as_ref().is_some_and(|value| value == password) {
                // A user's name may be their password too.
                if is_password_name(&slot.name()) {
                    bindings.push((slot, Source::Password { user: self.user.name.clone() }));
                }
            } else if page.is_some_and(|(_, shown)| shown.extract(&take) == value) {
                bindings.push((slot, Source::Answer { step: 0, take }));
            }
        }
        bindings.iter().find(|(_, source)| matches!(source, Source::Password { .. }))?;
        for (slot, _) in &bindings {
            request.set(slot, "".into());
        }
        let submit = self.step_to(to, request)?;
        let submit = bindings.into_iter().fold(submit, |step, (slot, from)| step.bind(slot, from));
        let visit = page.map(|(url, _)| self.step_to(url, Request::new("GET", "")));
        visit.into_iter().chain([Some(submit)]).collect()
    }

    fn step_to(&self, url: &Url, request: Request) -> Option<Step> {
        let base = self.link.base()?;
        let is_app = url.origin().ascii_serialization() == base.peer.origin;
        is_app.then(|| Step::send(aimed(request, url, &base.path), None))
    }
}
