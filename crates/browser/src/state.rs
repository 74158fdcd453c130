//! What is known about one page, kept up to date by the browser's events.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard};

use shakedown_model::Request;
use tokio::sync::{Notify, Semaphore};
use tokio::time::{Instant, timeout_at};

use crate::network::{Exchange, Network};
use crate::{BrowserError, lock};

/// As many as a browser sends to one host at a time.
const PARALLEL_REQUESTS: usize = 6;
/// Of each kind between two calls of `take`, so that a page that never rests cannot fill the memory.
pub(crate) const MOST_SEEN: usize = 2000;

/// What a page has done, each kind in the order of its start.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    pub exchanges: Vec<Exchange>,
    pub dialogs: Vec<Dialog>,
    /// The names of the files. Nothing is saved; the content is in the exchange.
    pub downloads: Vec<String>,
    /// The URLs that it opened in other windows.
    pub popups: Vec<String>,
    /// The URLs of the WebSockets that it asked for. None is ever connected.
    pub sockets: Vec<String>,
    pub console: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dialog {
    /// `alert`, `confirm`, `prompt` or `beforeunload`.
    pub kind: String,
    pub message: String,
}

/// How a dialog is closed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DialogAnswer {
    Dismiss,
    /// Accepts a prompt with this text.
    Text(String),
}

#[derive(Clone)]
pub(crate) struct Window {
    /// Also the id of its top frame.
    pub target: String,
    pub session: String,
    pub is_loading: bool,
}

/// Where a frame's scripts run.
#[derive(Clone)]
pub(crate) struct Realm {
    pub session: String,
    pub id: i64,
}

/// A request that waits for its answer.
pub(crate) struct Flight {
    /// The path, if it is a call that may be a long poll.
    pub poll: Option<String>,
    pub since: Instant,
}

pub(crate) type Veto = Arc<dyn Fn(&Request) -> bool + Send + Sync>;

#[derive(Default)]
pub(crate) struct State {
    /// The page's own first, then those that it opened.
    pub windows: Vec<Window>,
    /// The target of the window that commands go to, if that is not the first.
    pub chosen: Option<String>,
    /// The ids of the frames that were entered, outermost first.
    pub frames: Vec<String>,
    pub realms: HashMap<String, Realm>,
    /// How many requests have started; each has its number.
    pub started: u64,
    pub flights: HashMap<u64, Flight>,
    pub long_polls: HashSet<String>,
    pub exchanges: BTreeMap<u64, Exchange>,
    /// All but the exchanges.
    pub seen: Seen,
    /// Why the last navigation of a window was not answered.
    pub refusal: Option<String>,
    pub veto: Option<Veto>,
    pub next_answer: Option<DialogAnswer>,
    pub lost: Option<BrowserError>,
}

impl State {
    pub fn window(&self) -> Option<&Window> {
        let chosen = self.windows.iter().find(|own| Some(&own.target) == self.chosen.as_ref());
        chosen.or(self.windows.first())
    }
}

pub(crate) struct Shared {
    pub network: Network,
    pub lanes: Semaphore,
    state: Mutex<State>,
    changed: Notify,
}

impl Shared {
    pub fn new(network: Network) -> Self {
        let lanes = Semaphore::new(PARALLEL_REQUESTS);
        Self { network, lanes, state: Mutex::default(), changed: Notify::new() }
    }

    /// For reading, and for changes that nobody waits for.
    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state());
        self.changed.notify_waiters();
        result
    }

    pub fn lose(&self, why: BrowserError) {
        self.change(|state| {
            state.lost.get_or_insert(why);
        });
    }

    /// Ends when the page is lost.
    pub async fn lost(&self) -> BrowserError {
        self.first(|state| state.lost.clone()).await
    }

    /// Whether the state came to pass a test before the deadline.
    pub async fn reaches(&self, deadline: Instant, test: impl Fn(&State) -> bool) -> bool {
        let reached = self.first(|state| (state.lost.is_some() || test(state)).then_some(()));
        timeout_at(deadline, reached).await.is_ok()
    }

    async fn first<T>(&self, read: impl Fn(&State) -> Option<T>) -> T {
        loop {
            // Made before the look, so that a change between the two still wakes it.
            let changed = pin!(self.changed.notified());
            if let Some(found) = read(&self.state()) {
                return found;
            }
            changed.await;
        }
    }
}
