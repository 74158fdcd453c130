//! How each rule is broken at one place.

use serde_json::{Value, json};
use shakedown_model::{JsonType, text};

use super::Rule;
use crate::choices::among;
use crate::dice::Dice;
use crate::format::{Format, Hint};
use crate::generate::{Generator, MOST_ITEMS, Place};
use crate::limits::{Kinds, Span};
use crate::shape::{Form, Shapes};
use crate::sites::Site;
use crate::{Rng, host, number, string};

/// Text that no server takes for a number, a truth value, a date or an address.
const NONSENSE: &str = "no such thing";

pub(super) enum Change {
    Replace(Value),
    Remove,
    Add(String, Value),
}

pub(super) struct Edit {
    pub change: Change,
    pub description: String,
    /// Sound servers neither coerce nor ignore it.
    pub firm: bool,
}

pub(super) struct Spot<'a> {
    pub shapes: &'a Shapes,
    pub site: &'a Site,
    pub form: &'a Form,
    pub value: &'a Value,
    pub name: &'a str,
    pub textual: bool,
}

impl Spot<'_> {
    pub fn edit(&self, rule: Rule, rng: &mut Rng) -> Option<Edit> {
        let listed = self.form.limits.choices.is_some();
        let edit = match (rule, self.value) {
            (Rule::Type, _) => self.wrong_type(rng),
            (Rule::Null, _) if !self.textual => {
                let firm = self.is_needed_member();
                Some(Edit {
                    change: Change::Replace(Value::Null),
                    description: "is null".into(),
                    firm,
                })
            }
            (Rule::Required, _) => self.missing(),
            (Rule::Enum, _) => self.unlisted(rng),
            _ if listed => None,
            (Rule::Minimum | Rule::Maximum, Value::Number(_)) => {
                self.out_of_range(rule == Rule::Maximum)
            }
            (Rule::MultipleOf, Value::Number(_)) => self.off_step(),
            (Rule::Format, Value::Number(_)) => self.too_wide(),
            (Rule::MinLength | Rule::MaxLength, Value::String(_)) => {
                self.wrong_length(rule == Rule::MaxLength, rng)
            }
            (Rule::Pattern, Value::String(text)) => self.mismatch(text, rng),
            (Rule::Format, Value::String(text)) => self.malformed(text, rng),
            (Rule::MinItems | Rule::MaxItems, Value::Array(items)) => {
                self.wrong_count(items, rule == Rule::MaxItems, rng)
            }
            (Rule::UniqueItems, Value::Array(items)) => self.duplicate(items),
            (Rule::AdditionalProperty, Value::Object(_)) => self.undeclared(rng),
            _ => None,
        }?;
        let Change::Replace(new) = &edit.change else { return Some(edit) };
        let admits = |value: &Value| self.shapes.admits(self.site.shape, value);
        let passes_as_text = self.textual
            && match new {
                Value::String(text) => serde_json::from_str(text).is_ok_and(|read| admits(&read)),
                other => !other.is_array() && admits(&other.to_string().into()),
            };
        let dangerous = new.as_str().is_some_and(host::reaches_out);
        (!admits(new) && !passes_as_text && !dangerous).then_some(edit)
    }

    fn hint(&self) -> Hint {
        self.shapes.hint(self.name)
    }

    fn is_member(&self) -> bool {
        let index = |key: &str| key != self.site.name && key.parse::<usize>().is_ok();
        self.site.pointer.rsplit_once('/').is_some_and(|(_, key)| !index(key))
    }

    /// Whether it is a required member that the server has no way to fill in.
    fn is_needed_member(&self) -> bool {
        let shape = self.shapes.get(self.site.shape);
        self.is_member() && self.site.required && !shape.has_default && shape.choices.len() != 1
    }

    fn missing(&self) -> Option<Edit> {
        // Servers read a missing member as null; forms leave out unticked boxes and empty lists.
        let implied = self.shapes.admits(self.site.shape, &Value::Null)
            || (self.textual && (self.value.is_boolean() || self.value.is_array()));
        (self.is_member() && self.site.required).then(|| Edit {
            change: Change::Remove,
            description: "is missing, though required".into(),
            firm: self.is_needed_member() && !implied,
        })
    }

    fn wrong_type(&self, rng: &mut Rng) -> Option<Edit> {
        let (value, typed) = (self.value, !self.textual);
        let (word, object) = (json!(NONSENSE), json!({"a": 1}));
        let mut options = match value {
            Value::Number(number) => vec![
                (word, true),
                (json!(1.5), false),
                (json!(true), false),
                (json!(number.to_string()), false),
            ],
            Value::Bool(_) => vec![(word, typed), (json!(2), false)],
            _ if self.textual => return None,
            Value::String(_) => vec![(json!(0), false), (json!(true), false)],
            Value::Array(items) => {
                let lone = self.shapes.get(self.form.item).allowed().has(Kinds::STRING);
                vec![(word, !lone), (items.first().cloned().unwrap_or(json!(0)), false)]
            }
            Value::Object(_) => {
                vec![(word, !self.form.members.is_empty()), (json!(0), false), (json!([]), false)]
            }
            Value::Null => vec![(word, false), (json!(0), false)],
        };
        if typed {
            options.push((object, !value.is_array() && !value.is_null()));
            options.push((json!([value]), false));
        }
        let allowed = self.shapes.get(self.site.shape).allowed();
        options.retain(|(new, _)| !allowed.has(Kinds::of(new)));
        let (new, firm) = rng.pick(&options)?.clone();
        let raw = self.form.limits.format == Some(Format::Binary);
        let expected = if allowed & Kinds::NUMBER == Kinds::INTEGER && value.is_number() {
            "an integer".to_owned()
        } else {
            JsonType::of(value).to_string()
        };
        Some(replace(new, &format!("not {expected}"), firm && !raw))
    }

    fn unlisted(&self, rng: &mut Rng) -> Option<Edit> {
        let choices = self.form.limits.choices.as_ref()?;
        let (new, firm) = match self.value {
            Value::String(text) if rng.chance(0.2) && text.to_uppercase() != *text => {
                (text.to_uppercase().into(), false)
            }
            Value::String(_) => (format!("not{}", rng.word()).into(), true),
            Value::Number(_) => {
                let highest = choices.iter().filter_map(Value::as_f64).fold(0.0, f64::max);
                (number::real(highest.floor() + 1.0), true)
            }
            Value::Bool(flag) => (json!(!flag), true),
            _ => return None,
        };
        (!choices.has(&new)).then(|| replace(new, "none of the allowed values", firm))
    }

    fn out_of_range(&self, above: bool) -> Option<Edit> {
        let range = &self.form.limits.range;
        let bound = if above { range.maximum } else { range.minimum }?;
        let ((first, last), step) = (range.whole_steps(), range.whole_step());
        let outside = (if above { last + 1 } else { first - 1 }).checked_mul(step)?;
        // Many servers cannot tell an optional 0 from no value, so the next one out is sent.
        let unset = outside == 0 && !self.site.required;
        let outside = if !unset {
            outside
        } else if above {
            step
        } else {
            -step
        };
        let new = number::whole(outside)?;
        let reason = match (above, outside as f64 == bound) {
            (true, false) => "above the maximum",
            (true, true) => "not below the exclusive maximum",
            (false, false) => "below the minimum",
            (false, true) => "not above the exclusive minimum",
        };
        let clamped = self.hint().quantity.is_some_and(|quantity| quantity.is_paging());
        Some(replace(new, &format!("{reason} {}", number::real(bound)), !clamped))
    }

    fn off_step(&self) -> Option<Edit> {
        let range = &self.form.limits.range;
        let (step, current) = (range.step?, self.value.as_f64()?);
        let whole = step.fract() == 0.0 && step > 1.0;
        let offset = if whole { 1.0 } else { step / 2.0 };
        let near = [current + offset, current - offset]
            .map(|n| number::round(n, number::decimals(offset)));
        let new = number::real(near.into_iter().find(|n| range.low <= *n && *n <= range.high)?);
        let typed = self.form.limits.kinds.has(Kinds::of(&new));
        typed.then(|| replace(new, &format!("not a multiple of {step}"), whole))
    }

    fn too_wide(&self) -> Option<Edit> {
        let name = self.form.limits.format_name.as_deref()?;
        let (_, highest) =
            number::width(name).filter(|_| self.form.limits.range.maximum.is_none())?;
        Some(replace(number::whole(highest + 1)?, &format!("too large for {name}"), false))
    }

    fn wrong_length(&self, longer: bool, rng: &mut Rng) -> Option<Edit> {
        let limits = &self.form.limits;
        let length =
            just_outside(limits.length, longer).filter(|length| *length <= string::LONGEST)?;
        let new = match limits.format.or(self.hint().only_addresses().format) {
            Some(format) if length > 0 => format.of_length(length, rng)?,
            _ => string::matching(limits, Span::exactly(length), self.hint(), rng),
        };
        if new.chars().count() != length
            || !limits.match_patterns(&new)
            || limits.format.is_some_and(|format| !format.accepts(&new))
        {
            return None;
        }
        let description = count_clause(length, "character", limits.length);
        let unset = length == 0 && (self.textual || !self.site.required);
        Some(Edit { change: Change::Replace(new.into()), description, firm: !unset })
    }

    fn mismatch(&self, current: &str, rng: &mut Rng) -> Option<Edit> {
        let limits = &self.form.limits;
        let pattern = rng.pick(&limits.patterns)?;
        let length = limits.length.nearest(current.chars().count().max(1)).min(string::LONGEST);
        let tail: String = current.chars().skip(1).collect();
        let options = [
            format!("~{tail}"),
            "~".repeat(length),
            "q".repeat(length),
            "7".repeat(length),
            " ".repeat(length),
        ];
        let new = options.into_iter().find(|new| {
            limits.length.contains(new.chars().count())
                && !pattern.allows(new)
                && limits.format.is_none_or(|format| format.accepts(new))
                && !(self.hint().only_addresses().format.is_some()
                    && new.starts_with(char::is_alphanumeric))
        })?;
        let firm = !new.trim().is_empty() && !pattern.allows(&new.to_uppercase());
        Some(replace(
            new.into(),
            &format!("which does not match {}", text::clip(&pattern.source, 80)),
            firm,
        ))
    }

    fn malformed(&self, current: &str, rng: &mut Rng) -> Option<Edit> {
        let limits = &self.form.limits;
        let (format, name) = (limits.format?, limits.format_name.as_deref()?);
        let near_miss = match format {
            Format::Date => Some(rng.one_of(["2023-02-30", "2023-13-01", "0000-00-00"]).to_owned()),
            Format::DateTime => Some(
                rng.one_of([
                    "2023-02-30T10:00:00Z",
                    "2023-01-01T25:61:00Z",
                    "2023-01-01T10:00:00",
                    "2023-01-01",
                ])
                .to_owned(),
            ),
            Format::Uuid(_) => Some(current.chars().skip(1).collect()),
            Format::Email => Some("@mail.invalid".to_owned()),
            Format::Uri => Some("://".to_owned()),
            _ => None,
        };
        let (new, firm) = match near_miss.filter(|_| rng.chance(0.5)) {
            Some(near_miss) => (near_miss, false),
            None => (NONSENSE.to_owned(), matches!(name, "uuid" | "date" | "date-time")),
        };
        let only_format =
            limits.length.contains(new.chars().count()) && limits.match_patterns(&new);
        (only_format && !format.accepts(&new))
            .then(|| replace(new.into(), &format!("not a valid {name}"), firm))
    }

    fn wrong_count(&self, current: &[Value], more: bool, rng: &mut Rng) -> Option<Edit> {
        let count = self.form.limits.items;
        let length = just_outside(count, more).filter(|length| *length <= MOST_ITEMS)?;
        let mut items: Vec<Value> = current.iter().take(length).cloned().collect();
        let mut generator = Generator::new(self.shapes, 0.0, rng);
        let place = Place::default().below(self.hint(), true);
        while items.len() < length {
            items.push(generator.item(
                self.form,
                self.form.item_shape(items.len()),
                &items,
                30,
                place,
            )?);
        }
        // A server that keeps a set would see fewer items.
        let collapses =
            more && items.iter().enumerate().any(|(index, item)| among(&items[..index], item));
        let unset = length == 0 && (self.textual || !self.site.required);
        let description = count_clause(length, "item", count);
        Some(Edit {
            change: Change::Replace(items.into()),
            description,
            firm: !unset && !collapses,
        })
    }

    fn duplicate(&self, current: &[Value]) -> Option<Edit> {
        let limits = &self.form.limits;
        let first = current.first().filter(|_| limits.unique && limits.items.max > 1)?;
        let items: Vec<Value> =
            current.iter().take(limits.items.max - 1).chain([first]).cloned().collect();
        Some(Edit {
            change: Change::Replace(items.into()),
            description: "has the same item twice".into(),
            firm: false,
        })
    }

    fn undeclared(&self, rng: &mut Rng) -> Option<Edit> {
        if self.shapes.is_satisfiable(self.form.additional) {
            return None;
        }
        let key = format!("extra{}", rng.word());
        let closed = !self.shapes.is_satisfiable(self.form.member_shape(&key));
        closed.then(|| Edit {
            change: Change::Add(key, json!("x")),
            description: "is not a declared member".into(),
            firm: false,
        })
    }
}

fn replace(new: Value, reason: &str, firm: bool) -> Edit {
    let description = format!("is {}, {reason}", text::clip(&new.to_string(), 60));
    Edit { change: Change::Replace(new), description, firm }
}

fn just_outside(span: Span, above: bool) -> Option<usize> {
    if above { span.max.checked_add(1) } else { span.min.checked_sub(1) }
}

fn count_clause(count: usize, noun: &str, span: Span) -> String {
    let plural = if count == 1 { "" } else { "s" };
    if count > span.max {
        format!("has {count} {noun}{plural}, more than the maximum {}", span.max)
    } else {
        format!("has {count} {noun}{plural}, fewer than the minimum {}", span.min)
    }
}
