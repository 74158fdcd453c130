//! The members of lists, sets, maps and entries.

use std::cmp::Ordering;
use std::ops::Range;

use super::meter::Meter;
use super::operators::{order, rank, unsupported};
use crate::value::Items;
use crate::{Fault, Value};

/// How many to take: none for a negative number.
pub(super) fn count(value: &Value) -> Result<usize, Fault> {
    Ok(usize::try_from(value.as_int()?).unwrap_or(0))
}

pub(super) fn range(from: i64, to: i64, size: usize) -> Result<Range<usize>, Fault> {
    match (usize::try_from(from), usize::try_from(to)) {
        (Ok(from), Ok(to)) if from <= to && to <= size => Ok(from..to),
        _ if from.saturating_add(1) == to => {
            Err(Fault::new(format!("there is no position {from} among {size}")))
        }
        _ => Err(Fault::new(format!("there are no positions from {from} to {to} among {size}"))),
    }
}

pub(super) fn set_of(meter: &mut Meter, values: &[Value]) -> Result<Value, Fault> {
    let items = Items::new(Vec::new(), 0);
    let set = Value::Set(items.clone());
    for value in values {
        add(meter, &set, &items, value)?;
    }
    Ok(set)
}

pub(super) fn map_of(meter: &mut Meter, entries: &[Value]) -> Result<Value, Fault> {
    let items = Items::new(Vec::new(), 0);
    for entry in entries {
        put(meter, &items, entry)?;
    }
    Ok(Value::Map(items))
}

pub(super) fn member(
    meter: &mut Meter,
    receiver: &Value,
    name: &str,
    args: &[Value],
) -> Result<Value, Fault> {
    match (receiver, name) {
        (Value::Entry(_), "key") => Ok(key(receiver)),
        (Value::Entry(_), "value") => Ok(value(receiver)),
        (Value::Map(items), _) => of_map(meter, items, name, args),
        (Value::List(items) | Value::Set(items), _) => of_list(meter, receiver, items, name, args),
        _ => Err(unsupported(name)),
    }
}

fn of_list(
    meter: &mut Meter,
    list: &Value,
    items: &Items,
    name: &str,
    args: &[Value],
) -> Result<Value, Fault> {
    let size = items.borrow().len();
    let mut part = |range: Range<usize>| meter.list(&items.borrow()[range]);
    match (name, args) {
        ("size" | "length", []) => Ok(size.into()),
        ("isEmpty", []) => Ok((size == 0).into()),
        ("head", []) => Ok(items.borrow().first().cloned().into()),
        ("last", []) => Ok(items.borrow().last().cloned().into()),
        ("get", [index]) => {
            let index = index.as_int()?;
            Ok(items.borrow()[range(index, index.saturating_add(1), size)?.start].clone())
        }
        ("toList", []) => part(0..size),
        ("tail", []) => part(size.min(1)..size),
        ("take", [wanted]) => part(0..size.min(count(wanted)?)),
        ("drop", [unwanted]) => part(size.min(count(unwanted)?)..size),
        ("subList", [from, to]) => part(range(from.as_int()?, to.as_int()?, size)?),
        ("reverse", []) => meter.list(&items.borrow().iter().rev().cloned().collect::<Vec<_>>()),
        ("sort", []) => sorted(meter, items.to_vec(), items.to_vec()),
        ("toSet", []) => set_of(meter, &items.to_vec()),
        ("join", [separator]) => meter.joined(&items.borrow(), separator.as_str()?),
        ("contains", [wanted]) => Ok(position(meter, list, wanted)?.is_some().into()),
        ("indexOf", [wanted]) => {
            Ok(position(meter, list, wanted)?.map_or(Value::Int(-1), Value::from))
        }
        ("containsAll", [wanted]) => {
            meter.compare(list, wanted)?;
            Ok(wanted.as_list()?.iter().all(|one| items.borrow().contains(one)).into())
        }
        ("add", [new]) => add(meter, list, items, new).map(Value::Bool),
        ("addAll", [all]) => {
            let mut changed = false;
            for new in all.as_list()? {
                changed |= add(meter, list, items, &new)?;
            }
            Ok(changed.into())
        }
        ("remove", [unwanted]) => {
            let found = position(meter, list, unwanted)?;
            Ok(found.map(|index| items.cell.borrow_mut().remove(index)).is_some().into())
        }
        _ => Err(unsupported(name)),
    }
}

fn of_map(meter: &mut Meter, items: &Items, name: &str, args: &[Value]) -> Result<Value, Fault> {
    let each = |part: fn(&Value) -> Value| items.borrow().iter().map(part).collect::<Vec<_>>();
    match (name, args) {
        ("size", []) => Ok(items.borrow().len().into()),
        ("isEmpty", []) => Ok(items.borrow().is_empty().into()),
        ("keySet", []) => meter.list(&each(key)),
        ("values", []) => meter.list(&each(value)),
        ("entrySet", []) => meter.list(&items.borrow()),
        ("containsKey", [wanted]) => Ok(key_position(meter, items, wanted)?.is_some().into()),
        ("get", [wanted]) => {
            Ok(key_position(meter, items, wanted)?.map(|at| value(&items.borrow()[at])).into())
        }
        ("put", [key, value]) => put(meter, items, &Value::entry(key.clone(), value.clone())),
        _ => Err(unsupported(name)),
    }
}

/// Finishes a member that takes a lambda, given what the lambda gave for each item.
pub(super) fn gather(
    meter: &mut Meter,
    name: &str,
    items: Vec<Value>,
    results: Vec<Value>,
) -> Result<Value, Fault> {
    match name {
        "exists" | "forall" => Ok(Value::Bool(name == "forall")),
        "findFirst" => Ok(Value::Null),
        "map" => meter.list(&results),
        "sortBy" => sorted(meter, items, results),
        "flatMap" => {
            let mut all = Vec::new();
            for result in results {
                all.extend(result.as_list()?);
                meter.allow_items(all.len())?;
            }
            meter.list(&all)
        }
        "filter" | "reject" | "count" => {
            let mut kept = Vec::new();
            for (item, passed) in items.into_iter().zip(results) {
                if passed.as_bool()? != (name == "reject") {
                    kept.push(item);
                }
            }
            if name == "count" { Ok(kept.len().into()) } else { meter.list(&kept) }
        }
        _ => Err(Fault::new(format!("`{name}` takes no lambda"))),
    }
}

fn sorted(meter: &mut Meter, items: Vec<Value>, mut keys: Vec<Value>) -> Result<Value, Fault> {
    // Sorting needs a total order, which large integers among decimals would not have.
    let has_decimals = keys.iter().any(|key| matches!(key, Value::Float(_)));
    for index in 0..keys.len() {
        meter.read(&keys[index])?;
        order(meter, &keys[0], &keys[index])?;
        if has_decimals {
            keys[index] = Value::Float(keys[index].as_float()?);
        }
    }
    let mut pairs: Vec<(Value, Value)> = keys.into_iter().zip(items).collect();
    pairs.sort_by(|a, b| rank(&a.0, &b.0).unwrap_or(Ordering::Equal));
    meter.list(&pairs.into_iter().map(|(_, item)| item).collect::<Vec<_>>())
}

fn key(entry: &Value) -> Value {
    if let Value::Entry(entry) = entry { entry.0.clone() } else { Value::Null }
}

fn value(entry: &Value) -> Value {
    if let Value::Entry(entry) = entry { entry.1.clone() } else { Value::Null }
}

fn position(meter: &mut Meter, list: &Value, wanted: &Value) -> Result<Option<usize>, Fault> {
    meter.compare(list, wanted)?;
    Ok(list.items().and_then(|items| items.borrow().iter().position(|item| item == wanted)))
}

fn key_position(meter: &mut Meter, items: &Items, wanted: &Value) -> Result<Option<usize>, Fault> {
    let keys = Value::list(items.borrow().iter().map(key));
    position(meter, &keys, wanted)
}

fn add(meter: &mut Meter, list: &Value, items: &Items, new: &Value) -> Result<bool, Fault> {
    let copy = meter.copied(new, items.level + 1)?;
    if matches!(list, Value::Set(_)) && position(meter, list, &copy)?.is_some() {
        return Ok(false);
    }
    meter.allow_items(items.borrow().len() + 1)?;
    items.cell.borrow_mut().push(copy);
    Ok(true)
}

/// Gives the value that the key had.
fn put(meter: &mut Meter, items: &Items, entry: &Value) -> Result<Value, Fault> {
    let entry = meter.copied(entry, items.level + 1)?;
    let found = key_position(meter, items, &key(&entry))?;
    let mut entries = items.cell.borrow_mut();
    let Some(index) = found else {
        meter.allow_items(entries.len() + 1)?;
        entries.push(entry);
        return Ok(Value::Null);
    };
    Ok(value(&std::mem::replace(&mut entries[index], entry)))
}
