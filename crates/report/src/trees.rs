//! Test cases as trees, small enough for one page to hold thousands of them.

use indexmap::IndexSet;
use serde_json::{Value, json};
use shakedown_model::iots::{Transition, Tree};
use shakedown_model::{Scenario, pointer};

use crate::wording::line;

/// The bytes of JSON beyond which no more scenarios are taken in.
const BUDGET: usize = 1_500_000;
const EVENT_LENGTH: usize = 300;
/// About what a state's two numbers take.
const STATE_BYTES: usize = 8;

/// Test cases repeat the same few states, so each distinct one is stored once.
#[derive(Clone, Default)]
pub struct Trees {
    /// The transitions of each state, as JSON.
    states: IndexSet<String>,
    cases: Vec<Value>,
    left_out: usize,
    bytes: usize,
}

impl Trees {
    pub fn add_scenario(&mut self, path: &str, scenario: &Scenario) {
        if self.bytes > BUDGET {
            self.left_out += 1;
            return;
        }
        let operations = scenario.steps.iter().rev().find_map(|step| step.operation.as_deref());
        let name = Some(scenario.name.as_str()).filter(|name| !name.is_empty()).or(operations);
        let name = line(name.unwrap_or("scenario"), 120);
        let service = scenario.service.as_deref().map(|service| line(service, 120));
        self.bytes += name.len() + path.len() + service.as_ref().map_or(0, String::len) + 60;
        let tree = self.pack(&Tree::of_scenario(scenario));
        let steps = scenario.steps.len();
        self.cases.push(
            json!({"name": name, "service": service, "path": path, "steps": steps, "tree": tree}),
        );
    }

    /// What `assets/types.d.ts` calls `Tree`.
    pub fn pack(&mut self, tree: &Tree) -> Vec<[usize; 2]> {
        let packed = tree.states.iter().map(|state| {
            let json = state.transitions.iter().map(transition).collect::<Value>().to_string();
            let length = json.len();
            let (index, is_new) = self.states.insert_full(json);
            self.bytes += STATE_BYTES + if is_new { length } else { 0 };
            [index, state.step]
        });
        packed.collect()
    }

    /// What `assets/types.d.ts` calls `Trees`.
    pub fn into_json(self) -> Value {
        let states = self.states.iter().map(|json| serde_json::from_str(json).unwrap_or(json!([])));
        json!({"states": states.collect::<Value>(), "cases": self.cases, "left_out": self.left_out})
    }
}

fn transition(transition: &Transition) -> Value {
    let labels =
        transition.labels.iter().map(|label| pointer::plain(&json!(label)).replace('_', "-"));
    let labels: Vec<String> =
        transition.mock.then(|| "mock".into()).into_iter().chain(labels).collect();
    json!([line(&transition.event.to_string(), EVENT_LENGTH), labels, transition.to])
}
