//! Asks a real service what it answers to one of the app's calls.

use shakedown_model::access::is_secret_name;
use shakedown_model::{Body, Content, Param, Reply, UpstreamCall};

use crate::compose::{Sender, compose};
use crate::context::Context;
use crate::scope::parse_url;

/// They belong to one connection or to one moment.
const NOT_REPEATED: [&str; 9] = [
    "host",
    "connection",
    "content-length",
    "transfer-encoding",
    "accept-encoding",
    "content-encoding",
    "upgrade",
    "proxy-connection",
    "date",
];

impl Context {
    pub async fn harvest(&self, call: &UpstreamCall) -> Option<Reply> {
        let origins = self.target.origins.iter().find(|own| own.upstream == call.upstream)?;
        let mut request = call.request.clone();
        let is_allowed = request.is_safe() || origins.methods.contains(&request.method);
        let url = parse_url(origins.harvest.as_ref().filter(|_| is_allowed)?).ok()?;
        let peer = self.link.scope.candidate(&url).ok()?;
        let is_kept = |name: &str| !NOT_REPEATED.iter().any(|own| own.eq_ignore_ascii_case(name));
        request.headers.retain(|own| is_kept(&own.name));
        // The answer may repeat the app's keys.
        for own in
            request.headers.iter().chain(&request.query).filter(|own| is_secret_name(&own.name))
        {
            own.value.rsplit(' ').take(1).for_each(|secret| self.link.secrets.keep(secret));
        }
        let message =
            compose(&peer, url.path().trim_end_matches('/'), &request, Sender::default()).ok()?;
        let answer = match peer.send(&message, self.link.limits, false).await {
            Ok(answer) => answer,
            Err(fault) => {
                let error = fault.into_error(peer.origin.clone());
                self.link
                    .options
                    .events
                    .warn(format!("Nothing was harvested for {}: {error}", call.upstream));
                return None;
            }
        };
        let is_stored = |name: &str| {
            is_kept(name)
                && !is_secret_name(name)
                && !["set-cookie", "content-type"].contains(&name)
        };
        let headers = answer.headers.iter().filter(|(name, _)| is_stored(name));
        let body = Body {
            media_type: answer.header("content-type").unwrap_or_default().into(),
            content: answer.json().map_or_else(
                || Content::Text(answer.text().into()),
                |own| Content::Json(own.clone()),
            ),
        };
        let headers = headers.map(|(name, value)| Param::new(name, value)).collect();
        Some(Reply { status: answer.status, headers, body: Some(body) })
            .filter(|_| !answer.truncated)
    }
}
