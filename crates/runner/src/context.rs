//! What all scenarios share, and what is done for all of them: the hooks and recovery from a death.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering};

use shakedown_mock::Callback;
use shakedown_model::access::Endpoint;
use shakedown_model::target::Hook;
use shakedown_model::{Request, Response, Skip, Target};
use tokio::sync::{Mutex, OnceCell, RwLock};

use crate::Options;
use crate::browsing::Browsing;
use crate::error::{HookError, RunnerError};
use crate::guard::Guard;
use crate::inside::Inside;
use crate::link::{Call, Link, redirect};
use crate::members::Member;
use crate::scope::{is_url, parse_url};
use crate::session::Session;
use crate::upstreams::Upstreams;

pub(crate) struct Context {
    pub target: Target,
    pub link: Link,
    pub guard: Guard,
    pub members: Vec<Member>,
    pub browsing: Browsing,
    /// Scenarios hold it for reading; one that needs the app to itself holds it for writing.
    pub gate: Arc<RwLock<()>>,
    pub upstreams: Option<Upstreams>,
    pub inside: Inside,
    /// Listens from its first use on.
    pub callback: OnceCell<Callback>,
    /// How many seconds the app's clock is ahead.
    clock_shift: AtomicI64,
    /// How often the reset hook has worked.
    pub resets: AtomicU64,
    recovering: Mutex<()>,
    has_died_before: AtomicBool,
}

impl Context {
    /// Checks the configuration. The mocks are started, but not the app, and nothing is sent yet.
    /// A copy of the app shares the counts, the secrets and the coverage of the `first`.
    pub async fn new(
        mut target: Target,
        options: Options,
        first: Option<&Self>,
    ) -> Result<Self, RunnerError> {
        let upstreams = Upstreams::start(&mut target, &options).await?;
        let mocks = upstreams.as_ref().and_then(Upstreams::directions);
        let link = Link::new(&target, options, first.map(|first| &first.link), mocks)?;
        let access = &target.access;
        let members: Vec<_> =
            access.users.iter().map(|user| Member::new(user, access.login_of(user))).collect();
        let context = Self {
            guard: Guard::new(&target),
            browsing: Browsing::new(&target),
            link,
            members,
            target,
            gate: Arc::default(),
            upstreams,
            inside: first.map(|own| own.inside.beside()).unwrap_or_default(),
            callback: OnceCell::new(),
            clock_shift: AtomicI64::new(0),
            resets: AtomicU64::new(0),
            recovering: Mutex::default(),
            has_died_before: AtomicBool::new(false),
        };
        context.named_urls().try_for_each(|url| context.link.scope.candidate(&url?).map(drop))?;
        for url in context
            .target
            .origins
            .iter()
            .flat_map(|own| &own.harvest)
            .filter(|_| context.link.options.measure)
        {
            context.link.scope.candidate(&parse_url(url)?)?;
        }
        Ok(context)
    }

    /// The whole URLs in the logins, the reset hook and `tls.plain_url`, which count as named by the user.
    pub fn named_urls(&self) -> impl Iterator<Item = Result<url::Url, RunnerError>> {
        let logins =
            self.members.iter().map(|member| &member.login).chain(&self.target.access.login);
        let paths = logins
            .flat_map(|login| login.logout.iter().map(|logout| &logout.path).chain([&login.path]));
        let reset = match &self.target.app.reset {
            Some(Hook::Request(endpoint)) => Some(&endpoint.path),
            _ => None,
        };
        paths
            .chain(reset)
            .chain(&self.target.tls.plain_url)
            .filter(|path| is_url(path))
            .map(|path| parse_url(&self.link.app.fill_port(path)))
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.user.name == name)
    }

    pub fn skip_for(&self, error: &RunnerError) -> Skip {
        match error {
            RunnerError::Stopped | RunnerError::OutOfRequests => Skip::Stopped,
            other => Skip::Unavailable(self.link.secrets.redactor().text(&other.to_string())),
        }
    }

    /// Calls a configured endpoint, such as the logout.
    pub async fn call_endpoint(
        &self,
        endpoint: &Endpoint,
        session: Option<&Session>,
    ) -> Result<Response, RunnerError> {
        let request = Request::new(&endpoint.method, "");
        let mut last = Response::default();
        for url in self.link.places(&endpoint.path)? {
            let label = self.link.label(&endpoint.method, &url);
            let limits = self.link.patient_limits();
            let call =
                Call { session, operation: Some(&label), limits, ..self.link.call(&request) };
            last = self.link.send_to(&url, call).await?;
            // A redirect that only adds or drops a slash has not done the work yet.
            let same_place = |next: &url::Url| {
                next.path().trim_end_matches('/') == url.path().trim_end_matches('/')
            };
            if let Some(next) =
                redirect(&url, &last).filter(|next| same_place(next) && next.path() != url.path())
            {
                last = self.link.send_to(&next, call).await?;
            }
            if last.status != 404 {
                break;
            }
        }
        Ok(last)
    }

    /// Calls the reset hook, if there is one. Sessions are renewed when they are next needed.
    pub async fn reset(&self) -> Result<(), RunnerError> {
        let Some(hook) = &self.target.app.reset else { return Ok(()) };
        Box::pin(self.undo_writes()).await;
        let result = match hook {
            Hook::Request(endpoint) => {
                // A hook that fails halfway may have wiped the users, so a 5xx gets further tries.
                let mut tries = 1;
                loop {
                    match self.reset_by_request(endpoint).await {
                        Err(RunnerError::Reset(HookError::Answered { status: 500.., .. }))
                            if tries < 4 =>
                        {
                            tries += 1;
                        }
                        other => break other,
                    }
                }
            }
            Hook::Command(words) => {
                let (url, redactor) = (self.link.url(), self.link.secrets.redactor());
                let ended =
                    self.link.app.call(words, &[("SHAKEDOWN_URL", &url)], &redactor).await?;
                ended.map(drop).map_err(RunnerError::Reset)
            }
        };
        self.resets.fetch_add(result.is_ok().into(), Ordering::Relaxed);
        self.forget_state();
        Box::pin(self.adopt_databases()).await;
        result
    }

    async fn reset_by_request(&self, endpoint: &Endpoint) -> Result<(), RunnerError> {
        let mut answer = self.call_endpoint(endpoint, None).await?;
        let mut members: Vec<&Member> = self.members.iter().collect();
        members.sort_by_key(|member| !member.user.admin);
        for member in members {
            if !self.is_refusal(&answer) {
                break;
            }
            // Not the shared session, which nothing here would renew if it had been revoked.
            answer = self.call_endpoint(endpoint, Some(&self.open_session(member).await?)).await?;
        }
        if answer.status < 400 && !self.is_refusal(&answer) {
            return Ok(());
        }
        let request = format!("{} {}", endpoint.method, crate::shown_url(&endpoint.path));
        Err(RunnerError::Reset(HookError::Answered { request, status: answer.status }))
    }

    /// Leaves the mocks with the standing stubs alone.
    pub async fn rest_mocks(&self) {
        if let Some(upstreams) = &self.upstreams {
            Box::pin(upstreams.rest(&self.link.options.events)).await;
            self.link.health.excuse(false);
        }
    }

    /// A new URL on the callback listener, and the token by which it knows that URL.
    pub async fn callback_url(&self) -> Result<(String, String), RunnerError> {
        let listener = self.callback.get_or_try_init(Callback::start).await?;
        // Not from the seed: an earlier run's visit must not count for this one.
        let token = format!("{:016x}", RandomState::new().hash_one(0_u8));
        Ok((listener.url(&token), token))
    }

    pub async fn move_clock(&self, seconds: i64) -> Result<(), RunnerError> {
        let hook = self.target.app.clock.iter().flatten();
        let words =
            Vec::from_iter(hook.map(|word| word.replace("{seconds}", &seconds.to_string())));
        let (url, redactor) = (self.link.url(), self.link.secrets.redactor());
        let ended = self.link.app.call(&words, &[("SHAKEDOWN_URL", &url)], &redactor).await?;
        ended.map_err(RunnerError::Clock)?;
        self.clock_shift.fetch_add(seconds, Ordering::Relaxed);
        Ok(())
    }

    /// Moves the clock back, if a scenario has moved it. The shared sessions may not have outlived that.
    pub async fn restore_clock(&self) {
        let ahead = self.clock_shift.load(Ordering::Relaxed);
        if ahead == 0 {
            return;
        }
        if let Err(error) = Box::pin(self.move_clock(ahead.saturating_neg())).await {
            self.clock_shift.store(0, Ordering::Relaxed);
            self.link
                .options
                .events
                .warn(format!("The app's clock stays {ahead} s ahead: {error}"));
        }
        self.members.iter().for_each(Member::forget_session);
    }

    fn forget_state(&self) {
        self.members.iter().for_each(Member::forget_session);
        self.guard.forget_created();
    }

    /// If the app has died, brings it back or gives it up. The first caller does the work; the others wait.
    pub async fn recover(&self) {
        if self.link.health.is_down() {
            Box::pin(self.bring_back()).await;
        }
    }

    async fn bring_back(&self) {
        let link = &self.link;
        let _turn = self.recovering.lock().await;
        if !link.health.is_down() || link.is_over() {
            return;
        }
        let mut how = link
            .app
            .ended()
            .map_or("stopped answering".to_owned(), |status| format!("ended ({status})"));
        let output = link.app.output(&link.secrets.redactor()).await;
        let mut said = output.last_line();
        if link.app.has_printed("OutOfMemoryError").await {
            how = format!("ran out of memory, {how}");
            let is_first = self.inside.is_first_exhaustion();
            said = if is_first { format!("; give it more (-Xmx){output}") } else { String::new() };
        }
        if let Err(error) = link.revive(self.target.url.is_some()).await {
            if !link.is_over() {
                link.health.set_lost();
                link.options.events.warn(format!("The target is lost: {error}"));
            }
            return;
        }
        if !self.has_died_before.swap(true, Ordering::Relaxed) {
            let then = if link.app.is_ours() { "was restarted" } else { "came back" };
            link.options.events.warn(format!("The app {how} and {then}{said}"));
        }
        self.forget_state();
        if let Err(error) = self.reset().await
            && !link.is_over()
        {
            link.options.events.warn(format!("After the app came back, {error}"));
        }
        link.health.set_up();
    }
}
