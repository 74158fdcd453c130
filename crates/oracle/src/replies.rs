//! What an upstream's answer adds to a symptom: which of its values is to blame, and whether the request chose the callee.

use serde_json::Value;
use shakedown_model::stub::CHOSEN_HOST;
use shakedown_model::text::clip;
use shakedown_model::{Content, Fact, Fault, Scenario, Step, StepTrace, Stub, pointer, wire};

use crate::control::Twin;
use crate::{Check, Symptom};

const MOST_DIFFERENCES: usize = 12;

type Reversion = Box<dyn Fn(&mut Stub)>;

/// The cause, the detail and the fact of a call to the host that the request named.
pub fn chosen_host(ran: &StepTrace) -> Option<(String, String, Fact)> {
    let is_chosen = |upstream: &str| {
        upstream.strip_prefix(CHOSEN_HOST).is_some_and(|rest| rest.starts_with(':'))
    };
    let stub = ran.calls.iter().find(|call| is_chosen(&call.upstream))?.stub?;
    let request = ran.request.as_ref()?;
    let holds =
        |slot: &_| request.get(slot).is_some_and(|own| pointer::plain(&own).contains(CHOSEN_HOST));
    let slot = request.slots().into_iter().rfind(holds)?;
    Some((
        slot.to_string(),
        format!("calls whatever host its {slot} names"),
        Fact::Calls { stub, min: 1, max: 1000 },
    ))
}

/// From outside, crashes on different odd answers look alike, so the oddity becomes part of the cause. An answer of
/// the app's that holds an upstream's odd value is that upstream's fault.
pub fn qualify(symptoms: &mut Vec<Symptom>, step: &Step, ran: &StepTrace) {
    // A repair answers 502, which must not count as the same 5xx.
    for crash in
        symptoms.iter_mut().filter(|own| own.check == Check::ServerError && !step.stubs.is_empty())
    {
        crash.fact = Fact::status(ran.status().unwrap_or(500));
    }
    let Some((stub, oddity)) = step.stubs.iter().find_map(|own| Some((own, own.oddity.as_ref()?)))
    else {
        return;
    };
    symptoms.retain(|own| own.check != Check::ResponseSchema);
    if ran.sensed.as_ref().is_none_or(|own| own.thrown.is_none()) {
        let crashes = symptoms.iter_mut().filter(|own| own.check == Check::ServerError);
        crashes.for_each(|own| own.cause += &format!(", on {oddity} from {}", stub.upstream));
    }
}

fn body(stub: &Stub) -> Option<&Value> {
    match &stub.reply.body.as_ref()?.content {
        Content::Json(root) => Some(root),
        _ => None,
    }
}

/// The outermost places in which two values differ.
fn differences(ours: &Value, theirs: &Value, at: &str, found: &mut Vec<String>) {
    match (ours, theirs) {
        _ if ours == theirs => {}
        (Value::Object(one), Value::Object(other)) => {
            for key in one.keys().chain(other.keys().filter(|key| !one.contains_key(*key))) {
                match one.get(key).zip(other.get(key)) {
                    Some((one, other)) => differences(one, other, &pointer::child(at, key), found),
                    None => found.push(pointer::child(at, key)),
                }
            }
        }
        (Value::Array(one), Value::Array(other)) if one.len() == other.len() => {
            let items = one.iter().zip(other).enumerate();
            items.for_each(|(index, (one, other))| {
                differences(one, other, &format!("{at}/{index}"), found)
            });
        }
        _ => found.push(at.into()),
    }
}

fn differing(ours: &Stub, theirs: &Stub) -> Vec<String> {
    let mut found = Vec::new();
    body(ours)
        .zip(body(theirs))
        .into_iter()
        .for_each(|(ours, theirs)| differences(ours, theirs, "", &mut found));
    found
}

/// Versions of a stub that are nearer to the honest one, each to be tried on the result of those before.
pub fn reversions(ours: &Stub, theirs: &Stub) -> Vec<Reversion> {
    let (whole, reply) = (theirs.clone(), theirs.reply.clone());
    let (status, headers) = (reply.status, reply.headers.clone());
    let mut all: Vec<Reversion> = vec![
        Box::new(move |own| *own = whole.clone()),
        Box::new(move |own| own.reply.status = status),
        Box::new(move |own| own.reply.headers.clone_from(&headers)),
    ];
    if ours.reply.status / 100 != 2 {
        return all;
    }
    for at in differing(ours, theirs).into_iter().take(MOST_DIFFERENCES) {
        let old = body(theirs).and_then(|root| root.pointer(&at)).cloned();
        all.push(Box::new(move |own| {
            if let Some(Content::Json(root)) = own.reply.body.as_mut().map(|body| &mut body.content)
            {
                match old.clone() {
                    Some(old) => pointer::set(root, &at, old),
                    None => pointer::remove(root, &at).is_some(),
                };
            }
        }));
    }
    all
}

/// Such as "rates answers GET /rates/{id} with field /rate = 0".
pub fn describe(stub: &Stub, honest: Option<&Stub>) -> String {
    let shown = |value: &Value| clip(&value.to_string(), 60).into_owned();
    let fields = honest.map(|own| differing(stub, own)).unwrap_or_default();
    let field = |at: &String| match body(stub).and_then(|root| root.pointer(at)) {
        Some(value) => format!("field {at} = {}", shown(value)),
        None => format!("no field {at}"),
    };
    let header = stub
        .reply
        .headers
        .iter()
        .find(|own| honest.is_some_and(|other| !other.reply.headers.contains(own)));
    let Stub { upstream, method, path, reply, .. } = stub;
    let what = match (stub.fault, &reply.body, header) {
        (Some(Fault::Refused), ..) => return format!("{upstream} refuses the connection"),
        (Some(Fault::Unresolved), ..) => return format!("{upstream} cannot be found"),
        (Some(Fault::Reset), ..) => "a reset connection".into(),
        (Some(Fault::Malformed), ..) => "bytes that are not HTTP".into(),
        (Some(Fault::Slow { .. }), ..) => {
            return format!("{upstream} is slow to answer {method} {path}");
        }
        _ if reply.status / 100 != 2 => format!("status {}", reply.status),
        (_, None, _) => "no body".into(),
        _ if fields.iter().any(|at| !at.is_empty()) => {
            Vec::from_iter(fields.iter().take(3).map(field)).join(" and ")
        }
        (.., Some(header)) => format!("the header {}: {}", header.name, clip(&header.value, 60)),
        (_, body, _) => {
            let bytes = body.as_ref().map(|own| wire::body(own).1).unwrap_or_default();
            format!("the body `{}`", clip(&String::from_utf8_lossy(&bytes), 100))
        }
    };
    format!("{upstream} answers {method} {path} with {what}")
}

/// One twin for each stub of the last step that differs from the honest step's.
pub(crate) fn twins(scenario: &Scenario, honest: &Step) -> Vec<Twin> {
    let stubs = scenario.steps.last().into_iter().flat_map(|step| step.stubs.iter().enumerate());
    let twin = |(index, stub): (usize, &Stub)| {
        let theirs = honest
            .stubs
            .iter()
            .find(|own| own.is_like(stub))
            .filter(|own| (&own.reply, own.fault) != (&stub.reply, stub.fault))?;
        let mut scenario = scenario.clone();
        let all = &mut scenario.steps.last_mut()?.stubs;
        all[index] = theirs.clone();
        // With a good answer, the app may go on to further calls.
        all.extend(Vec::from_iter(
            honest.stubs.iter().filter(|own| !all.iter().any(|other| other.is_like(own))).cloned(),
        ));
        Some(Twin { scenario, difference: describe(stub, Some(theirs)) })
    };
    stubs.filter_map(twin).collect()
}
