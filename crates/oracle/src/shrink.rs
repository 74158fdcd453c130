//! Makes a scenario as small as it can be while its last step still shows the same thing.

use serde_json::Value;
use shakedown_model::{Content, Request, Scenario, Slot, Source, Step, Stub, pointer};

/// Every candidate is a copy of the scenario, sent or not. Shrinking ends once so many slots have been copied.
const EFFORT: usize = 400_000;
/// In a scenario with more slots than this, they are not each checked before their groups are tried.
const CHECKED_SINGLY: usize = 300;

/// What the shrinker asks about a candidate.
pub(crate) trait Judge {
    /// Whether it is worth sending. This costs nothing.
    fn allows(&self, from: &Scenario, to: &Scenario) -> bool;
    /// Sends it. None when no more may be sent.
    async fn shows(&mut self, scenario: &Scenario) -> Option<bool>;
}

pub(crate) struct Shrinker<J> {
    pub best: Scenario,
    judge: J,
    /// The number of slots in `best`.
    size: usize,
    /// What is left of [`EFFORT`].
    effort: usize,
    spent: bool,
}

fn size(scenario: &Scenario) -> usize {
    scenario.steps.iter().filter_map(Step::request).map(|request| request.slots().len()).sum()
}

impl<J: Judge> Shrinker<J> {
    pub fn new(scenario: Scenario, judge: J) -> Self {
        Self { size: size(&scenario), best: scenario, judge, effort: EFFORT, spent: false }
    }

    async fn shows(&mut self, candidate: &Scenario) -> bool {
        self.effort = self.effort.saturating_sub(self.size);
        self.spent |= self.effort == 0;
        if self.spent || *candidate == self.best || !self.judge.allows(&self.best, candidate) {
            return false;
        }
        let shows = self.judge.shows(candidate).await;
        self.spent = shows.is_none();
        shows == Some(true)
    }

    async fn attempt(&mut self, candidate: Scenario) -> bool {
        let better = self.shows(&candidate).await;
        if better {
            (self.size, self.best) = (size(&candidate), candidate);
        }
        better
    }

    fn last(&self) -> usize {
        self.best.steps.len().saturating_sub(1)
    }

    /// Drops steps: first all that the last one does not read, then one at a time.
    pub async fn steps(&mut self) {
        let needed = closure(&self.best, |index| index == self.last());
        self.attempt(self.best.retain(|index| needed[index])).await;
        for index in (0..self.last()).rev() {
            self.attempt(without_step(&self.best, index)).await;
        }
    }

    /// Drops rows: first all, then one at a time, children before their parents.
    pub async fn rows(&mut self) {
        self.attempt(Scenario { rows: Vec::new(), ..self.best.clone() }).await;
        for index in (0..self.best.rows.len()).rev() {
            let mut candidate = self.best.clone();
            candidate.rows.remove(index);
            self.attempt(candidate).await;
        }
    }

    /// Takes the last step's stubs back to those of an honest step, as far as they will go.
    pub async fn replies(&mut self, honest: &[Stub]) {
        let last = self.last();
        for (index, stub) in self.best.steps[last].stubs.clone().iter().enumerate() {
            let theirs = honest.iter().find(|own| own.is_like(stub));
            for revert in
                theirs.map(|theirs| crate::replies::reversions(stub, theirs)).unwrap_or_default()
            {
                let mut candidate = self.best.clone();
                revert(&mut candidate.steps[last].stubs[index]);
                self.attempt(candidate).await;
            }
        }
    }

    /// A small id that names nothing now may do so in the next run, so one that never will is tried instead.
    pub async fn unlikely_ids(&mut self) {
        let mut candidate = self.best.clone();
        let Some(step) = candidate.steps.last_mut() else { return };
        let bound: Vec<Slot> = step.bindings.iter().map(|binding| binding.into.clone()).collect();
        for param in step.request_mut().into_iter().flat_map(|request| &mut request.path_params) {
            if matches!(param.value.parse(), Ok(1..100_000))
                && !bound.contains(&Slot::Path(param.name.clone()))
            {
                param.value = "987654".into();
            }
        }
        self.attempt(candidate).await;
    }

    /// Drops parameters and fields, then simplifies the values that are left, the last step's first.
    pub async fn values(&mut self) {
        let read = |best: &Scenario, step: usize| Vec::from_iter(best.needs(step));
        let mut done = 0;
        while let Some(index) = self.last().checked_sub(done) {
            let mut freed = read(&self.best, index);
            self.remove_slots(index).await;
            // A step may have been there only for a field that has now gone.
            freed.retain(|own| !(0..=self.last()).any(|step| read(&self.best, step).contains(own)));
            if !freed.is_empty() {
                self.attempt(self.best.retain(|own| own >= index || !freed.contains(&own))).await;
            }
            done += 1;
        }
        let owner = self
            .best
            .steps
            .first()
            .filter(|_| self.last() > 0 && self.best.accounts.is_empty())
            .and_then(|step| step.user.clone());
        if self.best.accounts.is_empty() {
            // One user throughout; for a single step, nobody.
            let mut alone = self.best.clone();
            alone
                .steps
                .iter_mut()
                .filter(|step| step.user.is_some())
                .for_each(|step| step.user.clone_from(&owner));
            self.attempt(alone).await;
        }
        for index in (0..=self.last()).rev() {
            for slot in self.best.steps[index].request().map(Request::slots).unwrap_or_default() {
                self.simplify(index, &slot).await;
            }
        }
    }

    /// Removes slots in halving groups. Later slots go first, so that array indexes stay true.
    async fn remove_slots(&mut self, index: usize) {
        let mut groups = vec![self.removable(index, None)];
        while let Some(mut group) = groups.pop() {
            if group.is_empty() || self.spent {
                continue;
            }
            if let Some(candidate) = without_slots(&self.best, index, &group)
                && self.attempt(candidate).await
            {
                continue;
            }
            if let [only] = &group[..] {
                groups.push(self.removable(index, Some(only)));
            } else {
                let later = group.split_off(group.len() / 2);
                groups.extend([group, later]);
            }
        }
    }

    /// The outermost slots, below `parent` if one is given, that could each be removed.
    fn removable(&self, index: usize, parent: Option<&Slot>) -> Vec<Slot> {
        let mut found: Vec<Slot> = Vec::new();
        for slot in self.best.steps[index].request().map(Request::slots).unwrap_or_default() {
            let wanted = parent.is_none_or(|parent| *parent != slot && contains(parent, &slot));
            let covered = found.last().is_some_and(|outer| contains(outer, &slot));
            let allowed = || {
                without_slots(&self.best, index, std::slice::from_ref(&slot))
                    .is_some_and(|candidate| self.judge.allows(&self.best, &candidate))
            };
            if wanted && !covered && (self.size > CHECKED_SINGLY || allowed()) {
                found.push(slot);
            }
        }
        found
    }

    async fn simplify(&mut self, index: usize, slot: &Slot) {
        if self.spent || self.best.steps[index].bindings.iter().any(|own| own.into == *slot) {
            return;
        }
        'simpler: while let Some(value) =
            self.best.steps[index].request().and_then(|request| request.get(slot))
        {
            for simpler in simpler_values(&value) {
                let mut candidate = self.best.clone();
                let Some(request) = candidate.steps[index].request_mut() else { return };
                let writes = !request.is_safe();
                request.set(slot, simpler);
                // A simple value may collide with what its own first run created, so a write must show twice.
                if (!writes || self.shows(&candidate).await) && self.attempt(candidate).await {
                    continue 'simpler;
                }
            }
            return;
        }
    }
}

/// The steps that `wanted` picks, and all that they read.
pub(crate) fn closure(scenario: &Scenario, wanted: impl Fn(usize) -> bool) -> Vec<bool> {
    let mut needed: Vec<bool> = (0..scenario.steps.len()).map(wanted).collect();
    for index in (0..needed.len()).rev() {
        if needed[index] {
            scenario.needs(index).for_each(|earlier| needed[earlier] = true);
        }
    }
    needed
}

/// Steps that read what the dropped one sent inherit its source, so a fresh value stays fresh.
fn without_step(scenario: &Scenario, dropped: usize) -> Scenario {
    let mut scenario = scenario.clone();
    let inherited = scenario.steps[dropped].bindings.clone();
    for binding in scenario.steps.iter_mut().flat_map(|step| &mut step.bindings) {
        let reads = |slot: &Slot| matches!(&binding.from, Source::Sent { step, slot: read } if *step == dropped && read == slot);
        if let Some(source) = inherited.iter().find(|own| reads(&own.into)) {
            binding.from = source.from.clone();
        }
    }
    scenario.retain(|index| index != dropped)
}

/// Whether `inner` is `outer` or a part of it.
pub(crate) fn contains(outer: &Slot, inner: &Slot) -> bool {
    match (outer, inner) {
        (Slot::Json(outer), Slot::Json(inner)) => pointer::within(inner, outer),
        _ => outer == inner,
    }
}

/// None if a slot cannot go: the path needs it, another step reads it, or a bound item would move.
pub(crate) fn without_slots(scenario: &Scenario, index: usize, slots: &[Slot]) -> Option<Scenario> {
    let mut candidate = scenario.clone();
    let accounts =
        scenario.accounts.iter().flat_map(|account| [&account.username, &account.password]);
    let sources = scenario
        .steps
        .iter()
        .flat_map(|step| &step.bindings)
        .map(|binding| &binding.from)
        .chain(accounts);
    let read: Vec<&Slot> = sources
        .filter_map(|source| match source {
            Source::Sent { step, slot } if *step == index => Some(slot),
            _ => None,
        })
        .collect();
    let step = &mut candidate.steps[index];
    for slot in slots.iter().rev() {
        step.bindings.retain(|binding| !contains(slot, &binding.into));
        let moves_bound =
            step.bindings.iter().any(|binding| shifts(step.request(), slot, &binding.into));
        if moves_bound
            || read.iter().any(|read| contains(slot, read))
            || !step.request_mut()?.remove(slot)
        {
            return None;
        }
    }
    Some(candidate)
}

/// Whether removing an array's item would renumber another slot.
fn shifts(request: Option<&Request>, removed: &Slot, other: &Slot) -> bool {
    let content = request.and_then(|request| request.body.as_ref()).map(|body| &body.content);
    let (Slot::Json(removed), Slot::Json(other), Some(Content::Json(root))) =
        (removed, other, content)
    else {
        return false;
    };
    let Some((array, key)) = pointer::split_last(removed) else { return false };
    let position = |key: String| key.parse::<usize>().ok();
    root.pointer(array).is_some_and(Value::is_array)
        && pointer::within(other, array)
        && pointer::keys(&other[array.len()..]).next().and_then(position) > position(key)
}

/// Values to try in place of one, the simplest first. Each is strictly smaller, so shrinking ends.
fn simpler_values(value: &Value) -> Vec<Value> {
    match value {
        Value::Number(number) if !matches!(number.as_i64(), Some(-1..=1)) => {
            vec![if number.as_f64().is_some_and(|number| number < 0.0) { -1 } else { 1 }.into()]
        }
        Value::String(text) => {
            let chars: Vec<char> = text.chars().collect();
            let odd = chars.iter().find(|c| !c.is_ascii_alphanumeric());
            if chars.len() <= if odd.is_some() { 1 } else { 12 } {
                return Vec::new();
            }
            let (front, back) = chars.split_at(chars.len() / 2);
            let mut texts = vec![String::from("a")];
            texts.extend(odd.map(char::to_string).filter(|odd| odd != "." && odd != " "));
            texts.extend([front.iter().collect(), back.iter().collect()]);
            texts.into_iter().map(Value::from).collect()
        }
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;
    use serde_json::json;
    use shakedown_model::{Extract, Fresh, Param};

    struct Rule(fn(&Scenario) -> bool);

    impl Judge for Rule {
        fn allows(&self, _: &Scenario, _: &Scenario) -> bool {
            true
        }

        async fn shows(&mut self, scenario: &Scenario) -> Option<bool> {
            Some(self.0(scenario))
        }
    }

    async fn shrink(steps: Vec<Step>, rule: fn(&Scenario) -> bool) -> Vec<Step> {
        let mut shrinker = Shrinker::new(Scenario::of(steps), Rule(rule));
        shrinker.steps().await;
        shrinker.values().await;
        shrinker.best.steps
    }

    fn post(path: &str, body: Value) -> Step {
        Step::send(Request::new("POST", path).with_json(body), Some("al"))
    }

    #[tokio::test]
    async fn only_the_cause_is_left() {
        let mut last = post(
            "/b",
            json!({"x": 5, "list": [{"n": "fine"}, {"n": "long text é here", "m": 2}, {}], "y": 7}),
        );
        last.request_mut().unwrap().query.push(Param::new("page", "2"));
        let holds_accent =
            |scenario: &Scenario| format!("{:?}", scenario.steps.last()).contains('é');
        let steps = shrink(vec![post("/a", json!({})), last], holds_accent).await;
        assert_eq!(
            steps,
            [Step::send(Request::new("POST", "/b").with_json(json!({"list": [{"n": "é"}]})), None)]
        );
    }

    #[tokio::test]
    async fn a_wide_body_shrinks_to_its_cause_or_is_left_after_few_tries() {
        static TRIES: AtomicUsize = AtomicUsize::new(0);
        let wide = || post("/a", (0..2000).map(|nth| (format!("f{nth}"), 5)).collect());
        let has_cause = |scenario: &Scenario| {
            scenario.steps[0].request().unwrap().get(&Slot::Json("/f777".into())).is_some()
        };
        let shrunk = shrink(vec![wide()], has_cause).await;
        assert_eq!(shrunk[0].request(), post("/a", json!({"f777": 1})).request());
        let needs_all = |_: &Scenario| TRIES.fetch_add(1, Ordering::Relaxed) == usize::MAX;
        assert_eq!(shrink(vec![wide()], needs_all).await, [wide()]);
        assert!(TRIES.load(Ordering::Relaxed) <= EFFORT / 2000);
    }

    #[tokio::test]
    async fn bindings_follow_their_steps() {
        let id = Source::Answer { step: 1, take: Extract::Json("/id".into()) };
        let last = post("/c", json!({"ids": [1, 2]})).bind(Slot::Json("/ids/1".into()), id);
        let is_bound = |scenario: &Scenario| {
            scenario.steps.last().is_some_and(|step| !step.bindings.is_empty())
        };
        let steps =
            shrink(vec![post("/a", json!({})), post("/b", json!({})), last], is_bound).await;
        assert_eq!(steps.len(), 2);
        assert_eq!(steps[1].bindings[0].from.step(), Some(0));
        assert!(steps[1].request().unwrap().get(&steps[1].bindings[0].into).is_some());
    }

    #[tokio::test]
    async fn a_step_goes_with_the_field_that_it_served() {
        let id = Source::Answer { step: 0, take: Extract::Json("/id".into()) };
        let last = post("/c", json!({"of": 1})).bind(Slot::Json("/of".into()), id);
        let is_sound = |scenario: &Scenario| {
            scenario.steps.len() == 2 || !format!("{:?}", scenario.steps).contains("\"of\"")
        };
        assert_eq!(shrink(vec![post("/a", json!({})), last], is_sound).await.len(), 1);
    }

    #[test]
    fn a_fresh_value_stays_fresh_when_its_step_goes() {
        let name = Slot::Json("/name".into());
        let first = post("/a", json!({"name": "x"})).bind(name.clone(), Source::Fresh(Fresh::Uuid));
        let again = post("/a", json!({"name": "x"}))
            .bind(name.clone(), Source::Sent { step: 0, slot: name });
        assert_eq!(without_step(&Scenario::of(vec![first.clone(), again]), 0).steps, [first]);
    }
}
