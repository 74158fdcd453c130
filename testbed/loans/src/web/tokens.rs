//! HS256 JSON Web Tokens. Each service has a fixed key of its own, so its tokens outlive a restart.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::UNIX_EPOCH;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::hmac;
use serde_json::{Value, json};

use super::call::Call;
use super::reply::{Outcome, Refusal, no_content, ok};
use super::{lock, nonce};

pub struct Tokens {
    key: hmac::Key,
    lifetime_seconds: u64,
    /// The expiry and id of each token that was logged out, until it expires.
    revoked: Mutex<BTreeSet<(u64, String)>>,
}

pub struct Session {
    pub user: String,
    /// The token with which the service acts for the user at another service; may be empty.
    pub delegated: String,
    expiry_and_id: (u64, String),
}

/// The checks that a planted flaw leaves out.
#[derive(Clone, Copy, Default)]
pub struct Laxity {
    pub accept_unsigned: bool,
    pub ignore_logout: bool,
}

impl Tokens {
    pub fn new(key: &str, lifetime_seconds: u64) -> Self {
        let key = hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes());
        Self { key, lifetime_seconds, revoked: Mutex::default() }
    }

    /// The answer to a successful login.
    pub fn grant(&self, user: &str, delegated: Option<&str>) -> Outcome {
        let mut claims =
            json!({ "sub": user, "jti": nonce(), "exp": now() + self.lifetime_seconds });
        if let Some(token) = delegated {
            claims["delegated"] = token.into();
        }
        let parts = [json!({ "alg": "HS256", "typ": "JWT" }), claims];
        let signed = parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let signature = URL_SAFE_NO_PAD.encode(hmac::sign(&self.key, signed.as_bytes()));
        ok(json!({
            "access_token": format!("{signed}.{signature}"),
            "token_type": "Bearer",
            "expires_in": self.lifetime_seconds,
        }))
    }

    pub fn session(&self, call: &Call) -> Result<Session, Refusal> {
        self.lax_session(call, Laxity::default())
    }

    pub fn lax_session(&self, call: &Call, laxity: Laxity) -> Result<Session, Refusal> {
        call.bearer().and_then(|token| self.read(token, laxity)).ok_or_else(Refusal::unauthorized)
    }

    pub fn log_out(&self, call: &Call) -> Outcome {
        let session = self.session(call)?;
        let mut revoked = lock(&self.revoked);
        while revoked.first().is_some_and(|(expiry, _)| *expiry < now()) {
            revoked.pop_first();
        }
        revoked.insert(session.expiry_and_id);
        no_content()
    }

    fn read(&self, token: &str, laxity: Laxity) -> Option<Session> {
        let (signed, signature) = token.rsplit_once('.')?;
        let (header, claims) = signed.split_once('.')?;
        let (header, claims) = (decode(header)?, decode(claims)?);
        if !(laxity.accept_unsigned && header["alg"].as_str()?.eq_ignore_ascii_case("none")) {
            let signature = URL_SAFE_NO_PAD.decode(signature).ok()?;
            hmac::verify(&self.key, signed.as_bytes(), &signature).ok()?;
        }
        let expiry = claims["exp"].as_u64().filter(|&expiry| expiry > now())?;
        let expiry_and_id = (expiry, claims["jti"].as_str()?.to_owned());
        if !laxity.ignore_logout && lock(&self.revoked).contains(&expiry_and_id) {
            return None;
        }
        let delegated = claims["delegated"].as_str().unwrap_or_default().to_owned();
        Some(Session { user: claims["sub"].as_str()?.to_owned(), delegated, expiry_and_id })
    }
}

fn decode(part: &str) -> Option<Value> {
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(part).ok()?).ok()
}

fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
