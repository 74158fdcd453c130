//! Before a run: fetching documents, logging the users in, and checking that the app accepts them.

use shakedown_model::{Request, Response};
use url::Url;

use crate::context::Context;
use crate::error::{LoginError, RunnerError};
use crate::guard::{Case, Hazard, is_about_accounts, is_about_caller};
use crate::http::Limits;
use crate::link::{Call, MOST_REDIRECTS, redirect};
use crate::members::Member;
use crate::scope::{parse_url, shown_url};
use crate::session::Session;

const LARGEST_DOCUMENT: usize = 64 << 20;
/// So many probes are tried without credentials, to find a few that ask for them.
const MOST_TRIED: usize = 12;
const ENOUGH_PROBES: usize = 5;

impl Context {
    pub async fn fetch(&self, url: &str) -> Result<Vec<u8>, RunnerError> {
        let url = parse_url(&self.link.app.fill_port(url))?;
        self.rest_mocks().await;
        let mut answer = self.fetch_as(&url, None).await?;
        for member in &self.members {
            if !self.is_refusal(&answer) {
                break;
            }
            answer = self.fetch_as(&url, Some(&*self.session(member).await?)).await?;
        }
        let url = shown_url(url.as_str());
        match answer.status {
            _ if self.is_refusal(&answer) && answer.status < 400 => {
                Err(RunnerError::Document { url, status: 401 })
            }
            status if !answer.is_success() => Err(RunnerError::Document { url, status }),
            _ if answer.truncated => Err(RunnerError::DocumentUnreadable {
                url,
                problem: "it is over 64 MB, or did not arrive in time",
            }),
            _ => Ok(answer.body.into()),
        }
    }

    async fn fetch_as(
        &self,
        first: &Url,
        session: Option<&Session>,
    ) -> Result<Response, RunnerError> {
        let request = Request::new("GET", "");
        let limits = Limits { body_bytes: LARGEST_DOCUMENT, ..self.link.patient_limits() };
        let mut url = first.clone();
        for _ in 0..MOST_REDIRECTS {
            let answer = self
                .link
                .send_to(&url, Call { session, limits, ..self.link.call(&request) })
                .await?;
            match redirect(&url, &answer) {
                Some(next) if !self.is_refusal(&answer) => url = next,
                _ => return Ok(answer),
            }
        }
        Err(RunnerError::DocumentUnreadable {
            url: shown_url(first.as_str()),
            problem: "it redirects without end",
        })
    }

    pub async fn prepare(&self, probes: &[Request]) -> Result<(), RunnerError> {
        self.rest_mocks().await;
        self.wake_databases(probes).await?;
        self.reset().await?;
        for member in &self.members {
            self.session(member).await?;
        }
        if self.members.is_empty() {
            return Ok(());
        }
        let probes = self.protected(probes).await;
        for member in &self.members {
            self.try_out(member, &probes).await?;
        }
        self.recover().await;
        Ok(())
    }

    /// A pool may connect only for its first query, and the snapshot must come before any write.
    async fn wake_databases(&self, probes: &[Request]) -> Result<(), RunnerError> {
        for probe in probes.iter().filter(|probe| self.is_harmless(probe)).take(MOST_TRIED) {
            if self.lacks_named_database() {
                self.probe(probe, None).await;
                self.drain().await;
            }
        }
        self.inside.databases.take_refusal().map_or(Ok(()), Err)
    }

    fn is_harmless(&self, request: &Request) -> bool {
        let case = Case {
            request,
            operation: None,
            base_path: &self.link.base_path(),
            as_user: true,
            fresh: &[],
            password: None,
            made: &[],
        };
        request.is_safe() && self.guard.check(case) == Ok(Hazard::None)
    }

    async fn probe(&self, request: &Request, session: Option<&Session>) -> Option<Response> {
        let operation = format!("{} {}", request.method, request.path);
        let call = Call { session, operation: Some(&operation), ..self.link.call(request) };
        let response = self.link.send(call).await.result.ok()?;
        if response.is_success() {
            self.guard.observe(request, Hazard::None, &response);
        }
        Some(response)
    }

    /// The probes that turn a visitor away. Those that may tell who the users are come first.
    async fn protected<'a>(&self, probes: &'a [Request]) -> Vec<&'a Request> {
        let mut probes = Vec::from_iter(probes.iter().filter(|probe| self.is_harmless(probe)));
        probes
            .sort_by_key(|probe| (!is_about_caller(&probe.path), !is_about_accounts(&probe.path)));
        let mut protected = Vec::new();
        for probe in probes.into_iter().take(MOST_TRIED) {
            if protected.len() < ENOUGH_PROBES
                && self.probe(probe, None).await.is_some_and(|answer| self.is_refusal(&answer))
            {
                protected.push(probe);
            }
        }
        protected
    }

    async fn try_out(&self, member: &Member, probes: &[&Request]) -> Result<(), RunnerError> {
        let session = self.session(member).await?;
        let mut always_401 = true;
        for probe in probes {
            let answer = self.probe(probe, Some(&session)).await;
            always_401 &= answer.as_ref().is_some_and(|answer| answer.status == 401);
            if let Some(answer) = answer.filter(Response::is_success) {
                if let Some(json) = answer.json().filter(|_| is_about_caller(&probe.path)) {
                    self.guard.learn(member.user.login_name(), json);
                }
                member.set_witness(&format!("{} {}", probe.method, probe.path), probe);
                break;
            }
        }
        let Some(probe) = probes.first().filter(|_| always_401) else { return Ok(()) };
        let (user, request) =
            (member.user.name.clone(), format!("{} {}", probe.method, probe.path));
        if member.is_fixed() {
            return Err(RunnerError::Login { user, cause: LoginError::NotAccepted { request } });
        }
        self.link.options.events.warn(format!(
            "{user} logged in, but {request} still answers 401; check login.token, login.header and login.prefix"
        ));
        Ok(())
    }
}
