//! The armed stubs: which of them answers a call, and the log of the calls.

use shakedown_model::Request;
use shakedown_model::stub::{Fault, Stub, UpstreamCall};
use shakedown_model::wire::{self, Piece};

const MOST_CALLS: usize = 20_000;
/// Once the calls of a log have sent this much, it keeps no more than a method and a path of each.
const MOST_BYTES: usize = 32 << 20;

#[derive(Default)]
pub(super) struct Script {
    stubs: Vec<Armed>,
    calls: Vec<UpstreamCall>,
    bytes: usize,
}

struct Armed {
    stub: Stub,
    /// The index of its upstream; a stub without one never answers.
    upstream: Option<usize>,
    answered: usize,
}

impl Script {
    pub fn new(stubs: &[Stub], resolve: impl Fn(&str) -> Option<usize>) -> Self {
        let arm = |stub: &Stub| Armed {
            stub: stub.clone(),
            upstream: resolve(&stub.upstream),
            answered: 0,
        };
        Self { stubs: stubs.iter().map(arm).collect(), ..Self::default() }
    }

    pub fn refuses(&self, upstream: usize) -> bool {
        let refuses = |armed: &Armed| armed.stub.fault == Some(Fault::Refused);
        self.stubs.iter().any(|armed| armed.upstream == Some(upstream) && refuses(armed))
    }

    /// The stub that answers this call, with its index. The call counts as one of its own.
    pub fn take(&mut self, upstream: usize, request: &Request) -> Option<(usize, Stub)> {
        let mut chosen = None;
        for (index, armed) in self.stubs.iter_mut().enumerate() {
            if armed.upstream == Some(upstream)
                && armed.stub.method.eq_ignore_ascii_case(&request.method)
                && path_matches(&armed.stub.path, &request.path)
            {
                let is_due = armed.answered < armed.stub.calls;
                chosen = Some((index, armed));
                if is_due {
                    break;
                }
            }
        }
        let (index, armed) = chosen?;
        armed.answered += 1;
        Some((index, armed.stub.clone()))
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
        self.calls.push(UpstreamCall { upstream: call.upstream.clone(), request, stub: call.stub });
    }

    pub fn calls(&self) -> &[UpstreamCall] {
        &self.calls
    }

    pub fn stubs(&self) -> impl Iterator<Item = &Stub> {
        self.stubs.iter().map(|armed| &armed.stub)
    }
}

/// Segment by segment, however either side escapes its characters.
fn path_matches(template: &str, path: &str) -> bool {
    let [mut expected, mut actual] =
        [template, path].map(|text| text.strip_prefix('/').unwrap_or(text).split('/'));
    expected.all(|template| actual.next().is_some_and(|segment| segment_matches(template, segment)))
        && actual.next().is_none()
}

/// A variable stands for at least one character.
fn segment_matches(template: &str, segment: &str) -> bool {
    let segment = wire::decode(segment);
    let pieces = wire::pieces(template);
    let mut rest = segment.as_ref();
    for (index, piece) in pieces.iter().enumerate() {
        let after = match piece {
            Piece::Variable(_) => rest.strip_prefix(|_| true),
            Piece::Literal(text) if index == 0 => rest.strip_prefix(&*wire::decode(text)),
            Piece::Literal(text) if index + 1 == pieces.len() => {
                return rest.ends_with(&*wire::decode(text));
            }
            Piece::Literal(text) => rest.split_once(&*wire::decode(text)).map(|(_, after)| after),
        };
        let Some(after) = after else { return false };
        rest = after;
    }
    rest.is_empty() || matches!(pieces.last(), Some(Piece::Variable(_)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_stays_within_its_segment() {
        for (template, path, expected) in [
            ("/a/{id}", "/a/7", true),
            ("/a/{id}", "/a/x%2Fy", true),
            ("/a/{id}", "/a/", false),
            ("/a/{id}", "/a/7/b", false),
            ("/a/{id}/b", "/a/7", false),
            ("/a", "/a/", false),
            ("/a", "/ab", false),
            ("", "/", true),
            ("/{from}-{to}.json", "/EUR-USD.json.json", true),
            ("/{from}-{to}.json", "/EUR-.json", false),
            ("/v{n}/a@b c", "/v2/a%40b%20c", true),
            ("/%7Bid%7D", "/7", false),
        ] {
            assert_eq!(path_matches(template, path), expected, "{template} on {path}");
        }
    }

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
