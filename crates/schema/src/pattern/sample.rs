//! Draws strings from a pattern's syntax tree, steering towards a length.

use regex_syntax::hir::{self, Hir, HirKind};

use super::dialect::{BACKREFERENCE, Translation};
use crate::Rng;
use crate::dice::Dice;
use crate::limits::Span;
use crate::string::LONGEST;

#[derive(Debug)]
pub(super) struct Sampler {
    root: Piece,
    lookaheads: Vec<Piece>,
    /// Narrow sets that lookaheads ask for, such as the digits of a password rule.
    wanted: Vec<Vec<u8>>,
}

#[derive(Debug)]
struct Piece {
    kind: Kind,
    length: Span,
}

#[derive(Debug)]
enum Kind {
    Literal(String),
    Class(Class),
    Repeat(Box<Piece>, Span),
    Capture(Box<Piece>, u32),
    Sequence(Vec<Piece>),
    Either(Vec<Piece>),
}

#[derive(Debug)]
struct Class {
    /// The characters that a server is least likely to mind.
    plain: Vec<u8>,
    printable: Vec<u8>,
    ranges: Vec<(char, char)>,
}

impl Class {
    fn new(ranges: Vec<(char, char)>) -> Self {
        let holds = |byte: &u8| {
            ranges.iter().any(|(low, high)| (*low..=*high).contains(&char::from(*byte)))
        };
        let printable: Vec<u8> = (b' '..=b'~').filter(holds).collect();
        let tiers: [fn(&u8) -> bool; 4] = [
            |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(),
            u8::is_ascii_alphanumeric,
            u8::is_ascii_graphic,
            |_| true,
        ];
        // Upper-case letters with digits are a code, which digits alone would not resemble.
        let code = printable.iter().any(u8::is_ascii_uppercase) && !printable.contains(&b'a');
        let tiers = tiers.into_iter().skip(usize::from(code));
        let mut sets = tiers.map(|tier| printable.iter().copied().filter(tier).collect::<Vec<_>>());
        Self { plain: sets.find(|set| !set.is_empty()).unwrap_or_default(), printable, ranges }
    }
}

impl Piece {
    fn parse(skeleton: &str) -> Option<Self> {
        regex_syntax::parse(skeleton).ok().map(|hir| Self::new(&hir))
    }

    fn new(hir: &Hir) -> Self {
        let all = |parts: &[Hir]| parts.iter().map(Self::new).collect::<Vec<_>>();
        let (length, kind) = match hir.kind() {
            HirKind::Empty | HirKind::Look(_) => (Span::exactly(0), Kind::Literal(String::new())),
            HirKind::Literal(literal) => {
                let text = String::from_utf8_lossy(&literal.0).into_owned();
                (Span::exactly(text.chars().count()), Kind::Literal(text))
            }
            HirKind::Class(class) => {
                let ranges = match class {
                    hir::Class::Unicode(class) => {
                        class.iter().map(|r| (r.start(), r.end())).collect()
                    }
                    hir::Class::Bytes(class) => {
                        class.iter().map(|r| (r.start().into(), r.end().into())).collect()
                    }
                };
                (Span::exactly(1), Kind::Class(Class::new(ranges)))
            }
            HirKind::Repetition(repetition) => {
                let inner = Self::new(&repetition.sub);
                let max = repetition.max.map_or(usize::MAX, |max| max as usize);
                let count = Span { min: repetition.min as usize, max };
                let length = Span {
                    min: inner.length.min.saturating_mul(count.min),
                    max: inner.length.max.saturating_mul(count.max),
                };
                (length, Kind::Repeat(Box::new(inner), count))
            }
            HirKind::Capture(capture) => {
                let inner = Self::new(&capture.sub);
                (inner.length, Kind::Capture(Box::new(inner), capture.index))
            }
            HirKind::Concat(parts) => {
                let parts = all(parts);
                (total(&parts), Kind::Sequence(parts))
            }
            HirKind::Alternation(parts) => {
                let parts = all(parts);
                let min = parts.iter().map(|part| part.length.min).min().unwrap_or(0);
                let max = parts.iter().map(|part| part.length.max).max().unwrap_or(0);
                (Span { min, max }, Kind::Either(parts))
            }
        };
        Self { kind, length }
    }

    fn narrow_sets(&self, sets: &mut Vec<Vec<u8>>) {
        match &self.kind {
            Kind::Literal(text) => sets.extend(text.bytes().map(|byte| vec![byte])),
            Kind::Class(class) if class.printable.len() < 50 => sets.push(class.plain.clone()),
            Kind::Class(_) => {}
            Kind::Repeat(inner, _) | Kind::Capture(inner, _) => inner.narrow_sets(sets),
            Kind::Sequence(parts) | Kind::Either(parts) => {
                parts.iter().for_each(|part| part.narrow_sets(sets));
            }
        }
    }
}

fn total(parts: &[Piece]) -> Span {
    parts.iter().fold(Span::exactly(0), |sum, part| Span {
        min: sum.min.saturating_add(part.length.min),
        max: sum.max.saturating_add(part.length.max),
    })
}

impl Sampler {
    pub fn new(translation: &Translation) -> Option<Self> {
        let lookaheads: Vec<Piece> =
            translation.lookaheads.iter().filter_map(|skeleton| Piece::parse(skeleton)).collect();
        let mut wanted = Vec::new();
        lookaheads.iter().for_each(|lookahead| lookahead.narrow_sets(&mut wanted));
        Some(Self { root: Piece::parse(&translation.skeleton)?, lookaheads, wanted })
    }

    pub fn sample(&self, mut length: Span, attempt: usize, rng: &mut Rng) -> String {
        if attempt > 0 && (!self.lookaheads.is_empty() || attempt > 3) && rng.chance(0.7) {
            let asked = self.lookaheads.iter().map(|lookahead| lookahead.length.min).max();
            let least = asked.unwrap_or(0).saturating_add(rng.between(0, 16));
            length.min = length.nearest(least.min(self.root.length.max));
        }
        let stray = if attempt > 3 { 0.2 } else { 0.0 };
        let mut draw = Draw {
            wanted: &self.wanted,
            stray,
            rng,
            out: String::new(),
            groups: Vec::new(),
            fuel: 4 * LONGEST,
        };
        draw.piece(&self.root, length);
        if attempt % 3 != 2 || self.lookaheads.is_empty() {
            return draw.out;
        }
        // A lookahead may ask for a prefix, or lookaheads may be all that the pattern has.
        let body = std::mem::take(&mut draw.out);
        let count = if body.is_empty() { self.lookaheads.len() } else { 1 };
        let first = draw.rng.between(0, self.lookaheads.len() - count);
        let asked = self.lookaheads.iter().skip(first).take(count);
        let written = asked.map(|lookahead| draw.piece(lookahead, Span::default())).sum();
        draw.out.extend(body.chars().skip(written));
        draw.out
    }
}

/// What is left of a length once so many characters are written.
fn after(length: Span, written: usize) -> Span {
    Span { min: length.min.saturating_sub(written), max: length.max.saturating_sub(written) }
}

/// The length that a piece must have for those after it to be able to reach `length`.
fn share(length: Span, later: Span) -> Span {
    Span { min: length.min.saturating_sub(later.max), max: length.max.saturating_sub(later.min) }
}

struct Draw<'a> {
    wanted: &'a [Vec<u8>],
    /// The chance of a character that is not plain.
    stray: f64,
    rng: &'a mut Rng,
    out: String,
    groups: Vec<(u32, String)>,
    fuel: usize,
}

impl Draw<'_> {
    /// Writes a match of the piece, and returns its length.
    fn piece(&mut self, piece: &Piece, length: Span) -> usize {
        if self.fuel == 0 || self.out.len() > LONGEST {
            self.fuel = 0;
            return 0;
        }
        self.fuel -= 1;
        match &piece.kind {
            Kind::Literal(text) => {
                for c in text.chars() {
                    let index = u32::from(c).checked_sub(BACKREFERENCE);
                    match self.groups.iter().rfind(|(group, _)| Some(*group) == index) {
                        Some((_, captured)) => self.out.push_str(captured),
                        None => self.out.push(c),
                    }
                }
                piece.length.min
            }
            Kind::Class(class) => {
                let c = self.character(class);
                self.out.extend(c);
                1
            }
            Kind::Capture(inner, index) => {
                let from = self.out.len();
                let written = self.piece(inner, length);
                self.groups.push((*index, self.out[from..].to_owned()));
                written
            }
            Kind::Repeat(inner, count) => self.repeat(inner, *count, length),
            Kind::Sequence(parts) => (0..parts.len()).fold(0, |written, index| {
                let own = share(after(length, written), total(&parts[index + 1..]));
                written + self.piece(&parts[index], own)
            }),
            Kind::Either(parts) => {
                let fits =
                    |part: &Piece| part.length.min <= length.max && part.length.max >= length.min;
                let fitting =
                    self.rng.weighted(parts.iter().map(|part| (part, usize::from(fits(part)))));
                fitting.or_else(|| self.rng.pick(parts)).map_or(0, |part| self.piece(part, length))
            }
        }
    }

    fn repeat(&mut self, inner: &Piece, count: Span, length: Span) -> usize {
        let least = count.nearest(length.min.div_ceil(inner.length.max.max(1)));
        let most = count.nearest(length.max / inner.length.min.max(1));
        // A run of single characters is a word, and words of three or more are accepted more often.
        let (from, spread) =
            if inner.length.max == 1 && most > 3 { (least.max(3), 5) } else { (least, 2) };
        let times = self.rng.between(from, most.min(from.saturating_add(spread)));
        let mut written = 0;
        for left in (0..times).rev() {
            if self.fuel == 0 {
                break;
            }
            let later = Span {
                min: inner.length.min.saturating_mul(left),
                max: inner.length.max.saturating_mul(left),
            };
            written += self.piece(inner, share(after(length, written), later));
        }
        written
    }

    fn character(&mut self, class: &Class) -> Option<char> {
        let wanted = self.rng.pick(self.wanted).and_then(|set| self.rng.pick(set));
        let wanted = wanted.filter(|byte| class.printable.contains(byte) && self.rng.chance(0.85));
        let set = if self.rng.chance(self.stray) { &class.printable } else { &class.plain };
        if let Some(byte) = wanted.or_else(|| self.rng.pick(set)) {
            return Some(char::from(*byte));
        }
        let (low, high) = *self.rng.pick(&class.ranges)?;
        Some(char::from_u32(self.rng.between(low as usize, high as usize) as u32).unwrap_or(low))
    }
}
