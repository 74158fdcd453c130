//! One visitor's waiting requests. Kinds take turns, so that a short budget still sees every kind of page.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use crate::hash;
use crate::sampler::Sampler;
use crate::trail::{Job, Phase};

/// On how many pages a form is tried before it counts as failing everywhere.
const TRIES: usize = 3;

#[derive(Default)]
pub(crate) struct Frontier {
    phases: BTreeMap<Phase, Queues>,
    sent: HashSet<u64>,
    /// How often each form was sent, about an own object or not.
    tries: HashMap<(u64, bool), usize>,
    worked: HashSet<(u64, bool)>,
}

#[derive(Default)]
struct Queues {
    jobs: HashMap<u64, VecDeque<Job>>,
    ready: VecDeque<u64>,
    /// Those that the sampler has refused, for now.
    parked: Vec<u64>,
}

impl Frontier {
    pub fn wants_form(&self, form: u64, own: bool, phase: Phase) -> bool {
        let tried_on_own = phase == Phase::DeleteOther && self.worked.contains(&(form, true));
        !tried_on_own
            && !self.worked.contains(&(form, own))
            && self.tries.get(&(form, own)).is_none_or(|tries| *tries < TRIES)
    }

    pub fn form_worked(&mut self, job: &Job) {
        self.worked.extend(job.form.map(|form| (form, job.own)));
    }

    pub fn push(&mut self, job: Job) {
        let queues = self.phases.entry(job.phase).or_default();
        let key = hash(&(&job.kind, job.form, job.own));
        let queue = queues.jobs.entry(key).or_insert_with(|| {
            queues.ready.push_back(key);
            VecDeque::new()
        });
        // The last of a list is the one that the fewest source inputs rest on.
        let goes_first = job.phase == Phase::DeleteOther;
        let limit = if job.form.is_some() { TRIES } else { usize::MAX };
        if goes_first {
            queue.push_front(job)
        } else {
            queue.push_back(job)
        }
        queue.truncate(limit);
    }

    /// Up to `most` jobs that may run side by side; none when the phase is over.
    pub fn take(&mut self, phase: Phase, most: usize, sampler: &mut Sampler) -> Vec<Job> {
        let mut queues = self.phases.remove(&phase).unwrap_or_default();
        let mut batch = self.take_ready(&mut queues, most, sampler);
        if batch.is_empty() {
            queues.ready.extend(queues.parked.drain(..));
            batch = self.take_ready(&mut queues, most, sampler);
        }
        self.phases.insert(phase, queues);
        batch
    }

    fn take_ready(&mut self, queues: &mut Queues, most: usize, sampler: &mut Sampler) -> Vec<Job> {
        let (mut batch, mut waiting) = (Vec::new(), Vec::new());
        while batch.len() < most
            && let Some(key) = queues.ready.pop_front()
        {
            let Some(queue) = queues.jobs.get_mut(&key) else { continue };
            while queue.pop_front_if(|job| !self.is_due(job)).is_some() {}
            let Some(job) = queue.pop_front_if(|job| sampler.wants(&job.kind)) else {
                if queue.is_empty() {
                    queues.jobs.remove(&key);
                } else {
                    queues.parked.push(key);
                }
                continue;
            };
            sampler.begin(&job.kind);
            match job.form {
                Some(form) => {
                    *self.tries.entry((form, job.own)).or_default() += 1;
                    // Its next try waits for the answer to this one.
                    waiting.push(key);
                }
                None => {
                    self.sent.insert(job.key);
                    // Both ends of a list are sampled, since its first items are often alike.
                    if sampler.is_last_chance(&job.kind)
                        && let Some(last) = queue.pop_back()
                    {
                        queue.push_front(last);
                    }
                    queues.ready.push_back(key);
                }
            }
            batch.push(job);
        }
        queues.ready.extend(waiting);
        batch
    }

    fn is_due(&self, job: &Job) -> bool {
        match job.form {
            Some(form) => self.wants_form(form, job.own, job.phase),
            None => !self.sent.contains(&job.key),
        }
    }
}
