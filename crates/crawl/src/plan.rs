//! From what a page offers to the jobs that are worth sending.

use std::collections::HashSet;

use shakedown_model::gesture::{Gesture, GestureKind};
use shakedown_model::{Scenario, Step};
use shakedown_runner::{Hazard, hazard};

use crate::address::Address;
use crate::care::{Act, SETS_PASSWORD, Verdict};
use crate::form::{Button, Form};
use crate::hash;
use crate::knowledge::Knowledge;
use crate::objects::{Found, Origin};
use crate::offers::{Link, Offers};
use crate::sampler::{Kind, turns};
use crate::submit::{Submission, bind_tokens, keep_password};
use crate::trail::{Job, Phase, numbered};
use crate::visitor::Visitor;
use crate::words::{LOGIN, Words};

const KEEPS_DATA: &str = "it would delete data that the crawl did not create";
const EXCLUDED: &str = "it is excluded";

/// One page, while its offers are weighed.
pub(crate) struct Plan<'a, 'k> {
    pub knowledge: &'a mut Knowledge<'k>,
    pub visitor: &'a mut Visitor,
    pub here: &'a Address,
    /// The visit and its answer; none for addresses that are typed.
    pub page: Option<(usize, Found<'a>)>,
    /// The page's structure, if it brought no news.
    pub dull: Option<u64>,
}

pub(crate) fn link_step(
    address: &Address,
    kind: GestureKind,
    text: &str,
    user: Option<&str>,
) -> Step {
    let gesture = Gesture { kind, text: text.to_owned(), ..Gesture::default() };
    Step {
        follow: true,
        gesture: Some(Box::new(gesture)),
        ..Step::send(address.request("GET"), user)
    }
}

impl Plan<'_, '_> {
    pub fn weigh(&mut self, offers: &Offers) {
        let addresses: Vec<Address> =
            offers.links.iter().map(|link| self.knowledge.address(&link.url)).collect();
        let links = || offers.links.iter().zip(&addresses);
        addresses.iter().for_each(|address| self.visitor.filters.note_link(address));
        let mut requests = Vec::new();
        for (link, address) in links() {
            requests.extend(self.link(link, address).and_then(|step| step.request().cloned()));
        }
        let mut weighed = HashSet::new();
        for form in &offers.forms {
            for button in form.distinct_buttons() {
                requests.extend(self.form(form, button, offers, &mut weighed).request().cloned());
            }
        }
        self.look_again(links());
        let seeded = !self.has_written();
        requests.iter().for_each(|request| self.knowledge.objects.note(request, seeded));
    }

    fn has_written(&self) -> bool {
        self.page.as_ref().is_some_and(|(_, found)| found.job.phase > Phase::Read)
    }

    fn origin(&self, step: &Step, marked: bool) -> Origin {
        match &self.page {
            Some((_, found)) if self.has_written() => {
                self.knowledge.objects.origin(step, marked, found)
            }
            _ => Origin::Seeded,
        }
    }

    /// Gives the link's step, unless the link is known.
    fn link(&mut self, link: &Link, address: &Address) -> Option<Step> {
        let turns = turns(link, address, self.here);
        let known = (hash(&address.key()), turns);
        self.visitor.chart.offer(address.target.clone());
        if self.visitor.queued.contains(&known) {
            return None;
        }
        let step = link_step(address, link.kind, &link.text, self.visitor.user.as_deref());
        let (origin, pattern) = (self.origin(&step, link.marked), hash(&address.pattern()));
        let key = if origin == Origin::Seeded { known.0 } else { hash(&(pattern, origin)) };
        let is_first = self.visitor.patterns.insert(pattern);
        let combines = self.visitor.filters.combine(address);
        // Each link after a write costs that write again, so only a new kind of page or a new object is worth it.
        let is_new_object =
            matches!(origin, Origin::Own | Origin::Unknown) && address.key() != self.here.key();
        let is_wanted = !self.has_written() || (!combines && (is_first || is_new_object));
        if is_wanted && self.visitor.queued.insert((key, turns)) {
            let act = Act {
                method: "GET",
                address,
                text: &link.text,
                fields: &[],
                own: origin == Origin::Own,
            };
            let kind = if combines { Kind::combining(address) } else { Kind::of(address, turns) };
            let kind = match self.dull {
                // A path that writes is bounded by its forms.
                Some(shape) if origin == Origin::Seeded => kind.after_dull(shape),
                _ if origin == Origin::Seeded => kind,
                _ => Kind::default(),
            };
            self.admit(Job { key, kind, ..Job::new(step.clone()) }, &act, origin);
        }
        Some(step)
    }

    fn form(
        &mut self,
        form: &Form,
        button: &Button,
        offers: &Offers,
        weighed: &mut HashSet<(u64, Origin)>,
    ) -> Step {
        let action = &self.knowledge.address(&button.action);
        self.visitor.chart.offer(action.target.clone());
        let html = self.page.as_ref().map_or("", |(_, found)| found.html);
        let submission = Submission {
            form,
            button,
            action,
            forms: &offers.forms,
            html,
            values: &self.knowledge.values,
        };
        let user = self.visitor.user.as_deref();
        let step = submission.step(user, false);
        let key = submission.key(&self.visitor.filters);
        if button.method == "GET" {
            let shown = form.fields.iter().filter(|field| !field.is_hidden());
            shown.for_each(|field| self.visitor.filters.note(action, &field.name));
        }
        let origin = self.origin(&step, form.marked);
        let own = origin == Origin::Own;
        let is_first = self.visitor.patterns.insert(key);
        // Of a list's rows the first stands for all, but a deletion prefers the last.
        let act = Act {
            method: button.method,
            address: action,
            text: &button.text,
            fields: &form.fields,
            own,
        };
        let is_wanted = self.visitor.frontier.wants_form(key, own, Phase::Read)
            && (is_first || origin != Origin::Litter)
            && (weighed.insert((key, origin))
                || self.knowledge.care.judge(&act) == Verdict::Delete);
        if is_wanted {
            let blank = self.knowledge.care.own_account_fields(&act).map(|fields| {
                Submission { form: &Form { fields, ..form.clone() }, ..submission }
                    .step(user, false)
            });
            let second_try =
                Some(Box::new(submission.step(user, true))).filter(|sparse| **sparse != step);
            self.admit(Job { form: Some(key), second_try, ..Job::new(step.clone()) }, &act, origin);
            blank.into_iter().for_each(|blank| self.keep_account_form(blank, &act));
        }
        step
    }

    /// Unsent, for the relations to send as an account of their own.
    fn keep_account_form(&mut self, mut step: Step, act: &Act<'_>) {
        let Some((_, found)) = self.page.as_ref().filter(|_| !self.has_written()) else { return };
        let user = self.visitor.user.as_ref().and_then(|name| self.knowledge.access.user(name));
        let is_known =
            |own: &Scenario| own.steps.last().is_some_and(|own| own.operation == step.operation);
        if user.is_none_or(|user| user.admin)
            || !self.knowledge.allows(act.method, act.address, false)
            || self.knowledge.site.account_forms.iter().any(is_known)
        {
            return;
        }
        step.gesture.iter_mut().for_each(|gesture| gesture.page.clone_from(&self.here.target));
        bind_tokens(&mut step, found.html);
        let page = link_step(self.here, GestureKind::Typed, "", step.user.as_deref());
        self.knowledge.site.account_forms.push(numbered(vec![page, step], false));
    }

    /// A form often changes the page above its action, as adding to a cart does, and new forms appear there.
    fn look_again<'l>(&mut self, links: impl Iterator<Item = (&'l Link, &'l Address)>) {
        let Some((_, found)) = &self.page else { return };
        let Some(sent) = found.job.step.request().filter(|sent| !sent.is_safe()) else { return };
        let is_above = |(_, address): &(&Link, &Address)| {
            let folder = address.template.trim_end_matches('/');
            let below = sent
                .path
                .strip_prefix(folder)
                .is_some_and(|rest| rest.starts_with('/') && rest != "/");
            below && !folder.is_empty() && address.query.is_empty() && address.ids.is_empty()
        };
        let nearest = links.filter(is_above).max_by_key(|(_, address)| address.template.len());
        let Some((link, address)) =
            nearest.filter(|(_, address)| address.path() != self.here.path())
        else {
            return;
        };
        let key = hash(&(address.key(), &sent.path));
        if self.visitor.queued.insert((key, false)) {
            let step = link_step(address, link.kind, &link.text, self.visitor.user.as_deref());
            let act = Act { method: "GET", address, text: &link.text, fields: &[], own: false };
            self.admit(Job { key, ..Job::new(step) }, &act, Origin::Seeded);
        }
    }

    fn admit(&mut self, mut job: Job, act: &Act<'_>, origin: Origin) {
        let operation = job.step.operation.clone().unwrap_or_default();
        let phase = match self.phase(&mut job, act, &operation) {
            Ok(phase) => phase,
            Err(reason) => {
                return reason
                    .into_iter()
                    .for_each(|reason| self.knowledge.spare(&operation, reason));
            }
        };
        job.own = act.own;
        job.wrote = phase > Phase::Read && (act.method != "GET" || !act.fields.is_empty());
        job.phase = phase;
        if phase >= Phase::DeleteOwn {
            (job.form, job.kind) =
                (job.form.or(Some(hash(&act.address.pattern()))), Kind::default());
        }
        if let Some((parent, found)) = &self.page {
            job.parent = Some(*parent);
            job.phase = phase.max(found.job.phase);
            job.wrote |= found.job.wrote;
            job.replays = found.job.replays && origin != Origin::Litter;
            for step in std::iter::once(&mut job.step).chain(job.second_try.as_deref_mut()) {
                step.gesture
                    .iter_mut()
                    .for_each(|gesture| gesture.page.clone_from(&self.here.target));
                bind_tokens(step, found.html);
                if matches!(origin, Origin::Own | Origin::Unknown) {
                    job.replays &= self.knowledge.objects.bind(step, found);
                }
            }
        }
        self.visitor.frontier.push(job);
    }

    /// When to send it; else why not, if that is worth telling.
    fn phase(
        &mut self,
        job: &mut Job,
        act: &Act<'_>,
        operation: &str,
    ) -> Result<Phase, Option<&'static str>> {
        let verdict = self.knowledge.care.judge(act);
        let is_user = self.visitor.user.is_some();
        self.knowledge.recognize(verdict, operation, is_user);
        if !self.knowledge.allows(act.method, act.address, self.page.is_none()) {
            return Err(Some(EXCLUDED));
        }
        // The runner gives such a step a session of its own, which its page's tokens must be of.
        let names: Vec<String> = act.fields.iter().map(|field| field.name.clone()).collect();
        let hazard = hazard(act.method, &act.address.template, &names, &self.knowledge.access);
        job.alone = verdict == Verdict::Logout || (act.method != "GET" && hazard != Hazard::None);
        match verdict {
            Verdict::Never(SETS_PASSWORD) if is_user && act.only_sets_password() => {
                keep_password(&mut job.step, act.fields);
                // Its address may hold the password.
                (job.leads_on, job.second_try) = (false, None);
                Ok(Phase::Write)
            }
            Verdict::Never(reason) => Err(Some(reason)),
            Verdict::Read => Ok(Phase::Read),
            Verdict::Write => Ok(Phase::Write),
            Verdict::Delete if act.own => Ok(Phase::DeleteOwn),
            Verdict::Delete if self.knowledge.settings.keep_data => Err(Some(KEEPS_DATA)),
            Verdict::Delete => Ok(Phase::DeleteOther),
            // Inside the app, a form that asks for a name and a password is one like any other.
            Verdict::Login
                if is_user
                    && !act.address.literals().any(is_login_word)
                    && hazard == Hazard::None =>
            {
                Ok(Phase::Write)
            }
            Verdict::Login | Verdict::Signup if is_user => Err(None),
            Verdict::Login | Verdict::Signup | Verdict::Logout => {
                job.leads_on = false;
                std::iter::once(&mut job.step)
                    .chain(job.second_try.as_deref_mut())
                    .for_each(|step| step.follow = false);
                Ok(if verdict == Verdict::Logout { Phase::Logout } else { Phase::Write })
            }
        }
    }
}

fn is_login_word(segment: &str) -> bool {
    Words::of(segment).has(LOGIN)
}
