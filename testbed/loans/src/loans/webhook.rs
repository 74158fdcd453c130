//! The user's webhook setting.

use serde_json::{Value, json};
use url::{Host, Position, Url};

use super::Loans;
use crate::flaws::WEBHOOK_PING;
use crate::web::MAX_ROWS;
use crate::web::call::{Call, TEXT};
use crate::web::client::{Peer, TIME_LIMIT};
use crate::web::reply::{Outcome, Refusal, ok};

impl Loans {
    pub(super) fn webhook(&self, call: &Call) -> Outcome {
        let user = self.tokens.session(call)?.user;
        ok(json!({ "url": self.store().webhooks.get(&user) }))
    }

    /// Only the flaw ever contacts a URL, and then only one on loopback.
    pub(super) async fn set_webhook(&self, call: &Call) -> Outcome {
        let user = self.tokens.session(call)?.user;
        let body = call.json()?;
        let text = body.text("url", TEXT)?;
        let refusal = || Refusal::invalid("url must be an HTTPS URL with a public name");
        let url = Url::parse(text).map_err(|_| refusal())?;
        if self.flaws.has(&WEBHOOK_PING)
            && let Some(peer) = Peer::at(&url.origin().ascii_serialization())
        {
            let line = format!("GET {}", &url[Position::BeforePath..Position::AfterQuery]);
            // The setting is kept whether or not anyone answers.
            let _ = peer.send(peer.request(&line, None), &Value::Null, TIME_LIMIT).await;
        } else if !is_public(&url) {
            return Err(refusal());
        }
        let mut store = self.store();
        if store.webhooks.len() >= MAX_ROWS && !store.webhooks.contains_key(&user) {
            return Err(Refusal::too_many());
        }
        store.webhooks.insert(user, text.to_owned());
        ok(json!({ "url": text }))
    }
}

fn is_public(url: &Url) -> bool {
    let Some(Host::Domain(name)) = url.host() else { return false };
    let ending = name.trim_end_matches('.').rsplit_once('.');
    url.scheme() == "https" && ending.is_some_and(|(_, last)| last != "localhost")
}
