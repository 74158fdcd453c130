//! Exact validation, by the `jsonschema` crate.

mod breach;
mod width;

use std::collections::HashSet;
use std::sync::OnceLock;

use jsonschema::{Draft, Keyword, PatternOptions, PatternSyntax, ValidationError};
use serde_json::{Map, Value, json};
use shakedown_model::text;

use crate::number;
use crate::pattern::{BACKTRACK_LIMIT, Pattern};
use crate::prepare::{Direction, prepare};
pub use breach::Breach;

/// Stands in for `pattern`, so that every dialect is read, and one that cannot be fails nothing.
const PATTERN: &str = "x-pattern";
/// Servers and documents disagree too often about the other formats to hold an answer to them.
const RESPONSE_FORMATS: [&str; 3] = ["date", "date-time", "uuid"];

#[derive(Debug, thiserror::Error)]
pub enum SchemaError {
    #[error(
        "the schema refers to {reference}, which is not defined; define it or correct the reference"
    )]
    Undefined { reference: String },
    #[error("the schema is not valid JSON Schema at {at}: {reason}")]
    Malformed { at: String, reason: String },
}

#[derive(Debug)]
pub struct Validator {
    schema: Value,
    direction: Direction,
    compiled: OnceLock<Option<jsonschema::Validator>>,
}

impl Validator {
    /// Checks the schema and copies the definitions that it reaches. Compiling waits for the first value.
    pub fn new(
        schema: &Value,
        definitions: &Map<String, Value>,
        direction: Direction,
    ) -> Result<Self, SchemaError> {
        let adjust = |keywords: &mut Map<String, Value>| adjust(keywords, direction);
        let prepared = prepare(schema, definitions, direction, &mut HashSet::new(), &adjust);
        if let Some(reference) = prepared.missing {
            return Err(SchemaError::Undefined { reference });
        }
        let mut schema = prepared.root;
        if let Some(keywords) = schema.as_object_mut() {
            keywords.insert("$defs".into(), prepared.definitions.into());
        }
        jsonschema::draft202012::meta::validate(&schema).map_err(|error| {
            SchemaError::Malformed {
                at: format!("#{}", error.instance_path()),
                reason: text::clip(&error.to_string(), 200).into_owned(),
            }
        })?;
        Ok(Self { schema, direction, compiled: OnceLock::new() })
    }

    pub fn is_valid(&self, value: &Value) -> bool {
        self.compiled().is_none_or(|compiled| compiled.is_valid(value))
    }

    /// What is wrong with the value: at most ten breaches, each with another place or rule.
    pub fn breaches(&self, value: &Value) -> Vec<Breach> {
        match self.compiled() {
            Some(compiled) if !compiled.is_valid(value) => {
                breach::explain(compiled.iter_errors(value), value)
            }
            _ => Vec::new(),
        }
    }

    fn compiled(&self) -> Option<&jsonschema::Validator> {
        self.compiled.get_or_init(|| self.compile()).as_ref()
    }

    /// None lets every value pass. `new` has ruled out bad keywords, references and patterns.
    fn compile(&self) -> Option<jsonschema::Validator> {
        if width::is_too_wide(&self.schema) {
            return None;
        }
        let direction = self.direction;
        let patterns = PatternOptions::fancy_regex().syntax(PatternSyntax::Engine);
        let mut options = jsonschema::options()
            .offline()
            .with_draft(Draft::Draft202012)
            .should_validate_formats(true)
            .with_pattern_options(patterns.backtrack_limit(BACKTRACK_LIMIT))
            .with_keyword(PATTERN, move |_, source, _| {
                let pattern = Pattern::new(source.as_str().unwrap_or_default());
                Ok(Box::new(PatternKeyword { pattern, direction }))
            });
        for name in ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"] {
            let (low, high) = number::width(name)?;
            options = options.with_number_format(name, move |number| {
                number.as_i128().is_none_or(|whole| (low..=high).contains(&whole))
            });
        }
        options.build(&self.schema).ok()
    }
}

fn adjust(keywords: &mut Map<String, Value>, direction: Direction) {
    for annotation in ["examples", "default", "title", PATTERN] {
        keywords.shift_remove(annotation);
    }
    if let Some(pattern) = keywords.shift_remove("pattern") {
        keywords.insert(PATTERN.into(), pattern);
    }
    if let Some(Value::Object(patterned)) = keywords.shift_remove("patternProperties") {
        let count = patterned.len();
        let translate = |(source, schema): (String, Value)| {
            Some((Pattern::new(&source).translated()?.to_owned(), schema))
        };
        let usable: Map<String, Value> = patterned.into_iter().filter_map(translate).collect();
        if usable.len() < count {
            keywords.insert("additionalProperties".into(), true.into());
        }
        keywords.insert("patternProperties".into(), usable.into());
    }
    if keywords.contains_key("additionalProperties") {
        // With `properties` beside it, an error names the members that are too many.
        keywords.entry("properties").or_insert_with(|| json!({}));
    }
    let format = keywords.get("format").and_then(Value::as_str);
    let unchecked = direction == Direction::Response
        && format.is_some_and(|name| !RESPONSE_FORMATS.contains(&name));
    if unchecked || keywords.contains_key("enum") || keywords.contains_key("const") {
        keywords.shift_remove("format");
    }
    // Documents write `oneOf` for branches that overlap, and an answer that fits several is fine.
    if direction == Direction::Response
        && let Some(branches) = keywords.shift_remove("oneOf")
        && let Value::Array(parts) = keywords.entry("allOf").or_insert_with(|| json!([]))
    {
        parts.push(json!({"anyOf": branches}));
    }
}

struct PatternKeyword {
    pattern: Pattern,
    direction: Direction,
}

impl<'i> Keyword<'i> for PatternKeyword {
    fn validate(&self, instance: &'i Value) -> Result<(), ValidationError<'i>> {
        if self.is_valid(instance) {
            Ok(())
        } else {
            Err(ValidationError::custom(&self.pattern.source))
        }
    }

    fn is_valid(&self, instance: &'i Value) -> bool {
        instance.as_str().is_none_or(|text| {
            // To Python and .NET, `\w` and `\d` go beyond ASCII.
            let disputed = || {
                !text.is_ascii()
                    && [r"\w", r"\d"].iter().any(|class| self.pattern.source.contains(class))
            };
            self.pattern.allows(text) || (self.direction == Direction::Response && disputed())
        })
    }
}
