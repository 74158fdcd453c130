//! Finds the name, the password and the token among the fields of a schema or an answer.

use serde_json::{Map, Value};
use shakedown_model::access::is_password_name;
use shakedown_model::text::words;
use shakedown_model::{Slot, pointer};

/// A scalar field, at any depth.
#[derive(Clone, Debug)]
pub struct Field {
    pub pointer: String,
    pub required: bool,
    /// False if it is known to be a number, a switch or a list.
    pub is_text: bool,
    /// The value in an answer, or the one that a schema fixes or suggests.
    pub value: Option<Value>,
}

impl Field {
    pub fn name(&self) -> String {
        Slot::Json(self.pointer.clone()).name()
    }

    /// How the configuration names it: a pointer only where it is nested.
    pub fn key(&self) -> String {
        let name = self.name();
        let is_flat = pointer::keys(&self.pointer).count() == 1 && !name.starts_with('/');
        if is_flat { name } else { self.pointer.clone() }
    }
}

pub fn of_value(root: &Value) -> Vec<Field> {
    let mut fields = Vec::new();
    pointer::walk(root, &mut |at, value| {
        if !value.is_object() && !value.is_array() {
            let (is_text, value) = (value.is_string(), Some(value.clone()));
            fields.push(Field { pointer: at.to_owned(), required: true, is_text, value });
        }
    });
    fields
}

/// The fields of a schema, shallow ones first. The number of subschemas read is bounded, which ends cycles.
pub(crate) fn of_schema(schema: &Value, definitions: &Map<String, Value>) -> Vec<Field> {
    let mut fields = Vec::new();
    let mut queue = std::collections::VecDeque::from([(String::new(), true, vec![schema])]);
    for _ in 0..300 {
        let Some((at, required, schemas)) = queue.pop_front() else { break };
        let parts = parts(schemas, definitions);
        let mut members = indexmap::IndexMap::<&str, Vec<&Value>>::new();
        for (name, member) in
            parts.iter().filter_map(|part| part["properties"].as_object()).flatten()
        {
            members.entry(name).or_default().push(member);
        }
        if members.is_empty() {
            let typed = || parts.iter().filter_map(|part| part.get("type"));
            let is_text = typed().next().is_none() || typed().any(|kind| has(kind, "string"));
            let value = parts.iter().find_map(|part| suggested(part));
            fields.push(Field { pointer: at, required, is_text, value });
        } else if pointer::keys(&at).count() < 4 {
            for (name, member) in members {
                let required = required && parts.iter().any(|part| has(&part["required"], name));
                queue.push_back((pointer::child(&at, name), required, member));
            }
        }
    }
    fields
}

/// The schemas with everything that they refer to or are composed of.
fn parts<'a>(mut parts: Vec<&'a Value>, definitions: &'a Map<String, Value>) -> Vec<&'a Value> {
    for index in 0..32 {
        let Some(&part) = parts.get(index) else { break };
        let name = part["$ref"].as_str().and_then(|target| target.strip_prefix("#/$defs/"));
        parts.extend(name.and_then(|name| definitions.get(name)));
        let composed =
            ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|key| part[key].as_array());
        parts.extend(composed.flatten());
    }
    parts
}

fn has(one_or_list: &Value, word: &str) -> bool {
    one_or_list == word
        || one_or_list.as_array().is_some_and(|list| list.iter().any(|item| item == word))
}

pub(crate) fn suggested(schema: &Value) -> Option<Value> {
    let choices =
        [&schema["const"], &schema["default"], &schema["examples"][0], &schema["enum"][0]];
    choices.into_iter().find(|value| !value.is_null()).cloned()
}

/// The text field whose name, without case or separators, ranks first; the shallowest among equals.
fn best(fields: &[Field], rank: impl Fn(&Field, &str) -> Option<usize>) -> Option<&Field> {
    let ranked = fields.iter().filter(|field| field.is_text).filter_map(|field| {
        let rank = rank(field, &words(&field.name()).concat())?;
        Some(((rank, pointer::keys(&field.pointer).count()), field))
    });
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, field)| field)
}

pub fn password(fields: &[Field]) -> Option<&Field> {
    best(fields, |field, name| match name {
        "password" => Some(0),
        _ if is_password_name(&field.name()) => Some(1),
        "pw" | "passcode" | "secret" | "pin" => Some(2),
        _ => None,
    })
}

/// Whether the fields set a password anew, which a login never does.
pub fn changes_password(fields: &[Field]) -> bool {
    fields.iter().map(Field::name).any(|name| {
        is_password_name(&name) && words(&name).iter().any(|word| word == "new" || word == "old")
    })
}

/// A field that is named like a user's name; else the only other required one.
pub fn username<'a>(fields: &'a [Field], password: &Field) -> Option<&'a Field> {
    const ENDS: [&str; 14] = [
        "username",
        "login",
        "loginname",
        "loginid",
        "identifier",
        "identity",
        "email",
        "emailaddress",
        "mail",
        "user",
        "userid",
        "account",
        "phone",
        "name",
    ];
    let other = |field: &Field| field.pointer != password.pointer;
    let named = best(fields, |field, name| {
        let rank = ENDS.iter().position(|end| name.ends_with(end)).filter(|_| other(field))?;
        // A required `email` beats an optional `username`, but a bare `name` is seldom the login.
        let optional = !field.required || ENDS.get(rank) == Some(&"name");
        Some(rank + usize::from(optional) * ENDS.len())
    });
    let mut rest = fields.iter().filter(|field| other(field) && field.is_text && field.required);
    named.or(rest.next().filter(|_| rest.next().is_none()))
}

pub(crate) fn token(fields: &[Field]) -> Option<&Field> {
    best(fields, |field, name| {
        let path = field.pointer.to_lowercase();
        let other_use =
            ["refresh", "csrf", "xsrf", "reset", "expir"].iter().any(|word| path.contains(word));
        match name {
            _ if other_use => None,
            "accesstoken" => Some(0),
            "token" | "jwt" | "authtoken" | "access" | "bearer" | "authorization" => Some(1),
            _ if name.ends_with("token") || name.ends_with("jwt") => Some(2),
            "apikey" | "key" | "sessionid" | "sessionkey" | "session" => Some(3),
            _ if field.value.as_ref().and_then(Value::as_str).is_some_and(is_jwt) => Some(4),
            _ => None,
        }
    })
}

fn is_jwt(text: &str) -> bool {
    text.starts_with("eyJ") && text.split('.').count() == 3
}
