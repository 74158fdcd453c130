//! The JSON Schema of the file, and the manual's reference that is made from it.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::file::File;

/// The schema of what `check` produces: one type for each key, and no `$ref`.
pub(crate) fn strict() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<File>().to_value();
    rewrite(&mut schema, &|node| {
        // TOML has no null, so an optional key has just its own type.
        if let Some(first) = node["type"].get(0).cloned() {
            node["type"] = first;
        }
        if let Some(text) = node["description"].as_str() {
            node["description"] = text.replace('\n', " ").into();
        }
        remove(node, &["default", "format"]);
    });
    schema
}

/// The JSON Schema for editors. It allows the short forms that the reader allows.
pub fn json_schema() -> String {
    let mut schema = strict();
    rewrite(&mut schema, &|node| {
        match (kind(node), form(node)) {
            ("string", _) if node.get("enum").is_some() => {
                node["anyOf"] = json!([{ "enum": node["enum"] }, { "pattern": "\\$\\{" }]);
            }
            ("string", _) => node["type"] = json!(["string", "number", "boolean"]),
            (scalar @ ("integer" | "number" | "boolean"), _) => {
                node["type"] = json!([scalar, "string"]);
                node["pattern"] = "\\$\\{".into();
            }
            ("array", _) if kind(&node["items"]) != "object" => {
                node["type"] = json!(["array", "string"]);
            }
            ("object", "hook") => node["type"] = json!(["object", "string", "array"]),
            _ => {}
        }
        remove(node, &["enum", "x-shown", "x-form"]);
    });
    format!("{schema:#}\n")
}

/// Every key as Markdown: a heading and a table for each table of the file.
pub fn reference() -> String {
    let schema = strict();
    let mut text = format!("### Top level\n\n{}", rows(&schema));
    for (heading, node) in sections(&schema) {
        let about = node["description"].as_str().unwrap_or_default();
        text.push_str(&format!("\n### `{heading}`\n\n{about}\n\n{}", rows(table_of(node))));
    }
    text
}

fn rows(table: &Value) -> String {
    let mut text = String::from("| Key | Type | Meaning |\n| --- | --- | --- |\n");
    let at_top = table.get("title").is_some();
    for (key, node) in properties(table).filter(|(_, node)| !(at_top && is_section(node))) {
        let name = match (kind(node), form(node)) {
            ("object", "") => "table of strings",
            ("object", "login") => "table",
            ("array", "") => "list",
            (plain, "") | (_, plain) => plain,
        };
        let choices = choices(node).map(|choice| format!("`{choice}`")).collect::<Vec<_>>();
        let name = if choices.is_empty() { name.to_owned() } else { choices.join(", ") };
        let need = if required(table).any(|own| own == key) { ", required" } else { "" };
        let about = node["description"].as_str().unwrap_or_default();
        text.push_str(&format!("| `{key}` | {name}{need} | {about} |\n"));
    }
    text
}

/// The top-level tables, each with its heading, such as `[app]` or `[[users]]`.
pub(crate) fn sections(schema: &Value) -> impl Iterator<Item = (String, &Value)> {
    properties(schema).filter(|(_, node)| is_section(node)).map(|(key, node)| {
        (if kind(node) == "array" { format!("[[{key}]]") } else { format!("[{key}]") }, node)
    })
}

fn is_section(node: &Value) -> bool {
    table_of(node).get("properties").is_some()
}

/// The node itself, or its items if it is a list.
pub(crate) fn table_of(node: &Value) -> &Value {
    node.get("items").unwrap_or(node)
}

pub(crate) fn kind(node: &Value) -> &str {
    node["type"].as_str().unwrap_or_default()
}

/// `command`, `duration`, `size`, `hook`, `login`, or empty.
pub(crate) fn form(node: &Value) -> &str {
    node["x-form"].as_str().unwrap_or_default()
}

pub(crate) fn is_shown(node: &Value) -> bool {
    node["x-shown"] == true
}

pub(crate) fn properties(node: &Value) -> impl Iterator<Item = (&str, &Value)> {
    node["properties"].as_object().into_iter().flatten().map(|(key, node)| (key.as_str(), node))
}

pub(crate) fn required(node: &Value) -> impl Iterator<Item = &str> {
    strings(&node["required"])
}

pub(crate) fn choices(node: &Value) -> impl Iterator<Item = &str> {
    strings(&node["enum"])
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn remove(node: &mut Value, keywords: &[&str]) {
    if let Some(members) = node.as_object_mut() {
        members.retain(|keyword, _| !keywords.contains(&keyword.as_str()));
    }
}

/// Changes every subschema, parents first.
fn rewrite(node: &mut Value, change: &impl Fn(&mut Value)) {
    if !node.is_object() {
        return;
    }
    change(node);
    for (keyword, inner) in node.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), inner) {
            ("items" | "additionalProperties", inner) => rewrite(inner, change),
            ("properties", Value::Object(members)) => {
                members.values_mut().for_each(|member| rewrite(member, change));
            }
            _ => {}
        }
    }
}
