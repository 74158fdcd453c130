//! Controls: scenarios that differ harmlessly from a suspect's, and must behave differently.

use serde_json::Value;
use shakedown_model::text::clip;
use shakedown_model::{Action, Binding, Content, Request, Scenario, Slot, Step};

use crate::shrink::{contains, without_slots};

/// The scenario with one value of its last step made harmless.
pub(crate) struct Twin {
    pub scenario: Scenario,
    /// What the suspect has there, such as "query parameter limit is 0".
    pub difference: String,
}

/// One twin for each value in which the last step differs from an honest step, the oddest value first.
pub(crate) fn twins(scenario: &Scenario, honest: &Step, only: Option<&Slot>) -> Vec<Twin> {
    let Some((last, step)) = scenario.steps.iter().enumerate().next_back() else {
        return Vec::new();
    };
    let (Some(request), Some(honest_request)) = (step.request(), honest.request()) else {
        return Vec::new();
    };
    let is_leaf = |value: &Value| match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => true,
    };
    let slots = only.map_or_else(|| request.slots(), |slot| vec![slot.clone()]);
    let mut twins = Vec::new();
    for slot in slots {
        let (ours, theirs) = (request.get(&slot), honest_request.get(&slot));
        let bound = step.bindings.iter().any(|binding| contains(&slot, &binding.into));
        if ours == theirs || (only.is_none() && (bound || !ours.as_ref().is_some_and(is_leaf))) {
            continue;
        }
        let twin = match theirs {
            Some(value) => with_value(scenario, &slot, value),
            None => without_slots(scenario, last, std::slice::from_ref(&slot)),
        };
        let shown = ours.as_ref().map_or_else(|| "missing".into(), Value::to_string);
        let difference = format!("{slot} is {}", clip(&shown, 60));
        twins.extend(
            twin.map(|scenario| {
                (ours.as_ref().is_some_and(is_plain), Twin { scenario, difference })
            }),
        );
    }
    twins.extend(
        honest_body(scenario, request, honest).filter(|_| only.is_none()).map(|twin| (false, twin)),
    );
    twins.sort_by_key(|(plain, _)| *plain);
    twins.into_iter().map(|(_, twin)| twin).collect()
}

/// For a body that has no fields to blame: the honest step's body instead.
fn honest_body(scenario: &Scenario, request: &Request, honest: &Step) -> Option<Twin> {
    let (ours, theirs) = (request.body.as_ref()?, honest.request()?.body.as_ref()?);
    let difference = match &ours.content {
        _ if ours == theirs => return None,
        Content::Text(text) if text.is_empty() => "the body is empty".to_owned(),
        Content::Text(text) => format!("the body is `{}`", clip(text, 60)),
        Content::Binary(bytes) => {
            format!("the body is `{}`", clip(&bytes.escape_ascii().to_string(), 60))
        }
        _ if ours.media_type != theirs.media_type => {
            format!("the body is sent as {}", ours.media_type)
        }
        _ => return None,
    };
    let mut scenario = scenario.clone();
    let step = scenario.steps.last_mut()?;
    step.request_mut()?.body = Some(theirs.clone());
    let in_body = |binding: &Binding| matches!(binding.into, Slot::Json(_) | Slot::Field(_));
    step.bindings.retain(|binding| !in_body(binding));
    step.bindings.extend(
        honest
            .bindings
            .iter()
            .filter(|binding| in_body(binding) && binding.from.step().is_none())
            .cloned(),
    );
    Some(Twin { scenario, difference })
}

fn is_plain(value: &Value) -> bool {
    match value {
        Value::String(text) => {
            (2..16).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphabetic())
        }
        Value::Number(number) => matches!(number.as_i64(), Some(1..1000)),
        other => other.is_boolean(),
    }
}

fn with_value(scenario: &Scenario, slot: &Slot, value: Value) -> Option<Scenario> {
    let mut twin = scenario.clone();
    let step = twin.steps.last_mut()?;
    step.bindings.retain(|binding| !contains(slot, &binding.into));
    step.request_mut()?.set(slot, value).then_some(twin)
}

/// The scenario with its last step aimed at an id of the same form that does not exist. `sent` is that step as it ran.
pub fn unknown_id(scenario: &Scenario, sent: &Request) -> Option<Scenario> {
    let id = sent
        .path_params
        .iter()
        .max_by_key(|param| sent.path.rfind(&format!("{{{}}}", param.name)))?;
    let other = match id.value.parse::<u64>() {
        Ok(number) => number.wrapping_add(1_900_000_000).to_string(),
        Err(_) => {
            let kept = id.value.chars().count().saturating_sub(6);
            let turn = |c: char| match c {
                '9' => '0',
                'f' | 'z' => 'a',
                'F' | 'Z' => 'A',
                c if c.is_ascii_alphanumeric() => char::from(c as u8 + 1),
                c => c,
            };
            id.value
                .chars()
                .enumerate()
                .map(|(index, c)| if index < kept { c } else { turn(c) })
                .collect()
        }
    };
    with_value(scenario, &Slot::Path(id.name.clone()), other.into())
}

/// The scenario with its last step, a read, also sent twice before the step `delete`, and after a pause
/// that lets a replica catch up. The two early reads are steps `delete` and `delete + 1`.
pub(crate) fn read_around(scenario: &Scenario, delete: usize) -> Option<Scenario> {
    let (read, removal) = (scenario.steps.last()?, scenario.steps.get(delete)?);
    // Both name the same resource, and the DELETE's way to it is open before the DELETE.
    let mut early = read.clone();
    let path_bindings =
        removal.bindings.iter().filter(|binding| matches!(binding.into, Slot::Path(_)));
    early.bindings.retain(|binding| {
        !matches!(binding.into, Slot::Path(_))
            && binding.from.step().is_none_or(|step| step < delete)
    });
    early.bindings.extend(path_bindings.cloned());
    let (request, removing) = (early.request_mut()?, removal.request()?);
    request.path.clone_from(&removing.path);
    request.path_params.clone_from(&removing.path_params);
    let mut around = scenario.clone();
    around.steps.truncate(delete);
    let pause = Step::new(Action::Wait { milliseconds: 300 });
    around.steps.extend([early.clone(), early.clone(), removal.clone(), pause, early]);
    Some(around)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;
    use shakedown_model::Param;

    #[test]
    fn each_twin_undoes_one_difference_and_the_oddest_comes_first() {
        let post = |body| Step::send(Request::new("POST", "/a").with_json(body), None);
        let suspect = Scenario::of(vec![post(json!({"name": "kiwi", "same": 1, "size": 0}))]);
        let twins = twins(&suspect, &post(json!({"name": "plum", "same": 1})), None);
        assert_eq!(twins.len(), 2);
        assert_eq!(twins[0].difference, "body field /size is 0");
        assert_eq!(twins[0].scenario.steps, [post(json!({"name": "kiwi", "same": 1}))]);
        assert_eq!(twins[1].scenario.steps, [post(json!({"name": "plum", "same": 1, "size": 0}))]);
    }

    #[test]
    fn an_unknown_id_keeps_its_form() {
        let other = |id: &str| {
            let request = Request {
                path_params: vec![Param::new("id", id)],
                ..Request::new("GET", "/a/{id}")
            };
            let control =
                unknown_id(&Scenario::of(vec![Step::send(request.clone(), None)]), &request)
                    .unwrap();
            control.steps[0].request().unwrap().path_params[0].value.clone()
        };
        assert_eq!(other("7"), "1900000007");
        assert_eq!(other("0000-ab9f-12"), "0000-ac0a-23");
    }
}
