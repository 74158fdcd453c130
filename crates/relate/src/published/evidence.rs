//! From what a failed assertion compared to facts that a replay can check.
//!
//! Likeness of pages is no such fact. So each comparison is backed by one text that decides it.

use std::cell::RefCell;
use std::rc::Rc;

use shakedown_model::{Credential, Fact, LoginKind, Role, Step, Watch};

use super::knowledge;
use super::output::Page;
use crate::host::*;

/// An assertion in a loop may ask much; its last questions decided it.
const MAX_NOTES: usize = 64;

pub(super) enum Note {
    /// Whether it is an error was asked.
    Status(Rc<Page>),
    Alike([Rc<Page>; 2]),
    Unlike([Rc<Page>; 2]),
    /// It is like none of the pages that this user got.
    Foreign(Rc<Page>, Option<String>),
    /// What was asked of it turns on this fact.
    Fact(Rc<Page>, Fact),
    Cookies(Rc<Page>),
}

#[derive(Clone, Default)]
pub(super) struct Journal(Rc<RefCell<Vec<Note>>>);

impl Journal {
    pub fn note(&self, note: Note) {
        let mut notes = self.0.borrow_mut();
        if notes.len() == MAX_NOTES {
            notes.remove(0);
        }
        notes.push(note);
    }

    pub fn clear(&self) {
        self.0.borrow_mut().clear();
    }

    /// Observes the facts, those of statuses first, since the last one is what a repair must change.
    pub fn testify(&self, cx: &Cx<'_>) {
        let mut notes = self.0.take();
        notes.sort_by_key(|note| !matches!(note, Note::Status(_)));
        // Where two outputs differ, the pages that were alike before the difference say nothing.
        let difference =
            notes.iter().rposition(|note| matches!(note, Note::Unlike(_))).unwrap_or(0);
        for (index, note) in notes.iter().enumerate() {
            if index >= difference || !matches!(note, Note::Alike(_)) {
                testify(cx, note);
            }
        }
    }
}

fn follow_up(page: &Page) -> Option<&Answer> {
    page.answer.as_ref().filter(|answer| answer.run.role == Role::FollowUp)
}

/// The follow-up last. None if there is none.
fn ordered([first, second]: &[Rc<Page>; 2]) -> Option<(&Page, &Page)> {
    follow_up(second)
        .map(|_| (&**first, &**second))
        .or(follow_up(first).map(|_| (&**second, &**first)))
}

/// The facts by which a page can be recognized: first those that the user has seen on no page.
fn marks(cx: &Cx<'_>, answer: &Answer, user: Option<&str>) -> Vec<Fact> {
    let (Some(studied), known) = (cx.study(answer), knowledge::pages_of(cx, user)) else {
        return Vec::new();
    };
    let call = &answer.run.call;
    let mut requests =
        call.scenario.steps.iter().take(answer.step + 1).rev().filter_map(Step::request);
    let sent =
        call.changed.as_ref().and_then(|slot| requests.find_map(|request| request.get(slot)));
    let sent = sent.as_ref().and_then(|own| own.as_str()).filter(|own| !own.is_empty());
    let mut marks: Vec<_> = studied.marks.iter().collect();
    marks.sort_by_cached_key(|mark| {
        let seen_on = known.iter().filter(|page| page.text.contains(&mark.text)).count();
        (seen_on, sent.is_some_and(|sent| mark.text.contains(sent)))
    });
    marks.into_iter().map(|mark| mark.fact.clone()).collect()
}

/// With "", that the header is there.
pub(super) fn header(name: &str, text: &str) -> Fact {
    Fact::HeaderContains { name: name.into(), text: text.into() }
}

/// What `isError` goes by.
fn signs_of_error(world: &World) -> Vec<Fact> {
    let pattern =
        world.options.error_pattern.as_ref().map(|own| Fact::BodyMatches(own.to_string()));
    let login = world
        .access
        .login
        .as_ref()
        .filter(|login| login.kind == LoginKind::Form && login.path != "/");
    let to_login = login.map(|login| header("location", &login.path));
    pattern.into_iter().chain(to_login).chain([Fact::Status { min: 400, max: 599 }]).collect()
}

fn testify(cx: &Cx<'_>, note: &Note) -> Option<bool> {
    let observe = |page: &Page, fact| Some(cx.observe(follow_up(page)?, fact));
    match note {
        Note::Status(page) => {
            let (answer, signs) = (follow_up(page)?, signs_of_error(cx.world));
            // One sign makes an error. A page that is none lacks them all, and a repair may bring any.
            let shown = signs.iter().find(|sign| sign.holds_at(answer.ran()));
            let told = shown.map_or(&signs[..], std::slice::from_ref).iter();
            page.response().and_then(|_| {
                told.map(|sign| cx.observe(answer, sign.clone())).reduce(|a, b| a | b)
            })
        }
        Note::Fact(page, fact) => observe(page, fact.clone()),
        Note::Cookies(page) => {
            let revealed = Fact::Reveals { secret: Credential::Password, place: Watch::Cookies };
            revealed.holds_at(follow_up(page)?.ran()).then(|| observe(page, revealed))?
        }
        Note::Foreign(page, user) => {
            let status = page.response().map(|response| Fact::status(response.status));
            observe(
                page,
                marks(cx, follow_up(page)?, user.as_deref()).into_iter().next().or(status)?,
            )
        }
        Note::Alike(pair) | Note::Unlike(pair) => {
            let (earlier, later) = ordered(pair)?;
            if later.is_weakly_served() {
                return observe(later, Fact::WeakCipher {});
            }
            let (ours, theirs) = (earlier.answer.as_ref()?, later.answer.as_ref()?);
            let user = later.step()?.user.as_deref();
            let statuses = [ours, theirs]
                .map(|own| own.response().map(|response| Fact::status(response.status)));
            let facts = marks(cx, theirs, user)
                .into_iter()
                .chain(marks(cx, ours, user))
                .chain(statuses.into_iter().flatten());
            let decides = |fact: &Fact| {
                (fact.holds_at(ours.ran()) == fact.holds_at(theirs.ran()))
                    == matches!(note, Note::Alike(_))
            };
            let fact = facts.into_iter().find(decides)?;
            cx.observe(ours, fact.clone());
            observe(later, fact)
        }
    }
}
