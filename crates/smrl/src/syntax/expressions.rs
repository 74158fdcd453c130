//! Reads expressions.

use super::cursor::{MAX_DEPTH, Parser};
use super::lexer::Kind;
use super::tree::{Expr, ExprKind, Lambda, Name, Operator, Variable};
use crate::{Diagnostic, Span};

/// The operator and how tightly it binds.
fn binary_operator(text: &str) -> Option<(Operator, u8)> {
    Some(match text {
        "||" => (Operator::Or, 1),
        "&&" => (Operator::And, 2),
        "==" => (Operator::Equal, 3),
        "!=" => (Operator::Unequal, 3),
        "===" => (Operator::Same, 3),
        "!==" => (Operator::NotSame, 3),
        "<" => (Operator::Less, 4),
        "<=" => (Operator::LessOrEqual, 4),
        ">" => (Operator::Greater, 4),
        ">=" => (Operator::GreaterOrEqual, 4),
        "?:" => (Operator::OrElse, 5),
        "->" => (Operator::Pair, 5),
        "+" => (Operator::Add, 6),
        "-" => (Operator::Subtract, 6),
        "*" => (Operator::Multiply, 7),
        "/" => (Operator::Divide, 7),
        "%" => (Operator::Remainder, 7),
        _ => return None,
    })
}

impl Parser<'_> {
    pub fn starts_expression(&self) -> bool {
        self.is_name(0)
            || matches!(self.token(0).kind, Kind::Literal(_))
            || matches!(self.peek(0), "(" | "!" | "-" | "#[" | "#{" | "new" | "if")
    }

    pub fn expression(&mut self) -> Expr {
        self.nested(Self::assignment).unwrap_or_else(|| self.missing())
    }

    fn missing(&self) -> Expr {
        Expr::new(ExprKind::Missing, self.span())
    }

    fn node(&mut self, start: Span, kind: ExprKind) -> Expr {
        let expr = Expr::new(kind, self.since(start));
        if expr.height > MAX_DEPTH {
            self.give_up(start);
            return self.missing();
        }
        expr
    }

    fn assignment(&mut self) -> Expr {
        let start = self.span();
        let left = self.binary(0);
        if self.eat("?") {
            return self.choice(start, left, ":");
        }
        let update = match self.peek(0) {
            "=" => None,
            "+=" => Some(Operator::Add),
            "-=" => Some(Operator::Subtract),
            "*=" => Some(Operator::Multiply),
            _ => return left,
        };
        self.bump();
        let mut value = self.expression();
        let Some(name) = self.target(&left) else { return self.missing() };
        if let Some(operator) = update {
            value = self.node(start, ExprKind::Binary(operator, Box::new(left), Box::new(value)));
        }
        self.node(start, ExprKind::Assign(name, Box::new(value)))
    }

    fn target(&mut self, expr: &Expr) -> Option<Name> {
        if let ExprKind::Name(name) = &expr.kind {
            return Some(name.clone());
        }
        let help = "compare with `==`; change a member with its method";
        self.report(Diagnostic::error(expr.span, "only a variable can be assigned to").help(help));
        None
    }

    fn choice(&mut self, start: Span, condition: Expr, between: &str) -> Expr {
        let then = Box::new(self.expression());
        self.expect(between, "a choice needs a value for both cases");
        let otherwise = Box::new(self.expression());
        self.node(start, ExprKind::Choice { condition: Box::new(condition), then, otherwise })
    }

    fn binary(&mut self, looser: u8) -> Expr {
        let start = self.span();
        let mut left = self.unary();
        while let Some((operator, power)) =
            binary_operator(self.peek(0)).filter(|(_, power)| *power > looser)
        {
            self.bump();
            let right = self.nested(|p| p.binary(power)).unwrap_or_else(|| self.missing());
            left = self.node(start, ExprKind::Binary(operator, Box::new(left), Box::new(right)));
        }
        left
    }

    fn unary(&mut self) -> Expr {
        let kind = match self.peek(0) {
            "!" => ExprKind::Not,
            "-" => ExprKind::Negate,
            _ => return self.postfix(),
        };
        let start = self.bump();
        let operand = self.nested(Self::unary).unwrap_or_else(|| self.missing());
        self.node(start, kind(Box::new(operand)))
    }

    fn postfix(&mut self) -> Expr {
        let start = self.span();
        let mut expr = self.primary();
        loop {
            let kind = match self.peek(0) {
                "." | "?." => self.member(expr),
                "as" => {
                    self.bump();
                    ExprKind::Cast(Box::new(expr), self.type_name())
                }
                step @ ("++" | "--") => {
                    self.bump();
                    let by = if step == "++" { 1 } else { -1 };
                    self.target(&expr).map_or(ExprKind::Missing, |name| ExprKind::Step(name, by))
                }
                "[" => {
                    self.expected("an operator", "read an item with `list.get(0)`");
                    return expr;
                }
                _ => return expr,
            };
            expr = self.node(start, kind);
        }
    }

    fn member(&mut self, receiver: Expr) -> ExprKind {
        let null_safe = self.is("?.");
        self.bump();
        let name = self.name("a member's name follows the dot");
        let mut args = self.arguments();
        if self.is("[") {
            args.push(self.lambda());
        }
        ExprKind::Member { receiver: Box::new(receiver), name, args, null_safe }
    }

    fn arguments(&mut self) -> Vec<Expr> {
        if !self.is("(") {
            return Vec::new();
        }
        self.list(")", |p| if p.is("[") { p.lambda() } else { p.expression() })
    }

    fn lambda(&mut self) -> Expr {
        let open = self.bump();
        let mut param =
            Variable { ty: None, name: Name { text: "it".into(), span: open }, mutable: false };
        if self.peek(self.type_before_name().unwrap_or(0) + 1) == "|" {
            param = self.variable();
            self.bump();
        }
        let mut locals = Vec::new();
        while matches!(self.peek(0), "val" | "var") {
            locals.push(self.definition());
            self.eat(";");
        }
        let result = self.expression();
        if self.is(",") {
            self.expected("`]`", "a list is written `#[a, b]`");
        }
        self.close("]", open);
        self.node(open, ExprKind::Lambda(Box::new(Lambda { param, locals, result })))
    }

    fn primary(&mut self) -> Expr {
        let start = self.span();
        if let Kind::Literal(literal) = self.token(0).kind.clone() {
            return Expr::new(ExprKind::Literal(literal), self.bump());
        }
        let kind = match self.peek(0) {
            "(" => {
                self.bump();
                let inner = self.expression();
                self.close(")", start);
                return inner;
            }
            "if" => {
                let condition = self.condition();
                return self.choice(start, condition, "else");
            }
            "#[" => ExprKind::List(self.list("]", Self::expression)),
            "#{" => ExprKind::Braces(self.list("}", Self::expression)),
            "new" => {
                self.bump();
                ExprKind::New(self.type_name(), self.arguments())
            }
            _ if self.is_name(0) && self.peek(1) == "(" => {
                ExprKind::Call(self.word(), self.arguments())
            }
            _ if self.is_name(0) && !self.starts_item() => ExprKind::Name(self.word()),
            found => {
                let help = match found {
                    "[" => "a list is written `#[a, b]`",
                    ")" | "]" => "a value is missing before this bracket, or it closes nothing",
                    "&" => "write `&&`",
                    "|" => "write `||`",
                    _ => "a value, a variable or a call belongs here",
                };
                self.expected("an expression", help);
                return self.missing();
            }
        };
        self.node(start, kind)
    }
}
