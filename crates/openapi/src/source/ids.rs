//! The `$id`s and anchors of a document. They only name parts: no file is fetched by its `$id`.

use std::collections::HashMap;

use serde_json::Value;
use shakedown_model::pointer;
use url::Url;

#[derive(Default)]
pub(crate) struct Ids {
    /// The URI of the document, and of each schema with an `$id`, by pointer.
    uris: HashMap<String, Url>,
    pointers: HashMap<Url, String>,
    /// Pointers, by the pointer of the enclosing resource and the anchor's name.
    anchors: HashMap<(String, String), String>,
}

impl Ids {
    pub(super) fn of(location: &str, root: &Value) -> Self {
        let mut ids = Self::default();
        let base = super::location::web(location)
            .or_else(|| Url::parse("file:///").and_then(|root| root.join(location)).ok());
        ids.uris.extend(base.map(|base| (String::new(), base)));
        pointer::walk(root, &mut |at, value| ids.note(at, value));
        ids
    }

    fn note(&mut self, at: &str, value: &Value) {
        let text = |key: &str| value.get(key).and_then(Value::as_str);
        let id = text("$id");
        let anchors =
            [text("$anchor"), text("$dynamicAnchor"), id.and_then(|id| id.strip_prefix('#'))];
        if (id.is_none() && anchors.iter().all(Option::is_none)) || is_data(at) {
            return;
        }
        if let Some(uri) = id.filter(|id| !id.starts_with('#')).and_then(|id| self.uri(at, id)) {
            self.pointers.insert(uri.clone(), at.to_owned());
            self.uris.insert(at.to_owned(), uri);
        }
        for name in anchors.into_iter().flatten() {
            self.anchors.insert((self.resource(at).to_owned(), name.to_owned()), at.to_owned());
        }
    }

    /// The pointer of the nearest schema with an `$id` around a part; the root if there is none.
    pub(super) fn resource<'p>(&self, mut at: &'p str) -> &'p str {
        while !at.is_empty() && !self.uris.contains_key(at) {
            at = at.rsplit_once('/').map_or("", |(parent, _)| parent);
        }
        at
    }

    /// What a reference written at a pointer means as an identifier.
    pub(super) fn uri(&self, at: &str, reference: &str) -> Option<Url> {
        let base = self.uris.get(self.resource(at));
        let mut uri = Url::options().base_url(base).parse(reference).ok()?;
        uri.set_fragment(None);
        Some(uri)
    }

    pub(super) fn identified(&self, uri: &Url) -> Option<&str> {
        self.pointers.get(uri).map(String::as_str)
    }

    pub(super) fn anchor(&self, resource: &str, name: &str) -> Option<&str> {
        self.anchors.get(&(resource.to_owned(), name.to_owned())).map(String::as_str)
    }
}

/// Whether a pointer leads into an example, where `$id` is only data.
fn is_data(at: &str) -> bool {
    let keys = || at.split('/');
    keys().zip(keys().skip(1)).any(|(parent, key)| {
        matches!(key, "example" | "examples" | "const" | "enum")
            && !matches!(parent, "properties" | "schemas" | "$defs" | "definitions")
    })
}
