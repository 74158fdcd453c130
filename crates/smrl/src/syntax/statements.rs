//! Reads statements.

use super::cursor::Parser;
use super::tree::{Expr, ExprKind, Stmt, Variable};
use crate::Literal;

const LOOP_HELP: &str = "write `for (item : list)` or `for (var i = 0; i < n; i++)`";

impl Parser<'_> {
    pub fn block(&mut self) -> Vec<Stmt> {
        let open = self.span();
        if !self.is("{") {
            self.expected("`{`", "the body stands between braces");
            while !self.is("{") {
                if self.at_end() || self.starts_item() {
                    return Vec::new();
                }
                self.bump();
            }
        }
        self.bump();
        let mut statements = Vec::new();
        while !self.is("}") && !self.at_end() && !self.starts_item() {
            if self.eat(";") {
                continue;
            }
            self.recovering = false;
            let before = self.at;
            statements.push(self.statement());
            if self.at == before {
                self.bump();
            }
            if self.recovering {
                self.skip_statement();
            }
        }
        self.close("}", open);
        statements
    }

    fn skip_statement(&mut self) {
        while !self.at_end()
            && !matches!(self.peek(0), "{" | "}" | ";")
            && !self.starts_statement()
            && !self.starts_item()
        {
            self.bump();
        }
    }

    fn statement(&mut self) -> Stmt {
        self.nested(|p| match p.peek(0) {
            "{" => Stmt::Block(p.block()),
            "for" => p.for_loop(),
            "while" => {
                let condition = p.condition();
                Stmt::Loop { start: None, condition, step: None, body: Box::new(p.statement()) }
            }
            "if" => p.branch(),
            "break" => Stmt::Break(p.bump()),
            "continue" => Stmt::Continue(p.bump()),
            "return" => {
                let span = p.bump();
                let follows = p.returns_value || !(p.token(0).starts_line || p.is("if"));
                Stmt::Return(span, (follows && p.starts_expression()).then(|| p.expression()))
            }
            _ if p.starts_variable("=") => {
                let (variable, value) = p.definition();
                Stmt::Let(variable, value)
            }
            _ => Stmt::Expr(p.expression()),
        })
        .unwrap_or(Stmt::Block(Vec::new()))
    }

    /// `val`, `var`, or a type and a name on one line with `then` after them.
    pub fn starts_variable(&self, then: &str) -> bool {
        matches!(self.peek(0), "val" | "var")
            || self.type_before_name().is_some_and(|length| {
                !self.token(length).starts_line && self.peek(length + 1) == then
            })
    }

    pub fn variable(&mut self) -> Variable {
        let mutable = !self.eat("val");
        if mutable {
            self.eat("var");
        }
        // In `for (item in list)`, `item` is no type.
        let is_foreign_loop =
            matches!(self.peek(1), "in" | "of") && !matches!(self.peek(2), "=" | ":" | "|");
        let ty = if is_foreign_loop { None } else { self.optional_type() };
        Variable { ty, mutable, name: self.name("a variable needs a name that is no keyword") }
    }

    pub fn definition(&mut self) -> (Variable, Expr) {
        let variable = self.variable();
        self.expect("=", "a variable needs a first value: `val name = value`");
        (variable, self.expression())
    }

    /// The keyword, and the condition in parentheses after it.
    pub fn condition(&mut self) -> Expr {
        self.bump();
        let open = self.span();
        self.expect("(", "the condition stands in parentheses");
        let condition = self.expression();
        self.close(")", open);
        condition
    }

    fn branch(&mut self) -> Stmt {
        let condition = self.condition();
        let then = Box::new(self.statement());
        if self.peek(1) == "else" {
            self.eat(";");
        }
        let otherwise = self.eat("else").then(|| Box::new(self.statement()));
        Stmt::If { condition, then, otherwise }
    }

    fn for_loop(&mut self) -> Stmt {
        self.bump();
        let open = self.span();
        self.expect("(", LOOP_HELP);
        let mut start = None;
        if self.starts_variable("=")
            || self.starts_variable(":")
            || matches!(self.peek(1), ":" | "in" | "of")
        {
            let variable = self.variable();
            if !self.eat("=") {
                if !self.expect(":", LOOP_HELP) && matches!(self.peek(0), "in" | "of") {
                    self.bump();
                }
                let items = self.expression();
                self.close(")", open);
                return Stmt::Each { variable, items, body: Box::new(self.statement()) };
            }
            start = Some(Box::new(Stmt::Let(variable, self.expression())));
        } else if !self.is(";") {
            start = Some(Box::new(Stmt::Expr(self.expression())));
        }
        self.expect(";", LOOP_HELP);
        let condition = match self.is(";") {
            true => Expr::new(ExprKind::Literal(Literal::Bool(true)), self.span()),
            false => self.expression(),
        };
        self.expect(";", LOOP_HELP);
        let step = (!self.is(")")).then(|| self.expression());
        self.close(")", open);
        Stmt::Loop { start, condition, step, body: Box::new(self.statement()) }
    }
}
