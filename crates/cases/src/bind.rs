//! Says where each value of a request comes from.

use shakedown_model::{Binding, Fresh, Request, Slot, Source};

use crate::cases::Cases;
use crate::names::{
    Meaning, is_csrf, is_distinctive, is_number, is_password, is_secret, is_uuid, runs, scalars,
};
use crate::path::{Template, looks_like_id};
use crate::secrets::Secrets;
use crate::users::Users;
use crate::values::{Kind, Origin, Values};
use crate::{fresh, page};

/// So many of a case's latest steps, and of their pages, are searched for a value.
const STEPS_SEARCHED: usize = 40;
const PAGES_SEARCHED: usize = 6;
/// So many values of one request are looked for in pages.
const MOST_SEARCHES: usize = 12;

pub(crate) struct Binder<'a> {
    pub service: usize,
    /// The open case that the step goes into.
    pub case: Option<usize>,
    pub user: Option<&'a str>,
    pub template: &'a Template,
    /// The request made something, or changed something.
    pub creates: bool,
    pub writes: bool,
    /// It registers an account, whose name and password are new whatever else has them.
    pub signs_up: Option<&'a Slot>,
    pub users: &'a Users,
    pub cases: &'a Cases,
    pub values: &'a mut Values,
    pub secrets: &'a mut Secrets,
}

impl Binder<'_> {
    pub fn bind(&mut self, request: &Request) -> Vec<Binding> {
        let mut bindings: Vec<Binding> = Vec::new();
        let mut searches = 0;
        for (slot, value) in scalars(request) {
            let meaning = self.meaning(&slot);
            let changes_own =
                self.writes && bindings.iter().any(|binding| matches!(binding.into, Slot::Path(_)));
            let whole = if is_password(&slot.name()) && !matches!(slot, Slot::Path(_)) {
                self.password(&slot, &value, request)
            } else if self.signs_up == Some(&slot) {
                Some(self.make(
                    &slot,
                    &value,
                    meaning.clone(),
                    fresh::maker(&slot, &value, request),
                ))
            } else {
                self.earlier(&slot, &value, &meaning)
                    .or_else(|| self.in_page(&slot, &value, &meaning, request, &mut searches))
                    .or_else(|| self.made_up(&slot, &value, &meaning, request, changes_own))
            };
            let whole = whole.map(|source| Binding::new(slot.clone(), source));
            if whole.is_none()
                && self.creates
                && meaning.property == "id"
                && is_number(&value)
                && matches!(slot, Slot::Json(_) | Slot::Field(_))
            {
                // A thing may go by the id of what it is about. An id in the answer comes later, and wins.
                let meaning =
                    Meaning { property: "id".into(), things: self.template.things.clone() };
                let source = Source::Sent { step: self.cases.next(), slot: slot.clone() };
                self.values.add(self.service, &value, Origin { source, meaning, kind: Kind::Made });
            }
            bindings.extend(whole.or_else(|| self.embedded(slot, &value)));
        }
        bindings
    }

    fn meaning(&self, slot: &Slot) -> Meaning {
        let params = self.template.params.iter().zip(&self.template.owners);
        let mut owner =
            params.filter(|(param, _)| matches!(slot, Slot::Path(name) if *name == param.name));
        match owner.next() {
            Some((_, things)) => Meaning { property: String::new(), things: things.clone() },
            None if is_precondition(slot) => {
                Meaning { property: "etag".into(), things: self.template.things.clone() }
            }
            None => Meaning::of_slot(slot, &self.template.things),
        }
    }

    fn is_usable(&self, origin: &Origin) -> bool {
        let Some(step) = origin.source.step() else { return false };
        match origin.kind {
            Kind::Name => false,
            Kind::Shown => self.case.is_some() && self.cases.case_of(step) == self.case,
            Kind::Made => step == self.cases.next() || self.cases.node(step).is_some(),
        }
    }

    fn earlier(&self, slot: &Slot, value: &str, meaning: &Meaning) -> Option<Source> {
        // Text that a client made up is the same text wherever it comes back; only a path has words of its own.
        let is_echo = |origin: &&Origin| {
            matches!(origin.source, Source::Sent { .. })
                && !matches!(slot, Slot::Path(_) | Slot::Header(_))
                && value.len() >= 4
                && !is_number(value)
                && origin.meaning.property != "password"
        };
        let echoes = self.values.all(self.service, value).filter(is_echo);
        let mut origins = self.values.find(self.service, value, meaning).chain(echoes);
        let origin = origins.find(|origin| self.is_usable(origin))?;
        // A second thing of the same name is as new as the first.
        let repeats = self.creates
            && matches!(&origin.source, Source::Sent { step, slot: first } if first == slot
                && matches!(slot, Slot::Json(_) | Slot::Field(_))
                && fresh::identifies(slot, meaning, &self.template.things, true)
                && *step != self.cases.next());
        (!repeats).then(|| origin.source.clone())
    }

    /// An id or token within a longer text, such as `Bearer abc`, `account:ann` or a link.
    fn embedded(&self, slot: Slot, text: &str) -> Option<Binding> {
        let is_whole = |run: &str| run.len() == text.len();
        let mut parts =
            ["-_.~+/=", "-_.@", "-_"].into_iter().flat_map(|inner| runs(text, inner).take(64));
        parts.find_map(|(start, run)| {
            let is_meant = |origin: &&Origin| {
                let is_name = matches!(origin.source, Source::Sent { .. })
                    && run.len() >= 4
                    && !text.contains(' ');
                let linked =
                    Meaning { property: String::new(), things: link_owner(&text[..start]) };
                origin.meaning.property != "password"
                    && (is_distinctive(run)
                        || (is_name && !is_number(run))
                        || (!linked.things.is_empty() && origin.meaning.serves(&linked)))
            };
            let mut origins =
                self.values.all(self.service, run).filter(|_| !is_whole(run)).filter(is_meant);
            let from = origins.find(|origin| self.is_usable(origin))?.source.clone();
            let (prefix, suffix) = (text[..start].to_owned(), text[start + run.len()..].to_owned());
            Some(Binding { into: slot.clone(), from, prefix, suffix })
        })
    }

    fn in_page(
        &mut self,
        slot: &Slot,
        value: &str,
        meaning: &Meaning,
        request: &Request,
        searches: &mut usize,
    ) -> Option<Source> {
        let name = slot.name();
        let is_token = is_secret(&name) || is_csrf(&name);
        let lead = match slot {
            Slot::Path(_) if looks_like_id(value, false) => link_lead(request, &name),
            Slot::Query(_) if meaning.is_issued() || is_distinctive(value) => format!("{name}="),
            Slot::Path(_) | Slot::Query(_) => return None,
            _ if is_token || is_distinctive(value) || meaning.is_issued() => String::new(),
            _ => return None,
        };
        *searches += 1;
        let steps = self
            .cases
            .latest(self.case.filter(|_| *searches <= MOST_SEARCHES)?)
            .take(STEPS_SEARCHED);
        // A token is tied to the session that was shown it.
        let steps = steps.filter(|(_, node)| !is_token || node.step.user.as_deref() == self.user);
        let pages = steps.filter_map(|(step, node)| Some((step, node.page.as_ref()?)));
        let source = pages.take(PAGES_SEARCHED).find_map(|(step, page)| {
            let mut is_stable = |text: &str| {
                let varies = |(_, run)| {
                    self.values.all(self.service, run).any(|origin| origin.kind == Kind::Made)
                };
                !runs(text, "-_").any(varies) && self.secrets.text(text) == text
            };
            let field =
                || page::field(page, &name, value).filter(|_| !matches!(slot, Slot::Path(_)));
            let findable =
                !lead.is_empty() || is_distinctive(value) || (is_token && value.len() >= 6);
            let take = field().or_else(|| {
                findable.then(|| page::between(page, &lead, value, &mut is_stable))?
            })?;
            Some(Source::Answer { step, take })
        })?;
        if matches!(slot, Slot::Path(_) | Slot::Query(_)) {
            // Later pages show the id less plainly than the first, or not at all.
            let meaning = Meaning { property: "id".into(), ..meaning.clone() };
            self.values.add(
                self.service,
                value,
                Origin { source: source.clone(), meaning, kind: Kind::Made },
            );
        }
        Some(source)
    }

    fn made_up(
        &mut self,
        slot: &Slot,
        value: &str,
        meaning: &Meaning,
        request: &Request,
        changes_own: bool,
    ) -> Option<Source> {
        let is_last =
            |name: &str| request.path.trim_end_matches('/').ends_with(&format!("{{{name}}}"));
        let existed =
            self.values.find(self.service, value, meaning).any(|origin| origin.kind != Kind::Made)
                || self.users.named(value).is_some();
        let must_be_new = match slot {
            _ if fresh::is_once_only(slot) => true,
            Slot::Path(name) => self.creates && is_last(name),
            _ if existed && !is_uuid(value) && !self.creates => false,
            _ if self.users.named(value).is_some() || value.len() > 200 => false,
            _ => {
                (self.creates || changes_own)
                    && fresh::identifies(slot, meaning, &self.template.things, self.creates)
            }
        };
        must_be_new
            .then(|| self.make(slot, value, meaning.clone(), fresh::maker(slot, value, request)))
    }

    fn make(&mut self, slot: &Slot, value: &str, mut meaning: Meaning, maker: Fresh) -> Source {
        if meaning.property.is_empty() {
            meaning.property = "id".into();
        }
        if self.signs_up == Some(slot) {
            meaning.things.extend(["user", "account", "profile"].map(str::to_owned));
        }
        let source = Source::Sent { step: self.cases.next(), slot: slot.clone() };
        self.values.add(self.service, value, Origin { source, meaning, kind: Kind::Made });
        Source::Fresh(maker)
    }

    fn password(&mut self, slot: &Slot, value: &str, request: &Request) -> Option<Source> {
        if !request.get(slot)?.is_string() || matches!(value, "true" | "false" | "on") {
            return None;
        }
        self.secrets.note_password(value);
        let meaning = Meaning { property: "password".into(), things: Vec::new() };
        let is_meant = |origin: &&Origin| {
            origin.meaning == meaning
                && self.is_usable(origin)
                && (self.signs_up.is_none() || origin.source.step() == Some(self.cases.next()))
        };
        let sent =
            self.values.all(self.service, value).find(is_meant).map(|origin| origin.source.clone());
        let owner = self.users.with_password(value, self.user).filter(|_| self.signs_up.is_none());
        let known = match owner {
            Some(user) if sent.is_none() || Some(user) == self.user => {
                Some(Source::Password { user: user.to_owned() })
            }
            _ => sent,
        };
        Some(known.unwrap_or_else(|| self.make(slot, value, meaning, fresh::password())))
    }
}

pub(crate) fn is_precondition(slot: &Slot) -> bool {
    matches!(slot, Slot::Header(name) if name.eq_ignore_ascii_case("if-match"))
}

/// The part of a path between the variable before `name` and `name` itself.
fn link_lead(request: &Request, name: &str) -> String {
    let before = request.path.split(&format!("{{{name}}}")).next().unwrap_or_default();
    before.rsplit('}').next().unwrap_or_default().to_owned()
}

/// What the segment after `/api/orders/` identifies.
fn link_owner(before: &str) -> Vec<String> {
    let segment = before.strip_suffix('/').and_then(|path| path.rsplit('/').next());
    crate::names::things(segment.unwrap_or_default())
}
