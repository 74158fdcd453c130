//! Finds unknown names, which are errors, and type defects, which are warnings.

mod calls;
mod expressions;
mod statements;
mod usage;

use std::collections::HashMap;

use crate::symbols::Symbols;
use crate::syntax::tree::{Function, Item, Name, RelationItem, Stmt, TypeName};
use crate::types::{Type, canonical};
use crate::{Annotation, Diagnostic, Literal, Relation, Span};
use usage::Usage;

/// What an editor wants to know about the names in the files.
#[derive(Default)]
pub(crate) struct Index {
    pub references: Vec<Reference>,
    pub holes: Vec<Hole>,
}

/// A name, and where it is declared.
pub(crate) struct Reference {
    pub span: Span,
    pub target: Span,
    /// Its type, if it is a variable.
    pub variable: Option<Type>,
}

/// An unknown name, and what could stand in its place.
pub(crate) struct Hole {
    pub span: Span,
    pub wanted: Wanted,
}

pub(crate) enum Wanted {
    MemberOf(Type),
    /// A function, or one of these variables.
    Value(Vec<(String, Type)>),
    Type,
    Annotation,
}

struct Local {
    name: Name,
    ty: Type,
    mutable: bool,
}

struct Checker<'p> {
    symbols: &'p Symbols,
    diagnostics: &'p mut Vec<Diagnostic>,
    index: Index,
    locals: Vec<Local>,
    /// What `return` must give here.
    result: Type,
    loops: usize,
    usage: Usage,
}

pub(crate) fn check(
    symbols: &Symbols,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Vec<Relation>, Index) {
    let mut checker = Checker {
        symbols,
        diagnostics,
        index: Index::default(),
        locals: Vec::new(),
        result: Type::any(),
        loops: 0,
        usage: Usage::default(),
    };
    checker.declarations();
    for item in &symbols.replaced {
        match item {
            Item::Relation(relation) => drop(checker.relation(relation)),
            Item::Function(function) => drop(checker.function(function)),
            _ => {}
        }
    }
    let functions: HashMap<Span, Usage> =
        symbols.functions.values().flatten().map(|f| (f.name.span, checker.function(f))).collect();
    let relations = symbols.relations.values().map(|(relation, builtin)| {
        let usage = checker.relation(relation).with_calls(&functions);
        Relation {
            name: relation.name.text.clone(),
            span: relation.name.span,
            doc: relation.doc.clone(),
            annotations: relation.annotations.clone(),
            data: usage.data(),
            uses: usage.hosted.into_iter().collect(),
            builtin: *builtin,
        }
    });
    (relations.collect(), checker.index)
}

impl Checker<'_> {
    fn declarations(&mut self) {
        let symbols = self.symbols;
        for declared in symbols.types.values() {
            if let Some(parent) = &declared.parent {
                self.written(&TypeName { name: parent.clone(), args: Vec::new() });
            }
            // Only the language's own types have type parameters.
            for member in declared.members.iter().filter(|member| !member.is_core()) {
                self.function(member);
            }
        }
    }

    fn function(&mut self, function: &Function) -> Usage {
        self.refer(function.name.span, function.name.span);
        self.result = function.result.as_ref().map_or_else(Type::any, |ty| self.written(ty));
        for param in &function.params {
            let ty = param.ty.as_ref().map_or_else(Type::any, |ty| self.written(ty));
            self.declare(
                &param.name,
                if param.variadic { Type::of("List", [ty]) } else { ty },
                true,
            );
        }
        if let Some(body) = function.body()
            && function.result.is_some()
            && !self.result.is("void")
            && !body.iter().any(statements::always_returns)
        {
            let message =
                format!("`{}` can end without giving its {}", function.name.text, self.result);
            self.report(
                Diagnostic::error(function.name.span, message).help("end it with `return value`"),
            );
        }
        self.body(function.body().unwrap_or_default())
    }

    fn relation(&mut self, relation: &RelationItem) -> Usage {
        self.refer(relation.name.span, relation.name.span);
        relation.annotations.iter().for_each(|annotation| self.annotation(annotation));
        self.result = Type::named("void");
        self.body(&relation.body)
    }

    fn body(&mut self, body: &[Stmt]) -> Usage {
        self.block(body);
        self.locals.clear();
        std::mem::take(&mut self.usage)
    }

    fn annotation(&mut self, annotation: &Annotation) {
        let (symbols, name) = (self.symbols, &annotation.name);
        let Some(declared) = symbols.annotations.get(name) else {
            let known: Vec<&str> = symbols.annotations.keys().map(String::as_str).collect();
            let all = format!("the annotations are: {}", known.join(", "));
            let unknown =
                Diagnostic::error(annotation.span, format!("unknown annotation `@{name}`"));
            return self.unknown(name, unknown.suggest(name, known, all), Wanted::Annotation);
        };
        self.refer(annotation.span, declared.name.span);
        let types: Vec<&str> = annotation.args.iter().map(literal_type).collect();
        if !symbols.accepts(declared, &types) {
            let message = format!("`@{name}` does not take these arguments");
            let help = format!("write `@{}`", calls::signature(declared));
            self.report(Diagnostic::error(annotation.span, message).help(help));
        }
    }

    fn written(&mut self, written: &TypeName) -> Type {
        let (symbols, name) = (self.symbols, &written.name);
        let args: Vec<Type> = written.args.iter().map(|arg| self.written(arg)).collect();
        match symbols.types.get(canonical(&name.text)) {
            Some(declared) => self.refer(name.span, declared.name.span),
            None if name.text == "void" => {}
            None => {
                let known =
                    symbols.types.keys().map(String::as_str).chain(["int", "boolean", "void"]);
                let unknown = Diagnostic::error(name.span, format!("unknown type `{}`", name.text));
                self.unknown(
                    &name.text,
                    unknown.suggest(&name.text, known, "`Object` takes any value"),
                    Wanted::Type,
                );
                return Type::any();
            }
        }
        Type::of(&name.text, args)
    }

    fn declare(&mut self, name: &Name, ty: Type, mutable: bool) {
        self.index.references.push(Reference {
            span: name.span,
            target: name.span,
            variable: Some(ty.clone()),
        });
        self.locals.push(Local { name: name.clone(), ty, mutable });
    }

    fn refer(&mut self, span: Span, target: Span) {
        self.index.references.push(Reference { span, target, variable: None });
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// The parser has already reported a name that is missing.
    fn unknown(&mut self, name: &str, diagnostic: Diagnostic, wanted: Wanted) {
        if !name.is_empty() {
            self.index.holes.push(Hole { span: diagnostic.span, wanted });
            self.report(diagnostic);
        }
    }

    fn fits(&self, actual: &Type, wanted: &Type) -> bool {
        self.symbols.fits(&actual.name, &wanted.name)
            && actual
                .args
                .iter()
                .zip(&wanted.args)
                .all(|(actual, wanted)| self.fits(actual, wanted))
    }

    fn expect(&mut self, span: Span, actual: &Type, wanted: &Type) {
        if self.fits(actual, wanted) {
            return;
        }
        let help = match wanted.name.as_str() {
            "Boolean" => "compare it with something, as in `x != null`".to_owned(),
            "String" => "`\"\" + x` makes a string of anything".to_owned(),
            _ => format!("give a value of type {wanted} here"),
        };
        self.report(
            Diagnostic::warning(span, format!("expected {wanted}, found {actual}")).help(help),
        );
    }
}

fn literal_type(literal: &Literal) -> &'static str {
    match literal {
        Literal::Null => "Object",
        Literal::Bool(_) => "Boolean",
        Literal::Int(_) => "Integer",
        Literal::Float(_) => "Double",
        Literal::Str(_) => "String",
    }
}
