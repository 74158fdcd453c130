//! Runs statements.

use futures_util::future::LocalBoxFuture;

use super::{Evaluated, Exit, Interpreter};
use crate::syntax::tree::{Expr, Stmt, Variable};
use crate::{AfterFailure, Value};

/// Where a statement leads.
pub(super) enum Flow {
    Next,
    /// A `CREATE` statement did not bind its slot.
    LeaveBlock,
    Break,
    Continue,
    Return(Value),
}

/// How many variables and slots there were when a scope began.
struct Scope(usize, usize);

impl<'p> Interpreter<'p> {
    fn scope(&self) -> Scope {
        Scope(self.variables.len(), self.slots.len())
    }

    fn leave(&mut self, Scope(variables, slots): Scope) {
        self.variables.truncate(variables);
        for slot in self.slots.split_off(slots) {
            self.host.release(slot);
        }
    }

    pub(super) async fn block(&mut self, statements: &'p [Stmt]) -> Evaluated<Flow> {
        let scope = self.scope();
        let mut flow = Flow::Next;
        for statement in statements {
            match self.statement(statement).await? {
                Flow::Next => continue,
                Flow::LeaveBlock => {}
                jump => flow = jump,
            }
            break;
        }
        self.leave(scope);
        Ok(flow)
    }

    fn statement<'s>(&'s mut self, statement: &'p Stmt) -> LocalBoxFuture<'s, Evaluated<Flow>> {
        Box::pin(async move {
            self.descend()?;
            let flow = self.execute(statement).await;
            self.depth -= 1;
            flow
        })
    }

    async fn execute(&mut self, statement: &'p Stmt) -> Evaluated<Flow> {
        match statement {
            Stmt::Let(variable, value) => {
                let value = self.eval(value).await?;
                self.variables.push((&variable.name.text, value));
                Ok(Flow::Next)
            }
            Stmt::Expr(expr) if expr.is_assertion() => self.assert(expr).await.map(|()| Flow::Next),
            Stmt::Expr(expr) => match self.eval(expr).await? {
                Value::Bool(false) if expr.call_of("CREATE").is_some() => Ok(Flow::LeaveBlock),
                _ => Ok(Flow::Next),
            },
            Stmt::Block(statements) => self.block(statements).await,
            Stmt::Each { variable, items, body } => self.each(variable, items, body).await,
            Stmt::Loop { start, condition, step, body } => {
                self.repeat(start.as_deref(), condition, step.as_ref(), body).await
            }
            Stmt::If { condition, then, otherwise } => {
                let taken =
                    if self.test(condition).await? { Some(then) } else { otherwise.as_ref() };
                let Some(taken) = taken else { return Ok(Flow::Next) };
                let variables = self.variables.len();
                let flow = self.statement(taken).await;
                self.variables.truncate(variables);
                flow
            }
            Stmt::Return(_, Some(value)) => self.eval(value).await.map(Flow::Return),
            Stmt::Return(_, None) => Ok(Flow::Return(Value::Null)),
            Stmt::Break(_) => Ok(Flow::Break),
            Stmt::Continue(_) => Ok(Flow::Continue),
        }
    }

    async fn assert(&mut self, assertion: &'p Expr) -> Evaluated<()> {
        let is_part = std::mem::replace(&mut self.asserting, true);
        if !is_part {
            self.host.begin(assertion.span);
        }
        let holds = self.test(assertion).await?;
        self.asserting = is_part;
        if holds {
            if !is_part {
                self.host.held(assertion.span);
            }
            return Ok(());
        }
        self.first_failure.get_or_insert(assertion.span);
        match self.host.failed(assertion.span) {
            AfterFailure::Stop => Err(Exit::Failed),
            AfterFailure::Continue => Ok(()),
        }
    }

    async fn each(
        &mut self,
        variable: &'p Variable,
        items: &'p Expr,
        body: &'p Stmt,
    ) -> Evaluated<Flow> {
        let all = self.eval(items).await?.as_list().map_err(|fault| fault.at(items.span))?;
        self.meter.spend(all.len())?;
        for item in all {
            let scope = self.scope();
            self.variables.push((&variable.name.text, item));
            let flow = self.statement(body).await?;
            self.leave(scope);
            match flow {
                Flow::Break => break,
                Flow::Return(_) => return Ok(flow),
                _ => {}
            }
        }
        Ok(Flow::Next)
    }

    async fn repeat(
        &mut self,
        start: Option<&'p Stmt>,
        condition: &'p Expr,
        step: Option<&'p Expr>,
        body: &'p Stmt,
    ) -> Evaluated<Flow> {
        let whole = self.scope();
        if let Some(start) = start {
            self.statement(start).await?;
        }
        let flow = loop {
            let round = self.scope();
            if !self.test(condition).await? {
                break Flow::Next;
            }
            match self.statement(body).await? {
                Flow::Break => break Flow::Next,
                flow @ Flow::Return(_) => break flow,
                _ => self.leave(round),
            }
            if let Some(step) = step {
                self.eval(step).await?;
            }
        };
        self.leave(whole);
        Ok(flow)
    }
}
