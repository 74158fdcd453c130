//! A database's tables and the app's entities, as the agent describes them.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use shakedown_model::row::Engine;

#[derive(Debug, Default)]
pub struct Catalog {
    pub engine: Engine,
    /// Parents before their children, where there is no cycle.
    pub tables: Vec<Arc<Table>>,
    pub(crate) sequences: Vec<Name>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Described {
    tables: Vec<Table>,
    sequences: Vec<Name>,
    entities: Vec<Entity>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Name {
    pub schema: Option<String>,
    pub name: String,
}

/// A table or a collection.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Table {
    pub schema: Option<String>,
    pub name: String,
    pub(crate) columns: Vec<Column>,
    pub(crate) key: Vec<String>,
    pub(crate) unique: Vec<Vec<String>>,
    pub(crate) checks: Vec<String>,
    pub(crate) triggers: bool,
    pub(crate) references: Vec<Reference>,
    /// Qualified and quoted.
    #[serde(skip)]
    pub id: String,
    /// A row should suit one of them.
    #[serde(skip)]
    pub(crate) mappings: Vec<Mapping>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Column {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: Kind,
    pub bits: Option<u32>,
    pub unsigned: bool,
    pub length: Option<u64>,
    pub scale: Option<i32>,
    pub values: Vec<Value>,
    pub required: bool,
    pub default: bool,
    pub counter: Option<String>,
    pub computed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Integer,
    Decimal,
    Float,
    Boolean,
    Text,
    Date,
    Time,
    Timestamp,
    Uuid,
    Json,
    Binary,
    Array,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Reference {
    pub columns: Vec<String>,
    pub schema: Option<String>,
    pub table: String,
    pub to: Vec<String>,
    pub cascades: bool,
}

/// What one entity asks of one table.
#[derive(Debug)]
pub(crate) struct Mapping {
    pub entity: String,
    /// By column: whether it needs a value, and a schema for that.
    pub fields: Vec<(String, bool, Value)>,
    /// The schema of a whole document.
    pub document: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entity {
    name: String,
    tables: Vec<String>,
    fields: Vec<Field>,
    schema: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Field {
    tables: Vec<String>,
    columns: Vec<String>,
    required: bool,
    schema: Value,
}

impl Catalog {
    /// From the answer to `schema`.
    pub fn read(engine: Engine, answer: Value, with_entities: bool) -> serde_json::Result<Self> {
        let Described { mut tables, sequences, entities } = serde_json::from_value(answer)?;
        for entity in entities.into_iter().filter(|_| with_entities) {
            if engine == Engine::Mongodb && first_of(&tables, &entity.tables).is_none() {
                let name = entity.tables.first().cloned();
                tables.extend(name.map(|name| Table { name, ..Table::default() }));
            }
            entity.map_onto(&mut tables);
        }
        let tables = parents_first(tables).into_iter().map(|table| table.finished(engine));
        Ok(Self { engine, tables: tables.collect(), sequences })
    }

    /// SQL names match whatever their case. A MongoDB collection exists as soon as it is named.
    pub fn table(&self, schema: Option<&str>, name: &str) -> Option<Arc<Table>> {
        let exact = self.tables.iter().filter(|table| table.name == name);
        if self.engine == Engine::Mongodb {
            let new = || Table { name: name.into(), ..Table::default() }.finished(self.engine);
            return exact.into_iter().next().cloned().or_else(|| Some(new()));
        }
        let like = self.tables.iter().filter(|table| table.name.eq_ignore_ascii_case(name));
        let wanted = schema.unwrap_or("public");
        let is_elsewhere = |table: &&Arc<Table>| {
            table.schema.as_ref().is_some_and(|own| !own.eq_ignore_ascii_case(wanted))
        };
        exact.chain(like).min_by_key(is_elsewhere).cloned()
    }

    pub(crate) fn parent(&self, reference: &Reference) -> Option<Arc<Table>> {
        self.table(reference.schema.as_deref(), &reference.table)
    }

    /// These tables and, transitively, those with a reference to them that `follows` accepts.
    pub(crate) fn with_referrers(
        &self,
        mut tables: Vec<Arc<Table>>,
        follows: impl Fn(&Reference) -> bool,
    ) -> Vec<Arc<Table>> {
        let mut done = 0;
        while let Some(parent) = tables.get(done).cloned() {
            for child in &self.tables {
                let refers = child.references.iter().any(|own| own.is_to(&parent) && follows(own));
                if refers && tables.iter().all(|known| known.id != child.id) {
                    tables.push(child.clone());
                }
            }
            done += 1;
        }
        tables
    }
}

impl Table {
    pub(crate) fn column(&self, name: &str) -> Option<&Column> {
        let exact = self.columns.iter().find(|column| column.name == name);
        exact.or_else(|| self.columns.iter().find(|own| own.name.eq_ignore_ascii_case(name)))
    }

    pub(crate) fn writable(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(|column| !column.computed)
    }

    pub(crate) fn needs_overriding(&self) -> bool {
        self.columns.iter().any(|column| column.counter.as_deref() == Some("always"))
    }

    /// The key, if it is one integer.
    pub(crate) fn serial(&self) -> Option<&Column> {
        let [only] = &self.key[..] else { return None };
        self.column(only).filter(|column| column.kind == Kind::Integer)
    }

    fn finished(mut self, engine: Engine) -> Arc<Self> {
        self.id = engine.qualify(self.schema.as_deref(), &self.name);
        if engine == Engine::Mongodb {
            self.key = vec!["_id".into()];
        }
        self.into()
    }
}

impl Reference {
    pub fn is_to(&self, table: &Table) -> bool {
        self.table == table.name && (self.schema.is_none() || self.schema == table.schema)
    }
}

impl Entity {
    fn map_onto(self, tables: &mut [Table]) {
        let home = first_of(tables, &self.tables);
        let new = |document| Mapping { entity: self.name.clone(), fields: Vec::new(), document };
        home.into_iter().for_each(|home| tables[home].mappings.push(new(self.schema.clone())));
        for field in &self.fields {
            let Some(index) = first_of(tables, &field.tables).or(home) else { continue };
            let table = &mut tables[index];
            let column = field.columns.iter().find_map(|name| table.column(name));
            let Some(column) = column.map(|column| column.name.clone()) else { continue };
            if table.mappings.last().is_none_or(|last| last.entity != self.name) {
                table.mappings.push(new(Value::Null));
            }
            let rule = (column, field.required, field.schema.clone());
            table.mappings.last_mut().into_iter().for_each(|own| own.fields.push(rule.clone()));
        }
    }
}

fn first_of(tables: &[Table], names: &[String]) -> Option<usize> {
    names.iter().find_map(|name| tables.iter().position(|own| own.name.eq_ignore_ascii_case(name)))
}

fn parents_first(tables: Vec<Table>) -> Vec<Table> {
    fn visit(index: usize, waiting: &mut [Option<Table>], sorted: &mut Vec<Table>) {
        let Some(table) = waiting[index].take() else { return };
        for reference in &table.references {
            let is_parent =
                |own: &Option<Table>| own.as_ref().is_some_and(|own| reference.is_to(own));
            if let Some(parent) = waiting.iter().position(is_parent) {
                visit(parent, waiting, sorted);
            }
        }
        sorted.push(table);
    }
    let (mut waiting, mut sorted) = (Vec::from_iter(tables.into_iter().map(Some)), Vec::new());
    (0..waiting.len()).for_each(|index| visit(index, &mut waiting, &mut sorted));
    sorted
}
