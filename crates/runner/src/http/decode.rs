//! Content codings, with a cap on what they expand to.

use shakedown_model::Response;
use shakedown_traffic::message::coding;

/// A body whose coding is unknown, or that is not coded as it claims, stays as it came.
pub(super) fn decompress(response: &mut Response, limit: usize) {
    let codings = response.header("content-encoding");
    if let Some(mut plain) =
        codings.and_then(|codings| coding::undo(codings, &response.body, limit))
    {
        plain.bytes.truncate(limit);
        response.truncated |= !plain.whole;
        response.body = plain.bytes.into();
    }
}
