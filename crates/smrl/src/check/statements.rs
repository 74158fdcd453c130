//! Checks statements.

use super::Checker;
use crate::syntax::tree::{Expr, ExprKind, Stmt, Variable};
use crate::types::Type;
use crate::{Diagnostic, Literal, Span};

pub(super) fn always_returns(statement: &Stmt) -> bool {
    match statement {
        Stmt::Return(..) => true,
        Stmt::Block(statements) => statements.iter().any(always_returns),
        Stmt::If { then, otherwise: Some(otherwise), .. } => {
            always_returns(then) && always_returns(otherwise)
        }
        Stmt::Loop { condition, .. } => {
            matches!(condition.kind, ExprKind::Literal(Literal::Bool(true)))
        }
        _ => false,
    }
}

impl Checker<'_> {
    pub(super) fn block(&mut self, statements: &[Stmt]) {
        let outer = self.locals.len();
        statements.iter().for_each(|statement| self.statement(statement));
        self.locals.truncate(outer);
    }

    fn statement(&mut self, statement: &Stmt) {
        let outer = self.locals.len();
        match statement {
            Stmt::Let(variable, value) => {
                let ty = self.expression(value);
                return self.variable(variable, ty, value.span);
            }
            Stmt::Expr(expr) => self.effect(expr),
            Stmt::Block(statements) => self.block(statements),
            Stmt::Each { variable, items, body } => {
                let item = self.item_of(items);
                self.variable(variable, item, items.span);
                self.loop_body(body);
            }
            Stmt::Loop { start, condition, step, body } => {
                start.iter().for_each(|start| self.statement(start));
                self.condition(condition);
                step.iter().for_each(|step| self.effect(step));
                self.loop_body(body);
            }
            Stmt::If { condition, then, otherwise } => {
                self.condition(condition);
                for branch in std::iter::once(then).chain(otherwise) {
                    self.block(std::slice::from_ref(branch));
                }
            }
            Stmt::Return(span, value) => self.returned(*span, value.as_ref()),
            Stmt::Break(span) | Stmt::Continue(span) if self.loops == 0 => {
                let help = "`return` ends a relation or function early";
                self.report(Diagnostic::error(*span, "this is not inside a loop").help(help));
            }
            Stmt::Break(_) | Stmt::Continue(_) => {}
        }
        self.locals.truncate(outer);
    }

    pub(super) fn variable(&mut self, variable: &Variable, value: Type, span: Span) {
        let declared = variable.ty.as_ref().map(|ty| self.written(ty));
        if let Some(declared) = &declared {
            self.expect(span, &value, declared);
        }
        self.declare(&variable.name, declared.unwrap_or(value), variable.mutable);
    }

    fn loop_body(&mut self, body: &Stmt) {
        self.loops += 1;
        self.statement(body);
        self.loops -= 1;
    }

    fn item_of(&mut self, items: &Expr) -> Type {
        let ty = self.expression(items);
        ty.item().unwrap_or_else(|| {
            self.expect(items.span, &ty, &Type::named("List"));
            Type::any()
        })
    }

    /// A condition on its own line looks like an assertion, but asserts nothing.
    fn effect(&mut self, expr: &Expr) {
        let ty = self.expression(expr);
        let is_idle = match &expr.kind {
            ExprKind::Binary(..)
            | ExprKind::Not(_)
            | ExprKind::Negate(_)
            | ExprKind::Literal(_) => true,
            ExprKind::Member { args, .. } => args.is_empty() && ty.is("Boolean"),
            _ => false,
        };
        if is_idle {
            let help = "to assert a condition, write `TRUE(...)`; to give a result, `return ...`";
            self.report(
                Diagnostic::warning(expr.span, "nothing is done with this value").help(help),
            );
        }
    }

    fn returned(&mut self, span: Span, value: Option<&Expr>) {
        let wanted = self.result.clone();
        match value.map(|value| (value.span, self.expression(value))) {
            Some((span, _)) if wanted.is("void") => {
                let help = "write `return` alone; a relation fails by a false assertion";
                self.report(Diagnostic::warning(span, "no value is returned from here").help(help));
            }
            Some((span, ty)) => self.expect(span, &ty, &wanted),
            None if wanted.is("void") || wanted.is_any() => {}
            None => self.report(
                Diagnostic::error(span, "a value is missing").help(format!("return a {wanted}")),
            ),
        }
    }
}
