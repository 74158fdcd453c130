//! Traffic as it was recorded, whatever the file or proxy that it came from. It still holds its secrets.

use crate::request::Request;
use crate::trace::Response;

/// One request and its answer.
#[derive(Clone, Debug, Default)]
pub struct Recorded {
    /// Where it stands in its source, for messages: `entry 12`, `line 40`, `packet 311`.
    pub place: String,
    /// A name that the source gives it, such as that of a Postman request.
    pub name: Option<String>,
    /// In seconds, on any clock that the whole source shares. A source without times counts its entries.
    pub started: f64,
    /// When the answer ended; `started` if that is not known.
    pub ended: f64,
    /// The sender, as far as the source tells: an address without its port, or a service's name. Often empty.
    pub client: String,
    /// The receiver's origin, such as `http://127.0.0.1:8081`.
    pub origin: String,
    /// `path` is concrete and still percent-encoded. The query, the cookies and a JSON, form or multipart body are in
    /// their parts; the headers lack `Cookie`, `Content-Type` and those of the transport, and keep `Authorization`.
    pub request: Request,
    /// Decoded and decompressed; none if the source has no answer.
    pub response: Option<Response>,
    /// Values that the source says are taken from this answer, such as a Postman script's variables: the text
    /// that stands for each in later requests, and its JSON pointer.
    pub gives: Vec<(String, String)>,
}
