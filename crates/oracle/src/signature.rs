//! What an error answer says, without what varies from one request to the next.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use shakedown_model::sensed::Thrown;
use shakedown_model::text::clip;
use shakedown_model::{Request, Response, pointer};

/// No other signature has a colon.
pub(crate) const THROWN_IN: &str = " thrown in: ";
/// How much of a body is read for a message.
const READ: usize = 8192;
/// Members that hold prose, the most telling first.
const PROSE: [&str; 9] = [
    "message",
    "detail",
    "msg",
    "error_description",
    "description",
    "exception_message",
    "error",
    "reason",
    "title",
];

pub(crate) fn expression(pattern: &'static str) -> Regex {
    Regex::new(pattern).expect("the pattern is a constant, and the tests compile it")
}

static MARKUP: LazyLock<Regex> =
    LazyLock::new(|| expression(r"(?is)<style.*?</style>|<script.*?</script>|<[^>]*>"));
static EXCEPTION: LazyLock<Regex> =
    LazyLock::new(|| expression(r"\b[A-Z][A-Za-z0-9]*[a-zA-Z](?:Exception|Error)\b"));
static QUOTED: LazyLock<Regex> =
    LazyLock::new(|| expression(r#""[^"]*"?|\B'[^']*'?|`[^`]*`?|\[[^\]]*\]?|\([^)]*\)?"#));

/// The human part of an error answer, on one line.
pub fn message(response: &Response) -> String {
    let text = match response.json() {
        Some(root) => prose(root).unwrap_or_else(|| root.to_string()),
        None => MARKUP.replace_all(&clip(&response.text(), READ), " ").into_owned(),
    };
    clip(&text, READ).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn prose(root: &Value) -> Option<String> {
    let mut best: Option<(usize, &str)> = root.as_str().map(|text| (0, text));
    pointer::walk(root, &mut |at, value| {
        let Some(text) = value.as_str().filter(|text| !text.trim().is_empty()) else { return };
        let key = at.rsplit('/').find(|key| key.parse::<usize>().is_err()).unwrap_or_default();
        let rank = PROSE
            .iter()
            .position(|name| key.eq_ignore_ascii_case(name) || key.strip_suffix('s') == Some(name));
        if let Some(rank) = rank.filter(|rank| best.is_none_or(|(known, _)| *rank < known)) {
            best = Some((rank, text));
        }
    });
    best.map(|(_, text)| text.to_owned())
}

/// The first `limit` plain words of a message: no quotations, numbers, ids or values that the request sent.
pub fn template(message: &str, request: Option<&Request>, limit: usize) -> String {
    let sent = std::cell::LazyCell::new(|| request.map_or_else(Vec::new, Request::texts));
    let unquoted = QUOTED.replace_all(message, " ");
    let words = unquoted
        .split_whitespace()
        .map(|word| word.trim_matches(|c: char| c.is_ascii_punctuation()));
    let plain = |word: &&str| word.len() > 1 && word.chars().all(|c| c.is_alphabetic() || c == '_');
    let echoed = |word: &&str| {
        let holders = sent.iter().take(64).filter(|value| value.contains(word));
        holders
            .flat_map(|value| value.split(|c: char| !c.is_alphanumeric()))
            .any(|own| own == *word)
    };
    words.filter(plain).filter(|word| !echoed(word)).take(limit).collect::<Vec<_>>().join(" ")
}

/// Tells one crash of an operation from another: the exception's class if the answer names one, else how
/// its message starts. What follows a colon is left out, since that is where the details go.
pub(crate) fn signature(response: &Response, request: Option<&Request>) -> String {
    let text = response.text();
    let generic = ["InternalServerError", "InternalError", "ServerError"];
    let clipped = clip(&text, READ);
    if let Some(class) =
        EXCEPTION.find_iter(&clipped).find(|class| !generic.contains(&class.as_str()))
    {
        return format!("{} {}", response.status, class.as_str());
    }
    let message = message(response);
    let opening = message.split(": ").next().unwrap_or_default();
    format!("{} {}", response.status, template(opening, request, 6)).trim_end().to_owned()
}

/// The same from inside the app. It has no line number, so that a finding keeps its id when the file is edited.
pub(crate) fn of_thrown(status: u16, thrown: &Thrown) -> String {
    format!("{status} {}{THROWN_IN}{} {}", thrown.short_kind(), thrown.function, thrown.site)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn of(body: &str, sent: &str) -> String {
        let request = Request::new("POST", "/").with_json(json!({"name": sent}));
        signature(&Response::new(500, vec![], body.to_owned()), Some(&request))
    }

    #[test]
    fn one_crash_has_one_signature_whatever_was_sent() {
        let first =
            of(r#"{"time":"2031-01-02","message":"cannot store kiwi in row 17 ('x')"}"#, "kiwi");
        let second = of(
            r#"{"time":"2031-05-06","message":"cannot store plum in row 9f3a ('y z')"}"#,
            "plum",
        );
        assert_eq!(first, "500 cannot store in row");
        assert_eq!(first, second);
    }

    #[test]
    fn different_crashes_differ() {
        assert_eq!(
            of("java.lang.NullPointerException at Foo.java:12", ""),
            "500 NullPointerException"
        );
        assert_eq!(of("<style>p{}</style><h1>Server Error (500)</h1>", ""), "500 Server Error");
        assert_eq!(of(r#"{"errors":["disk is full: /var"]}"#, ""), "500 disk is full");
        assert_eq!(of("", ""), "500");
    }
}
