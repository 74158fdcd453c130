//! The last look at a call before it is sent: no value may lead it astray or tie the app up.

use serde_json::Value;
use shakedown_model::{JsonType, pointer};

use crate::genome::Call;
use crate::surface::Surface;

pub fn restrain(surface: &Surface, call: &mut Call) {
    keep_on_route(surface, call);
    keep_brief(surface, call);
}

/// Replaces path values that would lead to another operation, or to none.
fn keep_on_route(surface: &Surface, call: &mut Call) {
    let op = &surface.ops[call.op];
    for variable in &op.variables {
        let Some(value) = &mut call.params[variable.param] else { continue };
        let text = pointer::plain(value);
        let hollow = match &*value {
            Value::Array(items) => items.iter().all(|item| pointer::plain(item).is_empty()),
            Value::Object(members) => members.is_empty(),
            _ => matches!(text.trim(), "" | "." | ".."),
        };
        // Some routers decode a slash before they route, so a write never has one at the edge or beside a dot.
        let escapes = !surface.is_safe(call.op)
            && text.split(['/', '\\']).any(|part| matches!(part, "" | "." | ".."));
        if hollow || escapes || variable.taken.contains(&text) {
            let is_text = surface.shapes.get(op.params[variable.param]).allows(JsonType::String);
            *value = if is_text { "none".into() } else { 999_999.into() };
            call.invalid = None;
        }
    }
}

/// A long poll keeps its thread in the app after we have stopped listening, so none is asked to last.
fn keep_brief(surface: &Surface, call: &mut Call) {
    let op = &surface.ops[call.op];
    for index in &op.waits {
        let Some(value) = &mut call.params[*index] else { continue };
        if pointer::plain(value).parse::<f64>().is_ok_and(|length| length > 1.0) {
            let shape = op.params[*index];
            let briefs: Vec<Value> = if value.is_string() {
                vec!["0".into(), "1".into()]
            } else {
                vec![0.into(), 1.into()]
            };
            // A schema that allows neither is probably not about waiting, unless the value breaks it anyway.
            match briefs.iter().find(|brief| surface.shapes.admits(shape, brief)) {
                Some(brief) => *value = brief.clone(),
                None if call.honest => continue,
                None => *value = 0.into(),
            }
            call.invalid = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::genome::Who;
    use serde_json::json;
    use shakedown_model::Target;

    fn restrained(method: &str, id: Value, wait: Value) -> Vec<Value> {
        let parameters = json!([
            {"in": "path", "name": "id", "required": true, "schema": {"type": "string"}},
            {"in": "query", "name": "waitSeconds", "schema": {"type": "integer", "minimum": 1}},
        ]);
        let paths =
            json!({"/a/{id}": {method: {"parameters": parameters}}, "/a/all": {method: {}}});
        let text = json!({"openapi": "3.0.3", "paths": paths}).to_string();
        let api = shakedown_openapi::load("api.json", &mut |_| Ok(text.clone().into_bytes()))
            .unwrap()
            .api;
        let mut call = Call::new(0, Who::Anonymous, vec![Some(id), Some(wait)], None);
        restrain(&Surface::new(api.into(), &Target::default()), &mut call);
        call.params.into_iter().flatten().collect()
    }

    #[test]
    fn a_path_value_stays_on_its_route() {
        for id in ["", "..", "all", "x/../.."] {
            assert_eq!(restrained("delete", json!(id), json!(1))[0], "none");
        }
        assert_eq!(restrained("get", json!("x/"), json!(1))[0], "x/");
    }

    #[test]
    fn a_wait_is_cut_to_the_shortest_that_is_valid() {
        assert_eq!(restrained("get", json!("x"), json!(900))[1], 1);
        assert_eq!(restrained("get", json!("x"), json!(-1))[1], -1);
    }
}
