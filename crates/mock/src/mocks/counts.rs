//! Whether the app made the calls that its stubs expect.

use std::fmt;

use indexmap::IndexMap;
use shakedown_model::stub::{Fault, Stub, UpstreamCall};
use shakedown_model::text;

/// A call that the app made more or less often than expected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Miscount {
    /// The index of the stub; none for calls that no stub matched.
    pub stub: Option<usize>,
    pub upstream: String,
    pub method: String,
    pub path: String,
    pub expected: usize,
    pub actual: usize,
}

/// The stubs whose number of calls differs from [`Stub::calls`], then the unmatched calls, equal ones as one.
/// The stubs of an upstream that refuses connections are left out, since it cannot count its callers.
pub fn miscounts(stubs: &[Stub], calls: &[UpstreamCall]) -> Vec<Miscount> {
    let is_refused = |stub: &Stub| {
        stubs
            .iter()
            .any(|other| other.fault.is_some_and(Fault::is_down) && other.upstream == stub.upstream)
    };
    let stubbed = stubs.iter().enumerate().filter_map(|(index, stub)| {
        let actual = calls.iter().filter(|call| call.stub == Some(index)).count();
        (actual != stub.calls && !is_refused(stub)).then(|| Miscount {
            stub: Some(index),
            upstream: stub.upstream.clone(),
            method: stub.method.clone(),
            path: stub.path.clone(),
            expected: stub.calls,
            actual,
        })
    });
    let mut unmatched = IndexMap::<_, usize>::new();
    for call in calls.iter().filter(|call| call.stub.is_none()) {
        *unmatched
            .entry((&call.upstream, &call.request.method, &call.request.path))
            .or_default() += 1;
    }
    let unmatched = unmatched.into_iter().map(|((upstream, method, path), actual)| Miscount {
        stub: None,
        upstream: upstream.clone(),
        method: method.clone(),
        path: path.clone(),
        expected: 0,
        actual,
    });
    stubbed.chain(unmatched).collect()
}

impl fmt::Display for Miscount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let call = format!("{} {} of {}", self.method, text::clip(&self.path, 200), self.upstream);
        let (call, actual, expected) =
            (text::inert(&call), times(self.actual), times(self.expected));
        match (self.stub, self.actual, self.expected) {
            (None, ..) => write!(f, "{call} was called {actual}, but has no stub"),
            (_, 0, _) => write!(f, "{call} was never called, but expected {expected}"),
            (_, _, 0) => write!(f, "{call} was called {actual}, but not expected"),
            _ => write!(f, "{call} was called {actual}, but expected {expected}"),
        }
    }
}

fn times(count: usize) -> String {
    match count {
        1 => "once".into(),
        2 => "twice".into(),
        _ => format!("{count} times"),
    }
}
