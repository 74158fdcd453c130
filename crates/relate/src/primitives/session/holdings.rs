//! The members of `User` that tell what a login gives.

use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::Value as Json;
use shakedown_model::{HeldCookie, LoginKind, pointer};
use shakedown_runner::Holdings;
use shakedown_runner::recognize::claims;

use crate::host::*;

pub(super) async fn of(cx: &Cx<'_>, user: &User) -> Result<Holdings, Fault> {
    let holdings = cx.runner().holdings(&user.name).await;
    holdings.ok_or_else(|| Fault::Skip("it needs a configured user who can log in".into()))
}

pub(super) async fn member(cx: &Cx<'_>, member: &str, args: &Args<'_>) -> Native {
    let held = async || of(cx, args.get(0)?).await;
    let kind = || {
        let (access, name) = (&cx.world.access, &args.get::<User>(0)?.name);
        Ok::<_, Fault>(access.user(name).and_then(|own| access.login_of(own)).map(|own| own.kind))
    };
    match member {
        "logsIn" => give(!matches!(kind()?, None | Some(LoginKind::Basic | LoginKind::Header))),
        "sendsPassword" => give(kind()? == Some(LoginKind::Basic)),
        "hasJwt" => give(held().await?.claims.is_some()),
        "isStateless" => {
            let held = held().await?;
            let values = Vec::from_iter(credentials(&held).map(|own| own.value.as_str()));
            let by_token = if held.has_token { held.claims.is_some() } else { !values.is_empty() };
            give(by_token && values.into_iter().all(holds_its_session))
        }
        "hasSessionCookie" => give(credentials(&held().await?).next().is_some()),
        "hadCookieBeforeLogin" => {
            give(held().await?.before_login.iter().any(|own| own.is_credential))
        }
        "lifetime" => give(lifetime(&held().await?).unwrap_or(0)),
        "tokenGiven" => give(held().await?.login.and_then(|login| login.gives_token).map(Sign)),
        "claim" => {
            let name = args.text(1)?;
            give(held().await?.claims.and_then(|claims| claims.get(name).map(pointer::plain)))
        }
        "signingKeyAmong" => {
            let held = held().await?;
            give(args.texts(1)?.into_iter().find(|key| held.is_signed_with(key)))
        }
        _ => Err(Fault::Unknown),
    }
}

fn credentials(held: &Holdings) -> impl Iterator<Item = &HeldCookie> {
    held.cookies.iter().filter(|cookie| cookie.is_credential)
}

/// A JSON Web Token, or the signed or sealed session of Flask, Django, Starlette, Rails or iron-session.
fn holds_its_session(cookie: &str) -> bool {
    let cookie = cookie.trim_matches('"');
    let is_signed_json = ["eyJ", ".eJ"].iter().any(|start| cookie.starts_with(start))
        && cookie.matches(['.', ':']).count() >= 2;
    let is_sealed = cookie.len() > 100 && cookie.contains("--") || cookie.starts_with("Fe26.");
    claims(cookie).is_some() || is_signed_json || is_sealed
}

/// From the token's own start where it names one, so that the clocks need not agree.
fn seconds_of(claims: &Json) -> Option<i64> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_secs_f64();
    let start = claims.get("iat").and_then(Json::as_f64).unwrap_or(now);
    Some((claims.get("exp")?.as_f64()? - start) as i64)
}

fn lifetime(held: &Holdings) -> Option<i64> {
    let of_cookie = |cookie: &HeldCookie| {
        claims(&cookie.value).as_ref().and_then(seconds_of).or(cookie.seconds_left)
    };
    let of_token = held.has_token.then(|| held.claims.as_ref().and_then(seconds_of));
    let spans: Option<Vec<i64>> = credentials(held).map(of_cookie).chain(of_token).collect();
    // Rounded up to a minute, since a cookie's time is counted from now.
    spans?.into_iter().max().map(|seconds| seconds.saturating_add(59) / 60 * 60)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signed_session_is_told_from_a_signed_id() {
        assert!(holds_its_session("eyJ1aWQiOjJ9.aU1x2w.c2lnbmF0dXJl"));
        assert!(holds_its_session(".eJyrVirNTFGyMqoFABEaAyg:1vYx2w:c2lnbmF0dXJl"));
        assert!(
            !holds_its_session("s%3Aq8XnV0c1.c2lnbmF0dXJl") && !holds_its_session("5f1c9a77e0")
        );
    }
}
