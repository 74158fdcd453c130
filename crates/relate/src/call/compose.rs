//! Changes to who sends a call, and calls in a row.

use shakedown_model::{Action, Credentials, Scenario, Source, Step};
use shakedown_oracle::probe::insert_step;

use super::{Call, is_write};
use crate::world::{User, World};

fn sources(step: &mut Step) -> impl Iterator<Item = &mut usize> {
    step.bindings.iter_mut().filter_map(|binding| binding.from.step_mut())
}

/// The name of the account that a step registers.
fn registers(scenario: &Scenario, index: usize) -> Option<&str> {
    let account = scenario.accounts.iter().find(|own| own.username.step() == Some(index));
    account.map(|own| own.name.as_str())
}

fn starts_with_reset(scenario: &Scenario) -> bool {
    scenario.steps.first().is_some_and(|step| matches!(step.action, Action::Reset {}))
}

impl Call {
    pub fn by(&self, world: &World, user: &User) -> Self {
        self.sent_by(world, Some(user))
    }

    pub fn anonymously(&self, world: &World) -> Self {
        self.sent_by(world, None)
    }

    fn sent_by(&self, world: &World, user: Option<&User>) -> Self {
        let (name, last) = (user.map(|user| user.name.clone()), self.last());
        if name.is_some()
            && name == self.step().user
            && self.step().credentials == Credentials::Intact
        {
            return self.clone();
        }
        self.edit_scenario(|scenario| {
            let Some(mut step) = scenario.steps.pop() else { return };
            if let Some(arrival) = user.and_then(|user| user.arrival_for(scenario)) {
                scenario.append(arrival);
            }
            let own: Vec<bool> = sources(&mut step).map(|source| *source == last).collect();
            // A token belongs to a session, so the new sender fetches one.
            let mut pages: Vec<(usize, usize)> = Vec::new();
            for binding in step.bindings.iter_mut().filter(|own| self.is_csrf_token(&own.into)) {
                let Source::Answer { step: page, take } = &mut binding.from else { continue };
                let Some(original) = scenario.steps.get(*page).filter(|own| !is_write(own)) else {
                    continue;
                };
                if !pages.iter().any(|(old, _)| old == page) {
                    let fetch = Step {
                        user: name.clone(),
                        ..world.token_page(original, take, user).clone()
                    };
                    pages.push((*page, scenario.steps.len()));
                    scenario.steps.push(fetch);
                }
                *page = pages.iter().find(|(old, _)| old == page).map_or(*page, |(_, new)| *new);
            }
            let own = sources(&mut step).zip(own).filter(|(_, is_own)| *is_own);
            own.for_each(|(source, _)| *source = scenario.steps.len());
            // A visitor who needs no token sends nothing at all, not even configured headers.
            if name.is_none() && pages.is_empty() {
                step.credentials = Credentials::Dropped;
            } else {
                (step.user, step.credentials) = (name, Credentials::Intact);
            }
            scenario.steps.push(step);
        })
    }

    pub fn wholly_by(&self, user: &User) -> Self {
        let former = &self.step().user;
        self.edit_scenario(|scenario| {
            let signs_up: Vec<bool> =
                (0..=self.last()).map(|index| registers(scenario, index).is_some()).collect();
            for (step, _) in
                scenario.steps.iter_mut().zip(signs_up).filter(|(_, signs_up)| !signs_up)
            {
                if step.user == *former
                    && !matches!(step.action, Action::Reset {} | Action::Wait { .. })
                {
                    step.user = Some(user.name.clone());
                }
            }
            if let Some(arrival) = user.arrival_for(scenario) {
                *scenario = Self::of(arrival).joined(scenario, false);
            }
        })
    }

    pub fn then(&self, next: &Self) -> Self {
        let changed = next.changed.clone().or_else(|| self.changed.clone());
        Self { changed, ..Self::of(self.joined(&next.scenario, true)) }
    }

    /// If it `shares`, a write that the next scenario rests on is left out where this one has made the same.
    fn joined(&self, next: &Scenario, shares: bool) -> Scenario {
        let mut all = self.scenario.clone();
        if starts_with_reset(next) && next.steps.len() > 1 && !starts_with_reset(&all) {
            insert_step(&mut all, 0, Step::new(Action::Reset {}));
        }
        let mut places: Vec<Option<usize>> = Vec::new();
        for (index, step) in next.steps.iter().enumerate() {
            let is_twin = |own: &usize| {
                let ours = &all.steps[*own];
                let is_same_write = shares
                    && is_write(step)
                    && (&ours.operation, &ours.user) == (&step.operation, &step.user)
                    && registers(&all, *own) == registers(next, index);
                let is_same_reset = index == 0 && *own == 0 && starts_with_reset(next);
                (is_same_write || is_same_reset) && !places.contains(&Some(*own))
            };
            let twin = (0..all.steps.len()).rfind(is_twin).filter(|_| index + 1 < next.steps.len());
            places.push(twin);
        }
        // A page that only gave its token to a write that is left out goes too.
        let mut kept: Vec<bool> = places.iter().map(Option::is_none).collect();
        for index in (0..next.steps.len()).rev() {
            let reads_it = |later: &usize| next.needs(*later).any(|own| own == index);
            let readers: Vec<usize> = (index..next.steps.len()).filter(reads_it).collect();
            let is_idle = !readers.is_empty() && readers.iter().all(|later| !kept[*later]);
            kept[index] &= is_write(&next.steps[index]) || !is_idle;
        }
        let mut added = all.steps.len()..;
        places
            .iter_mut()
            .zip(&kept)
            .filter(|(_, kept)| **kept)
            .for_each(|(place, _)| *place = added.next());
        let renumber =
            |source: &mut usize| *source = places.get(*source).copied().flatten().unwrap_or(0);
        for (step, _) in next.steps.iter().zip(&kept).filter(|(_, kept)| **kept) {
            sources(all.steps.push_mut(step.clone())).for_each(renumber);
        }
        for mut account in next.accounts.iter().cloned() {
            if all.accounts.iter().all(|own| own.name != account.name) {
                [&mut account.username, &mut account.password]
                    .into_iter()
                    .filter_map(Source::step_mut)
                    .for_each(renumber);
                all.accounts.push(account);
            }
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use shakedown_model::{Extract, Request, Slot};

    use super::*;

    fn send(method: &str, path: &str) -> Step {
        Step::send(Request::new(method, path), Some("alice"))
    }

    fn token(step: usize) -> Source {
        Source::Answer { step, take: Extract::HtmlField("csrf".into()) }
    }

    fn on_new_note(method: &str) -> Call {
        let id = Source::Answer { step: 1, take: Extract::LocationId };
        Call::of(Scenario::of(vec![
            send("GET", "/notes/new"),
            send("POST", "/notes").bind(Slot::Field("csrf".into()), token(0)),
            send(method, "/notes/{id}").bind(Slot::Path("id".into()), id),
        ]))
    }

    #[test]
    fn calls_in_a_row_share_the_object_that_both_create() {
        let both = on_new_note("DELETE").then(&on_new_note("GET"));
        assert_eq!(both.scenario.steps.len(), 4);
        assert_eq!(both.scenario.needs(3).collect::<Vec<_>>(), [1]);
    }

    #[test]
    fn another_sender_fetches_a_token_of_their_own() {
        let create = Call::of(on_new_note("GET").scenario.retain(|index| index < 2));
        let bob = User { name: "bob".into(), ..User::default() };
        let steps = create.by(&World::default(), &bob).scenario.steps;
        let users: Vec<_> = steps.iter().filter_map(|step| step.user.as_deref()).collect();
        assert_eq!(users, ["alice", "bob", "bob"]);
        assert_eq!(steps[2].bindings[0].from, token(1));
    }
}
