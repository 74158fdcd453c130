//! Reads a database's state, and takes it back there. Whoever calls lends the [`Line`] to the agent.

mod counter;
mod difference;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use shakedown_model::row::Engine;

use self::counter::Counter;
use self::difference::Difference;
use crate::{Catalog, Command, Effect, Reply, Table, Write, cell};

pub const MOST_ROWS: u64 = 2_000_000;
const PASSES: usize = 6;
/// More gaps than this between a table's keys are not worth spelling out.
const MOST_GAPS: usize = 32;
/// The most text of rows that is written anew only for the sake of their order.
const MOST_REORDERED: usize = 16 << 20;

/// Runs commands on one database.
pub trait Line {
    /// One reply for each command, or why there is none.
    fn run(&mut self, commands: &[Command]) -> impl Future<Output = Result<Vec<Reply>, String>>;
}

/// What a database holds. It is stored as the snapshot.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct State {
    /// By their ids.
    tables: IndexMap<String, Arc<Contents>>,
    counters: Vec<Counter>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Contents {
    columns: Vec<String>,
    rows: Box<RawValue>,
    /// A condition that holds of exactly the rows with other keys, if there is a short one.
    #[serde(skip)]
    others: OnceLock<Option<String>>,
}

/// What has been written since the database was last in a known state.
#[derive(Clone, Debug, Default)]
pub struct Dirt {
    tables: IndexMap<String, (Arc<Table>, Write)>,
    sequences: BTreeSet<String>,
}

impl Dirt {
    pub fn note(&mut self, effect: &Effect) {
        for (table, write) in &effect.tables {
            let known =
                &mut self.tables.entry(table.id.clone()).or_insert((table.clone(), *write)).1;
            *known = (*known).max(*write);
        }
        self.sequences.extend(effect.sequences.iter().cloned());
    }

    pub fn is_empty(&self) -> bool {
        self.tables.is_empty() && self.sequences.is_empty()
    }

    pub fn has(&self, table: &Table) -> bool {
        self.tables.contains_key(&table.id)
    }

    pub fn tables(&self) -> Vec<Arc<Table>> {
        self.tables.values().map(|(table, _)| table.clone()).collect()
    }
}

/// The replies, unless a command failed.
async fn checked(line: &mut impl Line, commands: &[Command]) -> Result<Vec<Reply>, String> {
    let replies = line.run(commands).await?;
    first_failure(commands, &replies).map_or(Ok(replies), Err)
}

pub fn first_failure(commands: &[Command], replies: &[Reply]) -> Option<String> {
    commands.iter().zip(replies).find_map(|(command, reply)| command.failure(reply))
}

/// Settings for the agent's connection: commits need not wait for the disk, and nothing waits long for a lock.
pub fn settings(engine: Engine) -> Vec<Command> {
    let texts: &[&str] = match engine {
        Engine::Postgresql => &["SET synchronous_commit = off", "SET lock_timeout = 3000"],
        Engine::Mysql => &[
            "SET lock_wait_timeout = 3, innodb_lock_wait_timeout = 3",
            "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES'",
        ],
        _ => &[],
    };
    texts.iter().copied().map(Command::optional).collect()
}

fn columns(table: &Table) -> Vec<String> {
    table.writable().map(|column| column.name.clone()).collect()
}

impl Contents {
    fn values(&self) -> Vec<Value> {
        serde_json::from_str(self.rows.get()).unwrap_or_default()
    }

    fn others(&self, engine: Engine, table: &Table) -> Option<&str> {
        let spell = || {
            let name = &table.serial()?.name;
            let place = self.columns.iter().position(|own| own == name)?;
            let rows: Vec<Vec<&RawValue>> = serde_json::from_str(self.rows.get()).ok()?;
            let keys = rows.iter().map(|row| row.get(place)?.get().parse::<i64>().ok());
            let (keys, name) =
                (Vec::from_iter(keys.collect::<Option<BTreeSet<_>>>()?), engine.quote(name));
            let gaps = keys.windows(2).filter(|pair| pair[0] + 1 < pair[1]);
            let gaps = Vec::from_iter(
                gaps.map(|pair| format!("{name} BETWEEN {} AND {}", pair[0] + 1, pair[1] - 1)),
            );
            let ends =
                [format!("{name} < {}", keys.first()?), format!("{name} > {}", keys.last()?)];
            (gaps.len() <= MOST_GAPS).then(|| [&ends[..], &gaps].concat().join(" OR "))
        };
        self.others.get_or_init(spell).as_deref()
    }
}

impl State {
    pub async fn read(catalog: &Catalog, line: &mut impl Line) -> Result<Self, String> {
        let count = |table: &Arc<Table>| match catalog.engine {
            Engine::Mongodb => Command::mongo(json!({"count": table.name})),
            _ => Command::sql(format!("SELECT COUNT(*) FROM {}", table.id)),
        };
        let counts = checked(line, &Vec::from_iter(catalog.tables.iter().map(count))).await?;
        let size =
            |own: &Reply| cell::number(own.values().first().map_or(&own.reply["n"], |row| &row[0]));
        if counts.iter().filter_map(size).sum::<f64>() > MOST_ROWS as f64 {
            return Err(format!(
                "it has more than {MOST_ROWS} rows, which is too many for a snapshot"
            ));
        }
        let mut state = Self::default();
        state.adopt(catalog, &catalog.tables, line).await?;
        Ok(state)
    }

    /// Takes these tables and all counters as they are now.
    pub async fn adopt(
        &mut self,
        catalog: &Catalog,
        tables: &[Arc<Table>],
        line: &mut impl Line,
    ) -> Result<(), String> {
        for table in tables {
            let reply = checked(line, &[Command::read(catalog.engine, table, None)]).await?.pop();
            let rows = reply.and_then(|reply| reply.rows).ok_or("the agent gave no rows")?;
            if catalog.engine != Engine::Mongodb && rows.get().contains("{\"unknown\"") {
                return Err(format!(
                    "{} holds a value that could not be written back exactly",
                    table.id
                ));
            }
            let contents = Contents { columns: columns(table), rows, others: OnceLock::new() };
            self.tables.insert(table.id.clone(), contents.into());
        }
        self.counters = counter::read(&checked(line, &counter::queries(catalog)).await?);
        Ok(())
    }

    /// A table that is no longer what the state knows it as.
    pub fn misfit(&self, catalog: &Catalog) -> Option<&str> {
        let is_known = |id: &String, contents: &Contents| {
            catalog.tables.iter().any(|table| table.id == *id && columns(table) == contents.columns)
        };
        let found = self.tables.iter().find(|(id, contents)| !is_known(id, contents));
        found.map(|(id, _)| id.as_str()).filter(|_| catalog.engine != Engine::Mongodb)
    }

    /// Undoes what was written, and then runs `next`, which writes to the tables beside it, and gives its replies.
    /// Mostly that takes one exchange.
    pub async fn reset(
        &self,
        catalog: &Catalog,
        dirt: &Dirt,
        (next, written): (&[Command], &[Arc<Table>]),
        line: &mut impl Line,
    ) -> Result<Vec<Reply>, String> {
        let is_used = |own: &&Counter| match own.column {
            Some(_) => dirt.tables.values().any(|(table, _)| table.name == own.name),
            // The app may hold a block of such a sequence, and would take the next block for an earlier one.
            None if own.step.abs() > 1 => false,
            None => {
                dirt.sequences.contains(&own.name)
                    || (catalog.engine == Engine::Postgresql && !dirt.tables.is_empty())
            }
        };
        let counters =
            counter::restore(catalog.engine, &Vec::from_iter(self.counters.iter().filter(is_used)));
        let mut commands = self.plan(catalog, dirt, true, line).await?;
        commands.extend(counters.iter().cloned());
        let own = commands.len();
        commands.extend(next.iter().cloned());
        let mut replies = line.run(&commands).await?;
        if first_failure(&commands[..own], &replies).is_none() {
            return Ok(replies.split_off(own.min(replies.len())));
        }
        let tables = catalog.with_referrers([dirt.tables(), written.to_vec()].concat(), |_| true);
        self.insist(catalog, tables, line).await?;
        line.run(&counters).await?;
        line.run(next).await
    }

    /// Compares every table and counter, and puts back what differs.
    pub async fn restore(&self, catalog: &Catalog, line: &mut impl Line) -> Result<(), String> {
        let engine = catalog.engine;
        self.insist(catalog, catalog.tables.clone(), line).await?;
        if engine == Engine::Postgresql {
            self.reorder(catalog, line).await?;
        }
        let queries = counter::queries(catalog);
        let moved = |now: Vec<Counter>| {
            Vec::from_iter(self.counters.iter().filter(|own| !now.contains(own)))
        };
        let commands = counter::restore(engine, &moved(counter::read(&line.run(&queries).await?)));
        let error = line.run(&commands).await?.into_iter().find_map(|reply| reply.error);
        match moved(counter::read(&line.run(&queries).await?)).first() {
            Some(own) => Err(format!(
                "the counter of {} stays ahead: {}",
                own.name,
                error.unwrap_or_default()
            )),
            None => Ok(()),
        }
    }

    /// Drops the MongoDB collections that were not there.
    pub fn drops(&self, catalog: &Catalog) -> Vec<Command> {
        let new = catalog.tables.iter().filter(|table| {
            catalog.engine == Engine::Mongodb && !self.tables.contains_key(&table.id)
        });
        new.map(|table| Command {
            is_optional: true,
            ..Command::mongo(json!({"drop": table.name}))
        })
        .collect()
    }

    /// Repeats until nothing differs. After a failure, foreign keys are suspended where the user may do that.
    async fn insist(
        &self,
        catalog: &Catalog,
        tables: Vec<Arc<Table>>,
        line: &mut impl Line,
    ) -> Result<(), String> {
        let (mut dirt, mut failure) = (Dirt::default(), None);
        dirt.note(&Effect {
            tables: tables.into_iter().map(|own| (own, Write::Changed)).collect(),
            sequences: Vec::new(),
        });
        for _ in 0..PASSES {
            let mut commands = self.plan(catalog, &dirt, false, line).await?;
            if commands.is_empty() {
                return Ok(());
            }
            let switch = match catalog.engine {
                Engine::H2 => Some(("SET REFERENTIAL_INTEGRITY", "FALSE", "TRUE")),
                Engine::Mysql => Some(("SET FOREIGN_KEY_CHECKS =", "0", "1")),
                Engine::Postgresql => {
                    Some(("SET session_replication_role =", "replica", "DEFAULT"))
                }
                _ => None,
            };
            let has_triggers = dirt.tables.values().any(|(table, _)| table.triggers);
            if let Some((setting, off, on)) = switch.filter(|_| failure.is_some() || has_triggers) {
                commands.insert(0, Command::optional(format!("{setting} {off}")));
                commands.push(Command::optional(format!("{setting} {on}")));
            }
            failure = first_failure(&commands, &line.run(&commands).await?).or(failure);
        }
        Err(failure
            .unwrap_or_else(|| "its rows keep changing, as by a trigger or another client".into()))
    }

    /// `trusts` allows deleting without a look at what is there.
    async fn plan(
        &self,
        catalog: &Catalog,
        dirt: &Dirt,
        trusts: bool,
        line: &mut impl Line,
    ) -> Result<Vec<Command>, String> {
        let engine = catalog.engine;
        let mut written = Vec::from_iter(dirt.tables.values());
        written.sort_by_key(|(table, _)| catalog.tables.iter().position(|own| own.id == table.id));
        // An SQL table that the state does not know was made later, by a migration.
        written
            .retain(|(table, _)| engine == Engine::Mongodb || self.tables.contains_key(&table.id));
        let blind = |(table, write): &(Arc<Table>, Write)| match self.tables.get(&table.id) {
            _ if !trusts => None,
            Some(old) if old.rows.get() != "[]" => {
                let others = old.others(engine, table).filter(|_| *write == Write::Added)?;
                Some(Command::sql(format!("DELETE FROM {} WHERE {others}", table.id)))
            }
            _ => Some(difference::empty(engine, table)),
        };
        let unread = written.iter().filter(|own| blind(own).is_none());
        let mut replies = Vec::new();
        // One answer for all would be too large where everything is compared.
        for some in Vec::from_iter(unread.map(|own| Command::read(engine, &own.0, None)))
            .chunks(if trusts { 64 } else { 1 })
        {
            replies.extend(checked(line, some).await?);
        }
        let mut replies = replies.into_iter();
        let mut differences = Vec::from_iter(written.iter().map(|own| {
            if let Some(command) = blind(own) {
                return Difference { deletions: vec![command], ..Difference::default() };
            }
            let (now, old) = (replies.next().unwrap_or_default(), self.tables.get(&own.0.id));
            if now.rows.as_ref().map(|rows| rows.get()) == old.map(|old| old.rows.get()) {
                return Difference::default();
            }
            Difference::between(
                engine,
                &own.0,
                now.values(),
                old.map(|old| old.values()).unwrap_or_default(),
            )
        }));
        differences.retain(|own| !own.is_empty());
        let mut commands =
            Vec::from_iter(differences.iter_mut().rev().flat_map(|own| own.deletions.drain(..)));
        commands.extend(differences.iter_mut().flat_map(|own| own.insertions.drain(..)));
        commands.extend(differences.into_iter().flat_map(|own| own.updates));
        Ok(commands)
    }

    /// PostgreSQL moves a row that is changed, and a dump would show that.
    async fn reorder(&self, catalog: &Catalog, line: &mut impl Line) -> Result<(), String> {
        let text = |table: &Table| self.tables.get(&table.id).map(|own| own.rows.get());
        let mut moved = Vec::new();
        for table in &catalog.tables {
            let now = checked(line, &[Command::read(catalog.engine, table, None)])
                .await?
                .pop()
                .and_then(|own| own.rows);
            moved.extend(
                (text(table).is_some_and(|old| now.is_some_and(|now| now.get() != old)))
                    .then(|| table.clone()),
            );
        }
        let moved = catalog.with_referrers(moved, |_| true);
        let size = moved
            .iter()
            .map(|table| text(table).filter(|_| !table.triggers).map(str::len))
            .sum::<Option<usize>>();
        if moved.is_empty() || size.is_none_or(|size| size > MOST_REORDERED) {
            return Ok(());
        }
        let names = Vec::from_iter(moved.iter().map(|table| table.id.as_str())).join(", ");
        // If any of it fails, the commit undoes all of it.
        let mut commands = vec![Command::sql("BEGIN"), Command::sql(format!("TRUNCATE {names}"))];
        for table in
            catalog.tables.iter().filter(|table| moved.iter().any(|own| own.id == table.id))
        {
            commands.extend(difference::insert(
                catalog.engine,
                table,
                self.tables[&table.id].values(),
            ));
        }
        commands.push(Command::sql("COMMIT"));
        line.run(&commands).await?;
        self.insist(catalog, moved, line).await
    }
}
