//! The app's databases during a run: what each step writes, the reset before a scenario, and that scenario's rows.
//!
//! Each database has a `keeper`, which reaches it over the `line` that the agent lends. `queries` measures what
//! found nothing, and `custody` has the start and the end of the run, with the `snapshot`.

mod custody;
mod keeper;
mod line;
mod queries;
mod snapshot;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use shakedown_agent::{Connection, Reading};
use shakedown_database::restore::Dirt;
use shakedown_database::{Effect, Survey, Table};
use shakedown_model::row::Engine;
use shakedown_model::text::{clip, inert};
use shakedown_model::{Heuristic, Row};

use self::keeper::Keeper;
use self::line::Lent;
use crate::context::Context;
use crate::{RunnerError, lock};

/// A request that hangs may hold a lock for a while.
const MOST_FAILURES: u32 = 5;

#[derive(Default)]
pub(crate) struct Databases {
    /// Whoever locks this has the agent's line already.
    keepers: tokio::sync::Mutex<Vec<Keeper>>,
    surveys: Mutex<Vec<Arc<Survey>>>,
    isolates: AtomicBool,
    /// Why a database that the app connected to late could not be taken over.
    refusal: Mutex<Option<RunnerError>>,
    is_of_copy: bool,
}

/// What made the app run some statements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    Step {
        distances: bool,
    },
    /// A login or a hook.
    Aside,
}

impl Databases {
    /// Only the search's own tests go to a copy.
    pub fn of_copy() -> Self {
        Self { is_of_copy: true, isolates: true.into(), ..Self::default() }
    }

    pub fn surveys(&self) -> Vec<Arc<Survey>> {
        lock(&self.surveys).clone()
    }

    pub fn isolate(&self, isolates: bool) {
        self.isolates.store(isolates, Relaxed);
    }

    pub fn take_refusal(&self) -> Option<RunnerError> {
        lock(&self.refusal).take()
    }

    /// The next connection to the agent names the databases anew.
    pub async fn disconnect(&self, has_restarted: bool) {
        for keeper in self.keepers.lock().await.iter_mut() {
            keeper.id = None;
            keeper.is_new |= has_restarted && keeper.survey.database.memory;
        }
    }
}

impl Context {
    /// Gives the statements the run's numbers for their databases, and their distances, and notes what they wrote.
    pub async fn digest(
        &self,
        connection: &mut Connection,
        reading: &mut Reading,
        operation: &str,
        cause: Cause,
    ) {
        let databases = &self.inside.databases;
        if let Err(error) = self.meet_databases(connection).await {
            if cause != Cause::Aside {
                self.link.options.events.warn(format!("The run only reads, since {error}"));
            }
            *lock(&databases.refusal) = Some(error);
        }
        let statements = &mut reading.sensed.statements;
        let keepers = &mut *databases.keepers.lock().await;
        statements.retain_mut(|statement| {
            let number = keepers.iter().position(|own| own.id == Some(statement.database));
            number.inspect(|number| statement.database = *number).is_some()
        });
        for (number, keeper) in keepers.iter_mut().enumerate() {
            let Some(id) = keeper.id else { continue };
            let (line, survey) = (&mut Lent { connection, id }, keeper.survey.clone());
            let is_undone = survey.is_writable() && databases.isolates.load(Relaxed);
            let mut aside = Dirt::default();
            let is_clean = keeper.dirt.is_empty();
            if reading.overflow {
                keeper.dirt.note(&Effect::everything(&survey.catalog));
            }
            for statement in statements.iter_mut().filter(|own| own.database == number) {
                statement.engine = survey.database.engine;
                let meaning = survey.meaning(statement);
                statement.is_undone = is_undone && !meaning.effect.tables.is_empty();
                keeper.dirt.note(&meaning.effect);
                match cause {
                    Cause::Aside => aside.note(&meaning.effect),
                    Cause::Step { distances } => {
                        if keeper.queries.note(&meaning, statement, operation, distances)
                            && self.target.agent.uses(Heuristic::QUERIES)
                        {
                            statement.miss = keeper.measure(&meaning, statement, line).await;
                        }
                    }
                }
            }
            if cause == Cause::Aside && is_clean && !keeper.dirt.is_empty() {
                let tables = std::mem::take(&mut keeper.dirt).tables();
                let adopted = keeper.adopt(&tables, line).await;
                self.note_outcome(keeper, adopted);
            } else {
                keeper.has_login_dirt |= survey.is_writable() && !aside.tables().is_empty();
            }
        }
    }

    /// Before a scenario. The error says why it cannot run.
    pub async fn set_up_databases(&self, rows: &[Row]) -> Result<(), String> {
        let databases = &self.inside.databases;
        if rows.is_empty()
            && (!databases.isolates.load(Relaxed) || lock(&databases.surveys).is_empty())
        {
            return Ok(());
        }
        if !self.inside.is_attached() {
            return Err("its database rows need the agent; start the app with `-- java ...`, or pass --agent".into());
        }
        self.drain().await;
        let has_login_dirt = databases.keepers.lock().await.iter().any(|own| own.has_login_dirt);
        if has_login_dirt {
            self.undo_writes().await;
            for member in &self.members {
                member.forget_session();
                // The user's first step says why a login fails.
                let _ = self.session_for_step(member).await;
            }
            self.drain().await;
        }
        self.reset_with(rows).await.map_err(|reason| self.shown(&reason))
    }

    pub async fn undo_writes(&self) {
        // Without rows, nothing can be refused.
        let _ = self.reset_with(&[]).await;
    }

    async fn reset_with(&self, rows: &[Row]) -> Result<(), String> {
        let mut line = self.inside.line.lock().await;
        let keepers = &mut *self.inside.databases.keepers.lock().await;
        let homes = rows.iter().map(|row| home(keepers, row)).collect::<Result<Vec<_>, _>>()?;
        let connection = line.1.as_mut().filter(|_| !self.link.health.is_down());
        let Some(connection) = connection else {
            return if rows.is_empty() {
                Ok(())
            } else {
                Err("the agent that inserts its rows is gone".into())
            };
        };
        let mut outcome = Ok(());
        for (number, keeper) in keepers.iter_mut().enumerate() {
            keeper.has_login_dirt = false;
            let own = homes.iter().zip(rows).filter(|((home, _), _)| *home == number);
            let own = Vec::from_iter(own.map(|((_, table), row)| (table.clone(), row)));
            let is_due = keeper.survey.is_writable() && !(own.is_empty() && keeper.dirt.is_empty());
            let Some(id) = keeper.id.filter(|_| is_due) else { continue };
            let reset = keeper.reset(&own, &mut Lent { connection, id }).await;
            self.note_outcome(keeper, reset.clone().map(drop));
            outcome = outcome.and(if own.is_empty() { Ok(()) } else { reset.flatten() });
        }
        outcome
    }

    /// After the reset hook, which may have written behind the app's back.
    pub async fn adopt_databases(&self) {
        if lock(&self.inside.databases.surveys).is_empty() || self.link.health.is_down() {
            return;
        }
        self.drain().await;
        let Some(connection) = &mut self.inside.line.lock().await.1 else { return };
        for keeper in self.inside.databases.keepers.lock().await.iter_mut() {
            if let Some(id) = keeper.id {
                let adopted = keeper.adopt_all(&mut Lent { connection, id }).await;
                self.note_outcome(keeper, adopted);
            }
        }
    }

    /// A database that keeps failing is only read from then on.
    fn note_outcome(&self, keeper: &mut Keeper, outcome: Result<(), String>) {
        keeper.failures = if outcome.is_ok() { 0 } else { keeper.failures + 1 };
        if let Some(problem) = outcome.err().filter(|_| keeper.failures == MOST_FAILURES) {
            keeper.survey.set_writable(false);
            let error = self.unusable(&keeper.survey.database, &problem);
            self.link
                .options
                .events
                .warn(format!("The run goes on without resets and rows, since it {error}"));
        }
    }

    /// What a database said, fit to show.
    fn shown(&self, text: &str) -> String {
        inert(&clip(&self.link.secrets.redactor().text(text), 400)).into_owned()
    }
}

/// The keeper and the table for a row. A stored row may come from another instance of the app, whose database had
/// another name or even another engine.
fn home(keepers: &[Keeper], row: &Row) -> Result<(usize, Arc<Table>), String> {
    let places = keepers.iter().enumerate().filter_map(|(number, keeper)| {
        let Survey { database, catalog, .. } = &*keeper.survey;
        let is_akin = (database.engine == Engine::Mongodb) == (row.engine == Engine::Mongodb);
        let table = catalog
            .table(row.schema.as_deref(), &row.table)
            .filter(|_| is_akin && keeper.id.is_some())?;
        Some((database.name != row.database, number, table))
    });
    match places.min_by_key(|(is_other, ..)| *is_other) {
        Some((_, number, table)) if keepers[number].survey.is_writable() => Ok((number, table)),
        Some((_, number, _)) => {
            let database = &keepers[number].survey.database;
            Err(format!("it needs rows in {database}; name that in database.writable"))
        }
        None => {
            Err(format!("it needs rows in {}, which none of the app's databases has", row.table))
        }
    }
}
