//! A user's credentials, changed as a step says.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use http::HeaderValue;
use ring::hmac;
use serde_json::{Map, Value};
use shakedown_model::watch::SameSite;
use shakedown_model::{Forgery, Param, Request, wire};

use crate::redact::is_secret_cookie;
use crate::session::{Jar, Session, is_against_csrf, split_cookies};

const CHANGED_CHARACTERS: usize = 4;

/// The session with all the cookies that it would send, those that the scenario `picked_up` included,
/// where they can be changed and where no answer changes them.
pub(crate) fn flattened(session: &Session, picked_up: &Jar) -> Session {
    let cookies = [picked_up.all(), session.cookies.clone(), session.jar.all()].concat();
    Session { cookies, jar: Jar::default(), ..session.clone() }
}

/// None if the request would not carry that cookie.
pub(crate) fn with_cookie(
    session: &Session,
    picked_up: &Jar,
    request: &Request,
    cookie: Param,
) -> Option<Session> {
    let mut session = flattened(session, picked_up);
    session.cookies.iter().chain(&request.cookies).find(|own| own.name == cookie.name)?;
    session.cookies.extend(split_cookies(&wire::cookies(&[cookie])));
    Some(session)
}

/// None if no credential can be so forged. Those that cannot are left out, or the app could rightly
/// accept the request for their sake.
pub(crate) fn forged(session: &Session, picked_up: &Jar, forgery: &Forgery) -> Option<Session> {
    let mut session = flattened(session, picked_up);
    let token = session.token.take();
    let mut changed = false;
    let mut change = |text: &mut String| {
        let new = forge_credential(text, token.as_deref(), forgery);
        changed |= new.is_some();
        new.map(|new| *text = new).is_some()
    };
    for (name, value) in &session.headers.clone() {
        if value.is_sensitive() && !is_against_csrf(name.as_str()) {
            let mut text = String::from_utf8_lossy(value.as_bytes()).into_owned();
            session.headers.remove(name);
            if change(&mut text) {
                let mut value = HeaderValue::try_from(text).ok()?;
                value.set_sensitive(true);
                session.headers.insert(name, value);
            }
        }
    }
    session.query.take_if(|param| !change(&mut param.value));
    session.cookies.retain_mut(|Param { name, value, .. }| {
        let is_credential = is_secret_cookie(name, value) || token.as_ref() == Some(value);
        !is_credential || is_against_csrf(name) || change(value)
    });
    changed.then_some(session)
}

/// None if the login form came with no cookie.
pub(crate) fn before_login(session: &Session) -> Option<Session> {
    let jar = Some(session.before_login.clone()).filter(|jar| !jar.is_empty())?;
    Some(Session { user: session.user.clone(), jar, ..Session::default() })
}

pub(crate) fn cross_site(session: &Session, picked_up: &Jar, request: &Request) -> Session {
    let held = [session.jar.held(), picked_up.held()].concat();
    let stays_home = |name: &str| {
        held.iter().filter(|own| own.name == name).any(|own| match own.same_site {
            Some(SameSite::Strict) => true,
            Some(SameSite::Lax) => !request.is_safe(),
            None => false,
        })
    };
    let mut cookies = flattened(session, picked_up).cookies;
    cookies.retain(|cookie| !stays_home(&cookie.name));
    Session { user: session.user.clone(), cookies, cross_site: true, ..Session::default() }
}

/// The HMAC that a JWT's header names, if it names one.
fn algorithm(header: &str) -> Option<hmac::Algorithm> {
    match members(header)?.get("alg")?.as_str()? {
        "HS256" => Some(hmac::HMAC_SHA256),
        "HS384" => Some(hmac::HMAC_SHA384),
        "HS512" => Some(hmac::HMAC_SHA512),
        _ => None,
    }
}

fn signed(header: &str, claims: &str, key: &str) -> Option<String> {
    let content = format!("{header}.{claims}");
    let tag = hmac::sign(&hmac::Key::new(algorithm(header)?, key.as_bytes()), content.as_bytes());
    Some(format!("{content}.{}", URL_SAFE_NO_PAD.encode(tag)))
}

pub(crate) fn is_signed_with(jwt: &str, key: &str) -> bool {
    let [header, claims, _] = Vec::from_iter(jwt.split('.'))[..] else { return false };
    signed(header, claims, key).is_some_and(|own| own == jwt.trim_end_matches('='))
}

/// Keeps what stands around the token, such as `Bearer ` or a cookie's quotes.
fn forge_credential(text: &str, known: Option<&str>, forgery: &Forgery) -> Option<String> {
    // A changed Basic header is a wrong password, which could lock the user out.
    if text.get(..6).is_some_and(|scheme| scheme.eq_ignore_ascii_case("basic ")) {
        return None;
    }
    let last_word = text.rsplit(' ').next().map(|word| word.trim_matches('"'));
    let token = known.filter(|token| text.contains(token)).or(last_word)?;
    let (before, after) = text.rsplit_once(token)?;
    Some([before, &forge(token, forgery)?, after].concat())
}

fn forge(token: &str, forgery: &Forgery) -> Option<String> {
    let forged = match (forgery, &Vec::from_iter(token.split('.'))[..]) {
        (Forgery::Signature, [kept @ .., last]) => [kept, &[&garbled(last)]].concat().join("."),
        (Forgery::Unsigned, [header, claims, _]) => {
            format!("{}.{claims}.", with_member(header, "alg", "none".into())?)
        }
        (Forgery::Claim { name, value }, [header, claims, signature]) => {
            format!("{header}.{}.{signature}", with_member(claims, name, value.clone())?)
        }
        (Forgery::Signed { key }, [header, claims, _]) => {
            let header = match algorithm(header) {
                Some(_) => (*header).to_owned(),
                None => with_member(header, "alg", "HS256".into())?,
            };
            signed(&header, &with_member(claims, "forged", true.into())?, key)?
        }
        _ => return None,
    };
    (forged != token).then_some(forged)
}

fn members(part: &str) -> Option<Map<String, Value>> {
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(part.trim_end_matches('=')).ok()?).ok()
}

/// None if the part is not that of a JWT, or has this member already.
fn with_member(part: &str, name: &str, value: Value) -> Option<String> {
    let mut members = members(part)?;
    let old = members.insert(name.to_owned(), value.clone());
    (old != Some(value)).then(|| URL_SAFE_NO_PAD.encode(Value::Object(members).to_string()))
}

/// Changes characters in the middle, since decoders ignore bits of the last one. Hex stays hex, and
/// escapes stay whole.
fn garbled(text: &str) -> String {
    let mut chars: Vec<char> = text.chars().collect();
    let in_escape = |index: usize| chars[index.saturating_sub(2)..index].contains(&'%');
    let places = (chars.len().saturating_sub(1) / 2..chars.len())
        .filter(|index| chars[*index].is_ascii_alphanumeric() && !in_escape(*index));
    for index in Vec::from_iter(places.take(CHANGED_CHARACTERS)) {
        chars[index] = match chars[index] {
            '1' => '2',
            'a' => 'b',
            'A' => 'B',
            other if other.is_ascii_digit() => '1',
            other if other.is_ascii_lowercase() => 'a',
            _ => 'A',
        };
    }
    chars.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use shakedown_model::access::TokenUse;

    use super::*;

    fn jwt(header: &str, claims: &str, signature: &str) -> String {
        format!("{}.{}.{signature}", URL_SAFE_NO_PAD.encode(header), URL_SAFE_NO_PAD.encode(claims))
    }

    #[test]
    fn each_forgery_changes_its_part_alone() {
        let (header, claims) = (r#"{"alg":"HS256","kid":"k"}"#, r#"{"sub":"al","exp":9}"#);
        let token = jwt(header, claims, "0123456789");
        let claim = |value: u8| Forgery::Claim { name: "exp".into(), value: value.into() };
        for (forgery, expected) in [
            (Forgery::Signature, Some(jwt(header, claims, "0123111189"))),
            (Forgery::Unsigned, Some(jwt(r#"{"alg":"none","kid":"k"}"#, claims, ""))),
            (claim(1), Some(jwt(header, r#"{"sub":"al","exp":1}"#, "0123456789"))),
            (claim(9), None),
        ] {
            assert_eq!(forge(&token, &forgery), expected);
        }
        assert_eq!(forge("ab%2Fcd", &Forgery::Signature).unwrap(), "ab%2Faa");
        assert_eq!(forge("a.b.c", &Forgery::Unsigned), None);
        assert_eq!(forge_credential("Basic YTpi", None, &Forgery::Signature), None);
    }

    #[test]
    fn no_intact_credential_goes_along() {
        let mut session = Session::default();
        session.add_token(&jwt("{}", "{}", "sig"), &TokenUse::default()).unwrap();
        let cookies = "sid=0123456789abcdef; lang=en; csrftoken=0123456789abcdef";
        session.add_header("cookie", cookies, true).unwrap();
        let cookies =
            |forgery| wire::cookies(&forged(&session, &Jar::default(), &forgery).unwrap().cookies);
        assert_eq!(cookies(Forgery::Unsigned), "lang=en; csrftoken=0123456789abcdef");
        assert!(cookies(Forgery::Signature).starts_with("sid=0123456111bbcdef; lang=en"));
    }
}
