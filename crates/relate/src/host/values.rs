//! Between Rust's values and the language's.

use std::rc::Rc;

use serde_json::Value as Json;
use shakedown_model::Skip;
use shakedown_oracle::probe::Unjudged;
use shakedown_smrl::{HostObject, Value};

pub(crate) type Native = Result<Value, Fault>;

/// Why a native gives no value. All but `Unknown` end the case.
#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// This module does not have the native.
    Unknown,
    /// The relation asked for something impossible. Its author is told the line.
    Error(String),
    Inconclusive(String),
    /// The case does not apply.
    Skip(String),
    Stopped,
}

impl From<Unjudged> for Fault {
    fn from(unjudged: Unjudged) -> Self {
        match unjudged {
            Unjudged::Unsent(Skip::Stopped) => Self::Stopped,
            Unjudged::Unsent(skip @ Skip::Unbound) => Self::Inconclusive(skip.to_string()),
            Unjudged::Unsent(skip) => Self::Skip(skip.to_string()),
            Unjudged::Unanswered => Self::Inconclusive("a request got no answer".into()),
        }
    }
}

impl From<shakedown_smrl::Fault> for Fault {
    fn from(fault: shakedown_smrl::Fault) -> Self {
        Self::Error(fault.message)
    }
}

/// A Rust type that a library file declares.
pub(crate) trait Thing: 'static {
    const TYPE: &'static str;

    /// What `==` says of two of them.
    fn equals(&self, _other: &Self) -> bool {
        false
    }

    /// What `"" + thing` gives.
    fn text(&self) -> String {
        Self::TYPE.to_owned()
    }
}

struct Object<T>(T);

impl<T: Thing> HostObject for Object<T> {
    fn type_name(&self) -> &'static str {
        T::TYPE
    }

    fn equals(&self, other: &dyn HostObject) -> bool {
        other.downcast::<Self>().is_some_and(|other| self.0.equals(&other.0))
    }

    fn text(&self) -> String {
        self.0.text()
    }
}

pub(crate) fn thing<T: Thing>(value: &Value) -> Option<&T> {
    value.downcast::<Object<T>>().map(|object| &object.0)
}

pub(crate) trait IntoValue {
    fn into_value(self) -> Value;
}

pub(crate) fn value(item: impl IntoValue) -> Value {
    item.into_value()
}

pub(crate) fn give(item: impl IntoValue) -> Native {
    Ok(item.into_value())
}

impl<T: Thing> IntoValue for T {
    fn into_value(self) -> Value {
        Value::Object(Rc::new(Object(self)))
    }
}

macro_rules! plain_values {
    ($($source:ty),*) => {$(
        impl IntoValue for $source {
            fn into_value(self) -> Value {
                self.into()
            }
        }
    )*};
}

plain_values!(Value, bool, i64, u16, usize, f64, String, &String, &str);

impl<T: IntoValue> IntoValue for Option<T> {
    fn into_value(self) -> Value {
        self.map_or(Value::Null, value)
    }
}

impl<T: IntoValue> IntoValue for Vec<T> {
    fn into_value(self) -> Value {
        Value::list(self.into_iter().map(value))
    }
}

impl IntoValue for Json {
    fn into_value(self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(flag) => flag.into(),
            Self::Number(number) => {
                number.as_i64().map_or_else(|| number.as_f64().into(), Value::Int)
            }
            Self::String(text) => text.into(),
            Self::Array(items) => value(items),
            Self::Object(members) => {
                Value::map(members.into_iter().map(|(key, own)| (key, value(own))))
            }
        }
    }
}

fn json(value: &Value) -> Json {
    match value {
        Value::Null => Json::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Int(number) => (*number).into(),
        Value::Float(number) => (*number).into(),
        Value::List(items) | Value::Set(items) => items.borrow().iter().map(json).collect(),
        Value::Map(entries) => entries.borrow().iter().filter_map(member).collect(),
        other => other.to_string().into(),
    }
}

fn member(entry: &Value) -> Option<(String, Json)> {
    match entry {
        Value::Entry(entry) => Some((entry.0.to_string(), json(&entry.1))),
        _ => None,
    }
}

/// The arguments of a native. A member's receiver is the first.
pub(crate) struct Args<'a>(pub &'a [Value]);

impl<'a> Args<'a> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn value(&self, index: usize) -> Result<&'a Value, Fault> {
        self.0.get(index).ok_or_else(|| Fault::Error("an argument is missing".into()))
    }

    pub fn is_null(&self, index: usize) -> bool {
        self.0.get(index).is_none_or(Value::is_null)
    }

    pub fn text(&self, index: usize) -> Result<&'a str, Fault> {
        Ok(self.value(index)?.as_str()?)
    }

    pub fn int(&self, index: usize) -> Result<i64, Fault> {
        Ok(self.value(index)?.as_int()?)
    }

    pub fn flag(&self, index: usize) -> Result<bool, Fault> {
        Ok(self.value(index)?.as_bool()?)
    }

    pub fn json(&self, index: usize) -> Result<Json, Fault> {
        self.value(index).map(json)
    }

    pub fn texts(&self, index: usize) -> Result<Vec<String>, Fault> {
        Ok(self.value(index)?.as_list()?.iter().map(Value::to_string).collect())
    }

    pub fn get<T: Thing>(&self, index: usize) -> Result<&'a T, Fault> {
        Ok(&self.value(index)?.as_object::<Object<T>>(T::TYPE)?.0)
    }

    /// None for null.
    pub fn optional<T: Thing>(&self, index: usize) -> Result<Option<&'a T>, Fault> {
        (!self.is_null(index)).then(|| self.get(index)).transpose()
    }

    pub fn list<T: Thing + Clone>(&self, index: usize) -> Result<Vec<T>, Fault> {
        let items = self.value(index)?.as_list()?;
        (0..items.len()).map(|index| Args(&items).get(index).cloned()).collect()
    }
}
