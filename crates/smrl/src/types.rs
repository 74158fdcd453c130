//! The types that the checker reasons about.

use std::fmt;

use crate::symbols::Receiver;
use crate::syntax::tree::TypeName;

/// How deep a type's arguments are followed, so that `a = a -> a` cannot make it grow for ever.
const MAX_NESTING: usize = 3;

/// `Object` stands for "not known": it fits everything, and everything fits it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Type {
    pub name: String,
    pub args: Vec<Type>,
}

/// The one name of a type that Java spells in several ways.
pub(crate) fn canonical(name: &str) -> &str {
    match name {
        "boolean" => "Boolean",
        "int" | "long" | "Long" => "Integer",
        "double" | "float" => "Double",
        "ArrayList" | "LinkedList" | "Collection" | "Iterable" => "List",
        "HashSet" | "LinkedHashSet" => "Set",
        "HashMap" | "LinkedHashMap" => "Map",
        "" => "Object",
        other => other,
    }
}

impl Type {
    pub fn named(name: &str) -> Self {
        Self { name: canonical(name).to_owned(), args: Vec::new() }
    }

    pub fn any() -> Self {
        Self::named("Object")
    }

    pub fn boolean() -> Self {
        Self::named("Boolean")
    }

    pub fn of(name: &str, args: impl IntoIterator<Item = Type>) -> Self {
        let mut whole = Self { args: args.into_iter().collect(), ..Self::named(name) };
        whole.prune(MAX_NESTING);
        whole
    }

    pub fn written(written: &TypeName) -> Self {
        Self::of(&written.name.text, written.args.iter().map(Self::written))
    }

    pub fn written_or_any(written: Option<&TypeName>) -> Self {
        written.map_or_else(Self::any, Self::written)
    }

    fn prune(&mut self, levels: usize) {
        match levels {
            0 => self.args.clear(),
            _ => self.args.iter_mut().for_each(|arg| arg.prune(levels - 1)),
        }
    }

    pub fn is(&self, name: &str) -> bool {
        self.name == name
    }

    pub fn is_any(&self) -> bool {
        self.is("Object")
    }

    pub fn is_number(&self) -> bool {
        self.is("Integer") || self.is("Double")
    }

    pub fn arg(&self, index: usize) -> Type {
        self.args.get(index).cloned().unwrap_or_else(Self::any)
    }

    /// Where its members are: a bare type name has that type's static ones.
    pub fn receiver(&self) -> Receiver<'_> {
        match self.args.first() {
            Some(named) if self.is("Type") => Receiver::Static(&named.name),
            _ => Receiver::Instance(&self.name),
        }
    }

    /// What a `for` loop over it gives. None if it is no collection.
    pub fn item(&self) -> Option<Type> {
        match self.name.as_str() {
            "List" | "Set" | "Object" => Some(self.arg(0)),
            "Map" => Some(Self::of("Entry", self.args.clone())),
            _ => None,
        }
    }

    /// The type of a value that is one or the other.
    pub fn or(self, other: Type) -> Type {
        match self.name == other.name {
            true if self == other => self,
            true => Self::named(&self.name),
            false => Self::any(),
        }
    }

    /// With each type parameter replaced.
    pub fn filled(&self, params: &[(&str, Type)]) -> Type {
        match params.iter().find(|(name, _)| self.is(name)) {
            Some((_, known)) => known.clone(),
            None => Self::of(&self.name, self.args.iter().map(|arg| arg.filled(params))),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.name.as_str() {
            "Boolean" => "boolean",
            "Integer" => "int",
            "Double" => "double",
            other => other,
        })?;
        if !self.args.is_empty() {
            let args: Vec<String> = self.args.iter().map(Type::to_string).collect();
            write!(f, "<{}>", args.join(", "))?;
        }
        Ok(())
    }
}
