//! The functions that only work on text.

use shakedown_model::wire;

use super::forms::FormInput;
use crate::host::*;

const MAX_LETTERS: i64 = 1 << 20;

/// A value as a request would carry it: a field's own value, and the name that a user logs in with.
pub(super) fn of(value: &Value) -> String {
    match (value, thing::<FormInput>(value), thing::<User>(value)) {
        (Value::Null, ..) => String::new(),
        (_, Some(field), _) => field.value.clone(),
        (.., Some(user)) => user.login_name.clone(),
        _ => value.to_string(),
    }
}

pub(super) fn letters(cx: &Cx<'_>, count: i64) -> String {
    (0..count.min(MAX_LETTERS)).map(|_| char::from(b'a' + (cx.random() * 26.0) as u8)).collect()
}

fn type_of(text: &str) -> &'static str {
    match text {
        _ if text.parse::<i64>().is_ok() => "Integer",
        _ if text.parse::<f64>().is_ok_and(f64::is_finite) => "Double",
        _ if text.contains("%2F") => "Path",
        _ if text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false") => "Boolean",
        _ => "String",
    }
}

/// The same for one seed, view and type, so that repeated calls agree.
pub(super) fn random_value(seed: u64, view: i64, type_name: &str) -> String {
    use rand::{RngExt, SeedableRng};
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(seed.wrapping_add_signed(view));
    let mut word = || String::from_iter((0..8).map(|_| random.random_range('a'..='z')));
    match type_name {
        "Boolean" => (view % 2 == 0).to_string(),
        "Path" => format!("{}%2F{}", word(), word()),
        "Integer" => random.random_range(0..100_000).to_string(),
        "Double" => format!("{:.3}", random.random_range(0.0..1000.0)),
        _ => word(),
    }
}

fn injected(place: &str, text: &str, special: &str) -> Option<String> {
    let (first, rest) = text.split_at(text.chars().next().map_or(0, char::len_utf8));
    let parts = match place {
        "beginning" => [special, text, ""],
        "beginning_double" => [special, special, text],
        "last" => [text, special, ""],
        "last_double" => [text, special, special],
        "sides" => [special, text, special],
        "middle" => [first, special, rest],
        _ => return None,
    };
    Some(parts.concat())
}

pub(super) fn call(name: &str, args: &Args<'_>) -> Native {
    match name {
        "EncodeUrl" => give(wire::encode(args.text(0)?).replace("%20", "+")),
        "typeOf" => Ok(Value::Type(type_of(args.text(0)?).into())),
        "sameUrl" if args.is_null(0) || args.is_null(1) => give(false),
        "sameUrl" => {
            give(args.text(0)?.trim_end_matches('#') == args.text(1)?.trim_end_matches('#'))
        }
        "containsAny" => {
            let values = args.value(0)?.as_list()?;
            give(args.value(1)?.as_list()?.iter().any(|wanted| values.contains(wanted)))
        }
        _ => {
            let place = name.strip_prefix("SCInjection_").ok_or(Fault::Unknown)?;
            injected(place, &of(args.value(0)?), args.text(1)?).map(value).ok_or(Fault::Unknown)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_random_value_reads_as_its_type() {
        for type_name in ["Integer", "Double", "Path", "Boolean", "String"] {
            assert!((0..10).all(|view| type_of(&random_value(7, view, type_name)) == type_name));
        }
    }

    #[test]
    fn a_special_character_goes_where_the_name_says() {
        let places = ["beginning", "beginning_double", "last", "last_double", "sides", "middle"];
        let injected = places.map(|place| injected(place, "été", "*").unwrap());
        assert_eq!(injected, ["*été", "**été", "été*", "été**", "*été*", "é*té"]);
    }
}
