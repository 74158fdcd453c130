//! Sends one visitor's jobs, and takes in the answers.

use std::cell::Cell;

use futures_util::{StreamExt, stream};
use indexmap::IndexMap;
use shakedown_model::gesture::GestureKind;
use shakedown_model::site::{Edge, State};
use shakedown_model::{Outcome, Response, Scenario, Skip, StepTrace, Trace};
use shakedown_oracle::Inspector;
use shakedown_runner::{Mode, Runner};

use crate::answer::Answer;
use crate::entrances::Entrances;
use crate::infer::Inference;
use crate::knowledge::Knowledge;
use crate::objects::Found;
use crate::plan::Plan;
use crate::trail::{Job, Phase, Visit};
use crate::visitor::Visitor;
use crate::words::{LOGIN, Words, is_made_up};

/// A visitor's first pages are loaded again to find noise, and then the first of each structure.
const ALWAYS_RELOADED: usize = 4;
const MOST_RELOADED: usize = 16;
const MOST_SUSPECTS: usize = 200;
/// After so many new sessions that made no difference, a page that asks for a login is taken as it is.
const MOST_VAIN_LOGINS: usize = 3;

pub(crate) struct Walk<'a> {
    pub runner: &'a Runner,
    pub knowledge: Knowledge<'a>,
    pub inspector: &'a Inspector,
    pub inference: Inference,
    pub entrances: Entrances,
    /// The first run that showed each symptom, by the symptom's id.
    pub suspects: IndexMap<String, (Scenario, Trace)>,
    /// Counts up, so that each run has its own fresh values.
    pub seed: Cell<u64>,
}

/// A job that has run, with the steps that it rests on.
struct Ran {
    job: Job,
    scenario: Scenario,
    trace: Trace,
}

impl Walk<'_> {
    /// Pages with tokens are opened one at a time, since opening one may void the last one's.
    pub async fn send(&mut self, visitor: &mut Visitor, batch: Vec<Job>) {
        visitor.requests += batch.len();
        let (leaning, plain): (Vec<Job>, Vec<Job>) = batch.into_iter().partition(Job::leans);
        let runs = stream::iter(plain).map(|job| self.run(visitor, job));
        let width = self.runner.width(self.knowledge.settings.workers);
        let runs: Vec<Ran> = runs.buffered(width).collect().await;
        for ran in runs {
            self.take_in(visitor, ran).await;
        }
        for job in leaning {
            let ran = self.run(visitor, job).await;
            self.take_in(visitor, ran).await;
        }
    }

    async fn run(&self, visitor: &Visitor, mut job: Job) -> Ran {
        let mut scenario = visitor.trail.scenario(&job);
        let mut trace = self.play(&scenario).await;
        let is_unsent = matches!(
            trace.steps.last().map(|ran| &ran.outcome),
            Some(Outcome::Skipped(Skip::Stopped | Skip::Unbound))
        );
        let after_write = job.parent.is_some_and(|parent| visitor.trail.visits[parent].job.wrote);
        if let Some(shortcut) = visitor
            .trail
            .shortcut(&job)
            .filter(|_| is_unsent && after_write && !self.runner.is_over())
        {
            job.replays = false;
            trace = self.play(&shortcut).await;
            scenario = shortcut;
        }
        Ran { job, scenario, trace }
    }

    /// Ends at a step that does not answer as it did before.
    async fn play(&self, scenario: &Scenario) -> Trace {
        let objects = &self.knowledge.objects;
        let goes_on = |trace: &Trace, index: usize| {
            scenario.steps[index].expect.iter().all(|fact| fact.holds_at(&trace.steps[index]))
                && scenario.steps.get(index + 1).is_none_or(|next| !objects.strays(next, trace))
        };
        let mode =
            Mode { seed: self.seed.replace(self.seed.get().wrapping_add(1)), ..Mode::default() };
        self.runner.run_while(scenario, mode, &goes_on).await
    }

    fn read(&self, ran: &Ran) -> Option<Answer> {
        let last = ran.trace.steps.last()?;
        Answer::read(last, last.response()?, &self.knowledge)
    }

    async fn take_in(&mut self, visitor: &mut Visitor, mut ran: Ran) {
        let mut answer = self.read(&ran);
        if let (Some(user), Some(seen)) = (&visitor.user, &answer)
            && self.seems_logged_out(visitor, &ran, seen)
        {
            self.runner.forget_session(user);
            ran = self.run(visitor, ran.job).await;
            answer = self.read(&ran);
            visitor.asking.extend(
                answer
                    .iter()
                    .filter(|again| again.offers.asks_to_log_in())
                    .map(|again| again.page.shape),
            );
        }
        let is_turned_down = ran.trace.steps.last().is_some_and(|last| {
            let complains = last.redirects.is_empty()
                && answer.as_ref().is_some_and(|own| own.offers.complains);
            complains || matches!(last.status(), Some(400 | 415 | 422))
        });
        if let Some(step) = ran.job.second_try.take().filter(|_| is_turned_down) {
            ran = self.run(visitor, Job { step: *step, ..ran.job }).await;
            answer = self.read(&ran);
        }
        self.inspect(&ran);
        let Ran { job, scenario, trace } = ran;
        let Some(last) = trace.steps.last() else { return };
        let (Some(mut answer), Some(response)) = (answer, last.response()) else {
            if let (Outcome::Skipped(Skip::Guarded(reason)), Some(operation)) =
                (&last.outcome, &job.step.operation)
            {
                self.knowledge.spare(operation, reason);
            }
            return visitor.sampler.fail(&job.kind);
        };
        scenario.steps.last().into_iter().for_each(|step| self.inference.see(step, last));
        let reloaded = self.learn_noise(visitor, &job, response, &mut answer).await;
        let (state, is_new) = self.chart(visitor, &job, last, response.status, &answer);
        if reloaded {
            visitor.reloaded.push((answer.page.shape, is_new.then_some(state), response.clone()));
        }
        self.go_on(visitor, job, last, answer, state);
    }

    /// The runner notices a refusal. Some apps instead serve their login page, or the public one, with 200.
    fn seems_logged_out(&self, visitor: &Visitor, ran: &Ran, answer: &Answer) -> bool {
        let asked_for = ran.job.step.request().is_some_and(|sent| Words::of(&sent.path).has(LOGIN));
        let is_judged = ran.trace.steps.last().is_some_and(|last| self.runner.is_refusal(last));
        ran.job.leads_on
            && !(ran.job.alone || asked_for || is_judged)
            && visitor.asking.len() < MOST_VAIN_LOGINS
            && !visitor.asking.contains(&answer.page.shape)
            && answer.offers.asks_to_log_in()
    }

    fn inspect(&mut self, ran: &Ran) {
        let last = ran.scenario.steps.len().saturating_sub(1);
        for symptom in self.inspector.inspect(&ran.scenario, &ran.trace, last, None) {
            if self.suspects.len() < MOST_SUSPECTS {
                self.suspects
                    .entry(symptom.id())
                    .or_insert_with(|| (ran.scenario.clone(), ran.trace.clone()));
            }
        }
    }

    /// True if the page was loaded again.
    async fn learn_noise(
        &mut self,
        visitor: &mut Visitor,
        job: &Job,
        first: &Response,
        answer: &mut Answer,
    ) -> bool {
        let count = visitor.reloaded.len();
        let is_unlike = || visitor.reloaded.iter().all(|(shape, ..)| *shape != answer.page.shape);
        let is_due = count < ALWAYS_RELOADED || (count < MOST_RELOADED && is_unlike());
        let is_link = job.phase == Phase::Read && job.form.is_none() && !job.leans();
        let Some(document) =
            answer.document.as_ref().filter(|_| is_due && is_link && first.is_success())
        else {
            return false;
        };
        let scenario = visitor.trail.scenario(job);
        let load =
            async || self.play(&scenario).await.steps.last().and_then(StepTrace::response).cloned();
        let Some(second) = load().await else { return true };
        let mut changes = self.knowledge.noise.changes(first, &second);
        if !changes.is_empty() {
            // A message that is shown once changes only between the first two loads.
            changes = load()
                .await
                .map(|third| self.knowledge.noise.changes(&second, &third))
                .unwrap_or_default();
        }
        if self.knowledge.note_changes(answer.address.path(), changes) {
            let noise = &self.knowledge.noise;
            answer.page = noise.page_of(document);
            for (_, state, response) in &visitor.reloaded {
                state.iter().for_each(|state| visitor.chart.revise(*state, noise.page(response)));
            }
        }
        true
    }

    fn chart(
        &mut self,
        visitor: &mut Visitor,
        job: &Job,
        ran: &StepTrace,
        status: u16,
        answer: &Answer,
    ) -> (usize, bool) {
        let asked = job.step.operation.clone().unwrap_or_default();
        let operation = if ran.redirects.is_empty() {
            asked.clone()
        } else {
            format!("GET {}", answer.address.template)
        };
        let url = answer.address.target.clone();
        let (to, is_new) = visitor.chart.state(State {
            url: url.clone(),
            operation,
            status,
            page: answer.page.clone(),
        });
        let from = job.parent.map(|parent| visitor.trail.visits[parent].state);
        let (kind, text) =
            job.step.gesture.as_ref().map_or((GestureKind::Typed, ""), |own| (own.kind, &own.text));
        visitor.chart.edge(Edge { from, to, kind, operation: asked, text: text.to_owned() });
        if let Some(document) =
            answer.document.as_ref().filter(|_| is_new && job.phase == Phase::Read && status < 400)
        {
            self.entrances.add(visitor.user.as_deref(), url, document, &answer.url);
        }
        (to, is_new)
    }

    fn go_on(
        &mut self,
        visitor: &mut Visitor,
        job: Job,
        ran: &StepTrace,
        answer: Answer,
        state: usize,
    ) {
        let Some(response) = ran.response() else { return };
        let novel = visitor.sampler.end(&job.kind, &answer.page, &answer.echo());
        let is_start = job.parent.is_none();
        let granted =
            response.status < 400 && (!job.leads_on || is_start || !self.runner.is_refusal(ran));
        if granted {
            visitor.frontier.form_worked(&job);
        }
        let is_seeded = job.phase == Phase::Read;
        if is_seeded {
            self.knowledge.objects.note(&answer.address.request("GET"), true);
        }
        // After a deletion only a page that asks for confirmation leads on.
        let leads_on = job.leads_on && (job.phase < Phase::DeleteOwn || ran.redirects.is_empty());
        if leads_on {
            let html = if answer.document.is_some() { response.text() } else { "".into() };
            let job = &Job { replays: job.replays && (granted || is_start), ..job.clone() };
            let found = Found { job, ran, html: &html, marked: is_made_up(&answer.page.text) };
            let page = Some((visitor.trail.visits.len(), found));
            let dull = Some(answer.page.shape).filter(|_| !novel);
            Plan { knowledge: &mut self.knowledge, visitor, here: &answer.address, page, dull }
                .weigh(&answer.offers);
        }
        visitor.trail.visits.push(Visit {
            job,
            status: response.status,
            state,
            url: answer.url,
            granted,
        });
    }
}
