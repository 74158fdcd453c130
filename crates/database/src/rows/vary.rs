//! Changes to the rows that a test has.

use std::sync::Arc;

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use serde_json::Value;
use shakedown_model::{Row, text};
use shakedown_schema::{Rng, defuse};

use super::family::refers;
use super::solve::Draft;
use super::{Feeder, Store};
use crate::{Table, cell};

/// One value of one of a test's rows.
#[derive(Clone, Debug)]
pub struct Cell {
    row: usize,
    path: Vec<String>,
    pub value: Value,
}

impl Cell {
    pub fn all(rows: &[Row]) -> Vec<Self> {
        fn walk(row: usize, path: Vec<String>, value: &Value, found: &mut Vec<Cell>) {
            match value {
                Value::Object(members) if !members.contains_key("hex") => {
                    members.iter().for_each(|(key, own)| {
                        walk(row, [&path[..], std::slice::from_ref(key)].concat(), own, found)
                    });
                }
                Value::Array(items) => {
                    items.iter().take(1).for_each(|own| walk(row, path.clone(), own, found))
                }
                _ => found.push(Cell { row, path, value: value.clone() }),
            }
        }
        let mut found = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            row.values
                .iter()
                .for_each(|(name, value)| walk(index, vec![name.clone()], value, &mut found));
        }
        found
    }
}

impl Feeder {
    fn home<'a>(&'a mut self, row: &Row, rows: &'a [Row]) -> Option<(Store<'a>, Arc<Table>)> {
        let is_home = |own: &Arc<crate::Survey>| own.database.name == row.database;
        let store = self.store(self.surveys.iter().position(is_home)?, rows)?;
        let table = store.survey.catalog.table(row.schema.as_deref(), &row.table)?;
        Some((store, table))
    }

    /// A row as a draft of the entity that it suits.
    fn reopen(&mut self, row: &Row) -> Option<Draft> {
        let (mut store, table) = self.home(row, &[])?;
        let domain = store.domain(&table);
        let entity = (0..domain.entities.len()).find(|own| domain.admits(&row.values, Some(*own)));
        Some(Draft {
            domain,
            entity,
            record: row.values.clone(),
            pinned: Vec::new(),
            is_old: false,
        })
    }

    /// The rows with this value in a cell; none if they would no longer be valid.
    pub fn with(
        &mut self,
        rows: &[Row],
        cell: &Cell,
        mut value: Value,
        rng: &mut Rng,
    ) -> Option<Vec<Row>> {
        defuse(&mut value);
        let mut draft = self.reopen(&rows[cell.row])?;
        draft.pinned = draft
            .record
            .keys()
            .filter(|own| draft.domain.is_key(own))
            .map(|own| vec![own.clone()])
            .collect();
        draft.set(&cell.path, value, true);
        draft.pass_checks(rng);
        self.replace(rows, cell.row, draft.clone())
            .filter(|_| draft.domain.admits(&draft.record, draft.entity))
    }

    /// None unless the changed row keeps its key, its parents and its children.
    fn replace(&mut self, rows: &[Row], index: usize, draft: Draft) -> Option<Vec<Row>> {
        let (old, new) = (&rows[index].values, &draft.record);
        let others = [&rows[..index], &rows[index + 1..]].concat();
        let (store, table) = self.home(&rows[index], &others)?;
        let catalog = &store.survey.catalog;
        let is_changed = |name: &String| old.get(name) != new.get(name);
        let inward =
            catalog.tables.iter().flat_map(|own| &own.references).filter(|own| own.is_to(&table));
        let earlier = Store { rows: &rows[..index], ..store };
        let has_parents = table
            .references
            .iter()
            .filter(|own| own.columns.iter().any(is_changed))
            .all(|reference| {
                let parents =
                    catalog.parent(reference).map(|own| earlier.existing(&own)).unwrap_or_default();
                reference.columns.iter().any(|own| new.get(own).is_none_or(Value::is_null))
                    || parents.iter().any(|parent| refers(new, reference, parent))
            });
        let is_unique = !Store { rows: &others, ..earlier }
            .existing(&table)
            .iter()
            .any(|own| draft.domain.clash(own, new));
        let keeps_keys = !inward.flat_map(|own| &own.to).chain(&table.key).any(is_changed);
        let mut changed = rows.to_vec();
        changed[index].values = new.clone();
        (old != new && has_parents && is_unique && keeps_keys).then_some(changed)
    }

    /// One change: a cell gets another value or none, or a row gets a sibling.
    pub fn vary(&mut self, rows: &[Row], focus: f64, rng: &mut Rng) -> Option<Vec<Row>> {
        let cells = Cell::all(rows);
        (0..8).find_map(|_| {
            let cell = cells.choose(rng)?;
            let Draft { domain, entity, .. } = self.reopen(&rows[cell.row])?;
            let mut value = cell.value.clone();
            match (rng.random_range(0..10), domain.shape(&cell.path[0], entity)) {
                (0, _) => return self.sibling(rows, cell.row, rng),
                (1, _) => value = Value::Null,
                (2..=6, _) if value.is_boolean() => value = (value == false).into(),
                (2 | 3, _) if !value.is_null() => {
                    value = cell::stepped(
                        &value,
                        *[1.0, -1.0, 30.0, -30.0, 4000.0, -4000.0].choose(rng)?,
                    )
                }
                (4..=6, Some(shape))
                    if !value.is_null()
                        && !domain.is_key(&cell.path[0])
                        && (value.is_number()
                            || domain.table.column(&cell.path[0])?.kind
                                == crate::catalog::Kind::Text) =>
                {
                    domain.shapes.mutate(shape, &mut value, focus, rng);
                }
                _ => {
                    value = crate::pattern::follow(&domain.draft(entity, rng), &cell.path)?.clone()
                }
            }
            self.with(rows, cell, value, rng)
        })
    }

    /// Up to `most` variants, each with a value in one cell that is valid and that code tends to forget.
    pub fn edges(&mut self, rows: &[Row], most: usize, rng: &mut Rng) -> Vec<Vec<Row>> {
        let cells = Cell::all(rows);
        let mut changes = Vec::new();
        for cell in &cells {
            let own: &[Value] = match cell.value {
                Value::Number(_) => &[0.into(), (-1).into(), i32::MAX.into()],
                Value::String(_) => &["".into()],
                Value::Bool(truth) => &[(!truth).into()],
                _ => &[],
            };
            changes.extend(own.iter().cloned().chain([Value::Null]).map(|value| (cell, value)));
        }
        changes.shuffle(rng);
        changes
            .into_iter()
            .filter_map(|(cell, value)| self.with(rows, cell, value, rng))
            .take(most)
            .collect()
    }

    /// Adds a row that has most of another's values, so that the same query may find both.
    fn sibling(&mut self, rows: &[Row], index: usize, rng: &mut Rng) -> Option<Vec<Row>> {
        let old = self.reopen(&rows[index])?;
        let (mut store, table) = self.home(&rows[index], rows)?;
        let mut draft = Draft::new(old.domain.clone(), old.entity, rng);
        let distinct = Vec::from_iter(
            table.unique.iter().chain([&table.key]).filter_map(|own| own.choose(rng)),
        );
        for (name, value) in
            old.record.into_iter().filter(|own| !distinct.contains(&&own.0) && rng.random_bool(0.8))
        {
            draft.record.insert(name, value);
        }
        draft.pass_checks(rng);
        let new = store.with_parents(vec![draft], rng)?;
        Some(rows.iter().cloned().chain(new.into_iter().map(|own| store.row(own))).collect())
    }

    /// The rows with one value that the database takes and its entity does not.
    pub fn spoil(&mut self, rows: &[Row], rng: &mut Rng) -> Option<Vec<Row>> {
        let cells = Cell::all(rows);
        (0..16).find_map(|_| {
            let cell = cells.choose(rng)?;
            let mut draft = self.reopen(&rows[cell.row])?;
            let (domain, entity, mut value) = (draft.domain.clone(), draft.entity?, Value::Null);
            if let Some(shape) =
                domain.shape(&cell.path[0], Some(entity)).filter(|_| rng.random_bool(0.6))
            {
                value = cell.value.clone();
                domain.shapes.violate(shape, &mut value, true, rng)?;
            }
            let shown = text::clip(&value.to_string(), 40).to_string();
            draft.set(&cell.path, value, false);
            let loads =
                (0..domain.entities.len()).any(|own| domain.admits(&draft.record, Some(own)));
            if loads || !domain.admits(&draft.record, None) {
                return None;
            }
            let mut changed = self.replace(rows, cell.row, draft)?;
            let (table, class) = (&domain.table.name, &domain.table.mappings[entity].entity);
            let rule = format!(
                "{table}.{} is {shown}, which the database allows and {class} does not",
                cell.path.join(".")
            );
            changed[cell.row].breaks = Some(rule);
            Some(changed)
        })
    }

    /// The rows in tables that `is_read` accepts, with their parents.
    pub fn needed(&mut self, rows: &[Row], is_read: impl Fn(&Table) -> bool) -> Vec<Row> {
        let tables = Vec::from_iter(rows.iter().map(|row| Some(self.home(row, &[])?.1)));
        let mut kept =
            Vec::from_iter(tables.iter().map(|own| own.as_ref().is_none_or(|own| is_read(own))));
        for child in (0..rows.len()).rev() {
            for reference in tables[child]
                .iter()
                .filter(|_| kept[child])
                .flat_map(|own| &own.references)
                .collect::<Vec<_>>()
            {
                for parent in 0..child {
                    kept[parent] |= tables[parent].as_ref().is_some_and(|own| reference.is_to(own))
                        && refers(&rows[child].values, reference, &rows[parent].values);
                }
            }
        }
        rows.iter().zip(kept).filter(|(_, kept)| *kept).map(|(row, _)| row.clone()).collect()
    }
}
