//! The regular expressions of `pattern`, in whichever dialect the document's author wrote them.

mod dialect;
mod sample;

use std::sync::OnceLock;

use fancy_regex::{Regex, RegexBuilder};

use crate::dice::Dice;
use crate::limits::Span;
use crate::{Rng, host, string};
use sample::Sampler;

/// Steps after which a match that backtracks is given up.
pub(crate) const BACKTRACK_LIMIT: usize = 20_000;

/// A string that matches the pattern; `None` if the pattern cannot be read, or if no match was found
/// that keeps to reserved hosts.
pub fn of_pattern(pattern: &str, rng: &mut Rng) -> Option<String> {
    let pattern = Pattern::new(pattern);
    (0..string::ATTEMPTS).find_map(|attempt| {
        let mut text = pattern.sample(Span::default(), attempt, rng)?;
        host::defuse_as(None, &mut text);
        pattern.selects(&text).then_some(text)
    })
}

/// Compiled on first use. One that cannot be compiled constrains nothing.
#[derive(Debug)]
pub(crate) struct Pattern {
    pub source: String,
    matcher: OnceLock<Option<Regex>>,
    sampler: OnceLock<Option<Sampler>>,
}

impl Pattern {
    pub fn new(source: &str) -> Self {
        Self { source: source.to_owned(), matcher: OnceLock::new(), sampler: OnceLock::new() }
    }

    fn matcher(&self) -> Option<&Regex> {
        let compile = || {
            let translated = dialect::translate(&self.source)?.exact;
            RegexBuilder::new(&translated).backtrack_limit(BACKTRACK_LIMIT).build().ok()
        };
        self.matcher.get_or_init(compile).as_ref()
    }

    pub fn is_usable(&self) -> bool {
        self.matcher().is_some()
    }

    /// The pattern in the syntax of `fancy_regex`.
    pub fn translated(&self) -> Option<&str> {
        self.matcher().map(Regex::as_str)
    }

    /// The pattern in syntax that Rust, Python and Java read alike, if it needs no more.
    pub fn portable(&self) -> Option<&str> {
        self.translated().filter(|text| {
            let special = [r"\p", r"\P", r"\x{", r"\z", "[[", "]]", "[:", "&&"];
            !special.iter().any(|piece| text.contains(piece))
                && text.matches("(?").count() == text.matches("(?:").count()
                && regex::Regex::new(text).is_ok()
        })
    }

    /// Whether some branch of it may lack an anchor.
    pub fn may_be_loose(&self) -> bool {
        !self.source.starts_with('^') || !self.source.ends_with('$') || self.source.contains('|')
    }

    fn verdict(&self, text: &str) -> Option<bool> {
        self.matcher()?.is_match(text).ok()
    }

    /// False only if the text surely does not match.
    pub fn allows(&self, text: &str) -> bool {
        self.verdict(text) != Some(false)
    }

    /// True only if the text surely matches.
    pub fn selects(&self, text: &str) -> bool {
        self.verdict(text) == Some(true)
    }

    /// A likely match of a fitting length, for the caller to verify. Later attempts stray further.
    pub fn sample(&self, length: Span, attempt: usize, rng: &mut Rng) -> Option<String> {
        let build = || Sampler::new(&dialect::translate(&self.source)?);
        let mut text = self.sampler.get_or_init(build).as_ref()?.sample(length, attempt, rng);
        // A pattern without anchors also matches with more text around it.
        let lacking = length.min.min(string::LONGEST).saturating_sub(text.chars().count());
        if lacking > 0 {
            let at = if rng.chance(0.5) { 0 } else { text.len() };
            text.insert_str(at, &rng.word_of(lacking));
        }
        Some(text)
    }
}
