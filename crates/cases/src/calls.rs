//! Finds, for each call that a service makes, the request that it was handling.

use std::collections::VecDeque;
use std::rc::Rc;

use shakedown_model::recording::Recorded;
use shakedown_model::stub::Upstream;
use shakedown_model::{Slot, wire};
use shakedown_traffic::weight;

use crate::names::{header, is_distinctive, scalars};
use crate::sites::{Seen, address, is_loopback, names_host, split_port};

/// A request that stays open for longer than this window gets no further calls.
const WINDOW_EXCHANGES: usize = 2048;
const WINDOW_BYTES: usize = 24 << 20;
/// Of the open requests, only the latest so many are compared with a call.
const MOST_COMPARED: usize = 64;
/// In seconds. HAR files round their times to milliseconds.
const ROUNDING: f64 = 0.002;

/// An exchange, with the calls that were made to answer it.
pub(crate) struct Handled {
    pub seen: Rc<Seen>,
    pub calls: Vec<Rc<Seen>>,
    /// The request that it was itself a call for.
    pub caller: Option<Rc<Seen>>,
    values: Option<Vec<String>>,
    bytes: usize,
}

pub(crate) struct Calls<'a> {
    upstreams: &'a [Upstream],
    /// In order of their start.
    window: VecDeque<Handled>,
    bytes: usize,
}

impl<'a> Calls<'a> {
    pub fn new(upstreams: &'a [Upstream]) -> Self {
        Self { upstreams, window: VecDeque::new(), bytes: 0 }
    }

    pub fn push(&mut self, seen: Seen, next: &mut dyn FnMut(Handled)) {
        let now = seen.recorded.started;
        while let Some(first) = self.window.front()
            && (first.seen.recorded.ended < now
                || self.window.len() >= WINDOW_EXCHANGES
                || self.bytes > WINDOW_BYTES)
        {
            self.bytes -= first.bytes;
            self.window.pop_front().into_iter().for_each(&mut *next);
        }
        let (bytes, seen) = (weight(&seen.recorded), Rc::new(seen));
        let caller = self.caller(&seen).map(|caller| {
            caller.calls.push(seen.clone());
            caller.seen.clone()
        });
        self.bytes += bytes;
        self.window.push_back(Handled { seen, calls: Vec::new(), caller, values: None, bytes });
    }

    pub fn end(&mut self, next: &mut dyn FnMut(Handled)) {
        self.window.drain(..).for_each(next);
        self.bytes = 0;
    }

    /// Of the requests that were open throughout a call: the innermost service, and of its requests the one
    /// that shares the most values with the call.
    fn caller(&mut self, call: &Seen) -> Option<&mut Handled> {
        let (made, upstreams) = (&call.recorded, self.upstreams);
        if is_from_browser(made) && !is_forwarded(made) {
            return None;
        }
        let open = self.window.iter_mut().rev().filter(|open| {
            let Recorded { started, ended, .. } = open.seen.recorded;
            started <= made.started && made.started < ended && made.ended <= ended + ROUNDING
        });
        let mut open: Vec<&mut Handled> =
            open.take(MOST_COMPARED).filter(|open| open.seen.host != call.host).collect();
        let is_sender = |open: &Handled| is_sent_by(made, &open.seen.host, upstreams);
        let named = open.iter().any(|open| is_sender(open));
        open.retain(|open| if named { is_sender(open) } else { may_have_sent(made, &open.seen) });
        if open.is_empty() {
            return None;
        }
        let own = values(made);
        let mut ranked: Vec<(usize, &mut Handled)> = Vec::new();
        for open in open {
            let theirs = open.values.get_or_insert_with(|| values(&open.seen.recorded));
            let shared = own.iter().filter(|value| theirs.binary_search(value).is_ok());
            let shared = shared.map(|value| if is_distinctive(value) { 4 } else { 1 }).sum();
            // One client may ask two services at once, and its requests then look alike.
            let agent = |recorded| header(recorded, "user-agent");
            let alike = agent(&made.request).is_some()
                && agent(&made.request) == agent(&open.seen.recorded.request);
            if named || !alike || is_forwarded(made) || shared > 0 {
                ranked.push((shared, open));
            }
        }
        let callers: Vec<Rc<Seen>> =
            ranked.iter().filter_map(|(_, open)| open.caller.clone()).collect();
        ranked.retain(|(_, open)| !callers.iter().any(|caller| Rc::ptr_eq(caller, &open.seen)));
        ranked.into_iter().rev().max_by_key(|(shared, _)| *shared).map(|(_, open)| open)
    }
}

/// Whether the recording names this service as the sender.
fn is_sent_by(call: &Recorded, host: &str, upstreams: &[Upstream]) -> bool {
    let client = call.client.as_str();
    let is_named = |upstream: &Upstream| upstream.name == client && upstream.is(host);
    let first_label =
        split_port(host).0.split('.').next().filter(|label| !label.starts_with(char::is_numeric));
    !client.is_empty()
        && !is_loopback(client)
        && (names_host(client, host)
            || first_label == Some(client)
            || upstreams.iter().any(is_named))
}

/// Whether what is known of a call's sender leaves room for the service that handles `open`.
fn may_have_sent(call: &Recorded, open: &Seen) -> bool {
    let (client, service) = (call.client.as_str(), split_port(&open.host).0);
    if client.is_empty() || is_loopback(client) {
        return open.own;
    }
    let is_elsewhere = match address(client) {
        Some(_) => address(service).is_some() && !is_loopback(service),
        None => split_port(client).1.is_some(),
    };
    open.own && !is_elsewhere && client != open.recorded.client
}

fn is_from_browser(recorded: &Recorded) -> bool {
    let header = |name| header(&recorded.request, name);
    header("sec-fetch-dest").is_some()
        || header("user-agent").is_some_and(|agent| agent.starts_with("Mozilla/"))
}

fn is_forwarded(recorded: &Recorded) -> bool {
    ["x-forwarded-for", "forwarded"].iter().any(|name| header(&recorded.request, name).is_some())
}

/// What a request may pass on to its calls, sorted: its values, and the ids in its tracing headers.
fn values(recorded: &Recorded) -> Vec<String> {
    let request = &recorded.request;
    let segments = request.path.split('/').filter(|segment| segment.contains(char::is_numeric));
    let mut values: Vec<String> = segments
        .filter(|segment| !crate::names::is_version(segment))
        .map(|segment| wire::decode(segment).into_owned())
        .collect();
    for (slot, value) in scalars(request) {
        match slot {
            Slot::Header(name) if name.eq_ignore_ascii_case("traceparent") => {
                values.extend(value.split('-').nth(1).map(str::to_owned));
            }
            Slot::Header(name) if name.to_ascii_lowercase().ends_with("id") => values.push(value),
            Slot::Header(_) => {}
            _ => values.push(value),
        }
    }
    values.sort();
    values.dedup();
    values
}
