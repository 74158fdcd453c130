//! Finding the app, telling whether it has died, and bringing it back.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use shakedown_model::{Failure, Request, Response};
use tokio::time::{Instant, sleep};

use crate::compose::{Sender, compose};
use crate::error::RunnerError;
use crate::http::{Fault, Limits, Message, Peer, after};
use crate::link::{Base, Link};
use crate::scope::parse_url;

/// A dying process closes its connections a moment before its listener.
const DYING: Duration = Duration::from_millis(25);
const POLL: Duration = Duration::from_millis(25);
const KNOCK: Duration = Duration::from_secs(2);
/// How long an app that someone else started may take to come back.
const COMEBACK: Duration = Duration::from_secs(5);
/// How long a starting app may answer 502 or 503 before that is taken for its normal answer.
const WARM_UP: Duration = Duration::from_secs(10);
/// After so many failures with no answer between them, an open port no longer proves that the app lives.
const SILENCE: u32 = 3;

#[derive(Default)]
pub(crate) struct Health {
    /// Even while the app is up, odd while it is down; it grows with each change.
    epoch: AtomicU64,
    lost: AtomicBool,
    unanswered: AtomicU32,
    /// A mock misbehaves on purpose, so silence proves nothing.
    excused: AtomicBool,
    /// The path of a GET that the app has answered before.
    pulse: OnceLock<String>,
}

impl Health {
    pub fn epoch(&self) -> u64 {
        self.epoch.load(SeqCst)
    }

    pub fn is_down(&self) -> bool {
        self.epoch() % 2 == 1
    }

    pub fn is_up_since(&self, epoch: u64) -> bool {
        self.epoch() == epoch && !self.is_down()
    }

    pub fn is_lost(&self) -> bool {
        self.lost.load(SeqCst)
    }

    /// Whether the last several requests all went unanswered.
    pub fn is_silent(&self) -> bool {
        self.unanswered.load(SeqCst) >= SILENCE
    }

    pub fn set_up(&self) {
        self.unanswered.store(0, SeqCst);
        self.epoch.fetch_add(self.epoch() % 2, SeqCst);
    }

    pub fn set_down(&self) {
        self.epoch.fetch_or(1, SeqCst);
    }

    pub fn excuse(&self, excused: bool) {
        self.excused.store(excused, SeqCst);
    }

    pub fn set_lost(&self) {
        self.lost.store(true, SeqCst);
    }

    /// `repeatable` is the request, unless it is a hook, a login or the like.
    pub fn answered(&self, repeatable: Option<&Message>) {
        self.unanswered.store(0, SeqCst);
        if let Some(get) = repeatable.filter(|message| message.method == http::Method::GET) {
            self.pulse.get_or_init(|| get.target.path().to_owned());
        }
    }
}

impl Link {
    /// Starts the app or checks that it runs, and sets the base.
    pub async fn open(&self, url: Option<&str>) -> Result<(), RunnerError> {
        let Some(url) = url else {
            return if self.app.is_ours() {
                self.launch(None).await
            } else {
                Err(RunnerError::NoTarget)
            };
        };
        if !self.app.is_ours() && url.contains("{port}") {
            let problem = "{port} needs a command that starts the app".to_owned();
            return Err(RunnerError::BadUrl { url: crate::shown_url(url), problem });
        }
        let url = parse_url(&self.app.fill_port(url))?;
        let peer = self.scope.allow(&url)?;
        self.app.adopt_port(url.port_or_known_default().unwrap_or_default());
        let base = Base { peer: peer.clone(), path: url.path().trim_end_matches('/').into() };
        self.set_base(base.clone());
        if self.app.is_ours() {
            if peer.is_local() && peer.knock(KNOCK).await.is_ok() {
                return Err(RunnerError::PortTaken { url: peer.origin.clone() });
            }
            return self.launch(Some(&peer)).await;
        }
        peer.knock(self.limits.time).await.map_err(|fault| fault.into_error(base.url()))?;
        // Under TLS 1.3, a server's demand for a client certificate shows only with the first request. So does its version.
        if (peer.is_secure() || peer.speaks_http2())
            && let Some(Err(fault)) = self.ping(&peer, &base.path, self.limits.time).await
            && fault.is_mismatch()
        {
            return Err(fault.into_error(base.url()));
        }
        Ok(())
    }

    /// Starts the app and waits until it answers HTTP: at `named`, or else on a port that it opens.
    async fn launch(&self, named: Option<&Arc<Peer>>) -> Result<(), RunnerError> {
        self.app.spawn()?;
        let deadline = after(self.app.start_timeout());
        let (mut patience, mut warm) = (Duration::from_secs(1), None);
        let path = self.base_path();
        loop {
            let peers = named.map_or_else(|| self.opened_ports(), |peer| vec![peer.clone()]);
            for peer in peers {
                let time = patience.min(deadline.saturating_duration_since(Instant::now()));
                if peer.knock(time).await.is_err() {
                    continue;
                }
                match self.ping(&peer, &path, time).await {
                    Some(Ok(Response { status: 502 | 503, .. }))
                        if Instant::now() + KNOCK
                            < *warm.get_or_insert(after(WARM_UP).min(deadline)) =>
                    {
                        sleep(10 * POLL).await;
                    }
                    Some(Ok(_)) | None => return self.settle(peer, path),
                    Some(Err(fault)) if fault.is_mismatch() => {
                        return Err(fault.into_error(peer.origin.clone()));
                    }
                    Some(Err(fault)) if fault.failure == Failure::Timeout => patience = time * 2,
                    Some(Err(_)) => sleep(10 * POLL).await,
                }
            }
            let ended = self.app.ended();
            if ended.is_none() && Instant::now() < deadline {
                sleep(POLL).await;
                continue;
            }
            let output = self.app.output(&self.secrets.redactor()).await;
            return Err(match ended {
                Some(status) => RunnerError::AppExited { status: status.to_string(), output },
                None => RunnerError::AppSilent {
                    place: named.map_or("any loopback port".to_owned(), |peer| peer.origin.clone()),
                    seconds: self.app.start_timeout().as_secs(),
                    output,
                },
            });
        }
    }

    fn opened_ports(&self) -> Vec<Arc<Peer>> {
        let mut addresses = self.app.listeners();
        if let Some(told) = self.app.told_port() {
            // A container's port belongs to no process of the app's, so it is tried unseen.
            addresses.retain(|address| address.port() == told);
            if addresses.is_empty() {
                addresses.push((std::net::Ipv4Addr::LOCALHOST, told).into());
            }
        }
        let peer =
            |address| self.scope.candidate(&parse_url(&format!("http://{address}")).ok()?).ok();
        addresses.into_iter().filter_map(peer).collect()
    }

    fn settle(&self, peer: Arc<Peer>, path: Arc<str>) -> Result<(), RunnerError> {
        let url = parse_url(&peer.origin)?;
        self.app.adopt_port(url.port_or_known_default().unwrap_or_default());
        if self.scope.peer(&url).is_err() {
            self.scope.admit(peer.clone());
        }
        self.set_base(Base { peer, path });
        Ok(())
    }

    /// A GET that only asks whether anything answers; none if no request is left.
    async fn ping(
        &self,
        peer: &Peer,
        path: &str,
        time: Duration,
    ) -> Option<Result<Response, Fault>> {
        let sender = Sender { common: Some(&self.common), ..Sender::default() };
        let request = Request::new("GET", path);
        let message = compose(peer, "", &request, sender).ok()?;
        self.pace.turn().await;
        if !self.meter.take() {
            return None;
        }
        peer.close_idle();
        let start = Instant::now();
        let result = peer.send(&message, Limits { time, body_bytes: 0 }, false).await;
        self.log(&self.call(&request), peer, &message, &result, start.elapsed());
        peer.close_idle();
        if result.is_ok() {
            self.health.answered(Some(&message));
        }
        Some(result)
    }

    /// How a request that the app used to answer fails now, if it does.
    async fn pulse(&self, peer: &Peer, time: Duration) -> Option<Failure> {
        let result = self.ping(peer, self.health.pulse.get()?, time).await?;
        result.err().map(|fault| fault.failure)
    }

    /// Whether the app no longer serves a request that it used to. It then counts as dead.
    pub async fn is_failing(&self) -> bool {
        let Some(Base { peer, .. }) = self.base() else { return false };
        let fails = peer.knock(KNOCK).await.is_err()
            || self.app.ended().is_some()
            || self.pulse(&peer, self.limits.time).await.is_some();
        if fails {
            self.health.set_down();
        }
        fails
    }

    /// What a failure means, given the epoch in which the request began and whether it had gone out before.
    pub async fn diagnose(&self, failure: Failure, epoch: u64, went_out: bool) -> Failure {
        if self.health.is_up_since(epoch) && self.has_died(failure).await {
            let _ = self.health.epoch.compare_exchange(epoch, epoch + 1, SeqCst, SeqCst);
        }
        match failure {
            _ if self.health.is_up_since(epoch) => failure,
            Failure::Timeout => failure,
            Failure::Unreachable if !went_out => failure,
            _ => Failure::Died,
        }
    }

    async fn has_died(&self, failure: Failure) -> bool {
        let Some(Base { peer, .. }) = self.base() else { return false };
        for pause in [Duration::ZERO, DYING] {
            sleep(pause).await;
            let refused =
                peer.knock(KNOCK).await.is_err_and(|fault| fault.failure == Failure::Unreachable);
            if refused || self.app.ended().is_some() {
                return true;
            }
        }
        if self.health.excused.load(SeqCst) {
            return false;
        }
        // A container's port stays open when the app in it is dead, and so does that of an app stuck for
        // good. Waiting to see the second is worth it only where a restart can cure it.
        let can_act = failure != Failure::Timeout || self.app.is_ours();
        if self.health.unanswered.fetch_add(1, SeqCst) % SILENCE != SILENCE - 1 || !can_act {
            return false;
        }
        let pulse = self.pulse(&peer, self.limits.time).await;
        pulse.is_some_and(|pulse| pulse != Failure::Timeout || self.app.is_ours())
            && self.health.unanswered.load(SeqCst) > 0
    }

    /// Restarts the app, or waits for one that is not ours. `named` says that the user gave its URL.
    pub async fn revive(&self, named: bool) -> Result<(), RunnerError> {
        let Base { peer, .. } = self.base().ok_or(RunnerError::NoTarget)?;
        peer.close_idle();
        if self.app.is_ours() {
            let mut tries = 0;
            loop {
                self.app.terminate().await;
                if self.is_over() {
                    return Err(self.why_over());
                }
                tries += 1;
                match self.launch(named.then_some(&peer)).await {
                    // Its port or a lock file may still be held.
                    Err(RunnerError::AppExited { .. }) if tries < 3 => sleep(20 * POLL).await,
                    other => return other,
                }
            }
        }
        let deadline = after(COMEBACK);
        while peer.knock(KNOCK).await.is_err() || self.pulse(&peer, KNOCK).await.is_some() {
            if Instant::now() >= deadline {
                let problem = format!(
                    "it stopped answering and did not come back within {} s",
                    COMEBACK.as_secs()
                );
                return Err(RunnerError::Unreachable { url: self.url(), problem });
            }
            sleep(8 * POLL).await;
        }
        Ok(())
    }
}
