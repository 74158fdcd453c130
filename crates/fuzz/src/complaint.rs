//! Reads what a 400 or 422 says: which field is wrong, and what it should be.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};
use shakedown_model::text::clip;
use shakedown_model::{Response, pointer};

const MOST: usize = 12;
const FIELD_KEYS: [&str; 13] = [
    "loc",
    "field",
    "fieldName",
    "param",
    "parameter",
    "property",
    "propertyPath",
    "instancePath",
    "pointer",
    "attribute",
    "attr",
    "name",
    "path",
];
const TEXT_KEYS: [&str; 9] = [
    "msg",
    "message",
    "defaultMessage",
    "description",
    "detail",
    "reason",
    "error",
    "errorMessage",
    "error_description",
];
/// Members of an error answer that say nothing about the request.
const FRAME_KEYS: [&str; 16] = [
    "status",
    "code",
    "type",
    "title",
    "timestamp",
    "path",
    "instance",
    "trace",
    "traceId",
    "requestId",
    "request_id",
    "errno",
    "input",
    "request_body",
    "body",
    "stack",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Complaint {
    /// The keys that lead to the field, if the answer names it apart from the text.
    pub path: Vec<String>,
    pub text: String,
}

/// What a complaint asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Wish {
    Present,
    Absent,
    Unique,
    /// It refers to something that does not exist.
    Existing,
    OneOf(Vec<Value>),
    Format(&'static str),
    Pattern(String),
    /// A value of another type, given by a plain example.
    Like(Value),
    /// A number, or the length of a string or array, within bounds.
    Between(Option<f64>, Option<f64>),
    /// Just that it is wrong.
    Other,
}

pub fn complaints(response: &Response) -> Vec<Complaint> {
    let mut found = Vec::new();
    match response.json() {
        Some(root) => collect(root, &[], 0, &mut found),
        None => sentences(&shakedown_oracle::message(response), &[], &mut found),
    }
    // Where some name their field, the rest are headings such as "Validation failed".
    if found.iter().any(|complaint| !complaint.path.is_empty()) {
        found.retain(|complaint| !complaint.path.is_empty());
    }
    found.truncate(MOST);
    found
}

fn collect(value: &Value, path: &[String], depth: u8, found: &mut Vec<Complaint>) {
    match value {
        _ if depth > 6 || found.len() > 4 * MOST => {}
        Value::String(text) => sentences(text, path, found),
        Value::Array(items) => items.iter().for_each(|item| collect(item, path, depth + 1, found)),
        Value::Object(members) => {
            let text = TEXT_KEYS.iter().find_map(|key| members.get(*key)?.as_str());
            if let Some((field, text)) = field_of(members, depth).zip(text) {
                found.push(Complaint { path: field, text: clip(text, 600).into_owned() });
                return;
            }
            for (key, member) in members {
                let wraps = TEXT_KEYS
                    .iter()
                    .chain(&[
                        "errors",
                        "details",
                        "violations",
                        "issues",
                        "fields",
                        "exception_message",
                        "exception_detail",
                    ])
                    .any(|known| {
                        key.eq_ignore_ascii_case(known) || key.strip_suffix('s') == Some(known)
                    })
                    || key.ends_with("rrors")
                    || key.ends_with("params");
                if wraps {
                    collect(member, path, depth + 1, found);
                } else if !FRAME_KEYS.contains(&key.as_str())
                    || (member.is_array() && key != "input")
                {
                    collect(member, &[path, &split(key)].concat(), depth + 1, found);
                }
            }
        }
        _ => {}
    }
}

fn field_of(members: &Map<String, Value>, depth: u8) -> Option<Vec<String>> {
    let source = members.get("source").and_then(Value::as_object).unwrap_or(members);
    // At the top, `path` is the URL's and `name` the error's.
    let keys = &FIELD_KEYS[..FIELD_KEYS.len() - if depth == 0 { 2 } else { 0 }];
    let path = match keys.iter().find_map(|key| source.get(*key))? {
        Value::Array(keys) => keys.iter().map(pointer::plain).collect(),
        Value::String(name) => split(name),
        _ => return None,
    };
    Some(path).filter(|path: &Vec<String>| !path.is_empty())
}

fn split(name: &str) -> Vec<String> {
    name.split(['.', '/', '[', ']', '#', '$'])
        .filter(|key| !key.is_empty())
        .map(str::to_owned)
        .collect()
}

fn sentences(text: &str, path: &[String], found: &mut Vec<Complaint>) {
    let text = clip(text, 2000);
    let pieces = text
        .split(['\n', ';'])
        .map(str::trim)
        .filter(|piece| piece.contains(' ') || !path.is_empty());
    found.extend(pieces.map(|piece| Complaint { path: path.to_vec(), text: piece.to_owned() }));
}

fn expression(pattern: &'static str) -> Regex {
    Regex::new(pattern).expect("the pattern is a constant, and the tests compile it")
}

static CHOICES: LazyLock<Regex> = LazyLock::new(|| {
    expression(
        r"(?i)(?:one of(?: the following(?: values)?)?|(?:allowed|valid|possible|accepted|permitted|supported) (?:values|options|choices)(?: are)?|accepted for enum class|(?:should|must) be(?: in| either)?(?<quoted> ['\x22`\[]))[:\s]*(?<list>.+)",
    )
});
static QUOTED: LazyLock<Regex> = LazyLock::new(|| expression(r#"\B'([^']*)'|"([^"]*)"|`([^`]*)`"#));
static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    expression(
        r#"(?i)match(?:es)?(?: the)?(?: required)?(?: pattern| regex| regular expression)?:? (?:'(.+)'|"(.+)"|/(.+)/|(\^\S+))"#,
    )
});
static BOUND: LazyLock<Regex> = LazyLock::new(|| {
    expression(
        r"(?i)(between|at least|minimum(?: \w+)?(?: of| is)?|at most|maximum(?: \w+)?(?: of| is)?|exceed|(?:greater|more|longer|less|fewer|shorter) than(?: or equal to)?|>=?|<=?|exactly)\s*(-?\d+(?:\.\d+)?)(?: and (-?\d+(?:\.\d+)?))?",
    )
});

const FORMATS: [(&str, &str); 20] = [
    ("uuid", "uuid"),
    ("guid", "uuid"),
    ("email", "email"),
    ("e-mail", "email"),
    ("datetime", "date-time"),
    ("date-time", "date-time"),
    ("8601", "date-time"),
    ("3339", "date-time"),
    ("timestamp", "date-time"),
    ("yyyy-mm-ddt", "date-time"),
    ("yyyy-mm-dd", "date"),
    ("timezone", "timezone"),
    ("cron", "cron"),
    ("date", "date"),
    ("duration", "duration"),
    ("url", "uri"),
    ("uri", "uri"),
    ("base64", "byte"),
    ("ipv4", "ipv4"),
    ("hostname", "hostname"),
];

impl Complaint {
    /// The names that the text quotes, then its other words, as the fields that it may be about.
    pub fn mentions(&self) -> Vec<String> {
        let quoted = QUOTED
            .captures_iter(&self.text)
            .filter_map(|groups| groups.iter().skip(1).flatten().next());
        let words = self
            .text
            .split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c))
            .map(|word| word.trim_matches('.'));
        quoted
            .map(|quoted| quoted.as_str())
            .chain(words)
            .filter(|word| !word.is_empty())
            .take(60)
            .map(str::to_owned)
            .collect()
    }

    /// The field that the text says is missing, where the document does not know it.
    pub fn missing_name(&self) -> Option<String> {
        static NAMED: LazyLock<Regex> = LazyLock::new(|| {
            expression(
                r#"(?i)['"`]([\w.-]+)['"`]|missing(?: required)?(?: \w+)?: ([\w.]+)|\b([\w.]+) (?:field |parameter )?(?:is required|is missing|must be provided|must not be|cannot be)"#,
            )
        });
        Some(NAMED.captures(&self.text)?.iter().skip(1).flatten().next()?.as_str().to_owned())
    }

    pub fn wish(&self) -> Wish {
        let lower = self.text.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        let has_word = |wanted: &str| {
            lower
                .split(|c: char| !c.is_alphanumeric() && c != '-')
                .any(|word| word.starts_with(wanted) && word.len() <= wanted.len() + 2)
        };
        if let Some(choices) = self.choices() {
            return Wish::OneOf(choices);
        }
        if let Some(pattern) =
            PATTERN.captures(&self.text).and_then(|groups| groups.iter().skip(1).flatten().next())
        {
            return Wish::Pattern(pattern.as_str().to_owned());
        }
        if says(&["already", "duplicate", "unique", "in use"]) {
            return Wish::Unique;
        }
        if says(&[
            "not permitted",
            "not allowed",
            "unknown field",
            "unknown prop",
            "unrecognized",
            "unexpected",
            "read-only",
            "read only",
            "should not exist",
            "cannot be set",
            "only one of",
            "mutually exclusive",
        ]) && !says(&["empty", "null"])
        {
            return Wish::Absent;
        }
        if says(&["not found", "does not exist", "no such", "doesn't exist", "foreign key"]) {
            return Wish::Existing;
        }
        if let Some(bounds) = self.bounds(&lower) {
            return bounds;
        }
        if says(&[
            "required",
            "missing",
            "blank",
            "be null",
            "be empty",
            "be provided",
            "mandatory",
            "not present",
        ]) {
            return Wish::Present;
        }
        // What follows "be" is what is wanted; what comes before may be the field's name or its wrong value.
        let wanted = ["be ", "expected ", "not a", "not of type", "invalid ", "valid "]
            .iter()
            .find_map(|lead| lower.split_once(lead))
            .map_or("", |(_, rest)| rest);
        if let Some((_, format)) = FORMATS
            .iter()
            .find(|(word, _)| wanted.contains(word) && (word.contains('-') || has_word(word)))
        {
            return Wish::Format(format);
        }
        let kinds = [
            ("int", Value::from(1)),
            ("num", 1.into()),
            ("positive", 1.into()),
            ("bool", true.into()),
            ("array", Value::Array(Vec::new())),
            ("list", Value::Array(Vec::new())),
            ("object", Map::new().into()),
            ("dict", Map::new().into()),
            ("map", Map::new().into()),
            ("string", "text".into()),
        ];
        let mut words = wanted.split(|c: char| !c.is_alphanumeric()).take(6);
        words
            .find_map(|word| kinds.iter().find(|(kind, _)| word.starts_with(kind)))
            .map_or(Wish::Other, |(_, like)| Wish::Like(like.clone()))
    }

    fn choices(&self) -> Option<Vec<Value>> {
        let groups = CHOICES
            .captures(&self.text)
            .filter(|_| !self.text.to_lowercase().contains("only one of"))?;
        let start = groups.name("quoted").or_else(|| groups.name("list"))?.start();
        let list = &self.text[start..];
        let mut items: Vec<&str> = QUOTED
            .captures_iter(list)
            .filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str()))
            .collect();
        if items.is_empty() {
            let bare = list
                .split([']', ')', '}'])
                .next()
                .unwrap_or_default()
                .split([',', '|'])
                .flat_map(|item| item.split(" or "));
            items = bare
                .map(|item| item.trim_matches(|c: char| c.is_whitespace() || "[({.:".contains(c)))
                .filter(|item| !item.is_empty() && !item.contains(' '))
                .collect();
        }
        Some(items.into_iter().take(30).map(Value::from).collect::<Vec<_>>())
            .filter(|items| !items.is_empty())
    }

    fn bounds(&self, lower: &str) -> Option<Wish> {
        let groups = BOUND.captures(lower)?;
        let (relation, bound) = (groups.get(1)?, groups[2].parse::<f64>().ok()?);
        let (before, relation) = (&lower[..relation.start()], relation.as_str());
        // "is less than 3" states the fault, and "must not be less than 3" the rule; both want at least 3.
        let states_rule = ["must", "should", "ensure", "expected", "needs"]
            .iter()
            .any(|word| before.contains(word));
        let negated = before.contains("not ") || before.ends_with("no ") || !states_rule;
        let step =
            if relation.contains('=') || relation.contains("equal") || negated { 0.0 } else { 1.0 };
        let above = ["greater", "more", "longer", ">", "exceed"]
            .iter()
            .any(|word| relation.starts_with(word));
        Some(match relation {
            "between" => Wish::Between(
                Some(bound),
                groups.get(3).and_then(|high| high.as_str().parse().ok()),
            ),
            "exactly" => Wish::Between(Some(bound), Some(bound)),
            _ if relation == "at least" || relation.starts_with("minimum") => {
                Wish::Between(Some(bound), None)
            }
            _ if relation == "at most" || relation.starts_with("maximum") => {
                Wish::Between(None, Some(bound))
            }
            _ if above != negated => Wish::Between(Some(bound + step), None),
            _ => Wish::Between(None, Some(bound - step)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn paths(body: Value) -> Vec<String> {
        complaints(&Response::new(400, vec![], body.to_string()))
            .iter()
            .map(|complaint| complaint.path.join("."))
            .collect()
    }

    fn wish(text: &str) -> Wish {
        Complaint { path: vec![], text: text.into() }.wish()
    }

    #[test]
    fn the_usual_layouts_name_their_fields() {
        assert_eq!(
            paths(
                json!({"detail": [{"loc": ["body", "tags", 0], "msg": "bad", "input": {"a": "b c"}}]})
            ),
            ["body.tags.0"]
        );
        assert_eq!(
            paths(
                json!({"path": "/a", "message": "Validation failed", "errors": [{"field": "a.b[1]", "defaultMessage": "x"}]})
            ),
            ["a.b.1"]
        );
        assert_eq!(
            paths(json!({"title": ["This field is required."], "owner": {"mail": ["is odd"]}})),
            ["title", "owner.mail"]
        );
        assert_eq!(
            paths(json!({"errors": [{"source": {"pointer": "/data/size"}, "detail": "too big"}]})),
            ["data.size"]
        );
        assert_eq!(
            paths(json!({"status": 400, "message": ["size must be a number", "name is required"]})),
            ["", ""]
        );
    }

    #[test]
    fn texts_say_what_is_wanted() {
        let one_of = |items: &[&str]| Wish::OneOf(items.iter().copied().map(Value::from).collect());
        assert_eq!(
            wish("mode must be one of: road, rail or sea."),
            one_of(&["road", "rail", "sea"])
        );
        assert_eq!(wish("Input should be 'ASC' or 'DESC'"), one_of(&["ASC", "DESC"]));
        assert_eq!(
            wish("String should match pattern '^[a-z]+$'"),
            Wish::Pattern("^[a-z]+$".into())
        );
        assert_eq!(wish("day must be a date like YYYY-MM-DD"), Wish::Format("date"));
        assert_eq!(wish("Input should be a valid dictionary"), Wish::Like(json!({})));
        assert_eq!(wish("update_url must be a string"), Wish::Like(json!("text")));
        assert_eq!(wish("must be greater than 0"), Wish::Between(Some(1.0), None));
        assert_eq!(wish("size must not be greater than 50"), Wish::Between(None, Some(50.0)));
        assert_eq!(wish("size must be between 2 and 9"), Wish::Between(Some(2.0), Some(9.0)));
        assert_eq!(wish("'email' is a required property"), Wish::Present);
        assert_eq!(wish("Extra inputs are not permitted"), Wish::Absent);
        assert_eq!(wish("that name is already taken"), Wish::Unique);
        assert_eq!(wish("no good"), Wish::Other);
    }

    #[test]
    fn damaged_messages_still_give_wishes_of_every_kind() {
        let messages = [
            "Field 'owner.tags[0]' is required; unknown property \"x\"; the e-mail is already taken",
            "size must be between 2 and 9.5, or at least 3 characters",
            "kind: expected one of [S, 'M', `L`]",
            "code must match \"[A-Z]{2}\"; day is not a valid date",
            r#"{"errors":[{"field":"a.b[1]","message":"should be a valid integer"}]}"#,
        ];
        let mut kinds = std::collections::HashSet::new();
        for text in practice_damage::damaged(&messages, 3000) {
            for complaint in complaints(&Response::new(400, vec![], text.clone())) {
                let names = complaint.mentions().into_iter().chain(complaint.missing_name());
                names.for_each(|name| assert!(name.len() <= 3 * text.len(), "{text}"));
                kinds.insert(std::mem::discriminant(&complaint.wish()));
            }
        }
        assert!(kinds.len() >= 8, "{kinds:?}");
    }
}
