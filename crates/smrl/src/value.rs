//! What an expression evaluates to.

use std::any::Any;
use std::cell::{Ref, RefCell};
use std::fmt;
use std::rc::Rc;

use crate::Fault;

/// A value that belongs to the host, such as a request. Its members go through [`crate::Host`].
pub trait HostObject: Any {
    /// The name of its `type` in a library file.
    fn type_name(&self) -> &'static str;

    /// What `==` and `equal` say of two distinct objects. An object always equals itself.
    fn equals(&self, _other: &dyn HostObject) -> bool {
        false
    }

    /// What `"" + object` gives.
    fn text(&self) -> String {
        self.type_name().to_owned()
    }
}

impl dyn HostObject {
    pub fn downcast<T: HostObject>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }
}

/// Cloning is cheap: a clone of a collection is the same collection.
#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Rc<str>),
    List(Items),
    Set(Items),
    /// Its items are entries.
    Map(Items),
    Entry(Rc<(Value, Value)>),
    /// A bare type name, such as `Boolean`.
    Type(Rc<str>),
    Object(Rc<dyn HostObject>),
}

/// The items of a collection, in order.
#[derive(Clone)]
pub struct Items {
    pub(crate) cell: Rc<RefCell<Vec<Value>>>,
    /// How many collections it lies in.
    pub(crate) level: u8,
}

impl Items {
    pub(crate) fn new(items: Vec<Value>, level: u8) -> Self {
        Self { cell: Rc::new(RefCell::new(items)), level }
    }

    pub fn borrow(&self) -> Ref<'_, Vec<Value>> {
        self.cell.borrow()
    }

    pub fn to_vec(&self) -> Vec<Value> {
        self.borrow().clone()
    }
}

impl Value {
    pub fn object(object: impl HostObject) -> Self {
        Self::Object(Rc::new(object))
    }

    pub fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::List(Items::new(items.into_iter().map(Into::into).collect(), 0))
    }

    pub fn entry(key: impl Into<Value>, value: impl Into<Value>) -> Self {
        Self::Entry(Rc::new((key.into(), value.into())))
    }

    /// The keys must be distinct.
    pub fn map<K: Into<Value>, V: Into<Value>>(pairs: impl IntoIterator<Item = (K, V)>) -> Self {
        Self::Map(Items::new(pairs.into_iter().map(|(k, v)| Self::entry(k, v)).collect(), 0))
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "Boolean",
            Self::Int(_) => "Integer",
            Self::Float(_) => "Double",
            Self::Str(_) => "String",
            Self::List(_) => "List",
            Self::Set(_) => "Set",
            Self::Map(_) => "Map",
            Self::Entry(_) => "Entry",
            Self::Type(_) => "Type",
            Self::Object(object) => object.type_name(),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The host's object, if it is a `T`.
    pub fn downcast<T: HostObject>(&self) -> Option<&T> {
        match self {
            Self::Object(object) => object.downcast(),
            _ => None,
        }
    }

    /// Like [`Self::downcast`], with a fault that names the `wanted` type.
    pub fn as_object<T: HostObject>(&self, wanted: &str) -> Result<&T, Fault> {
        self.downcast().ok_or_else(|| self.is_not(wanted))
    }

    pub fn as_bool(&self) -> Result<bool, Fault> {
        match self {
            Self::Bool(value) => Ok(*value),
            _ => Err(self.is_not("true or false")),
        }
    }

    pub fn as_int(&self) -> Result<i64, Fault> {
        match self {
            Self::Int(value) => Ok(*value),
            _ => Err(self.is_not("an integer")),
        }
    }

    pub fn as_float(&self) -> Result<f64, Fault> {
        match self {
            Self::Int(value) => Ok(*value as f64),
            Self::Float(value) => Ok(*value),
            _ => Err(self.is_not("a number")),
        }
    }

    pub fn as_str(&self) -> Result<&str, Fault> {
        match self {
            Self::Str(value) => Ok(value),
            _ => Err(self.is_not("a string")),
        }
    }

    /// The items of a list or set, or the entries of a map.
    pub fn as_list(&self) -> Result<Vec<Value>, Fault> {
        self.items().map(Items::to_vec).ok_or_else(|| self.is_not("a list"))
    }

    pub(crate) fn items(&self) -> Option<&Items> {
        match self {
            Self::List(items) | Self::Set(items) | Self::Map(items) => Some(items),
            _ => None,
        }
    }

    fn is_not(&self, wanted: &str) -> Fault {
        Fault::new(format!("expected {wanted}, found {}", self.type_name()))
    }
}

/// Unlike types are unequal, but for an integer and a decimal of the same size.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a == b,
            (Self::Int(a), Self::Float(b)) | (Self::Float(b), Self::Int(a)) => *a as f64 == *b,
            (Self::Str(a), Self::Str(b)) | (Self::Type(a), Self::Type(b)) => a == b,
            (Self::List(a), Self::List(b)) => *a.borrow() == *b.borrow(),
            (Self::Set(a), Self::Set(b)) | (Self::Map(a), Self::Map(b)) => {
                let (a, b) = (a.borrow(), b.borrow());
                a.len() == b.len() && a.iter().all(|item| b.contains(item))
            }
            (Self::Entry(a), Self::Entry(b)) => a == b,
            (Self::Object(a), Self::Object(b)) => Rc::ptr_eq(a, b) || a.equals(b.as_ref()),
            _ => false,
        }
    }
}

/// The text that `+` joins to a string.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Str(text) | Self::Type(text) => f.write_str(text),
            Self::List(items) | Self::Set(items) => write_items(f, "[", items, "]"),
            Self::Map(items) => write_items(f, "{", items, "}"),
            Self::Entry(entry) => write!(f, "{}={}", entry.0, entry.1),
            Self::Object(object) => f.write_str(&object.text()),
        }
    }
}

fn write_items(f: &mut fmt::Formatter<'_>, open: &str, items: &Items, close: &str) -> fmt::Result {
    f.write_str(open)?;
    for (index, item) in items.borrow().iter().enumerate() {
        write!(f, "{}{item}", if index == 0 { "" } else { ", " })?;
    }
    f.write_str(close)
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Str(text) => write!(f, "{text:?}"),
            _ => write!(f, "{self}"),
        }
    }
}

macro_rules! value_from {
    ($($source:ty => |$it:ident| $value:expr;)*) => {$(
        impl From<$source> for Value {
            fn from($it: $source) -> Self {
                $value
            }
        }
    )*};
}

value_from! {
    bool => |it| Self::Bool(it);
    i64 => |it| Self::Int(it);
    i32 => |it| Self::Int(it.into());
    u16 => |it| Self::Int(it.into());
    usize => |it| Self::Int(i64::try_from(it).unwrap_or(i64::MAX));
    f64 => |it| Self::Float(it);
    &str => |it| Self::Str(it.into());
    &String => |it| Self::Str(it.as_str().into());
    String => |it| Self::Str(it.into());
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::list(items)
    }
}
