//! A visitor's cookies.

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::IndexMap;
use shakedown_model::watch::HeldCookie;
use shakedown_model::{Credentials, Param, Step};

use super::evidence::{Journal, Note, header};
use super::input::Action;
use super::journal;
use super::output::Page;
use crate::host::*;

#[derive(Clone, Default)]
pub(super) struct Session {
    /// Whose it is. A scenario names the user and what was changed, never the cookies themselves.
    user: Option<String>,
    held: Vec<HeldCookie>,
    set: Rc<RefCell<IndexMap<String, String>>>,
    after: Option<(Rc<Page>, Journal)>,
}

pub(super) struct Cookie {
    pub name: String,
    pub value: String,
}

impl Thing for Cookie {
    const TYPE: &'static str = "Cookie";
}

impl Thing for Session {
    const TYPE: &'static str = "Session";

    fn equals(&self, other: &Self) -> bool {
        let is_equal = self.cookies() == other.cookies();
        let both = self.after.iter().chain(&other.after).filter(|_| is_equal);
        if let Some((later, journal)) =
            both.max_by_key(|(page, _)| page.answer.as_ref().map(|own| own.step))
        {
            journal.note(Note::Fact(later.clone(), header("set-cookie", "")));
        }
        is_equal
    }
}

impl Session {
    pub fn after(cx: &Cx<'_>, page: &Rc<Page>) -> Self {
        Self {
            user: page.step().and_then(|step| step.user.clone()),
            held: page
                .answer
                .iter()
                .flat_map(|answer| answer.ran().watched.cookies.clone())
                .collect(),
            set: Rc::default(),
            after: Some((page.clone(), journal(cx))),
        }
    }

    fn cookies(&self) -> IndexMap<String, String> {
        let held = self.held.iter().map(|cookie| (cookie.name.clone(), cookie.value.clone()));
        held.chain(self.set.borrow().clone()).collect()
    }

    /// Makes a step carry this session in place of its sender's.
    pub fn put_on(&self, step: &mut Step) {
        let user = self.user.clone().filter(|_| !self.held.is_empty());
        step.credentials = if user.is_some() { Credentials::Intact } else { Credentials::Dropped };
        step.user = user.or(step.user.take());
        for (name, value) in self.set.borrow().clone() {
            if step.credentials == Credentials::Intact
                && self.held.iter().any(|own| own.name == name)
            {
                step.credentials = Credentials::Cookie { name, value };
            } else if let Some(request) = step.request_mut() {
                request.cookies.push(Param::new(name, value));
            }
        }
    }
}

pub(super) async fn sent_with(cx: &Cx<'_>, action: &Action) -> Result<Session, Fault> {
    if let Some(given) = action.act().session {
        return Ok(given);
    }
    let Some(user) = action.user() else { return Ok(Session::default()) };
    let held =
        cx.runner().holdings(&user).await.map(|holdings| holdings.cookies).unwrap_or_default();
    Ok(Session { user: Some(user), held, ..Session::default() })
}

pub(super) fn member(session: &Session, member: &str, args: &Args<'_>) -> Native {
    match member {
        "keyValueMappings" => {
            session
                .after
                .iter()
                .for_each(|(page, journal)| journal.note(Note::Cookies(page.clone())));
            Ok(Value::map(session.cookies()))
        }
        "setCookie" => {
            let Cookie { name, value } = args.get(1)?;
            session.set.borrow_mut().insert(name.clone(), value.clone());
            give(true)
        }
        "timeout" => {
            give(session.held.iter().filter_map(|cookie| cookie.seconds_left).min().unwrap_or(-1))
        }
        _ => Err(Fault::Unknown),
    }
}
