//! Postman's authorization settings, as the headers and query parameters that it would send.

use serde_json::Value;
use shakedown_model::{pointer, text};

use super::pairs;
use super::variables::Variables;
use crate::address;
use crate::collect::Collector;

pub(super) enum Credential {
    Header(String, String),
    Query(String, String),
}

pub(super) fn credential(
    auth: &Value,
    variables: &mut Variables,
    out: &mut Collector<'_>,
) -> Option<Credential> {
    let kind = auth["type"].as_str()?;
    // Version 2.1 lists the settings as pairs, and 2.0 as the members of an object.
    let mut setting = |name: &str| {
        let value = match &auth[kind] {
            list @ Value::Array(_) => {
                pairs(list).find(|(key, _)| key == name).map(|(_, value)| value)
            }
            object => object.get(name).map(pointer::plain),
        };
        value.map(|value| variables.fill(&value)).filter(|value| !value.is_empty())
    };
    let authorization = |value| Some(Credential::Header("Authorization".to_owned(), value));
    match kind {
        "noauth" => None,
        "bearer" => authorization(format!("Bearer {}", setting("token")?)),
        "basic" => authorization(address::basic(
            &setting("username").unwrap_or_default(),
            &setting("password").unwrap_or_default(),
        )),
        "apikey" => {
            let (name, value) = (setting("key")?, setting("value").unwrap_or_default());
            let in_query = setting("in").is_some_and(|place| place == "query");
            Some(if in_query {
                Credential::Query(name, value)
            } else {
                Credential::Header(name, value)
            })
        }
        "oauth2" if setting("accessToken").is_some() => {
            let token = setting("accessToken")?;
            if setting("addTokenTo").is_some_and(|place| place == "queryParams") {
                return Some(Credential::Query("access_token".to_owned(), token));
            }
            authorization(format!(
                "{} {token}",
                setting("headerPrefix").as_deref().unwrap_or("Bearer").trim()
            ))
        }
        other => {
            let kind = text::clip(other, 40);
            out.note(format!(
                "Postman computes {} authorization as it sends, so those requests have none; set up [login] for them.",
                text::inert(&kind)
            ));
            None
        }
    }
}
