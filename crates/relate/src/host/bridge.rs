//! The interpreter's host: it finds the module that has a native, and keeps the notes of each assertion.

use shakedown_model::text::clip;
use shakedown_smrl::{self as smrl, AfterFailure, Host, Program, Reply, Span};

use super::{Args, Cx, Fault, Native, Value};
use crate::{primitives, published, vocabulary};

const PRINTED_LINES: usize = 20;

pub(crate) struct Bridge<'a> {
    pub cx: &'a Cx<'a>,
    pub program: &'a Program,
    /// Why a native ended the case, unless for an error of the relation's.
    pub ending: Option<Fault>,
    /// The first lines that the relation printed, without secrets.
    pub printed: Vec<String>,
}

/// Carries out a native, or a member by its name `Type.member`.
pub(crate) async fn native(cx: &Cx<'_>, name: &str, args: &Args<'_>) -> Native {
    macro_rules! first_that_has_it {
        ($($native:path),*) => {$(
            match Box::pin($native(cx, name, args)).await {
                Err(Fault::Unknown) => {}
                result => return result,
            }
        )*};
    }
    first_that_has_it!(
        vocabulary::native,
        primitives::access::native,
        primitives::inject::native,
        primitives::session::native,
        published::native
    );
    let number = if args.is_null(0) { 1 } else { args.int(0)? };
    cx.view(name, number).ok_or(Fault::Unknown)
}

impl Bridge<'_> {
    fn reply<T>(&mut self, name: &str, result: Result<T, Fault>) -> Result<T, smrl::Fault> {
        result.map_err(|fault| match fault {
            Fault::Unknown => smrl::Fault::new(format!("Shakedown has no `{name}`")),
            Fault::Error(message) => smrl::Fault::new(message),
            ending => {
                self.ending = Some(ending);
                smrl::Fault::stopped("the case has ended")
            }
        })
    }
}

impl Host for Bridge<'_> {
    fn call<'a>(&'a mut self, name: &'a str, args: Vec<Value>) -> Reply<'a> {
        Box::pin(async move {
            let result = native(self.cx, name, &Args(&args)).await;
            self.reply(name, result)
        })
    }

    fn member<'a>(&'a mut self, receiver: Value, name: &'a str, mut args: Vec<Value>) -> Reply<'a> {
        let name = format!("{}.{name}", receiver.type_name());
        args.insert(0, receiver);
        Box::pin(async move { self.call(&name, args).await })
    }

    fn construct(&mut self, type_name: &str, args: Vec<Value>) -> Result<Value, smrl::Fault> {
        self.reply(type_name, published::construct(self.cx, type_name, &Args(&args)))
    }

    fn create(&mut self, slot: i64, value: Value) -> Result<bool, smrl::Fault> {
        self.reply("CREATE", published::create(self.cx, slot, value))
    }

    fn release(&mut self, slot: i64) {
        published::release(self.cx, slot);
    }

    fn begin(&mut self, _: Span) {
        self.cx.notes.borrow_mut().forget();
        published::begin(self.cx);
    }

    fn held(&mut self, _: Span) {
        self.cx.notes.borrow_mut().end_assertion();
    }

    fn failed(&mut self, assertion: Span) -> AfterFailure {
        published::failed(self.cx);
        let (entry, place) = (self.cx.entry, self.program.locate(assertion));
        let detail = format!(
            "breaks the relation {} ({}:{})",
            clip(entry.name(), 80),
            place.file,
            place.line
        );
        let mut notes = self.cx.notes.borrow_mut();
        notes.accuse(entry.check, detail, &self.cx.runner().redactor());
        notes.end_assertion();
        if entry.has("exhaustive") { AfterFailure::Continue } else { AfterFailure::Stop }
    }

    fn random(&mut self) -> f64 {
        self.cx.random()
    }

    fn print(&mut self, line: &str) {
        if self.printed.len() < PRINTED_LINES {
            self.printed.push(clip(&self.cx.runner().redactor().text(line), 300).into_owned());
        }
    }
}
