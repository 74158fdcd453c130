//! The two ends of a run: taking each database over as the agent finds it, and giving it back as it was.

use std::time::Duration;

use shakedown_agent::{Ask, Connection, jvm};
use shakedown_database::{Effect, Survey};
use shakedown_model::database::{Database, Leftover};
use shakedown_model::{Event, Heuristic};

use super::keeper::Keeper;
use super::line::Lent;
use super::snapshot::Snapshot;
use crate::context::Context;
use crate::{RunnerError, lock};

/// A request that was cut off may not have reached the app's own code yet.
const SETTLING: Duration = Duration::from_millis(150);
const ATTEMPTS: usize = 4;

impl Context {
    /// Takes in the databases that the agent has newly named. An error leaves its database read-only.
    pub async fn meet_databases(&self, connection: &mut Connection) -> Result<(), RunnerError> {
        let (keepers, mut met) = (&mut *self.inside.databases.keepers.lock().await, Ok(()));
        for (id, database) in std::mem::take(&mut connection.databases) {
            let line = &mut Lent { connection, id };
            // One in memory may have a new name in each process.
            let is_same = |known: &Database| {
                *known == database
                    || (known.memory && database.memory && known.engine == database.engine)
            };
            match keepers.iter_mut().find(|own| own.id.is_none() && is_same(&own.survey.database)) {
                Some(known) => self.meet_again(known, line).await,
                None => met = met.and(self.meet_new(keepers, database, line).await),
            }
        }
        met
    }

    async fn meet_again(&self, keeper: &mut Keeper, line: &mut Lent<'_>) {
        keeper.id = Some(line.id);
        keeper.dirt.note(&Effect::everything(&keeper.survey.catalog));
        if keeper.is_new {
            let adopted = keeper.adopt_all(line).await;
            self.note_outcome(keeper, adopted);
        }
    }

    async fn meet_new(
        &self,
        keepers: &mut Vec<Keeper>,
        database: Database,
        line: &mut Lent<'_>,
    ) -> Result<(), RunnerError> {
        let agent = &self.target.agent;
        let catalogs = line.catalogs(database.engine).await;
        let unread = catalogs.as_ref().err().cloned();
        let [bare, mapped] = catalogs.unwrap_or_default();
        let mut catalog = if agent.uses(Heuristic::ENTITIES) { mapped } else { bare };
        catalog.engine = database.engine;
        let keeper = keepers.push_mut(Keeper::new(Survey::new(database.clone(), catalog)));
        keeper.id = Some(line.id);
        lock(&self.inside.databases.surveys).push(keeper.survey.clone());
        let may_write = agent.permit.allows(&database) && agent.uses(Heuristic::RESETS);
        let taken = match unread {
            Some(problem) => {
                Err(self.unusable(&database, &format!("its schema cannot be read ({problem})")))
            }
            None if may_write => self.take_database(keeper, line).await,
            None => Ok(()),
        };
        keeper.sample(&keeper.survey.catalog.tables, line).await;
        // Only of a database that the user named do they count on getting it back.
        match taken {
            Err(error) if database.memory || !may_write => {
                self.link.options.events.warn(error.to_string())
            }
            other => other?,
        }
        Ok(())
    }

    async fn take_database(
        &self,
        keeper: &mut Keeper,
        line: &mut Lent<'_>,
    ) -> Result<(), RunnerError> {
        let (database, leftover) =
            (keeper.survey.database.clone(), self.target.agent.permit.snapshot);
        let claim = || Snapshot::claim(&jvm::home().join("snapshots"), &database);
        let snapshot = (!database.memory)
            .then(claim)
            .transpose()
            .map_err(|own| self.unusable(&database, &own))?;
        let left = snapshot.as_ref().filter(|own| own.exists()).map(|own| own.file.clone());
        if let Some(file) = left.clone().filter(|_| leftover.is_none()) {
            return Err(RunnerError::Leftover { database: database.to_string(), file });
        }
        keeper
            .take_over(line, snapshot, leftover)
            .await
            .map_err(|own| self.unusable(&database, &own))?;
        if left.is_some() && leftover == Some(Leftover::Restore) {
            self.link
                .options
                .events
                .warn(format!("Restored {database} from the snapshot of an earlier run"));
        }
        Ok(())
    }

    pub(super) fn unusable(&self, database: &Database, problem: &str) -> RunnerError {
        RunnerError::Database { database: database.to_string(), problem: self.shown(problem) }
    }

    /// The entries of `database.writable` that name none of the databases so far.
    fn unmet_names(&self) -> Vec<&str> {
        let (agent, surveys) = (&self.target.agent, self.inside.databases.surveys());
        let names = agent.permit.writable.iter().map(String::as_str);
        let is_unmet = |name: &&str| !surveys.iter().any(|own| own.database.is_named(name));
        names
            .filter(|_| self.inside.is_attached() && agent.uses(Heuristic::DATABASE))
            .filter(is_unmet)
            .collect()
    }

    pub fn lacks_named_database(&self) -> bool {
        !self.unmet_names().is_empty()
    }

    /// Puts back every database that outlives the run, and reports on all.
    pub async fn give_databases_back(&self) {
        let (databases, events) = (&self.inside.databases, &self.link.options.events);
        let mut line = self.inside.line.lock().await;
        let keepers = std::mem::take(&mut *databases.keepers.lock().await);
        for keeper in keepers.iter().filter(|own| own.has_origin()) {
            let database = &keeper.survey.database;
            if database.memory && self.link.app.is_ours() {
                continue;
            }
            match (self.give_back(keeper, &mut line.1).await, &keeper.snapshot) {
                (Ok(()), snapshot) => snapshot.iter().for_each(Snapshot::delete),
                (Err(problem), Some(snapshot)) => events.warn(format!(
                    "Could not put {database} back: {}. Its snapshot stays in {}; run again with `--snapshot restore`",
                    self.shown(&problem),
                    snapshot.file.display()
                )),
                (Err(problem), None) => events.warn(format!("Could not put {database} back: {}", self.shown(&problem))),
            }
        }
        if !databases.is_of_copy && !keepers.is_empty() {
            let known = Vec::from_iter(keepers.iter().map(|own| own.survey.database.to_string()))
                .join(" and ");
            for name in self.unmet_names() {
                events.warn(format!("database.writable names `{name}`, but the app uses {known}"));
            }
            events.send(Event::Databases(keepers.iter().map(Keeper::usage).collect()));
        }
    }

    /// Repeats until the app has written nothing meanwhile.
    async fn give_back(
        &self,
        keeper: &Keeper,
        connection: &mut Option<Connection>,
    ) -> Result<(), String> {
        let (mut id, mut problem) = (keeper.id, "the app keeps writing to it".to_owned());
        if self.link.options.stop.is_stopped() {
            tokio::time::sleep(SETTLING).await;
        }
        for _ in 0..ATTEMPTS {
            if connection.is_none() {
                *connection = self.connect().await.ok().flatten();
                let named = connection.iter().flat_map(|own| &own.databases);
                id = named.into_iter().find(|own| own.1 == keeper.survey.database).map(|own| own.0);
            }
            let (open, id) = connection
                .as_mut()
                .zip(id)
                .ok_or("the app, through which it is reached, is gone")?;
            if open.halt().await.and(open.take(Ask::default()).await).is_err() {
                *connection = None;
                continue;
            }
            let restored = keeper.give_back(&mut Lent { connection: open, id }).await;
            let since = open
                .take(Ask::default())
                .await
                .map(|own| own.sensed.statements)
                .unwrap_or_default();
            let is_quiet = since.iter().all(|own| {
                own.database != id || keeper.survey.meaning(own).effect.tables.is_empty()
            });
            match restored {
                Ok(()) if is_quiet => return Ok(()),
                Ok(()) => {}
                Err(own) => problem = own,
            }
        }
        Err(problem)
    }
}
