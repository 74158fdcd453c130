//! Tells the JSON formats apart by their top-level members, in one pass over the file.

use serde_json::{Map, Value};

use crate::collect::Collector;
use crate::json::{Scanner, Stop};
use crate::postman::{self, Environment};
use crate::source::Input;
use crate::{Format, Problem, har};

/// The memory that a collection may take. It is read whole, since its variables come last.
const WEIGHT_LIMIT: usize = 192 << 20;
const DEEPEST_FOLDER: usize = 64;

/// Marks the item in which a file ends.
pub(crate) const CUT_OFF: &str = "\0cut off";

enum Halt {
    Stopped(Stop),
    /// The scanner stands before the value of `log`.
    Har,
    OpenApi,
    TooLarge,
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

struct Loader {
    scanner: Scanner,
    weight: usize,
}

pub(crate) fn read(
    input: Input,
    environments: Vec<Environment>,
    out: &mut Collector<'_>,
) -> Result<Format, Problem> {
    let (mut scanner, root, outcome) = load(input);
    let stop = match outcome {
        Ok(()) => None,
        Err(Halt::Stopped(stop)) => Some(stop),
        Err(Halt::Har) => return har::read(&mut scanner, out).map(|()| Format::Har),
        Err(Halt::OpenApi) => return Err(Problem::OpenApi),
        Err(Halt::TooLarge) => return Err(Problem::TooLarge),
    };
    if !root["item"].is_array() {
        return Err(match stop {
            _ if root.get("tests").is_some() => Problem::Side,
            _ if root["format"].is_u64() => Problem::Shakedown,
            _ if root["requests"].is_array() => Problem::PostmanV1,
            _ if root["values"].is_array() => Problem::Environment,
            Some(_) => Problem::BrokenJson(scanner.line()),
            None => Problem::Unknown,
        });
    }
    if let Some(stop) = stop {
        out.note(format!(
            "{}; the variables and authorization that follow are missing.",
            ending(stop, &scanner)
        ));
    }
    postman::read(&root, environments, out);
    Ok(Format::Postman)
}

pub(crate) fn environment(input: Input) -> Result<Environment, Problem> {
    match load(input) {
        (_, root, Ok(())) if root["values"].is_array() && root["item"].is_null() => {
            Ok(Environment::new(&root))
        }
        (scanner, _, Err(Halt::Stopped(_))) => Err(Problem::BrokenJson(scanner.line())),
        _ => Err(Problem::NotEnvironment),
    }
}

/// The start of a note on where the reading stopped.
pub(crate) fn ending(stop: Stop, scanner: &Scanner) -> String {
    let what = match stop {
        Stop::End => "cut off",
        Stop::Syntax => "damaged and cannot be read on",
    };
    format!("The file is {what} in line {}", scanner.line())
}

/// The document as far as it is whole.
fn load(input: Input) -> (Scanner, Value, Result<(), Halt>) {
    let mut loader = Loader { scanner: Scanner::new(input), weight: 0 };
    let mut root = Map::new();
    let outcome = loader.object(&mut root, 0);
    (loader.scanner, Value::Object(root), outcome)
}

impl Loader {
    fn object(&mut self, members: &mut Map<String, Value>, depth: usize) -> Result<(), Halt> {
        if depth > DEEPEST_FOLDER || !self.scanner.eat(b'{')? {
            return Ok(self.scanner.skip()?);
        }
        while let Some(key) = self.scanner.key()? {
            self.spend(key.len() + 128)?;
            match (key.as_str(), self.scanner.peek()?) {
                ("log", b'{') if depth == 0 => return Err(Halt::Har),
                ("openapi" | "swagger", _) if depth == 0 => return Err(Halt::OpenApi),
                // Postman's API wraps what its app exports bare.
                ("collection" | "environment" | "globals", b'{') if depth == 0 => {
                    self.object(members, 1)?
                }
                ("item", b'[') => {
                    let mut items = Vec::new();
                    let outcome = self.items(&mut items, depth);
                    members.insert(key, Value::Array(items));
                    outcome?;
                }
                ("description", _) => self.scanner.skip()?,
                _ => {
                    let parsed = self.scanner.value()?;
                    self.spend(parsed.weight)?;
                    let lost = parsed.clipped && key == "request";
                    members.insert(key, if lost { Value::Null } else { parsed.value });
                }
            }
        }
        Ok(())
    }

    fn items(&mut self, items: &mut Vec<Value>, depth: usize) -> Result<(), Halt> {
        self.scanner.eat(b'[')?;
        while self.scanner.item()? {
            self.spend(128)?;
            let mut item = Map::new();
            let outcome = self.object(&mut item, depth + 1);
            if outcome.is_err() {
                item.insert(CUT_OFF.to_owned(), Value::Bool(true));
            }
            items.push(Value::Object(item));
            outcome?;
        }
        Ok(())
    }

    fn spend(&mut self, weight: usize) -> Result<(), Halt> {
        self.weight += weight;
        if self.weight > WEIGHT_LIMIT { Err(Halt::TooLarge) } else { Ok(()) }
    }
}
