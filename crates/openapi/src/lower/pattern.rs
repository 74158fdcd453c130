//! Finds regular expressions that are wrong in every dialect.
//!
//! Documents carry the ECMA, Java, Python, .NET and Go patterns of their servers. No one parser
//! accepts them all, so only the structure that they share is checked.

/// What is wrong with a pattern, if anything.
pub(crate) fn flaw(pattern: &str) -> Option<&'static str> {
    let mut rest = pattern;
    let mut groups = 0_usize;
    let mut repeatable = false;
    while let Some(c) = take(&mut rest) {
        match c {
            '\\' => match take(&mut rest) {
                None => return Some("it ends with a backslash"),
                Some('Q') => rest = rest.split_once("\\E").map_or("", |(_, after)| after),
                Some(_) => {}
            },
            '[' => {
                if let Some(flaw) = class(&mut rest) {
                    return Some(flaw);
                }
            }
            '(' => {
                groups += 1;
                rest = rest.strip_prefix('?').unwrap_or(rest);
            }
            ')' if groups == 0 => return Some("a `)` closes nothing"),
            ')' => groups -= 1,
            '*' | '+' | '?' if !repeatable => return Some("a quantifier has nothing to repeat"),
            '{' if counts(rest).is_some_and(|(low, high)| low > high) => {
                return Some("a `{min,max}` is the wrong way round");
            }
            _ => {}
        }
        repeatable = !matches!(c, '(' | '|');
    }
    (groups > 0).then_some("a `(` is never closed")
}

fn take(rest: &mut &str) -> Option<char> {
    let mut chars = rest.chars();
    let first = chars.next();
    *rest = chars.as_str();
    first
}

/// The bounds of a quantifier, given the text after its `{`.
fn counts(text: &str) -> Option<(u64, u64)> {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != ',')?;
    let (low, high) = text[..end].split_once(',').filter(|_| text[end..].starts_with('}'))?;
    Some((low.parse().ok()?, high.parse().ok()?))
}

/// Reads past a character class, given the text after its `[`.
fn class(rest: &mut &str) -> Option<&'static str> {
    *rest = rest.strip_prefix('^').unwrap_or(rest);
    // A leading `]` is a member in most dialects, and closes an empty class in ECMA's.
    if let Some(after) = rest.strip_prefix(']').filter(|after| after.contains(']')) {
        *rest = after;
    }
    let mut low = None;
    let mut has_escape = false;
    loop {
        match take(rest) {
            None => return Some("a `[` is never closed"),
            Some(']') => return None,
            Some('\\') => {
                // The digits of `\x7f` or `\u00e9` would pass for the start of a range.
                has_escape = true;
                take(rest);
            }
            Some('-')
                if low.is_some() && !has_escape && !rest.starts_with([']', '\\', '[', '-']) =>
            {
                if take(rest) < low.take() && !rest.is_empty() {
                    return Some("a range of characters is the wrong way round");
                }
            }
            member => low = member,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::flaw;

    #[test]
    fn dialects_pass_and_broken_structure_does_not() {
        let sound = [
            r"(?i)^\p{Alnum}++(?<!x)\z",
            r"\Q(*[\E",
            r"[\w-.]+[^]",
            r"[]a]",
            r"(?P<n>[a-z0-9-_.]{2,}){",
            r"[\u00e0-ÿa-z&&[^b]]",
            r"[+-][[:alpha:]]",
        ];
        assert_eq!(sound.map(flaw), [None; 7]);
        for broken in ["([a-z]", "a)", "[a-z", "*.txt", "(+1)", "a\\", "[z-a]", "a{3,1}"] {
            assert!(flaw(broken).is_some(), "{broken}");
        }
    }
}
