//! The reads that may show what a call wrote.

use std::collections::HashSet;

use shakedown_model::{Request, Slot, Step, wire};

use crate::footprint::Family;
use crate::host::{Call, World};

const VIEWS: usize = 32;

impl World {
    /// The likeliest first, one for each operation.
    pub fn views(&self, call: &Call) -> Vec<Call> {
        let (family, user) = (Family::of(call), &call.step().user);
        let page = call.step().gesture.as_ref().map(|gesture| gesture.page.as_str());
        let landing = call.seen.as_ref().and_then(|seen| {
            let redirect = seen.ran().redirects.last().map(|own| own.to.as_str());
            redirect.or_else(|| seen.response()?.header("location"))
        });
        let mut ranked = Vec::new();
        for read in self.calls.iter().filter(|own| own.method() == "GET" && !self.is_logout(own)) {
            let Some(seen) = read.seen.as_ref().filter(|seen| seen.ran().succeeded()) else {
                continue;
            };
            let made = read.makers().find(|(_, maker)| maker.operation == call.step().operation);
            let maker = made.map(|(_, maker)| &maker.user);
            let in_their_place = self.sender(call).filter(|_| maker == Some(&read.step().user));
            let (rank, view) = match same_object(call, read) {
                _ if maker == Some(user) => (0, read.clone()),
                _ if let Some(sender) = in_their_place => (0, read.wholly_by(&sender)),
                Some(view) => (1, view),
                None if read.writes() => continue,
                None if [page, landing].contains(&Some(&read.url())) => (2, read.clone()),
                None if read.sent().path_params.is_empty() => {
                    (4 - u8::from(Family::of(read).meets(&family)), read.clone())
                }
                None => continue,
            };
            let is_foreign = rank > 1 && view.step().user != *user;
            // A page may show one user's text to another, so it keeps its reader. No source input has a
            // new account's own pages.
            let is_new = user.as_ref().is_some_and(|name| self.access.user(name).is_none());
            let is_page = seen.response().is_some_and(shakedown_oracle::page::is_html);
            let keeps_reader = user.is_none() || (is_page && !(is_new && rank < 4));
            let view = match self.sender(call).filter(|_| is_foreign && !keeps_reader) {
                Some(sender) => view.by(self, &sender),
                None => view,
            };
            ranked.push(((rank, is_foreign), view));
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        let mut operations = HashSet::new();
        ranked.retain(|(_, view)| operations.insert(view.operation().to_owned()));
        ranked.into_iter().take(VIEWS).map(|(_, view)| view).collect()
    }
}

/// The read, aimed at the object that the call names: `GET /notes/{id}` for `POST /notes/{id}/edit`.
fn same_object(call: &Call, read: &Call) -> Option<Call> {
    let (ours, theirs) = (call.step().request()?, read.step().request()?);
    let rest = ours.path.strip_prefix(theirs.path.trim_end_matches('/'))?;
    if theirs.path_params.is_empty()
        || !(rest.is_empty() || rest.starts_with('/'))
        || call.operation() == read.operation()
    {
        return None;
    }
    let is_named = |name: &str| wire::pieces(&theirs.path).contains(&wire::Piece::Variable(name));
    let path_params =
        ours.path_params.iter().filter(|param| is_named(&param.name)).cloned().collect();
    let request = Request { path_params, query: Vec::new(), ..theirs.clone() };
    let mut view = call.edit(|step| {
        step.bindings.retain(|own| matches!(&own.into, Slot::Path(name) if is_named(name)));
        let (operation, bindings) =
            (read.step().operation.clone(), std::mem::take(&mut step.bindings));
        *step = Step {
            operation,
            bindings,
            follow: read.step().follow,
            ..Step::send(request, step.user.as_deref())
        };
    });
    let needed = shakedown_oracle::probe::slice::closure(&view.scenario, view.last(), |_| false);
    (view.scenario, view.changed) = (view.scenario.retain(|index| needed[index]), None);
    Some(view)
}
