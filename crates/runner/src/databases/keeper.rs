//! One database over a run: the state that it had, the state that scenarios start from, and what is written since.

use std::sync::Arc;

use shakedown_database::restore::{Dirt, Line, settings};
use shakedown_database::{Command, Effect, SAMPLE, State, Survey, Table, Write};
use shakedown_model::Row;
use shakedown_model::database::{Leftover, Usage};

use super::line::Lent;
use super::queries::Queries;
use super::snapshot::Snapshot;

pub struct Keeper {
    /// The database's number in the app's present process, once that has connected to it.
    pub id: Option<usize>,
    pub survey: Arc<Survey>,
    /// What the run leaves behind.
    origin: Option<State>,
    /// The same, with what logins and the reset hook have written.
    baseline: State,
    pub snapshot: Option<Snapshot>,
    pub dirt: Dirt,
    /// A login wrote in the middle of a scenario, so its session may not outlive the reset.
    pub has_login_dirt: bool,
    /// The database went with the app's process.
    pub is_new: bool,
    /// Resets that failed in a row.
    pub failures: u32,
    pub queries: Queries,
    usage: Usage,
}

impl Keeper {
    /// It only reads, until [`Self::take_over`].
    pub fn new(survey: Survey) -> Self {
        let usage = Usage { database: survey.database.clone(), ..Usage::default() };
        let (id, origin, baseline, snapshot, dirt, queries) = Default::default();
        let survey = Arc::new(survey);
        Self {
            id,
            survey,
            origin,
            baseline,
            snapshot,
            dirt,
            has_login_dirt: false,
            is_new: false,
            failures: 0,
            queries,
            usage,
        }
    }

    /// Deals with a killed run's snapshot, and takes this run's.
    pub async fn take_over(
        &mut self,
        line: &mut Lent<'_>,
        snapshot: Option<Snapshot>,
        leftover: Option<Leftover>,
    ) -> Result<(), String> {
        let database = &self.survey.database;
        line.run(&settings(database.engine)).await?;
        if let Some(old) =
            snapshot.as_ref().filter(|own| own.exists() && leftover == Some(Leftover::Restore))
        {
            restore(&old.read()?, &self.survey, line).await?;
        }
        let state = read(&self.survey, line).await?;
        snapshot.iter().try_for_each(|snapshot| snapshot.write(database, &state))?;
        (self.origin, self.baseline, self.snapshot) = (Some(state.clone()), state, snapshot);
        self.usage.writable = true;
        self.survey.set_writable(true);
        Ok(())
    }

    pub async fn sample(&self, tables: &[Arc<Table>], line: &mut Lent<'_>) {
        let engine = self.survey.database.engine;
        let commands =
            Vec::from_iter(tables.iter().map(|table| Command::read(engine, table, Some(SAMPLE))));
        for (table, reply) in tables.iter().zip(line.run(&commands).await.unwrap_or_default()) {
            self.survey.set_sample(table, reply.records());
        }
    }

    /// Makes what these tables hold now the start of later scenarios.
    pub async fn adopt(
        &mut self,
        tables: &[Arc<Table>],
        line: &mut Lent<'_>,
    ) -> Result<(), String> {
        if self.survey.is_writable() {
            self.baseline.adopt(&self.survey.catalog, tables, line).await?;
        }
        self.sample(tables, line).await;
        Ok(())
    }

    pub async fn adopt_all(&mut self, line: &mut Lent<'_>) -> Result<(), String> {
        if self.survey.is_writable() {
            line.run(&settings(self.survey.database.engine)).await?;
            self.baseline = read(&self.survey, line).await?;
        }
        (self.dirt, self.is_new) = Default::default();
        self.sample(&self.survey.catalog.tables, line).await;
        Ok(())
    }

    /// Undoes what was written, and inserts the rows. The inner error says why the database refused one.
    pub async fn reset(
        &mut self,
        rows: &[(Arc<Table>, &Row)],
        line: &mut Lent<'_>,
    ) -> Result<Result<(), String>, String> {
        let catalog = &self.survey.catalog;
        let inserts = Vec::from_iter(
            rows.iter().map(|(table, row)| Command::insert(catalog.engine, table, row)),
        );
        let added = Effect::on(
            catalog,
            rows.iter().map(|(table, _)| table.clone()).collect(),
            Write::Added,
        );
        self.usage.resets += u64::from(!self.dirt.is_empty());
        // Should this be cancelled or fail, everything is still to be undone.
        let dirt = self.dirt.clone();
        self.dirt.note(&added);
        let replies =
            self.baseline.reset(catalog, &dirt, (&inserts, &self.dirt.tables()), line).await?;
        self.dirt = Dirt::default();
        self.dirt.note(&added);
        let refusal = rows.iter().zip(replies).find_map(|((table, _), reply)| {
            Some(format!("the database refused a row of {}: {}", table.name, reply.error?))
        });
        match refusal {
            Some(_) => self.usage.refused += 1,
            None => self.usage.inserted += rows.len() as u64,
        }
        Ok(refusal.map_or(Ok(()), Err))
    }

    pub fn has_origin(&self) -> bool {
        self.origin.is_some()
    }

    pub async fn give_back(&self, line: &mut Lent<'_>) -> Result<(), String> {
        match &self.origin {
            Some(origin) => restore(origin, &self.survey, line).await,
            None => Ok(()),
        }
    }

    pub fn usage(&self) -> Usage {
        self.queries.count(self.usage.clone())
    }
}

async fn read(survey: &Survey, line: &mut Lent<'_>) -> Result<State, String> {
    let [catalog, _] = line.catalogs(survey.database.engine).await?;
    State::read(&catalog, line).await
}

async fn restore(state: &State, survey: &Survey, line: &mut Lent<'_>) -> Result<(), String> {
    line.run(&settings(survey.database.engine)).await?;
    let [catalog, _] = line.catalogs(survey.database.engine).await?;
    if let Some(table) = state.misfit(&catalog) {
        return Err(format!(
            "{table} no longer has the columns of the snapshot; `--snapshot discard` deletes that"
        ));
    }
    state.restore(&catalog, line).await?;
    line.run(&state.drops(&catalog)).await.map(drop)
}
