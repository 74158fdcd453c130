//! What a host knows about a relation before it runs it.

use crate::Span;

#[derive(Debug, Clone, PartialEq)]
pub struct Relation {
    pub name: String,
    /// Where its name stands.
    pub span: Span,
    /// Its `/** ... */` comment, without the stars.
    pub doc: String,
    pub annotations: Vec<Annotation>,
    /// The data functions that it names, also through the functions it calls, sorted by name.
    pub data: Vec<DataUse>,
    /// The natives (`name`) and members (`Type.name`) that it may reach, sorted.
    pub uses: Vec<String>,
    /// It is in a built-in file, or replaces a relation that is.
    pub builtin: bool,
}

impl Relation {
    pub fn annotation(&self, name: &str) -> Option<&Annotation> {
        self.annotations.iter().find(|annotation| annotation.name == name)
    }

    /// The first argument of `@name("...")`.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.texts(name).into_iter().next()
    }

    /// The strings of every `@name(...)`.
    pub fn texts(&self, name: &str) -> Vec<&str> {
        self.arguments(name).filter_map(Literal::as_str).collect()
    }

    /// The integers of every `@name(...)`.
    pub fn integers(&self, name: &str) -> Vec<i64> {
        self.arguments(name).filter_map(Literal::as_int).collect()
    }

    fn arguments(&self, name: &str) -> impl Iterator<Item = &Literal> {
        self.annotations.iter().filter(move |a| a.name == name).flat_map(|a| &a.args)
    }
}

/// A data function whose views a relation runs over.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DataUse {
    pub name: String,
    /// How many items it reads at once: 2 if it names `User(2)`. `CREATE`'s slots don't count.
    pub items: usize,
}

/// `@name(literal, ...)`. A library file declares each: `annotation cwe(int... ids)`.
#[derive(Debug, Clone, PartialEq)]
pub struct Annotation {
    pub name: String,
    pub args: Vec<Literal>,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(String),
}

impl Literal {
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Str(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        match self {
            Self::Int(value) => Some(*value),
            _ => None,
        }
    }
}
