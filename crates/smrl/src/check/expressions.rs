//! Works out the types of expressions.

use super::{Checker, Reference, Wanted, literal_type};
use crate::syntax::tree::{Expr, ExprKind, Name, Operator};
use crate::types::{Type, canonical};
use crate::{Diagnostic, symbols};

impl Checker<'_> {
    pub(super) fn expression(&mut self, expr: &Expr) -> Type {
        match &expr.kind {
            ExprKind::Missing => Type::any(),
            ExprKind::Literal(literal) => Type::named(literal_type(literal)),
            ExprKind::Name(name) => self.named(name),
            ExprKind::List(items) => Type::of("List", self.common(items)),
            ExprKind::Braces(items) => {
                match (self.common(items), items.iter().all(Expr::is_pair)) {
                    (entry, true) => {
                        Type::of("Map", entry.map(|entry| entry.args).unwrap_or_default())
                    }
                    (item, false) => Type::of("Set", item),
                }
            }
            ExprKind::Call(name, args) => self.call(name, args),
            ExprKind::Member { receiver, name, args, .. } => self.member(receiver, name, args),
            ExprKind::New(ty, args) => self.construction(ty, args),
            ExprKind::Not(operand) => self.condition(operand),
            ExprKind::Negate(operand) => {
                let ty = self.expression(operand);
                self.expect(operand.span, &ty, &Type::named("Double"));
                ty
            }
            ExprKind::Binary(operator, left, right) => self.binary(expr, *operator, left, right),
            ExprKind::Cast(value, ty) => {
                self.expression(value);
                self.written(ty)
            }
            ExprKind::Assign(name, value) => self.assignment(name, value),
            ExprKind::Step(name, _) => {
                let ty = self.assigned(name);
                self.expect(name.span, &ty, &Type::named("Integer"));
                ty
            }
            ExprKind::Choice { condition, then, otherwise } => {
                self.condition(condition);
                self.expression(then).or(self.expression(otherwise))
            }
            ExprKind::Lambda(_) => {
                let help = "a list is written `#[a, b]`; a lambda follows a list's `filter`, `map` and the like";
                self.report(Diagnostic::error(expr.span, "a lambda cannot stand here").help(help));
                Type::any()
            }
        }
    }

    pub(super) fn condition(&mut self, condition: &Expr) -> Type {
        let ty = self.expression(condition);
        self.expect(condition.span, &ty, &Type::boolean());
        Type::boolean()
    }

    fn common(&mut self, items: &[Expr]) -> Option<Type> {
        items.iter().map(|item| self.expression(item)).reduce(Type::or)
    }

    fn local(&self, name: &Name) -> Option<&super::Local> {
        self.locals.iter().rfind(|local| local.name.text == name.text)
    }

    pub(super) fn wanted_value(&self) -> Wanted {
        const NEAREST: usize = 200;
        let visible = self.locals.iter().rev().take(NEAREST);
        Wanted::Value(visible.map(|local| (local.name.text.clone(), local.ty.clone())).collect())
    }

    fn named(&mut self, name: &Name) -> Type {
        let (symbols, text) = (self.symbols, name.text.as_str());
        if let Some(local) = self.local(name) {
            let (target, ty) = (local.name.span, local.ty.clone());
            self.index.references.push(Reference {
                span: name.span,
                target,
                variable: Some(ty.clone()),
            });
            return ty;
        }
        let unknown = Diagnostic::error(name.span, format!("unknown variable `{text}`"));
        let unknown = if symbols.functions.contains_key(text) {
            unknown.help(format!("it is a function: write `{text}(...)`"))
        } else if let Some(declared) = symbols.types.get(canonical(text)) {
            self.refer(name.span, declared.name.span);
            return Type::of("Type", [Type::named(text)]);
        } else {
            let known = self.locals.iter().map(|local| local.name.text.as_str());
            unknown.suggest(text, known, format!("declare it first: `val {text} = ...`"))
        };
        self.unknown(text, unknown, self.wanted_value());
        Type::any()
    }

    fn assigned(&mut self, name: &Name) -> Type {
        if self.local(name).is_some_and(|local| !local.mutable) {
            let message = format!("`{}` is a `val`, so it cannot change", name.text);
            self.report(Diagnostic::error(name.span, message).help("declare it with `var`"));
        }
        self.named(name)
    }

    fn assignment(&mut self, name: &Name, value: &Expr) -> Type {
        let ty = self.expression(value);
        let setter = Name { text: symbols::setter(&name.text), span: name.span };
        if self.local(name).is_none() && self.symbols.functions.contains_key(&setter.text) {
            self.function_call(&setter, &[(value, ty.clone())]);
        } else {
            let wanted = self.assigned(name);
            self.expect(value.span, &ty, &wanted);
        }
        ty
    }

    fn binary(&mut self, whole: &Expr, operator: Operator, left: &Expr, right: &Expr) -> Type {
        use Operator::*;
        if matches!(operator, And | Or) {
            self.condition(left);
            return self.condition(right);
        }
        let (a, b) = (self.expression(left), self.expression(right));
        let is_list = |ty: &Type| ty.is("List") || ty.is("Set");
        match operator {
            Pair => Type::of("Entry", [a, b]),
            OrElse => a.or(b),
            Equal | Unequal | Same | NotSame => {
                if !self.symbols.fits(&a.name, &b.name) && !self.symbols.fits(&b.name, &a.name) {
                    let message = format!("a value of type {a} never equals one of type {b}");
                    self.report(
                        Diagnostic::warning(whole.span, message)
                            .help("compare values of the same type"),
                    );
                }
                Type::boolean()
            }
            Less | LessOrEqual | Greater | GreaterOrEqual => {
                let wanted =
                    Type::named(if a.is("String") || b.is("String") { "String" } else { "Double" });
                self.expect(left.span, &a, &wanted);
                self.expect(right.span, &b, &wanted);
                Type::boolean()
            }
            Add if a.is("String") || b.is("String") => Type::named("String"),
            Add if a.is_any() || b.is_any() => Type::any(),
            Add if is_list(&a) && is_list(&b) => Type::of("List", [a.arg(0).or(b.arg(0))]),
            _ => {
                for (operand, ty) in [(left, &a), (right, &b)] {
                    if !ty.is_number() {
                        self.expect(operand.span, ty, &Type::named("Integer"));
                    }
                }
                if a.is("Double") || b.is("Double") { Type::named("Double") } else { a.or(b) }
            }
        }
    }
}
