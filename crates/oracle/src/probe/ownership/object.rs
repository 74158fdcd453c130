//! The object that a request names, and whether a list shows it.

use serde_json::Value;
use shakedown_model::text::{singular, words};
use shakedown_model::{Request, Response, Slot, pointer, wire};

use crate::probe::is_named;

/// The words for a query parameter that picks one object, by its own id or by whose it is.
const PICKS: &str = "id uuid key file number";
const PEOPLE: &str = "user username account customer owner";

/// A value that names an object.
#[derive(Clone, Debug)]
pub struct ObjectId {
    pub slot: Slot,
    pub value: String,
    /// The name of its collection; in the query, what stands before the `id` of its name.
    collection: String,
    /// What stands before it in a link.
    lead: String,
}

impl ObjectId {
    /// Those in the path, the outermost first.
    pub fn in_path(sent: &Request) -> Vec<Self> {
        let placed = sent.path_params.iter().filter_map(|param| {
            Some((sent.path.split_once(&format!("{{{}}}", param.name))?.0, param))
        });
        let mut placed: Vec<_> = placed.collect();
        placed.sort_by_key(|(before, _)| before.len());
        let ids = placed.into_iter().map(|(before, param)| Self {
            slot: Slot::Path(param.name.clone()),
            value: param.value.clone(),
            collection: before.rsplit('/').find(|part| part.len() > 2).unwrap_or_default().into(),
            lead: before.rsplit('/').nth(1).map_or_else(String::new, |part| format!("{part}/")),
        });
        ids.collect()
    }

    /// The request's own object: the innermost of the path, or else one that the query picks.
    pub fn of(sent: &Request) -> Option<Self> {
        Self::in_path(sent).pop().or_else(|| {
            let picks = |name: &str| is_named(name, PICKS) || is_named(name, PEOPLE);
            let param = sent.query.iter().find(|param| picks(&param.name))?;
            Some(Self {
                slot: Slot::Query(param.name.clone()),
                value: param.value.clone(),
                collection: words(&param.name)
                    .into_iter()
                    .rfind(|word| !is_named(word, PICKS))
                    .unwrap_or_default(),
                lead: format!("{}=", param.name),
            })
        })
    }

    /// Whether a page or an address has it. A small number or an owner counts only in a link like its own.
    pub fn is_in_text(&self, text: &str) -> bool {
        let needs_link = (self.is_small() || self.is_owner()) && !self.lead.contains('{');
        let lead = if needs_link { &self.lead } else { "" };
        [self.value.as_str(), &wire::encode(&self.value)].into_iter().any(|value| {
            let link = format!("{lead}{value}");
            let mut rests = text.match_indices(&link).map(|(at, _)| &text[at + link.len()..]);
            rests.any(|rest| !rest.starts_with(|next: char| next.is_ascii_alphanumeric()))
        })
    }

    /// Whether one of these lists, each with its path, has it.
    pub fn is_listed(&self, lists: &[(String, Response)]) -> bool {
        let noun = singular(&self.collection);
        lists.iter().any(|(path, answer)| {
            let Some(root) = answer.json().filter(|_| !self.is_owner()) else {
                return self.is_in_text(&answer.text());
            };
            let mut found = false;
            pointer::walk(root, &mut |at, value| {
                let fits = || {
                    is_named(&Slot::Json(at.into()).name(), "id pk number")
                        && (path.contains(&*noun) || at.contains(&*noun))
                };
                found |= matches!(value, Value::String(_) | Value::Number(_))
                    && pointer::plain(value) == self.value
                    && (!self.is_small() || fits());
            });
            found
        })
    }

    /// Whether two users' answers to one of their lists both have some object of this one's kind.
    pub fn shares_a_list(
        &self,
        ours: &[(String, Response)],
        theirs: &[(String, Response)],
    ) -> bool {
        ours.iter().any(|(path, ours)| {
            theirs
                .iter()
                .any(|(other, list)| path == other && self.has_sibling_in_both(path, ours, list))
        })
    }

    fn has_sibling_in_both(&self, path: &str, ours: &Response, theirs: &Response) -> bool {
        if let Some((ours, theirs)) = ours.json().zip(theirs.json()) {
            let mut shared = false;
            pointer::walk(ours, &mut |at, value| {
                let lists = value.as_array().zip(theirs.pointer(at).and_then(Value::as_array));
                shared |= lists.is_some_and(|(ours, theirs)| {
                    ours.iter().take(100).any(|own| theirs.contains(own))
                });
            });
            return shared && path.contains(&*singular(&self.collection));
        }
        let text = ours.text();
        let rests = text.match_indices(&self.lead).map(|(at, _)| &text[at + self.lead.len()..]);
        let ids = rests
            .filter_map(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next());
        let (mut ids, theirs) =
            (ids.filter(|id| id.contains(|c: char| c.is_ascii_digit())).take(100), theirs.text());
        !self.lead.is_empty()
            && ids.any(|id| Self { value: id.into(), ..self.clone() }.is_in_text(&theirs))
    }

    /// A list of people does not list what each of them has.
    fn is_owner(&self) -> bool {
        matches!(&self.slot, Slot::Query(name) if is_named(name, PEOPLE) && !is_named(name, PICKS))
    }

    pub fn is_unguessable(&self) -> bool {
        self.value.len() >= 20 && self.value.contains(|c: char| c.is_ascii_digit())
    }

    pub fn is_small(&self) -> bool {
        self.value.len() < 7 && self.value.parse::<u64>().is_ok()
    }
}

pub fn is_listed(sent: &Request, lists: &[(String, Response)]) -> bool {
    ObjectId::of(sent).is_some_and(|id| id.is_listed(lists))
}

/// Whether the lists have something that holds the object, and so may pass its audience on to it.
pub fn is_inside_listed(sent: &Request, lists: &[(String, Response)]) -> bool {
    ObjectId::in_path(sent).iter().rev().skip(1).any(|parent| parent.is_listed(lists))
}

#[cfg(test)]
mod tests {
    use shakedown_model::Param;

    use super::*;

    fn note(project: &str, note: &str) -> Request {
        let path_params = vec![Param::new("note", note), Param::new("id", project)];
        Request { path_params, ..Request::new("GET", "/projects/{id}/notes/{note}") }
    }

    fn list(path: &str, body: &'static str) -> [(String, Response); 1] {
        [(path.into(), Response::new(200, vec![], body))]
    }

    #[test]
    fn a_small_id_counts_only_whole_and_in_its_own_collection() {
        let page = list("/", "<a href='/projects/3/notes/12'>7</a>");
        assert!(is_listed(&note("3", "12"), &page));
        assert!(!is_listed(&note("3", "1"), &page) && !is_listed(&note("3", "7"), &page));
        let projects = list("/projects", r#"[{"id": 3}]"#);
        assert!(!is_listed(&note("1", "3"), &projects));
        assert!(is_inside_listed(&note("3", "1"), &projects));
        assert!(!is_inside_listed(&note("1", "3"), &projects));
    }

    #[test]
    fn a_number_in_the_query_belongs_to_the_collection_in_its_name() {
        let query = vec![Param::new("invoice_id", "3")];
        let total = Request { query, ..Request::new("GET", "/total") };
        assert!(is_listed(&total, &list("/invoices", r#"[{"id": 3}]"#)));
        assert!(!is_listed(&total, &list("/orders", r#"[{"id": 3}]"#)));
    }

    #[test]
    fn an_owners_name_lists_nothing_but_a_link_with_it_does() {
        let query = vec![Param::new("user", "alice")];
        let payslip = Request { query, ..Request::new("GET", "/payslip") };
        assert!(!is_listed(&payslip, &list("/users", r#"[{"name": "alice"}]"#)));
        assert!(is_listed(&payslip, &list("/", "<a href='/payslip?user=alice'>Pay</a>")));
    }
}
