//! Whether an object is the honest user's alone.

use serde_json::Value;
use shakedown_model::{Request, Response, Scenario, Slot, Step, Trace, pointer, wire};

use super::{Trial, sent_by};
use crate::probe::honest::body_text;
use crate::probe::{Honest, is_named};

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

/// The value that names the request's object, with the name of its collection.
pub(super) fn object_id(sent: &Request) -> Option<(String, String)> {
    let in_path = sent.path_params.iter().filter_map(|param| {
        let (before, _) = sent.path.split_once(&format!("{{{}}}", param.name))?;
        Some((before, param))
    });
    if let Some((before, param)) = in_path.max_by_key(|(before, _)| before.len()) {
        let collection = before.rsplit('/').find(|part| part.len() > 2).unwrap_or_default();
        return Some((param.value.clone(), collection.to_owned()));
    }
    let param = sent.query.iter().find(|param| is_named(&param.name, "id uuid key file number"))?;
    Some((param.value.clone(), String::new()))
}

/// Whether one of these lists has the object. A small number counts only as an id in its own collection.
pub(super) fn is_listed(sent: &Request, lists: &[(String, Response)]) -> bool {
    let Some((id, collection)) = object_id(sent) else { return false };
    let is_small = id.len() < 4 && id.parse::<u64>().is_ok();
    let noun = shakedown_model::text::singular(&collection);
    lists.iter().any(|(path, answer)| {
        let Some(root) = answer.json() else {
            return answer.text().contains(&if is_small {
                format!("{collection}/{id}")
            } else {
                id.clone()
            });
        };
        let mut found = false;
        pointer::walk(root, &mut |at, value| {
            let fits = || {
                is_named(&Slot::Json(at.into()).name(), "id pk number")
                    && (path.contains(&*noun) || at.contains(&*noun))
            };
            let is_scalar = matches!(value, Value::String(_) | Value::Number(_));
            found |= is_scalar && pointer::plain(value) == id && (!is_small || fits());
        });
        found
    })
}

/// Whether an earlier write of the scenario made the object that step `index` names in `sent`.
pub fn creates_object(trace: &Trace, index: usize, sent: &Request) -> bool {
    let path = |request: &Request| wire::target(request).split('?').next().map(str::to_owned);
    let id = object_id(sent).map(|(id, _)| id);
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
        let mut gives_id =
            answer.header("location").is_some_and(|own| own.split('/').any(|part| part == id));
        answer.json().into_iter().for_each(|root| {
            pointer::walk(root, &mut |at, value| {
                gives_id |= at.matches('/').count() <= 2 && pointer::plain(value) == id;
            });
        });
        gives_id || write.slots().iter().any(|slot| write.get(slot).is_some_and(|own| own == id))
    })
}

/// A read of a leading part of the honest step's path.
pub(super) fn read_of(honest: &Honest, path: &str) -> Step {
    let in_path = |name: &str| path.contains(&format!("{{{name}}}"));
    let mut request = Request { base: honest.sent.base.clone(), ..Request::new("GET", path) };
    request
        .path_params
        .extend(honest.sent.path_params.iter().filter(|own| in_path(&own.name)).cloned());
    let mut step = Step::send(request, honest.step.user.as_deref());
    let bindings = honest.step.bindings.iter();
    step.bindings.extend(
        bindings.filter(|own| matches!(&own.into, Slot::Path(name) if in_path(name))).cloned(),
    );
    step
}

impl Trial<'_> {
    /// Whether a write on the way named the stranger or a wide audience.
    pub(super) fn was_shared(&self) -> bool {
        let writes = self.honest.trace.steps.iter().filter_map(|step| step.request.as_ref());
        writes.filter(|sent| !sent.is_safe()).any(|sent| {
            let names = |name: &str| {
                let text = format!("{} {}", wire::target(sent), body_text(sent));
                !name.is_empty() && text.contains(name)
            };
            let opens = |slot: &Slot| match sent.get(slot) {
                Some(Value::Bool(true)) => is_named(&slot.name(), AUDIENCES),
                Some(Value::String(text)) => !text.contains(' ') && is_named(&text, AUDIENCES),
                _ => false,
            };
            self.attempt.stranger.is_some_and(|own| names(&own.login_name))
                || sent.slots().iter().any(opens)
                || is_named(&sent.path, "share publish invite")
        })
    }

    /// Reads the collections above the object and the recorded lists, after the set-up of `base`.
    pub(super) async fn listings(&self, base: &Scenario) -> Listings {
        let honest = self.honest;
        let template = &honest.sent.path;
        let above = template.match_indices("/{").filter(|(at, _)| *at > 0);
        let mut lists: Vec<Step> = above.map(|(at, _)| read_of(honest, &template[..at])).collect();
        lists.reverse();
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
