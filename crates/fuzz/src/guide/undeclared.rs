//! What an operation's code takes that its document leaves out: parameters, headers, a body, fields.

use serde_json::{Map, Value};
use shakedown_model::api::In;
use shakedown_model::coverage::GapKind;
use shakedown_model::sensed::{DECOY_HEADER, DECOY_QUERY, Lookup, Parsed};

use crate::genome::Extra;
use crate::surface::Surface;

const MOST_NAMES: usize = 24;
/// Frameworks read these for every operation. Some would change whom or where a request is for.
const COMMON_PARAMETERS: &str = "_method _csrf _spring_security_remember_me remember-me continue \
    spring-security-redirect access_token jsonp trace";
const COMMON_HEADERS: &str = "accept authorization cache-control connection cookie date dnt expect forwarded from \
    host keep-alive last-event-id max-forwards origin pragma prefer range referer te trailer transfer-encoding upgrade \
    user-agent via x-real-ip x-requested-with x-csrf-token x-xsrf-token traceparent tracestate baggage b3 http2-settings";
const COMMON_PREFIXES: [&str; 11] = [
    "accept-",
    "access-control-",
    "content-",
    "if-",
    "proxy-",
    "sec-",
    "x-b3-",
    "x-forwarded-",
    "x-http-method",
    "x-method-",
    "x-original-",
];

/// Of one operation.
#[derive(Default)]
pub struct Undeclared {
    pub names: Vec<Extra>,
    /// The schema of a body that the document lacks, or of the fields that its own body lacks.
    pub body: Option<Value>,
}

/// A gap's kind, name and detail.
pub type Found = (GapKind, String, String);

impl Undeclared {
    /// Takes note of a name that the app looked up, if that is news.
    pub fn read(
        &mut self,
        surface: &Surface,
        op: usize,
        lookup: Lookup,
        name: &str,
    ) -> Option<Found> {
        // Where a parameter is absent, Spring tries its name as that of a list.
        let name = name.trim_end_matches("[]");
        let (extra, kind) = match lookup {
            Lookup::Query if is_own_parameter(surface, op, name) => {
                (Extra::Query(name.to_owned()), GapKind::Query)
            }
            Lookup::Header if is_own_header(surface, op, name) => {
                (Extra::Header(name.to_ascii_lowercase()), GapKind::Header)
            }
            _ => return None,
        };
        let is_news = self.names.len() < MOST_NAMES && !self.names.contains(&extra);
        self.names.extend(is_news.then_some(extra));
        is_news.then(|| (kind, name.to_owned(), String::new()))
    }

    /// Takes note of the type that a body was parsed into. Gives what the document lacks of it.
    pub fn parsed(&mut self, surface: &Surface, op: usize, parsed: &Parsed) -> Vec<Found> {
        let mut schema = unwrapped(&parsed.schema);
        let fields = Vec::from_iter(
            schema["properties"].as_object().into_iter().flat_map(Map::keys).cloned(),
        );
        let own = &surface.ops[op];
        if self.body.is_some() || (own.bodies.is_empty() && surface.is_safe(op)) {
            return Vec::new();
        }
        if own.bodies.is_empty() {
            self.body = Some(schema);
            let detail = if fields.is_empty() { "any JSON".to_owned() } else { fields.join(", ") };
            return vec![(GapKind::Body, parsed.name.clone(), detail)];
        }
        let (known, new): (Vec<_>, Vec<_>) =
            fields.into_iter().partition(|key| own.names.contains(key));
        // A type that shares no field with the document's is more likely that of another service's answer.
        let has_fields = own.names.len() > own.params.len();
        if new.is_empty() || (known.is_empty() && has_fields) {
            return Vec::new();
        }
        if let Some(properties) = schema["properties"].as_object_mut() {
            properties.retain(|key, _| new.contains(key));
        }
        self.body = Some(schema);
        new.into_iter().map(|key| (GapKind::Field, key, String::new())).collect()
    }
}

/// The schema with its root written out, if that is a reference.
fn unwrapped(schema: &Value) -> Value {
    let root = schema["$ref"].as_str().and_then(|own| schema.pointer(own.strip_prefix('#')?));
    match root.and_then(Value::as_object) {
        Some(root) => root
            .clone()
            .into_iter()
            .chain([("$defs".to_owned(), schema["$defs"].clone())])
            .collect(),
        None => schema.clone(),
    }
}

fn is_own_parameter(surface: &Surface, op: usize, name: &str) -> bool {
    // A framework reads a parameter such as `filter[name]` for one that the document has.
    let stem = name.split(['[', '.']).next().unwrap_or_default();
    (1..=64).contains(&name.len())
        && !name.eq_ignore_ascii_case(DECOY_QUERY)
        && !COMMON_PARAMETERS.split(' ').any(|common| common == name)
        && ![name, stem].iter().any(|own| surface.ops[op].names.contains(*own))
        && !carries_token(surface, name)
}

fn is_own_header(surface: &Surface, op: usize, name: &str) -> bool {
    let (lower, access) = (name.to_ascii_lowercase(), &surface.access);
    let declared = surface.operation(op).parameters.iter().filter(|own| own.location == In::Header);
    let configured =
        access.users.iter().flat_map(|user| user.headers.keys()).chain(access.headers.keys());
    (1..=64).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        && lower != DECOY_HEADER
        && !COMMON_HEADERS.split(' ').any(|common| common == lower)
        && !COMMON_PREFIXES.iter().any(|prefix| lower.starts_with(prefix))
        && !declared
            .map(|own| &own.name)
            .chain(configured)
            .any(|own| own.eq_ignore_ascii_case(name))
        && !carries_token(surface, name)
}

fn carries_token(surface: &Surface, name: &str) -> bool {
    let access = &surface.access;
    let mut logins = access.users.iter().flat_map(|user| &user.login).chain(&access.login);
    logins.any(|login| login.send.name.eq_ignore_ascii_case(name))
}
