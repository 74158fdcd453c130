//! Plain statements about answers. `replay` and every exported test evaluate the same ones.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::trace::{Failure, Outcome, Response, StepTrace, Trace};
use crate::watch::{Credential, Watch};
use crate::{pointer, text};

/// A fact about one step of one of a finding's runs, both counted from 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assertion {
    pub run: usize,
    pub step: usize,
    #[serde(flatten)]
    pub fact: Fact,
}

/// Every fact but `NoAnswer`, `CalledBack`, `Calls`, `Executes` and `WeakCipher` is false of a step that got no answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    /// The status lies between both bounds, inclusive.
    Status {
        min: u16,
        max: u16,
    },
    NoAnswer(Failure),
    /// The `Content-Type` without parameters, in lower case.
    MediaType(String),
    BodyContains(String),
    /// This regular expression finds a match in the body. Its syntax is common to Rust, Python, Java and jq.
    BodyMatches(String),
    /// The body does not parse as JSON.
    NotJson {},
    /// The body is JSON, and some value that the pattern `at` selects has the property.
    /// A pattern is a JSON pointer in which `*` stands for every item of an array.
    Json {
        at: String,
        is: JsonFact,
    },
    /// The step was answered, and this fact is false.
    Not(Box<Fact>),
    /// Some header of this name, in any case, holds the text: in the answer, or in a redirect before it.
    HeaderContains {
        name: String,
        text: String,
    },
    /// The app visited the URL that the step got from `Source::Callback`.
    CalledBack {},
    /// The step's stub with this index answered between `min` and `max` calls, inclusive.
    Calls {
        stub: usize,
        min: usize,
        max: usize,
    },
    /// A secret of the step's user shows in a place that the step watches.
    Reveals {
        secret: Credential,
        place: Watch,
    },
    /// The step watches the logs, and they gained this text.
    LogContains(String),
    /// The agent saw the app send an SQL statement in which this text stands as code, and not inside a literal.
    Executes(String),
    /// The server agreed to one of the ciphers of `Channel::WeakCiphers`.
    WeakCipher {},
    /// The answer took at least so long.
    Slower {
        milliseconds: u64,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JsonFact {
    OfType(JsonType),
    /// An object without this member.
    Without(String),
    /// An object with this member.
    With(String),
    Equal(Value),
    /// Equal to none of these.
    Outside(Vec<Value>),
    /// A number below this one.
    Below(f64),
    Above(f64),
    /// A string of fewer characters, or an array of fewer items.
    Shorter(usize),
    Longer(usize),
    /// A string in which this regular expression finds no match. Its syntax is common to Rust, Python and Java.
    NotMatching(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JsonType {
    Null,
    Boolean,
    /// Any number.
    Number,
    /// A number that is not whole.
    Fraction,
    String,
    Array,
    Object,
}

impl JsonType {
    /// The type of a value; never `Fraction`.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Boolean,
            Value::Number(_) => Self::Number,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        }
    }
}

impl Assertion {
    pub fn holds(&self, traces: &[Trace]) -> bool {
        let step = traces.get(self.run).and_then(|trace| trace.steps.get(self.step));
        step.is_some_and(|step| self.fact.holds_at(step))
    }
}

impl Fact {
    pub const SUCCESS: Self = Self::Status { min: 200, max: 299 };

    pub fn status(code: u16) -> Self {
        Self::Status { min: code, max: code }
    }

    pub fn holds_at(&self, step: &StepTrace) -> bool {
        match self {
            _ if matches!(step.outcome, Outcome::Skipped(_)) => false,
            Self::Not(fact) => step.response().is_some() && !fact.holds_at(step),
            Self::CalledBack {} => step.called_back,
            Self::Calls { stub, min, max } => {
                let calls = step.calls.iter().filter(|call| call.stub == Some(*stub));
                (*min..=*max).contains(&calls.count())
            }
            Self::WeakCipher {} => step.watched.weak_cipher.is_some(),
            Self::Reveals { secret, place } => step.watched.revealed.contains(&(*secret, *place)),
            Self::Slower { milliseconds } => {
                step.response().is_some() && step.elapsed.as_millis() >= u128::from(*milliseconds)
            }
            Self::LogContains(text) => step.watched.log.contains(text),
            Self::Executes(text) => {
                step.sensed.iter().flat_map(|own| &own.statements).any(|own| own.executes(text))
            }
            Self::HeaderContains { .. } if step.response().is_some() => {
                step.answers().any(|answer| self.holds_of(answer))
            }
            _ => self.holds(&step.outcome),
        }
    }

    /// An outcome tells nothing of callbacks, calls, time and what was watched: [`Self::holds_at`] evaluates those too.
    pub fn holds(&self, outcome: &Outcome) -> bool {
        match outcome {
            Outcome::Answered(response) => self.holds_of(response),
            Outcome::Failed(failure) => *self == Self::NoAnswer(*failure),
            Outcome::Skipped(_) | Outcome::Done => false,
        }
    }

    pub fn holds_of(&self, response: &Response) -> bool {
        match self {
            Self::Status { min, max } => (*min..=*max).contains(&response.status),
            Self::NoAnswer(_) | Self::CalledBack {} | Self::Calls { .. } => false,
            Self::Reveals { .. } | Self::LogContains(_) | Self::WeakCipher {} => false,
            Self::Slower { .. } | Self::Executes(_) => false,
            Self::Not(fact) => !fact.holds_of(response),
            Self::BodyMatches(pattern) => regex::Regex::new(pattern)
                .is_ok_and(|expression| expression.is_match(&response.text())),
            Self::HeaderContains { name, text } => response
                .headers
                .iter()
                .any(|(own, value)| own.eq_ignore_ascii_case(name) && value.contains(text)),
            Self::MediaType(expected) => response.media_type().as_ref() == Some(expected),
            Self::BodyContains(needle) => response.text().contains(needle),
            Self::NotJson {} => !response.truncated && response.json().is_none(),
            Self::Json { at, is } => response.json().is_some_and(|root| {
                pointer::select(root, at).into_iter().any(|value| is.holds(value))
            }),
        }
    }
}

impl JsonFact {
    pub fn holds(&self, value: &Value) -> bool {
        let length = || {
            value
                .as_str()
                .map(|text| text.chars().count())
                .or_else(|| value.as_array().map(Vec::len))
        };
        let same = |other: &Value| {
            other == value || (value.is_number() && other.as_f64() == value.as_f64())
        };
        match self {
            Self::OfType(JsonType::Fraction) => {
                value.as_f64().is_some_and(|number| number.fract() != 0.0)
            }
            Self::OfType(expected) => JsonType::of(value) == *expected,
            Self::Without(key) => {
                value.as_object().is_some_and(|members| !members.contains_key(key))
            }
            Self::With(key) => value.get(key).is_some(),
            Self::Equal(expected) => same(expected),
            Self::Outside(allowed) => !allowed.iter().any(same),
            Self::Below(bound) => value.as_f64().is_some_and(|number| number < *bound),
            Self::Above(bound) => value.as_f64().is_some_and(|number| number > *bound),
            Self::Shorter(bound) => length().is_some_and(|length| length < *bound),
            Self::Longer(bound) => length().is_some_and(|length| length > *bound),
            Self::NotMatching(pattern) => value.as_str().is_some_and(|text| {
                regex::Regex::new(pattern).is_ok_and(|expression| !expression.is_match(text))
            }),
        }
    }
}

impl fmt::Display for JsonType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Null => "null",
            Self::Boolean => "a boolean",
            Self::Number => "a number",
            Self::Fraction => "a fraction",
            Self::String => "a string",
            Self::Array => "an array",
            Self::Object => "an object",
        })
    }
}

/// A clause such as "the status is 500". It may hold the target's text: make it inert before showing it.
impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status { min, max } if min == max => write!(f, "the status is {min}"),
            Self::Status { min, max } if min % 100 == 0 && *max == min.saturating_add(99) => {
                write!(f, "the status is {}xx", min / 100)
            }
            Self::Status { min, max } => write!(f, "the status is between {min} and {max}"),
            Self::NoAnswer(failure) => failure.fmt(f),
            Self::MediaType(media_type) => write!(f, "the media type is {media_type}"),
            Self::BodyContains(needle) => {
                write!(f, "the body contains \"{}\"", text::clip(needle, 120))
            }
            Self::BodyMatches(pattern) => {
                write!(f, "the body matches {}", text::clip(pattern, 120))
            }
            Self::Reveals { secret, place } => write!(f, "{place} holds the user's {secret}"),
            Self::LogContains(needle) => {
                write!(f, "the app's log gains \"{}\"", text::clip(needle, 120))
            }
            Self::Executes(code) => write!(f, "the app runs {} as SQL", text::clip(code, 120)),
            Self::Slower { milliseconds } => {
                write!(f, "the answer takes {milliseconds} ms or more")
            }
            Self::WeakCipher {} => f.write_str("the server agrees to a weak cipher"),
            Self::NotJson {} => f.write_str("the body is not JSON"),
            Self::Json { at, is } if at.is_empty() => write!(f, "the body {is}"),
            Self::Json { at, is } => write!(f, "{at} {is}"),
            Self::Not(fact) => write!(f, "it is not so that {fact}"),
            Self::HeaderContains { name, text } => {
                write!(f, "the header {name} contains \"{}\"", text::clip(text, 120))
            }
            Self::CalledBack {} => f.write_str("the app visited the callback URL"),
            Self::Calls { stub, min, max } => {
                write!(f, "stub {} is called ", stub.saturating_add(1))?;
                match (min, max) {
                    (1, 1) => f.write_str("once"),
                    _ if min == max => write!(f, "{min} times"),
                    (_, &usize::MAX) => write!(f, "{min} or more times"),
                    _ => write!(f, "{min} to {max} times"),
                }
            }
        }
    }
}

impl fmt::Display for JsonFact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OfType(kind) => write!(f, "is {kind}"),
            Self::Without(key) => write!(f, "lacks \"{key}\""),
            Self::With(key) => write!(f, "has \"{key}\""),
            Self::Equal(value) => write!(f, "is {}", text::clip(&value.to_string(), 80)),
            Self::Outside(values) => write!(
                f,
                "is none of {}",
                text::clip(&Value::from(values.clone()).to_string(), 120)
            ),
            Self::Below(bound) => write!(f, "is below {bound}"),
            Self::Above(bound) => write!(f, "is above {bound}"),
            Self::Shorter(bound) => write!(f, "is shorter than {bound}"),
            Self::Longer(bound) => write!(f, "is longer than {bound}"),
            Self::NotMatching(pattern) => write!(f, "does not match {}", text::clip(pattern, 80)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_json_fact_needs_one_witness() {
        let response = Response::new(200, vec![], "\u{feff}{\"items\":[{\"n\":1},{\"n\":2.5},{}]}");
        let check = |at: &str, is| Fact::Json { at: at.into(), is }.holds_of(&response);
        assert!(check("/items/*/n", JsonFact::OfType(JsonType::Fraction)));
        assert!(check("/items/*", JsonFact::Without("n".into())));
        assert!(!check("/items/*/n", JsonFact::Outside(vec![json!(1.0), json!(2.5)])));
        assert!(!check("/missing/*", JsonFact::Without("n".into())));
        assert!(!Fact::NotJson {}.holds_of(&response));
    }

    #[test]
    fn a_negation_needs_an_answer_and_calls_do_not() {
        let call = crate::UpstreamCall { stub: Some(1), ..Default::default() };
        let step = |outcome| StepTrace { calls: vec![call.clone()], ..StepTrace::new(outcome) };
        let answered = step(Outcome::Answered(Response::new(200, vec![], "")));
        let timed_out = step(Outcome::Failed(Failure::Timeout));
        let once = |stub| Fact::Calls { stub, min: 1, max: 1 };
        assert!(once(1).holds_at(&timed_out) && !once(0).holds_at(&timed_out));
        assert!(Fact::Not(once(0).into()).holds_at(&answered));
        assert!(!Fact::Not(once(1).into()).holds_at(&answered));
        assert!(!Fact::Not(Fact::SUCCESS.into()).holds_at(&timed_out));
    }

    #[test]
    fn only_its_own_failure_is_true_of_a_step_without_an_answer() {
        let timed_out = Outcome::Failed(Failure::Timeout);
        assert!(Fact::NoAnswer(Failure::Timeout).holds(&timed_out));
        assert!(!Fact::NoAnswer(Failure::Died).holds(&timed_out));
        assert!(!Fact::NotJson {}.holds(&timed_out));
    }
}
