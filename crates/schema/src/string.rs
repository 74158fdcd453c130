//! Plain, nearby and extreme strings within a schema's limits.

use crate::dice::Dice;
use crate::format::{Format, Hint};
use crate::limits::{Limits, Span};
use crate::{Rng, host};

/// No string is made longer, whatever `minLength` says.
pub(crate) const LONGEST: usize = 70_000;
/// How often a pattern is sampled before giving up.
pub(crate) const ATTEMPTS: usize = 60;
const LONGEST_EDGE: usize = 4096;
const LONGEST_GROWN: usize = 1024;

/// Harmless text that trips up escaping, encoding, trimming and guessing of types.
#[rustfmt::skip]
const AWKWARD: [&str; 36] = [
    "", "", " ", " padded ", "a\0b", "\0", "it's", "say \"hi\"", "%", "100%s", "%zz", "\\", "a\\", "a/b", "..",
    "line\nbreak", "\t", "🦀", "e\u{301}ß\u{130}", "\u{202e}שלום", "مرحبا", "漢字", "\u{feff}a", "\u{ffff}",
    "0", "-1", "12345678901234567890", "1e999", "NaN", "null", "true", "[]", "{}", "<a&b>", "*", "a,b;c",
];

/// A string that a server is likely to accept.
pub(crate) fn plain(limits: &Limits, hint: Hint, rng: &mut Rng) -> String {
    let format = limits.format.or(hint.format);
    let guess = match (limits.format, hint.format, hint.quantity) {
        (None, Some(Format::Integer), Some(quantity)) => {
            let (low, high) = quantity.usual();
            Some(rng.integer(low, high).to_string())
        }
        _ => format.map(|format| format.sample_within(limits.length, rng)),
    };
    match guess {
        Some(guess) if limits.allow_text(&guess) => guess,
        _ if !limits.patterns.is_empty() => matching(limits, limits.length, hint, rng),
        Some(guess) if limits.format.is_some_and(|format| format.verdict(&guess).is_some()) => {
            guess
        }
        _ => word(limits.length, rng),
    }
}

fn word(length: Span, rng: &mut Rng) -> String {
    let length = length.nearest(rng.between(4, 10)).min(LONGEST);
    rng.word_of(length)
}

/// A string of the given length that satisfies the patterns and the format, or else a near miss.
pub(crate) fn matching(limits: &Limits, length: Span, hint: Hint, rng: &mut Rng) -> String {
    // Long samples are costly, and a length far beyond the schema's own is often out of reach.
    let attempts = if length.min > limits.length.min.clamp(100, 1000) { 2 } else { ATTEMPTS };
    let fits = |text: &str| length.contains(text.chars().count()) && limits.match_patterns(text);
    let mut best = None;
    for attempt in 0..attempts {
        let mut text = match rng.pick(&limits.patterns) {
            // Patterns for addresses rarely give a reserved name by chance.
            Some(_) if attempt % 10 == 9 => {
                let address =
                    rng.one_of([Format::Uri, Format::Email, Format::Hostname, Format::Ipv4]);
                limits.format.unwrap_or(address).sample_within(length, rng)
            }
            // Each of several patterns without anchors can have a piece of its own.
            Some(_) if attempt % 2 == 1 && limits.patterns.len() > 1 => {
                let pieces = limits.patterns.iter();
                pieces.filter_map(|pattern| pattern.sample(Span::default(), attempt, rng)).collect()
            }
            Some(pattern) => {
                pattern.sample(length, attempt, rng).unwrap_or_else(|| word(length, rng))
            }
            None => word(length, rng),
        };
        // A name is too weak a sign to give up validity for: `domain` need not be a host.
        let hinted = hint.format.filter(|_| attempt < attempts / 2);
        host::defuse_as(limits.format.or(hinted), &mut text);
        let costly = text.len() > LONGEST_EDGE;
        if fits(&text) {
            if limits.format.is_none_or(|format| format.accepts(&text)) {
                return text;
            }
            best = Some(text);
        } else if attempt == 0 {
            best = Some(text);
        }
        if costly && attempt > 0 {
            break;
        }
    }
    best.unwrap_or_default()
}

/// A match with a letter before or after it. That is valid where a pattern lacks an anchor, and code seldom expects it.
pub(crate) fn padded(limits: &Limits, hint: Hint, rng: &mut Rng) -> Option<String> {
    let has_format = limits.format.or(hint.only_addresses().format).is_some();
    if has_format || !limits.patterns.iter().any(|own| own.may_be_loose()) {
        return None;
    }
    (0..8).find_map(|_| {
        let (text, letter) = (matching(limits, limits.length, hint, rng), rng.word_of(1));
        let padded = if rng.chance(0.7) { text.clone() + &letter } else { letter + &text };
        let is_safe = text.len() <= LONGEST_GROWN && host::same_hosts(&text, &padded);
        (is_safe && limits.allow_text(&padded)).then_some(padded)
    })
}

pub(crate) fn edge(limits: &Limits, hint: Hint, rng: &mut Rng) -> String {
    if !limits.patterns.is_empty()
        && rng.chance(0.25)
        && let Some(text) = padded(limits, hint, rng)
    {
        return text;
    }
    let declared = limits.format.filter(|format| !format.is_free_text());
    for _ in 0..8 {
        // Awkward text in a field for a host could resolve: digits alone are an IP address.
        let guessed = hint.format.filter(|format| format.is_address() || rng.chance(0.5));
        let text = match declared.or(guessed) {
            Some(format) => format.edge(rng),
            None if rng.chance(0.3) => {
                let wanted = rng.one_of([0, 256, 256, 1025, LONGEST_EDGE, LONGEST_EDGE]);
                let length = limits.length.nearest(wanted).min(LONGEST);
                match limits.patterns.is_empty() {
                    true => rng.one_of(["a", "a", "9", "é", "🦀"]).repeat(length),
                    false => matching(limits, Span::exactly(length.min(LONGEST_GROWN)), hint, rng),
                }
            }
            None => {
                let awkward = rng.one_of(AWKWARD);
                let lacking =
                    limits.length.min.min(LONGEST).saturating_sub(awkward.chars().count());
                [awkward, &rng.word_of(lacking)].concat()
            }
        };
        if limits.allow_text(&text) {
            return text;
        }
        // Another try would cost as much, and the schema seems to ask for more than is ever made.
        if text.len() >= LONGEST {
            break;
        }
    }
    plain(limits, hint, rng)
}

/// A valid string one small edit away, or else a new one. The hosts in it stay as they are.
pub(crate) fn near(text: &str, limits: &Limits, hint: Hint, focus: f64, rng: &mut Rng) -> String {
    let format = limits.format.filter(|format| !format.is_free_text());
    let structured = format.is_some() || !limits.patterns.is_empty();
    // An edit to a format that has no check could break it unnoticed.
    let unchecked = format.is_some_and(|format| format.verdict(text).is_none());
    let guessed = format.is_none() && hint.format.is_some();
    let renew = if guessed {
        0.5
    } else if structured {
        0.1
    } else {
        0.02
    };
    // The whole text is a host, whether or not it looks like one.
    let is_host = format.or(hint.format) == Some(Format::Hostname);
    if !unchecked && !is_host && !rng.chance(renew) {
        for _ in 0..8 {
            let edited = edit(text, structured, format.is_none(), focus, rng);
            if edited != text && limits.allow_text(&edited) && host::same_hosts(text, &edited) {
                return edited;
            }
        }
    }
    plain(limits, hint, rng)
}

fn edit(text: &str, same_class: bool, resize: bool, focus: f64, rng: &mut Rng) -> String {
    let mut chars: Vec<char> = text.chars().collect();
    let at = rng.between(0, chars.len().saturating_sub(1));
    let grows = chars.len() < LONGEST_GROWN;
    match chars.get_mut(at) {
        Some(c) if !resize || rng.chance(0.8) => {
            let jump = rng.one_of([1, -1]) << rng.between(0, (4.0 - 3.0 * focus) as usize);
            *c = shift(*c, jump, same_class);
        }
        Some(_) if !grows || rng.chance(0.5) => drop(chars.pop()),
        _ => {
            let like = chars.get(at).copied().filter(char::is_ascii_alphanumeric).unwrap_or('a');
            let new = shift(like, rng.between(0, 25) as i32, true);
            chars.insert(if rng.chance(0.8) { chars.len() } else { at }, new);
        }
    }
    chars.into_iter().collect()
}

/// Moves a character along printable ASCII, or only along its own digits or letters, wrapping around.
fn shift(c: char, jump: i32, same_class: bool) -> char {
    let (first, last) = match c {
        _ if !same_class => (' ', '~'),
        '0'..='9' => ('0', '9'),
        'a'..='z' => ('a', 'z'),
        'A'..='Z' => ('A', 'Z'),
        _ => return c,
    };
    let offset = (c as i32 - first as i32 + jump).rem_euclid(last as i32 - first as i32 + 1);
    char::from(first as u8 + offset as u8)
}
