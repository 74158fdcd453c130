//! Reads a file: its package, and the relations, functions and declarations in it.

use super::cursor::Parser;
use super::lexer::Kind;
use super::tree::{Function, FunctionKind, Item, Param, RelationItem, TypeItem};
use crate::{Annotation, Diagnostic, Literal};

impl Parser<'_> {
    pub fn file(&mut self) -> Vec<Item> {
        let mut items = Vec::new();
        let mut package = None;
        while !self.at_end() {
            if self.eat("import") {
                self.eat("static");
                self.dotted_name();
            } else if package.is_none() && self.eat("package") {
                self.dotted_name();
                package = self.is("{").then(|| self.bump());
            } else if package.is_some() && self.eat("}") {
                package = None;
            } else if !self.eat(";") {
                items.extend(self.item());
            }
        }
        if let Some(open) = package {
            self.close("}", open);
        }
        items
    }

    fn dotted_name(&mut self) {
        self.name("write a name with dots, such as `shop.relations`");
        while self.eat(".") && !self.eat("*") && self.token(0).kind == Kind::Word {
            self.bump();
        }
    }

    fn starts_declaration(&self) -> bool {
        self.starts_item() || (matches!(self.peek(0), "type" | "annotation") && self.is_name(1))
    }

    fn item(&mut self) -> Option<Item> {
        if self.starts_declaration() {
            self.recovering = false;
        }
        let doc = self.doc();
        let mut annotations = Vec::new();
        while self.is("@") {
            annotations.push(self.annotation());
        }
        let doc = doc.or_else(|| self.doc()).unwrap_or_default();
        if self.eat("MR") {
            let name = self.name("a relation starts with `MR its_name {{`");
            self.returns_value = false;
            return Some(Item::Relation(RelationItem {
                name,
                doc,
                annotations,
                body: self.block(),
            }));
        }
        if let Some(first) = annotations.first() {
            let help = "put it right before `MR`";
            self.report(
                Diagnostic::error(first.span, "only a relation can have annotations").help(help),
            );
        }
        if self.eat("def") {
            let function = self.signature(doc, FunctionKind::Native);
            self.returns_value = function.result.as_ref().is_some_and(|ty| ty.name.text != "void");
            Some(Item::Function(Function { kind: FunctionKind::Defined(self.block()), ..function }))
        } else if self.eat("native") {
            let kind = if self.eat("data") { FunctionKind::Data } else { FunctionKind::Native };
            Some(Item::Function(self.signature(doc, kind)))
        } else if self.eat("annotation") {
            Some(Item::Annotation(self.signature(doc, FunctionKind::Property)))
        } else if self.eat("type") {
            Some(Item::Type(self.type_item(doc)))
        } else {
            let help = "statements belong in a relation, `MR name {{ ... }}`; or is there a `}` too many above?";
            self.expected("`MR` or `def`", help);
            while !self.at_end() && !self.starts_declaration() {
                self.bump();
            }
            None
        }
    }

    fn annotation(&mut self) -> Annotation {
        let start = self.bump();
        let name = self.name("an annotation looks like `@title(\"...\")`");
        let span = self.since(start);
        let args =
            if self.is("(") { self.list(")", Self::annotation_argument) } else { Vec::new() };
        Annotation { name: name.text, args, span }
    }

    fn annotation_argument(&mut self) -> Literal {
        let Kind::Literal(mut literal) = self.token(0).kind.clone() else {
            self.expected(
                "a string or a number",
                "an annotation takes plain values, such as \"high\" or 79",
            );
            return Literal::Null;
        };
        self.bump();
        while let (Literal::Str(text), "+", Kind::Literal(Literal::Str(more))) =
            (&mut literal, self.peek(0), &self.token(1).kind)
        {
            text.push_str(more);
            self.at += 2;
        }
        literal
    }

    /// A `Property` needs no parentheses, and with them becomes a `Method`.
    fn signature(&mut self, doc: String, mut kind: FunctionKind) -> Function {
        const HELP: &str = "a function looks like `def boolean name(String a, int b) { ... }`";
        let start = self.span();
        let result = self.optional_type();
        let name =
            if matches!(kind, FunctionKind::Constructor) { self.word() } else { self.name(HELP) };
        let mut params = Vec::new();
        if self.is("(") {
            params = self.list(")", |p| {
                let ty = p.optional_type();
                Param { ty, variadic: p.eat("..."), name: p.name(HELP) }
            });
            if matches!(kind, FunctionKind::Property) {
                kind = FunctionKind::Method;
            }
        } else if !matches!(kind, FunctionKind::Property | FunctionKind::Static) {
            self.expected("`(`", HELP);
        }
        if let Some(early) = params.iter().rev().skip(1).find(|param| param.variadic) {
            let message = "only the last parameter can take several arguments";
            self.report(Diagnostic::error(early.name.span, message).help("move it to the end"));
        }
        Function { kind, name, doc, params, result, signature: self.since(start) }
    }

    fn type_item(&mut self, doc: String) -> TypeItem {
        let declared = self.type_name();
        let parent = self.eat("extends").then(|| self.type_name().name);
        let open = self.span();
        let mut members = Vec::new();
        if self.expect("{", "list the type's members between braces") {
            while !self.is("}") && !self.at_end() && !self.starts_item() {
                let before = self.at;
                let doc = self.doc().unwrap_or_default();
                let kind = match self.peek(0) {
                    "new" => FunctionKind::Constructor,
                    _ if self.eat("static") => FunctionKind::Static,
                    _ => FunctionKind::Property,
                };
                members.push(self.signature(doc, kind));
                if !self.eat(";") && self.at == before {
                    self.bump();
                }
            }
            self.close("}", open);
        }
        let params = declared.args.into_iter().map(|param| param.name.text).collect();
        TypeItem { name: declared.name, doc, params, parent, members }
    }
}
