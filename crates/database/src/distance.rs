//! How near a query that matched nothing came to the rows that there are.

use serde_json::Value;
use shakedown_model::statement::Miss;

use crate::pattern::{Pattern, Scene};
use crate::{Record, Table};

/// So many partial joins are followed from one table to the next.
const BEAM: usize = 4;

/// None if a table that the pattern needs has no rows.
pub fn nearest<'a>(
    pattern: &Pattern,
    bound: &[Value],
    rows_of: &dyn Fn(usize, &Table) -> &'a [Record],
) -> Option<Miss> {
    let mut beam: Vec<(f64, Vec<Option<&Record>>)> = vec![(0.0, Vec::new())];
    for (alias, table) in pattern.tables.iter().enumerate() {
        let is_outer = pattern.outer.iter().any(|(aliases, _)| aliases.contains(&alias));
        let choices =
            if is_outer { vec![None] } else { rows_of(alias, table).iter().map(Some).collect() };
        let mut next = Vec::new();
        for ((_, rows), choice) in
            beam.iter().flat_map(|own| choices.iter().map(move |row| (own, row)))
        {
            let rows = [rows.as_slice(), &[*choice]].concat();
            next.push((pattern.condition.distance(Scene { rows: &rows, bound }, false), rows));
        }
        next.sort_by(|one, other| one.0.total_cmp(&other.0));
        next.truncate(BEAM);
        beam = next;
    }
    let (distance, rows) = beam.first()?;
    let mut wishes = Vec::new();
    pattern.condition.wishes(Scene { rows, bound }, &mut wishes);
    // The database found nothing, so a distance of 0 means that the part that failed is unknown.
    Some(Miss { score: (1.0 - distance).clamp(0.01, 0.99), wishes })
}
