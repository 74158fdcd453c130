//! Compares and steps values across the spellings that queries, SQL rows and Extended JSON give them.

use std::cmp::Ordering;

use chrono::{DateTime, Days, NaiveDate, SecondsFormat};
use serde_json::{Value, json};
use shakedown_model::pointer;

const WRAPPED_NUMBERS: [&str; 4] = ["$numberInt", "$numberLong", "$numberDouble", "$numberDecimal"];

/// The value without the wrapper that Extended JSON puts around it. A date becomes its RFC 3339 text.
pub fn bare(value: &Value) -> Value {
    let only = value.as_object().filter(|members| members.len() == 1);
    match only.and_then(|members| members.iter().next()) {
        Some((key, Value::String(text))) if WRAPPED_NUMBERS.contains(&key.as_str()) => {
            serde_json::from_str(text).unwrap_or_default()
        }
        Some((key, inner)) if key == "$date" => {
            let inner = bare(inner);
            let time = inner.as_i64().and_then(DateTime::from_timestamp_millis);
            time.map_or(inner, |time| time.to_rfc3339_opts(SecondsFormat::AutoSi, true).into())
        }
        Some((key, inner)) if key == "$oid" || key == "$uuid" => inner.clone(),
        _ => value.clone(),
    }
}

pub fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Bool(truth) => Some(f64::from(*truth)),
        Value::String(text) => text.parse().ok().filter(|own: &f64| own.is_finite()),
        Value::Object(_) => bare(value).as_f64(),
        other => other.as_f64(),
    }
}

pub fn from_number(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < 9e18 {
        (number as i64).into()
    } else {
        number.into()
    }
}

/// None if either is null, as in SQL.
pub fn order(one: &Value, other: &Value) -> Option<Ordering> {
    let (one, other) = (bare(one), bare(other));
    if one.is_null() || other.is_null() {
        return None;
    }
    if let Some((one, other)) = one.as_i64().zip(other.as_i64()) {
        return Some(one.cmp(&other));
    }
    match number(&one).zip(number(&other)) {
        Some((one, other)) => one.partial_cmp(&other),
        None => Some(text(&one).cmp(&text(&other))),
    }
}

pub fn same(one: &Value, other: &Value) -> bool {
    order(one, other) == Some(Ordering::Equal)
}

/// Above 0 and below 1, and less the nearer that two values are.
pub fn gap(one: &Value, other: &Value) -> f64 {
    let (one, other) = (bare(one), bare(other));
    let far = match number(&one).zip(number(&other)) {
        _ if one.is_null() || other.is_null() => return 0.99,
        Some((one, other)) => (one - other).abs().min(1e18).ln_1p(),
        None => {
            let [one, other] =
                [one, other].map(|own| String::from_iter(text(&own).chars().take(64)));
            strsim::levenshtein(&one, &other) as f64
        }
    };
    (far + 1.0) / (far + 5.0)
}

/// A value so many units above this one, or below. The unit of a date is a day.
pub fn stepped(value: &Value, by: f64) -> Value {
    if value.get("$date").is_some() {
        return json!({"$date": stepped(&bare(value), by)});
    }
    if let Some(number) = number(value) {
        return from_number(number + by);
    }
    let text = pointer::plain(value);
    let days = Days::new(by.abs().ceil() as u64);
    let moved = NaiveDate::parse_and_remainder(&text, "%Y-%m-%d").ok().and_then(|(day, rest)| {
        let day = if by > 0.0 { day.checked_add_days(days) } else { day.checked_sub_days(days) };
        Some(format!("{}{rest}", day?))
    });
    let shorter = || String::from_iter(text.chars().take(text.chars().count().saturating_sub(1)));
    moved.unwrap_or_else(|| if by > 0.0 { format!("{text}z") } else { shorter() }).into()
}

/// Times are spelt alike, so that they sort as texts.
fn text(value: &Value) -> String {
    let text = pointer::plain(value);
    if NaiveDate::parse_and_remainder(&text, "%Y-%m-%d").is_err() {
        return text;
    }
    let text = text.replace('T', " ");
    let text = text.trim_end_matches('Z').trim_end_matches(".0");
    text.strip_suffix(" 00:00:00").unwrap_or(text).to_owned()
}
