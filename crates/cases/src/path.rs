//! Templates of recorded paths.

use std::collections::HashMap;

use shakedown_model::api::Operation;
use shakedown_model::wire::{self, Piece};
use shakedown_model::{Api, Param};

use crate::names::{is_distinctive, is_number, is_plural, is_version, listed, things};

#[derive(Clone, Debug, Default)]
pub(crate) struct Template {
    pub path: String,
    pub params: Vec<Param>,
    /// For each parameter, the words for what it identifies.
    pub owners: Vec<Vec<String>>,
    /// The words for what the whole path is about.
    pub things: Vec<String>,
    /// Those, and the words of the segment before, since the last may be a verb that is not known as one.
    pub area: Vec<String>,
    /// As the API's document writes the path, if it has it.
    pub documented: Option<String>,
}

/// The document's operations, by their number of segments.
pub(crate) struct Documented<'a>(HashMap<usize, Vec<&'a Operation>>);

impl<'a> Documented<'a> {
    pub fn new(api: Option<&'a Api>) -> Self {
        let mut by_length = HashMap::<_, Vec<_>>::new();
        for operation in api.iter().flat_map(|api| &api.operations) {
            by_length.entry(operation.template.split('/').count()).or_default().push(operation);
        }
        Self(by_length)
    }

    /// The template with the fewest variables among those that match.
    pub fn find(&self, method: &str, path: &str) -> Option<Template> {
        let operations = self.0.get(&path.split('/').count())?;
        let same_method = operations.iter().filter(|operation| operation.method == method);
        let matches = same_method.filter_map(|operation| documented(operation, path));
        matches.min_by_key(|template| template.params.len())
    }
}

fn documented(operation: &Operation, path: &str) -> Option<Template> {
    let mut template = Template::default();
    for (pattern, segment) in operation.template.split('/').zip(path.split('/')) {
        let (before, name, after) = match wire::pieces(pattern)[..] {
            _ if wire::decode(segment) == pattern => {
                template.note_literal(segment);
                continue;
            }
            [Piece::Variable(name)] => ("", name, ""),
            [Piece::Variable(name), Piece::Literal(after)] => ("", name, after),
            [Piece::Literal(before), Piece::Variable(name)] => (before, name, ""),
            [Piece::Literal(before), Piece::Variable(name), Piece::Literal(after)] => {
                (before, name, after)
            }
            _ => return None,
        };
        let value =
            segment.strip_prefix(before)?.strip_suffix(after).filter(|id| !id.is_empty())?;
        template.params.push(Param::new(name, wire::decode(value)));
        template.owners.push(template.things.clone());
    }
    template.path.clone_from(&operation.template);
    template.documented = Some(operation.path.clone());
    Some(template)
}

impl Template {
    /// Makes a variable of each segment that looks like an id, or that `is_known` as one of some thing.
    /// `names_last` says that the last segment is a name, such as one that a PUT has just created.
    pub fn infer(path: &str, names_last: bool, is_known: &dyn Fn(&str, &[String]) -> bool) -> Self {
        let segments: Vec<&str> = path.split('/').collect();
        let last = segments.iter().rposition(|segment| !segment.is_empty());
        let mut template = Self::default();
        let (mut written, mut variables) = (Vec::new(), Vec::new());
        let mut after_collection = false;
        for (index, segment) in segments.iter().enumerate() {
            let (stem, extension) = split_extension(segment);
            let value = wire::decode(stem);
            let nests = segments.get(index + 1).is_some_and(|next| is_plural(next));
            let by_place = after_collection && (nests || (names_last && Some(index) == last));
            let is_variable = !value.is_empty()
                && !is_version(&value)
                && !listed("me self current my", &value)
                && (looks_like_id(&value, index <= 1)
                    || by_place
                    || (!template.things.is_empty() && is_known(&value, &template.things)));
            if is_variable {
                variables.push((index, extension));
                template.params.push(Param::new("", value));
                template.owners.push(template.things.clone());
                after_collection = false;
            } else if !is_version(segment) {
                template.note_literal(segment);
                after_collection = is_plural(segment);
            }
            written.push(segment.replace('{', "%7B").replace('}', "%7D"));
        }
        let count = variables.len();
        for (number, (index, extension)) in variables.into_iter().enumerate() {
            let name = match template.owners[number].last().filter(|word| word.is_ascii()) {
                _ if number + 1 == count => "id".to_owned(),
                Some(thing) if number < 8 && !template.has(&format!("{thing}_id")) => {
                    format!("{thing}_id")
                }
                _ => format!("id{}", number + 1),
            };
            written[index] = format!("{{{name}}}{extension}");
            template.params[number].name = name;
        }
        template.path = written.join("/");
        template
    }

    fn has(&self, name: &str) -> bool {
        self.params.iter().any(|param| param.name == name)
    }

    fn note_literal(&mut self, segment: &str) {
        let things = things(split_extension(segment).0);
        if !things.is_empty() {
            let before = std::mem::replace(&mut self.things, things.clone());
            let may_be_verb = !is_plural(segment) && self.owners.last() != Some(&before);
            self.area = if may_be_verb { [things, before].concat() } else { things };
        }
    }
}

fn split_extension(segment: &str) -> (&str, &str) {
    match segment.rfind('.').map(|dot| segment.split_at(dot)) {
        Some((stem, extension)) if listed(".json .xml .html .php .csv .pdf", extension) => {
            (stem, extension)
        }
        _ => (segment, ""),
    }
}

/// A short number at the very start is more likely the API's version.
pub(crate) fn looks_like_id(value: &str, first: bool) -> bool {
    (is_number(value) && !(first && value.len() == 1))
        || is_distinctive(value)
        || value.contains([' ', '@'])
}
