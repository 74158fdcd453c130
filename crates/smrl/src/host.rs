//! What the interpreter asks of the program that embeds it.

use std::time::Duration;

use futures_util::future::LocalBoxFuture;

use crate::{Span, Value};

/// What a host's function gives: `Box::pin(async move { ... })`.
pub type Reply<'a> = LocalBoxFuture<'a, Result<Value, Fault>>;

/// Carries out what the library files declare, for one run of one relation.
///
/// Names arrive as they are declared: if a type has `String url`, then `a.url` and `a.getUrl()`
/// both arrive as `url`. The number of arguments fits a declaration; their types may not.
pub trait Host {
    /// A `native` function, data functions included. `x.f(y)` arrives here as `f(x, y)` if the
    /// type of `x` has no such member, and `name = v` on an undeclared name as `setName(v)`.
    fn call<'a>(&'a mut self, name: &'a str, args: Vec<Value>) -> Reply<'a>;

    /// A member of a [`Value::Object`].
    fn member<'a>(&'a mut self, receiver: Value, name: &'a str, args: Vec<Value>) -> Reply<'a>;

    /// `new Type(args)`, for a type that declares `new(...)`.
    fn construct(&mut self, type_name: &str, _args: Vec<Value>) -> Result<Value, Fault> {
        Err(Fault::new(format!("`{type_name}` cannot be made with `new`")))
    }

    /// `CREATE(Input(slot), value)`, with a value that is not null. False if the slot is taken.
    fn create(&mut self, _slot: i64, _value: Value) -> Result<bool, Fault> {
        Ok(false)
    }

    /// The block in which `create` bound this slot has ended.
    fn release(&mut self, _slot: i64) {}

    /// An assertion statement starts. One inside a function that it calls counts as part of it.
    fn begin(&mut self, _assertion: Span) {}

    /// The assertion is true, if only because its premise is false.
    fn held(&mut self, _assertion: Span) {}

    /// The assertion is false.
    fn failed(&mut self, _assertion: Span) -> AfterFailure {
        AfterFailure::Stop
    }

    /// `Math.random()`: a seeded number from 0 up to 1.
    fn random(&mut self) -> f64;

    /// `System.out.println(...)`.
    fn print(&mut self, _line: &str) {}
}

/// Whether a run goes on after a false assertion.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AfterFailure {
    Stop,
    Continue,
}

/// How a run that met no fault ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Held,
    /// With the first assertion that was false.
    Failed(Span),
}

/// Why a run ended without a verdict.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    /// The interpreter fills this in. See [`crate::Program::locate`].
    pub span: Option<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    /// The relation did something impossible, such as reading a member of null.
    Error,
    /// It passed one of its [`Limits`].
    Limit,
    /// The host ended it for a reason of its own, such as a spent budget.
    Stopped,
}

impl Fault {
    pub fn new(message: impl Into<String>) -> Self {
        Self { kind: FaultKind::Error, message: message.into(), span: None }
    }

    pub fn limit(message: impl Into<String>) -> Self {
        Self { kind: FaultKind::Limit, ..Self::new(message) }
    }

    pub fn stopped(message: impl Into<String>) -> Self {
        Self { kind: FaultKind::Stopped, ..Self::new(message) }
    }

    pub(crate) fn at(mut self, span: Span) -> Self {
        self.span.get_or_insert(span);
        self
    }
}

/// What one run may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// Expressions evaluated. Work on long strings and lists counts by their size.
    pub steps: u64,
    /// From its start, with what the host takes. It is checked between steps, so it cuts no call short.
    pub time: Duration,
    /// Expressions, blocks and calls inside one another.
    pub depth: usize,
    pub string_bytes: usize,
    pub list_items: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            steps: 2_000_000,
            time: Duration::from_secs(120),
            depth: 200,
            string_bytes: 4 << 20,
            list_items: 100_000,
        }
    }
}
