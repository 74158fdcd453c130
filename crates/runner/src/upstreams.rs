//! The mocks that stand in for the app's upstreams, and the stubs with which they answer.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use shakedown_mock::{Authority, MockError, Mocks};
use shakedown_model::{Events, Fault, Stub, Target, UpstreamCall};

use crate::lock;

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
    /// None if the target has no upstreams. Its app gets the variables that lead to the mocks.
    pub async fn start(target: &mut Target, events: &Events) -> Result<Option<Self>, MockError> {
        if target.upstreams.is_empty() {
            return Ok(None);
        }
        let is_elsewhere = target.app.command.is_empty();
        let serves_tls = target.upstreams.iter().any(|upstream| upstream.tls);
        let kept = target.authority.as_deref().filter(|_| is_elsewhere && serves_tls);
        let authority = kept.map_or_else(Authority::generate, Authority::load_or_create)?;
        let mocks = Mocks::start(&target.upstreams, &authority).await?;
        if is_elsewhere {
            let trust =
                kept.map(|folder| format!(", trusting {}", folder.join("ca.pem").display()));
            events.warn(directions(target, &mocks, &trust.unwrap_or_default()));
        }
        target.app.env.extend(mocks.environment());
        Ok(Some(Self { mocks, standing: Mutex::default(), at_rest: AtomicBool::new(true) }))
    }

    pub fn has(&self, name: &str) -> bool {
        self.mocks.resolve(name).is_some()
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
        self.mocks.arm(&all).await;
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
