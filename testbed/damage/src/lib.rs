//! Damages sound texts at random, for the tests of parsers. The same samples give the same texts each time.

use std::ops::Range;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Brackets and quotes, letters that change their length with their case, and numbers that fit no type.
const SCRAPS: &str = "( ) [ ] { } < > \" ' ` \\ / : ; , . = & ? # % * | - @ $ \n \t \0 é İ ẞ K 𝄞 \u{301} ٣ \
                      0 -1 1e999 4294967296 99999999999999999999999999999999999999999";

/// So many rounds for CI, times `DAMAGE_FACTOR` for a longer hunt.
pub fn rounds(usual: usize) -> usize {
    usual * std::env::var("DAMAGE_FACTOR").ok().and_then(|own| own.parse().ok()).unwrap_or(1)
}

pub struct Damage(ChaCha8Rng);

impl Damage {
    pub fn seeded(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    /// One of the samples, in which a few parts are cut, repeated, or replaced by scraps or by parts of another.
    pub fn of(&mut self, samples: &[&str]) -> String {
        let mut text = self.pick(samples).to_owned();
        for _ in 0..self.0.random_range(1..4) {
            let (part, other) = (self.part(&text), self.pick(samples));
            let new = match self.0.random_range(0..8) {
                0 => String::new(),
                1 => text[part.clone()].repeat(self.0.random_range(2..40)),
                2 | 3 => other[self.part(other)].to_owned(),
                _ => self.pick(&Vec::from_iter(SCRAPS.split(' '))).to_owned(),
            };
            text.replace_range(part, &new);
        }
        text
    }

    fn pick<'a>(&mut self, texts: &[&'a str]) -> &'a str {
        texts.choose(&mut self.0).copied().unwrap_or_default()
    }

    fn part(&mut self, text: &str) -> Range<usize> {
        let start = text.floor_char_boundary(self.0.random_range(0..=text.len()));
        let length = [0, 0, 1, 1, 3, 10, 60].choose(&mut self.0).unwrap_or(&0);
        start..text.floor_char_boundary(start + length)
    }
}

/// For [`rounds`] of `usual`, a damaged sample.
pub fn damaged<'a>(samples: &'a [&str], usual: usize) -> impl Iterator<Item = String> + 'a {
    let mut damage = Damage::seeded(1);
    (0..rounds(usual)).map(move |_| damage.of(samples))
}
