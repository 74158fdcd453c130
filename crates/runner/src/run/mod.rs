//! One scenario, step by step.

mod actors;
mod channel;
mod follow;
mod sense;
mod surroundings;
mod watch;

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::Value;
use shakedown_model::access::is_secret_name;
use shakedown_model::trace::Redirect;
use shakedown_model::{
    Action, Channel, Credentials, Extract, Failure, Outcome, Request, Scenario, Secret, Skip, Slot,
    Source, Step, StepTrace, Trace, pointer,
};

use self::actors::{Actor, Identity};
use crate::Mode;
use crate::context::Context;
use crate::files::LogMark;
use crate::guard::{Case, Hazard, NAMES_USER};
use crate::http::{Limits, Peer};
use crate::link::{Call, Sent, Unanswered};
use crate::session::{Jar, Session};

/// Given the trace so far and the step that has just ended.
pub type GoesOn<'a> = &'a (dyn Fn(&Trace, usize) -> bool + Sync);

/// Fills `trace` as the steps end. If it is cancelled, the steps that are open stay [`Skip::Stopped`].
pub(crate) async fn run(
    context: &Context,
    scenario: &Scenario,
    mode: Mode,
    goes_on: GoesOn<'_>,
    trace: &mut Trace,
) {
    let mut run = Run {
        context,
        scenario,
        mode,
        trace,
        random: None,
        epoch: context.link.health.epoch(),
        actors: Vec::new(),
        fresh: Vec::new(),
        made: Vec::new(),
        sign_ups: Vec::new(),
        callbacks: Vec::new(),
        kept: Vec::new(),
        has_logged_in_by_hand: false,
        has_left_work: false,
        log_mark: context.watches_logs(scenario).then(|| LogMark::now(&context.target.app.logs)),
    };
    // Lines that are still on their way belong to the scenario before.
    run.new_lines().await;
    context.rest_mocks().await;
    if context.inside.is_attached() || !scenario.rows.is_empty() {
        context.recover().await;
        if let Err(reason) = Box::pin(context.set_up_databases(&scenario.rows)).await {
            let skip = Outcome::Skipped(Skip::Unavailable(reason));
            return run.trace.steps.fill(StepTrace::new(skip));
        }
    }
    let mut first = 0;
    for group in scenario
        .steps
        .chunk_by(|one, next| next.together && one.request().is_some() && next.request().is_some())
    {
        context.recover().await;
        if context.link.is_over() {
            return;
        }
        run.notice_restart();
        run.group(first, group).await;
        if !run.callbacks.is_empty() {
            Box::pin(run.notice_callbacks(first)).await;
        }
        first += group.len();
        if !goes_on(run.trace, first - 1) {
            break;
        }
    }
    run.halt().await;
    context.recover().await;
}

/// The trace of a scenario that has not begun.
pub(crate) fn unsent(scenario: &Scenario) -> Trace {
    let stopped = StepTrace::new(Outcome::Skipped(Skip::Stopped));
    Trace { steps: vec![stopped; scenario.steps.len()] }
}

struct Run<'a> {
    context: &'a Context,
    scenario: &'a Scenario,
    mode: Mode,
    /// Has an entry for every step from the start.
    trace: &'a mut Trace,
    random: Option<Box<ChaCha8Rng>>,
    /// Of the app's life in which the scenario's own sessions were opened.
    epoch: u64,
    actors: Vec<Actor<'a>>,
    fresh: Vec<String>,
    /// Values taken from the answers to `sign_ups`.
    made: Vec<String>,
    /// The steps that created an account.
    sign_ups: Vec<usize>,
    /// Each step that got a callback URL, with its token.
    callbacks: Vec<(usize, String)>,
    /// The credentials that steps have kept, by name.
    kept: Vec<(&'a str, Session)>,
    /// A request step has sent the login of a configured user.
    has_logged_in_by_hand: bool,
    /// The agent saw work that may outlive its request.
    has_left_work: bool,
    /// Only if a step watches the logs.
    log_mark: Option<LogMark>,
}

/// A step that is cleared to go. Its request is in the trace.
struct Ready<'a> {
    index: usize,
    step: &'a Step,
    hazard: Hazard,
    identity: Identity<'a>,
    jar: Option<Arc<Jar>>,
    /// Unless the step takes the usual channel.
    peer: Option<Arc<Peer>>,
}

impl<'a> Run<'a> {
    /// Steps that go out at the same moment; nearly always just one.
    async fn group(&mut self, first: usize, steps: &'a [Step]) {
        let mut ready = Vec::with_capacity(steps.len());
        for (index, step) in (first..).zip(steps) {
            let Action::Request(request) = &step.action else {
                let staged = self.stage(&[index]).await;
                let start = Instant::now();
                let outcome = Box::pin(self.act(step))
                    .await
                    .map_or_else(Outcome::Skipped, |()| Outcome::Done);
                self.trace.steps[index] =
                    StepTrace { elapsed: start.elapsed(), ..StepTrace::new(outcome) };
                if step.keep.is_some() || !step.watch.is_empty() {
                    self.watch(index, step, None, "");
                }
                return self.unstage(staged).await;
            };
            if step.channel == Channel::WeakCiphers {
                self.trace.steps[index] = Box::pin(self.offer_weak_ciphers()).await;
                continue;
            }
            match self.clear(index, step, request).await {
                Ok(cleared) => ready.push(cleared),
                Err(skip) => self.record(index, Outcome::Skipped(skip), Duration::ZERO),
            }
        }
        // Only now, so that a login on the way does not use up the stubs.
        let indices: Vec<usize> = ready.iter().map(|step| step.index).collect();
        let staged = self.stage(&indices).await;
        let is_measured = self.context.inside.is_attached() && !ready.is_empty();
        if is_measured {
            Box::pin(self.context.drain()).await;
        }
        self.send_all(&ready).await;
        if is_measured {
            Box::pin(self.sense(&ready)).await;
        }
        self.unstage(staged).await;
        let log = self.new_lines().await;
        for Ready { index, step, identity, .. } in &ready {
            if step.keep.is_some() || !step.watch.is_empty() {
                self.watch(*index, step, identity.session().map(Arc::as_ref), &log);
            }
        }
    }

    async fn send_all(&mut self, ready: &[Ready<'a>]) {
        if let [only] = ready {
            let sent = self.send(only, false).await;
            return self.finish(only, sent);
        }
        for _ in ready {
            self.context.link.pace.turn().await;
        }
        let answers = join_all(ready.iter().map(|step| self.send(step, true))).await;
        ready.iter().zip(answers).for_each(|(step, sent)| self.finish(step, sent));
    }

    async fn act(&mut self, step: &'a Step) -> Result<(), Skip> {
        match &step.action {
            Action::Login {} => self.log_in(step).await,
            Action::Logout {} => self.log_out(step).await,
            Action::Wait { milliseconds } => self.wait(*milliseconds).await,
            Action::Reset {} if self.context.target.app.reset.is_none() => {
                Err(Skip::Unavailable("it needs app.reset".into()))
            }
            Action::Reset {} => {
                self.forget_sessions();
                self.context.reset().await.map_err(|error| self.context.skip_for(&error))
            }
            Action::Request(_) => Ok(()),
        }
    }

    /// Fills the bindings, asks the guard and finds the credentials.
    async fn clear(
        &mut self,
        index: usize,
        step: &'a Step,
        sample: &Request,
    ) -> Result<Ready<'a>, Skip> {
        self.can_watch(step)?;
        let peer = self.context.peer_for(step.channel)?;
        let mut request = sample.clone();
        for binding in &step.bindings {
            let value = match &binding.from {
                Source::Sent { step, slot } if *step == index => {
                    request.get(slot).ok_or(Skip::Unbound)?
                }
                Source::Callback => Box::pin(self.callback_url(index)).await?,
                source => self.value(source)?,
            };
            let value = binding.wrap(value);
            if matches!(binding.from, Source::Fresh(_)) {
                self.fresh.push(pointer::plain(&value));
            }
            if !request.set(&binding.into, value) {
                return Err(Skip::Unbound);
            }
        }
        let judge = |request: &Request| self.judge(step, request, step.operation.as_deref());
        let is_login = |nameless: Request| judge(&nameless) == Ok(Hazard::Login);
        let hazard = match judge(&request) {
            Err(NAMES_USER) if self.as_stranger(step, &request).is_some_and(is_login) => {
                self.has_logged_in_by_hand = true;
                Hazard::Login
            }
            verdict => verdict.map_err(Skip::Guarded)?,
        };
        let (identity, jar) = self.identity(step, &request, hazard).await?;
        let (identity, jar) = self.altered(step, &request, identity, jar)?;
        self.trace.steps[index].request = Some(request);
        Ok(Ready { index, step, hazard, identity, jar, peer })
    }

    fn judge(
        &self,
        step: &Step,
        request: &Request,
        operation: Option<&str>,
    ) -> Result<Hazard, &'static str> {
        let is_surely_them =
            matches!(step.credentials, Credentials::Intact | Credentials::CrossSite);
        let name = step.user.as_deref().filter(|_| is_surely_them);
        let password = name.and_then(|name| self.context.member(name)?.user.password.as_ref());
        self.context.guard.check(Case {
            password: password.map(Secret::expose),
            request,
            operation,
            base_path: &self.context.link.base_path(),
            as_user: self.is_as_configured_user(step),
            fresh: &self.fresh,
            made: &self.made,
        })
    }

    fn value(&mut self, source: &Source) -> Result<Value, Skip> {
        match source {
            Source::Fresh(fresh) => {
                let random = self
                    .random
                    .get_or_insert_with(|| Box::new(ChaCha8Rng::seed_from_u64(self.mode.seed)));
                Ok(fresh.value(|| random.next_u64()))
            }
            Source::Callback => Err(Skip::Unbound),
            Source::Password { user } => {
                let password =
                    self.context.member(user).and_then(|member| member.user.password.as_ref());
                let missing =
                    || Skip::Unavailable(format!("it needs the password of the user {user}"));
                Ok(password.ok_or_else(missing)?.expose().into())
            }
            Source::Sent { .. } => self.trace.read(source).ok_or(Skip::Unbound),
            Source::Answer { step, take } => {
                let value = self.trace.read(source).ok_or(Skip::Unbound)?;
                if self.sign_ups.contains(step) {
                    self.made.push(pointer::plain(&value));
                }
                let secrets = &self.context.link.secrets;
                match (take, value.as_str()) {
                    (Extract::Cookie(name), Some(text)) => secrets.note_cookie(name, text),
                    (
                        Extract::Json(at) | Extract::Header(at) | Extract::HtmlField(at),
                        Some(text),
                    ) if text.len() >= 16
                        && is_secret_name(&Slot::Json(format!("/{at}")).name()) =>
                    {
                        secrets.note(text);
                    }
                    _ => {}
                }
                Ok(value)
            }
        }
    }

    async fn send(&self, ready: &Ready<'a>, paced: bool) -> (Sent, Vec<Redirect>) {
        let link = &self.context.link;
        let unfilled = Request::default();
        let request = self.trace.steps[ready.index].request.as_ref().unwrap_or(&unfilled);
        let call = Call {
            jar: ready.jar.as_deref(),
            peer: ready.peer.as_ref(),
            operation: ready.step.operation.as_deref(),
            limits: Limits { time: self.mode.timeout.unwrap_or(link.limits.time), ..link.limits },
            paced,
            once: self.is_stubbed(ready.step)
                || ready.peer.is_some()
                || matches!(
                    ready.step.credentials,
                    Credentials::Forged(_) | Credentials::Cookie { .. }
                ),
            ..link.call(request)
        };
        if ready.step.follow {
            return Box::pin(self.follow(ready, call)).await;
        }
        (self.dispatch(&ready.identity, call, ready.hazard).await, Vec::new())
    }

    async fn dispatch(&self, identity: &Identity<'a>, call: Call<'_>, hazard: Hazard) -> Sent {
        let link = &self.context.link;
        match identity {
            Identity::Nobody => link.send(call).await,
            Identity::Own(session) => link.send(Call { session: Some(session), ..call }).await,
            Identity::Shared(member, session) => {
                let repeatable = call.request.is_safe() && hazard == Hazard::None;
                self.context.send_shared(member, session, call, repeatable).await
            }
        }
    }

    fn finish(&mut self, ready: &Ready<'a>, (sent, redirects): (Sent, Vec<Redirect>)) {
        let is_intruder = ready.peer.as_ref().is_some_and(|peer| peer.is_intruder);
        let outcome = match sent.result {
            // With TLS 1.3, a refused certificate shows only once the request is on its way.
            Err(Unanswered::Failed(fault))
                if is_intruder && (fault.is_tls() || fault.failure == Failure::Dropped) =>
            {
                Outcome::Done
            }
            result => result.map_or_else(|unanswered| unanswered.outcome(), Outcome::Answered),
        };
        self.record(ready.index, outcome, sent.elapsed);
        let entry = &mut self.trace.steps[ready.index];
        entry.redirects = redirects;
        if let (Some(response), Some(request)) = (entry.answers().next(), &entry.request) {
            let made_account = match response.status {
                200..=299 => self.context.guard.observe(request, ready.hazard, response),
                // A form redirects after a failure too, so only an id that is taken from the answer counts.
                302 | 303 => ready.hazard == Hazard::SignUp && !self.context.is_refusal(response),
                _ => false,
            };
            self.sign_ups.extend(made_account.then_some(ready.index));
        }
        if let (Hazard::OwnSession, Identity::Own(ended)) = (ready.hazard, &ready.identity) {
            self.renew_twins(ended);
            if self.trace.steps[ready.index].answers().next().is_none_or(|own| own.status >= 400) {
                self.forget_stale(ready.step);
            }
        }
    }

    fn record(&mut self, index: usize, outcome: Outcome, elapsed: Duration) {
        let entry = &mut self.trace.steps[index];
        entry.request.take_if(|_| matches!(outcome, Outcome::Skipped(_)));
        (entry.outcome, entry.elapsed) = (outcome, elapsed);
    }

    fn notice_restart(&mut self) {
        let epoch = self.context.link.health.epoch();
        if std::mem::replace(&mut self.epoch, epoch) != epoch {
            self.forget_sessions();
        }
    }
}
