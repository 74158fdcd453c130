//! Calls about the object that a call names.

use shakedown_model::access::is_password_name;
use shakedown_model::{Request, Scenario, Slot, Source, Step, pointer};
use shakedown_oracle::probe::ownership::{ObjectId, is_confidential, read_of};
use shakedown_oracle::probe::{is_named, unknown_id};

use crate::call::is_write;
use crate::host::*;

pub(super) fn with_unknown_id(call: &Call) -> Option<Call> {
    unknown_id(&call.scenario, &call.sent()).map(Call::of)
}

/// A GET of the call's own address, after the same steps.
pub(super) fn as_read(call: &Call) -> Call {
    let sent = call.sent();
    call.edit(|step| {
        let mut read = read_of(step, &sent, &sent.path);
        read.request_mut().into_iter().for_each(|own| own.query.clone_from(&sent.query));
        read.bindings
            .extend(step.bindings.iter().filter(|own| matches!(own.into, Slot::Query(_))).cloned());
        *step = read;
    })
}

pub(super) fn object_read(call: &Call) -> Option<Call> {
    let sent = call.sent();
    let end = sent.path.rfind('}')?;
    Some(call.edit(|step| *step = read_of(step, &sent, &sent.path[..=end])))
}

pub(super) fn page(call: &Call) -> Option<Call> {
    let gesture = call.step().gesture.as_ref().filter(|own| !own.page.is_empty())?;
    let read = call
        .step()
        .bindings
        .iter()
        .filter_map(|own| own.from.step())
        .filter(|own| *own < call.last())
        .max();
    if let Some(index) = read.filter(|own| !is_write(&call.scenario.steps[*own])) {
        return Some(Call::of(call.scenario.retain(|own| own <= index)));
    }
    // The page of an object that the call makes has another address each time.
    let request = Request {
        base: Some(String::new()),
        ..Request::new("GET", gesture.page.split('?').next()?)
    };
    let step = Step { follow: true, ..Step::send(request, call.step().user.as_deref()) };
    call.makers().next().is_none().then(|| {
        Call::of(Scenario::of(vec![step]))
            .with_path(gesture.page.split('#').next().unwrap_or_default())
    })
}

pub(super) fn plantings(call: &Call, marker: &str) -> Vec<Call> {
    let (mut found, url) = (Vec::new(), call.url());
    let owners = (0..call.last()).rev().filter(|index| {
        let step = &call.scenario.steps[*index];
        is_write(step) && step.user == call.step().user
    });
    for (age, index) in owners.enumerate() {
        let write = Call::of(call.scenario.retain(|own| own <= index));
        for parameter in write.parameters().into_iter().filter(is_free_text) {
            let Parameter { slot, value, .. } = &parameter;
            let source = Source::Sent { step: index, slot: slot.clone() };
            let is_read = call
                .scenario
                .steps
                .iter()
                .flat_map(|step| &step.bindings)
                .any(|own| own.from == source);
            let text = pointer::plain(value);
            if is_read || (text.len() > 3 && url.contains(&text)) {
                continue;
            }
            let marked = write.around(slot, value, marker, "");
            let mut planted =
                call.edit_scenario(|scenario| scenario.steps[index] = marked.step().clone());
            planted.changed = Some(slot.clone());
            // Lists show headings, and a short value may be one of a few that are allowed.
            let name = slot.name();
            let is_prose = is_named(&name, "text body content description note message comment");
            let is_heading = is_named(&name, "title name subject label");
            found.push((
                (!is_confidential(&name), age, !is_prose, !is_heading && !text.contains(' ')),
                planted,
            ));
        }
    }
    found.sort_by_key(|(rank, _)| *rank);
    found.into_iter().map(|(_, planted)| planted).collect()
}

fn is_free_text(parameter: &Parameter) -> bool {
    matches!(parameter.place(), "form" | "json")
        && matches!(parameter.kind(), "string" | "text" | "textarea")
        && !parameter.is_bound()
        && !is_password_name(&parameter.slot.name())
        && !parameter.call.is_csrf_token(&parameter.slot)
}

pub(super) fn in_parent_of(call: &Call, theirs: &Call) -> Option<Call> {
    let (sent, inner) = (call.sent(), ObjectId::in_path(&call.sent()).pop()?);
    if theirs.sent().path != sent.path {
        return None;
    }
    let mut scenario = call.scenario.clone();
    let ours = scenario.steps.pop()?;
    scenario.append(theirs.scenario.clone());
    let step = scenario.steps.last_mut()?;
    step.bindings.retain(|own| own.into != inner.slot);
    step.bindings.extend(ours.bindings.into_iter().filter(|own| own.into == inner.slot));
    step.request_mut()?.set(&inner.slot, inner.value.into());
    Some(Call::of(scenario))
}
