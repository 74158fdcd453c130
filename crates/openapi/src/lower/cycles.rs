//! Cuts references that lead back to their own schema for the same value, which no validator can finish.

use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::shape;

/// Visits a schema and those within it that apply to the same value.
fn in_place(schema: &mut Value, visit: &mut impl FnMut(&mut Map<String, Value>)) {
    let Value::Object(schema) = schema else { return };
    visit(schema);
    for (keyword, value) in schema {
        match (keyword.as_str(), value) {
            ("allOf" | "anyOf" | "oneOf", Value::Array(parts)) => {
                parts.iter_mut().for_each(|part| in_place(part, visit));
            }
            ("dependentSchemas", Value::Object(parts)) => {
                parts.values_mut().for_each(|part| in_place(part, visit));
            }
            ("not" | "if" | "then" | "else", part) => in_place(part, visit),
            _ => {}
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Due,
    Open,
    Done,
}

/// Returns the positions of the definitions that lost a reference.
pub(super) fn cut(definitions: &mut Map<String, Value>) -> Vec<usize> {
    let positions: HashMap<String, usize> = definitions.keys().cloned().zip(0..).collect();
    let target = |schema: &Map<String, Value>| positions.get(shape::referent(schema)?).copied();
    let mut schemas: Vec<&mut Value> = definitions.values_mut().collect();
    let mut edges = vec![Vec::new(); schemas.len()];
    for (schema, edges) in schemas.iter_mut().zip(&mut edges) {
        in_place(schema, &mut |part| edges.extend(target(part)));
    }
    let mut visits = vec![Visit::Due; schemas.len()];
    let mut cut = Vec::new();
    for start in 0..schemas.len() {
        let mut path = vec![start];
        while let Some(&from) = path.last() {
            visits[from] = Visit::Open;
            match edges[from].pop().map(|to| (to, visits[to])) {
                Some((to, Visit::Due)) => path.push(to),
                Some((to, Visit::Open)) => {
                    in_place(schemas[from], &mut |part| {
                        if target(part) == Some(to) {
                            part.shift_remove("$ref");
                        }
                    });
                    cut.push(from);
                }
                Some((_, Visit::Done)) => {}
                None => {
                    visits[from] = Visit::Done;
                    path.pop();
                }
            }
        }
    }
    cut
}
