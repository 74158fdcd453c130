//! Tells which specification a file follows, or what else it is.

use shakedown_model::{pointer, text};

use crate::error::Problem;
use crate::source::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Version {
    V2,
    V30,
    /// Also 3.2, which only adds to it.
    V31,
}

pub(super) fn of(root: &Node<'_>) -> Result<Version, Problem> {
    let field = ["openapi", "swagger", "swaggerVersion"].iter().find_map(|key| root.get(key));
    let Some(field) = field else { return Err(other_format(root)) };
    let version =
        text::clip(&field.text().unwrap_or_else(|| field.value.to_string()), 40).into_owned();
    let mut numbers = version.trim().trim_start_matches('v').split(['.', '-']);
    match (numbers.next(), numbers.next()) {
        (Some("1"), _) if !root.has("openapi") => Err(Problem::OldSwagger(version)),
        (Some("2"), None | Some("0")) => Ok(Version::V2),
        (Some("3"), None | Some("0")) => Ok(Version::V30),
        (Some("3"), Some("1" | "2")) => Ok(Version::V31),
        _ => Err(Problem::Version { version, line: field.place().line }),
    }
}

fn other_format(root: &Node<'_>) -> Problem {
    let has = |at: &str| root.value.pointer(at).is_some();
    let is_raml = has("/baseUri") && has("/title");
    if has("/info/_postman_id") || (has("/info") && has("/item")) || has("/collection/item") {
        Problem::Postman
    } else if has("/log/entries") {
        Problem::Har
    } else if has("/asyncapi") {
        Problem::OtherFormat("an AsyncAPI document")
    } else if has("/data/__schema") || has("/__schema") {
        Problem::OtherFormat("a GraphQL schema")
    } else if is_raml {
        Problem::OtherFormat("a RAML document")
    } else {
        Problem::NoVersion { start: text::clip(&pointer::plain(root.value), 80).into_owned() }
    }
}
