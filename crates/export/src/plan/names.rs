//! Names for tests and variables. They hold only ASCII letters, digits and underscores, and a
//! variable's has at least two words, which keeps it clear of every language's keywords.

use std::collections::HashSet;

use shakedown_model::wire::{self, Piece};
use shakedown_model::{Fact, Failure, Finding, Scenario, text};

/// The names of several words that the helpers or a shell define, without their underscores.
const RESERVED: [&str; 34] = [
    "astext",
    "inurl",
    "inheader",
    "incookie",
    "injson",
    "injsonstring",
    "freshtext",
    "freshuuid",
    "freshinteger",
    "fromjson",
    "frombase64",
    "login",
    "resetapp",
    "runcommand",
    "asstring",
    "httpproxy",
    "httpsproxy",
    "allproxy",
    "noproxy",
    "baseurl",
    "commonheaders",
    "betweenquotes",
    "freshcapitals",
    "callbackurl",
    "callsto",
    "verifycalls",
    "wasvisited",
    "moveclock",
    "forgetcalls",
    "restoreclock",
    "answerin",
    "marklogs",
    "offerweakciphers",
    "sendonce",
];

/// The names in use in one scope.
#[derive(Default)]
pub struct Names(HashSet<String>);

impl Names {
    /// Underscores do not tell names apart, since camel case drops them.
    fn take(&mut self, name: &str) -> bool {
        let key = name.replace('_', "");
        !RESERVED.contains(&key.as_str()) && self.0.insert(key)
    }

    /// The name, numbered if it is in use.
    pub fn claim(&mut self, name: &str) -> String {
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let mut candidates = std::iter::once(name.to_owned()).chain(numbered);
        candidates.find(|candidate| self.take(candidate)).unwrap_or_default()
    }

    pub fn of_finding(&mut self, finding: &Finding) -> String {
        let claim = match finding.decisive().map(|assertion| &assertion.fact) {
            Some(Fact::Status { min, max }) if min == max && *min >= 400 => {
                format!("does_not_answer_{min}")
            }
            Some(Fact::Status { min: 500.., .. }) => "does_not_answer_5xx".into(),
            Some(Fact::NoAnswer(Failure::Timeout)) => "answers_in_time".into(),
            Some(Fact::NoAnswer(Failure::Died)) => "leaves_the_app_running".into(),
            Some(Fact::NoAnswer(_)) => "does_not_drop_the_connection".into(),
            _ => format!("passes_{}_check", snake_case(&finding.check, 5, "its")),
        };
        let (method, path) = finding.operation.split_once(' ').unwrap_or(("", &finding.operation));
        let name = format!("{}_{claim}", call(method, path));
        if self.take(&name) {
            return name;
        }
        self.claim(&format!("{name}_{}", snake_case(&finding.cause, 4, "again")))
    }

    pub fn of_scenario(&mut self, scenario: &Scenario) -> String {
        // Clean-up at the end of a scenario has no expectations, and is not what it is about.
        let requests = scenario.steps.iter().filter_map(|step| Some((step, step.request()?)));
        let main = requests.max_by_key(|(step, _)| !step.expect.is_empty());
        let derived = main.map_or("scenario".into(), |(step, request)| {
            let status = step.expect.iter().find_map(|fact| match fact {
                Fact::Status { min, max } if min == max => Some(format!("answers_{min}")),
                Fact::Status { min, .. } => Some(format!("answers_{}xx", min / 100)),
                _ => None,
            });
            let outcome = status.unwrap_or("behaves_as_before".into());
            format!("{}_{outcome}", call(&request.method, &request.path))
        });
        self.claim(&snake_case(&scenario.name, 12, &derived))
    }
}

/// At most `limit` words of the text.
pub fn snake_case(text: &str, limit: usize, fallback: &str) -> String {
    let ascii: String = text.chars().map(|c| if c.is_ascii() { c } else { ' ' }).collect();
    let words = text::words(&ascii).into_iter().filter(|word| word.len() <= 16);
    let name = words.take(limit).collect::<Vec<_>>().join("_");
    if name.is_empty() { fallback.to_owned() } else { name }
}

/// Like [`snake_case`], for the start of a name.
pub fn leading(text: &str, limit: usize, fallback: &str) -> String {
    let name = snake_case(text, limit, fallback);
    if name.starts_with(|c: char| c.is_ascii_digit()) { format!("{fallback}_{name}") } else { name }
}

/// What a path is about: its last fixed segment, in the singular if it means one item.
pub fn resource(path: &str, mut single: bool) -> String {
    for piece in wire::pieces(path.split('?').next().unwrap_or_default()).into_iter().rev() {
        let Piece::Literal(literal) = piece else {
            single = true;
            continue;
        };
        let mut names = literal.rsplit('/').map(|segment| leading(segment, 3, ""));
        if let Some(name) = names.find(|name| name.starts_with(|c: char| c.is_ascii_lowercase())) {
            return if single { text::singular(&name).into_owned() } else { name };
        }
    }
    "root".into()
}

/// `get_order` for `GET /orders/{id}`.
pub fn call(method: &str, path: &str) -> String {
    format!("{}_{}", leading(method, 1, "call"), resource(path, method == "POST"))
}

pub fn pascal_case(name: &str) -> String {
    let capitalized = |word: &str| {
        let mut letters = word.chars();
        letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
    };
    name.split('_').map(capitalized).collect::<Vec<String>>().concat()
}

pub fn camel_case(name: &str) -> String {
    let (first, rest) = name.split_once('_').unwrap_or((name, ""));
    format!("{first}{}", pascal_case(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_are_named_after_their_resource() {
        assert_eq!(call("GET", "/orders/{id}"), "get_order");
        assert_eq!(call("GET", "/users/{id}/lineItems/"), "get_line_items");
        assert_eq!(call("POST", "/categories/2"), "post_category");
        assert_eq!(call("7", "/{é}/$(…)"), "call_7_root");
    }

    #[test]
    fn names_stay_apart_in_camel_case_and_from_the_helpers() {
        let mut names = Names::default();
        let claimed = ["a_1", "a1", "log_in"].map(|name| camel_case(&names.claim(name)));
        assert_eq!(claimed, ["a1", "a12", "logIn2"]);
    }
}
