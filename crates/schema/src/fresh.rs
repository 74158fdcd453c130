//! Recipes for values that are new on every replay.

use rand::{RngExt, SeedableRng};
use shakedown_model::Fresh;

use crate::Rng;
use crate::format::{Format, Hint};
use crate::limits::{Kinds, Limits};
use crate::shape::{Form, ShapeId, Shapes};

/// With fewer letters or numbers to choose from, values would soon repeat.
const FEWEST_LETTERS: usize = 4;
const FEWEST_NUMBERS: i128 = 10_000;

impl Shapes {
    /// A recipe whose values the shape admits, if there is one. `name` is the field's name.
    /// Against a pattern, a recipe is tried on each letter and on a fixed sample, not proved.
    pub fn fresh(&self, id: ShapeId, name: &str) -> Option<Fresh> {
        let hint = self.hint(name);
        let forms = self.get(id).forms.iter().filter(|form| form.limits.choices.is_none());
        forms.flat_map(|form| recipes(form, hint)).find(|recipe| {
            let mut rng = Rng::seed_from_u64(0);
            (0..26).all(|letter| self.admits(id, &recipe.value(|| letter)))
                && (0..26).all(|_| self.admits(id, &recipe.value(|| rng.random())))
        })
    }
}

fn recipes(form: &Form, hint: Hint) -> Vec<Fresh> {
    let (limits, kinds) = (&form.limits, form.likely & form.viable);
    let mut recipes = if kinds.has(Kinds::STRING) { texts(limits, hint) } else { Vec::new() };
    if kinds.has(Kinds::INTEGER) && limits.range.whole_step() == 1 && hint.quantity.is_none() {
        let (first, last) = limits.range.whole_steps();
        // Clear of the ids that a database hands out, and within 32 bits, if the range has room there.
        let windows = [(1_000_000, i32::MAX.into()), (1, i64::MAX.into()), (i64::MIN.into(), 0)];
        recipes.extend(windows.into_iter().find_map(|(low, high): (i128, i128)| {
            let (min, max) = (low.max(first), high.min(last));
            (max - min >= FEWEST_NUMBERS)
                .then_some(Fresh::Integer { min: min as i64, max: max as i64 })
        }));
    }
    recipes
}

fn texts(limits: &Limits, hint: Hint) -> Vec<Fresh> {
    let text = |prefix: &str, suffix: &str| {
        let fixed = prefix.len() + suffix.len();
        let letters = limits.length.nearest(fixed + 10).checked_sub(fixed)?;
        let recipe = Fresh::Text { prefix: prefix.into(), letters, suffix: suffix.into() };
        (letters >= FEWEST_LETTERS).then_some(recipe)
    };
    let recipes = match limits.format.or(hint.format) {
        Some(Format::Uuid(_)) => vec![Some(Fresh::Uuid)],
        Some(Format::Email) => vec![text("", "@mail.invalid"), text("", "@m.invalid")],
        Some(Format::Uri | Format::UriReference) => vec![text("https://site.invalid/", "")],
        Some(Format::Hostname) => vec![text("", ".invalid")],
        Some(Format::Password) => vec![text("Zq7!", ""), text("Zq7", ""), text("", "")],
        Some(Format::FileName) => vec![text("", ".txt")],
        Some(Format::Pointer) => vec![text("/", "")],
        Some(Format::Slug) | None => {
            let capitals = Some(limits.length.nearest(10))
                .filter(|n| *n >= FEWEST_LETTERS)
                .map(|letters| Fresh::Capitals { letters });
            vec![
                text("", ""),
                text("A", ""),
                capitals,
                Some(Fresh::Uuid),
                text("", "@mail.invalid"),
            ]
        }
        Some(_) => Vec::new(),
    };
    recipes.into_iter().flatten().collect()
}
