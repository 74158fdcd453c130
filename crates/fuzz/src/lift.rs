//! From a stored scenario back to a test, so that a search can go on from what an earlier one reached.

use serde_json::Value;
use shakedown_model::api::In;
use shakedown_model::{
    Binding, Content, Credentials, Fact, Param, Request, Scenario, Slot, Source, Step, media, wire,
};
use shakedown_schema::ShapeId;

use crate::genome::{Call, Extra, Origin, Root, Spot, Test, Who};
use crate::surface::Surface;

impl Test {
    /// None if it calls what this run may not, as someone whom it does not know, or with a body that cannot be read back.
    pub fn lift(surface: &Surface, scenario: &Scenario) -> Option<Self> {
        let mut test = Self { rows: scenario.rows.clone(), ..Self::default() };
        for (index, step) in scenario.steps.iter().enumerate() {
            let mut call = call(surface, step)?;
            let worked = |fact: &Fact| matches!(fact, Fact::Status { min: 200..300, .. });
            let is_set_up = index + 1 < scenario.steps.len() && step.expect.is_empty();
            call.honest = is_set_up || step.expect.iter().any(worked);
            for binding in &step.bindings {
                if let Some((spot, origin)) = tie(surface, &test.calls, &call, binding) {
                    call.tie(spot, origin, None);
                }
            }
            test.calls.push(call);
        }
        Some(test).filter(|test| !test.calls.is_empty())
    }
}

fn call(surface: &Surface, step: &Step) -> Option<Call> {
    let request = step.request().filter(|_| step.credentials == Credentials::Intact)?;
    let op = surface.named(step.operation.as_ref()?).filter(|op| surface.ops[*op].enabled)?;
    let who = match &step.user {
        Some(name) => Who::User(surface.access.users.iter().position(|own| own.name == *name)?),
        None => Who::Anonymous,
    };
    let declared = &surface.operation(op).parameters;
    let params = declared.iter().zip(&surface.ops[op].params).map(|(parameter, shape)| {
        let sent = match parameter.location {
            In::Path => &request.path_params,
            In::Query | In::QueryString => &request.query,
            In::Header => &request.headers,
            In::Cookie => &request.cookies,
        };
        let texts = sent.iter().filter(|own| own.name == parameter.name).map(text);
        typed(surface, *shape, &Vec::from_iter(texts))
    });
    let mut call = Call::new(op, who, params.collect(), None);
    let is_extra = |own: &&Param| {
        !own.name.is_empty() && declared.iter().all(|parameter| parameter.name != own.name)
    };
    let query =
        request.query.iter().filter(is_extra).map(|own| (Extra::Query(own.name.clone()), own));
    let headers =
        request.headers.iter().filter(is_extra).map(|own| (Extra::Header(own.name.clone()), own));
    call.extras = query.chain(headers).map(|(extra, own)| (extra, text(own).into())).collect();
    fill_body(surface, &mut call, request)?;
    Some(call)
}

fn fill_body(surface: &Surface, call: &mut Call, request: &Request) -> Option<()> {
    let Some(sent) = &request.body else { return Some(()) };
    let mut declared = surface.operation(call.op).body.iter().flat_map(|body| &body.content);
    let index = declared.position(|own| media::covers(&own.media_type, &sent.media_type));
    match (index, &sent.content) {
        (Some(index), Content::Json(value)) => call.body = Some((index, value.clone())),
        (None, Content::Json(value)) => call.extras.push((Extra::Body, value.clone())),
        (Some(index), Content::Form(fields)) => {
            let members = fields.iter().map(|own| (own.name.clone(), Value::from(text(own))));
            call.body = Some((index, Value::Object(members.collect())));
            for place in surface.places(call).into_iter().filter(|own| own.spot.root == Root::Body)
            {
                let sent = call.get(&place.spot).and_then(Value::as_str).map(str::to_owned);
                if let Some(value) = typed(surface, place.shape, sent.as_slice()) {
                    call.set(&place.spot, value);
                }
            }
        }
        _ => return None,
    }
    Some(())
}

fn text(param: &Param) -> String {
    if param.encoded { wire::decode(&param.value).into() } else { param.value.clone() }
}

/// The reading of a parameter's texts that its schema admits, else the first text.
fn typed(surface: &Surface, shape: ShapeId, texts: &[String]) -> Option<Value> {
    let first = texts.first()?;
    let parsed = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| Value::from(text));
    let items = || texts.iter().flat_map(|text| text.split(','));
    let readings =
        [first.as_str().into(), parsed(first), items().collect(), items().map(parsed).collect()];
    let admitted = readings.into_iter().find(|value| surface.shapes.admits(shape, value));
    Some(admitted.unwrap_or_else(|| first.as_str().into()))
}

fn tie(
    surface: &Surface,
    earlier: &[Call],
    call: &Call,
    binding: &Binding,
) -> Option<(Spot, Origin)> {
    let spot_of = |call: &Call, slot: &Slot| {
        let mut spots = surface.places(call).into_iter().map(|place| place.spot);
        spots.find(|spot| spot.slot(surface, call.op, call.media()).as_ref() == Some(slot))
    };
    let origin = match &binding.from {
        _ if !binding.prefix.is_empty() || !binding.suffix.is_empty() => return None,
        Source::Answer { step, take } if *step < earlier.len() => {
            Origin::Answer(*step, take.clone())
        }
        Source::Sent { step, slot } if *step == earlier.len() => Origin::Own(spot_of(call, slot)?),
        Source::Sent { step, slot } => Origin::Sent(*step, spot_of(earlier.get(*step)?, slot)?),
        Source::Fresh(fresh) => Origin::Fresh(fresh.clone()),
        _ => return None,
    };
    Some((spot_of(call, &binding.into)?, origin))
}
