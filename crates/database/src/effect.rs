//! What a statement may have written. This goes by its words, so that it also holds where the parser fails.

use std::sync::Arc;

use shakedown_model::row::Engine;
use shakedown_model::statement::pieces;

use crate::{Catalog, Table};

const HARMLESS: [&str; 14] = [
    "select",
    "with",
    "values",
    "table",
    "show",
    "set",
    "explain",
    "describe",
    "begin",
    "start",
    "commit",
    "rollback",
    "savepoint",
    "release",
];
const CHANGING: [&str; 6] = ["insert", "update", "delete", "merge", "replace", "truncate"];
const MONGO_READS: [&str; 8] = [
    "find",
    "count",
    "distinct",
    "aggregate",
    "getMore",
    "killCursors",
    "listIndexes",
    "collStats",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Write {
    /// The rows that were there are as they were.
    Added,
    Changed,
}

#[derive(Clone, Debug, Default)]
pub struct Effect {
    pub tables: Vec<(Arc<Table>, Write)>,
    /// The names of the sequences that it mentions.
    pub sequences: Vec<String>,
}

impl Effect {
    pub fn everything(catalog: &Catalog) -> Self {
        Self {
            tables: catalog.tables.iter().map(|table| (table.clone(), Write::Changed)).collect(),
            sequences: catalog.sequences.iter().map(|own| own.name.clone()).collect(),
        }
    }

    /// With what cascades and triggers may do besides.
    pub fn on(catalog: &Catalog, tables: Vec<Arc<Table>>, write: Write) -> Self {
        let tables = catalog.with_referrers(tables, |own| own.cascades && write == Write::Changed);
        if tables.iter().any(|table| table.triggers) {
            return Self::everything(catalog);
        }
        Self {
            tables: tables.into_iter().map(|table| (table, write)).collect(),
            sequences: Vec::new(),
        }
    }

    pub(crate) fn of(catalog: &Catalog, text: &str) -> Self {
        if catalog.engine == Engine::Mongodb {
            let (command, name) = text.split_once(' ').unwrap_or_default();
            let table = catalog.table(None, name).filter(|_| !MONGO_READS.contains(&command));
            let write = if command == "insert" { Write::Added } else { Write::Changed };
            return Self::on(catalog, table.into_iter().collect(), write);
        }
        let (words, lower) = (words(text, catalog.engine), text.to_lowercase());
        let has = |word: &str| words.iter().any(|own| own == word);
        let named = |words: &[String]| {
            let is_named = |table: &&Arc<Table>| words.contains(&table.name.to_lowercase());
            Vec::from_iter(catalog.tables.iter().filter(is_named).cloned())
        };
        let sequences = catalog.sequences.iter().map(|own| own.name.clone());
        let sequences = Vec::from_iter(sequences.filter(|own| lower.contains(&own.to_lowercase())));
        let is_write = |pair: &[String]| {
            CHANGING[..4].contains(&pair[1].as_str()) && !["for", "key"].contains(&pair[0].as_str())
        };
        let (tables, write) = match words.first().map_or("", String::as_str) {
            "insert" if !has("conflict") && !has("duplicate") => {
                let target =
                    words.iter().take_while(|own| !["values", "select"].contains(&own.as_str()));
                (named(&Vec::from_iter(target.cloned())), Write::Added)
            }
            "with" if words.windows(2).any(is_write) => (named(&words), Write::Changed),
            "truncate" if has("cascade") => return Self::everything(catalog),
            first if CHANGING.contains(&first) => (named(&words), Write::Changed),
            "call" if !sequences.is_empty() || has("identity") || has("scope_identity") => {
                return Self { tables: Vec::new(), sequences };
            }
            // H2's way to insert and read the new keys at once.
            "select" if has("final") && has("insert") => (named(&words), Write::Changed),
            first if HARMLESS.contains(&first) => return Self { tables: Vec::new(), sequences },
            _ => return Self::everything(catalog),
        };
        if tables.is_empty() {
            // It wrote through a view.
            return Self::everything(catalog);
        }
        let mut effect = Self::on(catalog, tables, write);
        effect.sequences.extend(sequences);
        effect
    }
}

/// The keywords and names, in lower case.
fn words(text: &str, engine: Engine) -> Vec<String> {
    let mut words = Vec::new();
    for (is_code, piece) in pieces(text, engine) {
        if is_code {
            let parts = piece.split(|own: char| !own.is_alphanumeric() && !"_$".contains(own));
            words.extend(parts.filter(|own| !own.is_empty()).map(str::to_lowercase));
        } else if piece.starts_with(['"', '`']) {
            words.push(piece.trim_matches(['"', '`']).to_lowercase());
        }
    }
    words
}
