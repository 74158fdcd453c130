//! A form and one of its buttons, as a step.

use std::collections::BTreeSet;

use shakedown_model::gesture::{Control, Gesture, GestureKind};
use shakedown_model::request::PartData;
use shakedown_model::{
    Binding, Body, Content, Extract, Param, Part, Request, Slot, Source, Step, wire,
};

use crate::address::Address;
use crate::filters::Filters;
use crate::form::{Button, Field, Form};
use crate::hash;
use crate::locate::between;
use crate::trail::from_page;
use crate::values::{Filling, Values};
use crate::words::{Words, is_token};

/// Stands for a token in a stored scenario, which reads the real one from its page.
const SOME_TOKEN: &str = "token";

/// One grey pixel.
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0:~\x9bU\0\0\0\nIDATx\x9cch\0\0\0\x82\0\x81w\xcdr\xb6\0\0\0\0IEND\xaeB`\x82";
const PDF: &str = "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[]/Count 0>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n";
/// The extension, the media type and the content of each file that is uploaded.
const FILES: [(&str, &str, &str); 5] = [
    ("txt", "text/plain", "A sample file.\n"),
    ("csv", "text/csv", "name,amount\nsample,1\n"),
    ("json", "application/json", "{}\n"),
    ("xml", "application/xml", "<?xml version=\"1.0\"?>\n<sample>text</sample>\n"),
    ("pdf", "application/pdf", PDF),
];

pub(crate) struct Submission<'a> {
    pub form: &'a Form,
    pub button: &'a Button,
    pub action: &'a Address,
    /// Every form of the page.
    pub forms: &'a [Form],
    pub html: &'a str,
    pub values: &'a Values,
}

/// What a browser would send, and where the values come from when the step runs.
#[derive(Default)]
struct Filled {
    parts: Vec<Part>,
    sources: Vec<(String, Source)>,
}

impl Filled {
    fn put(&mut self, name: &str, value: impl Into<String>) {
        let data = PartData::Text(value.into());
        self.parts.push(Part { name: name.into(), filename: None, media_type: None, data });
    }

    /// A slot is the first value of its name, so only that one can be bound.
    fn bind(&mut self, name: &str, sample: impl Into<String>, source: Source) {
        if self.parts.iter().all(|part| part.name != name) {
            self.sources.push((name.into(), source));
        }
        self.put(name, sample);
    }
}

impl Submission<'_> {
    /// `sparse` is for a second try: it leaves optional fields empty, and uploads an image.
    pub fn step(&self, user: Option<&str>, sparse: bool) -> Step {
        let Filled { parts, sources } = self.fill(sparse);
        let mut request = self.action.request(self.button.method);
        let pairs = || {
            let pair = |part: &Part| match (&part.filename, &part.data) {
                (Some(filename), _) => Param::new(&part.name, filename),
                (None, PartData::Text(text)) => Param::new(&part.name, text),
                (None, PartData::Binary(_)) => Param::new(&part.name, ""),
            };
            parts.iter().map(pair).collect()
        };
        let body =
            |media_type: &str, content| Some(Body { media_type: media_type.into(), content });
        match (request.is_safe(), self.form.multipart) {
            (true, _) => request.query = pairs(),
            (false, true) => request.body = body("multipart/form-data", Content::Multipart(parts)),
            (false, false) => {
                request.body = body("application/x-www-form-urlencoded", Content::Form(pairs()))
            }
        }
        let slot = if request.is_safe() { Slot::Query } else { Slot::Field };
        let bind = |(name, source)| match source {
            Source::Sent { step, slot: first } => {
                Binding::new(slot(name), Source::Sent { step, slot: slot(first.name()) })
            }
            source => Binding::new(slot(name), source),
        };
        let fields = self
            .form
            .fields
            .iter()
            .map(|field| Control { name: field.name.clone(), kind: field.kind.clone() });
        let pressed = self
            .button
            .sends
            .iter()
            .map(|own| Control { name: own.name.clone(), kind: "submit".into() });
        let (text, fields) = (self.button.text.clone(), fields.chain(pressed).collect());
        Step {
            bindings: sources.into_iter().map(bind).collect(),
            follow: true,
            gesture: Some(Box::new(Gesture {
                kind: GestureKind::Form,
                page: String::new(),
                text,
                fields,
            })),
            ..Step::send(request, user)
        }
    }

    /// Equal for the forms of like items, and for a form under any of its page's filters.
    pub fn key(&self, filters: &Filters) -> u64 {
        let Self { form, button, action, .. } = self;
        let unnumbered = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
        let asks = button.method == "GET";
        let counts = |field: &&Field| {
            field.kind != "checkbox"
                && !(asks
                    && field.is_hidden()
                    && !field.routes()
                    && filters.has(action, &field.name))
        };
        let describe =
            |field: &Field| (unnumbered(&field.name), field.routes().then(|| field.value.clone()));
        let fields: BTreeSet<_> = form.fields.iter().filter(counts).map(describe).collect();
        let sends: Vec<_> = button
            .sends
            .iter()
            .map(|own| (unnumbered(&own.name), unnumbered(&own.value)))
            .collect();
        let pattern = if asks || filters.combine(action) {
            action.template.clone()
        } else {
            action.pattern()
        };
        hash(&(button.method, pattern, fields, sends))
    }

    fn fill(&self, sparse: bool) -> Filled {
        let mut filled = Filled::default();
        let says_required = self.form.fields.iter().any(|field| field.required);
        // The first made-up password and mail address, which the fields that confirm them repeat.
        let mut firsts: Vec<(&Field, Filling)> = Vec::new();
        for field in &self.form.fields {
            let (name, configured) = (&field.name, self.values.configured(&field.name));
            let skipped = sparse && says_required && !field.required && !field.is_password();
            match configured {
                _ if field.kind == "file" => {
                    filled.parts.push(sample_file(field, &self.form.caption, sparse))
                }
                Some(value) => filled.put(name, value),
                None if field.is_hidden() => self.hidden(field, &mut filled),
                None if field.is_choice() => {
                    let mut chosen = field.chosen();
                    chosen.retain(|choice| {
                        choice.selected
                            || !skipped
                            || field.kind != "select"
                            || field.choices.iter().all(|own| !own.value.is_empty())
                    });
                    chosen.iter().for_each(|choice| filled.put(name, &choice.value));
                    if chosen.is_empty() && field.kind == "select" && !field.multiple {
                        filled.put(name, "");
                    }
                }
                None if skipped && field.value.is_empty() => filled.put(name, ""),
                None => {
                    let filling = self.values.text(field);
                    let sample = filling.sample();
                    let confirms = field.is_password()
                        || Words::of(name).has("confirm confirmation repeat again verify");
                    let first = firsts.iter().find(|(_, own)| confirms && *own == filling);
                    match (&filling, first) {
                        (Filling::Text(_), _) => filled.put(name, sample),
                        (_, Some((first, _))) => filled.bind(
                            name,
                            sample,
                            Source::Sent { step: 0, slot: Slot::Field(first.name.clone()) },
                        ),
                        (Filling::Fresh(fresh), None) => {
                            filled.bind(name, sample, Source::Fresh(fresh.clone()))
                        }
                    }
                    firsts.push((field, filling));
                }
            }
        }
        self.button.sends.iter().for_each(|own| filled.put(&own.name, &own.value));
        filled
    }

    /// A value that differs from form to form names the row, and must stay that row's.
    fn hidden(&self, field: &Field, filled: &mut Filled) {
        let Field { name, value, .. } = field;
        let mut all = self.forms.iter().flat_map(|form| &form.fields);
        let is_everywhere = all.all(|other| other.name != *name || other.value == *value);
        let take = match (is_everywhere, is_token(name)) {
            _ if value.is_empty() => None,
            (false, true) if !self.shares_action() => {
                between(self.html, value, &|_| false).or(Some(Extract::HtmlField(name.clone())))
            }
            (_, true) => Some(Extract::HtmlField(name.clone())),
            (true, false) if self.button.method != "GET" => Some(Extract::HtmlField(name.clone())),
            _ => None,
        };
        match take {
            Some(take) => {
                filled.bind(name, if is_token(name) { SOME_TOKEN } else { value }, from_page(take))
            }
            None => filled.put(name, value),
        }
    }

    fn shares_action(&self) -> bool {
        let first =
            self.forms.iter().find(|form| form.fields.iter().any(|field| is_token(&field.name)));
        first.is_some_and(|first| {
            first.buttons.iter().any(|button| button.action == self.button.action)
        })
    }
}

/// Has a form set its sender's password to what it is.
pub(crate) fn keep_password(step: &mut Step, fields: &[Field]) {
    let is_password =
        |slot: &Slot| fields.iter().any(|field| field.is_password() && field.name == slot.name());
    let user = step.user.clone().unwrap_or_default();
    let slots = step.request().map(Request::slots).unwrap_or_default();
    step.bindings.retain(|binding| !is_password(&binding.into));
    let own = |slot| Binding::new(slot, Source::Password { user: user.clone() });
    step.bindings.extend(slots.into_iter().filter(is_password).map(own));
}

/// A token in an address is read from the page, like one in a hidden field.
pub(crate) fn bind_tokens(step: &mut Step, html: &str) {
    let is_bound =
        |name: &str| step.bindings.iter().any(|binding| binding.into == Slot::Query(name.into()));
    let query = step.request().into_iter().flat_map(|request| &request.query);
    let tokens = query.filter(|param| {
        is_token(&param.name) && !is_bound(&param.name) && wire::encode(&param.value) == param.value
    });
    let found: Vec<_> = tokens
        .filter_map(|param| {
            Some((Slot::Query(param.name.clone()), between(html, &param.value, &|_| true)?))
        })
        .collect();
    for (slot, take) in found {
        if let Some(request) = step.request_mut() {
            request.set(&slot, SOME_TOKEN.into());
        }
        step.bindings.push(Binding::new(slot, from_page(take)));
    }
}

/// A small file of the kind that a field, or its form's caption, asks for.
pub(crate) fn sample_file(field: &Field, caption: &str, as_image: bool) -> Part {
    let accepted = FILES.iter().find(|(extension, media_type, _)| {
        field.accept.contains(&format!(".{extension}")) || field.accept.contains(media_type)
    });
    let hints = Words::of(&[&field.name, " ", &field.label, " ", caption].concat());
    let hinted = FILES.iter().find(|(extension, ..)| hints.has(extension));
    let wants_image = ["image", "png", "jp"].iter().any(|word| field.accept.contains(word))
        || hints.has("image photo picture avatar logo icon img");
    let (extension, media_type, data) = match accepted.or(hinted.filter(|_| !as_image)) {
        None if wants_image || as_image => ("png", "image/png", PartData::Binary(PNG.into())),
        found => {
            let (extension, media_type, text) = *found.unwrap_or(&FILES[0]);
            (extension, media_type, PartData::Text(text.into()))
        }
    };
    let filename = Some(format!("sample.{extension}"));
    Part { name: field.name.clone(), filename, media_type: Some(media_type.into()), data }
}
