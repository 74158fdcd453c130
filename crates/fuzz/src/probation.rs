//! Long strings go out only after shorter ones have come back quickly.
//!
//! A backtracking regular expression can take years over 300 letters, and in some runtimes it stops the whole
//! app meanwhile. An app that Shakedown cannot restart would be lost, so the first long value for a field climbs a
//! ladder of lengths, and stops where the answers slow down.

use std::ops::Range;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use serde_json::Value;
use shakedown_model::{Outcome, Trace};

use crate::genome::{Call, Origin, Spot, Test};
use crate::surface::Surface;

/// The first is a baseline. Each further one is a fifth longer, so that where the time doubles with every few
/// letters, a rung that just passes as quick is followed by one of seconds.
const RUNGS: [usize; 7] = [12, 22, 27, 32, 38, 46, 55];
const SLOW: Duration = Duration::from_millis(300);

#[derive(Clone, Debug, PartialEq)]
enum Standing {
    /// No pattern validates it.
    Cleared,
    /// It slowed down so many times in a row, which may have been another request's doing.
    Doubted(u8),
    /// With the field's name, and the length at which it slowed down again.
    Explosive(String, usize),
}

#[derive(Default)]
pub struct Probation {
    /// By operation and field.
    fields: HashMap<(usize, u64), Standing>,
    /// A pattern may choke on letters and not on digits, so a ladder clears only its own kind of text.
    climbed: HashSet<(usize, u64, [u8; 2])>,
}

/// The calls of a test that send ever longer values to some fields; the last is the one that was wanted.
#[derive(Clone, Debug)]
pub struct Ladder {
    calls: Range<usize>,
    fields: Vec<(Spot, String)>,
}

impl Ladder {
    /// Whether the step after this one may be sent.
    pub fn holds(&self, trace: &Trace, step: usize) -> bool {
        let (Some(first), Some(ran)) = (trace.steps.get(self.calls.start), trace.steps.get(step))
        else {
            return true;
        };
        let slow =
            ran.elapsed > SLOW.max(first.elapsed * 4) || matches!(ran.outcome, Outcome::Failed(_));
        !(slow && step > self.calls.start && step + 1 < self.calls.end)
    }
}

impl Probation {
    /// Puts a ladder before the first call with a long value in a field that is not cleared, and cuts later such values short.
    pub fn guard(&self, surface: &Surface, test: &mut Test) -> Option<Ladder> {
        let mut first = None;
        for (index, call) in test
            .calls
            .iter_mut()
            .enumerate()
            .filter(|(_, call)| !call.honest || call.change.is_some())
        {
            let mut fields = long_fields(surface, call);
            fields.retain(|(spot, _)| match self.fields.get(&(call.op, spot.pattern())) {
                Some(Standing::Cleared) => false,
                None if self.climbed.contains(&(call.op, spot.pattern(), kind(call, spot))) => {
                    false
                }
                None | Some(Standing::Doubted(_)) if first.is_none() => true,
                _ => {
                    shorten(call, spot, RUNGS[0]);
                    false
                }
            });
            if !fields.is_empty() {
                first = Some((index, fields));
            }
        }
        let (index, fields) = first?;
        let rungs: Vec<Call> = RUNGS
            .iter()
            .map(|length| {
                let mut rung = Call { change: None, honest: false, ..test.calls[index].clone() };
                fields.iter().for_each(|(spot, _)| shorten(&mut rung, spot, *length));
                rung
            })
            .collect();
        for tie in test.calls.iter_mut().flat_map(|call| &mut call.ties) {
            if let Origin::Answer(read, _) | Origin::Sent(read, _) = &mut tie.origin
                && *read >= index
            {
                *read += RUNGS.len();
            }
        }
        test.guest
            .iter_mut()
            .filter(|guest| guest.call >= index)
            .for_each(|guest| guest.call += RUNGS.len());
        test.calls.splice(index..index, rungs);
        Some(Ladder { calls: index..index + RUNGS.len() + 1, fields })
    }

    pub fn record(&mut self, ladder: &Ladder, test: &Test, trace: &Trace) {
        let (op, top) = (test.calls[ladder.calls.start].op, &trace.steps[ladder.calls.end - 1]);
        let broke = ladder.calls.clone().find(|step| !ladder.holds(trace, *step));
        // A refusal may have come before the field was looked at.
        let was_read = top.succeeded()
            || (ladder.fields.len() == 1 && matches!(top.status(), Some(400 | 422 | 500)));
        for (spot, name) in &ladder.fields {
            let key = (op, spot.pattern());
            let doubts = match self.fields.get(&key) {
                Some(Standing::Doubted(doubts)) => *doubts,
                Some(_) => continue,
                None => 0,
            };
            let standing = match broke {
                Some(step) if doubts >= 2 => {
                    Standing::Explosive(name.clone(), RUNGS[step - ladder.calls.start])
                }
                Some(_) => Standing::Doubted(doubts + 1),
                None => {
                    if was_read {
                        self.fields.remove(&key);
                        self.climbed.insert((
                            op,
                            key.1,
                            kind(&test.calls[ladder.calls.start], spot),
                        ));
                    }
                    continue;
                }
            };
            self.fields.insert(key, standing);
        }
    }

    /// A field that takes punctuation is not validated by a pattern.
    pub fn accepted(&mut self, call: &Call, spot: &Spot) {
        if call
            .get(spot)
            .and_then(Value::as_str)
            .is_some_and(|text| text.contains(['\'', '"', '\0', '<', '{', '(', '\\', '*']))
        {
            self.fields.entry((call.op, spot.pattern())).or_insert(Standing::Cleared);
        }
    }

    /// Each field on which the answer's time explodes: its operation, its name, and the length at which that showed.
    pub fn explosive(&self) -> Vec<(usize, &str, usize)> {
        let mut fields = Vec::new();
        for ((op, _), standing) in &self.fields {
            if let Standing::Explosive(name, length) = standing {
                fields.push((*op, name.as_str(), *length));
            }
        }
        fields.sort_unstable();
        fields
    }
}

/// The classes of a text's first and last character.
fn kind(call: &Call, spot: &Spot) -> [u8; 2] {
    let text = call.get(spot).and_then(Value::as_str).unwrap_or_default();
    let class = |c: char| match c {
        _ if c.is_ascii_alphabetic() => b'a',
        _ if c.is_ascii_digit() => b'0',
        _ => u8::try_from(c).unwrap_or(u8::MAX),
    };
    [text.chars().next(), text.chars().next_back()].map(|c| c.map_or(0, class))
}

fn is_long(value: &Value) -> bool {
    let run = |text: &str| {
        text.split(|c: char| c.is_whitespace() || "/:@,".contains(c))
            .any(|word| word.chars().count() > RUNGS[1])
    };
    value.as_str().is_some_and(|text| text.len() > 40 || run(text))
}

fn long_fields(surface: &Surface, call: &Call) -> Vec<(Spot, String)> {
    fn holds_long(value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().any(holds_long),
            Value::Object(members) => members.values().any(holds_long),
            other => is_long(other),
        }
    }
    if !call.params.iter().flatten().chain(call.body.iter().map(|(_, body)| body)).any(holds_long) {
        return Vec::new();
    }
    let places = surface.places(call).into_iter().filter(|place| {
        let shape = surface.shapes.get(place.shape);
        let parsed = matches!(shape.format(), Some("uuid" | "date" | "date-time" | "binary"))
            || !shape.choices().is_empty();
        let text = shape.allows(shakedown_model::JsonType::String);
        text && !parsed
            && call.tie_at(&place.spot).is_none()
            && call.get(&place.spot).is_some_and(is_long)
    });
    places.map(|place| (place.spot, place.name)).collect()
}

/// Keeps the last character, since a pattern backtracks when the end does not match.
fn shorten(call: &mut Call, spot: &Spot, length: usize) {
    if let Some(text) =
        call.get(spot).and_then(Value::as_str).filter(|text| text.chars().count() > length)
    {
        let short: String = text.chars().take(length - 1).chain(text.chars().next_back()).collect();
        call.set(spot, short.into());
        call.invalid = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::genome::Who;
    use serde_json::json;
    use shakedown_model::api::{Media, RequestBody};
    use shakedown_model::{Api, Operation, Response, StepTrace, Target};

    fn surface() -> Surface {
        let schema = json!({"type": "object", "properties": {"mail": {"type": "string"}}});
        let content =
            vec![Media { media_type: "application/json".into(), schema, ..Media::default() }];
        let operation = Operation {
            method: "PUT".into(),
            body: Some(RequestBody { required: true, content }),
            ..Operation::default()
        };
        Surface::new(
            Api { operations: vec![operation], ..Api::default() }.into(),
            &Target::default(),
        )
    }

    /// The lengths that reach an app whose time is `milliseconds` of the length.
    fn send(probation: &mut Probation, milliseconds: fn(usize) -> u64) -> Vec<usize> {
        let call =
            Call::new(0, Who::Anonymous, vec![], Some((0, json!({"mail": "a".repeat(300)}))));
        let mut test = Test { calls: vec![Call { honest: false, ..call }], ..Test::default() };
        let ladder = probation.guard(&surface(), &mut test);
        let lengths: Vec<usize> = test
            .calls
            .iter()
            .map(|call| call.get(&Spot::body("/mail")).unwrap().as_str().unwrap().len())
            .collect();
        let answer = |length: &usize| StepTrace {
            elapsed: Duration::from_millis(milliseconds(*length)),
            ..StepTrace::new(Outcome::Answered(Response::new(400, vec![], "")))
        };
        let trace = Trace { steps: lengths.iter().map(answer).collect() };
        let stop = (0..lengths.len())
            .find(|step| ladder.as_ref().is_some_and(|ladder| !ladder.holds(&trace, *step)));
        ladder.iter().for_each(|ladder| probation.record(ladder, &test, &trace));
        lengths[..stop.map_or(lengths.len(), |step| step + 1)].to_vec()
    }

    #[test]
    fn a_field_that_stays_quick_climbs_the_ladder_once() {
        let mut probation = Probation::default();
        assert_eq!(send(&mut probation, |_| 900).last(), Some(&300));
        assert_eq!(send(&mut probation, |_| 900), [300]);
        assert!(probation.explosive().is_empty());
    }

    #[test]
    fn a_field_whose_time_explodes_never_gets_the_long_value() {
        let mut probation = Probation::default();
        let sent = [(); 4].map(|()| send(&mut probation, |length| 1 << (length.min(60) / 3)));
        assert_eq!(sent, [vec![12, 22, 27], vec![12, 22, 27], vec![12, 22, 27], vec![12]]);
        assert_eq!(probation.explosive(), [(0, "mail", 27)]);
    }
}
