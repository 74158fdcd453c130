//! Decides on each request of a page before it leaves.
//!
//! A button's text need not say what it does, so the crawl's care is applied once more to the request itself.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;
use shakedown_model::text::singular;
use shakedown_model::{Request, Response, Slot, pointer, wire};
use url::Url;

use crate::address::Address;
use crate::care::{Act, Care, Verdict};
use crate::form::Field;
use crate::words::{Words, is_made_up, listed};

const ASSETS: &str = "js mjs jsx ts tsx vue svelte css map wasm svg png jpg jpeg gif webp avif ico";
/// A POST to a path that ends so only asks.
const ASKING: &str = "search query filter find list count lookup paginate history";
const MOST_FIELDS: usize = 100;
/// A longer id is unique without the name of its kind.
const UNIQUE_LENGTH: usize = 12;

/// How far the crawl has come. Each phase allows what those before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    Exploring,
    Deleting,
    Leaving,
}

#[derive(Clone)]
pub(super) struct Gate {
    care: Arc<Care>,
    keep_data: bool,
    pub phase: Phase,
    /// The text and the fields of the control in use.
    pub text: String,
    pub fields: Vec<Field>,
    /// The kind and the id of each thing that this visitor created.
    made: HashSet<(String, String)>,
    /// The operations that have deleted something.
    deleted: HashSet<String>,
}

pub(super) fn address(request: &Request) -> Address {
    let url = Url::parse(&format!("http://localhost{}", wire::target(request)));
    url.map(|url| Address::of(&url)).unwrap_or_default()
}

pub(super) fn operation(request: &Request) -> String {
    format!("{} {}", request.method, address(request).template)
}

pub(super) fn is_asset(request: &Request) -> bool {
    request.is_safe()
        && request.path.rsplit_once('.').is_some_and(|(_, ending)| listed(ASSETS, ending))
}

/// Whether a request changes nothing, whatever its method.
pub(super) fn only_asks(request: &Request) -> bool {
    let query = request.get(&Slot::Json("/query".into()));
    let query = query.as_ref().and_then(Value::as_str).filter(|text| text.contains('{'));
    let last = request.path.rsplit('/').find(|segment| !segment.is_empty()).unwrap_or_default();
    let asks = match query {
        Some(graphql) => !Words::of(graphql).has("mutation"),
        None => {
            Words::of(last).has(ASKING)
                && !Words::of(last).has("delete remove clear add create save")
        }
    };
    request.is_safe() || (request.method == "POST" && asks)
}

/// The values in the body, as the hidden fields of a form.
fn body_fields(request: &Request) -> impl Iterator<Item = Field> {
    let slots =
        request.slots().into_iter().filter(|slot| matches!(slot, Slot::Json(_) | Slot::Field(_)));
    slots.take(MOST_FIELDS).filter_map(|slot| {
        let value = request.get(&slot).filter(|value| value.is_string() || value.is_number())?;
        Some(Field {
            name: slot.name(),
            kind: "hidden".into(),
            value: pointer::plain(&value),
            ..Field::default()
        })
    })
}

impl Gate {
    pub fn new(care: Arc<Care>, keep_data: bool) -> Self {
        let (text, fields, made, deleted) = Default::default();
        Self { care, keep_data, phase: Phase::Exploring, text, fields, made, deleted }
    }

    pub fn judge(&self, request: &Request) -> Verdict {
        let address = &address(request);
        let own = self.is_own(request, address);
        if only_asks(request) {
            let act = Act { method: "GET", address, text: "", fields: &[], own };
            return if is_asset(request) { Verdict::Read } else { self.care.judge(&act) };
        }
        let is_new = |field: &Field| self.fields.iter().all(|shown| shown.name != field.name);
        let fields: Vec<Field> =
            self.fields.iter().cloned().chain(body_fields(request).filter(is_new)).collect();
        self.care.judge(&Act {
            method: &request.method,
            address,
            text: &self.text,
            fields: &fields,
            own,
        })
    }

    /// What a control would do, by its looks alone.
    pub fn foresee(
        &self,
        method: &str,
        address: &Address,
        text: &str,
        fields: &[Field],
    ) -> Verdict {
        self.care.judge(&Act { method, address, text, fields, own: false })
    }

    pub fn admits(&self, request: &Request) -> bool {
        match self.judge(request) {
            Verdict::Read | Verdict::Write | Verdict::Login | Verdict::Signup => true,
            Verdict::Never(_) => false,
            Verdict::Logout => self.phase == Phase::Leaving,
            Verdict::Delete => {
                // One deletion shows what the operation does.
                let may_be_any = !self.keep_data && !self.deleted.contains(&operation(request));
                self.phase >= Phase::Deleting
                    && (may_be_any || self.is_own(request, &address(request)))
            }
        }
    }

    /// Notes what a request created or deleted.
    pub fn learn(&mut self, request: &Request, response: &Response) {
        if response.status >= 400 {
            return;
        }
        if self.judge(request) == Verdict::Delete {
            self.deleted.insert(operation(request));
        } else if request.method == "POST" && !only_asks(request) {
            let address = address(request);
            let in_body = ["/id", "/data/id", "/uuid", "/_id"]
                .iter()
                .find_map(|at| response.json()?.pointer(at).cloned());
            let id = in_body.or_else(|| {
                response
                    .extract(&shakedown_model::Extract::LocationId)
                    .filter(|_| response.status == 201)
            });
            let sent: Vec<String> = values(request, &address).collect();
            if let Some(id) = id
                .map(|id| pointer::plain(&id))
                .filter(|id| response.status == 201 || !sent.contains(id))
            {
                let kind = address.literals().rfind(|own| !Words::of(own).has("add new create"));
                self.made.insert((singular(kind.unwrap_or_default()).into_owned(), id));
            }
        }
    }

    /// Whether a view's route names something that this visitor created.
    pub fn shows_own(&self, route: &Address) -> bool {
        route.ids.last().is_some_and(|last| {
            is_made_up(&last.value) || self.made.iter().any(|(_, id)| *id == last.value)
        })
    }

    fn is_own(&self, request: &Request, address: &Address) -> bool {
        // With an id in the path, the last one says what the request is about.
        let before_id = address
            .template
            .rsplit_once("/{")
            .map(|(before, _)| before.rsplit('/').next().unwrap_or_default());
        let is_about = |kind: &str| match before_id {
            Some(segment) => singular(segment) == kind,
            None => address.literals().any(|segment| singular(segment) == kind),
        };
        let is_made = |value: &str| {
            self.made
                .iter()
                .any(|(kind, id)| id == value && (id.len() >= UNIQUE_LENGTH || is_about(kind)))
        };
        match address.ids.last() {
            Some(id) => is_made(&id.value) || is_made_up(&id.value),
            None => values(request, address).any(|value| is_made(&value)),
        }
    }
}

/// The ids that a request names.
fn values(request: &Request, address: &Address) -> impl Iterator<Item = String> {
    let named = address.query.iter().map(|param| (param.name.clone(), param.value.clone()));
    let named = named.chain(body_fields(request).map(|field| (field.name, field.value)));
    let named = named.filter(|(name, _)| Words::of(name).has("id uuid pk")).map(|(_, value)| value);
    address.ids.iter().map(|param| param.value.clone()).chain(named)
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use shakedown_model::{Access, User};

    use super::*;

    fn gate(keep_data: bool) -> Gate {
        let users = vec![User { name: "alice".into(), ..User::default() }];
        Gate::new(Arc::new(Care::new(&Access { users, ..Access::default() })), keep_data)
    }

    #[test]
    fn deletions_wait_and_may_be_held_to_what_the_crawl_made() {
        let mut gate = gate(true);
        gate.learn(
            &Request::new("POST", "/api/lists/3/cards"),
            &Response::new(201, vec![], r#"{"id": 7}"#),
        );
        let admitted = |gate: &Gate| {
            ["/api/cards/7", "/api/cards/8", "/api/lists/7"]
                .map(|path| gate.admits(&Request::new("DELETE", path)))
        };
        assert_eq!(admitted(&gate), [false; 3]);
        gate.phase = Phase::Deleting;
        assert_eq!(admitted(&gate), [true, false, false]);
        gate.keep_data = false;
        gate.learn(&Request::new("DELETE", "/api/cards/7"), &Response::new(204, vec![], ""));
        assert_eq!(admitted(&gate), [true, false, true]);
    }

    #[test]
    fn a_page_may_ask_by_post_and_load_its_icons() {
        let gate = gate(false);
        let graphql = |query: &str| {
            Request::new("POST", "/graphql")
                .with_json(json!({"query": query, "operationName": "DeleteNote"}))
        };
        assert!(gate.admits(&Request::new("POST", "/api/users/search")));
        assert!(gate.admits(&Request::new("GET", "/icons/logout.svg")));
        assert!(gate.admits(&graphql("{ notes { id } }")));
        assert!(!gate.admits(&graphql("mutation { deleteNote(id: 1) }")));
        assert!(!gate.admits(&Request::new("GET", "/logout")));
        assert!(!gate.admits(&Request::new("DELETE", "/api/me")));
    }
}
