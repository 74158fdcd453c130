//! Bounds the memory of all large answers together. A limit on each does not: traces keep many, and parsed JSON is
//! up to forty times the size of its text.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;
use shakedown_model::Response;

/// A body of this size is always kept whole.
const SMALL: usize = 64 << 10;
/// The room is this many times the limit on one body, and no less than with the default limit.
const ROOM: (usize, usize) = (32, 128 << 20);

/// The weight of the large bodies that are alive in this process.
static HELD: AtomicUsize = AtomicUsize::new(0);

struct Held {
    body: Bytes,
    weight: usize,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.body
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        HELD.fetch_sub(self.weight, Relaxed);
    }
}

/// Cuts the body short if there is no room for it. `limit` is that on one body.
pub(super) fn admit(response: &mut Response, limit: usize) {
    if response.body.len() <= SMALL {
        return;
    }
    let (weight, room) = (weight(&response.body), limit.saturating_mul(ROOM.0).max(ROOM.1));
    let held = Held { body: std::mem::take(&mut response.body), weight };
    response.body = if HELD.fetch_add(weight, Relaxed).saturating_add(weight) <= room {
        Bytes::from_owner(held)
    } else {
        response.truncated = true;
        Bytes::copy_from_slice(&held.body[..SMALL])
    };
}

/// About the bytes that a body takes once it has been parsed too.
fn weight(body: &[u8]) -> usize {
    let is_json = matches!(body.trim_ascii_start().first(), Some(b'[' | b'{'));
    let parsed = |byte: &u8| match byte {
        b',' => 100,
        b'{' | b'[' => 250,
        _ => 1,
    };
    body.len() + if is_json { body.iter().map(parsed).sum() } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_bodies_are_cut_while_others_are_kept_and_whole_again_after() {
        let admitted = || {
            let mut response =
                Response::new(200, Vec::new(), format!("[{}0]", "0,".repeat(500_000)));
            admit(&mut response, 4 << 20);
            response
        };
        let kept = [admitted(), admitted(), admitted()];
        assert_eq!(kept.each_ref().map(|own| own.truncated), [false, false, true]);
        assert_eq!(kept[2].body.len(), SMALL);
        drop(kept);
        assert!(!admitted().truncated);
    }
}
