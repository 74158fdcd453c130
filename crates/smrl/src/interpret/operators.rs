//! Operators and static members, on values that are already evaluated.

use std::cmp::Ordering;
use std::rc::Rc;

use super::meter::Meter;
use crate::syntax::tree::Operator;
use crate::{Fault, Value};

pub(super) fn overflow() -> Fault {
    Fault::new("the number does not fit in 64 bits")
}

pub(super) fn unsupported(name: &str) -> Fault {
    Fault::new(format!("`{name}` cannot be used with these arguments"))
}

pub(super) fn binary(
    meter: &mut Meter,
    operator: Operator,
    a: Value,
    b: Value,
) -> Result<Value, Fault> {
    use Operator::*;
    Ok(match (operator, &a, &b) {
        (OrElse, ..) => b,
        (Pair, ..) => meter.copied(&Value::entry(a, b), 0)?,
        (Equal | Unequal, ..) => Value::Bool(meter.equal(&a, &b)? == (operator == Equal)),
        (Same | NotSame, ..) => Value::Bool(same(meter, &a, &b)? == (operator == Same)),
        (Less, ..) => Value::Bool(order(meter, &a, &b)?.is_lt()),
        (LessOrEqual, ..) => Value::Bool(order(meter, &a, &b)?.is_le()),
        (Greater, ..) => Value::Bool(order(meter, &a, &b)?.is_gt()),
        (GreaterOrEqual, ..) => Value::Bool(order(meter, &a, &b)?.is_ge()),
        (Add, Value::Str(_), _) | (Add, _, Value::Str(_)) => meter.joined(&[a, b], "")?,
        (Add, Value::List(_) | Value::Set(_), _) => {
            meter.list(&[a.as_list()?, b.as_list()?].concat())?
        }
        (Divide | Remainder, Value::Int(_), Value::Int(0)) => {
            return Err(Fault::new("division by zero"));
        }
        (_, Value::Int(a), Value::Int(b)) => {
            let result = match operator {
                Add => a.checked_add(*b),
                Subtract => a.checked_sub(*b),
                Multiply => a.checked_mul(*b),
                Divide => a.checked_div(*b),
                _ => a.checked_rem(*b),
            };
            Value::Int(result.ok_or_else(overflow)?)
        }
        _ => {
            let (a, b) = (a.as_float()?, b.as_float()?);
            Value::Float(match operator {
                Add => a + b,
                Subtract => a - b,
                Multiply => a * b,
                Divide => a / b,
                _ => a % b,
            })
        }
    })
}

/// Objects and collections are the same only as themselves; plain values, if they are equal.
fn same(meter: &mut Meter, a: &Value, b: &Value) -> Result<bool, Fault> {
    match (a, b, a.items().zip(b.items())) {
        (Value::Object(a), Value::Object(b), _) => Ok(Rc::ptr_eq(a, b)),
        (_, _, Some((a, b))) => Ok(Rc::ptr_eq(&a.cell, &b.cell)),
        _ => meter.equal(a, b),
    }
}

pub(super) fn order(meter: &mut Meter, a: &Value, b: &Value) -> Result<Ordering, Fault> {
    meter.compare(a, b)?;
    rank(a, b)
        .ok_or_else(|| Fault::new(format!("{} and {} have no order", a.type_name(), b.type_name())))
}

pub(super) fn rank(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
        (Value::Str(a), Value::Str(b)) => Some(a.cmp(b)),
        (Value::Bool(a), Value::Bool(b)) => Some(a.cmp(b)),
        _ => a.as_float().ok()?.partial_cmp(&b.as_float().ok()?),
    }
}

pub(super) fn cast(value: Value, ty: &str) -> Result<Value, Fault> {
    Ok(match (ty, value) {
        ("Integer", Value::Int(whole)) => Value::Int(whole),
        ("Integer", number) => Value::Int(number.as_float()? as i64),
        ("Double", number) => Value::Float(number.as_float()?),
        (_, other) => other,
    })
}

/// The operators that evaluate all of their arguments.
pub(super) fn logical(meter: &mut Meter, name: &str, args: &[Value]) -> Result<bool, Fault> {
    let truths = || args.iter().map(Value::as_bool).collect::<Result<Vec<_>, _>>();
    match (name, args) {
        ("AND" | "TRUE" | "assertTrue", _) => Ok(!truths()?.contains(&false)),
        ("OR", _) => Ok(truths()?.contains(&true)),
        ("NOT" | "FALSE", [condition]) => Ok(!condition.as_bool()?),
        ("NULL", [value]) => Ok(value.is_null()),
        ("equal", [a, b]) => meter.equal(a, b),
        ("different", [a, b]) => Ok(a.is_null() || !meter.equal(a, b)?),
        _ => Err(unsupported(name)),
    }
}

pub(super) fn static_member(
    meter: &mut Meter,
    ty: &str,
    name: &str,
    args: &[Value],
) -> Result<Value, Fault> {
    Ok(match (ty, name, args) {
        ("System", "out", _) => Value::Type("Console".into()),
        ("String", "valueOf", _) => meter.joined(args, "")?,
        ("Boolean", "valueOf", _) => {
            meter.joined(args, "")?.as_str()?.eq_ignore_ascii_case("true").into()
        }
        ("Integer", _, _) => {
            let parsed = meter.joined(args, "")?.as_str()?.parse();
            Value::Int(parsed.map_err(|_| {
                Fault::new("the text is not an integer; `text.toInt` gives null then")
            })?)
        }
        ("Math", "min", [a, b]) => a.as_int()?.min(b.as_int()?).into(),
        ("Math", "max", [a, b]) => a.as_int()?.max(b.as_int()?).into(),
        ("Math", "abs", [a]) => a.as_int()?.checked_abs().ok_or_else(overflow)?.into(),
        _ => return Err(unsupported(name)),
    })
}
