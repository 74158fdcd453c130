//! The mocks that stand in for the app's upstreams, and the stubs with which they answer.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use shakedown_agent::jvm;
use shakedown_mock::{Authority, MockError, Mocks};
use shakedown_model::{Events, Fault, Heuristic, Stub, Target, Upstream, UpstreamCall};

use crate::scope::is_url;
use crate::{Options, lock};

/// How often a step's stub answers beyond its calls.
const SPARE_CALLS: usize = 200;

pub(crate) struct Upstreams {
    mocks: Mocks,
    standing: Mutex<Vec<Stub>>,
    /// The mocks answer with the standing stubs and no others.
    at_rest: AtomicBool,
}

/// The stubs of the running steps, as the mocks know them.
pub(crate) struct Armed {
    /// How many standing stubs come before them.
    offset: usize,
}

impl Upstreams {
    /// None if the target has no upstreams, and no agent could find any. Its app gets the variables that lead to the mocks.
    pub async fn start(target: &mut Target, options: &Options) -> Result<Option<Self>, MockError> {
        let (Target { agent, app, .. }, events) = (&*target, &options.events);
        let is_elsewhere = app.command.is_empty();
        let may_redirect = options.measure
            && !agent.black_box
            && agent.uses(Heuristic::MOCKS)
            && (agent.address.is_some() || !is_elsewhere);
        if target.upstreams.is_empty() && !may_redirect {
            return Ok(None);
        }
        // The agent leads the app past the real service, which may keep its port.
        let will_redirect =
            may_redirect && (agent.address.is_some() || jvm::is_launcher(&app.command));
        let is_redirected =
            |own: &Upstream| will_redirect && own.env.is_none() && own.port.is_none();
        let placed = |own: &Upstream| Upstream {
            port: own.port.or(is_redirected(own).then_some(0)),
            ..own.clone()
        };
        // The app checks its users' tokens with the service that issues them.
        let logins =
            target.access.users.iter().flat_map(|own| &own.login).chain(&target.access.login);
        let issuers = logins.map(|own| own.path.clone()).filter(|own| is_url(own));
        let unmocked = Vec::from_iter(agent.unmocked.iter().cloned().chain(issuers));
        let serves_tls = target.upstreams.iter().any(|upstream| upstream.tls);
        let kept = target.authority.as_deref().filter(|_| is_elsewhere && serves_tls);
        let authority = kept.map_or_else(Authority::generate, Authority::load_or_create)?;
        let upstreams = Vec::from_iter(target.upstreams.iter().map(placed));
        let mut mocks = Mocks::start_sparing(&upstreams, &authority, &unmocked).await?;
        if may_redirect {
            mocks.open_switchboard().await?;
        }
        if is_elsewhere && !target.upstreams.iter().all(is_redirected) {
            let trust =
                kept.map(|folder| format!(", trusting {}", folder.join("ca.pem").display()));
            events.warn(directions(target, &mocks, &trust.unwrap_or_default()));
        }
        target.app.env.extend(mocks.environment());
        Ok(Some(Self { mocks, standing: Mutex::default(), at_rest: AtomicBool::new(true) }))
    }

    pub fn has(&self, name: &str, has_agent: bool) -> bool {
        self.mocks.resolve(name).is_some() || self.mocks.catches(name, has_agent)
    }

    pub fn directions(&self) -> Option<serde_json::Value> {
        self.mocks.directions()
    }

    pub async fn redirected(&self) -> Vec<String> {
        self.mocks.redirected().await
    }

    /// They take effect at the next [`Self::rest`].
    pub fn set_standing(&self, stubs: Vec<Stub>) {
        // Where no stub is due, a mock takes the last that matches. So stubs that expect no calls, put
        // first, answer only what no stub of the step matches; and reversed, the first of equals wins.
        let stubs = stubs.into_iter().rev().filter(|stub| stub.fault.is_none());
        *lock(&self.standing) = stubs.map(|stub| Stub { calls: 0, ..stub }).collect();
        self.at_rest.store(false, SeqCst);
    }

    pub async fn arm(&self, stubs: &[Stub]) -> Armed {
        self.at_rest.store(false, SeqCst);
        let mut all = lock(&self.standing).clone();
        let offset = all.len();
        all.extend_from_slice(stubs);
        self.mocks.arm_for(&all, if stubs.is_empty() { usize::MAX } else { SPARE_CALLS }).await;
        Armed { offset }
    }

    /// The calls since the stubs were armed, but for those that a standing stub answered.
    pub fn calls(&self, armed: &Armed) -> Vec<UpstreamCall> {
        let own = |mut call: UpstreamCall| {
            if let Some(index) = call.stub {
                call.stub = Some(index.checked_sub(armed.offset)?);
            }
            Some(call)
        };
        self.mocks.calls().into_iter().filter_map(own).collect()
    }

    /// Ends the calls that a slow stub still holds, which would keep the app from answering the next step.
    pub async fn hang_up(&self, stubs: &[Stub]) {
        let slow = stubs.iter().filter(|stub| matches!(stub.fault, Some(Fault::Slow { .. })));
        let refusing = slow.map(|stub| Stub { fault: Some(Fault::Refused), ..stub.clone() });
        self.arm(&Vec::from_iter(refusing)).await;
    }

    /// Leaves only the standing stubs.
    pub async fn rest(&self, events: &Events) {
        if self.at_rest.load(SeqCst) {
            return;
        }
        self.arm(&[]).await;
        let lost = self.mocks.lost().await;
        for upstream in &lost {
            events.warn(format!("Another program took the port of the mock of {}", upstream.name));
        }
        self.at_rest.store(lost.is_empty(), SeqCst);
    }
}

/// Where an app that Shakedown does not start must be pointed.
fn directions(target: &Target, mocks: &Mocks, trust: &str) -> String {
    let places = target.upstreams.iter().map(|upstream| {
        let url = mocks.url(&upstream.name).unwrap_or_default();
        match &upstream.env {
            Some(variable) => format!("{variable}={url}"),
            None => format!("{} at {url}", upstream.name),
        }
    });
    let is_free = target.upstreams.iter().any(|upstream| upstream.port.is_none());
    let advice = if is_free { "; a `port` under [[upstreams]] keeps a URL the same" } else { "" };
    let places = Vec::from_iter(places).join(", ");
    format!("The app is started elsewhere, so point it at the mocks: {places}{trust}{advice}")
}
