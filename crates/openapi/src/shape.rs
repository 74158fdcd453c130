//! What a lowered schema says about the shape of its values.

use serde_json::{Map, Value};

type Schema = Map<String, Value>;

pub(crate) const DEFINITIONS: &str = "#/$defs/";
/// How many schemas are consulted about one value.
const MAX_LAYERS: usize = 128;

/// The name of the definition that a schema refers to.
pub(crate) fn referent(schema: &Schema) -> Option<&str> {
    schema.get("$ref")?.as_str()?.strip_prefix(DEFINITIONS)
}

/// A set of JSON types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Types(u8);

impl Types {
    const NAMES: [&str; 7] = ["null", "array", "object", "string", "boolean", "integer", "number"];
    const ANY: Self = Self(0x7f);
    pub const ARRAY: Self = Self(1 << 1);
    pub const OBJECT: Self = Self(1 << 2);
    pub const CONTAINERS: Self = Self(Self::ARRAY.0 | Self::OBJECT.0);

    fn named(name: &str) -> u8 {
        let bit = Self::NAMES.iter().position(|known| *known == name).map_or(0, |at| 1 << at);
        // Every integer is a number.
        if name == "number" { bit | bit >> 1 } else { bit }
    }

    /// What the schema's own `type` allows.
    pub fn declared(schema: &Schema) -> Self {
        match schema.get("type") {
            Some(Value::String(name)) => Self(Self::named(name)),
            Some(Value::Array(names)) => {
                Self(names.iter().filter_map(Value::as_str).fold(0, |set, n| set | Self::named(n)))
            }
            _ => Self::ANY,
        }
    }

    /// What a schema allows through its references and compositions; more, where that is not known.
    pub fn of(definitions: &Schema, schema: &Value) -> Self {
        fn bits(definitions: &Schema, schema: &Value, fuel: &mut usize) -> u8 {
            let Some(schema) = schema.as_object().filter(|_| *fuel > 0) else {
                return Types::ANY.0;
            };
            *fuel -= 1;
            let list = |keyword: &str| schema.get(keyword).and_then(Value::as_array);
            let target = referent(schema).and_then(|name| definitions.get(name));
            let mut set = Types::declared(schema).0;
            for part in list("allOf").into_iter().flatten().chain(target) {
                set &= bits(definitions, part, fuel);
            }
            for branches in [list("anyOf"), list("oneOf")].into_iter().flatten() {
                set &= branches.iter().fold(0, |any, branch| any | bits(definitions, branch, fuel));
            }
            set
        }
        let mut fuel = MAX_LAYERS;
        Self(bits(definitions, schema, &mut fuel))
    }

    pub fn accepts(self, value: &Value) -> bool {
        let name = match value {
            Value::Null => "null",
            Value::Array(_) => "array",
            Value::Object(_) => "object",
            Value::String(_) => "string",
            Value::Bool(_) => "boolean",
            Value::Number(n) if n.as_f64().is_some_and(|n| n.fract() == 0.0) => "integer",
            Value::Number(_) => "number",
        };
        self.0 & Self::named(name) == Self::named(name)
    }

    /// Whether every value but null is of the given types.
    pub fn is_only(self, types: Self) -> bool {
        self.0 & types.0 != 0 && self.0 & !types.0 & !Self::named("null") == 0
    }

    /// The value of a `type` keyword.
    pub fn to_keyword(self) -> Value {
        let names: Vec<_> =
            Self::NAMES.into_iter().filter(|n| self.0 & Self::named(n) != 0).collect();
        if let [name] = names.as_slice() { (*name).into() } else { names.into() }
    }
}

/// A schema and all that it refers to or is composed of, nearest first.
#[derive(Clone)]
pub(crate) struct Shape<'a> {
    definitions: &'a Schema,
    layers: Vec<&'a Schema>,
}

impl<'a> Shape<'a> {
    pub fn new(definitions: &'a Schema, schemas: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut shape = Self { definitions, layers: Vec::new() };
        schemas.into_iter().for_each(|schema| shape.add(schema));
        shape
    }

    fn add(&mut self, schema: &'a Value) {
        let Value::Object(schema) = schema else { return };
        if self.layers.len() >= MAX_LAYERS || self.layers.iter().any(|l| std::ptr::eq(*l, schema)) {
            return;
        }
        self.layers.push(schema);
        let target = referent(schema).and_then(|name| self.definitions.get(name));
        let lists =
            ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|k| schema.get(k)?.as_array());
        target.into_iter().chain(lists.flatten()).for_each(|part| self.add(part));
    }

    /// Each value that the layers give a keyword.
    pub fn all(&self, keyword: &'static str) -> impl Iterator<Item = &'a Value> {
        self.layers.iter().filter_map(move |layer| layer.get(keyword))
    }

    pub fn definition_name(&self) -> Option<&'a str> {
        self.layers.iter().find_map(|layer| referent(layer))
    }

    pub fn properties(&self) -> impl Iterator<Item = (&'a String, &'a Value)> {
        self.all("properties").filter_map(Value::as_object).flatten()
    }

    pub fn property(&self, name: &str) -> Self {
        let declared =
            Self::new(self.definitions, self.all("properties").filter_map(|p| p.get(name)));
        if declared.layers.is_empty() {
            return Self::new(self.definitions, self.all("additionalProperties"));
        }
        declared
    }

    pub fn item(&self, index: usize) -> Self {
        match self.all("prefixItems").find_map(|prefix| prefix.get(index)) {
            Some(schema) => Self::new(self.definitions, [schema]),
            None => Self::new(self.definitions, self.all("items")),
        }
    }

    pub fn is_binary(&self) -> bool {
        self.all("format").any(|format| format == "binary")
    }

    /// The media type of a file or of each of a list of files; `None` for any other value.
    pub fn file_type(&self) -> Option<&'a str> {
        let of = |shape: &Self| {
            let declared = shape.all("contentMediaType").find_map(Value::as_str);
            shape.is_binary().then(|| declared.unwrap_or("application/octet-stream"))
        };
        of(self).or_else(|| of(&self.item(0)))
    }
}
