//! Random choices that accept empty ranges and odd probabilities.

use rand::RngExt;

use crate::Rng;

pub(crate) trait Dice {
    fn chance(&mut self, probability: f64) -> bool;
    /// Between both bounds, inclusive; `low` if they cross.
    fn between(&mut self, low: usize, high: usize) -> usize;
    fn integer(&mut self, low: i128, high: i128) -> i128;
    fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T>;
    fn one_of<T: Copy, const N: usize>(&mut self, items: [T; N]) -> T;
    /// An item with a chance in proportion to its weight.
    fn weighted<T>(&mut self, items: impl Iterator<Item = (T, usize)> + Clone) -> Option<T>;
    /// `length` characters of an ASCII alphabet.
    fn spell(&mut self, alphabet: &[u8], length: usize) -> String;
    /// Lower-case letters, sometimes ending in a digit.
    fn word_of(&mut self, length: usize) -> String;
    fn word(&mut self) -> String;
}

impl Dice for Rng {
    fn chance(&mut self, probability: f64) -> bool {
        probability > 0.0 && self.random::<f64>() < probability
    }

    fn between(&mut self, low: usize, high: usize) -> usize {
        if low < high { self.random_range(low..=high) } else { low }
    }

    fn integer(&mut self, low: i128, high: i128) -> i128 {
        if low < high { self.random_range(low..=high) } else { low }
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.between(0, items.len().saturating_sub(1)))
    }

    fn one_of<T: Copy, const N: usize>(&mut self, items: [T; N]) -> T {
        const { assert!(N > 0) };
        items[self.between(0, N - 1)]
    }

    fn weighted<T>(&mut self, items: impl Iterator<Item = (T, usize)> + Clone) -> Option<T> {
        let total: usize = items.clone().map(|(_, weight)| weight).sum();
        let mut left = self.between(0, total.checked_sub(1)?);
        for (item, weight) in items {
            match left.checked_sub(weight) {
                Some(rest) => left = rest,
                None => return Some(item),
            }
        }
        None
    }

    fn spell(&mut self, alphabet: &[u8], length: usize) -> String {
        let mut text = String::with_capacity(length);
        text.extend((0..length).filter_map(|_| self.pick(alphabet).map(|byte| char::from(*byte))));
        text
    }

    fn word_of(&mut self, length: usize) -> String {
        let mut word = self.spell(b"abcdefghijklmnopqrstuvwxyz", length);
        if length > 3 && self.chance(0.25) {
            word.pop();
            word.push(char::from(self.one_of(*b"0123456789")));
        }
        word
    }

    fn word(&mut self) -> String {
        let length = self.between(5, 10);
        self.word_of(length)
    }
}
