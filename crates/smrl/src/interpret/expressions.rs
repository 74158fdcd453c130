//! Evaluates expressions.

use std::task::Poll;

use futures_util::future::LocalBoxFuture;

use super::{Evaluated, Exit, Interpreter, collections, operators};
use crate::syntax::tree::{Expr, ExprKind, Name, Operator};
use crate::types::canonical;
use crate::{Fault, Literal, Value, symbols};

impl<'p> Interpreter<'p> {
    pub(super) fn eval<'s>(&'s mut self, expr: &'p Expr) -> LocalBoxFuture<'s, Evaluated> {
        Box::pin(async move {
            self.descend().map_err(|fault| fault.at(expr.span))?;
            if self.meter.turn_is_over() {
                give_way().await;
            }
            // Calls and chains nest the deepest, so they are kept out of `plain`'s large frame.
            let value = match &expr.kind {
                ExprKind::Call(name, args) => self.call(&name.text, args).await,
                ExprKind::Member { receiver, name, args, null_safe } => {
                    self.member(receiver, &name.text, args, *null_safe).await
                }
                ExprKind::Binary(operator, left, right) => {
                    self.binary(*operator, left, right).await
                }
                _ => self.plain(expr).await,
            };
            self.depth -= 1;
            value.map_err(|exit| match exit {
                Exit::Fault(fault) => Exit::Fault(fault.at(expr.span)),
                Exit::Failed => Exit::Failed,
            })
        })
    }

    pub(super) async fn test(&mut self, condition: &'p Expr) -> Evaluated<bool> {
        Ok(self.eval(condition).await?.as_bool().map_err(|fault| fault.at(condition.span))?)
    }

    pub(super) async fn eval_all(&mut self, all: &'p [Expr]) -> Evaluated<Vec<Value>> {
        let mut values = Vec::with_capacity(all.len());
        for expr in all {
            values.push(self.eval(expr).await?);
        }
        Ok(values)
    }

    async fn binary(&mut self, operator: Operator, left: &'p Expr, right: &'p Expr) -> Evaluated {
        if matches!(operator, Operator::And | Operator::Or) {
            let first = self.test(left).await?;
            let is_settled = first == (operator == Operator::Or);
            return Ok(Value::Bool(if is_settled { first } else { self.test(right).await? }));
        }
        let left = self.eval(left).await?;
        if operator == Operator::OrElse && !left.is_null() {
            return Ok(left);
        }
        let right = self.eval(right).await?;
        Ok(operators::binary(&mut self.meter, operator, left, right)?)
    }

    async fn plain(&mut self, expr: &'p Expr) -> Evaluated {
        let value = match &expr.kind {
            ExprKind::Literal(literal) => self.literal(literal),
            ExprKind::Name(name) => self.named(name),
            ExprKind::Step(name, by) => self.step(name, *by),
            ExprKind::Not(operand) => Ok(Value::Bool(!self.test(operand).await?)),
            ExprKind::Negate(operand) => {
                let operand = self.eval(operand).await?;
                operators::binary(&mut self.meter, Operator::Subtract, Value::Int(0), operand)
            }
            ExprKind::Cast(value, ty) => {
                operators::cast(self.eval(value).await?, canonical(&ty.name.text))
            }
            ExprKind::List(items) => {
                let items = self.eval_all(items).await?;
                self.meter.list(&items)
            }
            ExprKind::Braces(written) => {
                let items = self.eval_all(written).await?;
                match written.iter().all(Expr::is_pair) {
                    true => collections::map_of(&mut self.meter, &items),
                    false => collections::set_of(&mut self.meter, &items),
                }
            }
            ExprKind::New(ty, args) => {
                let args = self.eval_all(args).await?;
                self.construct(canonical(&ty.name.text), args)
            }
            ExprKind::Assign(name, value) => return self.assign(name, value).await,
            ExprKind::Choice { condition, then, otherwise } => {
                let taken = if self.test(condition).await? { then } else { otherwise };
                return self.eval(taken).await;
            }
            _ => Err(Fault::new("this cannot be evaluated; check the file for errors")),
        };
        Ok(value?)
    }

    fn literal(&mut self, literal: &Literal) -> Result<Value, Fault> {
        Ok(match literal {
            Literal::Null => Value::Null,
            Literal::Bool(value) => Value::Bool(*value),
            Literal::Int(value) => Value::Int(*value),
            Literal::Float(value) => Value::Float(*value),
            Literal::Str(text) => return self.meter.text(text),
        })
    }

    fn named(&mut self, name: &Name) -> Result<Value, Fault> {
        if let Some(value) = self.variable(&name.text) {
            return Ok(value.clone());
        }
        match canonical(&name.text) {
            ty if self.symbols.types.contains_key(ty) => Ok(Value::Type(ty.into())),
            _ => Err(unknown_variable(name)),
        }
    }

    fn step(&mut self, name: &Name, by: i64) -> Result<Value, Fault> {
        let variable = self.variable(&name.text).ok_or_else(|| unknown_variable(name))?;
        let next = variable.as_int()?.checked_add(by).ok_or_else(operators::overflow)?;
        Ok(std::mem::replace(variable, Value::Int(next)))
    }

    async fn assign(&mut self, name: &'p Name, value: &'p Expr) -> Evaluated {
        let value = self.eval(value).await?;
        match self.variable(&name.text) {
            Some(variable) => *variable = value.clone(),
            None => {
                self.invoke(&symbols::setter(&name.text), vec![value.clone()]).await?;
            }
        }
        Ok(value)
    }

    fn construct(&mut self, ty: &str, args: Vec<Value>) -> Result<Value, Fault> {
        match (ty, self.symbols.constructors(ty).any(|new| new.takes(args.len()))) {
            (_, false) => {
                Err(Fault::new(format!("`{ty}` cannot be made from {} arguments", args.len())))
            }
            ("List", _) => self.meter.list(&[]),
            ("Set", _) => collections::set_of(&mut self.meter, &[]),
            ("Map", _) => collections::map_of(&mut self.meter, &[]),
            _ => self.host.construct(ty, args),
        }
    }
}

/// Lets any executor run its other tasks once.
async fn give_way() {
    let mut has_waited = false;
    std::future::poll_fn(|task| {
        if std::mem::replace(&mut has_waited, true) {
            return Poll::Ready(());
        }
        task.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

fn unknown_variable(name: &Name) -> Fault {
    Fault::new(format!("unknown variable `{}`", name.text))
}
