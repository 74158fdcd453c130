//! Turns an input into a scenario, and runs it.

use std::collections::HashMap;
use std::rc::Rc;

use shakedown_model::{
    Account, Action as Deed, Channel, Credentials, Role, Scenario, Slot, Source, Step, Watch,
};

use super::Case;
use super::input::{Act, Input, alone};
use super::output::Page;
use crate::host::*;

/// The runs of source inputs, which all relations share. The flag says whether cookies were watched.
#[derive(Default)]
struct SourceRuns(HashMap<(usize, bool), Vec<Rc<Page>>>);

/// The answer to each user's unchanged login.
#[derive(Default)]
struct Logins(HashMap<(String, bool), Rc<Page>>);

#[derive(Default)]
struct Builder {
    scenario: Scenario,
    /// For each step of the scenario, the stored step that it repeats.
    origins: Vec<Option<(Rc<Scenario>, usize)>>,
}

impl Builder {
    /// Adds a step after those that it takes values from, and gives its index.
    fn add(&mut self, mut step: Step, origin: Option<&(Rc<Scenario>, usize)>) -> usize {
        if let Some((stored, own)) = origin {
            let call = alone(&step);
            self.enrol(stored, step.user.as_deref(), *own);
            let mut to_itself = Vec::new();
            for binding in &mut step.bindings {
                let is_token = call.is_csrf_token(&binding.into);
                match binding.from.step_mut() {
                    Some(from) if *from < *own => {
                        // A token belongs to the sender's session. An object stays its first owner's.
                        let giver = &stored.steps[*from];
                        let is_senders =
                            is_token && giver.request().is_some_and(|request| request.is_safe());
                        *from = self.provide(
                            stored,
                            *from,
                            if is_senders { &step.user } else { &giver.user },
                        );
                    }
                    Some(from) => to_itself.push(from),
                    None => {}
                }
            }
            to_itself.into_iter().for_each(|from| *from = self.scenario.steps.len());
        }
        self.origins.push(origin.cloned());
        self.scenario.steps.push(Step { expect: Vec::new(), ..step });
        self.origins.len() - 1
    }

    /// The index of a stored step as this user took it. It is added if the input left it out.
    fn provide(&mut self, stored: &Rc<Scenario>, at: usize, user: &Option<String>) -> usize {
        let is_it = |index: &usize| {
            let origin = self.origins[*index].as_ref();
            origin.is_some_and(|(other, own)| Rc::ptr_eq(other, stored) && *own == at)
                && self.scenario.steps[*index].user == *user
                && self.scenario.steps[*index].request().is_some()
        };
        (0..self.origins.len()).rfind(is_it).unwrap_or_else(|| {
            self.add(
                Step { user: user.clone(), ..stored.steps[at].clone() },
                Some(&(stored.clone(), at)),
            )
        })
    }

    /// Registers the user, if that is an account which the stored scenario makes before a step.
    fn enrol(&mut self, stored: &Rc<Scenario>, user: Option<&str>, before: usize) {
        let is_users = |account: &&Account| Some(account.name.as_str()) == user;
        let known = self.scenario.accounts.iter().find(is_users);
        let Some(mut account) =
            stored.accounts.iter().find(is_users).filter(|_| known.is_none()).cloned()
        else {
            return;
        };
        for from in
            [&mut account.username, &mut account.password].into_iter().filter_map(Source::step_mut)
        {
            if *from >= before {
                return;
            }
            *from = self.provide(stored, *from, &stored.steps[*from].user);
        }
        self.scenario.accounts.push(account);
    }
}

/// Cookies are noted only for a relation that asks for them, so that other findings stay plain.
fn watches_cookies(cx: &Cx<'_>) -> bool {
    cx.entry.relation.uses.iter().any(|name| name == "Session" || name == "Output.session")
}

fn watched(cx: &Cx<'_>, mut step: Step) -> Step {
    if watches_cookies(cx) && !step.watch.contains(&Watch::Cookies) {
        step.watch.push(Watch::Cookies);
    }
    step
}

/// The scenario, the index of each act's step in it, and who is logged in at the end.
fn build(
    cx: &Cx<'_>,
    acts: &[Act],
    mut user: Option<String>,
) -> (Scenario, Vec<Option<usize>>, Option<String>) {
    let is_logout = |act: &Act| cx.world.is_logout(&act.call());
    // Elsewhere the user's shared session does as well, and saves a login for each run.
    let needs_own_session = watches_cookies(cx)
        || acts.iter().any(|act| is_logout(act) || matches!(act.step.action, Deed::Wait { .. }));
    let mut builder = Builder::default();
    let mut places = Vec::new();
    for act in acts {
        if let Some(name) = &act.login {
            user = act.changed.is_none().then(|| name.clone());
            let login = Step { user: user.clone(), ..Step::new(Deed::Login {}) };
            let is_sent = needs_own_session && user.is_some();
            places.push(is_sent.then(|| builder.add(watched(cx, login), act.origin.as_ref())));
            continue;
        }
        let mut step = act.step.clone();
        if matches!(step.action, Deed::Request(_) | Deed::Logout {}) {
            step.user = user.clone().filter(|_| !act.is_aside);
            step = watched(cx, step);
        }
        match &act.session {
            Some(session) => session.put_on(&mut step),
            None if step.user.is_none() && act.step.user.is_some() => {
                step.credentials = Credentials::Intact
            }
            None => {}
        }
        places.push(Some(builder.add(step, act.origin.as_ref())));
        user.take_if(|_| is_logout(act));
    }
    (builder.scenario, places, user)
}

fn cause(acts: &[Act]) -> Option<Slot> {
    acts.iter().find_map(|act| act.changed.clone())
}

/// A page for each action. That of a login is empty: see [`page_at`].
pub(super) async fn pages(cx: &Cx<'_>, input: &Input) -> Result<Vec<Rc<Page>>, Fault> {
    if let Some(pages) = &input.0.borrow().pages {
        return Ok(pages.clone());
    }
    let (case, shared, acts) = (cx.state::<Case>(), cx.shared::<SourceRuns>(), input.acts());
    let key = input.0.borrow().source.map(|index| (index, watches_cookies(cx)));
    let inherited =
        case.borrow().last_user.clone().filter(|_| case.borrow().keeps_browser && key.is_none());
    let (scenario, places, last_user) = build(cx, &acts, inherited);
    case.borrow_mut().last_user = last_user;
    let known = key.and_then(|key| shared.borrow().0.get(&key).cloned());
    let pages = match known {
        Some(pages) => pages,
        None if scenario.steps.is_empty() => acts.iter().map(|_| Page::of(cx, None)).collect(),
        None => {
            let role = if key.is_some() { Role::Source } else { Role::FollowUp };
            let last = cx.run(role, &Call { changed: cause(&acts), ..Call::of(scenario) }).await?;
            places.iter().map(|place| Page::of(cx, place.map(|step| last.at(step)))).collect()
        }
    };
    shared.borrow_mut().0.extend(key.map(|key| (key, pages.clone())));
    input.0.borrow_mut().pages = Some(pages.clone());
    Ok(pages)
}

/// The runner keeps the answer to a login to itself, so to see one, its request is sent on its own.
pub(super) async fn page_at(
    cx: &Cx<'_>,
    input: &Input,
    position: usize,
) -> Result<Option<Rc<Page>>, Fault> {
    let acts = input.acts();
    let position = position.min(acts.len().saturating_sub(1));
    let Some(act) = acts.get(position) else { return Ok(None) };
    let Some(user) = act.login.clone().filter(|_| act.step.request().is_some()) else {
        return Ok(pages(cx, input).await?.get(position).cloned());
    };
    let (shared, is_source) = (cx.shared::<Logins>(), input.0.borrow().source.is_some());
    let key = is_source.then_some((user, watches_cookies(cx)));
    let known = key.as_ref().and_then(|key| shared.borrow().0.get(key).cloned());
    if let Some(page) = known.or_else(|| input.0.borrow().logins.get(&position).cloned()) {
        return Ok(Some(page));
    }
    let mut builder = Builder::default();
    let mut step = watched(cx, act.step.clone());
    if step.channel == Channel::WeakCiphers {
        step.bindings.retain(|binding| binding.from.step().is_none());
    }
    builder.add(step, act.origin.as_ref());
    let call = Call { changed: act.changed.clone(), ..Call::of(builder.scenario) };
    let page = Page::of(
        cx,
        Some(cx.run(if is_source { Role::Source } else { Role::FollowUp }, &call).await?),
    );
    shared.borrow_mut().0.extend(key.map(|key| (key, page.clone())));
    input.0.borrow_mut().logins.insert(position, page.clone());
    Ok(Some(page))
}
