//! Text as Hurl reads it, and facts as its assertions.

use serde_json::Value;
use shakedown_model::{Extract, Fact, Forgery, JsonFact, JsonType, pointer, text};

use crate::plan::Encoding;
use crate::source;

/// The body, even if it is not valid UTF-8.
const BODY: &str = "bytes utf8Decode";
/// Finds the JSON in a body, or nothing: `jsonpath` is an error on a body that is not JSON.
const JSON_OR_NOTHING: &str =
    r#"/(?s)^[\s\x{feff}]*([\[{"].*|(?:-?\d[\d.eE+-]*|true|false|null)\s*$)?.*/"#;
/// JSONPath cannot round, so every fraction becomes 0.5 first.
const FRACTIONS: &str = r#" replaceRegex /\b\d+(\.\d+)?[eE]-\d+|\b\d+\.\d*[1-9]\d*/ "0.5""#;

fn escape(text: &str, special: impl Fn(char) -> bool) -> String {
    let escaped = |c: char| match c {
        '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        '"' | '`' | '#' if special(c) => format!("\\{c}"),
        _ if special(c) || text::is_unprintable(c) => c.escape_unicode().to_string(),
        _ => c.to_string(),
    };
    let escaped: String = text.chars().map(escaped).collect();
    // Two braces would open a placeholder, and so would one in front of a placeholder.
    let escaped = escaped.replace("{{", r"\u{7b}\u{7b}");
    escaped.strip_suffix('{').map_or(escaped.clone(), |rest| format!(r"{rest}\u{{7b}}"))
}

/// For a URL, or the value of a header or a field.
pub fn unquoted(text: &str) -> String {
    escape(text, |c| c == '#')
}

pub fn in_backticks(text: &str) -> String {
    escape(text, |c| c == '`')
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", escape(text, |c| c == '"'))
}

/// The name of a header or a field.
pub fn key(text: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    text.chars()
        .map(|c| if plain(c) { c.to_string() } else { c.escape_unicode().to_string() })
        .collect()
}

/// A regular expression that matches this very text.
pub fn literal_pattern(text: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || c == '-';
    text.chars()
        .map(|c| if plain(c) { c.to_string() } else { format!("\\x{{{:x}}}", u32::from(c)) })
        .collect()
}

/// The query that captures a value.
pub fn query(extract: &Extract) -> String {
    match extract {
        Extract::Json(at) => {
            let segment = |key: String| match key.parse::<usize>() {
                Ok(index) => format!("[{index},'{key}']"),
                Err(_) => member(&key),
            };
            format!(
                "jsonpath {}",
                quoted(&format!("${}", pointer::keys(at).map(segment).collect::<String>()))
            )
        }
        Extract::Header(name) => format!("header {}", quoted(name)),
        Extract::HtmlField(name) => {
            format!("{BODY} xpath {}", quoted(&format!("string({})", field_nodes(name))))
        }
        Extract::Cookie(name) => format!("cookie {}", quoted(name)),
        Extract::Between { before, after } => {
            let end = if after.is_empty() { r"\z".into() } else { literal_pattern(after) };
            format!("{BODY} regex /(?s){}(.*?){end}/", literal_pattern(before))
        }
        Extract::LocationId => {
            r#"header "Location" regex /^[^?\x23]*?([^\/?\x23]+)\/*(?:[?\x23]|$)/ urlDecode"#.into()
        }
        Extract::LocationSegment(index) => format!(
            r#"header "Location" regex /^[^?\x23]*?([^\/?\x23]+)(?:\/+[^\/?\x23]+){{{index}}}\/*(?:[?\x23]|$)/ urlDecode"#
        ),
        Extract::Text => format!(r"{BODY} regex /(?s)^\s*(\S.*?)\s*$/"),
    }
}

/// The assertion that a value is there, for a query that gives empty text when it is not.
pub fn presence(extract: &Extract) -> Option<String> {
    let Extract::HtmlField(name) = extract else { return None };
    Some(format!("{BODY} xpath {} == true", quoted(&format!("boolean({})", field_nodes(name)))))
}

fn field_nodes(name: &str) -> String {
    // XPath has no escapes.
    let name = format!("concat('{}', '')", name.replace('\'', r#"', "'", '"#));
    format!("//input[@name={name}]/@value | //meta[@name={name}]/@content")
}

/// The filters that forge a captured token.
pub fn forger(forgery: &Forgery) -> Option<&'static str> {
    match forgery {
        Forgery::Signature => Some(
            r#"replaceRegex /0(...)$/ "!$1" replaceRegex /[^!](...)$/ "0$1" replaceRegex /!(...)$/ "1$1""#,
        ),
        // The new head is {"alg":"none","typ":"JWT"}.
        Forgery::Unsigned => Some(
            r#"regex /^eyJ[^.]*(\.[^.]+\.)/ replaceRegex /^/ "eyJhbGciOiJub25lIiwidHlwIjoiSldUIn0""#,
        ),
        Forgery::Claim { .. } | Forgery::Signed { .. } => None,
    }
}

/// The filters that encode a captured value. For JSON, they give what stands between the quotes.
pub fn encoder(encoding: Encoding) -> String {
    let only = |bytes: &str| {
        format!(r#"urlEncode replaceRegex /%([0189A-F].|7F{bytes})/ "%25$1" urlDecode"#)
    };
    let filters = match encoding {
        Encoding::Plain => return "toString".into(),
        Encoding::Url => r#"urlEncode replace "/" "%2F""#.into(),
        Encoding::Header => format!(r#"replaceRegex /^ +| +$/ "" {}"#, only("")),
        Encoding::Cookie => only("|20|22|3B|5C"),
        Encoding::Json | Encoding::JsonString | Encoding::BetweenQuotes => concat!(
            r#"urlEncode replaceRegex /%(22|5C)/ "%5C%$1" replace "%0A" "%5Cn" replace "%0D" "%5Cr" "#,
            r#"replace "%09" "%5Ct" replaceRegex /%([01].)/ "%5Cu00$1" urlDecode"#
        )
        .into(),
    };
    format!("toString {filters}")
}

/// The assertion that a fact holds, or that it does not. None if Hurl cannot say it.
pub fn assertion(fact: &Fact, holds: bool) -> Option<String> {
    let not = if holds { "" } else { "not " };
    Some(match fact {
        Fact::Status { min, max } if min == max => {
            format!("status {} {min}", if holds { "==" } else { "!=" })
        }
        Fact::Status { min, max } => {
            let (min, max) = (*min.max(&100), *max.min(&999));
            let pattern = match (min / 100, max / 100) {
                (first, last) if min % 100 == 0 && max % 100 == 99 && first == last => {
                    format!("{first}..")
                }
                (first, last) if min % 100 == 0 && max % 100 == 99 => format!("[{first}-{last}].."),
                _ => format!(
                    "({})",
                    (min..=max).map(|code| code.to_string()).collect::<Vec<_>>().join("|")
                ),
            };
            format!("status toString {not}matches /^{pattern}$/")
        }
        Fact::NoAnswer(_) | Fact::NotJson {} if holds => return None,
        Fact::NoAnswer(_) => "status >= 100".into(),
        Fact::NotJson {} => r#"jsonpath "$" exists"#.into(),
        Fact::Not(fact) => return assertion(fact, !holds),
        Fact::HeaderContains { name, text } => {
            format!("header {} {not}contains {}", quoted(name), quoted(text))
        }
        Fact::CalledBack {} | Fact::Calls { .. } => return None,
        Fact::Reveals { .. } | Fact::LogContains(_) | Fact::WeakCipher {} => return None,
        Fact::Executes(_) => return None,
        Fact::Slower { milliseconds } => {
            format!("duration {} {milliseconds}", if holds { ">=" } else { "<" })
        }
        Fact::BodyMatches(pattern) => format!("{BODY} {not}matches {}", quoted(pattern)),
        Fact::MediaType(name) => {
            let pattern = literal_pattern(name).replace(r"\x{2f}", r"\/");
            format!(r#"header "Content-Type" {not}matches /(?i)^{pattern}\s*(;|$)/"#)
        }
        Fact::BodyContains(needle) => format!("{BODY} {not}contains {}", quoted(needle)),
        Fact::Json { at, is } => {
            direct(at, is).filter(|_| holds).unwrap_or_else(|| searched(at, is, not))
        }
    })
}

fn member(key: &str) -> String {
    let simple = key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if simple { format!(".{key}") } else { format!("[{}]", source::json(&key.into())) }
}

/// The plain way to assert the common facts about one value.
fn direct(at: &str, fact: &JsonFact) -> Option<String> {
    if pointer::keys(at).any(|key| key == "*") {
        return None;
    }
    let predicate = match fact {
        JsonFact::OfType(JsonType::Boolean) => "isBoolean".into(),
        JsonFact::OfType(JsonType::Number) => "isNumber".into(),
        JsonFact::OfType(JsonType::String) => "isString".into(),
        JsonFact::OfType(JsonType::Array) => "isList".into(),
        JsonFact::OfType(JsonType::Object) => "isObject".into(),
        JsonFact::OfType(JsonType::Null) => "== null".into(),
        JsonFact::With(key) => {
            return Some(format!("{} exists", query(&Extract::Json(pointer::child(at, key)))));
        }
        JsonFact::Equal(Value::String(text)) => format!("== {}", quoted(text)),
        JsonFact::Equal(value) if value.is_boolean() || value.is_null() || value.is_i64() => {
            format!("== {value}")
        }
        _ => return None,
    };
    Some(format!("{} {predicate}", query(&Extract::Json(at.into()))))
}

/// Searches `[[BODY], [], {}, CONSTANTS…]` for a witness, since a JSONPath filter tests only the
/// children of a value and has no literals for arrays and objects.
fn searched(at: &str, fact: &JsonFact, not: &str) -> String {
    let keys: Vec<String> = pointer::keys(at).collect();
    let star = keys.iter().rposition(|key| key == "*");
    let (outer, inner) =
        star.map_or((&[][..], &keys[..]), |star| (&keys[..star], &keys[star + 1..]));
    let mut path = String::from(if star.is_some() { "$[0][0]" } else { "$[0]" });
    path.extend(outer.iter().map(|key| match key.parse::<usize>() {
        Ok(index) => format!("[{index},'{key}']"),
        Err(_) if key == "*" => "[*]".into(),
        Err(_) => member(key),
    }));
    // A number in a pointer is an index or a name, and a filter cannot take both at once.
    let by_name = format!("@{}", inner.iter().map(|key| member(key)).collect::<String>());
    let indexed = inner
        .iter()
        .map(|key| key.parse::<usize>().map_or(member(key), |index| format!("[{index}]")));
    let mut subjects = vec![format!("@{}", indexed.collect::<String>()), by_name];
    subjects.dedup();
    let tests: Vec<String> = subjects.iter().map(|subject| filter(subject, fact)).collect();
    let constants = match fact {
        JsonFact::Equal(value) => std::slice::from_ref(value),
        JsonFact::Outside(values) => values,
        _ => &[],
    };
    let constants: String =
        constants.iter().map(|value| format!(",{value}").replace('$', "$$")).collect();
    format!(
        "{BODY}{} replaceRegex {JSON_OR_NOTHING} {} jsonpath {} {not}exists",
        if *fact == JsonFact::OfType(JsonType::Fraction) { FRACTIONS } else { "" },
        quoted(&format!("[[$1],[],{{}}{constants}]")),
        quoted(&format!("{path}[?{}]", tests.join(" || "))),
    )
}

fn filter(it: &str, fact: &JsonFact) -> String {
    let string = format!("{it} >= ''");
    let array = format!("({it}[0] || {it} == $[1])");
    let object = format!("({it}.* && !{it}[0] || {it} == $[2])");
    let number = |bound: &f64| Value::from(bound.clamp(f64::MIN, f64::MAX));
    match fact {
        JsonFact::OfType(JsonType::Null) => format!("{it} == null"),
        JsonFact::OfType(JsonType::Boolean) => format!("{it} == true || {it} == false"),
        JsonFact::OfType(JsonType::Number) => format!("{it} < 0 || {it} >= 0"),
        JsonFact::OfType(JsonType::Fraction) => format!("{it} == 0.5 || {it} == -0.5"),
        JsonFact::OfType(JsonType::String) => string,
        JsonFact::OfType(JsonType::Array) => array,
        JsonFact::OfType(JsonType::Object) => object,
        JsonFact::Without(key) => format!("{object} && !{it}{}", member(key)),
        JsonFact::With(key) => format!("{it}{}", member(key)),
        JsonFact::Equal(_) => format!("{it} == $[3]"),
        JsonFact::Outside(values) => {
            let others = (0..values.len()).map(|index| format!(" && {it} != $[{}]", index + 3));
            format!("{it}{}", others.collect::<String>())
        }
        JsonFact::Below(bound) => format!("{it} < {}", number(bound)),
        JsonFact::Above(bound) => format!("{it} > {}", number(bound)),
        JsonFact::Shorter(bound) => format!("!{object} && length({it}) < {bound}"),
        JsonFact::Longer(bound) => format!("!{object} && length({it}) > {bound}"),
        JsonFact::NotMatching(pattern) => {
            format!("{string} && !search({it}, {})", source::json(&pattern.as_str().into()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_opens_no_placeholder_and_no_comment() {
        assert_eq!(unquoted("{{{a}} #\0{"), r"\u{7b}\u{7b}{a}} \#\u{0}\u{7b}");
        assert_eq!(key("[a]: b"), r"\u{5b}a\u{5d}\u{3a}\u{20}b");
    }
}
