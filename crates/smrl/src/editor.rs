//! Answers an editor's questions about a place in a file. It knows no protocol.

use crate::check::{Reference, Wanted};
use crate::symbols::Symbols;
use crate::syntax::tree::{Function, FunctionKind};
use crate::syntax::{KEYWORDS, is_word_char};
use crate::types::Type;
use crate::{Program, Span};

/// Put at the cursor, it makes whatever is being typed a whole name that the checker doesn't know.
const PLACEHOLDER: &str = "_cursor_";

/// A name that something has, or that could be written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Description {
    pub name: String,
    pub kind: NameKind,
    /// Its declaration, as SMRL.
    pub signature: String,
    pub doc: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NameKind {
    Variable,
    Function,
    Property,
    Method,
    Type,
    Annotation,
    Relation,
    Keyword,
}

impl Program {
    /// Where the name at a byte offset is declared.
    pub fn definition(&self, file: usize, offset: usize) -> Option<Span> {
        self.reference(file, offset).map(|reference| reference.target)
    }

    /// The name at a byte offset, and what it stands for.
    pub fn describe(&self, file: usize, offset: usize) -> Option<(Span, Description)> {
        let Reference { span, target, variable } = self.reference(file, offset)?;
        let described = match variable {
            Some(ty) => variable_named(self.text(*span), ty),
            None => self.declarations().find(|(at, _)| at == target)?.1,
        };
        Some((*span, described))
    }

    /// What could be written at a byte offset. The editor narrows it by what is typed already.
    pub fn completions(&self, file: usize, offset: usize) -> Vec<Description> {
        let mut sources = self.sources().to_vec();
        let text = &mut sources[file].text;
        let Some(before) = text.get(..offset) else { return Vec::new() };
        let start = before.trim_end_matches(is_word_char).len();
        text.insert_str(start, PLACEHOLDER);
        let edited = Program::load(sources.into_iter().skip(1));
        let place = start + PLACEHOLDER.len();
        let hole = edited.index.holes.iter().find(|hole| hole.span.touches(file, place));
        let mut found = match hole {
            Some(hole) => edited.offers(&hole.wanted),
            // Between relations, the placeholder is a syntax error. In a comment or string it is nothing.
            None if edited
                .diagnostics()
                .iter()
                .any(|d| d.span.file == file && d.span.start == start) =>
            {
                ["MR", "def", "package"].map(keyword).into()
            }
            None => Vec::new(),
        };
        let mut seen = std::collections::HashSet::new();
        found.retain(|offer| seen.insert((offer.name.clone(), offer.kind as u8)));
        found
    }

    fn reference(&self, file: usize, offset: usize) -> Option<&Reference> {
        let touching =
            self.index.references.iter().filter(|found| found.span.touches(file, offset));
        touching.max_by_key(|found| found.span.start)
    }

    fn offers(&self, wanted: &Wanted) -> Vec<Description> {
        let symbols = &self.symbols;
        let of_kind = |kind| {
            self.declarations().map(|(_, found)| found).filter(move |found| found.kind == kind)
        };
        match wanted {
            Wanted::Type => of_kind(NameKind::Type).collect(),
            Wanted::Annotation => of_kind(NameKind::Annotation).collect(),
            Wanted::Value(variables) => {
                let variables = variables.iter().map(|(name, ty)| variable_named(name, ty));
                let names =
                    variables.chain(of_kind(NameKind::Function)).chain(of_kind(NameKind::Type));
                names.chain(KEYWORDS.map(keyword)).collect()
            }
            Wanted::MemberOf(ty) => {
                let members = symbols.members(ty.receiver()).into_iter().map(|(_, member)| member);
                members.chain(extensions(symbols, ty)).map(|member| self.function(member)).collect()
            }
        }
    }

    /// Everything but variables, with where its name stands.
    fn declarations(&self) -> impl Iterator<Item = (Span, Description)> {
        let symbols = &self.symbols;
        let members = symbols.types.values().flat_map(|ty| &ty.members);
        let functions = symbols.functions.values().flatten().chain(members);
        let functions = functions.map(|function| (function.name.span, self.function(function)));
        let annotations = symbols.annotations.values().map(|annotation| {
            let plain = self.function(annotation);
            let signature = format!("@{}", plain.signature);
            (annotation.name.span, Description { kind: NameKind::Annotation, signature, ..plain })
        });
        let headed = |kind, keyword: &str, name: &str, doc: &str| Description {
            name: name.to_owned(),
            kind,
            signature: format!("{keyword} {name}"),
            doc: doc.to_owned(),
        };
        let types = symbols.types.values();
        let types = types
            .map(move |ty| (ty.name.span, headed(NameKind::Type, "type", &ty.name.text, &ty.doc)));
        let relations = self.relations().iter();
        let relations =
            relations.map(move |mr| (mr.span, headed(NameKind::Relation, "MR", &mr.name, &mr.doc)));
        functions.chain(annotations).chain(types).chain(relations)
    }

    pub(crate) fn function(&self, function: &Function) -> Description {
        let kind = match function.kind {
            FunctionKind::Property => NameKind::Property,
            FunctionKind::Method | FunctionKind::Static | FunctionKind::Constructor => {
                NameKind::Method
            }
            FunctionKind::Defined(_) | FunctionKind::Native | FunctionKind::Data => {
                NameKind::Function
            }
        };
        let words: Vec<&str> = self.text(function.signature).split_whitespace().collect();
        let signature =
            format!("{}{}", if function.is_data() { "data " } else { "" }, words.join(" "));
        Description { name: function.name.text.clone(), kind, signature, doc: function.doc.clone() }
    }
}

/// The functions that are written for a first argument of just this type.
fn extensions<'s>(symbols: &'s Symbols, ty: &'s Type) -> impl Iterator<Item = &'s Function> {
    symbols.functions.values().flatten().filter(move |function| {
        let first = function.params.first().map(|param| Type::written_or_any(param.ty.as_ref()));
        !ty.is_any()
            && first.is_some_and(|first| !first.is_any())
            && symbols.extends(function, &ty.name)
    })
}

fn variable_named(name: &str, ty: &Type) -> Description {
    Description { kind: NameKind::Variable, signature: format!("{ty} {name}"), ..keyword(name) }
}

fn keyword(word: &str) -> Description {
    Description {
        name: word.to_owned(),
        kind: NameKind::Keyword,
        signature: String::new(),
        doc: String::new(),
    }
}
