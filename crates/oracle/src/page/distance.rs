//! Edit distance against a threshold, at a bounded cost.

use std::collections::HashMap;

/// The search costs the square of the distance, so it is exact up to this many edits.
const MOST_EDITS: usize = 1024;

/// Whether one minus the edit distance over the longer length is at least `least`. Where more than a
/// thousand edits would be allowed and are needed, the words that the texts don't share estimate it.
pub fn similar(first: &str, second: &str, least: f64) -> bool {
    if first == second {
        return true;
    }
    let (ours, theirs) = (first.as_bytes(), second.as_bytes());
    let allowed = (ours.len().max(theirs.len()) as f64 * (1.0 - least) + 1e-9) as usize;
    ours.len().abs_diff(theirs.len()) <= allowed
        && fewest_edits(ours, theirs) <= allowed
        && (within(ours, theirs, allowed.min(MOST_EDITS))
            || (allowed > MOST_EDITS && unshared(first, second) <= allowed))
}

/// A lower bound in linear time: one edit spoils at most three of a text's runs of three bytes.
fn fewest_edits(first: &[u8], second: &[u8]) -> usize {
    let mut surplus = [0i32; 4096];
    for (text, sign) in [(first, 1), (second, -1)] {
        for run in text.windows(3) {
            let code = u32::from_le_bytes([run[0], run[1], run[2], 0]);
            surplus[(code.wrapping_mul(0x9E37_79B1) >> 20) as usize] += sign;
        }
    }
    surplus.iter().map(|own| own.unsigned_abs() as usize).sum::<usize>() / 6
}

/// Ukkonen's method: for each number of edits, how far each diagonal of the table reaches.
fn within(first: &[u8], second: &[u8], edits: usize) -> bool {
    let (rows, columns) = (first.len() as isize, second.len() as isize);
    let middle = edits as isize + 1;
    let mut reach = vec![isize::MIN / 2; 2 * edits + 3];
    reach[middle as usize] = -1;
    let mut next = reach.clone();
    for spent in 0..=edits as isize {
        for diagonal in (-spent).max(-rows)..=spent.min(columns) {
            let at = (middle + diagonal) as usize;
            let furthest = (reach[at] + 1).max(reach[at - 1]).max(reach[at + 1] + 1);
            let mut row = furthest.min(rows).min(columns - diagonal);
            while row < rows
                && row + diagonal < columns
                && first[row as usize] == second[(row + diagonal) as usize]
            {
                row += 1;
            }
            if row == rows && row + diagonal == columns {
                return true;
            }
            next[at] = row;
        }
        std::mem::swap(&mut reach, &mut next);
    }
    false
}

/// The length of the words that one text has beyond the other's. A word counts with the one before
/// it, so that the same words in another order are not the same text.
fn unshared(first: &str, second: &str) -> usize {
    let mut surplus = HashMap::<(&str, &str), isize>::new();
    for (text, sign) in [(first, 1), (second, -1)] {
        let mut before = "";
        for word in text.split_inclusive([' ', '>', '\n', ',']) {
            *surplus.entry((before, word)).or_default() += sign * word.len() as isize;
            before = word;
        }
    }
    let side = |sign: isize| surplus.values().map(|own| (own * sign).max(0)).sum::<isize>();
    side(1).max(side(-1)) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_agrees_with_the_whole_table() {
        let words = ["", "a", "b", "ab", "ba", "kitten", "sitting", "aaaa", "abcabc", "cabbage"];
        for (first, second) in words.iter().flat_map(|first| words.map(|second| (*first, second))) {
            let fewest = fewest_edits(first.as_bytes(), second.as_bytes());
            assert!(fewest <= strsim::levenshtein(first, second));
            for edits in 0..9 {
                let expected = strsim::levenshtein(first, second) <= edits;
                assert_eq!(within(first.as_bytes(), second.as_bytes(), edits), expected);
            }
        }
    }

    #[test]
    fn long_texts_are_judged_by_their_words() {
        let text = |changed: usize| -> String {
            (0..4000)
                .map(|n| if n < changed { format!("other{n} ") } else { format!("w{n} ") })
                .collect()
        };
        assert!(similar(&text(0), &text(400), 0.7));
        assert!(!similar(&text(0), &text(1500), 0.7));
    }
}
