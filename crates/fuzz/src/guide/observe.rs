//! Learning from what the agent saw during one call.

use std::cell::OnceCell;
use std::rc::Rc;

use serde_json::Value;
use shakedown_model::Trace;
use shakedown_model::coverage::{Gap, GapKind};
use shakedown_model::sensed::{
    Checked, DECOY_HEADER, DECOY_MEMBER, DECOY_QUERY, Sensed, Wish, marker_number,
};

use super::gene::genes;
use super::goals::{Key, Member, Rank};
use super::taint::Lesson;
use super::undeclared::Found;
use super::{Aim, Guide, MOST_QUEUED, rules};
use crate::build::Builder;
use crate::chance::{Chance, glide};
use crate::genome::{Call, Extra, Test};
use crate::surface::Surface;
use crate::targets;

/// After so many improvements of a goal, copying has had its chance there.
const COPIED_IMPROVEMENTS: u32 = 24;
const MOST_GAPS: usize = 2000;

/// One call of a test that has run.
pub(super) struct Seen<'a> {
    pub surface: &'a Surface,
    pub test: &'a Test,
    pub trace: &'a Trace,
    pub index: usize,
    individual: OnceCell<Rc<Test>>,
}

impl Seen<'_> {
    pub fn call(&self) -> &Call {
        &self.test.calls[self.index]
    }

    /// The call with what it rests on. It has the fresh values that were really sent, since those are what the
    /// app compared.
    pub fn individual(&self) -> Rc<Test> {
        let build = || {
            let kept = targets::lineage(self.surface, self.test, self.trace, self.index);
            let mut test = self.test.keep(|call| kept[call]);
            let ran = self.trace.steps.iter().zip(&kept).filter(|(_, kept)| **kept);
            for (call, (ran, _)) in test.calls.iter_mut().zip(ran) {
                (call.aim, call.change) = (None, None);
                call.extras.retain(|(extra, _)| !is_decoy(extra));
                for tie in call.ties.clone().into_iter().filter(|tie| tie.origin.is_new()) {
                    let slot = tie.spot.slot(self.surface, call.op, call.media());
                    let sent = slot.and_then(|slot| ran.request.as_ref()?.get(&slot));
                    let own = call
                        .root_mut(tie.spot.root)
                        .and_then(|own| own.pointer_mut(&tie.spot.pointer));
                    if let Some((own, sent)) =
                        own.zip(sent).filter(|(own, sent)| own.is_string() == sent.is_string())
                    {
                        *own = sent;
                    }
                }
            }
            Rc::new(test)
        };
        self.individual.get_or_init(build).clone()
    }
}

fn is_decoy(extra: &Extra) -> bool {
    matches!(extra, Extra::Query(name) | Extra::Header(name) if [DECOY_QUERY, DECOY_HEADER].contains(&name.as_str()))
}

fn is_plausible(surface: &Surface, call: &Call) -> bool {
    let is_plain = |value: &Value| value.as_str().and_then(marker_number).is_none();
    call.raw.is_none()
        && !call.extras.iter().any(|(extra, _)| is_decoy(extra))
        && genes(surface, call).iter().all(|gene| {
            gene.get(call).is_none_or(|value| is_plain(&value) && gene.admits(surface, &value))
        })
}

impl Guide {
    /// Learns from a test that took `cost` average requests, and leaves it as the rest of the search should see it:
    /// without aims, and with a call that got somewhere new counted as honest if a client could have sent it.
    pub fn absorb(&mut self, builder: &mut Builder<'_>, test: &mut Test, trace: &Trace, cost: f64) {
        if let Some(goal) = test.calls.last().and_then(|call| call.aim.as_ref()?.goal) {
            self.goals.charge(goal, cost);
        }
        if !test.rows.is_empty() {
            self.prune(test, trace);
        }
        (0..test.calls.len()).for_each(|index| self.observe(builder, test, trace, index));
        for (call, ran) in test.calls.iter_mut().zip(&trace.steps) {
            let is_new = ran.sensed.as_ref().is_some_and(|sensed| !sensed.fresh.is_empty())
                || builder.experience[call.op].honest.is_none();
            call.honest |= call.aim.take().is_some()
                && is_new
                && ran.succeeded()
                && is_plausible(builder.surface, call);
        }
    }

    fn observe(&mut self, builder: &mut Builder<'_>, test: &Test, trace: &Trace, index: usize) {
        let Some(sensed) = trace.steps[index].sensed.as_deref() else { return };
        let seen =
            Seen { surface: builder.surface, test, trace, index, individual: OnceCell::new() };
        // No gene can express the damage, so nothing can be made from such a call.
        if seen.call().raw.is_some() {
            return;
        }
        let is_first = !std::mem::replace(&mut self.is_scouted[seen.call().op], true);
        if (is_first || !sensed.fresh.is_empty()) && self.unscouted.len() < MOST_QUEUED {
            self.unscouted.push_back(seen.individual());
        }
        if !sensed.fresh.is_empty() {
            self.note_prelude(&seen);
        }
        let mut reached = None;
        let goal = seen.call().aim.as_ref().and_then(|aim| aim.goal);
        for near in &sensed.near {
            let key = Key::Code(near.target);
            let rank = self.offer(builder, &seen, key, near.score, near.wish.as_ref());
            reached = reached.or((goal == Some(key)).then_some(rank));
        }
        for checked in &sensed.checked {
            self.validated(builder, &seen, checked);
        }
        self.credit(&seen, reached);
        self.follow_hints(builder, &seen, sensed);
        self.note_undeclared(builder, &seen, sensed);
        self.note_statements(builder, &seen, sensed);
        self.probe_statements(&seen, sensed);
    }

    pub(super) fn offer(
        &mut self,
        builder: &mut Builder<'_>,
        seen: &Seen<'_>,
        key: Key,
        score: f64,
        wish: Option<&Wish>,
    ) -> Rank {
        let (rank, size) = (Rank::new(score, wish), glide(10.0, 1.0, builder.focus) as usize);
        let is_aimed = seen.call().aim.as_ref().is_some_and(|aim| aim.goal == Some(key));
        let welcome = builder.rng.chance(if is_aimed { 0.5 } else { 0.01 });
        let member = || Member { test: seen.individual(), rank, wish: wish.cloned() };
        if self.goals.offer(key, rank, (size.max(1), welcome), member)
            && wish.is_some()
            && self.goals.get(key).is_some_and(|goal| goal.improvements < COPIED_IMPROVEMENTS)
        {
            self.wishes.insert(key);
        }
        rank
    }

    /// Records whether the changed genes matter to the call's goal, and walks on if its step has shown a slope.
    fn credit(&mut self, seen: &Seen<'_>, reached: Option<Rank>) {
        let Some(aim) = &seen.call().aim else { return };
        let Some(goal) = aim.goal.and_then(|key| self.goals.get(key)) else { return };
        let moved = reached.is_some() && reached != aim.from;
        for gene in &aim.genes {
            goal.impact.entry(*gene).or_default().record(moved);
        }
        let sequels = aim.stride.as_ref().zip(reached).map(|(stride, rank)| stride.sequels(rank));
        let Some(sequels) = sequels.filter(|own| !own.is_empty()) else { return };
        let test = seen.individual();
        let last = test.calls.len() - 1;
        let walks = sequels.into_iter().filter_map(|stride| {
            let mut call = test.calls[last].clone();
            let is_step = stride.take(&mut call);
            is_step.then(|| {
                (last, call, Aim { goal: aim.goal, stride: Some(stride), ..Aim::default() })
            })
        });
        self.queue(seen.surface, &test, walks);
    }

    fn validated(&mut self, builder: &mut Builder<'_>, seen: &Seen<'_>, checked: &Checked) {
        let op = seen.call().op;
        let key = Key::Valid(op, xxhash_rust::xxh3::xxh3_64(checked.name.as_bytes()));
        if checked.valid >= 1.0 {
            self.valid.insert(key);
            return self.goals.close(key);
        }
        let mut is_news = false;
        for rule in &checked.broken {
            is_news |= self.rules[op].learn(rule);
            // The first value to break a rule may have broken the document too.
            if is_news || builder.rng.chance(0.05) {
                self.note_gap(seen, rules::gap(seen.surface, seen.call(), rule));
            }
        }
        let is_open = !self.valid.contains(&key);
        if is_open {
            self.offer(builder, seen, key, checked.valid, None);
        }
        if is_news || (is_open && !checked.broken.is_empty() && builder.rng.chance(0.3)) {
            let test = seen.individual();
            let last = test.calls.len() - 1;
            let mut call = test.calls[last].clone();
            for rule in &checked.broken {
                self.rules[op].mend(builder, &mut self.schemas, &mut call, rule);
            }
            let aim = Aim { goal: Some(key), ..Aim::default() };
            self.queue(seen.surface, &test, [(last, call, aim)].into_iter());
        }
    }

    fn follow_hints(&mut self, builder: &mut Builder<'_>, seen: &Seen<'_>, sensed: &Sensed) {
        let lessons = Vec::from_iter(
            sensed.hints.iter().filter_map(|hint| Some((hint, self.taint.learn(hint)?))),
        );
        for (hint, lesson) in &lessons {
            let test = seen.individual();
            for (index, call) in test.calls.iter().enumerate() {
                let Self { taint, schemas, .. } = self;
                let variants =
                    taint.follow(seen.surface, schemas, call, (hint, lesson), &mut builder.rng);
                if let Lesson::Member(key) = lesson
                    && !variants.is_empty()
                    && key != DECOY_MEMBER
                    && !genes(seen.surface, call).iter().any(|own| {
                        own.is_in_reply() && own.get(call).is_some_and(|own| own == hint.value)
                    })
                    && index + 1 == test.calls.len()
                {
                    self.note_gap(seen, Some((GapKind::Field, key.clone(), String::new())));
                }
                self.queue(
                    seen.surface,
                    &test,
                    variants.into_iter().map(|call| (index, call, Aim::default())),
                );
            }
        }
    }

    fn note_undeclared(&mut self, builder: &mut Builder<'_>, seen: &Seen<'_>, sensed: &Sensed) {
        let (surface, op) = (seen.surface, seen.call().op);
        let known = &mut self.undeclared[op];
        let mut found = Vec::from_iter(
            sensed.read.iter().filter_map(|(lookup, name)| known.read(surface, op, *lookup, name)),
        );
        found.extend(sensed.parsed.iter().flat_map(|parsed| known.parsed(surface, op, parsed)));
        if found.is_empty() {
            return;
        }
        found.into_iter().for_each(|found| self.note_gap(seen, Some(found)));
        let test = seen.individual();
        let last = test.calls.len() - 1;
        let furnished = [1.0, 0.7, 0.4].map(|chance| {
            let mut call = test.calls[last].clone();
            self.furnish(builder, &mut call, chance).then(|| (last, call, Aim::default()))
        });
        self.queue(surface, &test, furnished.into_iter().flatten());
    }

    fn note_gap(&mut self, seen: &Seen<'_>, found: Option<Found>) {
        if let Some((kind, name, detail)) = found.filter(|_| self.gaps.len() < MOST_GAPS) {
            let operation = seen.surface.ops[seen.call().op].name.clone();
            self.gaps.entry(Gap { operation, kind, name, detail }).or_default();
        }
    }
}
