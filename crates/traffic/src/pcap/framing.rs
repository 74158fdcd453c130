//! Finds the heads and bodies of HTTP/1 messages in one direction of a connection.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::message;

const HEAD_LIMIT: usize = 256 << 10;
const MOST_HEADERS: usize = 256;
const CHUNK_LINE_LIMIT: usize = 8 << 10;

/// Where a message may start: anywhere if its first line is whole, else only at the start of a segment.
static START: LazyLock<Regex> = LazyLock::new(|| {
    let method = "(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|CONNECT|TRACE|QUERY)";
    let pattern = format!(
        r"(?-u)^HTTP/1\.|^{method} /|HTTP/1\.[01] \d{{3}}[ \r]|(?:^[A-Z]+|{method}) \S+ HTTP/1\.[01]\r?\n"
    );
    Regex::new(&pattern).expect("the pattern is a constant")
});

pub(super) enum Start {
    Request { method: String, target: String },
    Answer { status: u16 },
}

pub(super) struct Head {
    pub start: Start,
    pub headers: Vec<(String, String)>,
    pub length: usize,
}

pub(super) enum Frame<'a> {
    /// Followed by no body unless [`Framer::expect_body`] is called.
    Head(Head),
    Body(&'a [u8]),
    End,
    /// The bytes are not HTTP, and any message that was open ends here.
    Garbage,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    /// Looking for the start of a message.
    #[default]
    Lost,
    Head,
    /// With the number of bytes left.
    Sized(u64),
    ChunkSize,
    Chunk(u64),
    Trailers,
    UntilClose,
}

#[derive(Default)]
pub(super) struct Framer {
    state: State,
    /// An unfinished head or line.
    pending: Vec<u8>,
}

impl Framer {
    pub fn weight(&self) -> usize {
        self.pending.capacity()
    }

    pub fn open(&mut self) {
        self.state = State::Head;
    }

    pub fn lose_track(&mut self) {
        *self = Self::default();
    }

    pub fn reads_until_close(&self) -> bool {
        self.state == State::UntilClose
    }

    /// Whether the start of a request's head has come, but not its end.
    pub fn is_in_request_head(&self) -> bool {
        self.state == State::Head
            && !self.pending.starts_with(b"HTTP/")
            && START.is_match(&self.pending)
    }

    /// Sets how the body after a head ends (RFC 9112, section 6.3).
    pub fn expect_body(&mut self, head: &Head) {
        let header = |name| message::header(&head.headers, name);
        let length = header("content-length")
            .and_then(|length| length.split(',').next()?.trim().parse().ok());
        self.state = match (length, &head.start) {
            _ if header("transfer-encoding")
                .is_some_and(|coding| coding.to_ascii_lowercase().contains("chunked")) =>
            {
                State::ChunkSize
            }
            (Some(length), _) => State::Sized(length),
            (None, Start::Request { .. }) => State::Sized(0),
            (None, Start::Answer { .. }) => State::UntilClose,
        };
    }

    /// Steps over missing bytes. False if they reach beyond the body or chunk, so that the framing is lost.
    pub fn skip(&mut self, length: u64) -> bool {
        match &mut self.state {
            State::Sized(left) | State::Chunk(left) if length <= *left => *left -= length,
            State::UntilClose => {}
            _ => self.lose_track(),
        }
        self.state != State::Lost
    }

    /// The next frame from the front of `data`; none when that is used up.
    pub fn next<'a>(&mut self, data: &mut &'a [u8]) -> Option<Frame<'a>> {
        loop {
            match self.state {
                State::Sized(0) => {
                    self.state = State::Head;
                    return Some(Frame::End);
                }
                State::Chunk(0) => self.state = State::ChunkSize,
                _ if data.is_empty() => return None,
                State::Lost => {
                    *data = &data[START.find(data)?.start()..];
                    self.state = State::Head;
                }
                State::UntilClose => return Some(Frame::Body(std::mem::take(data))),
                State::Sized(left) | State::Chunk(left) => {
                    let body = data
                        .split_off(..data.len().min(usize::try_from(left).unwrap_or(usize::MAX)))?;
                    self.skip(body.len() as u64);
                    return Some(Frame::Body(body));
                }
                State::Head | State::ChunkSize | State::Trailers => {
                    let end = memchr::memchr(b'\n', data);
                    self.pending
                        .extend_from_slice(data.split_off(..end.map_or(data.len(), |at| at + 1))?);
                    let limit =
                        if self.state == State::Head { HEAD_LIMIT } else { CHUNK_LINE_LIMIT };
                    if self.pending.len() > limit {
                        return Some(self.garbage());
                    }
                    if let Some(frame) = end.and_then(|_| self.line_ended()) {
                        return Some(frame);
                    }
                }
            }
        }
    }

    fn line_ended(&mut self) -> Option<Frame<'static>> {
        let blank = matches!(self.pending.as_slice(), b"\n" | b"\r\n");
        match self.state {
            State::Trailers if blank => self.state = State::Sized(0),
            State::Head if !blank => return self.head(),
            State::ChunkSize if !blank => match chunk_size(&self.pending) {
                Some(0) => self.state = State::Trailers,
                Some(size) => self.state = State::Chunk(size),
                None => return Some(self.garbage()),
            },
            _ => {}
        }
        self.pending = Vec::new();
        None
    }

    /// Parses after the first line, to turn away other protocols at once, and after the last.
    fn head(&mut self) -> Option<Frame<'static>> {
        let is_first = memchr::memchr(b'\n', &self.pending) == Some(self.pending.len() - 1);
        if !is_first && !self.pending.ends_with(b"\n\r\n") && !self.pending.ends_with(b"\n\n") {
            return None;
        }
        match parse(&self.pending) {
            Ok(None) => None,
            Ok(Some(head)) => {
                *self = Self { state: State::Sized(0), pending: Vec::new() };
                Some(Frame::Head(head))
            }
            Err(_) => Some(self.garbage()),
        }
    }

    fn garbage(&mut self) -> Frame<'static> {
        self.lose_track();
        Frame::Garbage
    }
}

fn chunk_size(line: &[u8]) -> Option<u64> {
    let digits = line.split(|byte| *byte == b';').next()?.trim_ascii();
    u64::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
}

/// None if the head is not whole yet.
fn parse(bytes: &[u8]) -> Result<Option<Head>, httparse::Error> {
    let mut slots = [httparse::EMPTY_HEADER; MOST_HEADERS];
    let mut lenient = httparse::ParserConfig::default();
    lenient
        .allow_spaces_after_header_name_in_responses(true)
        .allow_obsolete_multiline_headers_in_responses(true)
        .ignore_invalid_headers_in_responses(true)
        .ignore_invalid_headers_in_requests(true);
    let head = |start, headers: &[_]| Head {
        start,
        headers: message::owned_headers(headers),
        length: bytes.len(),
    };
    if bytes.starts_with(b"HTTP/") {
        let mut answer = httparse::Response::new(&mut slots);
        let whole = lenient.parse_response(&mut answer, bytes)?.is_complete();
        Ok(answer
            .code
            .filter(|_| whole)
            .map(|status| head(Start::Answer { status }, answer.headers)))
    } else {
        let mut request = httparse::Request::new(&mut slots);
        let whole = lenient.parse_request(&mut request, bytes)?.is_complete();
        let line = request.method.zip(request.path).filter(|_| whole);
        Ok(line.map(|(method, target)| {
            head(Start::Request { method: method.into(), target: target.into() }, request.headers)
        }))
    }
}
