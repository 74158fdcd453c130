//! Just enough of JavaScript's grammar to tell code from strings and comments.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Within {
    Code,
    /// A string with this delimiter.
    Quotes(u8),
    /// A comment or a regular expression.
    Other,
}

/// What each byte of a script stands in; a delimiter stands in what it delimits. None if a string does not
/// end: then the script does not run, or it was misread.
pub(super) fn read(script: &str) -> Option<Vec<Within>> {
    let bytes = script.as_bytes();
    let mut places = Vec::with_capacity(bytes.len());
    // The end of the latest token, by which a division is told from a regular expression.
    let mut token_end = 0;
    while let Some(rest @ [first, ..]) = bytes.get(places.len()..) {
        let (within, length) = match rest {
            [b'\'' | b'"' | b'`', ..] => (Within::Quotes(*first), delimited(rest)?),
            [b'/', b'/', ..] => (Within::Other, through(rest, b"\n")),
            [b'/', b'*', ..] => (Within::Other, through(rest, b"*/")),
            [b'/', ..] if expects_value(&bytes[..token_end]) => (Within::Other, delimited(rest)?),
            _ => (Within::Code, 1),
        };
        places.resize(places.len() + length, within);
        if within != Within::Other && !first.is_ascii_whitespace() {
            token_end = places.len();
        }
    }
    Some(places)
}

fn expects_value(before: &[u8]) -> bool {
    before.ends_with(b"return") || before.last().is_none_or(|last| b"(,=:[!&|?{;".contains(last))
}

fn through(text: &[u8], end: &[u8]) -> usize {
    text.windows(end.len()).position(|own| own == end).map_or(text.len(), |at| at + end.len())
}

/// The length of the string or regular expression that opens the text.
fn delimited(text: &[u8]) -> Option<usize> {
    let delimiter = *text.first()?;
    let (mut at, mut in_class) = (1, false);
    loop {
        match *text.get(at)? {
            b'\\' => at += 1,
            b'\n' if delimiter != b'`' => return None,
            bracket @ (b'[' | b']') if delimiter == b'/' => in_class = bracket == b'[',
            byte if byte == delimiter && !in_class => return Some(at + 1),
            _ => {}
        }
        at += 1;
    }
}
