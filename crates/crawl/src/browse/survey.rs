//! What a page in the browser offers, as `assets/survey.js` reports it.

use std::collections::HashMap;

use serde::Deserialize;
use shakedown_browser::{BrowserError, Locator, Page};
use shakedown_model::gesture::{self, Gesture, GestureKind};
use url::{Position, Url};

use crate::address::Address;
use crate::form::{Choice, Field};
use crate::words::is_made_up;

const SCRIPT: &str = include_str!("../../assets/survey.js");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Use {
    #[default]
    Link,
    Click,
    /// Fields, and the button that sends them.
    Form,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Control {
    pub kind: Use,
    /// Where a link leads.
    pub href: String,
    /// Its tag and those around it, which the items of a list share.
    pub place: String,
    pub text: String,
    /// The text of the list item that it is in.
    row: String,
    fields: Vec<Described>,
    /// A script may change what its form sends.
    pub scripted: bool,
    /// The form has no button.
    pub by_enter: bool,
    /// A click on the link stays in the window.
    pub in_place: bool,
    /// It is in a menu, a header or a footer.
    pub everywhere: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Described {
    name: String,
    kind: String,
    label: String,
    value: String,
    required: bool,
    options: Vec<String>,
    limits: HashMap<String, String>,
}

/// The controls of the page. Until the next survey, [`element`] and [`field`] find them by their index.
pub(super) async fn survey(page: &Page) -> Result<Vec<Control>, BrowserError> {
    let listed = page.evaluate(SCRIPT).await?;
    serde_json::from_value(listed).map_err(|error| BrowserError::Script(error.to_string()))
}

pub(super) fn element(control: usize) -> Locator {
    Locator::Script(format!("__shakedownControls[{control}].element"))
}

pub(super) fn field(control: usize, field: usize) -> Locator {
    Locator::Script(format!("__shakedownControls[{control}].fields[{field}]"))
}

impl Control {
    pub fn link(url: &Url) -> Self {
        Self { href: url.to_string(), ..Self::default() }
    }

    pub fn is_marked(&self) -> bool {
        !self.marks().is_empty()
    }

    /// The names that the crawl made up, in it or beside it.
    pub fn marks(&self) -> String {
        self.text
            .split(' ')
            .chain(self.row.split_whitespace())
            .filter(|word| is_made_up(word))
            .collect()
    }

    /// Its text without counts and made-up names, which change from one visit to the next.
    pub fn wording(&self) -> String {
        let words = self.text.split(' ').filter(|word| !is_made_up(word));
        words.collect::<String>().replace(char::is_numeric, "")
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.kind == other.kind
            && self.href == other.href
            && (self.kind == Use::Link
                || (self.wording() == other.wording() && self.is_marked() == other.is_marked()))
    }

    pub fn fields(&self) -> Vec<Field> {
        self.fields.iter().map(Described::field).collect()
    }

    pub fn gesture(&self, kind: GestureKind, page: &str) -> Gesture {
        let named = self.fields.iter().filter(|field| !field.name.is_empty());
        let fields =
            named.map(|own| gesture::Control { name: own.name.clone(), kind: own.kind.clone() });
        Gesture { kind, page: page.to_owned(), text: self.text.clone(), fields: fields.collect() }
    }
}

impl Described {
    fn field(&self) -> Field {
        let limit = |name: &str| self.limits.get(name).filter(|value| !value.is_empty()).cloned();
        let is_box = matches!(self.kind.as_str(), "checkbox" | "radio");
        let values = if is_box { std::slice::from_ref(&self.value) } else { &self.options };
        let choice = |value: &String| Choice {
            value: value.clone(),
            text: value.clone(),
            selected: !is_box && *value == self.value,
        };
        Field {
            name: if self.name.is_empty() { &self.label } else { &self.name }.clone(),
            kind: self.kind.clone(),
            label: self.label.clone(),
            value: if values.is_empty() { self.value.clone() } else { String::new() },
            required: self.required,
            pattern: limit("pattern"),
            min: limit("min"),
            max: limit("max"),
            min_length: limit("minlength").and_then(|length| length.parse().ok()),
            max_length: limit("maxlength").and_then(|length| length.parse().ok()),
            accept: limit("accept").unwrap_or_default().to_lowercase(),
            choices: values.iter().map(choice).collect(),
            ..Field::default()
        }
    }
}

/// The fragment, if a router reads it.
fn client_route(url: &Url) -> Option<&str> {
    url.fragment().filter(|fragment| fragment.starts_with('/') || fragment.starts_with("!/"))
}

pub(super) fn has_client_route(url: &Url) -> bool {
    client_route(url).is_some()
}

/// The address of a view. A route in the fragment is part of its path.
pub(super) fn route(url: &Url) -> Address {
    let outer = Address::of(url);
    let Some(fragment) = client_route(url) else { return outer };
    let (mark, route) = fragment.strip_prefix('!').map_or(("#", fragment), |route| ("#!", route));
    let Ok(inner) = Url::parse(&format!("http://localhost{route}")).map(|url| Address::of(&url))
    else {
        return outer;
    };
    Address {
        target: url[Position::BeforePath..].to_owned(),
        template: format!("{}{mark}{}", outer.template, inner.template),
        ids: [outer.ids, inner.ids].concat(),
        query: [outer.query, inner.query].concat(),
    }
}
