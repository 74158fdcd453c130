//! SQL expressions as conditions and terms.

use serde_json::Value;
use sqlparser::ast::{
    self, BinaryOperator as Binary, Expr, Function, FunctionArg, FunctionArgExpr,
    FunctionArguments, InTarget, UnaryOperator,
};

use super::{DEEPEST, Lowering, find, parts};
use crate::cell;
use crate::pattern::{Condition, Operator, Term};

const AGGREGATES: [&str; 5] = ["count", "sum", "min", "max", "avg"];

pub fn is_aggregate(expr: &Expr) -> bool {
    match expr {
        Expr::Function(function) => {
            AGGREGATES.contains(&name(function).as_str()) || arguments(function).any(is_aggregate)
        }
        Expr::BinaryOp { left: inner, .. }
        | Expr::Nested(inner)
        | Expr::Cast { expr: inner, .. } => is_aggregate(inner),
        Expr::Case { conditions, .. } => conditions.iter().any(|own| is_aggregate(&own.condition)),
        _ => false,
    }
}

fn name(function: &Function) -> String {
    parts(&function.name).1.to_lowercase()
}

fn arguments(function: &Function) -> impl Iterator<Item = &Expr> {
    let list = match &function.args {
        FunctionArguments::List(list) => &list.args[..],
        _ => &[],
    };
    list.iter().filter_map(|argument| match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
        _ => None,
    })
}

fn operator(binary: &Binary) -> Option<Operator> {
    Some(match binary {
        Binary::Eq | Binary::Spaceship => Operator::Equal,
        Binary::NotEq => Operator::Unequal,
        Binary::Lt => Operator::Below,
        Binary::LtEq => Operator::AtMost,
        Binary::Gt => Operator::Above,
        Binary::GtEq => Operator::AtLeast,
        _ => return None,
    })
}

/// Without what does not change its value.
fn core(mut expr: &Expr) -> &Expr {
    while let Expr::Nested(inner)
    | Expr::Cast { expr: inner, .. }
    | Expr::Collate { expr: inner, .. }
    | Expr::Trim { expr: inner, .. }
    | Expr::Prefixed { value: inner, .. } = expr
    {
        expr = inner;
    }
    expr
}

fn literal(value: &ast::Value) -> Term {
    match value {
        ast::Value::Number(text, _) => {
            let number = text
                .parse::<i64>()
                .map(Value::from)
                .or_else(|_| text.parse::<f64>().map(Value::from));
            number.map_or(Term::Unknown, Term::Literal)
        }
        ast::Value::Boolean(truth) => Term::Literal((*truth).into()),
        ast::Value::Null => Term::Literal(Value::Null),
        ast::Value::Placeholder(name) => name
            .strip_prefix(":p")
            .and_then(|own| own.parse().ok())
            .map_or(Term::Unknown, Term::Bound),
        other => {
            other.clone().into_string().map_or(Term::Unknown, |text| Term::Literal(text.into()))
        }
    }
}

impl<'a> Lowering<'a> {
    /// The condition, or its opposite if `not`. A subquery that must match nothing asks for no rows, and is left out.
    pub(super) fn condition(&mut self, expr: &'a Expr, not: bool) -> Condition {
        if self.depth > DEEPEST {
            return Condition::Unknown;
        }
        self.depth += 1;
        let before = self.pending.len();
        let condition = match core(expr) {
            Expr::UnaryOp { op: UnaryOperator::Not, expr }
            | Expr::IsFalse(expr)
            | Expr::IsNotTrue(expr) => self.condition(expr, !not),
            Expr::IsTrue(expr) | Expr::IsNotFalse(expr) => self.condition(expr, not),
            Expr::BinaryOp { left, op: op @ (Binary::And | Binary::Or), right } => {
                let is_all = (*op == Binary::And) != not;
                let mut parts = Vec::new();
                for side in [left, right] {
                    match (self.condition(side, not), is_all) {
                        (Condition::All(inner), true) | (Condition::Any(inner), false) => {
                            parts.extend(inner)
                        }
                        (part, _) => parts.push(part),
                    }
                }
                if is_all { Condition::All(parts) } else { Condition::Any(parts) }
            }
            Expr::Exists { subquery, negated } if *negated == not => self.query(subquery).0,
            Expr::In { expr, target: InTarget::Subquery(subquery), negated, .. }
                if *negated == not =>
            {
                let (term, (condition, columns)) = (self.term(expr), self.query(subquery));
                let first = columns.into_iter().next().map_or(Term::Unknown, |own| own.1);
                Condition::All(vec![condition, Condition::Compare(term, Operator::Equal, first)])
            }
            test => self.test(test).negated_if(not),
        };
        self.depth -= 1;
        let mut all = self.pending.split_off(before);
        if all.is_empty() {
            return condition;
        }
        all.push(condition);
        Condition::All(all)
    }

    fn test(&mut self, expr: &'a Expr) -> Condition {
        let folded = |term: Term, is: bool| if is { Term::Cased(term.into(), false) } else { term };
        match expr {
            Expr::IsNull(inner) => Condition::Null(self.term(inner), true),
            Expr::IsNotNull(inner) => Condition::Null(self.term(inner), false),
            Expr::IsNotDistinctFrom(left, right) => self.compare(left, Operator::Equal, right),
            Expr::IsDistinctFrom(left, right) => self.compare(left, Operator::Unequal, right),
            Expr::Between { expr, negated, low, high } => {
                let bounds = [(Operator::AtLeast, low), (Operator::AtMost, high)];
                let bounds = bounds.map(|(operator, bound)| self.compare(expr, operator, bound));
                Condition::All(bounds.into()).negated_if(*negated)
            }
            Expr::In { expr, target: InTarget::List(list), negated, .. } => {
                let each = list.iter().map(|item| self.compare(expr, Operator::Equal, item));
                Condition::Any(each.collect()).negated_if(*negated)
            }
            Expr::AnyOp { left, compare_op: Binary::Eq, right, .. } => self.among(left, right),
            Expr::AllOp { left, compare_op: Binary::NotEq, right } => {
                self.among(left, right).negated()
            }
            Expr::Like { negated, expr: inner, pattern, escape_char, .. }
            | Expr::ILike { negated, expr: inner, pattern, escape_char, .. } => {
                let escape = match escape_char.as_ref().map(|own| self.term(own)) {
                    Some(Term::Literal(Value::String(text))) => text.chars().next().unwrap_or('\0'),
                    _ => '\\',
                };
                let [term, like] = [inner, pattern]
                    .map(|own| folded(self.term(own), matches!(expr, Expr::ILike { .. })));
                Condition::Like(term, like, escape, !negated)
            }
            Expr::RLike { negated, expr, pattern, .. } => {
                self.regex(expr, pattern).negated_if(*negated)
            }
            Expr::BinaryOp { left, op: Binary::PGRegexMatch | Binary::PGRegexIMatch, right } => {
                self.regex(left, right)
            }
            Expr::BinaryOp {
                left,
                op: op @ (Binary::PGLikeMatch | Binary::PGNotLikeMatch),
                right,
            } => {
                Condition::Like(self.term(left), self.term(right), '\\', *op == Binary::PGLikeMatch)
            }
            Expr::BinaryOp { left, op, right } => {
                operator(op).map_or(Condition::Unknown, |own| self.compare(left, own, right))
            }
            Expr::Function(function) => {
                match (name(function).as_str(), &Vec::from_iter(arguments(function))[..]) {
                    ("regexp_like", [text, pattern, ..]) => self.regex(text, pattern),
                    // This is how MariaDB makes a text column one for JSON.
                    ("json_valid", [text]) => Condition::matches(self.term(text), r"^\{\}$"),
                    _ => Condition::Unknown,
                }
            }
            truth => {
                Condition::Compare(self.term(truth), Operator::Equal, Term::Literal(true.into()))
            }
        }
    }

    fn compare(&mut self, left: &'a Expr, operator: Operator, right: &'a Expr) -> Condition {
        match (core(left), core(right)) {
            (Expr::Tuple(left), Expr::Tuple(right)) if operator == Operator::Equal => {
                Condition::All(
                    left.iter()
                        .zip(right)
                        .map(|(one, other)| self.compare(one, operator, other))
                        .collect(),
                )
            }
            _ => Condition::Compare(self.term(left), operator, self.term(right)),
        }
    }

    fn among(&mut self, expr: &'a Expr, array: &'a Expr) -> Condition {
        let Expr::Array(array) = core(array) else { return Condition::Unknown };
        Condition::one_of(&self.term(expr), array.elem.iter().map(|own| self.term(own)))
    }

    fn regex(&mut self, text: &'a Expr, pattern: &'a Expr) -> Condition {
        match self.term(pattern) {
            Term::Literal(Value::String(pattern)) => Condition::matches(self.term(text), &pattern),
            _ => Condition::Unknown,
        }
    }

    pub(super) fn term(&mut self, expr: &'a Expr) -> Term {
        if self.depth > DEEPEST {
            return Term::Unknown;
        }
        self.depth += 1;
        let term = match core(expr) {
            Expr::Identifier(name) => find(&self.sources, None, &name.value),
            Expr::CompoundIdentifier(names) => match &names[..] {
                [.., label, name] => find(&self.sources, Some(&label.value), &name.value),
                _ => Term::Unknown,
            },
            Expr::Value(value) => literal(&value.value),
            Expr::TypedString(typed) => literal(&typed.value.value),
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } => match self.term(expr) {
                Term::Literal(value) => cell::number(&value)
                    .map_or(Term::Unknown, |own| Term::Literal(cell::from_number(-own))),
                _ => Term::Unknown,
            },
            Expr::BinaryOp { left, op: op @ (Binary::Plus | Binary::Minus), right } => {
                let factor = if *op == Binary::Plus { 1.0 } else { -1.0 };
                Term::Sum(self.term(left).into(), self.term(right).into(), factor)
            }
            Expr::BinaryOp { left, op: Binary::StringConcat, right } => {
                Term::Concat(vec![self.term(left), self.term(right)])
            }
            Expr::Subquery(query) => {
                let (condition, columns) = self.query(query);
                self.pending.push(condition);
                columns.into_iter().next().map_or(Term::Unknown, |own| own.1)
            }
            Expr::Function(function) => self.call(function),
            _ => Term::Unknown,
        };
        self.depth -= 1;
        term
    }

    fn call(&mut self, function: &'a Function) -> Term {
        let mut first = || arguments(function).next().map_or(Term::Unknown, |own| self.term(own));
        match name(function).as_str() {
            "upper" | "ucase" => Term::Cased(first().into(), true),
            "lower" | "lcase" => Term::Cased(first().into(), false),
            "length" | "char_length" | "character_length" | "octet_length" => {
                Term::Length(first().into())
            }
            // Hibernate doubles the backslashes of a LIKE pattern with `replace`.
            "coalesce" | "ifnull" | "btrim" | "replace" | "min" | "max" => first(),
            "concat" => Term::Concat(arguments(function).map(|own| self.term(own)).collect()),
            _ => Term::Unknown,
        }
    }
}
