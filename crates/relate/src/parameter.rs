//! One value of a call.

use std::rc::Rc;

use serde_json::Value as Json;
use shakedown_model::access::is_csrf_name;
use shakedown_model::access::is_password_name;
use shakedown_model::{Content, Part, Slot, pointer};
use shakedown_oracle::probe::is_named;

use crate::host::{Call, Thing};

#[derive(Clone)]
pub(crate) struct Parameter {
    /// Shared with the call's other parameters, of which there may be thousands.
    pub call: Rc<Call>,
    pub slot: Slot,
    /// Of a file, its name.
    pub value: Json,
}

impl Thing for Parameter {
    const TYPE: &'static str = "Parameter";

    fn equals(&self, other: &Self) -> bool {
        self.slot == other.slot && self.call.operation() == other.call.operation()
    }

    fn text(&self) -> String {
        self.slot.to_string()
    }
}

impl Call {
    /// Its single values. Of a JSON array only the first item counts.
    pub fn parameters(&self) -> Vec<Parameter> {
        let Some(request) = self.step().request() else { return Vec::new() };
        let call = Rc::new(self.clone());
        let parameter = |slot: Slot| {
            let file = self.file(&slot).and_then(|part| part.filename.clone());
            let value = file.map(Json::from).or_else(|| request.get(&slot))?;
            let is_later_item = matches!(&slot, Slot::Json(at) if pointer::is_in_later_item(at));
            let is_single = !value.is_object() && !value.is_array() && !value.is_null();
            (is_single && !is_later_item).then(|| Parameter { call: call.clone(), slot, value })
        };
        request.slots().into_iter().filter_map(parameter).collect()
    }

    pub fn file(&self, slot: &Slot) -> Option<&Part> {
        match (slot, &self.step().request()?.body.as_ref()?.content) {
            (Slot::Field(name), Content::Multipart(parts)) => {
                parts.iter().find(|part| part.name == *name && part.filename.is_some())
            }
            _ => None,
        }
    }

    /// Whether a slot carries a token against request forgery: by its name, or as a token that a page gave.
    pub fn is_csrf_token(&self, slot: &Slot) -> bool {
        use shakedown_model::{Extract, Source};
        let name = slot.name();
        let is_from_page = self.step().bindings.iter().any(|own| {
            own.into == *slot
                && matches!(own.from, Source::Answer { take: Extract::HtmlField(_), .. })
        });
        is_csrf_name(&name) || (is_from_page && is_named(&name, "token nonce"))
    }
}

impl Parameter {
    pub fn place(&self) -> &'static str {
        match self.slot {
            Slot::Path(_) => "path",
            Slot::Query(_) => "query",
            Slot::Header(_) => "header",
            Slot::Cookie(_) => "cookie",
            Slot::Field(_) if self.call.file(&self.slot).is_some() => "file",
            Slot::Field(_) => "form",
            Slot::Json(_) => "json",
        }
    }

    pub fn kind(&self) -> &str {
        let mut controls = self.call.step().gesture.iter().flat_map(|gesture| &gesture.fields);
        let name = self.slot.name();
        let is_of_form = matches!(self.slot, Slot::Field(_) | Slot::Query(_));
        match (controls.find(|control| is_of_form && control.name == name), &self.value) {
            (Some(control), _) => &control.kind,
            _ if self.place() == "file" => "file",
            (_, Json::Number(_)) => "number",
            (_, Json::Bool(_)) => "boolean",
            _ => "string",
        }
    }

    pub fn is_bound(&self) -> bool {
        self.call
            .step()
            .bindings
            .iter()
            .any(|own| own.into == self.slot && own.from.step().is_some())
    }

    /// Whether `Parameter()` gives it. A DELETE with other values could take more than its call made.
    pub fn is_varied(&self) -> bool {
        !matches!(self.slot, Slot::Header(_) | Slot::Cookie(_))
            && self.call.method() != "DELETE"
            && !is_password_name(&self.slot.name())
            && !self.call.is_csrf_token(&self.slot)
    }

    /// Lower for those that more often reach an interpreter: free text before choices and buttons.
    pub fn rank(&self) -> u8 {
        match self.kind() {
            "submit" | "button" | "image" | "checkbox" | "boolean" => 3,
            "date" | "time" | "datetime-local" | "color" | "range" | "number" => 2,
            _ if self.is_bound() => 1,
            _ => 0,
        }
    }
}
