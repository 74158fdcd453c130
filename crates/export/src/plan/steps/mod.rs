//! Turns the steps of scenarios into statements.

use std::collections::HashMap;

use serde_json::Value;
use shakedown_model::scenario::LONGEST_SLEEP;
use shakedown_model::{self as model, Access, Action, Assertion, Channel, Extract, Fact};
use shakedown_model::{
    Exchange, Finding, Fresh, JsonFact, JsonType, Label, Role, Scenario, Slot, Source, Step, Watch,
};

use super::names::{self, Names};
use super::request::Markers;
use super::{Argument, Call, Follow, Gap, Input, Plan, Statement, Verdict, login, stubs_of};

mod rows;
mod sessions;
mod stubs;

/// Writes one test.
pub struct Builder<'a> {
    access: &'a Access,
    plan: &'a mut Plan,
    names: Names,
    blocks: Vec<Block>,
    /// What the next block needs before it.
    pending: Vec<Statement>,
    /// The names of the open sessions, by user.
    sessions: HashMap<String, String>,
    /// The sessions whose credentials no request has tried yet.
    untried: Vec<String>,
    /// The mocks hold the stubs of an earlier step.
    armed: bool,
    connections: Vec<rows::Connection>,
}

/// Calls that go out together, between what they need and what reads their answers.
struct Block {
    before: Vec<Statement>,
    calls: Vec<Call>,
    after: Vec<Statement>,
}

/// What a run is written for.
#[derive(Clone, Copy)]
enum Purpose<'a> {
    Regression,
    /// The run of a finding with this index.
    Proof(&'a Finding, usize),
    Replay(&'a Finding, usize),
}

/// One scenario, as far as it is written.
struct Run<'a> {
    scenario: &'a Scenario,
    purpose: Purpose<'a>,
    markers: Markers,
    sent: HashMap<usize, Sent>,
    taken: HashMap<(usize, Extract), String>,
    /// The names of the sessions that were kept at a logout, by user.
    stale: HashMap<String, String>,
    /// The names of the sessions that steps have kept, by the steps' names for them.
    kept: HashMap<String, String>,
    /// The session in which the anonymous visitor keeps cookies.
    visitor: Option<String>,
    /// The variables with the callback URLs, by step.
    callbacks: HashMap<usize, String>,
}

struct Sent {
    /// With markers in its bound slots.
    request: model::Request,
    answer: String,
    /// The session of the step's user, however the step altered it.
    session: Option<String>,
    block: usize,
}

impl<'a> Purpose<'a> {
    fn evidence(self, step: usize) -> Option<&'a Exchange> {
        let (Self::Proof(finding, run) | Self::Replay(finding, run)) = self else { return None };
        finding.runs.get(run)?.evidence.get(step)
    }

    fn follow(self, index: usize, step: &Step) -> Follow {
        let ends_in_redirect = |fact: &Fact| matches!(fact, Fact::Status { min: 300..400, .. });
        let followed = match self.evidence(index) {
            Some(exchange) => !exchange.redirects.is_empty(),
            None => !step.expect.iter().any(ends_in_redirect),
        };
        match (step.follow, followed) {
            (false, _) => Follow::No,
            (true, false) => Follow::Idly,
            (true, true) => Follow::Yes,
        }
    }

    /// The time limit of a step that is expected to get no answer.
    fn within(self, index: usize, step: &Step) -> Option<f64> {
        if matches!(step.channel, Channel::ExpiredCertificate | Channel::NoCertificate) {
            return Some(10.0);
        }
        let unanswered = |fact: &Fact| matches!(fact, Fact::NoAnswer(_));
        let (Self::Proof(finding, run) | Self::Replay(finding, run)) = self else {
            return step.expect.iter().any(unanswered).then_some(10.0);
        };
        let here = |assertion: &&Assertion| (assertion.run, assertion.step) == (run, index);
        let limit = if finding.timeout > 0.0 { finding.timeout.clamp(0.01, 3600.0) } else { 10.0 };
        finding.verdict.iter().filter(here).any(|own| unanswered(&own.fact)).then_some(limit)
    }
}

impl<'a> Builder<'a> {
    pub fn new(access: &'a Access, plan: &'a mut Plan) -> Self {
        let (blocks, pending, untried) = (Vec::new(), Vec::new(), Vec::new());
        let (names, sessions, connections) = (Names::default(), HashMap::new(), Vec::new());
        Self { access, plan, names, blocks, pending, sessions, untried, armed: false, connections }
    }

    pub fn regression(mut self, scenario: &Scenario) -> Result<Vec<Statement>, Gap> {
        if !scenario.steps.iter().any(|step| step.request().is_some() && !step.expect.is_empty()) {
            return Err(Gap::NothingChecked);
        }
        self.start_afresh()?;
        self.run(scenario, usize::MAX, Purpose::Regression)?;
        self.pending.extend(stubs_of(scenario).next().map(|_| Statement::VerifyCalls));
        Ok(self.finish())
    }

    pub fn follow_up(mut self, finding: &Finding) -> Result<Vec<Statement>, Gap> {
        let index = finding.runs.iter().position(|run| run.role == Role::FollowUp).unwrap_or(0);
        let run = finding.runs.get(index).ok_or(Gap::NothingChecked)?;
        let decisive = finding.decisive().filter(|assertion| assertion.run == index);
        let last = decisive.map_or(usize::MAX, |assertion| assertion.step);
        self.run(&run.scenario, last, Purpose::Replay(finding, index))?;
        Ok(self.finish())
    }

    /// Steps after the last one that the verdict reads are not written: they cannot change it.
    pub fn finding(mut self, finding: &Finding) -> Result<Vec<Statement>, Gap> {
        let (decisive, others) = finding.verdict.split_last().ok_or(Gap::NothingChecked)?;
        let end = finding.verdict.iter().map(|own| (own.run, own.step)).max().unwrap_or_default();
        self.start_afresh()?;
        let mut runs = Vec::new();
        for (index, run) in finding.runs.iter().enumerate().take(end.0.saturating_add(1)) {
            if finding.runs.len() > 1 {
                self.pending.push(Statement::Heading(run.role));
            }
            let last = if index == end.0 { end.1 } else { usize::MAX };
            runs.push(self.run(&run.scenario, last, Purpose::Proof(finding, index))?);
        }
        let mut check = |assertion: &Assertion| {
            let run = runs.get(assertion.run).ok_or(Gap::NothingChecked)?;
            self.check(run, assertion.step, &assertion.fact)
        };
        let decisive = check(decisive)?;
        let checks = others.iter().map(check).collect::<Result<Vec<_>, Gap>>()?;
        let (mut symptoms, mut premises) = (Vec::new(), Vec::new());
        for (assertion, check) in others.iter().zip(checks) {
            if check.answer == decisive.answer {
                symptoms.push(check);
            } else if finding.runs[assertion.run].role == Role::Source {
                // No repair changes honest use. If it has changed, the flaw's absence proves nothing.
                self.pending.push(Statement::Require(check));
            } else {
                premises.push(check);
            }
        }
        for premise in others {
            if matches!(premise.fact, Fact::Status { max: ..400, .. })
                && let Some(run) = runs.get(premise.run)
            {
                self.pass_if_refused(run, premise.step);
            }
        }
        let message = format!("{} (finding {})", finding.title, finding.id);
        self.pending.push(Statement::Verdict(Verdict { decisive, symptoms, premises, message }));
        Ok(self.finish())
    }

    /// Findings are confirmed after a reset, and may read data that other tests change.
    /// The answer is not checked: a hook that wants credentials must not cost the suite its tests.
    fn start_afresh(&mut self) -> Result<(), Gap> {
        let Some(hook) = &self.plan.reset else { return Ok(()) };
        let markers = Markers::avoiding(std::iter::empty(), &hook.path);
        let request = markers.render(&model::Request::new(&hook.method, &hook.path))?;
        let answer = self.names.claim("reset_request");
        self.send(Call::new(answer, None, request), Vec::new(), false);
        Ok(())
    }

    fn finish(self) -> Vec<Statement> {
        let blocks = self.blocks.into_iter().flat_map(|block| {
            block.before.into_iter().chain([Statement::Send(block.calls)]).chain(block.after)
        });
        blocks.chain(self.pending).collect()
    }

    fn run<'r>(
        &mut self,
        scenario: &'r Scenario,
        last: usize,
        purpose: Purpose<'r>,
    ) -> Result<Run<'r>, Gap> {
        let bindings = scenario.steps.iter().flat_map(|step| &step.bindings);
        let around: String = bindings.flat_map(|own| [own.prefix.as_str(), &own.suffix]).collect();
        let markers = Markers::avoiding(scenario.steps.iter().filter_map(Step::request), &around);
        let (sent, taken, stale, kept, callbacks) = Default::default();
        let mut run =
            Run { scenario, purpose, markers, sent, taken, stale, kept, visitor: None, callbacks };
        self.replace_rows(&scenario.rows);
        for (index, step) in scenario.steps.iter().enumerate() {
            if index > last && !step.together {
                break;
            }
            self.stage(&mut run, index)?;
            match (&step.action, &step.user) {
                (Action::Request(request), _) => self.request(&mut run, index, step, request)?,
                (Action::Login {}, Some(user)) => {
                    self.sessions.remove(user);
                    let session = self.session(&mut run, user)?;
                    let keep = self.keep(&mut run, step, Some(&session));
                    self.pending.extend(keep);
                }
                (Action::Logout {}, Some(user)) => self.log_out(&mut run, user)?,
                (Action::Login {} | Action::Logout {}, None) => {}
                (Action::Wait { milliseconds }, _) if *milliseconds > LONGEST_SLEEP => {
                    self.pending
                        .push(Statement::MoveClock { seconds: milliseconds.div_ceil(1000) });
                }
                (Action::Wait { milliseconds }, _) => {
                    self.pending.push(Statement::Wait { milliseconds: *milliseconds });
                }
                (Action::Reset {}, _) => {
                    self.sessions.clear();
                    self.pending.push(Statement::Reset);
                }
            }
        }
        // The next run starts logged in, as it did when it was confirmed.
        let logouts = scenario.steps.iter().filter(|step| step.labels.contains(&Label::Logout));
        for user in logouts.filter_map(|step| step.user.as_ref()) {
            self.sessions.remove(user);
        }
        for account in &scenario.accounts {
            self.sessions.remove(&account.name);
        }
        Ok(run)
    }

    fn request(
        &mut self,
        run: &mut Run<'_>,
        index: usize,
        step: &Step,
        request: &model::Request,
    ) -> Result<(), Gap> {
        let watches_logs = step.watch.contains(&Watch::Log);
        if watches_logs {
            // Before any login that the step needs.
            let headings =
                self.pending.iter().take_while(|own| matches!(own, Statement::Heading(_)));
            self.pending.insert(headings.count(), Statement::MarkLogs);
        }
        let session = self.sender(run, step, request)?;
        let ended = step.user.as_ref().zip(session.as_ref());
        let ended = ended.filter(|_| step.labels.contains(&Label::Logout));
        ended.into_iter().for_each(|(user, session)| self.before_logout(run, user, session));
        let mut request = request.clone();
        for binding in step.bindings.iter().map(folded) {
            let value = match &binding.from {
                Source::Sent { step, slot } if *step == index => {
                    run.markers.read(&request, slot)?
                }
                source => {
                    let recorded = run.purpose.evidence(index).and_then(|own| own.request.as_ref());
                    let sample = recorded.unwrap_or(&request).get(&binding.into);
                    let sample = sample.filter(|_| matches!(binding.into, Slot::Json(_)));
                    self.value(run, source, &binding.into.name(), sample.as_ref())?
                }
            };
            if let (Source::Callback, Ok(Argument::Input(url))) =
                (&binding.from, run.markers.argument(&value))
            {
                run.callbacks.insert(index, url.name().to_owned());
            }
            if !request.set(&binding.into, run.markers.wrap(&binding, value)?) {
                return Err(Gap::Unbound);
            }
        }
        let answer = self.names.claim(&names::call(&request.method, &request.path));
        let mut after = Vec::new();
        if let Purpose::Proof(..) = run.purpose {
            let untried = self.untried.iter().position(|own| Some(own) == session.as_ref());
            let recorded = run.purpose.evidence(index).and_then(|own| own.status);
            if let Some(position) = untried.filter(|_| recorded != Some(401)) {
                self.untried.remove(position);
                after.push(Statement::Admitted { answer: answer.clone() });
            }
        }
        let within = run.purpose.within(index, step);
        let user = step.user.as_deref().filter(|_| session.is_some());
        let rendered = run.markers.render(&login::yielding(&request, self.access, user))?;
        after.extend(self.keep(run, step, session.as_ref()));
        let (follow, channel) = (run.purpose.follow(index, step), step.channel);
        let call = Call::new(answer.clone(), session, rendered);
        let call = Call { within, follow, channel, watches_logs, ..call };
        let previous = index.checked_sub(1).and_then(|previous| run.sent.get(&previous));
        let partner = previous.map(|sent| sent.block).filter(|block| {
            let reads = |needed| run.sent.get(&needed).is_some_and(|sent| sent.block == *block);
            let answers = step.bindings.iter().filter_map(|binding| match binding.from {
                Source::Answer { step, .. } => Some(step),
                _ => None,
            });
            step.together && channel != Channel::WeakCiphers && !answers.into_iter().any(reads)
        });
        self.send(call, after, partner.is_some());
        let session = step.user.as_ref().and_then(|user| self.sessions.get(user)).cloned();
        run.sent.insert(index, Sent { request, answer, session, block: self.blocks.len() - 1 });
        for fact in step.expect.iter().filter(|_| matches!(run.purpose, Purpose::Regression)) {
            let expect = Statement::Expect(self.check(run, index, fact)?);
            self.blocks[run.sent[&index].block].after.push(expect);
        }
        Ok(())
    }

    fn send(&mut self, call: Call, after: Vec<Statement>, together: bool) {
        let before = std::mem::take(&mut self.pending);
        match self.blocks.last_mut().filter(|_| together) {
            Some(block) => {
                block.before.extend(before);
                block.calls.push(call);
                block.after.extend(after);
            }
            None => self.blocks.push(Block { before, calls: vec![call], after }),
        }
    }

    /// The marked value of a source. `label` is what its reader calls it.
    fn value(
        &mut self,
        run: &mut Run<'_>,
        source: &Source,
        label: &str,
        sample: Option<&Value>,
    ) -> Result<Value, Gap> {
        let input = match source {
            Source::Sent { step, slot } => {
                return run.markers.read(&run.sent.get(step).ok_or(Gap::Unbound)?.request, slot);
            }
            Source::Answer { step, take } => Input::Variable(self.take(run, *step, take, sample)?),
            Source::Callback => {
                let name = self.names.claim("url_to_watch");
                self.pending.push(Statement::Callback { name: name.clone() });
                Input::Variable(name)
            }
            Source::Fresh(fresh) => {
                let name =
                    self.names.claim(&format!("new_{}", names::snake_case(label, 3, "value")));
                self.pending.push(Statement::Fresh { name: name.clone(), fresh: fresh.clone() });
                Input::Variable(name)
            }
            Source::Password { user } => {
                let password = self.access.user(user).and_then(|user| user.password.as_ref());
                Input::secret(password.ok_or_else(|| Gap::NoPassword(user.clone()))?)
            }
        };
        Ok(run.markers.mark(Argument::Input(input)))
    }

    fn take(
        &mut self,
        run: &mut Run<'_>,
        step: usize,
        extract: &Extract,
        sample: Option<&Value>,
    ) -> Result<String, Gap> {
        self.pass_if_refused(run, step);
        let sent = run.sent.get(&step).ok_or(Gap::Unbound)?;
        let field = match extract {
            Extract::Json(at) => Slot::Json(at.clone()).name(),
            Extract::Header(name) => name.clone(),
            Extract::LocationId | Extract::LocationSegment(_) => "id".into(),
            Extract::Text => "text".into(),
            Extract::HtmlField(name) | Extract::Cookie(name) => name.clone(),
            Extract::Between { .. } => "value".into(),
        };
        let name = run.taken.entry((step, extract.clone())).or_insert_with(|| {
            let field = names::snake_case(&field, 3, "value");
            let resource = names::resource(&sent.request.path, true);
            let whole = field.starts_with(&format!("{resource}_"));
            self.names.claim(&if whole { field } else { format!("{resource}_{field}") })
        });
        let known = match extract {
            Extract::Json(at) => {
                let recorded = run.purpose.evidence(step).and_then(|exchange| {
                    serde_json::from_str::<Value>(&exchange.body)
                        .ok()?
                        .pointer(at)
                        .map(JsonType::of)
                });
                let expected = run.scenario.steps[step].expect.iter().find_map(|fact| match fact {
                    Fact::Json { at: own, is: JsonFact::OfType(kind) } if own == at => Some(*kind),
                    _ => None,
                });
                recorded.or(expected).or(sample.map(JsonType::of))
            }
            _ => Some(JsonType::String),
        };
        let after = &mut self.blocks[sent.block].after;
        let written = after.iter_mut().find_map(|statement| match statement {
            Statement::Take { name: own, kind, .. } if own == name => Some(kind),
            _ => None,
        });
        match written {
            Some(kind) => *kind = known.unwrap_or(*kind),
            None => after.push(Statement::Take {
                name: name.clone(),
                answer: sent.answer.clone(),
                extract: extract.clone(),
                kind: known.unwrap_or(JsonType::String),
            }),
        }
        Ok(name.clone())
    }

    /// A repair may be to refuse a write that the flaw builds on. Refusing honest use is no repair.
    fn pass_if_refused(&mut self, run: &Run<'_>, step: usize) {
        let (Purpose::Proof(finding, index), Some(sent)) = (run.purpose, run.sent.get(&step))
        else {
            return;
        };
        let decisive = finding.decisive().is_some_and(|own| (own.run, own.step) == (index, step));
        let after = &mut self.blocks[sent.block].after;
        let written = after.iter().any(
            |own| matches!(own, Statement::PassIfRefused { answer } if *answer == sent.answer),
        );
        let honest = finding.runs[index].role == Role::Source;
        if !(written || decisive || honest || sent.request.is_safe()) {
            after.insert(0, Statement::PassIfRefused { answer: sent.answer.clone() });
        }
    }
}

/// A fresh text takes the text around it as its own, so that it stays one value.
fn folded(binding: &model::Binding) -> model::Binding {
    let Source::Fresh(Fresh::Text { prefix, letters, suffix }) = &binding.from else {
        return binding.clone();
    };
    let (prefix, suffix) =
        (format!("{}{prefix}", binding.prefix), format!("{suffix}{}", binding.suffix));
    model::Binding::new(
        binding.into.clone(),
        Source::Fresh(Fresh::Text { prefix, letters: *letters, suffix }),
    )
}
