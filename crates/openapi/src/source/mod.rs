//! The files of one API: fetched once each when a reference first needs them, with the warnings about them.

mod ids;
pub(crate) mod location;
mod node;

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::io;

use serde_json::Value;
use shakedown_model::text::{clip, inert};
use shakedown_model::{Warning, pointer, wire};

use crate::error::Problem;
use crate::{Fetch, syntax};
use ids::Ids;
pub(crate) use node::{Document, Node, NodeId};

const MAX_FILES: usize = 10_000;
/// How many references may be passed while finding the target of one.
const MAX_DETOURS: usize = 32;

/// Owns the documents, so that nodes can borrow from those read so far while more are added.
pub(crate) struct Shelf(Vec<OnceCell<Box<Document>>>);

impl Shelf {
    pub fn new() -> Self {
        Self((0..MAX_FILES).map(|_| OnceCell::new()).collect())
    }
}

pub(crate) fn fetch_document(name: &str, fetch: &mut Fetch<'_>) -> Result<Document, Problem> {
    let (value, index) = syntax::parse(&fetch(name).map_err(Problem::Unreadable)?)?;
    let location = location::normalize(name);
    let ids = if index.has_ids { Ids::of(&location, &value) } else { Ids::default() };
    Ok(Document { name: name.to_owned(), location, value, index, ids })
}

/// Why a reference has no target.
enum Miss {
    NoSuchPart,
    /// The cause has its own warning already.
    Reported,
}

pub(crate) struct Source<'a> {
    pub main: &'a Document,
    shelf: std::slice::Iter<'a, OnceCell<Box<Document>>>,
    fetch: &'a mut Fetch<'a>,
    /// `None` for a file that could not be read.
    documents: HashMap<String, Option<&'a Document>>,
    with_ids: Vec<&'a Document>,
    warned: HashSet<NodeId>,
    pub warnings: Vec<Warning>,
}

impl<'a> Source<'a> {
    pub fn new(main: &'a Document, shelf: &'a Shelf, fetch: &'a mut Fetch<'a>) -> Self {
        let mut source = Self {
            main,
            shelf: shelf.0.iter(),
            fetch,
            documents: HashMap::new(),
            with_ids: Vec::new(),
            warned: HashSet::new(),
            warnings: Vec::new(),
        };
        source.add(main);
        source
    }

    fn add(&mut self, document: &'a Document) {
        self.documents.insert(document.location.clone(), Some(document));
        if document.index.has_ids {
            self.with_ids.push(document);
        }
        for node in document.index.repeated.iter().filter_map(|at| document.at(at)) {
            self.warn(&node, "this key appears more than once; only the last one is used");
        }
    }

    /// Warns about a part, once however often the part is used.
    pub fn warn(&mut self, node: &Node<'a>, message: impl AsRef<str>) {
        if self.warned.insert(node.id()) {
            let message = inert(&clip(message.as_ref(), 600)).into_owned();
            self.warnings.push(Warning { message, place: Some(node.place()) });
        }
    }

    /// Warns that a part is not what its place calls for.
    pub fn expected(&mut self, node: &Node<'a>, what: &str) {
        let found = match node.value {
            Value::Array(items) if !items.is_empty() => "a list".to_owned(),
            Value::Object(_) => "an object".to_owned(),
            other => clip(&other.to_string(), 60).into_owned(),
        };
        self.warn(node, format!("expected {what}, found {found}; it is ignored"));
    }

    /// A boolean member.
    pub fn flag(&mut self, node: &Node<'a>, key: &str) -> Option<bool> {
        let member = node.get(key)?;
        if member.boolean().is_none() {
            self.expected(&member, "true or false");
        }
        member.boolean()
    }

    /// The object that a part is or refers to.
    pub fn object(&mut self, node: &Node<'a>) -> Option<Node<'a>> {
        let end = self.chain(node, Node::is_reference)?.pop()?;
        // PHP writes an empty map as `[]`.
        if end.value.is_object() || end.value.as_array().is_some_and(Vec::is_empty) {
            return Some(end);
        }
        self.expected(&end, "an object");
        None
    }

    /// The object that a member is or refers to.
    pub fn object_of(&mut self, node: &Node<'a>, key: &str) -> Option<Node<'a>> {
        self.object(&node.get(key)?)
    }

    pub fn members_of(&mut self, node: &Node<'a>, key: &str) -> Vec<(&'a str, Node<'a>)> {
        self.object_of(node, key).map(|map| map.members().collect()).unwrap_or_default()
    }

    /// A part and those that its `$ref`s lead to, for as long as `follow` accepts the last one.
    pub fn chain(
        &mut self,
        node: &Node<'a>,
        follow: impl Fn(&Node<'a>) -> bool,
    ) -> Option<Vec<Node<'a>>> {
        let mut chain = vec![node.clone()];
        while let Some(last) = chain.last().filter(|last| follow(last)) {
            let next = self.target(last, "$ref")?;
            if let Some(start) = chain.iter().position(|seen| seen.id() == next.id()) {
                // Wherever the circle is entered, the same part is blamed.
                let blamed = chain[start..].iter().min_by_key(|node| &node.pointer)?;
                self.warn(blamed, "these references only lead to each other; they are ignored");
                return None;
            }
            if chain.len() > MAX_DETOURS * 8 {
                self.warn(node, "this chain of references is too long; it is ignored");
                return None;
            }
            chain.push(next);
        }
        Some(chain)
    }

    /// The part that the reference in a member names.
    pub fn target(&mut self, node: &Node<'a>, key: &str) -> Option<Node<'a>> {
        let member = node.child(key, node.value.get(key)?);
        match member.value {
            Value::String(reference) => return self.resolve(&member, reference),
            Value::Null => self.warn(
                &member,
                "this reference is empty; in YAML, put quotes around one that starts with #",
            ),
            _ => self.expected(&member, "a reference"),
        }
        None
    }

    /// The part that a reference written at `from` names.
    pub fn resolve(&mut self, from: &Node<'a>, reference: &str) -> Option<Node<'a>> {
        let mut detours = MAX_DETOURS;
        let found = self.find(from, reference, &mut detours);
        if let Err(Miss::NoSuchPart) = found {
            self.warn(from, format!("`{reference}` does not exist; the reference is ignored"));
        }
        found.ok()
    }

    fn find(
        &mut self,
        from: &Node<'a>,
        reference: &str,
        detours: &mut usize,
    ) -> Result<Node<'a>, Miss> {
        let (file, fragment) = reference.trim().split_once('#').unwrap_or((reference.trim(), ""));
        let own = from.document;
        let mut roots = Vec::new();
        if file.is_empty() {
            // Authors write `#/components/...` under an `$id` and in split files, meaning the main document.
            roots.extend(own.at(own.ids.resource(&from.pointer)));
            roots.push(own.root());
            let is_local = |document: &Document| location::web(&document.location).is_none();
            if !std::ptr::eq(own, self.main) && (is_local(own) || !is_local(self.main)) {
                roots.push(self.main.root());
            }
            roots.dedup_by_key(|root| root.id());
        } else if let Some(named) = self.identified(from, file) {
            roots.push(named);
        } else {
            roots.push(self.open(from, file).ok_or(Miss::Reported)?.root());
        }
        let decoded = wire::decode(fragment);
        for root in roots {
            for fragment in [&*decoded, fragment] {
                match self.descend(&root, fragment, detours) {
                    Err(Miss::NoSuchPart) => {}
                    other => return other,
                }
            }
        }
        Err(Miss::NoSuchPart)
    }

    /// The schema that has a reference as its `$id`, or as its name, as early Swagger 2.0 tools wrote it.
    fn identified(&self, from: &Node<'a>, file: &str) -> Option<Node<'a>> {
        let by_id = from.document.ids.uri(&from.pointer, file).and_then(|uri| {
            self.with_ids.iter().find_map(|document| document.at(document.ids.identified(&uri)?))
        });
        by_id.or_else(|| from.document.root().get("definitions")?.get(file))
    }

    fn descend(
        &mut self,
        root: &Node<'a>,
        fragment: &str,
        detours: &mut usize,
    ) -> Result<Node<'a>, Miss> {
        if let Some(anchored) = root.document.ids.anchor(&root.pointer, fragment) {
            return root.document.at(anchored).ok_or(Miss::NoSuchPart);
        }
        let path = match fragment {
            "" | "/" => String::new(),
            _ => format!("/{}", fragment.strip_prefix('/').unwrap_or(fragment)),
        };
        let mut node = root.clone();
        for key in pointer::keys(&path) {
            node = loop {
                let member = match node.value {
                    Value::Array(items) => key.parse().ok().and_then(|at: usize| items.get(at)),
                    other => other.get(&key),
                };
                if let Some(member) = member {
                    break node.child(&key, member);
                }
                // A pointer may run through a part that was moved to another file.
                let reference = node.str("$ref").ok_or(Miss::NoSuchPart)?;
                *detours = detours.checked_sub(1).ok_or(Miss::NoSuchPart)?;
                node = self.find(&node, reference, detours)?;
            };
        }
        Ok(node)
    }

    fn open(&mut self, from: &Node<'a>, file: &str) -> Option<&'a Document> {
        let Some(location) = location::join(&from.document.location, file) else {
            let rule = match location::web(&from.document.location) {
                Some(_) => "a document from a URL may refer only to http and https URLs",
                None => "only local files and http and https URLs can be",
            };
            self.warn(from, format!("`{file}` is not read: {rule}; the reference is ignored"));
            return None;
        };
        if let Some(known) = self.documents.get(&location) {
            return *known;
        }
        let fetched = match self.shelf.next() {
            Some(slot) => fetch_document(&location, self.fetch)
                .map(|document| &**slot.get_or_init(|| Box::new(document))),
            None => Err(Problem::Unreadable(io::Error::other(format!("over {MAX_FILES} files")))),
        };
        match &fetched {
            Ok(document) => self.add(document),
            Err(problem) => {
                let cause = match problem {
                    Problem::Unreadable(error) => error.to_string(),
                    Problem::Empty => "it is empty".to_owned(),
                    Problem::Syntax(error) => {
                        format!("invalid {}: {}", error.language, error.cause)
                    }
                    _ => "it is not JSON or YAML".to_owned(),
                };
                let at = problem.position();
                self.warn(
                    from,
                    format!("cannot read {location}{at}: {cause}; references to it are ignored"),
                );
                self.documents.insert(location, None);
            }
        }
        fetched.ok()
    }
}
