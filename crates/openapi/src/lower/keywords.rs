//! Copies the keywords of one schema, keeping only values that a strict validator accepts.

use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::types::{number, sample};
use super::{Schema, Schemas, pattern};
use crate::shape::Types;
use crate::source::Node;

const BOUNDS: [(&str, &str); 2] =
    [("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")];

impl<'a> Schemas<'a> {
    /// Everything that limits a value, but for references and compositions.
    pub(super) fn assertions(&mut self, node: &Node<'a>, schema: &mut Schema) {
        self.type_and_format(node, schema);
        for (keyword, member) in node.members().filter(|(_, member)| !member.value.is_null()) {
            let value = match keyword {
                "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties"
                | "maxProperties" | "minContains" | "maxContains" => self.count(&member),
                "multipleOf" => self.divisor(&member),
                "uniqueItems" => self.source.flag(node, keyword).map(Value::from),
                "pattern" => self.pattern(&member),
                "additionalProperties" | "unevaluatedProperties" | "unevaluatedItems" => {
                    Some(member.boolean().map_or_else(|| self.lower(&member), Value::from))
                }
                "propertyNames" | "contains" | "if" | "then" | "else" => Some(self.lower(&member)),
                // The negation of a broken schema would refuse every value.
                "not" => Some(self.lower(&member)).filter(|negated| {
                    *negated != true || *member.value == true || *member.value == json!({})
                }),
                "properties" | "patternProperties" | "dependentSchemas" => {
                    self.schema_map(keyword, &member)
                }
                _ => None,
            };
            schema.extend(value.map(|value| (keyword.to_owned(), value)));
        }
        self.bounds(node, schema);
        self.items(node, schema);
        self.required(node, schema);
        self.dependencies(node, schema);
        self.allowed_values(node, schema);
    }

    pub(super) fn annotations(&mut self, node: &Node<'a>, schema: &mut Schema) {
        let types = Types::declared(schema);
        let mut put = |keyword: &str, value: Option<Value>| {
            schema.extend(value.map(|value| (keyword.to_owned(), value)));
        };
        put("title", node.text_of("title").map(Value::from));
        put("default", node.get("default").map(|default| sample(&default, types)));
        for keyword in ["readOnly", "writeOnly"] {
            put(keyword, self.source.flag(node, keyword).filter(|set| *set).map(Value::from));
        }
        put("xml", self.source.object_of(node, "xml").map(|xml| xml.value.clone()));
        let examples = self.examples(node, types);
        put("examples", (!examples.is_empty()).then(|| examples.into()));
    }

    /// The example values of a schema, a parameter or a media type.
    pub fn examples(&mut self, node: &Node<'a>, types: Types) -> Vec<Value> {
        let mut found: Vec<_> =
            ["example", "x-example"].iter().filter_map(|k| node.get(k)).collect();
        match node.get("examples") {
            Some(map) if map.value.is_object() => {
                for (_, example) in map.members() {
                    let example = if example.is_reference() {
                        self.source.object(&example)
                    } else {
                        Some(example)
                    };
                    found.extend(
                        example.and_then(|e| e.get("dataValue").or_else(|| e.get("value"))),
                    );
                }
            }
            Some(list) => found.extend(list.items()),
            None => {}
        }
        found.iter().map(|example| sample(example, types)).collect()
    }

    fn count(&mut self, node: &Node<'a>) -> Option<Value> {
        let count = number(node.value).and_then(|number| {
            let whole = number.as_f64().filter(|float| *float >= 0.0 && float.fract() == 0.0);
            number.as_u64().or(whole.map(|float| float as u64))
        });
        if count.is_none() && !is_unbounded(node) {
            self.source.expected(node, "a whole number, 0 or more");
        }
        count.map(Value::from)
    }

    fn divisor(&mut self, node: &Node<'a>) -> Option<Value> {
        let divisor = number(node.value).filter(|number| number.as_f64() > Some(0.0));
        if divisor.is_none() {
            self.source.expected(node, "a number above 0");
        }
        divisor.map(Value::Number)
    }

    fn bound(&mut self, node: &Node<'a>) -> Option<Value> {
        let bound = number(node.value);
        if bound.is_none() && !is_unbounded(node) {
            self.source.expected(node, "a number");
        }
        bound.map(Value::Number)
    }

    fn bounds(&mut self, node: &Node<'a>, schema: &mut Schema) {
        for (inclusive, exclusive) in BOUNDS {
            let modifier = node.get(exclusive);
            let excludes = modifier.as_ref().and_then(Node::boolean);
            if let Some(bound) = node.get(inclusive).and_then(|bound| self.bound(&bound)) {
                schema.insert(
                    if excludes == Some(true) { exclusive } else { inclusive }.into(),
                    bound,
                );
            }
            if let Some(bound) =
                modifier.filter(|_| excludes.is_none()).and_then(|b| self.bound(&b))
            {
                schema.insert(exclusive.into(), bound);
            }
        }
    }

    fn pattern(&mut self, node: &Node<'a>) -> Option<Value> {
        let Some(text) = node.text() else {
            self.source.expected(node, "a regular expression in quotes");
            return None;
        };
        self.is_sound(&text, node).then(|| text.into())
    }

    fn is_sound(&mut self, text: &str, node: &Node<'a>) -> bool {
        let Some(flaw) = pattern::flaw(text) else { return true };
        self.source
            .warn(node, format!("`{text}` is not a regular expression: {flaw}; it is ignored"));
        false
    }

    fn schema_map(&mut self, keyword: &str, node: &Node<'a>) -> Option<Value> {
        let mut lowered = Map::new();
        for (name, member) in self.source.object(node)?.members() {
            let is_extension = name.starts_with("x-") && !member.value.is_object();
            if !is_extension && (keyword != "patternProperties" || self.is_sound(name, &member)) {
                lowered.insert(name.to_owned(), self.lower(&member));
            }
        }
        Some(lowered.into())
    }

    /// `items` and `prefixItems`, also from the tuples of older drafts.
    fn items(&mut self, node: &Node<'a>, schema: &mut Schema) {
        let (prefix, rest) = match node.get("items") {
            // OpenAPI 3.0 has no tuples: a list of one is a stray dash.
            Some(list) if list.value.is_array() => match list.items().as_slice() {
                [only] if !node.has("additionalItems") => (Vec::new(), Some(only.clone())),
                tuple => (tuple.to_vec(), node.get("additionalItems")),
            },
            rest => (node.items_of("prefixItems"), rest),
        };
        if !prefix.is_empty() {
            schema
                .insert("prefixItems".into(), prefix.iter().map(|item| self.lower(item)).collect());
        }
        schema.extend(rest.map(|rest| ("items".into(), self.lower(&rest))));
    }

    fn names(&mut self, list: &Node<'a>) -> IndexSet<String> {
        let names: Option<_> = list.items().iter().map(Node::text).collect();
        names.unwrap_or_else(|| {
            self.source.expected(list, "names of properties");
            IndexSet::new()
        })
    }

    /// `required`, with the properties that say `required: true` themselves, as in draft 3.
    fn required(&mut self, node: &Node<'a>, schema: &mut Schema) {
        let list = node.get("required").filter(|list| list.boolean().is_none());
        let mut names = list.map(|list| self.names(&list)).unwrap_or_default();
        let properties =
            node.value.get("properties").and_then(Value::as_object).into_iter().flatten();
        let marked = properties.filter(|(_, property)| property["required"] == true);
        names.extend(marked.map(|(name, _)| name.clone()));
        if !names.is_empty() {
            schema.insert("required".into(), names.into_iter().collect());
        }
    }

    fn dependencies(&mut self, node: &Node<'a>, schema: &mut Schema) {
        for keyword in ["dependencies", "dependentRequired"] {
            for (name, member) in self.source.members_of(node, keyword) {
                let (keyword, value) = if member.value.is_object() || member.value.is_boolean() {
                    ("dependentSchemas", self.lower(&member))
                } else {
                    ("dependentRequired", self.names(&member).into_iter().collect())
                };
                schema.entry(keyword).or_insert_with(|| Map::new().into())[name] = value;
            }
        }
    }
}

/// Whether a bound is infinity or NaN, which serializers write for "none".
fn is_unbounded(node: &Node<'_>) -> bool {
    node.value.as_str().is_some_and(|text| {
        text.replace(".inf", "inf")
            .replace(".Inf", "inf")
            .parse::<f64>()
            .is_ok_and(|n| !n.is_finite())
            || text.eq_ignore_ascii_case(".nan")
    })
}
