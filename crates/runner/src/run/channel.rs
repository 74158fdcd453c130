//! Steps that reach the app otherwise than as configured: over plain HTTP, or with another TLS client.

use std::sync::Arc;
use std::time::Instant;

use shakedown_model::{Channel, Failure, Outcome, Skip, StepTrace};

use super::Run;
use crate::context::Context;
use crate::http::Peer;
use crate::scope::parse_url;

impl Context {
    /// Whom a step on this channel talks to, if not the app's usual peer; or what the channel needs.
    pub fn peer_for(&self, channel: Channel) -> Result<Option<Arc<Peer>>, Skip> {
        if channel == Channel::Usual {
            return Ok(None);
        }
        let needs = |what: &str| Skip::Unavailable(format!("it needs {what}"));
        let (link, tls) = (&self.link, &self.target.tls);
        let base = link.base().filter(|base| base.peer.is_secure());
        let origin = &base.ok_or_else(|| needs("an https URL"))?.peer.origin;
        let peer = match channel {
            Channel::Usual | Channel::WeakCiphers => return Ok(None),
            Channel::Plain => {
                let url = tls.plain_url.as_ref().ok_or_else(|| needs("tls.plain_url"))?;
                parse_url(&link.app.fill_port(url)).and_then(|url| link.scope.peer(&url))
            }
            Channel::NoCertificate => {
                tls.client_certificate.as_ref().ok_or_else(|| needs("tls.client_certificate"))?;
                link.scope.peer_showing(origin, None)
            }
            Channel::ExpiredCertificate => {
                let expired = tls.expired_certificate.as_deref();
                let expired = expired.ok_or_else(|| needs("tls.expired_certificate"))?;
                link.scope.peer_showing(origin, Some(expired))
            }
        };
        peer.map(Some).map_err(|error| self.skip_for(&error))
    }
}

impl Run<'_> {
    /// No request follows: this client could not speak the ciphers that it offers.
    pub(super) async fn offer_weak_ciphers(&self) -> StepTrace {
        let link = &self.context.link;
        if let Err(skip) = self.context.peer_for(Channel::WeakCiphers) {
            return StepTrace::new(Outcome::Skipped(skip));
        }
        link.pace.turn().await;
        let Some(base) = link.base().filter(|_| !link.is_over() && link.meter.take()) else {
            return StepTrace::new(Outcome::Skipped(Skip::Stopped));
        };
        let start = Instant::now();
        let chosen = base.peer.weak_cipher(link.limits.time).await;
        let mut step = StepTrace::new(Outcome::Failed(Failure::Unreachable));
        if let Ok(cipher) = chosen {
            (step.outcome, step.watched.weak_cipher) = (Outcome::Done, cipher);
        }
        StepTrace { elapsed: start.elapsed(), ..step }
    }
}
