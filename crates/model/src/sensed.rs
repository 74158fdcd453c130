//! What the agent saw inside the app while one step ran.

use serde::Deserialize;
use serde_json::Value;

use crate::finding::Location;
use crate::statement::Statement;

/// A place in the app's code that a test can cover. It is the same in every instance of one run.
pub type TargetId = u32;

/// The query parameter and the header that make an app show which names it looks for.
pub const DECOY_QUERY: &str = "sdDecoy";
pub const DECOY_HEADER: &str = "x-sd-decoy";
/// The member of an object that makes an app show which keys it looks up there.
pub const DECOY_MEMBER: &str = "sdMap";

#[derive(Clone, Debug, Default)]
pub struct Sensed {
    /// Some line of the app's own code ran.
    pub has_entered: bool,
    /// The targets that nothing had covered before.
    pub fresh: Vec<TargetId>,
    /// The first line or branch among them.
    pub first_fresh: Option<Location>,
    /// Every line and branch that ran, if the scenario asked for that.
    pub ran: Vec<TargetId>,
    pub near: Vec<Near>,
    /// The line that ran last, if the step got a 5xx or no answer.
    pub last: Option<Location>,
    pub thrown: Option<Thrown>,
    pub hints: Vec<Hint>,
    pub checked: Vec<Checked>,
    pub read: Vec<(Lookup, String)>,
    pub parsed: Vec<Parsed>,
    pub statements: Vec<Statement>,
}

/// A target that was reached and not covered.
#[derive(Clone, Debug, PartialEq)]
pub struct Near {
    pub target: TargetId,
    /// Between 0 and 1.
    pub score: f64,
    pub wish: Option<Wish>,
}

/// A value that the code had, and what would have taken it the other way: a number, a text or a schema.
#[derive(Clone, Debug, PartialEq)]
pub struct Wish {
    pub had: Value,
    pub wanted: Value,
}

/// An exception, and the innermost place in the app's own code that it passed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Thrown {
    #[serde(rename = "type")]
    pub kind: String,
    pub message: Option<String>,
    pub file: String,
    /// Below 1 if the code has no line numbers.
    pub line: i64,
    pub function: String,
    /// Names the line by its code, so that it survives edits around it.
    pub site: String,
}

/// What the app did with a marker.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Hint {
    pub value: String,
    /// Of what the text should spell.
    pub schema: Option<Value>,
    /// Another marker that it was compared with.
    pub same: Option<String>,
    /// A key that was looked up in the object that holds it.
    pub member: Option<String>,
    /// The schema of a type that the object which holds it was converted to.
    pub holder: Option<Value>,
}

/// An object that the app validated.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Checked {
    pub name: String,
    /// 1 if it was valid.
    pub valid: f64,
    pub broken: Vec<Rule>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Rule {
    pub pointer: String,
    pub schema: Value,
}

/// Where in a request the app looked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lookup {
    Query,
    Header,
    Body,
    /// Not in the request, but among the headers of an upstream's answer.
    Reply,
    #[serde(other)]
    Other,
}

/// A type that a request's body was parsed into.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Parsed {
    pub name: String,
    pub schema: Value,
}

impl Thrown {
    pub fn location(&self) -> Option<Location> {
        let line = u32::try_from(self.line).ok().filter(|line| *line > 0)?;
        (!self.file.is_empty()).then(|| Location { file: self.file.clone(), line })
    }

    /// The type without its package.
    pub fn short_kind(&self) -> &str {
        self.kind.rsplit('.').next().unwrap_or_default()
    }
}

impl Sensed {
    /// Where a step that crashed or hung did so.
    pub fn origin(&self) -> Option<Location> {
        self.thrown.as_ref().and_then(Thrown::location).or_else(|| self.last.clone())
    }
}

/// A text that the agent follows through the app.
pub fn marker(number: usize) -> String {
    format!("_sd{number}_")
}

/// The number in a marker.
pub fn marker_number(text: &str) -> Option<usize> {
    let digits = text.get(3..)?.strip_suffix('_')?;
    let is_marker =
        text[..3].eq_ignore_ascii_case("_sd") && digits.bytes().all(|byte| byte.is_ascii_digit());
    digits.parse().ok().filter(|_| is_marker)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_is_known_whole_and_in_either_case() {
        assert_eq!(marker_number(&marker(12).to_uppercase()), Some(12));
        for other in ["_sd_", "_sd+1_", "_sd1_x", "x_sd1_", "é", "_sé1_"] {
            assert_eq!(marker_number(other), None, "{other}");
        }
    }
}
