//! Walks a JSON document of any size, and parses only the values that are asked for.
//!
//! `serde_json` alone would hold a whole string of any length, and lose the rest of a file to one bad escape.

use std::io::BufRead;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;
use shakedown_model::{pointer, text};

use crate::message::BODY_LIMIT;
use crate::source::Input;

/// Room for the largest body in Base64.
const STRING_LIMIT: usize = BODY_LIMIT / 2 * 3;
const BYTES_LIMIT: usize = 2 * STRING_LIMIT;
const NODES_LIMIT: usize = 100_000;

/// Why the walk cannot go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    End,
    Syntax,
}

#[derive(Default)]
pub(crate) struct Parsed {
    /// Null if it is not valid JSON or is too large.
    pub value: Value,
    /// It was too large, or a string in it was and is now empty.
    pub clipped: bool,
    /// Roughly the memory that it takes.
    pub weight: usize,
}

pub(crate) struct Scanner {
    input: Input,
    line: u64,
}

/// The text of a value, as far as it fits.
#[derive(Default)]
struct Kept {
    bytes: Vec<u8>,
    room: usize,
    nodes: usize,
    overflowed: bool,
    clipped: bool,
}

impl Kept {
    fn push(&mut self, bytes: &[u8]) {
        self.overflowed |= self.bytes.len() + bytes.len() > self.room || self.nodes > NODES_LIMIT;
        if !self.overflowed {
            self.bytes.extend_from_slice(bytes);
        }
    }
}

impl Scanner {
    pub fn new(input: Input) -> Self {
        Self { input, line: 1 }
    }

    pub fn line(&self) -> u64 {
        self.line
    }

    fn buffer(&mut self) -> Result<&[u8], Stop> {
        self.input.fill_buf().ok().filter(|buffer| !buffer.is_empty()).ok_or(Stop::End)
    }

    /// The next byte that is not white space.
    pub fn peek(&mut self) -> Result<u8, Stop> {
        loop {
            let buffer = self.buffer()?;
            let (mut blank, mut lines, mut found) = (0, 0, None);
            for &byte in buffer {
                if byte > b' ' {
                    found = Some(byte);
                    break;
                }
                blank += 1;
                lines += u64::from(byte == b'\n');
            }
            self.input.consume(blank);
            self.line += lines;
            if let Some(byte) = found {
                return Ok(byte);
            }
        }
    }

    /// Steps over the next byte if it is this one, as to enter an object or an array.
    pub fn eat(&mut self, byte: u8) -> Result<bool, Stop> {
        let found = self.peek()? == byte;
        self.input.consume(usize::from(found));
        Ok(found)
    }

    /// Inside an object: the next key, whose value must be read next; none after the last.
    pub fn key(&mut self) -> Result<Option<String>, Stop> {
        self.eat(b',')?;
        if self.eat(b'}')? {
            return Ok(None);
        }
        if self.peek()? != b'"' {
            return Err(Stop::Syntax);
        }
        let key = self.value()?.value;
        if self.eat(b':')? { Ok(Some(pointer::plain(&key))) } else { Err(Stop::Syntax) }
    }

    /// Inside an array: whether another item follows.
    pub fn item(&mut self) -> Result<bool, Stop> {
        self.eat(b',')?;
        Ok(!self.eat(b']')?)
    }

    pub fn skip(&mut self) -> Result<(), Stop> {
        self.scan(&mut Kept::default())
    }

    pub fn value(&mut self) -> Result<Parsed, Stop> {
        let mut kept = Kept { room: BYTES_LIMIT, ..Kept::default() };
        self.scan(&mut kept)?;
        if kept.overflowed {
            return Ok(Parsed { clipped: true, ..Parsed::default() });
        }
        let value = serde_json::from_slice(&kept.bytes).unwrap_or_else(|_| repaired(&kept.bytes));
        Ok(Parsed {
            value,
            clipped: kept.clipped,
            weight: kept.bytes.len() + 128 * (kept.nodes + 1),
        })
    }

    fn scan(&mut self, kept: &mut Kept) -> Result<(), Stop> {
        let mut depth = 0_u64;
        loop {
            match self.peek()? {
                b'"' => self.string(kept)?,
                b'}' | b']' | b',' | b':' if depth == 0 => return Err(Stop::Syntax),
                byte @ (b'{' | b'[' | b'}' | b']' | b',' | b':') => {
                    match byte {
                        b'{' | b'[' => depth += 1,
                        b'}' | b']' => depth -= 1,
                        _ => {}
                    }
                    kept.nodes += usize::from(matches!(byte, b',' | b'{' | b'['));
                    kept.push(&[byte]);
                    self.input.consume(1);
                }
                _ => self.word(kept)?,
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    fn word(&mut self, kept: &mut Kept) -> Result<(), Stop> {
        loop {
            let buffer = self.buffer()?;
            let end = buffer.iter().position(|byte| *byte <= b' ' || b"\"{}[],:".contains(byte));
            let length = end.unwrap_or(buffer.len());
            kept.push(&buffer[..length]);
            self.input.consume(length);
            if end.is_some() {
                return Ok(());
            }
        }
    }

    fn string(&mut self, kept: &mut Kept) -> Result<(), Stop> {
        self.input.consume(1);
        kept.push(b"\"");
        let start = kept.bytes.len();
        let (mut length, mut escaped) = (0_usize, false);
        loop {
            let buffer = self.buffer()?;
            let found = if escaped { None } else { memchr::memchr2(b'"', b'\\', buffer) };
            let taken = if escaped { 1 } else { found.map_or(buffer.len(), |at| at + 1) };
            let closed = found.is_some_and(|at| buffer[at] == b'"');
            escaped = found.is_some() && !closed;
            length = length.saturating_add(taken);
            if length <= STRING_LIMIT {
                kept.push(&buffer[..taken]);
            } else if closed {
                kept.bytes.truncate(start);
                kept.push(b"\"");
                kept.clipped = true;
            }
            self.input.consume(taken);
            if closed {
                return Ok(());
            }
        }
    }
}

/// Reads what tools write although JSON forbids it: legacy encodings, bare control characters, and the
/// lone surrogates of binary bodies.
fn repaired(bytes: &[u8]) -> Value {
    static FAULT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|([\x00-\x1f])")
    });
    let text = text::decode_file(bytes);
    let text =
        FAULT.replace_all(&text, |found: &Captures<'_>| match (found.get(1), found.get(2)) {
            (Some(_), _) => "\u{fffd}".to_owned(),
            (_, Some(control)) => {
                control.as_str().bytes().map(|byte| format!("\\u{byte:04x}")).collect()
            }
            _ => found[0].to_owned(),
        });
    serde_json::from_str(&text).unwrap_or_default()
}

/// Compiles a pattern that is written in this crate.
pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

/// The items of an array, or a lone object as the only one.
pub(crate) fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Object(_) => std::slice::from_ref(value),
        _ => &[],
    }
}

/// The text of a string; empty for anything else.
pub(crate) fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A number, which some tools write as a string.
pub(crate) fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| string(value).trim().parse().ok()).filter(|number| number.is_finite())
}

/// An HTTP status; none for the 0 or -1 of a request that got no answer.
pub(crate) fn status(value: &Value) -> Option<u16> {
    number(value).map(|status| status as u16).filter(|status| (100..1000).contains(status))
}
