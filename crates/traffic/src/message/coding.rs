//! Content codings, with a cap on what they expand to.

use std::io::Read;

use flate2::read::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};

const MOST_LAYERS: usize = 3;

pub struct Plain {
    pub bytes: Vec<u8>,
    /// False if the data broke off or met the cap.
    pub whole: bool,
}

/// Undoes a `Content-Encoding`; none if a coding is unknown or the bytes are not coded as it claims.
/// Data that expands beyond `limit` is cut one byte after it.
pub fn undo(codings: &str, bytes: &[u8], limit: usize) -> Option<Plain> {
    let mut plain = Plain { bytes: bytes.to_vec(), whole: true };
    for (layer, coding) in codings.to_ascii_lowercase().rsplit(',').enumerate() {
        let coded = plain.bytes.as_slice();
        let decoder: Box<dyn Read> = match coding.trim() {
            _ if layer >= MOST_LAYERS => return None,
            "identity" | "" => continue,
            "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(coded)),
            "deflate" if has_zlib_header(coded) => Box::new(ZlibDecoder::new(coded)),
            "deflate" => Box::new(DeflateDecoder::new(coded)),
            "br" => Box::new(brotli_decompressor::Decompressor::new(coded, 4096)),
            _ => return None,
        };
        let mut bytes = Vec::new();
        let broken =
            decoder.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes).is_err();
        if broken && bytes.is_empty() {
            return None;
        }
        plain = Plain { whole: plain.whole && !broken && bytes.len() <= limit, bytes };
    }
    Some(plain)
}

/// Servers disagree on whether `deflate` has the zlib wrapper.
fn has_zlib_header(bytes: &[u8]) -> bool {
    matches!(bytes, [method, flags, ..] if method & 0x0f == 8 && u16::from_be_bytes([*method, *flags]) % 31 == 0)
}
