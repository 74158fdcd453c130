//! The agent's own connection to one database.

use shakedown_agent::Connection;
use shakedown_database::restore::Line;
use shakedown_database::{Catalog, Command, Reply};
use shakedown_model::row::Engine;

pub struct Lent<'a> {
    pub connection: &'a mut Connection,
    /// The database's number in that process.
    pub id: usize,
}

impl Lent<'_> {
    /// As the database has it, and with the app's entities.
    pub async fn catalogs(&mut self, engine: Engine) -> Result<[Catalog; 2], String> {
        let answer = self.connection.schema(self.id).await.map_err(|error| error.to_string())?;
        let read = |entities| {
            Catalog::read(engine, answer.clone(), entities).map_err(|error| error.to_string())
        };
        Ok([read(false)?, read(true)?])
    }
}

impl Line for Lent<'_> {
    async fn run(&mut self, commands: &[Command]) -> Result<Vec<Reply>, String> {
        let mut replies = Vec::with_capacity(commands.len());
        for batch in Command::batches(commands) {
            replies.extend(
                self.connection.run(self.id, &batch).await.map_err(|error| error.to_string())?,
            );
        }
        Ok(replies)
    }
}
