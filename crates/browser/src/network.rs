//! Every request of a page is paused, and answered by whoever opened the page.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use shakedown_model::recording::Recorded;
use shakedown_model::{Request, Response};
use shakedown_traffic::message;
use tokio::time::Instant;
use url::{Position, Url};

use crate::connection::Connection;
use crate::events::string;
use crate::state::{Flight, MOST_SEEN, Shared};

/// The answer to a request, or why there is none.
pub type Answer = Result<Response, String>;

/// The only way out of a page.
pub type Network = Arc<dyn Fn(Outgoing) -> BoxFuture<'static, Answer> + Send + Sync>;

const HELD_BACK: &str = "it was held back";
/// They describe how the body travelled, and the browser gets it plain and whole.
const TRANSPORT: [&str; 3] = ["content-encoding", "content-length", "transfer-encoding"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// What a window navigates to.
    Document,
    Frame,
    /// Made by script: `fetch`, XHR, a beacon.
    Call,
    /// A script, a style sheet, an image, a CORS preflight.
    Asset,
}

#[derive(Clone, Debug)]
pub struct Outgoing {
    pub url: Url,
    pub resource: Resource,
    /// In parts, like a recorded one: its path is concrete and starts at the origin's root.
    pub request: Request,
    /// The `Cookie` header as the browser wrote it.
    pub cookie: Option<String>,
}

/// A request of a page, with its secrets. Each hop of a redirect is one.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub url: Url,
    pub resource: Resource,
    pub request: Request,
    pub answer: Answer,
}

impl Exchange {
    pub fn recorded(&self) -> Recorded {
        Recorded {
            origin: self.url.origin().ascii_serialization(),
            request: self.request.clone(),
            response: self.answer.clone().ok(),
            ..Recorded::default()
        }
    }
}

pub(crate) fn serve(
    connection: &Arc<Connection>,
    page: Arc<Shared>,
    session: &str,
    paused: &Value,
) {
    let id = paused["requestId"].clone();
    let is_top = page.state().windows.iter().any(|window| window.target == paused["frameId"]);
    let Some(outgoing) = read(paused, is_top) else {
        return connection.post(session, "Fetch.failRequest", failure(&id));
    };
    let objection = objection(paused).or_else(|| {
        let veto = page.state().veto.clone()?;
        veto(&outgoing.request).then_some(HELD_BACK)
    });
    let may_poll = outgoing.resource == Resource::Call && outgoing.request.is_safe();
    let poll = may_poll.then(|| outgoing.url.path().to_owned());
    let number = page.change(|state| {
        state.started += 1;
        state.flights.insert(state.started, Flight { poll, since: Instant::now() });
        state.started
    });
    let (connection, session) = (connection.clone(), session.to_owned());
    tokio::spawn(async move {
        let answer = match objection {
            Some(why) => Err(why.to_owned()),
            None => ask(&page, outgoing.clone()).await,
        };
        let Outgoing { url, resource, request, .. } = outgoing;
        let fulfilment = answer.as_ref().ok().map(|response| fulfilment(&id, response));
        page.change(|state| {
            if resource == Resource::Document {
                state.refusal = answer.as_ref().err().cloned();
            }
            if state.exchanges.len() < MOST_SEEN {
                state.exchanges.insert(number, Exchange { url, resource, request, answer });
            }
        });
        let fulfilled = match fulfilment {
            Some(params) => connection.call(&session, "Fetch.fulfillRequest", params).await.is_ok(),
            None => false,
        };
        if !fulfilled {
            let _ = connection.call(&session, "Fetch.failRequest", failure(&id)).await;
        }
        page.change(|state| state.flights.remove(&number));
    });
}

async fn ask(page: &Shared, outgoing: Outgoing) -> Answer {
    let _lane = page.lanes.acquire().await;
    if page.state().lost.is_some() {
        return Err("its page was closed".to_owned());
    }
    (page.network)(outgoing).await
}

/// Why a request is not worth sending, or cannot be relayed.
fn objection(paused: &Value) -> Option<&'static str> {
    let request = &paused["request"];
    let mut entries = request["postDataEntries"].as_array().into_iter().flatten();
    match string(&paused["resourceType"]) {
        "Font" | "Media" => Some("fonts and media are not loaded"),
        _ if request["headers"]["Accept"] == "text/event-stream" && request["method"] == "GET" => {
            Some("event streams are not followed")
        }
        _ if entries.any(|entry| entry["bytes"].is_null()) => Some("its body cannot be read"),
        _ => None,
    }
}

fn read(paused: &Value, is_top: bool) -> Option<Outgoing> {
    let sent = &paused["request"];
    let url = Url::parse(string(&sent["url"])).ok()?;
    let method = string(&sent["method"]);
    let resource = match string(&paused["resourceType"]) {
        "Document" if is_top => Resource::Document,
        "Document" => Resource::Frame,
        _ if method == "OPTIONS" => Resource::Asset,
        "XHR" | "Fetch" | "EventSource" | "Ping" => Resource::Call,
        _ => Resource::Asset,
    };
    let headers = sent["headers"].as_object()?.iter();
    let headers = Vec::from_iter(headers.map(|(name, value)| (name.clone(), string(value).into())));
    let entries = sent["postDataEntries"].as_array().into_iter().flatten();
    let body: Vec<u8> = entries
        .filter_map(|entry| STANDARD.decode(string(&entry["bytes"])).ok())
        .flatten()
        .collect();
    let target = &url[Position::BeforePath..Position::AfterQuery];
    let request = message::request(method, target, &headers, &body);
    let cookie = message::header(&headers, "cookie").map(str::to_owned);
    matches!(url.scheme(), "http" | "https").then_some(Outgoing { url, resource, request, cookie })
}

fn fulfilment(id: &Value, response: &Response) -> Value {
    let headers = response.headers.iter().filter(|(name, _)| !TRANSPORT.contains(&name.as_str()));
    let headers =
        Vec::from_iter(headers.map(|(name, value)| json!({"name": name, "value": value})));
    let status = http::StatusCode::from_u16(response.status).ok();
    json!({
        "requestId": id,
        "responseCode": response.status,
        "responsePhrase": status.and_then(|status| status.canonical_reason()).unwrap_or("Unknown"),
        "responseHeaders": headers,
        "body": STANDARD.encode(&response.body),
    })
}

/// Of all reasons, only this one leaves a window on the page that it shows.
fn failure(id: &Value) -> Value {
    json!({"requestId": id, "errorReason": "Aborted"})
}
