//! Content codings, with a cap on what they expand to.

use std::io::Read;

use flate2::read::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use shakedown_model::Response;

const MOST_LAYERS: usize = 3;

/// A body whose coding is unknown, or that is not coded as it claims, stays as it came.
pub(super) fn decompress(response: &mut Response, limit: usize) {
    let Some(codings) = response.header("content-encoding").map(str::to_ascii_lowercase) else {
        return;
    };
    for coding in codings.rsplit(',').take(MOST_LAYERS) {
        let coded = response.body.clone();
        let decoder: Box<dyn Read> = match coding.trim() {
            "identity" => continue,
            "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(&*coded)),
            "deflate" if has_zlib_header(&coded) => Box::new(ZlibDecoder::new(&*coded)),
            "deflate" => Box::new(DeflateDecoder::new(&*coded)),
            "br" => Box::new(brotli_decompressor::Decompressor::new(&*coded, 4096)),
            _ => return,
        };
        let mut plain = Vec::new();
        let broken =
            decoder.take((limit as u64).saturating_add(1)).read_to_end(&mut plain).is_err();
        if broken && plain.is_empty() {
            return;
        }
        response.truncated |= broken || plain.len() > limit;
        plain.truncate(limit);
        response.body = plain.into();
    }
}

/// Servers disagree on whether `deflate` has the zlib wrapper.
fn has_zlib_header(bytes: &[u8]) -> bool {
    matches!(bytes, [method, flags, ..] if method & 0x0f == 8 && u16::from_be_bytes([*method, *flags]) % 31 == 0)
}
