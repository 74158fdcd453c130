//! A small library, and the host that carries it out.

use std::task::{Context, Poll, Waker};

use shakedown_smrl::{
    AfterFailure, Fault, Host, HostObject, Limits, Outcome, Program, Reply, Source, Span, Value,
};

pub const LIBRARY: &str = "package library {
  /** A headline. */
  annotation title(String title)
  annotation cwe(int... ids)
  native data Input Input()
  native data String Word()
  /** Notes a value, and gives it back. */
  native Object note(Object value)
  native void setVolume(int volume)
  type Input {
    /** What it opens. */
    String url
    boolean isEmpty
    Input next
    new(String url)
  }
}";

struct Input(String);

impl HostObject for Input {
    fn type_name(&self) -> &'static str {
        "Input"
    }

    fn equals(&self, other: &dyn HostObject) -> bool {
        other.downcast::<Self>().is_some_and(|other| other.0 == self.0)
    }
}

#[derive(Default)]
pub struct Notebook {
    pub notes: Vec<String>,
    pub slots: Vec<(i64, Value)>,
    pub goes_on: bool,
    /// How often the run let other tasks go first.
    pub pauses: usize,
}

impl Host for Notebook {
    fn call<'a>(&'a mut self, name: &'a str, args: Vec<Value>) -> Reply<'a> {
        Box::pin(async move {
            let first = args.first().cloned().unwrap_or(Value::Int(1));
            match name {
                "Input" => {
                    let bound = self.slots.iter().find(|(slot, _)| Value::Int(*slot) == first);
                    let source = || Value::object(Input(format!("/source/{first}")));
                    return Ok(bound.map_or_else(source, |(_, input)| input.clone()));
                }
                "note" => self.notes.push(first.to_string()),
                _ => self.notes.push(format!("{name}({first})")),
            }
            Ok(first)
        })
    }

    fn member<'a>(&'a mut self, receiver: Value, name: &'a str, _: Vec<Value>) -> Reply<'a> {
        Box::pin(async move {
            let Input(url) = receiver.as_object("Input")?;
            Ok(match name {
                "url" => url.into(),
                "isEmpty" => url.is_empty().into(),
                _ => Value::Null,
            })
        })
    }

    fn construct(&mut self, _: &str, args: Vec<Value>) -> Result<Value, Fault> {
        Ok(Value::object(Input(args.iter().map(Value::to_string).collect())))
    }

    fn create(&mut self, slot: i64, value: Value) -> Result<bool, Fault> {
        let is_free = self.slots.iter().all(|(taken, _)| *taken != slot);
        self.slots.extend(is_free.then_some((slot, value)));
        Ok(is_free)
    }

    fn release(&mut self, slot: i64) {
        self.slots.retain(|(taken, _)| *taken != slot);
    }

    fn failed(&mut self, _: Span) -> AfterFailure {
        if self.goes_on { AfterFailure::Continue } else { AfterFailure::Stop }
    }

    fn random(&mut self) -> f64 {
        0.25
    }

    fn print(&mut self, line: &str) {
        self.notes.push(format!("printed {line}"));
    }
}

impl Notebook {
    /// Runs the program's last relation.
    pub fn run(&mut self, program: &Program, limits: Limits) -> Result<Outcome, Fault> {
        let mut pauses = 0;
        let mut run = Box::pin(program.run(program.relations().last().unwrap(), self, limits));
        let result = loop {
            match run.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(result) => break result,
                Poll::Pending => pauses += 1,
            }
        };
        drop(run);
        self.pauses = pauses;
        result
    }
}

/// The index of the text that [`load`] is given.
pub const FILE: usize = 2;

pub fn load(text: &str) -> Program {
    Program::load([Source::builtin("library.smrl", LIBRARY), Source::new("own.smrl", text)])
}

#[track_caller]
pub fn runnable(text: &str) -> Program {
    let program = load(text);
    let errors = program.diagnostics().iter().filter(|found| found.is_error());
    assert_eq!(Vec::from_iter(errors.map(|error| program.render(error))).join("\n"), "");
    program
}

pub fn relation(body: &str) -> String {
    format!("package own {{ MR it {{{{\n{body}\n}}}} }}")
}

/// What a file's last relation noted, and then how it ended unless it held.
#[track_caller]
pub fn story_of_file(text: &str) -> String {
    let (program, mut host) = (runnable(text), Notebook::default());
    let ending = match host.run(&program, Limits::default()) {
        Ok(Outcome::Held) => None,
        Ok(Outcome::Failed(span)) => Some(format!("failed {}", program.text(span))),
        Err(fault) => Some(format!("`{}`: {fault}", program.text(fault.span.unwrap()))),
    };
    Vec::from_iter(host.notes.into_iter().chain(ending)).join("; ")
}

/// Each body of a relation with its story.
#[track_caller]
pub fn check_stories(table: &[(&str, &str)]) {
    let told = table.iter().map(|(body, wanted)| (body, *wanted, story_of_file(&relation(body))));
    let wrong = Vec::from_iter(told.filter(|(_, wanted, story)| wanted != story));
    assert!(wrong.is_empty(), "{wrong:#?}");
}
