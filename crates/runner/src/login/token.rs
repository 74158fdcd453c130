//! Reading the answer to a login: its token, how long that lasts, and what went wrong.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::Value;
use shakedown_model::access::TokenSource;
use shakedown_model::{Response, Slot, pointer, text};

use crate::error::Said;
use crate::redact::Redactor;

/// Names of members that hold a token, best first.
const MEMBERS: [&str; 11] = [
    "accesstoken",
    "token",
    "authtoken",
    "jwt",
    "bearertoken",
    "access",
    "sessiontoken",
    "idtoken",
    "authorization",
    "apikey",
    "key",
];
const HEADERS: [&str; 7] = [
    "authorization",
    "x-auth-token",
    "x-access-token",
    "x-subject-token",
    "access-token",
    "x-token",
    "token",
];

pub fn read(response: &Response, source: &TokenSource) -> Option<String> {
    let token = match (source, response.json()) {
        (TokenSource::Header(name), _) => response.header(name)?.to_owned(),
        (TokenSource::Json(at), None) if at.is_empty() => response.text().into_owned(),
        (TokenSource::Json(at), json) => pointer::plain(
            json?.pointer(at).filter(|value| value.is_string() || value.is_number())?,
        ),
    };
    Some(token.trim().to_owned())
        .filter(|token| !token.is_empty() && !token.contains(char::is_control))
}

/// Where an answer seems to hold its token.
pub fn locate(response: &Response) -> Option<TokenSource> {
    let mut members = Vec::new();
    if let Some(json) = response.json() {
        pointer::walk(json, &mut |at, value| {
            let rank = value.as_str().and_then(|token| rank(at, token));
            members.extend(rank.map(|rank| (rank, at.matches('/').count(), at.to_owned())));
        });
    }
    let body = response.text();
    let word = body.trim().trim_matches('"');
    let is_bare = word.len() >= 16
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.~+/=|:".contains(c));
    let in_header = HEADERS
        .into_iter()
        .find(|name| response.header(name).is_some_and(|value| !value.is_empty()));
    members
        .into_iter()
        .min()
        .map(|(.., at)| TokenSource::Json(at))
        .or(in_header.map(|name| TokenSource::Header(name.to_owned())))
        .or(is_bare.then(|| TokenSource::Json(String::new())))
}

fn rank(at: &str, token: &str) -> Option<usize> {
    let path = text::words(at).concat();
    let other_purpose =
        ["refresh", "csrf", "xsrf", "captcha", "error"].iter().any(|word| path.contains(word));
    let bare = token.strip_prefix("Bearer ").unwrap_or(token);
    if other_purpose || bare.is_empty() || bare.contains(' ') {
        return None;
    }
    let name = text::words(&Slot::Json(at.to_owned()).name()).concat();
    let vague = matches!(name.as_str(), "key" | "access") && bare.len() < 16;
    let by_shape =
        path.ends_with("token") || path.ends_with("tokenvalue") || claims(bare).is_some();
    MEMBERS.iter().position(|known| *known == name && !vague).or(by_shape.then_some(MEMBERS.len()))
}

/// The claims of a JWT, unverified.
pub fn claims(token: &str) -> Option<Value> {
    let payload = URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?.trim_end_matches('=')).ok()?;
    serde_json::from_slice(&payload).ok().filter(Value::is_object)
}

pub(super) fn lifetime(token: &str, answer: Option<&Value>) -> Option<Duration> {
    let from_claims = || {
        let claims = claims(token)?;
        // Counted from the token's own start where it has one, so that the clocks need not agree.
        let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_secs_f64();
        Some(
            claims.get("exp")?.as_f64()? - claims.get("iat").and_then(Value::as_f64).unwrap_or(now),
        )
    };
    let seconds = answer.and_then(|json| json.get("expires_in")?.as_f64()).or_else(from_claims)?;
    Duration::try_from_secs_f64(seconds).ok().filter(|span| span.as_secs() >= 1)
}

/// Whether a JSON answer says of itself that the login failed.
pub fn reports_failure(response: &Response) -> bool {
    let Some(Value::Object(members)) = response.json() else { return false };
    members.iter().any(|(key, value)| match (key.as_str(), value) {
        ("success" | "ok" | "authenticated", value) => *value == false,
        ("status" | "result", Value::String(status)) => {
            status.starts_with("fail") || status == "error"
        }
        ("error", Value::String(error)) => !error.is_empty(),
        ("error", error) => error.is_object() || *error == true,
        _ => false,
    })
}

/// The answer's own words. Never the whole body, which may hold a token in an unexpected place.
pub(crate) fn said(response: &Response, redactor: &Redactor) -> Said {
    let mut message = None;
    if let Some(json) = response.json() {
        for wanted in [
            "error_description",
            "message",
            "detail",
            "msg",
            "error",
            "errors",
            "non_field_errors",
            "title",
        ] {
            pointer::walk(json, &mut |at, value| {
                if message.is_none() && Slot::Json(at.to_owned()).name() == wanted {
                    message = value.as_str().map(str::to_owned);
                }
            });
        }
    } else if response.status >= 400
        && response.media_type().is_some_and(|kind| kind == "text/plain")
    {
        message = response.text().lines().next().map(str::to_owned);
    }
    Said(
        text::inert(&text::clip(&redactor.evidence(message.unwrap_or_default().trim()), 160))
            .into_owned(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(body: &str) -> Option<String> {
        let response = Response::new(200, Vec::new(), body.to_owned());
        read(&response, &locate(&response)?)
    }

    #[test]
    fn the_access_token_is_found_among_others() {
        for body in [
            r#"{"refresh_token": "r", "token_type": "bearer", "id_token": "i", "access_token": "right"}"#,
            r#"{"csrfToken": "c", "data": {"user": {"token": "right"}}}"#,
            r#"{"tokens": {"refresh": {"token": "r"}, "access": {"token": "right"}}}"#,
            r#"{"key": "k", "userToken": "right"}"#,
        ] {
            assert_eq!(found(body).as_deref(), Some("right"), "{body}");
        }
        assert_eq!(found("0123456789abcdef\n").as_deref(), Some("0123456789abcdef"));
        assert_eq!(found(r#"{"message": "Wrong password", "token": null}"#), None);
        assert_eq!(found("Wrong name or password"), None);
    }

    #[test]
    fn a_lifetime_comes_from_the_answer_or_the_claims() {
        let token = format!("e30.{}.s", URL_SAFE_NO_PAD.encode(r#"{"iat": 100, "exp": 160}"#));
        assert_eq!(lifetime(&token, None), Some(Duration::from_secs(60)));
        assert_eq!(
            lifetime("t", Some(&serde_json::json!({"expires_in": 5}))),
            Some(Duration::from_secs(5))
        );
        assert_eq!(lifetime("t", Some(&serde_json::json!({"expires_in": -1}))), None);
    }
}
