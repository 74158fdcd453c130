//! A Postman request, with its variables filled in, and its saved answer.

use std::collections::HashMap;

use serde_json::Value;
use shakedown_model::{Param, Request, Response, pointer};

use super::auth::{self, Credential};
use super::variables::{self, Variables};
use super::{body, enabled, pairs};
use crate::address::Address;
use crate::collect::Collector;
use crate::json::{self, items, string};
use crate::{Reason, message};

/// The origin and the request. `source` is an object, or just a URL.
pub(super) fn request(
    source: &Value,
    auth: &Value,
    variables: &mut Variables,
    out: &mut Collector<'_>,
) -> Result<(String, Request), Reason> {
    let address = address(if source.is_string() { source } else { &source["url"] }, variables)?;
    let mut headers: Vec<_> = headers(&source["header"])
        .iter()
        .map(|(name, value)| (variables.fill(name), variables.fill(value)))
        .collect();
    let mut query = None;
    match auth::credential(auth, variables, out) {
        Some(Credential::Header(name, value)) => {
            headers.retain(|(own, _)| !own.eq_ignore_ascii_case(&name));
            headers.push((name, value));
        }
        Some(Credential::Query(name, value)) => query = Some(Param::new(name, value)),
        None => {}
    }
    address.authorize(&mut headers);
    let method =
        variables.fill(source["method"].as_str().unwrap_or("GET")).trim().to_ascii_uppercase();
    let mut request = message::request(&method, &address.target, &headers, &[]);
    request.query.extend(query);
    request.body =
        body::body(&source["body"], message::header(&headers, "content-type"), variables, out);
    if variables.overflowed() { Err(Reason::TooLarge) } else { Ok((address.origin, request)) }
}

/// The first saved answer that is a success, or else the first.
pub(super) fn example(list: &Value) -> Option<Response> {
    let examples =
        items(list).iter().filter_map(|example| Some((json::status(&example["code"])?, example)));
    let (status, example) = examples.min_by_key(|(status, _)| *status >= 400)?;
    let mut headers = headers(&example["header"]);
    if example["_postman_previewlanguage"] == "json" {
        message::add_header(&mut headers, "content-type", "application/json");
    }
    let media_type = message::header(&headers, "content-type").unwrap_or_default();
    let body = message::encoded_text(&pointer::plain(&example["body"]), media_type);
    Some(message::decoded_response(status, headers, body))
}

/// Headers are a list of pairs, a list of lines, or one text.
fn headers(source: &Value) -> Vec<(String, String)> {
    let texts = items(source).iter().chain([source]).filter_map(Value::as_str);
    let lines = texts
        .flat_map(str::lines)
        .filter(|line| !line.starts_with("//"))
        .filter_map(|line| line.split_once(':'));
    lines
        .map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()))
        .chain(pairs(source))
        .collect()
}

fn address(url: &Value, variables: &mut Variables) -> Result<Address, Reason> {
    let written = written(url);
    let written = written.trim();
    // A base URL that is defined but left empty is as good as missing.
    let text = match variables::first_variable(written) {
        Some(("", name, rest)) if variables.get(name) == Some("") && rest.starts_with('/') => {
            variables.miss(name);
            format!("{{{{{name}}}}}{}", variables.fill(rest))
        }
        _ => variables.fill(written),
    };
    let (scheme, rest) = text
        .split_once("://")
        .filter(|(scheme, _)| !scheme.contains(['/', '?']))
        .unwrap_or(("http", &text));
    let scheme = if scheme.contains("{{") { "http" } else { scheme };
    let (authority, target) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let host = authority.rsplit('@').next().unwrap_or_default();
    let mut address = match variables::first_variable(host) {
        _ if variables::is_stand_in(host) => return Err(Reason::ComputedUrl),
        Some((_, name, after)) => {
            let label = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
            // In `{{base}}users`, the variable ends with the slash.
            let slash = if after.starts_with(char::is_alphanumeric) {
                format!("/{after}")
            } else {
                String::new()
            };
            Address::parse(&format!("http://{label}.invalid{slash}{target}"))?
        }
        None => Address::parse(&format!("{scheme}://{authority}{target}"))?,
    };
    address.target =
        with_path_variables(&address.target, &pairs(&url["variable"]).collect(), variables);
    Ok(address)
}

/// The URL as one text. Postman sends what the parts say, and `raw` only shows it.
fn written(url: &Value) -> String {
    let joined = |parts: &Value, separator: &str| match parts {
        Value::Array(parts) => parts
            .iter()
            .map(|part| pointer::plain(part.get("value").unwrap_or(part)))
            .collect::<Vec<_>>()
            .join(separator),
        other => pointer::plain(other),
    };
    let mut text = joined(&url["host"], ".");
    if text.is_empty() {
        return string(url.get("raw").unwrap_or(url)).to_owned();
    }
    let (protocol, port, path) =
        (string(&url["protocol"]), pointer::plain(&url["port"]), joined(&url["path"], "/"));
    if !protocol.is_empty() {
        text = format!("{}://{text}", protocol.trim_end_matches([':', '/']));
    }
    if !port.is_empty() {
        text += &format!(":{port}");
    }
    if !path.is_empty() {
        text += &format!("/{}", path.strip_prefix('/').unwrap_or(&path));
    }
    let pair = |param: &Value| {
        let escaped = |part: &Value| pointer::plain(part).replace('&', "%26").replace('#', "%23");
        match &param["value"] {
            Value::Null => escaped(&param["key"]),
            value => format!("{}={}", escaped(&param["key"]), escaped(value)),
        }
    };
    let query = match &url["query"] {
        Value::Null => {
            string(&url["raw"]).split_once('?').map_or("", |(_, query)| query).to_owned()
        }
        list => enabled(list).map(pair).collect::<Vec<_>>().join("&"),
    };
    format!("{text}?{query}")
}

/// Fills segments such as `:id` and `:id.json`.
fn with_path_variables(
    target: &str,
    values: &HashMap<String, String>,
    variables: &mut Variables,
) -> String {
    let (path, query) = target.split_at(target.find('?').unwrap_or(target.len()));
    let segment = |segment: &str| {
        let Some(rest) = segment.strip_prefix(':') else { return segment.to_owned() };
        let (name, suffix) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
        match values.get(name).filter(|value| !value.is_empty()) {
            Some(value) => variables.fill(value).replace('?', "%3F").replace('#', "%23") + suffix,
            None => {
                variables.miss(&format!(":{name}"));
                segment.to_owned()
            }
        }
    };
    path.split('/').map(segment).collect::<Vec<_>>().join("/") + query
}
