//! What happened when a scenario ran.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use scraper::{ElementRef, Html};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::request::{Param, Request};
use crate::scenario::{Extract, Source};
use crate::sensed::Sensed;
use crate::stub::UpstreamCall;
use crate::watch::Watched;
use crate::{is_default, media, text, wire};

/// One entry for each step of the scenario, in its order.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub steps: Vec<StepTrace>,
}

#[derive(Clone, Debug)]
pub struct StepTrace {
    /// The request with its bindings filled and without credentials; none if the step sent none of its own.
    pub request: Option<Request>,
    pub outcome: Outcome,
    pub elapsed: Duration,
    /// What the app asked of the mocks meanwhile.
    pub calls: Vec<UpstreamCall>,
    /// The URL that the step got from [`Source::Callback`] was visited.
    pub called_back: bool,
    /// The redirects that were followed before the outcome, in order.
    pub redirects: Vec<Redirect>,
    pub watched: Watched,
    /// Only with an agent.
    pub sensed: Option<Arc<Sensed>>,
}

#[derive(Clone, Debug)]
pub struct Redirect {
    pub response: Response,
    /// The path, from the origin's root, and the query that it led to.
    pub to: String,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Answered(Response),
    Failed(Failure),
    Skipped(Skip),
    /// A login, logout, wait or reset that went through; or a handshake on a TLS channel that led to no request.
    Done,
}

/// Why a request got no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    /// Not even the head of an answer came within the time limit.
    Timeout,
    /// The connection ended before the answer did, or what came was not HTTP; the app still takes connections.
    Dropped,
    /// The app exited or stopped taking connections while this request was open.
    Died,
    /// No connection could be made, so the request was never sent.
    Unreachable,
}

/// Why a step was not sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Skip {
    /// A binding or an account found no value in the step that it reads.
    Unbound,
    /// It could harm a configured user, it is excluded, or it is the reset hook; with the reason.
    Guarded(&'static str),
    /// Its user could not log in, or the step needs something that is not configured.
    Unavailable(String),
    /// The run is over: its budget is spent, it was interrupted or the target is lost.
    Stopped,
}

#[derive(Clone, Debug, Default)]
pub struct Response {
    pub status: u16,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    /// Decompressed.
    pub body: Bytes,
    /// The size or time limit cut the body short.
    pub truncated: bool,
    json: OnceLock<Option<Value>>,
    /// The text, unless the body is that already.
    decoded: OnceLock<Option<String>>,
}

impl Response {
    pub fn new(status: u16, headers: Vec<(String, String)>, body: impl Into<Bytes>) -> Self {
        Self { status, headers, body: body.into(), ..Self::default() }
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(own, _)| own.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    /// The `Content-Type` without parameters, in lower case.
    pub fn media_type(&self) -> Option<String> {
        self.header("content-type").map(media::essence)
    }

    /// The body as text, decoded at most once: a large download is searched for hundreds of values.
    pub fn text(&self) -> Cow<'_, str> {
        let decode = || {
            let charset = self.header("content-type").and_then(media::charset);
            let text = text::decode_body(&self.body, charset);
            (text.as_bytes() != self.body).then(|| text.into_owned())
        };
        let plain = || str::from_utf8(&self.body).unwrap_or_default();
        self.decoded.get_or_init(decode).as_deref().unwrap_or_else(plain).into()
    }

    /// The body as JSON whatever its declared type, parsed at most once.
    pub fn json(&self) -> Option<&Value> {
        self.json.get_or_init(|| serde_json::from_str(&self.text()).ok()).as_ref()
    }

    pub fn extract(&self, what: &Extract) -> Option<Value> {
        match what {
            Extract::Json(at) => {
                crate::pointer::get(self.json()?, at).filter(|value| !value.is_null()).cloned()
            }
            Extract::Header(name) => self.header(name).map(Value::from),
            Extract::LocationId => self.extract(&Extract::LocationSegment(0)),
            Extract::LocationSegment(before_last) => {
                let path = self.header("location")?.split(['?', '#']).next()?;
                let mut segments = path.rsplit('/').filter(|segment| !segment.is_empty());
                segments.nth(*before_last).map(|id| wire::decode(id).into_owned().into())
            }
            Extract::Text => {
                Some(self.text().trim().to_owned()).filter(|text| !text.is_empty()).map(Value::from)
            }
            Extract::HtmlField(name) => self.html_field(name).map(Value::from),
            Extract::Cookie(name) => {
                let set =
                    self.headers.iter().filter(|(own, _)| own.eq_ignore_ascii_case("set-cookie"));
                let mut pairs = set.filter_map(|(_, line)| line.split(';').next()?.split_once('='));
                let value = pairs.rfind(|(own, _)| own.trim() == name)?.1.trim();
                (!value.is_empty()).then(|| value.into())
            }
            Extract::Between { before, after } => {
                let text = self.text();
                let rest = text.split_once(before.as_str())?.1;
                let found =
                    if after.is_empty() { rest } else { rest.split_once(after.as_str())?.0 };
                (!found.is_empty()).then(|| found.into())
            }
        }
    }

    fn html_field(&self, name: &str) -> Option<String> {
        let text = self.text();
        let page = match sole_tag(&text, name) {
            Some(tag) => Html::parse_fragment(tag),
            None => crate::html::parse(&text),
        };
        let elements = page.root_element().descendants().filter_map(ElementRef::wrap);
        elements.filter(|element| element.attr("name") == Some(name)).find_map(|element| {
            match element.value().name() {
                "input" => element.attr("value").map(str::to_owned),
                "meta" => element.attr("content").map(str::to_owned),
                _ => None,
            }
        })
    }
}

/// The `input` tag that has this text, if every place in the page that has it is that same tag. Every form is
/// sent with a token from a page, and one tag is parsed much faster than the page.
fn sole_tag<'a>(page: &'a str, text: &str) -> Option<&'a str> {
    let around = |at: usize| {
        let tag = &page[page[..at].rfind('<')?..=at + page[at..].find('>')?];
        let is_whole =
            ['"', '\''].iter().all(|quote| tag.matches(*quote).count().is_multiple_of(2));
        (tag.starts_with("<input ") && is_whole && !tag[..tag.len() - 1].contains('>'))
            .then_some(tag)
    };
    let mut tags = page.match_indices(text).map(|(at, _)| around(at));
    let first = tags.next()??;
    tags.all(|own| own == Some(first)).then_some(first)
}

impl StepTrace {
    /// A step that sent no request of its own and took no time.
    pub fn new(outcome: Outcome) -> Self {
        let (request, elapsed, calls, redirects, watched, sensed) = Default::default();
        Self { request, outcome, elapsed, calls, called_back: false, redirects, watched, sensed }
    }

    /// The redirects that were followed, then the last answer.
    pub fn answers(&self) -> impl DoubleEndedIterator<Item = &Response> {
        self.redirects.iter().map(|hop| &hop.response).chain(self.response())
    }

    /// A header comes from the first answer that has it, a cookie from the last, and all else from
    /// the final answer, whose status must be below 400.
    pub fn extract(&self, what: &Extract) -> Option<Value> {
        let last = self.response().filter(|response| response.status < 400)?;
        match what {
            Extract::Header(_) | Extract::LocationId | Extract::LocationSegment(_) => {
                self.answers().find_map(|answer| answer.extract(what))
            }
            Extract::Cookie(_) => self.answers().rev().find_map(|answer| answer.extract(what)),
            _ => last.extract(what),
        }
    }

    pub fn response(&self) -> Option<&Response> {
        match &self.outcome {
            Outcome::Answered(response) => Some(response),
            _ => None,
        }
    }

    pub fn status(&self) -> Option<u16> {
        self.response().map(|response| response.status)
    }

    pub fn succeeded(&self) -> bool {
        self.response().is_some_and(Response::is_success)
    }
}

impl Trace {
    /// The value of a source that reads a step. An answer counts only if its status is below 400.
    pub fn read(&self, source: &Source) -> Option<Value> {
        match source {
            Source::Answer { step, take } => self.steps.get(*step)?.extract(take),
            Source::Sent { step, slot } => self.steps.get(*step)?.request.as_ref()?.get(slot),
            Source::Fresh(_) | Source::Password { .. } | Source::Callback => None,
        }
    }

    /// Whether the end of the run cut the scenario short.
    pub fn stopped(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.outcome, Outcome::Skipped(Skip::Stopped)))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Timeout => "no answer within the time limit",
            Self::Dropped => "the connection was dropped",
            Self::Died => "the app died",
            Self::Unreachable => "no connection could be made",
        })
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unbound => "an earlier step did not give a value that it needs",
            Self::Guarded(reason) => reason,
            Self::Unavailable(reason) => reason,
            Self::Stopped => "the run was over",
        })
    }
}

/// One step of a trace as it is stored and shown: bounded text. It is redacted before it leaves the runner.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exchange {
    #[serde(skip_serializing_if = "is_default")]
    pub request: Option<Request>,
    #[serde(skip_serializing_if = "is_default")]
    pub status: Option<u16>,
    #[serde(skip_serializing_if = "is_default")]
    pub headers: Vec<Param>,
    #[serde(skip_serializing_if = "is_default")]
    pub body: String,
    #[serde(skip_serializing_if = "is_default")]
    pub truncated: bool,
    /// Why there is no answer.
    #[serde(skip_serializing_if = "is_default")]
    pub problem: Option<String>,
    pub milliseconds: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub calls: Vec<UpstreamCall>,
    /// Where the redirects that were followed led, each as a path and query.
    #[serde(skip_serializing_if = "is_default")]
    pub redirects: Vec<String>,
    /// What the app's logs gained, if the step watched them.
    #[serde(skip_serializing_if = "is_default")]
    pub log: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_taken_from_pages_and_cookies() {
        let cookies = ["sid=old", "xsid=other", "sid=a=b; Path=/", "gone=; Max-Age=0"];
        let headers = cookies.map(|line| ("set-cookie".to_owned(), line.to_owned()));
        let page = r#"<meta content="m" name=csrf-token><!-- <input name=t value=no> -->
            <INPUT value='a&amp;b' name="t"><a href="/confirm?code=42">"#;
        let response = Response::new(200, headers.into(), page);
        let take = |what| response.extract(&what);
        let between =
            |after: &str| Extract::Between { before: "code=".into(), after: after.into() };
        assert_eq!(take(Extract::HtmlField("t".into())), Some("a&b".into()));
        assert_eq!(take(Extract::HtmlField("csrf-token".into())), Some("m".into()));
        assert_eq!(take(Extract::Cookie("sid".into())), Some("a=b".into()));
        assert_eq!(take(Extract::Cookie("gone".into())), None);
        assert_eq!(take(between("\"")), Some("42".into()));
        assert_eq!(take(between("&")), None);
    }
}
