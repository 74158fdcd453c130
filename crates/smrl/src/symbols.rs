//! Everything that the files define, and how a name finds it. Checker and interpreter both ask here.

use std::path::Path;

use indexmap::IndexMap;

use crate::syntax::tree::{Function, FunctionKind, Item, Name, RelationItem, TypeItem};
use crate::types::{Type, canonical};
use crate::{Diagnostic, Location, Source};

/// Bounds the walk up `extends`, which a file may have made a circle.
const MAX_ANCESTORS: usize = 8;

#[derive(Default)]
pub(crate) struct Symbols {
    /// Each with whether it has a built-in relation's standing.
    pub relations: IndexMap<String, (RelationItem, bool)>,
    /// The overloads of each name, oldest first.
    pub functions: IndexMap<String, Vec<Function>>,
    pub types: IndexMap<String, TypeItem>,
    pub annotations: IndexMap<String, Function>,
    /// Relations and functions that a later one replaced. They are still checked.
    pub replaced: Vec<Item>,
}

/// What a member is looked for on.
#[derive(Clone, Copy)]
pub(crate) enum Receiver<'a> {
    Instance(&'a str),
    Static(&'a str),
}

/// A member, and the type that declares it.
pub(crate) type Member<'a> = (&'a TypeItem, &'a Function);

impl Symbols {
    pub fn add(&mut self, items: Vec<Item>, sources: &[Source], diagnostics: &mut Vec<Diagnostic>) {
        for item in items {
            match item {
                Item::Relation(relation) => {
                    let mut builtin = sources[relation.name.span.file].builtin;
                    if let Some((earlier, standing)) = self.relations.get(&relation.name.text) {
                        diagnostics.extend(clash(&earlier.name, &relation.name, sources));
                        builtin |= standing;
                    }
                    let earlier =
                        self.relations.insert(relation.name.text.clone(), (relation, builtin));
                    self.replaced.extend(earlier.map(|(earlier, _)| Item::Relation(earlier)));
                }
                Item::Function(function) => {
                    diagnostics.extend(self.add_function(function, sources))
                }
                Item::Annotation(annotation) => {
                    self.annotations.insert(annotation.name.text.clone(), annotation);
                }
                Item::Type(declared) => self.add_type(declared),
            }
        }
    }

    fn add_function(&mut self, function: Function, sources: &[Source]) -> Option<Diagnostic> {
        let overloads = self.functions.entry(function.name.text.clone()).or_default();
        if !function.is_core() && overloads.iter().any(Function::is_core) {
            let message = format!("`{}` is part of the language", function.name.text);
            return Some(
                Diagnostic::error(function.name.span, message).help("choose another name"),
            );
        }
        let rival = overloads.iter().find(|other| other.takes(function.params.len()));
        let mut complaint = rival.and_then(|rival| takeover(&rival.name, &function.name, sources));
        if let Some(same) =
            overloads.iter().position(|other| param_types(other).eq(param_types(&function)))
        {
            let earlier = overloads.remove(same);
            // A host may declare the same native in each library file that needs it.
            if earlier.body().is_some() || function.body().is_some() {
                complaint = clash(&earlier.name, &function.name, sources).or(complaint);
            }
            self.replaced.push(Item::Function(earlier));
        }
        overloads.push(function);
        complaint
    }

    fn add_type(&mut self, declared: TypeItem) {
        let Some(known) = self.types.get_mut(&declared.name.text) else {
            self.types.insert(declared.name.text.clone(), declared);
            return;
        };
        known.members.extend(declared.members);
        known.parent = known.parent.take().or(declared.parent);
        if known.doc.is_empty() {
            known.doc = declared.doc;
        }
    }

    /// The type, then those that it extends.
    fn ancestors(&self, name: &str) -> impl Iterator<Item = &TypeItem> + use<'_> {
        std::iter::successors(self.types.get(name), |known| {
            self.types.get(&known.parent.as_ref()?.text)
        })
        .take(MAX_ANCESTORS)
    }

    /// Whether a value of the type named `actual` may be passed as a `wanted`.
    pub fn fits(&self, actual: &str, wanted: &str) -> bool {
        matches!((actual, wanted), ("Object" | "null", _) | (_, "Object") | ("Integer", "Double"))
            || actual == wanted
            || self.ancestors(actual).any(|ancestor| ancestor.name.text == wanted)
    }

    /// Whether arguments of these types suit the function.
    pub fn accepts(&self, function: &Function, args: &[&str]) -> bool {
        let suits = |(index, actual): (usize, &&str)| match function.param(index) {
            Some(param) => {
                param.ty.as_ref().is_none_or(|ty| self.fits(actual, canonical(&ty.name.text)))
            }
            None => self.fits(actual, "Integer"),
        };
        function.takes(args.len()) && args.iter().enumerate().all(suits)
    }

    /// Whether `x.function(...)` can mean `function(x, ...)` for an `x` of this type.
    pub fn extends(&self, function: &Function, ty: &str) -> bool {
        let first = function.params.first().map(|param| Type::written_or_any(param.ty.as_ref()));
        !function.is_core() && first.is_some_and(|first| self.fits(ty, &first.name))
    }

    /// The overloads of a name, newest first.
    pub fn overloads(&self, name: &str) -> impl Iterator<Item = &Function> + use<'_> {
        self.functions.get(name).into_iter().flatten().rev()
    }

    /// The newest overload that suits the arguments, or else the newest that takes as many.
    pub fn function(&self, name: &str, args: &[&str]) -> Option<&Function> {
        let suited = self.overloads(name).find(|function| self.accepts(function, args));
        suited.or_else(|| self.overloads(name).find(|function| function.takes(args.len())))
    }

    pub fn members(&self, receiver: Receiver<'_>) -> Vec<Member<'_>> {
        let (Receiver::Instance(name) | Receiver::Static(name)) = receiver;
        let owners =
            self.ancestors(name).chain(self.types.get("Object").filter(|_| name != "Object"));
        let all = owners.flat_map(|owner| owner.members.iter().map(move |member| (owner, member)));
        all.filter(|(_, member)| match member.kind {
            FunctionKind::Constructor => false,
            FunctionKind::Static => matches!(receiver, Receiver::Static(_)),
            _ => matches!(receiver, Receiver::Instance(_)),
        })
        .collect()
    }

    /// The members that `name` may mean, those spelt just so first.
    pub fn members_named(&self, receiver: Receiver<'_>, name: &str) -> Vec<Member<'_>> {
        let mut found = self.members(receiver);
        found.retain(|(_, member)| {
            let declared = member.name.text.as_str();
            declared == name
                || (member.params.is_empty()
                    && (is_getter(name, declared) || is_getter(declared, name)))
        });
        found.sort_by_key(|(_, member)| member.name.text != name);
        found
    }

    pub fn constructors(&self, name: &str) -> impl Iterator<Item = &Function> + use<'_> {
        let members = self.types.get(name).into_iter().flat_map(|known| &known.members);
        members.filter(|member| matches!(member.kind, FunctionKind::Constructor))
    }

    pub fn host_names(&self) -> Vec<String> {
        let is_hosted = |function: &&Function| !function.is_core() && function.body().is_none();
        let natives =
            self.functions.values().flatten().filter(is_hosted).map(|f| f.name.text.clone());
        let members = self.types.values().flat_map(|owner| {
            owner.members.iter().filter(is_hosted).map(move |member| qualified((owner, member)))
        });
        let mut names: Vec<String> = natives.chain(members).collect();
        names.sort();
        names.dedup();
        names
    }
}

pub(crate) fn qualified((owner, member): Member<'_>) -> String {
    format!("{}.{}", owner.name.text, member.name.text)
}

/// The function that an assignment to an undeclared name calls.
pub(crate) fn setter(name: &str) -> String {
    let mut letters = name.chars();
    format!("set{}{}", letters.next().unwrap_or('_').to_uppercase(), letters.as_str())
}

/// Whether `getter` is `getProperty` or `isProperty`.
fn is_getter(getter: &str, property: &str) -> bool {
    let Some(rest) = getter.strip_prefix("get").or_else(|| getter.strip_prefix("is")) else {
        return false;
    };
    let (mut rest, mut property) = (rest.chars(), property.chars());
    rest.next() == property.next().map(|first| first.to_ascii_uppercase()) && rest.eq(property)
}

fn param_types(function: &Function) -> impl Iterator<Item = (String, bool)> {
    function
        .params
        .iter()
        .map(|param| (Type::written_or_any(param.ty.as_ref()).name, param.variadic))
}

/// A function that built-in relations would call in place of their own. In a copy of their file that is meant.
fn takeover(earlier: &Name, later: &Name, sources: &[Source]) -> Option<Diagnostic> {
    let (first, second) = (&sources[earlier.span.file], &sources[later.span.file]);
    let is_copy = Path::new(&first.name).file_name() == Path::new(&second.name).file_name();
    (first.builtin && !second.builtin && !is_copy).then(|| {
        let message =
            format!("`{}` is built in, at {}", later.text, Location::of(first, earlier.span.start));
        Diagnostic::warning(later.span, message)
            .help("rename it, or built-in relations may call this one instead")
    })
}

/// Replacing what is built in is meant; any other second definition is probably not.
fn clash(earlier: &Name, later: &Name, sources: &[Source]) -> Option<Diagnostic> {
    let (first, second) = (&sources[earlier.span.file], &sources[later.span.file]);
    if later.text.is_empty() || (first.builtin && !second.builtin) {
        return None;
    }
    let message = format!(
        "`{}` is already defined at {}",
        later.text,
        Location::of(first, earlier.span.start)
    );
    Some(match earlier.span.file == later.span.file || second.builtin {
        true => Diagnostic::error(later.span, message).help("rename one of them"),
        false => Diagnostic::warning(later.span, message)
            .help("only this one runs; rename one to keep both"),
    })
}
