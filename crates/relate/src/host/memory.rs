//! What is remembered between cases, so that no request is sent twice for one purpose.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use futures_util::lock::Mutex;
use indexmap::IndexMap;

use super::{Answer, Call, Fault};
use crate::footprint::Family;

/// About the most that a cache keeps; the older half goes when it is full.
const BYTES: usize = 48 << 20;
/// What an entry takes beside the bodies of its answers.
const ENTRY_BYTES: usize = 4 << 10;

/// One value of each type that is asked for.
#[derive(Default)]
pub(crate) struct Slots(RefCell<HashMap<TypeId, Rc<dyn Any>>>);

impl Slots {
    pub fn get<T: Default + 'static>(&self) -> Rc<RefCell<T>> {
        let mut slots = self.0.borrow_mut();
        let slot =
            slots.entry(TypeId::of::<T>()).or_insert_with(|| Rc::new(RefCell::<T>::default()));
        slot.clone().downcast().unwrap_or_default()
    }
}

type Entry = Rc<Mutex<Option<(u64, Result<Answer, Fault>)>>>;

/// Answers by call, each with its size. Cases that ask at the same moment share one run.
#[derive(Default)]
pub(super) struct Cache {
    entries: RefCell<IndexMap<u64, (Entry, usize)>>,
    bytes: Cell<usize>,
}

impl Cache {
    /// What is kept for this call from this `version` of its data, or else what `run` gives.
    pub async fn get(
        &self,
        call: &Call,
        version: u64,
        run: impl Future<Output = Result<Answer, Fault>>,
    ) -> Result<Answer, Fault> {
        let mut hasher = DefaultHasher::new();
        serde_json::to_string(&call.scenario).unwrap_or_default().hash(&mut hasher);
        let entry = self.entries.borrow_mut().entry(hasher.finish()).or_default().0.clone();
        let mut kept = entry.lock().await;
        if let Some((_, result)) = kept.as_ref().filter(|(own, _)| *own == version) {
            return result.clone();
        }
        let result = run.await;
        // Another case may have more time.
        if !matches!(result, Err(Fault::Error(_) | Fault::Stopped)) {
            *kept = Some((version, result.clone()));
        }
        let steps = result.iter().flat_map(|answer| &answer.run.trace.steps);
        let bodies: usize =
            steps.filter_map(|step| step.response()).map(|own| own.body.len()).sum();
        self.weigh(hasher.finish(), ENTRY_BYTES + bodies);
        result
    }

    fn weigh(&self, key: u64, bytes: usize) {
        let mut entries = self.entries.borrow_mut();
        if let Some((_, size)) = entries.get_mut(&key) {
            self.bytes.update(|all| all + bytes - std::mem::replace(size, bytes));
        }
        if self.bytes.get() > BYTES {
            let half = entries.len().div_ceil(2);
            self.bytes.update(|all| {
                all - entries.drain(..half).map(|(_, (_, size))| size).sum::<usize>()
            });
        }
    }
}

#[derive(Default)]
pub(crate) struct Memory {
    pub(super) sources: Cache,
    pub(super) probes: Cache,
    pub(super) slots: Slots,
    /// When each resource was last written to, on a clock that ticks with every write.
    written: RefCell<HashMap<Family, u64>>,
    clock: Cell<u64>,
}

impl Memory {
    pub fn note_write(&self, family: Family) {
        self.clock.update(|now| now + 1);
        self.written.borrow_mut().insert(family, self.clock.get());
    }

    /// A reset undoes the writes, so what was read after them is stale.
    pub fn note_reset(&self) {
        self.clock.update(|now| now + 1);
        self.written.borrow_mut().values_mut().for_each(|time| *time = self.clock.get());
    }

    /// Changes when the answer to a call may have. A call that writes brings its own data.
    pub(super) fn version(&self, call: &Call) -> u64 {
        if call.writes() {
            return 0;
        }
        let (family, written) = (Family::of(call), self.written.borrow());
        let times = written.iter().filter(|(own, _)| own.meets(&family)).map(|(_, time)| *time);
        times.max().unwrap_or(0)
    }
}
