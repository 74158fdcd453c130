//! Postman collections 2.0 and 2.1, read in the order in which Postman would run them.

mod auth;
mod body;
mod dynamic;
mod request;
mod script;
mod variables;

use indexmap::IndexSet;
use serde_json::Value;
use shakedown_model::{pointer, text};

use crate::collect::Collector;
use crate::document::CUT_OFF;
use crate::json::{items, string};
use crate::{Reason, Recorded};
use script::Term;
pub(crate) use variables::Environment;
use variables::Variables;

/// What a collection, folder or item hands down.
struct Level<'a> {
    auth: &'a Value,
    disabled: bool,
    before: Vec<script::Assignment>,
    after: Vec<script::Assignment>,
}

struct Run<'a> {
    variables: Variables,
    levels: Vec<Level<'a>>,
    count: u64,
    /// Variables that a script sets in a way that only running it would tell.
    computed: IndexSet<String>,
}

pub(crate) fn read(collection: &Value, environments: Vec<Environment>, out: &mut Collector<'_>) {
    let mut run = Run {
        variables: Variables::new(environments),
        levels: Vec::new(),
        count: 0,
        computed: IndexSet::new(),
    };
    run.node(collection, out);
    if !run.variables.unresolved.is_empty() {
        let names = list(&run.variables.unresolved);
        out.note(format!("These variables have no value: {names}. Import the collection together with its environment file."));
    }
    if !run.computed.is_empty() {
        let names = list(&run.computed);
        out.note(format!(
            "Scripts are not run, so what they compute for these variables is missing: {names}."
        ));
    }
}

impl<'a> Run<'a> {
    /// The loader bounds the depth.
    fn node(&mut self, node: &'a Value, out: &mut Collector<'_>) {
        let own_auth = &node["request"]["auth"];
        self.levels.push(Level {
            auth: if own_auth.is_object() { own_auth } else { &node["auth"] },
            disabled: node["disabled"] == true,
            before: assignments(node, "prerequest"),
            after: assignments(node, "test"),
        });
        self.variables.enter(&node["variable"]);
        match &node["item"] {
            Value::Array(children) if !children.is_empty() || node["request"].is_null() => {
                children.iter().for_each(|child| self.node(child, out));
            }
            _ => self.item(node, out),
        }
        self.variables.leave();
        self.levels.pop();
    }

    fn item(&mut self, item: &Value, out: &mut Collector<'_>) {
        self.count += 1;
        let place = format!("request {}", self.count);
        if item[CUT_OFF] == true {
            return out.skip(Reason::CutOff, &place);
        }
        if self.levels.iter().any(|level| level.disabled) {
            return out.skip(Reason::Disabled, &place);
        }
        self.variables.start_request();
        self.assign(|level| &level.before, None);
        let inherits = |auth: &&Value| matches!(string(&auth["type"]), "" | "inherit");
        let auth = self.levels.iter().rev().map(|level| level.auth).find(|auth| !inherits(auth));
        match request::request(
            &item["request"],
            auth.unwrap_or(&Value::Null),
            &mut self.variables,
            out,
        ) {
            Ok((origin, request)) => {
                let mut gives = Vec::new();
                self.assign(|level| &level.after, Some(&mut gives));
                out.add(Recorded {
                    place,
                    name: item["name"].as_str().map(str::to_owned),
                    started: self.count as f64,
                    ended: self.count as f64,
                    client: String::new(),
                    origin,
                    request,
                    response: request::example(&item["response"]),
                    gives,
                });
            }
            Err(reason) => out.skip(reason, &place),
        }
    }

    /// Applies the scripts of every level, outermost first. Without `gives` there is no answer to read.
    fn assign(
        &mut self,
        scripts: for<'l> fn(&'l Level<'a>) -> &'l [script::Assignment],
        mut gives: Option<&mut Vec<(String, String)>>,
    ) {
        for assignment in self.levels.iter().flat_map(scripts) {
            let name = &assignment.variable;
            let value = assignment.terms.as_ref().and_then(|terms| {
                let text = |term: &Term| match term {
                    Term::Text(text) => Some(self.variables.fill(text)),
                    Term::Answer(pointer) => {
                        let gives = gives.as_mut()?;
                        let stand_in = self.variables.stand_in(name);
                        gives.push((stand_in.clone(), pointer.clone()));
                        Some(stand_in)
                    }
                };
                terms.iter().map(text).collect::<Option<String>>()
            });
            if !value.is_some_and(|value| self.variables.set(name, value)) {
                self.computed.insert(name.clone());
            }
        }
    }
}

fn assignments(node: &Value, event: &str) -> Vec<script::Assignment> {
    let source = |event: &Value| match &event["script"]["exec"] {
        Value::Array(lines) => lines.iter().map(string).collect::<Vec<_>>().join("\n"),
        other => string(other).to_owned(),
    };
    enabled(&node["event"])
        .filter(|own| own["listen"] == event)
        .flat_map(|own| script::assignments(&source(own)))
        .collect()
}

/// The items of a list that are not switched off.
fn enabled(list: &Value) -> impl Iterator<Item = &Value> {
    items(list).iter().filter(|item| item["disabled"] != true && item["enabled"] != false)
}

/// The enabled keys and values of a list.
fn pairs(list: &Value) -> impl Iterator<Item = (String, String)> {
    let pair = |item: &Value| {
        let key =
            item.get("key").or(item.get("id")).map(pointer::plain).filter(|key| !key.is_empty())?;
        Some((key, pointer::plain(&item["value"])))
    };
    enabled(list).filter_map(pair)
}

fn list(names: &IndexSet<String>) -> String {
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    text::inert(&text::clip(&names.join(", "), 400)).into_owned()
}
