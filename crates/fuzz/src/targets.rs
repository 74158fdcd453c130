//! The black-box targets: what one call and its answer cover, and how near they came to a success and to a fault.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use serde_json::Value;
use shakedown_model::api::In;
use shakedown_model::{Request, Response, Trace};

use crate::genome::{Call, Test};
use crate::resources::Resources;
use crate::surface::Surface;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Status,
    MediaType,
    /// Each user's successes and refusals.
    User,
    /// Parameters present and absent, enum and boolean values, signs, request media types, examples and links.
    Input,
    /// Each body field in a success.
    Field,
    /// The member names and types of a successful answer.
    Shape,
    /// The wording of an error.
    Message,
    /// The status after another operation wrote.
    Sequence,
    /// Code that nothing had run before.
    Code,
}

impl Kind {
    pub const COUNT: usize = 9;

    /// How many of its targets one operation may have. Answers that never repeat would fill the archive.
    pub fn limit(self) -> u16 {
        match self {
            Self::Shape | Self::Message | Self::Sequence => 32,
            Self::Code => 1000,
            _ => 160,
        }
    }
}

/// A covered target of some operation.
pub type Target = (Kind, u64);

fn target(kind: Kind, detail: impl Hash) -> Target {
    (kind, FixedState::default().hash_one(detail))
}

/// How near an answer is to a success. Past the reference's 0.1 for any 4xx, a refusal counts for more the later
/// in the handling it must have come, and the less it has to say.
pub fn success(response: &Response) -> f64 {
    match response.status {
        200..=299 => 1.0,
        500.. => 0.5,
        409 | 412 | 300..=399 => 0.4,
        400 | 422 => 0.2 + 0.15 / (1.0 + response.body.len() as f64 / 200.0).floor(),
        404 => 0.15,
        _ => 0.1,
    }
}

/// How near an answer is to a fault.
pub fn fault(response: &Response) -> f64 {
    match response.status {
        500.. => 1.0,
        200..=299 => 0.5,
        _ => 0.1,
    }
}

/// The targets that a test's call covers. `written` is the last operation before it that wrote with success.
pub fn covered(
    surface: &Surface,
    resources: &Resources,
    call: &Call,
    sent: &Request,
    response: &Response,
    written: Option<usize>,
) -> Vec<Target> {
    let (status, success) = (response.status, response.is_success());
    let mut targets = Vec::with_capacity(24);
    targets.push(target(Kind::Status, status));
    targets.push(target(Kind::MediaType, response.header("content-type").map(str::len)));
    if success || matches!(status, 401 | 403) {
        targets.push(target(Kind::User, (call.who, status.max(299))));
    }
    targets.extend(
        written
            .filter(|_| status != 400 && status != 422)
            .map(|op| target(Kind::Sequence, (op, status))),
    );
    if !success {
        let wording =
            shakedown_oracle::template(&shakedown_oracle::message(response), Some(sent), 10);
        targets.push(target(Kind::Message, (status, wording)));
        return targets;
    }
    targets
        .extend(response.json().map(|body| target(Kind::Shape, shakedown_oracle::structure(body))));
    let (op, operation) = (&surface.ops[call.op], surface.operation(call.op));
    for (index, (parameter, value)) in operation.parameters.iter().zip(&call.params).enumerate() {
        let choice = value.as_ref().and_then(|value| {
            surface.shapes.get(op.params[index]).choices().iter().position(|choice| choice == value)
        });
        let example = value
            .as_ref()
            .and_then(|value| parameter.examples.iter().position(|example| example == value));
        if parameter.location != In::Path || choice.is_some() || example.is_some() {
            targets.push(target(Kind::Input, (index, choice, example, value.as_ref().map(class))));
        }
    }
    let links =
        call.ties.iter().filter_map(|tie| tie.via).filter(|edge| resources.edge(*edge).is_link());
    targets.extend(links.map(|edge| target(Kind::Input, ("link", edge))));
    targets.push(target(Kind::Input, call.media()));
    if let Some((_, body)) = &call.body {
        fields(body, 0, 0, &mut targets);
    }
    targets
}

/// What code is likely to branch on.
fn class(value: &Value) -> u8 {
    match value {
        Value::Null => 0,
        Value::Bool(truth) => 1 + u8::from(*truth),
        Value::Number(number) => {
            number.as_f64().map_or(3, |number| 3 + u8::from(number >= 0.0) + u8::from(number > 0.0))
        }
        Value::String(text) => 6 + u8::from(text.is_empty()),
        Value::Array(items) => 8 + u8::from(items.is_empty()),
        Value::Object(_) => 10,
    }
}

fn fields(value: &Value, at: u64, depth: u8, targets: &mut Vec<Target>) {
    match value {
        Value::Object(members) if depth < 4 => {
            for (key, member) in members.iter().take(40) {
                fields(
                    member,
                    xxhash_rust::xxh3::xxh3_64_with_seed(key.as_bytes(), at),
                    depth + 1,
                    targets,
                );
            }
        }
        Value::Array(items) if depth < 4 && !items.is_empty() => {
            fields(&items[0], at.rotate_left(1), depth + 1, targets)
        }
        other => targets.push((Kind::Field, at ^ u64::from(class(other)))),
    }
}

/// The calls that one call's outcome rests on: itself, what it reads, and the writes that went through before it.
pub fn lineage(surface: &Surface, test: &Test, trace: &Trace, index: usize) -> Vec<bool> {
    let call = &test.calls[index];
    // Variants, and the calls of a batch, were only sent together to share their set-up.
    let is_companion =
        |earlier: &Call| test.batch || (earlier.op == call.op && call.change.is_some());
    let wrote = |earlier: usize| {
        trace.steps[earlier].succeeded() && !surface.is_safe(test.calls[earlier].op)
    };
    test.needed(|other| {
        other == index || (other < index && wrote(other) && !is_companion(&test.calls[other]))
    })
}

/// The test cut down to one call's [`lineage`].
pub fn individual(surface: &Surface, test: &Test, trace: &Trace, index: usize) -> Test {
    let kept = lineage(surface, test, trace, index);
    test.keep(|call| kept[call])
}
