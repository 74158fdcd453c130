//! The parser's place among the tokens, and how it reports and recovers.

use super::lexer::{KEYWORDS, Kind, Token};
use super::tree::{Name, TypeName};
use crate::{Diagnostic, Span};

/// How deep code may nest. Everything that walks the tree relies on it.
pub(super) const MAX_DEPTH: usize = 100;

pub(super) struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    pub at: usize,
    depth: usize,
    /// An error has been reported, and those that follow from it are not.
    pub recovering: bool,
    /// The rest of the file has been skipped.
    gave_up: bool,
    /// The function being read has a result, so `return` is followed by a value.
    pub returns_value: bool,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, tokens: Vec<Token>, diagnostics: &'a mut Vec<Diagnostic>) -> Self {
        Self {
            text,
            tokens,
            at: 0,
            depth: 0,
            recovering: false,
            gave_up: false,
            returns_value: false,
            diagnostics,
        }
    }

    pub fn token(&self, ahead: usize) -> &Token {
        &self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self, ahead: usize) -> &'a str {
        &self.text[self.token(ahead).span.range()]
    }

    pub fn span(&self) -> Span {
        self.token(0).span
    }

    /// From `start` to the end of the last token read.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span)
    }

    pub fn is(&self, text: &str) -> bool {
        self.peek(0) == text
    }

    pub fn is_name(&self, ahead: usize) -> bool {
        self.token(ahead).kind == Kind::Word && !KEYWORDS.contains(&self.peek(ahead))
    }

    pub fn at_end(&self) -> bool {
        self.token(0).kind == Kind::End
    }

    pub fn bump(&mut self) -> Span {
        let span = self.span();
        self.at += usize::from(!self.at_end());
        span
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.is(text);
        self.at += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str, help: &str) -> bool {
        let found = self.eat(text);
        if !found {
            self.expected(&format!("`{text}`"), help);
        }
        found
    }

    /// Reads the bracket that closes the one at `open`.
    pub fn close(&mut self, text: &str, open: Span) {
        if self.eat(text) {
            return;
        }
        let opening = &self.text[open.range()];
        if self.at_end()
            || self.is("}")
            || self.is(";")
            || self.starts_item()
            || self.starts_statement()
        {
            let message = format!("this `{opening}` is never closed");
            self.report(Diagnostic::error(open, message).help(format!("add the missing `{text}`")));
            return;
        }
        let help = match self.peek(0) {
            "&" | "and" => "write `&&`".to_owned(),
            "|" | "or" => "write `||`".to_owned(),
            _ => format!("a `,`, an operator or the closing `{text}` is missing before this"),
        };
        self.expected(&format!("`{text}`"), &help);
    }

    pub fn expected(&mut self, wanted: &str, help: &str) {
        let found = match self.token(0).kind {
            Kind::End => "the end of the file".to_owned(),
            _ => format!("`{}`", self.peek(0).chars().take(40).collect::<String>()),
        };
        self.report(
            Diagnostic::error(self.span(), format!("expected {wanted}, found {found}")).help(help),
        );
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        if !self.recovering && !self.gave_up {
            self.diagnostics.push(diagnostic);
        }
        self.recovering = true;
    }

    /// Reads something that may hold another of its kind. None if that is too deep.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_DEPTH {
            self.give_up(self.span());
            return None;
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        Some(result)
    }

    pub fn give_up(&mut self, span: Span) {
        let help = "keep parts of it in variables or functions";
        self.report(Diagnostic::error(span, "this is nested too deeply").help(help));
        self.gave_up = true;
        self.at = self.tokens.len() - 1;
    }

    pub fn starts_item(&self) -> bool {
        match self.peek(0) {
            "MR" | "def" | "native" => self.is_name(1) && !self.token(1).starts_line,
            first => first == "@",
        }
    }

    /// Something that can hardly be the middle of a statement.
    pub fn starts_statement(&self) -> bool {
        matches!(self.peek(0), "val" | "var" | "for" | "while" | "return" | "break" | "continue")
            || (self.token(0).starts_line && matches!(self.peek(0), "if" | "IMPLIES"))
    }

    /// The comment before the next token, without its stars.
    pub fn doc(&self) -> Option<String> {
        let comment = &self.text[self.token(0).doc?.range()];
        let lines = comment[2..comment.len() - 2].trim_matches('*').lines().map(|line| {
            let line = line.trim().trim_start_matches('*');
            line.strip_prefix(' ').unwrap_or(line)
        });
        Some(lines.collect::<Vec<_>>().join("\n").trim().to_owned())
    }

    pub fn name(&mut self, help: &str) -> Name {
        if self.is_name(0) {
            return self.word();
        }
        self.expected("a name", help);
        Name { text: String::new(), span: Span { end: self.span().start, ..self.span() } }
    }

    pub fn word(&mut self) -> Name {
        Name { text: self.peek(0).to_owned(), span: self.bump() }
    }

    /// Reads items with commas between them, and the closing bracket. The opening one is next.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let open = self.bump();
        let mut items = Vec::new();
        while !self.is(close) && !self.at_end() {
            items.push(item(self));
            if !self.eat(",") {
                break;
            }
        }
        self.close(close, open);
        items
    }

    /// Of `java.util.List<String>`, the package is dropped.
    pub fn type_name(&mut self) -> TypeName {
        let mut name = self.name("name a type, such as `String` or `List<String>`");
        while self.is(".") && self.is_name(1) {
            self.bump();
            name = self.word();
        }
        let generic = self.is("<") && name.text.starts_with(char::is_uppercase);
        let args = generic.then(|| self.nested(|p| p.list(">", Self::type_name))).flatten();
        TypeName { name, args: args.unwrap_or_default() }
    }

    /// How many tokens the type takes that is next, if a name follows it.
    pub fn type_before_name(&self) -> Option<usize> {
        let mut length = 1;
        while length < MAX_DEPTH && self.peek(length) == "." && self.is_name(length + 1) {
            length += 2;
        }
        let mut open = 0;
        while length < MAX_DEPTH && (open > 0 || self.peek(length) == "<") {
            match self.peek(length) {
                "<" => open += 1,
                ">" => open -= 1,
                "," | "." => {}
                _ if self.is_name(length) => {}
                _ => return None,
            }
            length += 1;
        }
        (self.is_name(0) && (self.is_name(length) || self.peek(length) == "...")).then_some(length)
    }

    /// The type, if one stands before the next name.
    pub fn optional_type(&mut self) -> Option<TypeName> {
        self.type_before_name().map(|_| self.type_name())
    }
}
