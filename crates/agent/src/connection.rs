//! One connection to the agent in one process.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use shakedown_model::Heuristic;
use shakedown_model::database::Database;
use shakedown_model::sensed::{Near, Sensed, TargetId, Wish};
use shakedown_model::statement::Statement;
use shakedown_model::text::{clip, inert};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::protocol::{self, Answer, Greeting, Request, Results, VERSION};
use crate::{AgentError, Atlas};

/// `hello` may have to read every class of a large app.
const HELLO_TIME: Duration = Duration::from_secs(120);
const DATABASE_TIME: Duration = Duration::from_secs(180);
const LONGEST_ANSWER: u64 = 512 << 20;
const MOST_TARGETS: usize = 50_000_000;

pub struct Connection {
    stream: BufReader<TcpStream>,
    line: Vec<u8>,
    atlas: Arc<Mutex<Atlas>>,
    /// The atlas's id for each of the process's numbers.
    ids: Vec<Option<TargetId>>,
    /// A request has gone out whose answer was not read, so the next line is not to be trusted.
    is_out_of_step: bool,
    /// The texts of statements, by their ids.
    texts: HashMap<u64, Arc<str>>,
    /// An answer with statements has gone unread.
    has_lost_statements: bool,
    /// The databases that the caller has yet to take from here, each with its number in this process.
    pub databases: Vec<(usize, Database)>,
    /// How long an answer may take.
    pub patience: Duration,
    pub runtime: String,
    pub packages: Vec<String>,
}

/// What to ask after a step.
#[derive(Clone, Copy, Default)]
pub struct Ask<'a> {
    /// The step's operation.
    pub operation: &'a str,
    /// Fill [`Sensed::ran`].
    pub everything: bool,
    /// Fill [`Sensed::last`].
    pub last_line: bool,
    /// Replaces the texts that count as markers.
    pub watch: Option<&'a [String]>,
}

pub struct Reading {
    pub sensed: Sensed,
    /// Work may have outlived the request.
    pub busy: bool,
    /// The app ran out of memory.
    pub exhausted: bool,
    /// The app ran statements that are not listed.
    pub overflow: bool,
}

fn garbled(cause: serde_json::Error) -> AgentError {
    AgentError::Lost(cause.into())
}

impl Connection {
    pub async fn open(
        address: SocketAddr,
        secret: &str,
        without: &[Heuristic],
        mocks: Option<&Value>,
        atlas: Arc<Mutex<Atlas>>,
    ) -> Result<Self, AgentError> {
        let unreachable = |cause| AgentError::Unreachable { address, cause };
        let stream = TcpStream::connect(address).await.map_err(unreachable)?;
        stream.set_nodelay(true).map_err(unreachable)?;
        let (line, ids, runtime, packages) = Default::default();
        let stream = BufReader::new(stream);
        let mut connection = Self {
            stream,
            line,
            atlas,
            ids,
            is_out_of_step: false,
            texts: HashMap::new(),
            has_lost_statements: false,
            databases: Vec::new(),
            patience: HELLO_TIME,
            runtime,
            packages,
        };
        let without = without.iter().map(|own| own.name()).collect();
        let hello = Request::Hello { protocol: VERSION, secret, without, mocks };
        connection.exchange(&hello, HELLO_TIME).await.map_err(|_| AgentError::Stranger(address))?;
        match serde_json::from_slice(&connection.line) {
            Ok(Greeting { protocol: Some(theirs), .. }) if theirs != VERSION => {
                return Err(AgentError::Version { theirs, ours: VERSION });
            }
            Ok(Greeting { error: Some(error), .. }) => {
                return Err(AgentError::Refused(inert(&clip(&error, 200)).into_owned()));
            }
            Ok(Greeting { protocol: Some(_), .. }) => {}
            _ => return Err(AgentError::Stranger(address)),
        }
        let mut answer = connection.answer()?;
        connection.chart(&mut answer);
        for id in answer.startup.iter().filter_map(|number| connection.id(*number)) {
            connection.atlas().cover(id, true);
        }
        (connection.runtime, connection.packages) = (answer.runtime, answer.packages);
        Ok(connection)
    }

    /// What the app did since the last call.
    pub async fn take(&mut self, ask: Ask<'_>) -> Result<Reading, AgentError> {
        let key = (xxhash_rust::xxh3::xxh3_64(ask.operation.as_bytes()) >> 33) as u32;
        let request = Request::Take { key, all: ask.everything, watch: ask.watch };
        self.exchange(&request, self.patience).await.map_err(AgentError::Lost)?;
        let mut answer = self.answer()?;
        self.chart(&mut answer);
        let Answer { thrown, hints, checked, read, parsed, busy, exhausted, .. } = answer;
        let mut sensed = Sensed { thrown, hints, checked, read, parsed, ..Sensed::default() };
        let overflow = std::mem::take(&mut self.has_lost_statements) || answer.overflow;
        sensed.statements = answer.statements.into_iter().map(|own| self.statement(own)).collect();
        let mut atlas = self.atlas();
        for id in answer.covered.iter().filter_map(|number| self.id(*number)) {
            sensed.fresh.extend(atlas.cover(id, false).then_some(id));
            sensed.ran.extend((ask.everything && atlas.is_reported(id)).then_some(id));
        }
        let mut reported = sensed.fresh.iter().filter(|id| atlas.is_reported(**id));
        sensed.first_fresh = reported.find_map(|id| atlas.location(*id));
        let near = |protocol::Near(number, score, had, wanted)| {
            let target = self.id(number).filter(|id| !atlas.is_covered(*id))?;
            let wish = (!wanted.is_null()).then_some(Wish { had, wanted });
            Some(Near { target, score, wish })
        };
        sensed.near = answer.near.into_iter().filter_map(near).collect();
        sensed.has_entered = answer.last.is_some();
        let last = answer.last.filter(|_| ask.last_line);
        sensed.last = last.and_then(|number| atlas.location(self.id(number)?));
        Ok(Reading { sensed, busy, exhausted, overflow })
    }

    /// The caller knows the engine.
    fn statement(&self, own: protocol::Statement) -> Statement {
        let protocol::Statement { db, id, text, values, rows, failed, line, mapped } = own;
        let known = id.and_then(|id| self.texts.get(&id).cloned());
        let line = line.and_then(|line| self.id(line.try_into().ok()?));
        Statement {
            database: db,
            text: known.or(text.map(Arc::from)).unwrap_or_default(),
            rows: rows.and_then(|rows| rows.try_into().ok()),
            location: line.and_then(|line| self.atlas().location(line)),
            values,
            failed,
            mapped,
            ..Statement::default()
        }
    }

    /// A database's tables, and the app's entities.
    pub async fn schema(&mut self, db: usize) -> Result<Value, AgentError> {
        self.exchange(&Request::Schema { db }, DATABASE_TIME).await.map_err(AgentError::Lost)?;
        let answer: Value = serde_json::from_slice(&self.line).map_err(garbled)?;
        match answer["error"].as_str() {
            Some(error) => Err(AgentError::Database(error.into())),
            None => Ok(answer),
        }
    }

    /// Runs statements on the agent's own connection to a database, and gives the result of each.
    pub async fn run<T: DeserializeOwned>(
        &mut self,
        db: usize,
        statements: &[impl Serialize],
    ) -> Result<Vec<T>, AgentError> {
        let raw = serde_json::value::to_raw_value(statements).map_err(garbled)?;
        let request = Request::Run { db, statements: &raw };
        self.exchange(&request, DATABASE_TIME).await.map_err(AgentError::Lost)?;
        match serde_json::from_slice(&self.line).map_err(garbled)? {
            Results { error: None, results } if results.len() == statements.len() => Ok(results),
            Results { error, .. } => {
                Err(AgentError::Database(error.unwrap_or("the app is out of memory".into())))
            }
        }
    }

    /// Ends the work that is still in the app's code.
    pub async fn halt(&mut self) -> Result<(), AgentError> {
        self.exchange(&Request::Halt, self.patience).await.map_err(AgentError::Lost)
    }

    async fn exchange(&mut self, request: &Request<'_>, time: Duration) -> io::Result<()> {
        let talk = async {
            if self.is_out_of_step {
                // The scenario that asked last was cancelled while it waited.
                self.read_line().await?;
                if let Ok(mut answer) = self.answer() {
                    self.chart(&mut answer);
                    self.has_lost_statements |= !answer.statements.is_empty();
                }
            }
            self.line.clear();
            serde_json::to_writer(&mut self.line, request)?;
            self.line.push(b'\n');
            self.stream.get_mut().write_all(&self.line).await?;
            self.line.clear();
            self.is_out_of_step = true;
            self.read_line().await
        };
        tokio::time::timeout(time, talk).await?
    }

    async fn read_line(&mut self) -> io::Result<()> {
        (&mut self.stream).take(LONGEST_ANSWER).read_until(b'\n', &mut self.line).await?;
        self.is_out_of_step = false;
        if self.line.ends_with(b"\n") { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }

    fn answer(&self) -> Result<Answer, AgentError> {
        let answer: Answer = serde_json::from_slice(&self.line).map_err(garbled)?;
        match &answer.error {
            Some(error) => Err(AgentError::Lost(io::Error::other(inert(&clip(error, 200))))),
            None => Ok(answer),
        }
    }

    fn chart(&mut self, answer: &mut Answer) {
        for unit in answer.units.drain(..).filter(|unit| unit.first < MOST_TARGETS) {
            let first = unit.first;
            let ids = self.atlas().describe(unit);
            self.ids.resize(self.ids.len().max(first + ids.len()), None);
            for (slot, id) in self.ids[first..].iter_mut().zip(ids) {
                *slot = TargetId::try_from(id).ok();
            }
        }
        answer.skipped.drain(..).for_each(|skipped| self.atlas().skip(skipped));
        self.databases.extend(answer.databases.drain(..).map(|own| (own.id, own.database)));
        for statement in &mut answer.statements {
            let text = statement.id.and_then(|id| Some((id, statement.text.take()?.into())));
            self.texts.extend(text);
        }
    }

    fn id(&self, number: usize) -> Option<TargetId> {
        *self.ids.get(number)?
    }

    fn atlas(&self) -> MutexGuard<'_, Atlas> {
        self.atlas.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
