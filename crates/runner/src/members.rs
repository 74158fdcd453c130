//! The configured users: one session each that all scenarios share, renewed when it expires or is revoked.
//!
//! A refusal alone does not show that a session is dead, since some operations refuse everyone. A
//! *witness* decides: a safe request that the user was allowed and that a visitor is not. All backing
//! off is by counts, so that a seeded run repeats.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use shakedown_model::{Login, LoginKind, Request, Response, Skip, User};
use tokio::time::Instant;

use crate::context::Context;
use crate::error::RunnerError;
use crate::link::{Call, Sent};
use crate::lock;
use crate::login::is_fixed;
use crate::session::Session;

/// How many remembered requests are tried as a witness at one refusal.
const TRIALS: usize = 3;
/// The most refusals of an operation that go unexamined, when examining costs a request or a login.
const LONGEST_GAP: u32 = 32;
const LONGEST_GAP_UNWITNESSED: u32 = 4096;
const LONGEST_GAP_AFTER_FAILURE: u32 = 256;

pub(crate) struct Member {
    pub user: User,
    pub login: Login,
    /// Held during a login, so that all workers wait for one.
    renewing: tokio::sync::Mutex<()>,
    /// Held while a refusal is looked into, so that one verdict serves all workers.
    examining: tokio::sync::Mutex<()>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    current: Option<Arc<Session>>,
    learnt: Option<Login>,
    /// Why the last login failed, and when to try again.
    failure: Option<(String, Backoff)>,
    witness: Option<Allowed>,
    candidates: Vec<Allowed>,
    operations: HashMap<String, Seen>,
}

#[derive(Clone)]
struct Allowed {
    operation: String,
    request: Request,
}

#[derive(Default)]
struct Seen {
    succeeded: bool,
    /// A request of this operation is, or was found not to be, a witness.
    offered: bool,
    examine: Backoff,
}

#[derive(Clone, Copy, Default)]
struct Backoff {
    left: u32,
    gap: u32,
}

impl Backoff {
    fn is_due(&mut self) -> bool {
        let due = self.left == 0;
        self.left = self.left.saturating_sub(1);
        due
    }

    fn widen(&mut self, longest: u32) {
        self.gap = (self.gap * 4 + 1).min(longest);
        self.left = self.gap;
    }
}

impl Member {
    pub fn new(user: &User, login: Option<&Login>) -> Self {
        let login = login.cloned().unwrap_or(Login { kind: LoginKind::Header, ..Login::default() });
        Self {
            user: user.clone(),
            login,
            renewing: Default::default(),
            examining: Default::default(),
            state: Mutex::default(),
        }
    }

    pub fn is_fixed(&self) -> bool {
        is_fixed(self.login.kind)
    }

    pub fn current(&self) -> Option<Arc<Session>> {
        let current = lock(&self.state).current.clone();
        current.filter(|session| session.renew_at.is_none_or(|moment| Instant::now() < moment))
    }

    pub fn learnt(&self) -> Option<Login> {
        lock(&self.state).learnt.clone()
    }

    /// The next step logs in anew.
    pub fn forget_session(&self) {
        let mut state = lock(&self.state);
        state.current = None;
        state.failure.iter_mut().for_each(|(_, retry)| *retry = Backoff::default());
    }

    pub fn set_witness(&self, operation: &str, request: &Request) {
        lock(&self.state).witness.get_or_insert_with(|| Allowed {
            operation: operation.into(),
            request: request.clone(),
        });
    }

    fn allowed(&self, operation: &str, request: &Request, repeatable: bool) {
        let state = &mut *lock(&self.state);
        let seen = match state.operations.get_mut(operation) {
            Some(seen) => seen,
            None => state.operations.entry(operation.to_owned()).or_default(),
        };
        seen.succeeded = true;
        if repeatable && !std::mem::replace(&mut seen.offered, true) {
            state
                .candidates
                .push(Allowed { operation: operation.into(), request: request.clone() });
        }
    }

    fn seen<T>(&self, operation: &str, change: impl FnOnce(&mut Seen) -> T) -> T {
        change(lock(&self.state).operations.entry(operation.to_owned()).or_default())
    }

    fn drop_witness(&self) {
        let witness = lock(&self.state).witness.take();
        witness
            .iter()
            .for_each(|witness| self.seen(&witness.operation, |seen| seen.offered = false));
    }
}

impl Context {
    /// A new session of a configured user, which nobody else uses.
    pub async fn open_session(&self, member: &Member) -> Result<Session, RunnerError> {
        let done = self.log_in(&member.user, &member.login).await?;
        done.about.iter().for_each(|json| self.guard.learn(member.user.login_name(), json));
        done.session.secrets().iter().for_each(|secret| self.link.secrets.note(secret));
        lock(&member.state).learnt = Some(done.learnt);
        Ok(done.session)
    }

    /// The shared session; it logs in if there is none.
    pub async fn session(&self, member: &Member) -> Result<Arc<Session>, RunnerError> {
        let _turn = member.renewing.lock().await;
        match member.current() {
            Some(session) => Ok(session),
            None => self.share_new_session(member).await,
        }
    }

    async fn share_new_session(&self, member: &Member) -> Result<Arc<Session>, RunnerError> {
        let session = Arc::new(self.open_session(member).await?);
        session.secrets().iter().for_each(|secret| self.link.secrets.hold(secret));
        let mut state = lock(&member.state);
        (state.current, state.failure) = (Some(session.clone()), None);
        Ok(session)
    }

    /// Like [`Self::session`] during a run: a user who cannot log in gets one warning and ever rarer tries.
    pub async fn session_for_step(&self, member: &Member) -> Result<Arc<Session>, Skip> {
        if let Some(session) = member.current() {
            return Ok(session);
        }
        let _turn = member.renewing.lock().await;
        if let Some(session) = member.current() {
            return Ok(session);
        }
        if let Some((reason, retry)) = &mut lock(&member.state).failure
            && !retry.is_due()
        {
            return Err(Skip::Unavailable(reason.clone()));
        }
        let skip = match self.share_new_session(member).await {
            Ok(session) => return Ok(session),
            Err(error) => self.skip_for(&error),
        };
        if let Skip::Unavailable(reason) = &skip
            && !self.link.health.is_down()
        {
            let mut state = lock(&member.state);
            let (_, retry) = state.failure.get_or_insert_with(|| {
                self.link
                    .options
                    .events
                    .warn(format!("{reason}. Their steps are skipped until a login succeeds."));
                (reason.clone(), Backoff::default())
            });
            retry.widen(LONGEST_GAP_AFTER_FAILURE);
        }
        Err(skip)
    }

    /// Whether an answer turns the caller away: 401, 403, or a redirect to the login page.
    pub fn is_refusal(&self, response: &Response) -> bool {
        match (response.status, response.header("location")) {
            (401 | 403, _) => true,
            (300..=399, Some(location)) => {
                let path = location.split(['?', ';']).next().unwrap_or_default();
                let last = path
                    .trim_end_matches('/')
                    .rsplit('/')
                    .next()
                    .unwrap_or_default()
                    .to_lowercase();
                let last = last.replace(['-', '_'], "");
                self.guard.is_login_path(path)
                    || last.starts_with("login")
                    || last.starts_with("signin")
            }
            _ => false,
        }
    }

    /// Sends a call in the user's shared session, and again in a new one if that one turns out to be dead.
    /// `repeatable` says that the request changes nothing.
    pub async fn send_shared(
        &self,
        member: &Member,
        used: &Arc<Session>,
        call: Call<'_>,
        repeatable: bool,
    ) -> Sent {
        let sent = self.link.send(Call { session: Some(used), ..call }).await;
        let operation = call.operation.unwrap_or(&call.request.path);
        match &sent.result {
            _ if member.is_fixed() || call.once => sent,
            Ok(response) if response.is_success() => {
                member.allowed(operation, call.request, repeatable);
                sent
            }
            Ok(response) if self.is_refusal(response) => {
                Box::pin(self.after_refusal(member, used, call, response.status))
                    .await
                    .unwrap_or(sent)
            }
            _ => sent,
        }
    }

    /// The answer in a new session, or none if the refusal stands.
    async fn after_refusal(
        &self,
        member: &Member,
        used: &Arc<Session>,
        call: Call<'_>,
        status: u16,
    ) -> Option<Sent> {
        let operation = call.operation.unwrap_or(&call.request.path);
        let is_current = || member.current().is_some_and(|current| Arc::ptr_eq(&current, used));
        let mut witness = None;
        let turn = member.examining.lock().await;
        let examined = is_current();
        if examined {
            let (due, succeeded) =
                member.seen(operation, |seen| (seen.examine.is_due(), seen.succeeded));
            if !due {
                return None;
            }
            witness = self.witness(member).await;
            let refused = match &witness {
                Some(witness) => self.testify(member, witness, Some(used)).await,
                None => None,
            };
            if !refused.unwrap_or(status != 403 || succeeded) {
                member.seen(operation, |seen| seen.examine.widen(LONGEST_GAP));
                return None;
            }
            if is_current() {
                member.forget_session();
            }
        }
        // The examiner keeps its turn until the new session has shown whether it helps.
        let _turn = examined.then_some(turn);
        let renewed = self.session_for_step(member).await.ok()?;
        let again = self.link.send(Call { session: Some(&renewed), paced: false, ..call }).await;
        match &again.result {
            Ok(response) if examined && self.is_refusal(response) => {
                if let Some(witness) = &witness
                    && self.testify(member, witness, Some(&renewed)).await == Some(true)
                {
                    member.drop_witness();
                }
                let longest = if witness.is_some() { LONGEST_GAP } else { LONGEST_GAP_UNWITNESSED };
                member.seen(operation, |seen| seen.examine.widen(longest));
            }
            Ok(_) => member.seen(operation, |seen| seen.examine = Backoff::default()),
            Err(_) => {}
        }
        Some(again)
    }

    async fn witness(&self, member: &Member) -> Option<Allowed> {
        for _ in 0..TRIALS {
            let candidate = {
                let state = &mut *lock(&member.state);
                if state.witness.is_some() {
                    break;
                }
                // One without ids does not depend on an object that the run may delete.
                let by_ids = |index: &usize| state.candidates[*index].request.path_params.len();
                let index = (0..state.candidates.len()).min_by_key(by_ids)?;
                state.candidates.remove(index)
            };
            if self.testify(member, &candidate, None).await == Some(true) {
                member.set_witness(&candidate.operation, &candidate.request);
            }
        }
        lock(&member.state).witness.clone()
    }

    /// Whether the request is refused; none if the answer says neither, as when its object is gone.
    async fn testify(
        &self,
        member: &Member,
        witness: &Allowed,
        session: Option<&Session>,
    ) -> Option<bool> {
        let call = Call {
            session,
            operation: Some(&witness.operation),
            ..self.link.call(&witness.request)
        };
        let response = self.link.send(call).await.result.ok()?;
        if response.is_success() || self.is_refusal(&response) {
            return Some(!response.is_success());
        }
        if session.is_some() {
            member.drop_witness();
        }
        None
    }
}
