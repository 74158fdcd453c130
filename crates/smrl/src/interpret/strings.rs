//! The members of strings.

use regex::{Captures, Regex};

use super::collections::{count, range};
use super::meter::Meter;
use super::operators::unsupported;
use crate::{Fault, Value};

pub(super) fn member(
    meter: &mut Meter,
    text: &str,
    name: &str,
    args: &[Value],
) -> Result<Value, Fault> {
    let length = || text.chars().count();
    let part = |from: usize, to: usize| text.chars().take(to).skip(from).collect::<String>();
    match (name, args) {
        ("length" | "size", []) => Ok(length().into()),
        ("isEmpty", []) => Ok(text.is_empty().into()),
        ("isBlank", []) => Ok(text.trim().is_empty().into()),
        ("toInt", []) => Ok(text.trim().parse::<i64>().ok().into()),
        ("toLowerCase", []) => meter.text(text.to_lowercase()),
        ("toUpperCase", []) => meter.text(text.to_uppercase()),
        ("trim", []) => meter.text(text.trim()),
        ("lines", []) => texts(meter, text.lines()),
        ("take", [wanted]) => meter.text(part(0, count(wanted)?)),
        ("charAt" | "substring", [from, to @ ..]) => {
            let from = from.as_int()?;
            let to = match to.first() {
                Some(to) => to.as_int()?,
                None if name == "charAt" => from.saturating_add(1),
                None => length() as i64,
            };
            let range = range(from, to, length())?;
            meter.text(part(range.start, range.end))
        }
        ("repeat", [times]) => {
            meter.allow_text(text.len().saturating_mul(count(times)?))?;
            meter.text(text.repeat(count(times)?))
        }
        (_, [other]) => {
            meter.read(other)?;
            with_text(meter, text, name, other.as_str()?)
        }
        ("replace", [old, new]) => {
            meter.read(old)?;
            let (old, new) = (old.as_str()?, new.as_str()?);
            meter.allow_text(text.matches(old).count().saturating_mul(new.len()))?;
            meter.text(text.replace(old, new))
        }
        ("replaceAll" | "replaceFirst", [pattern, new]) => {
            let pattern = meter.pattern(pattern.as_str()?)?;
            replaced(
                meter,
                text,
                &pattern,
                new.as_str()?,
                if name == "replaceAll" { usize::MAX } else { 1 },
            )
        }
        _ => Err(unsupported(name)),
    }
}

fn with_text(meter: &mut Meter, text: &str, name: &str, other: &str) -> Result<Value, Fault> {
    let position =
        |found: Option<usize>| found.map_or(Value::Int(-1), |at| text[..at].chars().count().into());
    match name {
        "contains" => Ok(text.contains(other).into()),
        "containsIgnoreCase" => Ok(text.to_lowercase().contains(&other.to_lowercase()).into()),
        "equalsIgnoreCase" => Ok((text.to_lowercase() == other.to_lowercase()).into()),
        "startsWith" => Ok(text.starts_with(other).into()),
        "endsWith" => Ok(text.ends_with(other).into()),
        "indexOf" => Ok(position(text.find(other))),
        "lastIndexOf" => Ok(position(text.rfind(other))),
        "substringBefore" => meter.text(text.split_once(other).map_or(text, |parts| parts.0)),
        "substringAfter" => meter.text(text.split_once(other).map_or("", |parts| parts.1)),
        "substringBeforeLast" => meter.text(text.rsplit_once(other).map_or(text, |parts| parts.0)),
        "substringAfterLast" => meter.text(text.rsplit_once(other).map_or("", |parts| parts.1)),
        "matches" => Ok(meter.pattern(&format!(r"\A(?:{other})\z"))?.is_match(text).into()),
        "find" => meter
            .pattern(other)?
            .captures(text)
            .map_or(Ok(Value::Null), |found| meter.text(wanted(&found))),
        "findAll" => {
            let pattern = meter.pattern(other)?;
            texts(meter, pattern.captures_iter(text).map(|found| wanted(&found)))
        }
        "split" => {
            let pattern = meter.pattern(other)?;
            let mut parts: Vec<&str> = pattern.split(text).collect();
            meter.spend(parts.len())?;
            while parts.len() > 1 && parts.last() == Some(&"") {
                parts.pop();
            }
            texts(meter, parts.into_iter())
        }
        _ => Err(unsupported(name)),
    }
}

/// The first group, or else the whole match.
fn wanted<'t>(found: &Captures<'t>) -> &'t str {
    found.get(1).or(found.get(0)).map_or("", |group| group.as_str())
}

fn texts<'t>(meter: &mut Meter, parts: impl Iterator<Item = &'t str>) -> Result<Value, Fault> {
    let mut values = Vec::new();
    for part in parts {
        meter.allow_items(values.len())?;
        values.push(meter.text(part)?);
    }
    meter.list(&values)
}

fn replaced(
    meter: &mut Meter,
    text: &str,
    pattern: &Regex,
    new: &str,
    most: usize,
) -> Result<Value, Fault> {
    let groups = new.matches('$').count();
    let (mut result, mut rest) = (String::new(), 0);
    for found in pattern.captures_iter(text).take(most) {
        let whole = found.get_match();
        meter.spend(1 + groups)?;
        meter.allow_text(result.len().saturating_add(whole.len().saturating_mul(groups)))?;
        result.push_str(&text[rest..whole.start()]);
        found.expand(new, &mut result);
        rest = whole.end();
    }
    meter.text(result + &text[rest..])
}
