//! Where a compared value is seen to come from the request, the other side is written there at once.

use serde_json::Value;
use shakedown_model::pointer;
use shakedown_model::sensed::Wish;
use shakedown_schema::Rng;

use super::gene::{Gene, genes};
use super::number::Number;
use super::schemas::{Schemas, fit};
use crate::chance::Chance;
use crate::genome::{Call, Test};
use crate::surface::Surface;

const MOST_VARIANTS: usize = 12;
const LONGEST_TEXT: i128 = 1024;
const MOST_ITEMS: i128 = 64;

/// Changed calls, each with its index in the test; the likeliest first.
pub fn variants(
    surface: &Surface,
    schemas: &mut Schemas,
    test: &Test,
    wish: &Wish,
    rng: &mut Rng,
) -> Vec<(usize, Call)> {
    let sides = sides(schemas, wish, rng);
    let mut found: Vec<(f64, usize, Gene, Value)> = Vec::new();
    for (index, call) in test.calls.iter().enumerate() {
        for gene in genes(surface, call) {
            let Some(old) = gene.get(call) else { continue };
            for (from, to) in &sides {
                for (doubt, new) in rewrites(&old, from, to) {
                    let new = fit(&gene, &old, new, rng);
                    let is_setup = index + 1 < test.calls.len();
                    let doubt = doubt + f64::from(is_setup) + rng.below(100) as f64 / 100.0;
                    found.extend((new != old).then(|| (doubt, index, gene.clone(), new)));
                }
            }
        }
    }
    found.sort_by(|one, other| one.0.total_cmp(&other.0));
    let best = found.first().map_or(0.0, |first| first.0);
    let likely = found.into_iter().take_while(|own| own.0 < best + 3.0).take(MOST_VARIANTS);
    likely
        .filter_map(|(_, index, gene, new)| Some((index, gene.variant(&test.calls[index], new)?)))
        .collect()
}

/// Each value of the comparison that may have come from the test, with what it should have been.
pub fn sides<'a>(
    schemas: &mut Schemas,
    Wish { had, wanted }: &'a Wish,
    rng: &mut Rng,
) -> Vec<(&'a Value, Value)> {
    match wanted {
        Value::Object(_) => {
            schemas.several(wanted, 10, rng).into_iter().map(|to| (had, to)).collect()
        }
        _ => vec![(had, wanted.clone()), (wanted, had.clone())],
    }
}

/// What a value becomes if the app's `from` came from it and should be `to`; each with how doubtful that is.
pub fn rewrites(old: &Value, from: &Value, to: &Value) -> Vec<(f64, Value)> {
    match (from, Number::of(from), Number::of(to)) {
        (Value::Number(_), Some(from), Some(to)) => by_number(old, from, to),
        _ if old == from => vec![(0.0, to.clone())],
        (Value::String(from), ..) => by_text(old, from, to),
        _ => Vec::new(),
    }
}

fn by_number(old: &Value, from: Number, to: Number) -> Vec<(f64, Value)> {
    // The comparison may be an order, which its other side only just fails.
    let around = [(0.0, to), (1.0, to.plus(1.0, false)), (1.0, to.plus(-1.0, false))];
    if Number::of(old).is_some_and(|own| own.is(from)) {
        return around.map(|(doubt, new)| (doubt, new.like(old))).into();
    }
    let Number::Whole(from) = from else { return Vec::new() };
    let mut found = Vec::new();
    for (doubt, to) in around {
        let Number::Whole(to) = to else { continue };
        match old {
            Value::Array(items)
                if items.len() as i128 == from && (0..=MOST_ITEMS).contains(&to) =>
            {
                let resized = items.iter().cycle().take(to as usize).cloned();
                found.push((1.0 + doubt, resized.collect()));
            }
            Value::String(text) => {
                if text.chars().count() as i128 == from && (0..=LONGEST_TEXT).contains(&to) {
                    let resized = text.chars().chain(std::iter::repeat('a')).take(to as usize);
                    found.push((1.0 + doubt, String::from_iter(resized).into()));
                }
                let letter =
                    |code: i128| char::from_u32(code.try_into().ok()?).filter(|_| code >= 32);
                if let Some((from, to)) = letter(from).zip(letter(to)) {
                    let new = replacements(text, &from.to_string(), &to.to_string());
                    found.extend(new.map(|new| (2.0 + doubt, new)));
                }
                let new = replacements(text, &from.to_string(), &to.to_string());
                found.extend(new.map(|new| (2.0 + doubt, new)));
            }
            _ => {}
        }
    }
    found
}

fn by_text(old: &Value, from: &str, to: &Value) -> Vec<(f64, Value)> {
    if !matches!(old, Value::String(_) | Value::Number(_) | Value::Bool(_)) {
        return Vec::new();
    }
    let (text, new) = (pointer::plain(old), pointer::plain(to));
    if text.trim().eq_ignore_ascii_case(from) {
        return vec![(0.5, to.clone())];
    }
    if from.is_empty() {
        // What follows a prefix may be empty.
        return Vec::from_iter(old.is_string().then(|| (4.0, (text + &new).into())));
    }
    let doubt = if from.len() > 2 { 1.0 } else { 3.0 };
    let mut found = Vec::from_iter(replacements(&text, from, &new).map(|new| (doubt, new)));
    // The app may have put the value between texts of its own.
    let inside = from.split_once(&text).filter(|_| text.len() > 2);
    let core = inside.and_then(|(before, after)| new.strip_prefix(before)?.strip_suffix(after));
    found.extend(core.map(|core| (2.0, core.into())));
    found
}

/// The text with one of the places where it has `from` changed, whatever the case; the first few and the last.
fn replacements(text: &str, from: &str, to: &str) -> std::vec::IntoIter<Value> {
    let (lower, wanted) = (text.to_ascii_lowercase(), from.to_ascii_lowercase());
    let mut places = Vec::from_iter(lower.match_indices(&wanted).map(|(at, _)| at));
    places.drain(places.len().min(3)..places.len().saturating_sub(1).max(places.len().min(3)));
    Vec::from_iter(
        places.into_iter().map(|at| [&text[..at], to, &text[at + from.len()..]].concat().into()),
    )
    .into_iter()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn likeliest(old: Value, from: Value, to: Value) -> Option<Value> {
        let found = rewrites(&old, &from, &to).into_iter();
        found.min_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, new)| new)
    }

    #[test]
    fn the_other_side_goes_where_the_value_came_from() {
        for (old, from, to, new) in [
            (
                json!(7),
                json!(7),
                json!(9_007_199_254_740_993_i64),
                json!(9_007_199_254_740_993_i64),
            ),
            (json!("7"), json!(7), json!(42), json!("42")),
            (json!("ORD-kiwi"), json!("KIWI"), json!("plum"), json!("ORD-plum")),
            (json!("kiwi"), json!("id:kiwi;"), json!("id:plum;"), json!("plum")),
            (json!("kiwi"), json!(4), json!(6), json!("kiwiaa")),
            (json!("kéwi"), json!('w' as u32), json!('#' as u32), json!("ké#i")),
            (json!([5]), json!(1), json!(3), json!([5, 5, 5])),
        ] {
            assert_eq!(likeliest(old, from, to), Some(new));
        }
        assert_eq!(likeliest(json!("kiwi"), json!("pear"), json!("plum")), None);
    }
}
