//! Runs one relation once, by walking its tree.

mod calls;
mod collections;
mod expressions;
mod meter;
mod operators;
mod statements;
mod strings;

use crate::symbols::Symbols;
use crate::{Fault, Host, Limits, Outcome, Span, Value};
use meter::Meter;
pub(crate) use meter::compile as compile_pattern;

/// Why evaluation does not go on.
enum Exit {
    Fault(Fault),
    /// An assertion is false, and the host wants no more.
    Failed,
}

impl From<Fault> for Exit {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

type Evaluated<T = Value> = Result<T, Exit>;

struct Interpreter<'p> {
    symbols: &'p Symbols,
    host: &'p mut dyn Host,
    meter: Meter,
    variables: Vec<(&'p str, Value)>,
    /// Where the running function's variables start.
    frame: usize,
    /// The slots that `CREATE` has bound, oldest first.
    slots: Vec<i64>,
    depth: usize,
    asserting: bool,
    first_failure: Option<Span>,
}

pub(crate) async fn run(
    symbols: &Symbols,
    name: &str,
    host: &mut dyn Host,
    limits: Limits,
) -> Result<Outcome, Fault> {
    let (relation, _) = symbols
        .relations
        .get(name)
        .ok_or_else(|| Fault::new(format!("there is no relation `{name}`")))?;
    let mut interpreter = Interpreter {
        symbols,
        host,
        meter: Meter::new(limits),
        variables: Vec::new(),
        frame: 0,
        slots: Vec::new(),
        depth: 0,
        asserting: false,
        first_failure: None,
    };
    match interpreter.block(&relation.body).await {
        Err(Exit::Fault(fault)) => Err(fault.at(relation.name.span)),
        _ => Ok(interpreter.first_failure.map_or(Outcome::Held, Outcome::Failed)),
    }
}

impl Interpreter<'_> {
    /// Takes a step one level down. The caller comes back up by lowering `depth`.
    fn descend(&mut self) -> Result<(), Fault> {
        self.meter.spend(1)?;
        if self.depth >= self.meter.limits.depth {
            return Err(Fault::limit(
                "calls are nested too deeply; does a function call itself without end?",
            ));
        }
        self.depth += 1;
        Ok(())
    }

    fn variable(&mut self, name: &str) -> Option<&mut Value> {
        let mut visible = self.variables[self.frame..].iter_mut().rev();
        visible.find(|(known, _)| *known == name).map(|(_, value)| value)
    }
}
