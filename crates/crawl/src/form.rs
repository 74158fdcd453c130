//! The forms of a page, as a browser reads them.

use std::collections::HashMap;

use scraper::ElementRef;
use shakedown_model::Param;
use url::Url;

use crate::offers::{caption, is_marked, named};
use crate::words::{Words, is_keyword, is_made_up, is_token};

#[derive(Clone, Debug, Default)]
pub(crate) struct Form {
    pub multipart: bool,
    pub fields: Vec<Field>,
    /// At least one: a form without a button is sent with the Enter key.
    pub buttons: Vec<Button>,
    /// Its row shows a name that the crawl made up.
    pub marked: bool,
    /// The start of its text.
    pub caption: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Button {
    pub text: String,
    pub sends: Vec<Param>,
    pub method: &'static str,
    pub action: Url,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Field {
    pub name: String,
    /// An input's `type` in lower case, or `select` or `textarea`.
    pub kind: String,
    /// Its label, placeholder and `autocomplete` hint.
    pub label: String,
    pub value: String,
    pub required: bool,
    pub readonly: bool,
    pub multiple: bool,
    pub pattern: Option<String>,
    pub min: Option<String>,
    pub max: Option<String>,
    pub min_length: Option<usize>,
    pub max_length: Option<usize>,
    pub accept: String,
    /// Of a select, and of the radio buttons or checkboxes of one name.
    pub choices: Vec<Choice>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Choice {
    pub value: String,
    pub text: String,
    pub selected: bool,
}

impl Form {
    /// Without those that do what another does and only go elsewhere afterwards, as "Save and continue" does.
    pub fn distinct_buttons(&self) -> impl Iterator<Item = &Button> {
        let varies = |own: &Button, other: &Button| {
            let (text, plain) = (own.text.to_lowercase(), other.text.to_lowercase());
            let rest = text
                .strip_prefix(&plain)
                .filter(|_| own.action == other.action && !plain.is_empty());
            rest.is_some_and(|rest| {
                Words::of(rest).has("another continue close return back stay exit view")
            })
        };
        self.buttons.iter().filter(move |own| !self.buttons.iter().any(|other| varies(own, other)))
    }
}

impl Field {
    pub fn is_password(&self) -> bool {
        self.kind == "password"
    }

    pub fn is_hidden(&self) -> bool {
        self.kind == "hidden"
    }

    /// Whether it is hidden, and says what a script is to do.
    pub fn routes(&self) -> bool {
        let is_flag = ["true", "false"].iter().any(|flag| self.value.eq_ignore_ascii_case(flag));
        self.is_hidden()
            && is_keyword(&self.value)
            && !(is_flag || is_token(&self.name) || self.value.contains('/'))
    }

    pub fn is_choice(&self) -> bool {
        matches!(self.kind.as_str(), "select" | "radio" | "checkbox")
    }

    pub fn is_typed(&self) -> bool {
        !self.is_choice() && !self.is_hidden() && self.kind != "file"
    }

    /// What the page has chosen, or else the first real choice where one is called for.
    pub fn chosen(&self) -> Vec<&Choice> {
        let is_real = |choice: &&Choice| !choice.value.is_empty() && !is_made_up(&choice.text);
        let real = self.choices.iter().filter(is_real);
        let selected: Vec<&Choice> = real.clone().filter(|choice| choice.selected).collect();
        let consents = Words::of(&self.name).has("term tos agree accept consent confirm");
        let is_optional = (self.multiple || self.kind == "checkbox") && !self.required && !consents;
        if selected.is_empty() && !is_optional { real.take(1).collect() } else { selected }
    }
}

/// `page` is the action of a form that names none; `base` resolves the others.
pub(crate) fn read(root: ElementRef<'_>, page: &Url, base: &Url, has_marks: bool) -> Vec<Form> {
    let elements: Vec<ElementRef<'_>> = named(root, &["form"]).collect();
    if elements.is_empty() {
        return Vec::new();
    }
    let labels: HashMap<&str, String> = named(root, &["label"])
        .filter_map(|label| Some((label.attr("for")?, caption(label))))
        .collect();
    let mut forms: Vec<Form> = elements
        .iter()
        .map(|form| Form {
            multipart: form
                .attr("enctype")
                .is_some_and(|own| own.to_lowercase().contains("multipart")),
            marked: has_marks && is_marked(*form),
            caption: caption(*form),
            ..Form::default()
        })
        .collect();
    let places: HashMap<_, usize> = elements.iter().map(|form| form.id()).zip(0..).collect();
    let button = |form: ElementRef<'_>, control: Option<ElementRef<'_>>| {
        let attribute = |name: &str| {
            let own = control.and_then(|control| control.attr(&format!("form{name}")));
            own.or(form.attr(name)).map(str::trim).filter(|value| !value.is_empty())
        };
        let method = match attribute("method").map(str::to_lowercase).as_deref() {
            Some("post") => "POST",
            Some("dialog") => return None,
            _ => "GET",
        };
        let action = match attribute("action") {
            Some(action) => base.join(action).ok()?,
            None => page.clone(),
        };
        let (text, sends) = control.map(pressed).unwrap_or_default();
        Some(Button { text, sends, method, action })
    };
    // The parser empties a form that opens between a table's rows, yet browsers give it the controls that follow.
    let mut emptied = None;
    for control in named(root, &["form", "input", "button", "select", "textarea"]) {
        if control.value().name() == "form" {
            emptied = places.get(&control.id()).copied().filter(|_| !control.has_children());
            continue;
        }
        let owner = match control.attr("form") {
            Some(id) => elements.iter().position(|form| form.value().id() == Some(id)),
            None => {
                control.ancestors().find_map(|node| places.get(&node.id()).copied()).or(emptied)
            }
        };
        let Some(index) = owner.filter(|_| !is_disabled(control)) else { continue };
        match kind_of(control).as_str() {
            "submit" | "image" => {
                forms[index].buttons.extend(button(elements[index], Some(control)))
            }
            "button" | "reset" => {}
            kind => add(&mut forms[index].fields, control, kind, &labels),
        }
    }
    for (form, element) in
        forms.iter_mut().zip(elements).filter(|(form, _)| form.buttons.is_empty())
    {
        form.buttons.extend(button(element, None).filter(|_| !form.fields.is_empty()));
    }
    forms.retain(|form| !form.buttons.is_empty());
    forms
}

fn kind_of(control: ElementRef<'_>) -> String {
    match control.value().name() {
        "input" => {
            control.attr("type").filter(|kind| !kind.is_empty()).unwrap_or("text").to_lowercase()
        }
        "button" => control.attr("type").unwrap_or("submit").to_lowercase(),
        other => other.to_owned(),
    }
}

fn is_disabled(control: ElementRef<'_>) -> bool {
    let mut around = control.ancestors().filter_map(ElementRef::wrap);
    control.attr("disabled").is_some()
        || around.any(|own| match own.value().name() {
            "fieldset" => own.attr("disabled").is_some(),
            name => name == "template",
        })
}

/// A button's text, and what pressing it adds to the request.
fn pressed(control: ElementRef<'_>) -> (String, Vec<Param>) {
    let value = control.attr("value").unwrap_or_default();
    let text =
        Some(caption(control)).filter(|text| !text.is_empty()).unwrap_or_else(|| value.to_owned());
    let sends = match control.attr("name").filter(|name| !name.is_empty()) {
        Some(name) if kind_of(control) == "image" => {
            ["x", "y"].map(|axis| Param::new(format!("{name}.{axis}"), "1")).into()
        }
        Some(name) => vec![Param::new(name, value)],
        None => Vec::new(),
    };
    (text, sends)
}

fn add(
    fields: &mut Vec<Field>,
    control: ElementRef<'_>,
    kind: &str,
    labels: &HashMap<&str, String>,
) {
    let Some(name) = control.attr("name").filter(|name| !name.is_empty()) else { return };
    let has = |attribute| control.attr(attribute).is_some();
    let text = |attribute| control.attr(attribute).map(str::to_owned);
    let around =
        control.parent().and_then(ElementRef::wrap).filter(|own| own.value().name() == "label");
    let label = control.value().id().and_then(|id| labels.get(id).cloned());
    let label = label.or(around.filter(|_| kind != "select").map(caption)).unwrap_or_default();
    let choices = match kind {
        "select" => named(control, &["option"])
            .filter(|option| option.attr("disabled").is_none())
            .map(|option| Choice {
                value: option.attr("value").map_or_else(|| caption(option), str::to_owned),
                text: caption(option),
                selected: option.attr("selected").is_some(),
            })
            .collect(),
        "radio" | "checkbox" => {
            let choice = Choice {
                value: text("value").unwrap_or("on".into()),
                text: label.clone(),
                selected: has("checked"),
            };
            match fields.iter_mut().rfind(|field| field.name == name && field.kind == kind) {
                Some(group) => return group.choices.push(choice),
                None => vec![choice],
            }
        }
        _ => Vec::new(),
    };
    let hints = ["placeholder", "aria-label", "autocomplete"].into_iter().filter_map(text);
    fields.push(Field {
        name: name.to_owned(),
        kind: kind.to_owned(),
        label: std::iter::once(label).chain(hints).collect::<Vec<_>>().join(" "),
        value: match kind {
            "textarea" => control.text().collect(),
            "radio" | "checkbox" | "file" => String::new(),
            _ => text("value").unwrap_or_default(),
        },
        required: has("required") || control.attr("aria-required") == Some("true"),
        readonly: has("readonly"),
        multiple: has("multiple"),
        pattern: text("pattern"),
        min: text("min"),
        max: text("max"),
        min_length: control.attr("minlength").and_then(|length| length.parse().ok()),
        max_length: control.attr("maxlength").and_then(|length| length.parse().ok()),
        accept: text("accept").unwrap_or_default().to_lowercase(),
        choices,
    });
}
