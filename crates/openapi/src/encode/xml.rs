//! XML by a schema's `xml` annotations. The output is well-formed whatever the value holds.

use serde_json::Value;
use shakedown_model::pointer;

use crate::shape::Shape;

const XSI: &str = "http://www.w3.org/2001/XMLSchema-instance";
/// Deeper values are written as JSON text.
const MAX_DEPTH: usize = 64;

pub(super) fn document(shape: &Shape<'_>, value: &Value) -> String {
    let mut writer = Writer::default();
    let name = setting(shape, "name").or(shape.definition_name()).unwrap_or("root");
    writer.element(name, shape, value, 0);
    writer.out
}

fn setting<'a>(shape: &Shape<'a>, key: &str) -> Option<&'a str> {
    shape.all("xml").find_map(|xml| xml.get(key)?.as_str())
}

/// The 3.2 `nodeType`, also from the `attribute` and `wrapped` of earlier versions.
fn node_type<'a>(shape: &Shape<'a>, value: &Value) -> &'a str {
    let is = |key: &str| shape.all("xml").any(|xml| xml[key] == true);
    match setting(shape, "nodeType") {
        Some(declared) => declared,
        None if is("attribute") => "attribute",
        None if value.is_array() && !is("wrapped") => "none",
        None => "element",
    }
}

/// A name without a prefix that every XML 1.0 parser accepts.
fn local_name(name: &str) -> String {
    let is_letter = |c: char| {
        c.is_ascii_alphabetic()
            || (c.is_alphabetic()
                && matches!(c, 'À'..='ÿ' | 'Α'..='ω' | 'А'..='я' | 'ぁ'..='ん' | 'ァ'..='ヶ' | '一'..='龥'))
    };
    let is_allowed = |c: char| is_letter(c) || c.is_ascii_digit() || "-.".contains(c);
    let mut safe: String = name.chars().map(|c| if is_allowed(c) { c } else { '_' }).collect();
    if !safe.starts_with(|c| is_letter(c) || c == '_') || safe == "xmlns" {
        safe.insert(0, '_');
    }
    safe
}

fn is_xml_char(c: char) -> bool {
    !matches!(c, '\0'..='\u{8}' | '\u{b}' | '\u{c}' | '\u{e}'..='\u{1f}' | '\u{fffe}' | '\u{ffff}')
}

/// Escapes text for an element or a quoted attribute.
pub(super) fn escape(text: &str, out: &mut String) {
    for c in text.chars() {
        match c {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '"' => out.push_str("&quot;"),
            '\t' => out.push_str("&#9;"),
            '\n' => out.push_str("&#10;"),
            '\r' => out.push_str("&#13;"),
            c if is_xml_char(c) => out.push(c),
            _ => out.push(char::REPLACEMENT_CHARACTER),
        }
    }
}

#[derive(Default)]
struct Writer {
    out: String,
    /// The prefixes that the open elements declare.
    prefixes: Vec<String>,
}

/// The attributes of one start tag. A name keeps its first value.
type Attributes = indexmap::IndexMap<String, String>;

impl Writer {
    /// The name with its prefix. A prefix that no namespace is known for is left out.
    fn qualify(
        &mut self,
        name: &str,
        shape: &Shape<'_>,
        is_element: bool,
        tag: &mut Attributes,
    ) -> String {
        let (written, local) =
            name.split_once(':').map_or((None, name), |(p, local)| (Some(p), local));
        let local = local_name(local);
        let namespace = setting(shape, "namespace").filter(|namespace| !namespace.is_empty());
        let Some(prefix) = setting(shape, "prefix").or(written).map(local_name) else {
            if let Some(namespace) = namespace.filter(|_| is_element) {
                tag.insert("xmlns".to_owned(), namespace.to_owned());
            }
            return local;
        };
        if let Some(namespace) = namespace.filter(|_| prefix != "xml") {
            tag.entry(format!("xmlns:{prefix}")).or_insert_with(|| namespace.to_owned());
            self.prefixes.push(prefix.clone());
        }
        if prefix == "xml" || self.prefixes.contains(&prefix) {
            format!("{prefix}:{local}")
        } else {
            local
        }
    }

    fn element(&mut self, name: &str, shape: &Shape<'_>, value: &Value, depth: usize) {
        let outer_prefixes = self.prefixes.len();
        let mut attributes = Attributes::new();
        let tag = self.qualify(name, shape, true, &mut attributes);
        if value.is_null() {
            attributes.insert("xmlns:xsi".to_owned(), XSI.to_owned());
            attributes.insert("xsi:nil".to_owned(), "true".to_owned());
        }
        self.attributes(shape, value, depth, &mut attributes);
        self.out.extend(["<", &tag]);
        for (name, text) in &attributes {
            self.out.extend([" ", name, "=\""]);
            escape(text, &mut self.out);
            self.out.push('"');
        }
        self.out.push('>');
        self.content(name, shape, value, depth);
        self.out.extend(["</", &tag, ">"]);
        self.prefixes.truncate(outer_prefixes);
    }

    fn attributes(&mut self, shape: &Shape<'_>, value: &Value, depth: usize, tag: &mut Attributes) {
        for (key, member) in value.as_object().filter(|_| depth < MAX_DEPTH).into_iter().flatten() {
            let shape = shape.property(key);
            match node_type(&shape, member) {
                "attribute" if !member.is_null() => {
                    let name =
                        self.qualify(setting(&shape, "name").unwrap_or(key), &shape, false, tag);
                    tag.entry(name).or_insert_with(|| pointer::plain(member));
                }
                "none" => self.attributes(&shape, member, depth + 1, tag),
                _ => {}
            }
        }
    }

    /// What stands between the tags. `name` is for the items of a list that have none of their own.
    fn content(&mut self, name: &str, shape: &Shape<'_>, value: &Value, depth: usize) {
        match value {
            Value::Object(members) if depth < MAX_DEPTH => {
                for (key, member) in members {
                    self.node(key, &shape.property(key), member, depth + 1);
                }
            }
            Value::Array(items) if depth < MAX_DEPTH => {
                for (index, item) in items.iter().enumerate() {
                    let shape = shape.item(index);
                    let name = shape.definition_name().filter(|_| depth == 0).unwrap_or(name);
                    self.node(name, &shape, item, depth + 1);
                }
            }
            other => escape(&pointer::plain(other), &mut self.out),
        }
    }

    fn node(&mut self, key: &str, shape: &Shape<'_>, value: &Value, depth: usize) {
        match node_type(shape, value) {
            "attribute" => {}
            "none" => self.content(key, shape, value, depth),
            "text" => escape(&pointer::plain(value), &mut self.out),
            "cdata" => {
                let text = pointer::plain(value).replace(|c| !is_xml_char(c), "\u{fffd}");
                self.out.extend(["<![CDATA[", &text.replace("]]>", "]]]]><![CDATA[>"), "]]>"]);
            }
            _ => self.element(setting(shape, "name").unwrap_or(key), shape, value, depth),
        }
    }
}
