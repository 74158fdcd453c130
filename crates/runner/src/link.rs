//! The one way to the target: every request is paced, counted, logged and watched here.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use shakedown_model::event::Logged;
use shakedown_model::{
    Event, Outcome, Param, Request, Response, Skip, StepTrace, Target, pointer, wire,
};
use url::{Position, Url};

use crate::Options;
use crate::app::App;
use crate::compose::{Sender, compose, cookie_url};
use crate::error::RunnerError;
use crate::health::Health;
use crate::http::{Cause, Fault, Limits, Message, Peer};
use crate::lane::Lane;
use crate::lock;
use crate::meter::Meter;
use crate::pace::Pace;
use crate::redact::Secrets;
use crate::scope::{Scope, is_url, parse_url, shown_url};
use crate::session::{Jar, Session, set_cookies};
use crate::width::Width;

pub(crate) const MOST_REDIRECTS: usize = 10;

/// Where an answer redirects to.
pub(crate) fn redirect(from: &Url, response: &Response) -> Option<Url> {
    from.join(response.header("location").filter(|_| (300..400).contains(&response.status))?).ok()
}

/// The request with a URL's path, under the base path if it lies there, and with its query added.
pub(crate) fn aimed(mut request: Request, url: &Url, base_path: &str) -> Request {
    let under_base = url.path().strip_prefix(base_path);
    let under_base = under_base.filter(|_| pointer::within(url.path(), base_path));
    request.path = under_base.unwrap_or(url.path()).to_owned();
    request.base = under_base.is_none().then(String::new);
    request.query.extend(url.query().into_iter().flat_map(|query| query.split('&')).map(|pair| {
        let (name, value) = pair.split_once('=').unwrap_or(("", pair));
        Param { encoded: true, ..Param::new(wire::decode(name), value) }
    }));
    request
}

/// Where the app is.
#[derive(Clone)]
pub(crate) struct Base {
    pub peer: Arc<Peer>,
    /// Empty, or with a leading and no trailing slash.
    pub path: Arc<str>,
}

impl Base {
    pub fn url(&self) -> String {
        [&self.peer.origin, &*self.path].concat()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub request: &'a Request,
    /// Another origin in scope than the app's.
    pub peer: Option<&'a Arc<Peer>>,
    pub session: Option<&'a Session>,
    /// Takes the cookies that are not the session's, and gives them back.
    pub jar: Option<&'a Jar>,
    /// What the request is tallied under.
    pub operation: Option<&'a str>,
    pub limits: Limits,
    /// The caller has waited for the request's turn already.
    pub paced: bool,
    /// An answer such as 429 stands, and the request is not tried again.
    pub once: bool,
    /// The answer may hold credentials that are not known yet, so the log leaves it out.
    pub confidential: bool,
}

pub(crate) enum Unanswered {
    Over,
    /// HTTP cannot carry the request; with the reason.
    Unsendable(&'static str),
    Failed(Fault),
}

pub(crate) struct Sent {
    pub result: Result<Response, Unanswered>,
    /// Of the last attempt alone, without any waiting.
    pub elapsed: Duration,
}

impl Unanswered {
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Over => Outcome::Skipped(Skip::Stopped),
            Self::Unsendable(why) => {
                Outcome::Skipped(Skip::Unavailable(format!("it cannot be sent: {why}")))
            }
            Self::Failed(fault) => Outcome::Failed(fault.failure),
        }
    }
}

pub(crate) struct Link {
    pub options: Options,
    pub scope: Scope,
    pub secrets: Secrets,
    pub app: App,
    pub meter: Arc<Meter>,
    pub pace: Arc<Pace>,
    lane: Lane,
    pub width: Option<Width>,
    pub health: Health,
    pub common: Session,
    pub limits: Limits,
    base: Mutex<Option<Base>>,
    closed: AtomicBool,
    /// A request has gone out since the agent was last read.
    stirred: AtomicBool,
}

impl Link {
    pub fn new(
        target: &Target,
        options: Options,
        first: Option<&Self>,
        mocks: Option<serde_json::Value>,
    ) -> Result<Self, RunnerError> {
        let secrets = first.map_or_else(|| Secrets::new(&target.access), |own| own.secrets.clone());
        let mut common = Session::default();
        common.add_headers(&target.access.headers)?;
        for (name, value) in &target.app.env {
            secrets.keep_if_named(name, value);
        }
        let tls = crate::tls::Connector::new(&target.tls)?;
        Ok(Self {
            scope: Scope::new(target.allow_hosts.clone(), tls, target.http2, secrets.clone()),
            secrets,
            app: App::new(target.app.clone(), crate::inside::kit(target, &options, mocks))?,
            meter: first.map_or_else(
                || Meter::new(options.max_requests, &options.earlier).into(),
                |own| own.meter.clone(),
            ),
            pace: first.map_or_else(|| Pace::new(target.rate).into(), |own| own.pace.clone()),
            lane: Lane::default(),
            width: options.workers.map(|(first, most)| Width::new(first, most, target.timeout)),
            health: Health::default(),
            common,
            limits: Limits { time: target.timeout, body_bytes: target.max_body_bytes },
            options,
            base: Mutex::default(),
            closed: AtomicBool::new(false),
            stirred: AtomicBool::new(true),
        })
    }

    /// None only until the app has been found.
    pub fn base(&self) -> Option<Base> {
        lock(&self.base).clone()
    }

    pub fn set_base(&self, base: Base) {
        *lock(&self.base) = Some(base);
    }

    pub fn url(&self) -> String {
        self.base().map(|base| base.url()).unwrap_or_default()
    }

    pub fn base_path(&self) -> Arc<str> {
        self.base().map(|base| base.path).unwrap_or_default()
    }

    pub fn close(&self) {
        self.closed.store(true, Ordering::Relaxed);
    }

    pub fn is_stirred(&self) -> bool {
        self.stirred.load(Ordering::Relaxed)
    }

    pub fn calm(&self) {
        self.stirred.store(false, Ordering::Relaxed);
    }

    pub fn is_over(&self) -> bool {
        self.options.stop.is_stopped()
            || self.health.is_lost()
            || self.meter.is_spent()
            || self.closed.load(Ordering::Relaxed)
    }

    /// An anonymous, untallied call to the app.
    pub fn call<'a>(&self, request: &'a Request) -> Call<'a> {
        Call {
            request,
            peer: None,
            session: None,
            jar: None,
            operation: None,
            limits: self.limits,
            paced: false,
            once: false,
            confidential: false,
        }
    }

    pub async fn send(&self, call: Call<'_>) -> Sent {
        let unsent = |why| Sent { result: Err(why), elapsed: Duration::ZERO };
        let Some(base) = self.base() else { return unsent(Unanswered::Over) };
        let peer = call.peer.unwrap_or(&base.peer);
        let is_app = peer.origin == base.peer.origin && !peer.is_intruder;
        let sender = Sender { jar: call.jar, common: Some(&self.common), session: call.session };
        let message = match compose(peer, &base.path, call.request, sender) {
            Ok(message) => message,
            Err(why) => return unsent(Unanswered::Unsendable(why)),
        };
        let epoch = self.health.epoch();
        let (mut retries, mut reuse, mut collided) = (0, true, false);
        loop {
            if !self.is_over() && (!call.paced || retries > 0) {
                self.pace.turn().await;
            }
            // Steps that are sent together mean to collide.
            let ticket =
                if call.paced { None } else { self.lane.enter(call.request, collided).await };
            if self.is_over() || !self.meter.take() {
                return unsent(Unanswered::Over);
            }
            self.stirred.store(true, Ordering::Relaxed);
            let start = Instant::now();
            let flight = self.width.as_ref().map(Width::depart);
            let result = peer.send(&message, call.limits, reuse).await;
            let elapsed = start.elapsed();
            // Steps that are sent together mean to strain the app, and a stale connection says nothing of it.
            let is_telling = !call.paced && !result.as_ref().is_err_and(|fault| fault.stale);
            if let Some((flight, operation)) = flight.zip(call.operation).filter(|_| is_telling) {
                let status = result.as_ref().ok().map(|response| response.status);
                flight.land(operation, status, elapsed, start + elapsed);
            }
            self.meter.tally(call.operation, result.as_ref().ok());
            self.log(&call, peer, &message, &result, elapsed);
            let result = match result {
                Ok(response) => {
                    if is_app {
                        self.health.answered(call.peer.is_none().then_some(&message));
                    }
                    self.take_cookies(&call, peer, &message, &response);
                    let operation = call.operation.unwrap_or(&call.request.path);
                    collided =
                        ticket.is_some_and(|ticket| ticket.collided(operation, response.status));
                    if collided {
                        continue;
                    }
                    if !call.once && self.pace.should_retry(operation, &response, retries) {
                        (retries, reuse) = (retries + 1, true);
                        continue;
                    }
                    Ok(response)
                }
                Err(fault) if fault.cause == Cause::Malformed => {
                    Err(Unanswered::Unsendable("the server's HTTP/2 refuses it"))
                }
                // If the app died under this request, a second copy must not reach its successor.
                Err(fault) if fault.stale && self.health.is_up_since(epoch) => {
                    reuse = false;
                    continue;
                }
                Err(mut fault) => {
                    if is_app {
                        fault.failure = Box::pin(self.diagnose(fault.failure, epoch, !reuse)).await;
                    }
                    Err(Unanswered::Failed(fault))
                }
            };
            return Sent { result, elapsed };
        }
    }

    /// Sends a call to a whole URL, if that is in scope, in place of the path of the call's request.
    pub async fn send_to(&self, url: &Url, call: Call<'_>) -> Result<Response, RunnerError> {
        let peer = self.scope.peer(url)?;
        let path = url[Position::BeforePath..Position::AfterQuery].to_owned();
        let request = Request { path, base: Some(String::new()), ..call.request.clone() };
        match self.send(Call { request: &request, peer: Some(&peer), ..call }).await.result {
            Ok(response) => Ok(response),
            Err(Unanswered::Over) => Err(self.why_over()),
            Err(Unanswered::Unsendable(why)) => Err(RunnerError::BadRequest(why)),
            Err(Unanswered::Failed(fault)) => Err(fault.into_error(shown_url(url.as_str()))),
        }
    }

    /// For logins, hooks and documents, which may be slower than the operations under test.
    pub fn patient_limits(&self) -> Limits {
        Limits {
            time: self.limits.time.max(Duration::from_secs(30)),
            body_bytes: self.limits.body_bytes.max(1 << 20),
        }
    }

    /// The URLs that a configured path may mean, likeliest first: under the base URL, or from the origin.
    pub fn places(&self, path: &str) -> Result<Vec<Url>, RunnerError> {
        if is_url(path) {
            return Ok(vec![parse_url(&self.app.fill_port(path))?]);
        }
        let base = self.base().ok_or(RunnerError::NoTarget)?;
        let path = format!("/{}", path.trim_start_matches('/'));
        let mut roots = vec![base.url(), base.peer.origin.clone()];
        if pointer::within(&path, &base.path) {
            roots.reverse();
        }
        roots.dedup();
        roots.iter().map(|root| parse_url(&[root.as_str(), &path].concat())).collect()
    }

    /// A URL as a path under the base URL, or else whole.
    pub fn relative(&self, url: &Url) -> String {
        let whole =
            [&url.origin().ascii_serialization(), &url[Position::BeforePath..Position::AfterQuery]]
                .concat();
        whole
            .strip_prefix(&self.url())
            .filter(|path| path.starts_with('/'))
            .unwrap_or(&whole)
            .to_owned()
    }

    /// `METHOD /path`, as a document would name the request.
    pub fn label(&self, method: &str, url: &Url) -> String {
        let path = url.path().split(';').next().unwrap_or_default();
        let path = path
            .strip_prefix(&*self.base_path())
            .filter(|path| path.starts_with('/'))
            .unwrap_or(path);
        format!("{method} {}", self.secrets.redactor().text(path))
    }

    pub fn why_over(&self) -> RunnerError {
        if self.meter.is_spent() { RunnerError::OutOfRequests } else { RunnerError::Stopped }
    }

    /// A session follows changes to its own cookies. Others stay in the scenario, or a shared session
    /// would collect whatever any scenario made the app set.
    fn take_cookies(&self, call: &Call<'_>, peer: &Peer, message: &Message, response: &Response) {
        for cookie in set_cookies(response) {
            let own = call.session.map(|session| &session.jar).filter(|jar| jar.has(cookie.name()));
            if let (Some(jar), Some(url)) =
                (own.or(call.jar), cookie_url(peer, message.target.path()))
            {
                jar.store(&cookie, &url);
            }
            if own.is_some() || call.confidential {
                self.secrets.note_cookie(cookie.name(), cookie.value());
            }
        }
    }

    pub fn log(
        &self,
        call: &Call<'_>,
        peer: &Peer,
        message: &Message,
        result: &Result<Response, Fault>,
        elapsed: Duration,
    ) {
        if !self.options.log_exchanges {
            return;
        }
        let redactor = self.secrets.redactor();
        let outcome = match result {
            Ok(response) if call.confidential => {
                Outcome::Answered(crate::redact::withheld(response))
            }
            Ok(response) => Outcome::Answered(response.clone()),
            Err(fault) => Outcome::Failed(fault.failure),
        };
        let step =
            StepTrace { request: Some(call.request.clone()), elapsed, ..StepTrace::new(outcome) };
        let headers = message.headers.iter().map(|(name, value)| {
            let text = String::from_utf8_lossy(value.as_bytes());
            (name.to_string(), redactor.header(name.as_str(), &text, value.is_sensitive()))
        });
        self.options.events.send(Event::Exchange(Box::new(Logged {
            started: SystemTime::now() - elapsed,
            user: call.session.and_then(|session| session.user.clone()),
            method: call.request.method.clone(),
            url: [peer.origin.as_str(), &redactor.evidence(&message.target.to_string())].concat(),
            request_headers: headers.collect(),
            exchange: redactor.exchange(&step),
        })));
    }
}
