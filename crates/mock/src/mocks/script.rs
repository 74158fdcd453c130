//! The armed stubs: which of them answers a call, and the log of the calls.

use std::collections::HashSet;

use serde_json::Value;
use shakedown_model::Request;
use shakedown_model::route::path_matches;
use shakedown_model::stub::{CONNECTION, Stub, UpstreamCall};

const MOST_CALLS: usize = 20_000;
/// Once the calls of a log have sent this much, it keeps no more than a method and a path of each.
const MOST_BYTES: usize = 32 << 20;
const MOST_SHAPES: usize = 8;

/// Whether a [`Stub::upstream`] names the one that is called.
pub(super) type Meant<'a> = &'a dyn Fn(&str) -> bool;

#[derive(Default)]
pub(super) struct Script {
    /// Each with how often it has answered.
    stubs: Vec<(Stub, usize)>,
    /// How often a stub answers beyond its calls.
    spare: usize,
    calls: Vec<UpstreamCall>,
    bytes: usize,
}

impl Script {
    pub fn new(stubs: &[Stub], spare: usize) -> Self {
        Self {
            stubs: stubs.iter().map(|stub| (stub.clone(), 0)).collect(),
            spare,
            ..Self::default()
        }
    }

    /// The stub that takes the upstream down, with its index.
    pub fn outage(&self, is_meant: Meant<'_>) -> Option<(usize, &Stub)> {
        let is_down = |stub: &Stub| stub.fault.is_some_and(|fault| fault.is_down());
        self.stubs().enumerate().find(|(_, stub)| is_down(stub) && is_meant(&stub.upstream))
    }

    /// The stub that answers this call, with its index. The call counts as one of its own.
    pub fn take(&mut self, is_meant: Meant<'_>, request: &Request) -> Option<(usize, Stub)> {
        let mut chosen = None;
        for (index, (stub, answered)) in self.stubs.iter_mut().enumerate() {
            if stub.method.eq_ignore_ascii_case(&request.method)
                && *answered < stub.calls.saturating_add(self.spare)
                && path_matches(&stub.path, &request.path)
                && is_meant(&stub.upstream)
            {
                let is_due = *answered < stub.calls;
                chosen = Some((index, stub, answered));
                if is_due {
                    break;
                }
            }
        }
        let (index, stub, answered) = chosen?;
        *answered += 1;
        Some((index, stub.clone()))
    }

    /// The app has parsed JSON into a type of this schema, presumably the answer to its latest call.
    pub fn note_shape(&mut self, schema: Value) {
        let latest = self.calls.iter_mut().rfind(|call| call.request.method != CONNECTION);
        latest
            .filter(|call| call.shapes.len() < MOST_SHAPES)
            .into_iter()
            .for_each(|call| call.shapes.push(schema.clone()));
    }

    pub fn log(&mut self, call: &UpstreamCall, bytes: usize) {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.calls.len() >= MOST_CALLS {
            return;
        }
        let clip = |text| shakedown_model::text::clip(text, 500);
        let request = if self.bytes <= MOST_BYTES {
            call.request.clone()
        } else {
            Request::new(clip(&call.request.method), clip(&call.request.path))
        };
        self.calls.push(UpstreamCall {
            upstream: call.upstream.clone(),
            request,
            stub: call.stub,
            shapes: Vec::new(),
        });
    }

    /// A connection counts only where no request came over one.
    pub fn calls(&self) -> Vec<UpstreamCall> {
        let is_bare = |call: &&UpstreamCall| call.request.method == CONNECTION;
        let asked = HashSet::<_>::from_iter(
            self.calls.iter().filter(|own| !is_bare(own)).map(|own| &own.upstream),
        );
        self.calls
            .iter()
            .filter(|own| !is_bare(own) || !asked.contains(&own.upstream))
            .cloned()
            .collect()
    }

    pub fn stubs(&self) -> impl Iterator<Item = &Stub> {
        self.stubs.iter().map(|(stub, _)| stub)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_does_not_fill_the_memory() {
        let request = Request::new("POST", "/a").with_json("x".into());
        let call = UpstreamCall { request, ..UpstreamCall::default() };
        let mut script = Script::default();
        (0..=MOST_CALLS).for_each(|_| script.log(&call, MOST_BYTES / 4));
        assert_eq!(script.calls().len(), MOST_CALLS);
        assert_eq!(script.calls().iter().filter(|call| call.request.body.is_some()).count(), 4);
    }
}
