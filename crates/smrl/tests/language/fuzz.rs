//! Seeded programs, whole and damaged, through everything that reads one. A panic fails the test.
//!
//! `SMRL_FUZZ_PROGRAMS` sets how many there are.

use std::collections::BTreeSet;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shakedown_smrl::{FaultKind, Limits, Outcome};

use crate::support::{FILE, Notebook, load};

/// The forms of each symbol, with ` ¦ ` between them. `$S` stands for a statement, and so on: see `GRAMMAR`.
const STATEMENTS: &str = "$S $S $S ¦ $S; $S ¦ { $S } ¦ a = $E ¦ b += $E ¦ var a = $E ¦ note($E) ¦ all.add($E) ¦ \
    IMPLIES($B, $B) ¦ TRUE($B) ¦ CREATE(Input(2), $E) ¦ if ($B) { $S } else { $S } ¦ while ($B) { $S } ¦ \
    for (b : $L) { $S if ($B) break } ¦ for (var i = 0; i < $N; i++) { if ($B) continue $S }";
const VALUES: &str = "a ¦ b ¦ null ¦ Boolean ¦ Input(2) ¦ $B ¦ $N ¦ $T ¦ $L ¦ $N ¦ $T ¦ $L ¦ f($E) ¦ \
    ($E -> $E) ¦ #{$E -> $E} ¦ ($E ?: $E) ¦ ($B ? $E : $E) ¦ new Input($T)?.next ¦ $L.get($N) ¦ $L.head ¦ \
    #{$E -> $E}.put($E, $E) ¦ ($E + $E) ¦ $L.findFirst[ $B ]";
const TRUTHS: &str = "true ¦ true ¦ false ¦ !$B ¦ ($B && $B) ¦ OR($B, $B) ¦ ($E == $E) ¦ ($E !== $E) ¦ \
    ($N < $N) ¦ ($T >= $T) ¦ EQUAL(Input(3), $E) ¦ different($E, $E) ¦ $L.contains($E) ¦ all.remove($E) ¦ \
    all.addAll($L) ¦ $T.matches($T) ¦ $L.exists[ a | $B ] ¦ $L.containsAll($L)";
const NUMBERS: &str = "0 ¦ 1 ¦ 3 ¦ (-1) ¦ 0.5 ¦ 9223372036854775807 ¦ (0.0 / 0) ¦ ($N + $N) ¦ ($N * $N) ¦ \
    ($N / $N) ¦ ($N % $N) ¦ (-$N - 1) ¦ ($N as int) ¦ $L.size ¦ $T.indexOf($T) ¦ Math.abs($N) ¦ (n++)";
const TEXTS: &str = "'' ¦ 'a' ¦ 'é😀,İ' ¦ '(.*)' ¦ '$1' ¦ Input(1).url ¦ ($T + $E) ¦ $T.repeat($N) ¦ \
    $T.substring($N, $N) ¦ $T.charAt($N) ¦ $T.take($N) ¦ $T.replace($T, $T) ¦ $T.replaceAll($T, $T) ¦ \
    $T.toLowerCase ¦ $L.join($T) ¦ $T.substringAfter($T)";
const LISTS: &str = "all ¦ all ¦ #[] ¦ #[$E, $E] ¦ #{$E, $E} ¦ ($L + $L) ¦ $L.subList($N, $N) ¦ $L.drop($N) ¦ \
    $L.sort ¦ $L.toSet ¦ $L.map[ a | $E ] ¦ $L.filter[ $B ] ¦ $L.flatMap[ $L ] ¦ $L.sortBy[ $E ] ¦ \
    $T.split($T) ¦ $T.findAll($T)";
const SCRAPS: &str = "{ ¦ } ¦ ( ¦ ) ¦ [ ¦ ] ¦ #[ ¦ < ¦ \" ¦ ' ¦ /* ¦ /** ¦ */ ¦ // ¦ \\ ¦ \\u ¦ @ ¦ . ¦ ... ¦ , ¦ \
    \r ¦ \n ¦ \0 ¦ \u{feff} ¦ 😀 ¦ “ ¦ # ¦ MR m ¦ def ¦ native data ¦ type T extends T { ¦ type List<T> { ¦ \
    annotation ¦ import ¦ package ¦ new ¦ as ¦ return ¦ val ¦ for ( ¦ else ¦ static";

/// Each symbol, its forms, and what it is where the program may grow no deeper.
const GRAMMAR: [(char, &str, &str); 6] = [
    ('S', STATEMENTS, "n++"),
    ('E', VALUES, "a"),
    ('B', TRUTHS, "true"),
    ('N', NUMBERS, "2"),
    ('T', TEXTS, "'ab'"),
    ('L', LISTS, "all"),
];

fn pick(forms: &'static str, random: &mut ChaCha8Rng) -> &'static str {
    Vec::from_iter(forms.split(" ¦ ")).choose(random).unwrap()
}

fn expand(form: &str, depth: usize, random: &mut ChaCha8Rng) -> String {
    let mut pieces = form.split('$');
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        text += &match GRAMMAR.iter().find(|(symbol, ..)| piece.starts_with(*symbol)) {
            None => format!("${piece}"),
            Some((_, _, leaf)) if depth == 0 => format!("{leaf}{}", &piece[1..]),
            Some((_, forms, _)) => expand(pick(forms, random), depth - 1, random) + &piece[1..],
        };
    }
    text
}

fn program(random: &mut ChaCha8Rng) -> String {
    let variables = "var Object b = 'b' var n = 0 val List<Object> all = #[1, 2]";
    let form = format!(
        "package p {{ def f(Object a) {{ {variables} return $E }}\n\
         /** It. */ @cwe(1) MR it {{{{ var Object a = 1 {variables};\n$S;\n$S }}}} }}"
    );
    expand(&form, random.random_range(2..6), random)
}

fn damage(text: &mut String, random: &mut ChaCha8Rng) {
    for _ in 0..random.random_range(1..6) {
        let start = text.floor_char_boundary(random.random_range(0..=text.len()));
        let end = text.floor_char_boundary(start + [0, 0, 1, 12, 400].choose(random).unwrap());
        text.replace_range(start..end, if random.random() { pick(SCRAPS, random) } else { "" });
    }
}

fn seeds() -> impl Iterator<Item = ChaCha8Rng> {
    let count = std::env::var("SMRL_FUZZ_PROGRAMS").map_or(300, |count| count.parse().unwrap());
    (0..count).map(ChaCha8Rng::seed_from_u64)
}

fn limits() -> Limits {
    Limits { steps: 12_000, string_bytes: 4_000, list_items: 400, ..Limits::default() }
}

#[test]
fn whole_programs_parse_and_end_in_every_way() {
    let mut endings = BTreeSet::new();
    for mut random in seeds() {
        let text = program(&mut random);
        let program = load(&text);
        // A few name a member that their value lacks, but none has a slip of syntax.
        let errors = program.diagnostics().iter().filter(|found| found.is_error());
        let slips = Vec::from_iter(errors.filter(|found| found.message.starts_with("expected")));
        assert!(slips.is_empty(), "{slips:?} in {text}");
        endings.insert(match Notebook::default().run(&program, limits()) {
            Ok(Outcome::Held) => "held",
            Ok(Outcome::Failed(_)) => "failed",
            Err(fault) if fault.kind == FaultKind::Limit => "limit",
            Err(_) => "fault",
        });
    }
    assert_eq!(Vec::from_iter(endings), ["failed", "fault", "held", "limit"]);
}

#[test]
fn damaged_programs_draw_diagnostics_that_can_be_shown() {
    let mut helps = BTreeSet::new();
    for mut random in seeds() {
        let mut text = program(&mut random);
        damage(&mut text, &mut random);
        let program = load(&text);
        for found in program.diagnostics().iter().take(5) {
            assert!(program.render(found).contains("help: "), "{found:?} in {text}");
            helps.insert(found.help.as_ref().unwrap().chars().take(12).collect::<String>());
        }
        let offset = random.random_range(0..=text.len());
        program.completions(FILE, offset);
        if let Some((span, _)) = program.describe(FILE, offset) {
            assert!((span.start..=span.end).contains(&offset));
        }
        if !program.relations().is_empty()
            && let Err(fault) = Notebook::default().run(&program, limits())
        {
            assert!(text.get(fault.span.unwrap().range()).is_some(), "{fault} in {text}");
        }
    }
    assert!(helps.len() > 20, "{helps:?}");
}
