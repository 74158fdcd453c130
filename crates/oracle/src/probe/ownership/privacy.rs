//! Whether an object is the honest user's alone.

use serde_json::Value;
use shakedown_model::{Request, Response, Scenario, Slot, Step, Trace, pointer, wire};

use super::{ObjectId, Trial, sent_by};
use crate::probe::honest::body_text;
use crate::probe::is_named;

/// The most recorded lists that are read to see what a user can reach.
const LISTS: usize = 12;
const AUDIENCES: &str = "everyone everybody anyone public authenticated shared published";

/// What the lists of the app show to the intruder and to the owner.
pub(super) struct Listings {
    /// Reads the lists as the intruder, from step `first` on.
    pub scenario: Scenario,
    pub first: usize,
    pub theirs: Vec<(String, Response)>,
    pub owners: Vec<(String, Response)>,
}

impl Listings {
    /// Whether both read one list of the object's kind, which may then have it on a later page.
    pub fn are_common(&self, sent: &Request) -> bool {
        ObjectId::of(sent).is_some_and(|id| id.shares_a_list(&self.owners, &self.theirs))
    }
}

/// Whether an earlier write of the scenario made the object that step `index` names in `sent`.
pub fn creates_object(trace: &Trace, index: usize, sent: &Request) -> bool {
    let path = |request: &Request| wire::target(request).split('?').next().map(str::to_owned);
    let id = ObjectId::of(sent).map(|id| id.value);
    trace.steps.iter().take(index).any(|step| {
        let (Some(write), Some(answer)) = (&step.request, step.response()) else { return false };
        if answer.status >= 400 || !matches!(write.method.as_str(), "POST" | "PUT") {
            return false;
        }
        let (Some(made), Some(named)) = (path(write), path(sent)) else { return false };
        let Some(id) =
            id.as_deref().filter(|id| write.path_params.iter().all(|own| own.value != *id))
        else {
            return write.method == "PUT" && named.starts_with(&made);
        };
        let mut locations = step.answers().filter_map(|own| own.header("location"));
        let mut gives_id = locations.any(|own| own.split(['/', '=']).any(|part| part == id));
        answer.json().into_iter().for_each(|root| {
            pointer::walk(root, &mut |at, value| {
                gives_id |= at.matches('/').count() <= 2 && pointer::plain(value) == id;
            });
        });
        gives_id || write.slots().iter().any(|slot| write.get(slot).is_some_and(|own| own == id))
    })
}

/// A read of a leading part of the path that a step sent.
pub fn read_of(step: &Step, sent: &Request, path: &str) -> Step {
    let in_path = |name: &str| path.contains(&format!("{{{name}}}"));
    let mut request = Request { base: sent.base.clone(), ..Request::new("GET", path) };
    request.path_params.extend(sent.path_params.iter().filter(|own| in_path(&own.name)).cloned());
    let mut read = Step { follow: step.follow, ..Step::send(request, step.user.as_deref()) };
    let bindings = step.bindings.iter();
    read.bindings.extend(
        bindings.filter(|own| matches!(&own.into, Slot::Path(name) if in_path(name))).cloned(),
    );
    read
}

/// A GET of the collection to which an earlier step added the last step's object. That may be under another
/// path than the object itself, as `/products/{id}/reviews` is for `/reviews/{id}`.
pub fn read_of_origin(scenario: &Scenario, sent: &Request) -> Option<Step> {
    let id = ObjectId::of(sent)?;
    let binding = scenario.steps.last()?.bindings.iter().find(|own| own.into == id.slot)?;
    let maker = scenario.steps.get(binding.from.step()?)?;
    let made = maker.request().filter(|own| own.method == "POST" && !own.path_params.is_empty())?;
    Some(read_of(maker, made, &made.path))
}

/// Whether a value of a write opens its object to a wide audience.
pub fn opens_to_all(sent: &Request, slot: &Slot) -> bool {
    match sent.get(slot) {
        Some(Value::Bool(true)) => is_named(&slot.name(), AUDIENCES),
        Some(Value::String(text)) if matches!(&*text, "on" | "true" | "1") => {
            is_named(&slot.name(), AUDIENCES)
        }
        Some(Value::String(text)) => !text.contains(' ') && is_named(&text, AUDIENCES),
        _ => false,
    }
}

/// Whether a write on the way named this user or a wide audience.
pub fn was_shared(trace: &Trace, login_name: &str) -> bool {
    let writes = trace.steps.iter().filter_map(|step| step.request.as_ref());
    writes.filter(|sent| !sent.is_safe()).any(|sent| {
        let text = format!("{} {}", wire::target(sent), body_text(sent));
        (!login_name.is_empty() && text.contains(login_name))
            || sent.slots().iter().any(|slot| opens_to_all(sent, slot))
            || is_named(&sent.path, "share publish invite")
    })
}

/// Whether a field's name says that its value is for its owner alone.
pub fn is_confidential(name: &str) -> bool {
    is_named(name, "secret private confidential ssn iban salary diagnosis passport pin cvv")
}

/// Whether a path names itself as one for admins.
pub fn is_for_admins(path: &str) -> bool {
    path.split('/').any(|part| matches!(part, "admin" | "administration"))
}

impl Trial<'_> {
    pub(super) fn was_shared(&self) -> bool {
        was_shared(&self.honest.trace, self.attempt.stranger.map_or("", |own| &own.login_name))
    }

    /// Reads the collections above the object and the recorded lists, after the set-up of `base`.
    pub(super) async fn listings(&self, base: &Scenario) -> Listings {
        let honest = self.honest;
        let template = &honest.sent.path;
        let above = template.match_indices("/{").filter(|(at, _)| *at > 0);
        let mut lists: Vec<Step> =
            above.map(|(at, _)| read_of(&honest.step, &honest.sent, &template[..at])).collect();
        lists.reverse();
        let origin = read_of_origin(&honest.scenario, &honest.sent);
        lists.extend(origin.filter(|own| lists.iter().all(|list| list.operation != own.operation)));
        for view in &honest.views {
            let reads_last =
                view.step.bindings.iter().any(|own| own.from.step() == Some(honest.last()));
            let is_item = view
                .step
                .request()
                .is_some_and(|own| own.path.trim_end_matches('/').ends_with('}'));
            let is_new =
                lists.iter().chain([&honest.step]).all(|own| own.operation != view.step.operation);
            let has_id = view.step.request().is_some_and(|own| !own.path_params.is_empty());
            let has_items = view.answer.json().is_some_and(|root| {
                root.is_array()
                    || root.as_object().is_some_and(|own| own.values().any(Value::is_array))
            });
            if is_new && !reads_last && !is_item && (has_items || !has_id) && lists.len() < LISTS {
                lists.push(view.step.clone());
            }
        }
        let mut scenario = base.clone();
        scenario.steps.pop();
        scenario.append(self.attempt.stranger.map(|own| own.arrival.clone()).unwrap_or_default());
        let first = scenario.steps.len();
        // What every user can list is no secret from a visitor who asks for it by its id either.
        scenario.steps.extend(lists.iter().map(|list| sent_by(self.attempt.stranger, list)));
        let mut both = scenario.clone();
        both.steps.extend(
            lists.iter().map(|list| Step { user: honest.step.user.clone(), ..list.clone() }),
        );
        let trace = self.bench.trace(&both).await;
        let shown = |from: usize| {
            let steps =
                trace.steps.iter().skip(from).take(lists.len()).filter(|step| step.succeeded());
            steps
                .filter_map(|step| {
                    Some((step.request.as_ref()?.path.clone(), step.response()?.clone()))
                })
                .collect()
        };
        let (theirs, owners) = (shown(first), shown(first + lists.len()));
        let nearest = (first..first + lists.len()).find(|index| trace.steps[*index].succeeded());
        let scenario = scenario.retain(|index| index < first || Some(index) == nearest);
        Listings { scenario, first, theirs, owners }
    }
}
