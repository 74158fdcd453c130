//! Keeps the steps that belong together, and closes them into test cases.
//!
//! Steps are numbered over the whole recording, and their sources name those numbers until a case is closed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use indexmap::IndexSet;
use shakedown_model::text::clip;
use shakedown_model::{Account, Response, Scenario, Source, Step};

/// In seconds. After this long without a step, a case is closed.
pub(crate) const IDLE: f64 = 1800.0;
const MOST_STEPS: usize = 500;
const MOST_OPEN: usize = 256;
const OPEN_BYTES: usize = 32 << 20;
/// So much of the closed cases is kept, for later ones that need their steps.
const CLOSED_BYTES: usize = 16 << 20;
const MOST_WRITES: usize = 16;

pub(crate) struct Node {
    pub step: Step,
    /// The recording's own name for it.
    pub name: Option<String>,
    pub account: Option<Rc<Account>>,
    /// Steps that must run before it, beside those that it reads.
    pub after: Option<usize>,
    /// An answer that is not JSON, while the case is open.
    pub page: Option<Response>,
    /// Roughly the memory that it takes, without its page.
    pub bytes: usize,
    /// Later steps that changed what it made.
    pub writes: Vec<usize>,
    /// The case that it is or was in, which is known by its first step.
    pub case: usize,
}

struct Open {
    service: usize,
    steps: Vec<usize>,
    last_time: f64,
    bytes: usize,
}

#[derive(Default)]
pub(crate) struct Cases {
    nodes: HashMap<usize, Node>,
    open: HashMap<usize, Open>,
    /// The open cases by their last step.
    by_age: BTreeMap<usize, usize>,
    closed: BTreeSet<usize>,
    open_bytes: usize,
    closed_bytes: usize,
    next: usize,
}

/// Takes a closed case and the index of its service.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(usize, Scenario);

impl Cases {
    /// The number that the next step will have.
    pub fn next(&self) -> usize {
        self.next
    }

    pub fn node(&self, step: usize) -> Option<&Node> {
        self.nodes.get(&step)
    }

    pub fn node_mut(&mut self, step: usize) -> Option<&mut Node> {
        self.nodes.get_mut(&step)
    }

    /// The open case that a step is in.
    pub fn case_of(&self, step: usize) -> Option<usize> {
        self.nodes.get(&step).map(|node| node.case).filter(|case| self.open.contains_key(case))
    }

    /// The steps of an open case, the latest first.
    pub fn latest(&self, case: usize) -> impl Iterator<Item = (usize, &Node)> {
        let steps = self.open.get(&case).into_iter().flat_map(|open| open.steps.iter().rev());
        steps.filter_map(|step| Some((*step, self.nodes.get(step)?)))
    }

    /// Adds a step to an open case or to a new one, and joins to that the open cases of the steps that it reads.
    pub fn add(
        &mut self,
        service: usize,
        case: Option<usize>,
        mut node: Node,
        time: f64,
        writes: bool,
    ) {
        let number = self.next;
        self.next += 1;
        let read: BTreeSet<usize> =
            node.step.bindings.iter().filter_map(|binding| binding.from.step()).collect();
        let (case, mut open) = case
            .and_then(|case| Some((case, self.take(case)?)))
            .unwrap_or((number, Open { service, steps: Vec::new(), last_time: time, bytes: 0 }));
        for step in read {
            let made =
                self.nodes.get_mut(&step).filter(|node| writes && node.writes.len() < MOST_WRITES);
            made.into_iter().for_each(|node| node.writes.push(number));
            let fits = |other: &usize| {
                self.open
                    .get(other)
                    .is_some_and(|other| other.steps.len() + open.steps.len() < MOST_STEPS)
            };
            if let Some(other) = self.case_of(step).filter(fits).and_then(|other| self.take(other))
            {
                for step in &other.steps {
                    self.nodes.entry(*step).and_modify(|node| node.case = case);
                }
                open.steps.extend(other.steps);
                open.steps.sort_unstable();
                open.bytes += other.bytes;
            }
        }
        open.bytes += node.bytes + node.page.as_ref().map_or(0, |page| page.body.len());
        open.steps.push(number);
        open.last_time = time;
        node.case = case;
        self.nodes.insert(number, node);
        self.open_bytes += open.bytes;
        self.by_age.insert(number, case);
        self.open.insert(case, open);
    }

    fn take(&mut self, case: usize) -> Option<Open> {
        let open = self.open.remove(&case)?;
        self.by_age.remove(open.steps.last()?);
        self.open_bytes -= open.bytes;
        Some(open)
    }

    /// Closes the latest case if it is full, and the oldest while they are idle or too many.
    pub fn close_due(&mut self, now: f64, sink: Sink<'_>) {
        if let Some(case) = self.by_age.last_key_value().map(|(_, case)| *case)
            && self.open.get(&case).is_some_and(|open| open.steps.len() >= MOST_STEPS)
        {
            self.close(case, sink);
        }
        while let Some(case) = self.by_age.first_key_value().map(|(_, case)| *case)
            && (self.open.len() > MOST_OPEN
                || self.open_bytes > OPEN_BYTES
                || self.open.get(&case).is_some_and(|open| now - open.last_time > IDLE))
        {
            self.close(case, sink);
        }
        while self.closed_bytes > CLOSED_BYTES
            && let Some(oldest) = self.closed.pop_first()
        {
            self.closed_bytes -= self.nodes.remove(&oldest).map_or(0, |node| node.bytes);
        }
    }

    pub fn close_all(&mut self, sink: Sink<'_>) {
        let cases: BTreeSet<usize> = self.open.keys().copied().collect();
        cases.into_iter().for_each(|case| self.close(case, sink));
        *self = Self::default();
    }

    fn close(&mut self, case: usize, sink: Sink<'_>) {
        let Some(open) = self.take(case) else { return };
        sink(open.service, self.scenario(&open.steps));
        for step in open.steps {
            if let Some(node) = self.nodes.get_mut(&step) {
                node.page = None;
                self.closed_bytes += node.bytes;
                self.closed.insert(step);
            }
        }
    }

    /// The steps, with those of other cases that made or changed what they use.
    fn with_needs(&self, own: &[usize]) -> BTreeMap<usize, &Node> {
        let last = own.last().copied().unwrap_or_default();
        let (mut found, mut wanted) =
            (BTreeMap::new(), std::collections::VecDeque::from(own.to_vec()));
        while let Some(number) = wanted.pop_front().filter(|_| found.len() < 2 * MOST_STEPS) {
            let Some(node) = self.nodes.get(&number) else { continue };
            if found.insert(number, node).is_none() {
                let account =
                    node.account.iter().flat_map(|account| [&account.username, &account.password]);
                let sources = node.step.bindings.iter().map(|binding| &binding.from).chain(account);
                wanted.extend(sources.filter_map(Source::step).chain(node.after));
                if own.binary_search(&number).is_err() {
                    wanted.extend(node.writes.iter().filter(|write| **write < last));
                }
            }
        }
        found
    }

    fn scenario(&self, own: &[usize]) -> Scenario {
        let nodes = self.with_needs(own);
        let numbers: Vec<usize> = nodes.keys().copied().collect();
        let renumber = |source: &mut Source| {
            source
                .step_mut()
                .is_none_or(|step| numbers.binary_search(step).map(|new| *step = new).is_ok())
        };
        let mut scenario = Scenario::default();
        for node in nodes.values() {
            let mut step = node.step.clone();
            step.bindings.retain_mut(|binding| renumber(&mut binding.from));
            if let Some(account) = &node.account
                && !scenario.accounts.iter().any(|known| known.name == account.name)
            {
                let mut account = Account::clone(account);
                if renumber(&mut account.username) && renumber(&mut account.password) {
                    scenario.accounts.push(account);
                } else {
                    (step.user, step.expect) = (None, Vec::new());
                }
            }
            scenario.steps.push(step);
        }
        scenario.name =
            name(&own.iter().filter_map(|step| self.nodes.get(step)).collect::<Vec<_>>());
        scenario
    }
}

/// Such as `alice, bob: POST /orders and 7 more`, after the first write that went through.
fn name(nodes: &[&Node]) -> String {
    let users: IndexSet<&str> = nodes.iter().filter_map(|node| node.step.user.as_deref()).collect();
    let users =
        if users.is_empty() { "anonymous".into() } else { Vec::from_iter(users).join(", ") };
    let rank = |node: &&&Node| {
        let request = node.step.request();
        (
            request.is_none(),
            node.step.user.is_none(),
            request.is_some_and(|request| request.is_safe()),
        )
    };
    let chief = nodes.iter().min_by_key(rank);
    let what = chief.and_then(|node| node.name.as_deref().or(node.step.operation.as_deref()));
    let name = format!("{}: {}", clip(&users, 60), clip(what.unwrap_or("login"), 80));
    match nodes.len() {
        0 | 1 => name,
        count => format!("{name} and {} more", count - 1),
    }
}
