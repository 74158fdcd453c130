//! The public face of the crate.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use shakedown_database::Survey;
use shakedown_model::coverage::{Coverage, Totals};
use shakedown_model::event::{Progress, Tally};
use shakedown_model::sensed::TargetId;
use shakedown_model::{
    Access, Channel, Events, Reply, Request, Scenario, Skip, StepTrace, Stub, Target, Trace,
    UpstreamCall,
};
use tokio::sync::OwnedRwLockWriteGuard;

use crate::context::Context;
use crate::link::Base;
use crate::scope::parse_url;
use crate::{AppFiles, Holdings, LogMark, Redactor, RunnerError, Stop, lock, run};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub events: Events,
    /// Sends a redacted `Event::Exchange` for every request.
    pub log_exchanges: bool,
    /// Never exceeded; logins, hooks and retries count too.
    pub max_requests: Option<u64>,
    /// The counts that a resumed run goes on from.
    pub earlier: Progress,
    /// How many scenarios [`Runner::width`] allows at first, and at most. Without it, nothing adapts.
    pub workers: Option<(usize, usize)>,
    pub stop: Stop,
    /// Uses the agent, where the target has or can be given one.
    pub measure: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Mode {
    /// Seeds the scenario's fresh values.
    pub seed: u64,
    /// Logs in anew for this scenario.
    pub fresh_sessions: bool,
    /// Replaces the target's time limit for each request.
    pub timeout: Option<Duration>,
    /// Asks the agent for every line and branch that ran, and not only for the new ones.
    pub whole_coverage: bool,
    /// Measures how near each query that has never matched came to a row. Otherwise only some are measured.
    pub distances: bool,
    /// Has the app to itself, and records its calls to the mocks even without stubs.
    pub listens: bool,
}

/// Turns scenarios into traces. Clones share one app, one pool of connections and one session a user.
#[derive(Clone)]
pub struct Runner(pub(crate) Arc<Context>);

/// The app, with no other scenario running until this is dropped.
pub struct Exclusive {
    runner: Runner,
    _alone: OwnedRwLockWriteGuard<()>,
}

impl Runner {
    /// Checks the scope, then starts the mocks and the app and waits until it answers HTTP, or checks that its port is open.
    pub async fn start(target: Target, options: Options) -> Result<Self, RunnerError> {
        Self::open(Context::new(target, options, None).await?).await
    }

    async fn open(context: Context) -> Result<Self, RunnerError> {
        let runner = Self(Arc::new(context));
        let Context { link, target, browsing, .. } = &*runner.0;
        browsing.attach(&runner.0);
        let open = async {
            link.open(target.url.as_deref()).await?;
            runner.0.attach().await
        };
        let opened = runner.until_stopped(open).await;
        let allow_named =
            || runner.0.named_urls().try_for_each(|url| link.scope.allow(&url?).map(drop));
        match opened.and_then(|()| allow_named()) {
            Ok(()) => Ok(runner),
            Err(error) => {
                let mocked = runner.redirected().await;
                runner.shutdown().await;
                if let (RunnerError::AppExited { .. } | RunnerError::AppSilent { .. }, [_, ..]) =
                    (&error, &mocked[..])
                {
                    let hosts = shakedown_model::text::inert(&mocked.join(", ")).into_owned();
                    return Err(RunnerError::MockedAtStart { cause: error.into(), hosts });
                }
                Err(error)
            }
        }
    }

    /// Starts one more instance of the app, and logs the users in there. It shares this one's counts and coverage.
    pub async fn copy(&self) -> Result<Self, RunnerError> {
        let Context { link, target, .. } = &*self.0;
        let is_fixed = target.url.as_ref().is_some_and(|url| !url.contains("{port}"));
        if link.app.told_port().is_none() || is_fixed {
            return Err(RunnerError::NoCopies);
        }
        if let Some(shared) =
            self.databases().iter().find(|own| own.is_writable() && !own.database.memory)
        {
            return Err(RunnerError::SharedDatabase(shared.database.to_string()));
        }
        // It gets mocks of its own, but for those on a fixed port.
        let upstreams = target.upstreams.iter().filter(|own| own.port.is_none()).cloned().collect();
        let target = Target { upstreams, access: self.access(), ..target.clone() };
        let copy =
            Self::open(Context::new(target, link.options.clone(), Some(&self.0)).await?).await?;
        copy.default_base_path(&link.base_path());
        copy.prepare(&[]).await?;
        Ok(copy)
    }

    /// What the agent runs in and measures; none in a black-box run. With an agent, scenarios take turns.
    pub fn agent(&self) -> Option<&str> {
        self.0.inside.about.get().map(String::as_str)
    }

    pub fn code_totals(&self) -> Option<Totals> {
        self.agent().map(|_| lock(&self.0.inside.atlas).totals())
    }

    pub fn coverage(&self) -> Option<Coverage> {
        self.agent().map(|_| lock(&self.0.inside.atlas).coverage())
    }

    /// The targets that any request has covered after the first `known` ones.
    pub fn covered_after(&self, known: usize) -> Vec<TargetId> {
        lock(&self.0.inside.atlas).covered_after(known).to_vec()
    }

    pub fn sees_databases(&self) -> bool {
        self.agent().is_some() && self.0.target.agent.uses(shakedown_model::Heuristic::DATABASE)
    }

    /// The databases that the agent has seen so far, by the numbers that statements give them.
    pub fn databases(&self) -> Vec<Arc<Survey>> {
        self.0.inside.databases.surveys()
    }

    /// Whether each scenario starts from the same rows, in the databases that may be written. One with rows of its own
    /// always does.
    pub fn isolate(&self, isolates: bool) {
        self.0.inside.databases.isolate(isolates);
    }

    /// Has the agent follow these texts like markers, from the next step on.
    pub fn watch(&self, texts: Vec<String>) {
        self.0.inside.watch(texts);
    }

    /// The base URL, without a trailing slash, a user or a password.
    pub fn url(&self) -> String {
        self.0.link.url()
    }

    /// Replaces `{port}` with the app's port.
    pub fn fill_port(&self, text: &str) -> String {
        self.0.link.app.fill_port(text)
    }

    /// Sets the base path, unless the URL has one.
    pub fn default_base_path(&self, path: &str) {
        let path = path.trim_matches('/');
        if let Some(base) =
            self.0.link.base().filter(|base| base.path.is_empty() && !path.is_empty())
        {
            self.0.link.set_base(Base { path: format!("/{path}").into(), ..base });
        }
    }

    /// Brings an origin that the user named into scope. The `--allow-host` rule applies.
    pub fn allow_origin(&self, url: &str) -> Result<(), RunnerError> {
        self.0.link.scope.allow(&parse_url(&self.fill_port(url))?).map(drop)
    }

    /// Gets a document of up to 64 MB, in scope at every redirect. If it is refused, each user tries.
    pub async fn fetch(&self, url: &str) -> Result<Vec<u8>, RunnerError> {
        self.until_stopped(self.0.fetch(url)).await
    }

    /// Calls the reset hook, logs every user in and learns who they are. `probes` are GET requests that
    /// need credentials; they expose a wrong password or token where there is no login to refuse it.
    pub async fn prepare(&self, probes: &[Request]) -> Result<(), RunnerError> {
        self.until_stopped(self.0.prepare(probes)).await
    }

    /// The trace has an entry for each step. A scenario that resets the app, moves its clock, watches its logs or has
    /// stubs for a mocked upstream runs alone; only for the last are the calls recorded.
    pub async fn run(&self, scenario: &Scenario, mode: Mode) -> Trace {
        self.run_while(scenario, mode, &|_, _| true).await
    }

    /// Like [`Self::run`], but asks after each step whether to go on. The steps after a no stay unsent.
    pub async fn run_while(
        &self,
        scenario: &Scenario,
        mode: Mode,
        goes_on: run::GoesOn<'_>,
    ) -> Trace {
        if mode.listens || self.0.needs_app_alone(scenario) {
            let _alone = self.0.gate.write().await;
            return self.run_now(scenario, mode, goes_on).await;
        }
        match self.0.link.options.stop.unless_stopped(self.0.gate.read()).await {
            Some(_among_others) => self.run_now(scenario, mode, goes_on).await,
            None => run::unsent(scenario),
        }
    }

    /// How many scenarios should run at once, going by how the app has borne them. `usual` holds if nothing adapts.
    pub fn width(&self, usual: usize) -> usize {
        self.0.link.width.as_ref().map_or(usual, |width| width.get()).max(1)
    }

    /// Whether someone waits to have the app alone, so that a long scenario had better end.
    pub fn is_wanted_alone(&self) -> bool {
        // The lock is fair: it refuses new readers while a writer waits.
        self.0.gate.try_read().is_err()
    }

    /// Waits for running scenarios to end. While the result lives, [`Self::run`] waits, so use its own.
    pub async fn exclusive(&self) -> Exclusive {
        Exclusive { runner: self.clone(), _alone: self.0.gate.clone().write_owned().await }
    }

    pub fn has_reset(&self) -> bool {
        self.0.target.app.reset.is_some()
    }

    /// How often the reset hook has worked so far.
    pub fn resets(&self) -> u64 {
        self.0.resets.load(Ordering::Relaxed)
    }

    pub fn has_clock(&self) -> bool {
        self.0.target.app.clock.is_some()
    }

    /// Where the app's logs end now. None without `app.logs`.
    pub fn log_mark(&self) -> Option<LogMark> {
        let logs = &self.0.target.app.logs;
        (!logs.is_empty()).then(|| LogMark::now(logs))
    }

    /// Lists `app.files`, if that is configured.
    pub fn app_files(&self) -> Option<AppFiles> {
        self.0.target.app.files.as_deref().map(AppFiles::list)
    }

    /// The error says what the channel needs.
    pub fn has_channel(&self, channel: Channel) -> Result<(), Skip> {
        self.0.peer_for(channel).map(drop)
    }

    /// What a configured user's shared session holds. It logs in if need be.
    pub async fn holdings(&self, user: &str) -> Option<Holdings> {
        let member = self.0.member(user)?;
        let _among_others = self.0.gate.read().await;
        self.0.session_for_step(member).await.ok().map(|session| Holdings::of(&session))
    }

    /// The URL at which a user's form login ended.
    pub fn landing(&self, user: &str) -> Option<String> {
        self.0.member(user)?.current()?.landing.as_ref().map(ToString::to_string)
    }

    /// Drops a user's shared session, for an app that shows its end by no refusal. The next step logs in.
    pub fn forget_session(&self, user: &str) {
        self.0.member(user).into_iter().for_each(|member| member.forget_session());
    }

    /// Whether a step was turned away: by 401, 403 or a redirect to the login page, followed or not.
    pub fn is_refusal(&self, step: &StepTrace) -> bool {
        step.answers().any(|answer| self.0.is_refusal(answer))
    }

    /// Whether a mock would answer a stub with this `upstream`. Other stubs are ignored.
    pub fn has_upstream(&self, name: &str) -> bool {
        self.0.has_upstream(name)
    }

    /// Whether any of the app's outgoing calls would land on a mock.
    pub fn has_mocks(&self) -> bool {
        let Context { upstreams, target, .. } = &*self.0;
        upstreams.as_ref().is_some_and(|own| {
            !target.upstreams.is_empty() || (self.agent().is_some() && own.directions().is_some())
        })
    }

    /// The upstreams that the agent has led to mocks.
    pub async fn redirected(&self) -> Vec<String> {
        match &self.0.upstreams {
            Some(upstreams) => upstreams.redirected().await,
            None => Vec::new(),
        }
    }

    /// Repeats a call at the real service, if the user has named that and allowed the method.
    pub async fn harvest(&self, call: &UpstreamCall) -> Option<Reply> {
        self.0.link.options.stop.unless_stopped(self.0.harvest(call)).await?
    }

    /// Stubs that answer whenever none of the running step's matches, as logins and hooks outside a step
    /// need. Of several that match, the first answers. Their calls are in no trace, and those with a
    /// fault are left out. Set them before [`Self::prepare`] or between scenarios.
    pub fn set_standing_stubs(&self, stubs: Vec<Stub>) {
        if let Some(upstreams) = &self.0.upstreams {
            upstreams.set_standing(stubs);
        }
    }

    pub fn can_restart(&self) -> bool {
        self.0.link.app.is_ours()
    }

    pub fn requests(&self) -> u64 {
        self.0.link.meter.sent()
    }

    /// By each step's operation. Logins, logouts, probes and the reset request count under `METHOD /path`.
    pub fn tallies(&self) -> BTreeMap<String, Tally> {
        self.0.link.meter.tallies()
    }

    /// Whether the app died and did not come back.
    pub fn is_lost(&self) -> bool {
        let link = &self.0.link;
        // An app that is frozen keeps its port open, and shows only by having been silent to the end.
        link.health.is_lost() || (link.is_over() && link.health.is_silent())
    }

    /// Stopped, lost, shut down or out of requests.
    pub fn is_over(&self) -> bool {
        self.0.link.is_over()
    }

    /// The configured access with what the logins have shown: the token's place, a form's fields, the path.
    pub fn access(&self) -> Access {
        let mut access = self.0.target.access.clone();
        for (user, member) in access.users.iter_mut().zip(&self.0.members) {
            if let (Some(login), Some(learnt)) =
                (user.login.as_mut().or(access.login.as_mut()), member.learnt())
            {
                *login = learnt;
            }
        }
        access
    }

    /// The cookies that a user's login set and that are no secret.
    pub fn open_cookies(&self, user: &str) -> Vec<shakedown_model::Param> {
        let session = self.0.member(user).and_then(|member| member.current());
        let mut cookies = session.map(|session| session.jar.all()).unwrap_or_default();
        cookies.retain(|own| !crate::redact::is_secret_cookie(&own.name, &own.value));
        cookies.sort_by(|first, second| first.name.cmp(&second.name));
        cookies
    }

    pub fn timeout(&self) -> Duration {
        self.0.link.limits.time
    }

    pub fn redactor(&self) -> Redactor {
        self.0.link.secrets.redactor()
    }

    /// Puts the databases back, and ends the app's processes: SIGTERM, then SIGKILL after a second. Dropping the last
    /// clone kills them.
    pub async fn shutdown(&self) {
        Box::pin(self.0.give_databases_back()).await;
        self.0.restore_clock().await;
        self.0.link.close();
        self.0.browsing.browser.close();
        self.0.link.app.terminate().await;
    }

    async fn run_now(&self, scenario: &Scenario, mode: Mode, goes_on: run::GoesOn<'_>) -> Trace {
        let mut trace = run::unsent(scenario);
        // Boxed, so that the caller moves a pointer around and not the state of every step.
        self.0
            .link
            .options
            .stop
            .unless_stopped(Box::pin(run::run(&self.0, scenario, mode, goes_on, &mut trace)))
            .await;
        self.0.restore_clock().await;
        trace
    }

    pub(crate) async fn until_stopped<T>(
        &self,
        work: impl Future<Output = Result<T, RunnerError>>,
    ) -> Result<T, RunnerError> {
        self.0
            .link
            .options
            .stop
            .unless_stopped(Box::pin(work))
            .await
            .unwrap_or(Err(RunnerError::Stopped))
    }
}

impl Exclusive {
    pub async fn run(&self, scenario: &Scenario, mode: Mode) -> Trace {
        self.runner.run_now(scenario, mode, &|_, _| true).await
    }

    /// Calls the reset hook. False if there is none or it failed.
    pub async fn reset(&self) -> bool {
        let context = &self.runner.0;
        let reset = async {
            context.rest_mocks().await;
            context.recover().await;
            context.reset().await
        };
        self.runner.has_reset() && self.runner.until_stopped(reset).await.is_ok()
    }
}
