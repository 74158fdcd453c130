//! Checks the TOML against the schema, fills in variables, and spells out the short forms.

use std::collections::HashMap;

use serde_json::{Map, Value};
use shakedown_model::pointer;
use toml::de::{DeTable, DeValue};

use crate::error::nearest;
use crate::expand::{self, ExpandError};
use crate::file::File;
use crate::source::{Source, Span, is_plain_key};
use crate::{ConfigError, schema, values};

/// Where a value was written, and what went into it.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    pub span: Span,
    /// The variables that it refers to.
    pub variables: Vec<String>,
    /// It is exactly `${VAR}`.
    pub sole: bool,
}

/// By JSON pointer.
pub(crate) type Origins = HashMap<String, Origin>;

pub(crate) fn check(
    source: &Source<'_>,
    table: &DeTable<'_>,
    schema: &Value,
    env: &dyn Fn(&str) -> Option<String>,
) -> Result<(File, Origins), ConfigError> {
    let mut checker = Checker { source, schema, env, origins: Origins::new() };
    let value = checker.table(table, &(0..0), schema, "")?;
    let file = serde_json::from_value(value).map_err(|_| {
        source.error(&(0..0), "the configuration cannot be read", "see docs/configuration.md")
    })?;
    Ok((file, checker.origins))
}

/// The key at a pointer as messages write it, such as `` `users.password` ``.
pub(crate) fn key_name(at: &str) -> String {
    let keys = pointer::keys(at).filter(|key| key.parse::<usize>().is_err() && is_plain_key(key));
    format!("`{}`", keys.collect::<Vec<_>>().join("."))
}

struct Checker<'a> {
    source: &'a Source<'a>,
    schema: &'a Value,
    env: &'a dyn Fn(&str) -> Option<String>,
    origins: Origins,
}

impl Checker<'_> {
    fn value(
        &mut self,
        value: &DeValue<'_>,
        span: &Span,
        node: &Value,
        at: &str,
    ) -> Result<Value, ConfigError> {
        self.origins.insert(at.to_owned(), Origin { span: span.clone(), ..Origin::default() });
        match (schema::kind(node), value) {
            ("object", DeValue::Table(table)) => self.table(table, span, node, at),
            ("object", DeValue::String(_) | DeValue::Array(_)) if schema::form(node) == "hook" => {
                self.short_hook(value, span, node, at)
            }
            ("array", DeValue::Array(items)) => {
                let items = items.iter().map(|item| (item.get_ref().clone(), item.span()));
                self.list(items, node, at)
            }
            ("array", DeValue::String(line)) if schema::form(node) == "command" => {
                let words = expand::split_command(line).map_err(|error| self.bad(span, &error))?;
                let words = words.into_iter().map(|word| DeValue::String(word.into()));
                self.list(words.map(|word| (word, span.clone())), node, at)
            }
            ("array", _) if value.is_table() == (schema::kind(&node["items"]) == "object") => {
                self.list([(value.clone(), span.clone())].into_iter(), node, at)
            }
            ("object" | "array", _) | (_, DeValue::Table(_) | DeValue::Array(_)) => {
                Err(self.wrong_type(span, node, at))
            }
            _ => self.scalar(value, span, node, at),
        }
    }

    fn list<'i>(
        &mut self,
        items: impl Iterator<Item = (DeValue<'i>, Span)>,
        node: &Value,
        at: &str,
    ) -> Result<Value, ConfigError> {
        let check = |(index, (item, span))| {
            self.value(&item, &span, &node["items"], &format!("{at}/{index}"))
        };
        items.enumerate().map(check).collect()
    }

    fn table(
        &mut self,
        table: &DeTable<'_>,
        span: &Span,
        node: &Value,
        at: &str,
    ) -> Result<Value, ConfigError> {
        let mut members = Map::new();
        for (key, value) in table {
            let name: &str = key.get_ref();
            let inner = node["properties"].get(name).unwrap_or(&node["additionalProperties"]);
            if !inner.is_object() {
                return Err(self.unknown_key(name, &key.span(), node, at));
            }
            let at = pointer::child(at, name);
            members.insert(name.into(), self.value(value.get_ref(), &value.span(), inner, &at)?);
        }
        if let Some(missing) = schema::required(node).find(|key| !members.contains_key(*key)) {
            let about = node["properties"][missing]["description"].as_str().unwrap_or_default();
            let problem = format!("this entry of {} has no `{missing}`", key_name(at));
            return Err(self.source.error(
                span,
                &problem,
                &format!("add {missing} = \"...\". {about}"),
            ));
        }
        Ok(Value::Object(members))
    }

    /// `reset = "POST /_reset"`, `reset = "make reset"` or `reset = ["make", "reset"]`.
    fn short_hook(
        &mut self,
        value: &DeValue<'_>,
        span: &Span,
        node: &Value,
        at: &str,
    ) -> Result<Value, ConfigError> {
        let key = match value.as_str().and_then(|text| text.split_whitespace().next()) {
            Some(first) if values::is_method(first) => "request",
            Some(first) if first.starts_with(['/', '$']) || first.contains("://") => {
                let problem = format!("{} could be a request or a command", key_name(at));
                let fix = "write { request = \"POST /path\" } or { command = [\"program\"] }";
                return Err(self.source.error(span, &problem, fix));
            }
            _ => "command",
        };
        let inner = self.value(value, span, &node["properties"][key], &pointer::child(at, key))?;
        Ok(Value::Object(Map::from_iter([(key.to_owned(), inner)])))
    }

    /// Every scalar is read as its text, so `password = 1_000` keeps its spelling and `workers = "${N}"` works.
    fn scalar(
        &mut self,
        value: &DeValue<'_>,
        span: &Span,
        node: &Value,
        at: &str,
    ) -> Result<Value, ConfigError> {
        let written = value.as_str().unwrap_or(self.source.slice(span));
        let expanded = expand::expand(written, self.env).map_err(|error| self.bad(span, &error))?;
        let sole = expand::sole_variable(written).is_some();
        let origin = Origin { span: span.clone(), variables: expanded.variables, sole };
        self.origins.insert(at.to_owned(), origin);

        let word = expanded.text.trim().to_lowercase();
        let digits = word.replace('_', "");
        let in_range = |number: f64| {
            number >= node["minimum"].as_f64().unwrap_or(0.0)
                && number <= node["maximum"].as_f64().unwrap_or(f64::MAX)
        };
        let read = match schema::kind(node) {
            "integer" => value
                .as_integer()
                .map_or_else(|| digits.parse(), |n| u64::from_str_radix(n.as_str(), n.radix()))
                .ok()
                .filter(|number| in_range(*number as f64))
                .map(Value::from),
            "number" => digits.parse().ok().filter(|number| in_range(*number)).map(Value::from),
            "boolean" => match word.as_str() {
                "true" | "yes" | "1" => Some(true.into()),
                "false" | "no" | "0" => Some(false.into()),
                _ => None,
            },
            _ if node.get("enum").is_none() => Some(expanded.text.into()),
            _ if schema::choices(node).any(|choice| choice == word) => Some(word.into()),
            _ => {
                let choices = schema::choices(node).collect::<Vec<_>>().join(", ");
                let fix = match nearest(&word, schema::choices(node)) {
                    Some(meant) => format!("did you mean \"{meant}\"? The choices are {choices}"),
                    None => format!("the choices are {choices}"),
                };
                let problem = format!("{} cannot have this value", key_name(at));
                return Err(self.source.error(span, &problem, &fix));
            }
        };
        read.ok_or_else(|| self.wrong_type(span, node, at))
    }

    fn bad(&self, span: &Span, error: &ExpandError) -> ConfigError {
        self.source.error(span, &error.to_string(), &error.fix())
    }

    fn wrong_type(&self, span: &Span, node: &Value, at: &str) -> ConfigError {
        let key = pointer::keys(at).rfind(|key| key.parse::<usize>().is_err() && is_plain_key(key));
        let key = key.unwrap_or_default();
        let most = node.get("maximum").map(|most| format!(" to {most}")).unwrap_or_default();
        let range = format!("from {}{most}", node["minimum"]);
        let table = schema::table_of(node);
        let first_key = schema::properties(table).next().map_or("Name", |(key, _)| key);
        let (wanted, example) = match (schema::kind(node), schema::kind(table)) {
            ("integer", _) => (format!("a whole number {range}"), "10".into()),
            ("number", _) => (format!("a number {range}"), "10".into()),
            ("boolean", _) => ("true or false".into(), "true".into()),
            ("object", _) => ("a table".into(), format!("{{ {first_key} = \"...\" }}")),
            ("array", "object") => {
                ("a list of tables".into(), format!("[{{ {first_key} = \"...\" }}]"))
            }
            ("array", _) => ("a list of strings".into(), "[\"...\", \"...\"]".into()),
            _ => ("a string".into(), "\"...\"".into()),
        };
        let is_item = pointer::keys(at).next_back().is_some_and(|key| key.parse::<usize>().is_ok());
        let (subject, example) =
            if is_item { ("each item of ", format!("[{example}]")) } else { ("", example) };
        let problem = format!("{subject}{} must be {wanted}", key_name(at));
        self.source.error(span, &problem, &format!("write it like {key} = {example}"))
    }

    fn unknown_key(&self, name: &str, span: &Span, node: &Value, at: &str) -> ConfigError {
        let known = || schema::properties(node).map(|(key, _)| key);
        let has_key = |table: &Value| schema::table_of(table)["properties"].get(name).is_some();
        let home = schema::sections(self.schema).find(|(_, section)| has_key(section));
        let near = nearest(name, known());
        let is_typo = |meant: &&str| strsim::damerau_levenshtein(name, meant) == 1;
        let fix = match (near.filter(is_typo), home, near) {
            (None, ..) if has_key(self.schema) => {
                format!("`{name}` is a top-level key: move it above the first [table]")
            }
            (None, Some((heading, _)), _) => format!("`{name}` belongs under {heading}"),
            (.., Some(meant)) => format!("did you mean `{meant}`?"),
            _ => format!("the keys here are {}", known().collect::<Vec<_>>().join(", ")),
        };
        let name = if is_plain_key(name) { format!(" `{name}`") } else { String::new() };
        let within = if at.is_empty() { String::new() } else { format!(" in {}", key_name(at)) };
        self.source.error(span, &format!("unknown key{name}{within}"), &fix)
    }
}
