//! Decoding text as people save it, and making untrusted text safe to show.

use std::borrow::Cow;
use std::fmt::Write;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

/// Decodes a user's file: UTF-8 or UTF-16 with or without a byte order mark, else a guessed legacy
/// encoding. Line ends become `\n`.
pub fn decode_file(bytes: &[u8]) -> String {
    let (encoding, body) = match Encoding::for_bom(bytes) {
        Some((encoding, length)) => (encoding, &bytes[length..]),
        None => (guess_encoding(bytes), bytes),
    };
    let text = encoding.decode_without_bom_handling(body).0;
    let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\0', '\u{1a}']);
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.to_owned()
    }
}

fn guess_encoding(bytes: &[u8]) -> &'static Encoding {
    // Every format that we read starts with ASCII, so a zero in the first pair means UTF-16.
    match bytes {
        [first, 0, ..] if *first != 0 => UTF_16LE,
        [0, second, ..] if *second != 0 => UTF_16BE,
        _ if std::str::from_utf8(bytes).is_ok() => encoding_rs::UTF_8,
        _ => {
            let mut detector =
                chardetng::EncodingDetector::new(chardetng::Iso2022JpDetection::Deny);
            detector.feed(bytes, true);
            detector.guess(None, chardetng::Utf8Detection::Deny)
        }
    }
}

/// Decodes a message body by its byte order mark, else its declared charset, else as UTF-8.
pub fn decode_body<'a>(bytes: &'a [u8], charset: Option<&str>) -> Cow<'a, str> {
    let declared = charset.and_then(|label| Encoding::for_label(label.as_bytes()));
    declared.unwrap_or(encoding_rs::UTF_8).decode(bytes).0
}

/// Whether a character could move the cursor, reorder text or break an XML file.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{200e}' | '\u{200f}')
        || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// The text on one line, with every unprintable character written as an escape such as `\u{1b}`.
pub fn inert(text: &str) -> Cow<'_, str> {
    escape(text, is_unprintable)
}

/// Like [`inert`], but keeps line feeds and tabs.
pub fn inert_lines(text: &str) -> Cow<'_, str> {
    escape(text, |c| is_unprintable(c) && c != '\n' && c != '\t')
}

fn escape(text: &str, unsafe_char: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.chars().any(&unsafe_char) {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if unsafe_char(c) {
            let _ = write!(out, "{}", c.escape_default());
        } else {
            out.push(c);
        }
    }
    Cow::Owned(out)
}

/// At most `limit` characters of the text, with an ellipsis where it was cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

/// The lower-case words of an identifier: `petOwnerID`, `pet-owner_id` and `PetOwnerId` give the same three.
pub fn words(name: &str) -> Vec<String> {
    let (mut words, mut word) = (Vec::new(), String::new());
    let (mut chars, mut after_lower) = (name.chars().peekable(), false);
    while let Some(c) = chars.next() {
        let before_lower = chars.peek().is_some_and(|next| next.is_lowercase());
        let starts_word = c.is_uppercase() && (after_lower || before_lower);
        if (!c.is_alphanumeric() || starts_word) && !word.is_empty() {
            words.push(std::mem::take(&mut word));
        }
        if c.is_alphanumeric() {
            word.extend(c.to_lowercase());
        }
        after_lower = !c.is_uppercase();
    }
    if !word.is_empty() {
        words.push(word);
    }
    words
}

/// The singular of an English noun, well enough to match `categories` with `categoryId`.
pub fn singular(word: &str) -> Cow<'_, str> {
    if let Some(stem) = word.strip_suffix("ies").filter(|stem| stem.len() > 1) {
        return Cow::Owned(format!("{stem}y"));
    }
    if ["sses", "xes", "ches", "shes", "tuses"].iter().any(|end| word.ends_with(end)) {
        return Cow::Borrowed(&word[..word.len() - 2]);
    }
    let keeps_its_s = word.len() < 3 || ["ss", "us", "is"].iter().any(|end| word.ends_with(end));
    Cow::Borrowed(if keeps_its_s { word } else { word.strip_suffix('s').unwrap_or(word) })
}

/// Whether a text matches a pattern in which `*` stands for any run of characters.
pub fn glob_matches(pattern: &str, text: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(mut rest) = text.strip_prefix(pieces.next().unwrap_or_default()) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    for piece in pieces {
        match rest.split_once(piece) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.ends_with(last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_read_alike_however_they_were_saved() {
        let clean = "name: café au lait\nsize: 2\n";
        let windows = clean.replace('\n', "\r\n");
        let little: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let saved = [
            [b"\xef\xbb\xbf", windows.as_bytes()].concat(),
            [b"\xff\xfe", &little[..]].concat(),
            [b"\xfe\xff", &big[..]].concat(),
            little,
            big,
            encoding_rs::WINDOWS_1252.encode(clean).0.into_owned(),
        ];
        for bytes in saved {
            assert_eq!(decode_file(&bytes), clean);
        }
    }

    #[test]
    fn escapes_cannot_reach_a_terminal() {
        assert_eq!(inert("a\u{1b}[2J\0\u{202e}\né"), "a\\u{1b}[2J\\u{0}\\u{202e}\\né");
        assert_eq!(inert_lines("a\r\n\tb"), "a\\r\n\tb");
    }

    #[test]
    fn identifiers_split_into_words() {
        for name in ["petOwnerID", "pet-owner_id", "PetOwnerId", "PET_OWNER_ID"] {
            assert_eq!(words(name), ["pet", "owner", "id"]);
        }
        assert_eq!(words("HTTPServer"), ["http", "server"]);
        let plurals = ["categories", "boxes", "addresses", "statuses", "status", "pets"];
        assert_eq!(
            plurals.map(singular),
            ["category", "box", "address", "status", "status", "pet"]
        );
    }

    #[test]
    fn globs_match_the_whole_text() {
        assert!(glob_matches("/tenants/*", "/tenants/{id}/users"));
        assert!(glob_matches("*/a/*/c", "/a/b/c"));
        assert!(!glob_matches("/tenants", "/tenants/1"));
        assert!(!glob_matches("/a*a", "/a"));
    }
}
