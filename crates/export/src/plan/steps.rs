//! Turns the steps of scenarios into statements.

use std::collections::HashMap;

use serde_json::Value;
use shakedown_model::{self as model, Access, Action, Assertion, Credentials, Extract, Fact};
use shakedown_model::{
    Exchange, Finding, Fresh, JsonFact, JsonType, Role, Scenario, Slot, Source, Step,
};

use super::names::{self, Names};
use super::request::Markers;
use super::{Argument, Call, Check, Gap, Input, Plan, Session, SignIn, Statement, Verdict, login};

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
    /// The session in which the anonymous visitor keeps cookies.
    visitor: Option<String>,
}

struct Sent {
    /// With markers in its bound slots.
    request: model::Request,
    answer: String,
    block: usize,
}

impl<'a> Purpose<'a> {
    fn evidence(self, step: usize) -> Option<&'a Exchange> {
        let (Self::Proof(finding, run) | Self::Replay(finding, run)) = self else { return None };
        finding.runs.get(run)?.evidence.get(step)
    }

    /// The time limit of a step that is expected to get no answer.
    fn within(self, index: usize, step: &Step) -> Option<f64> {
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
        let (names, sessions) = (Names::default(), HashMap::new());
        Self { access, plan, names, blocks, pending, sessions, untried }
    }

    pub fn regression(mut self, scenario: &Scenario) -> Result<Vec<Statement>, Gap> {
        if !scenario.steps.iter().any(|step| step.request().is_some() && !step.expect.is_empty()) {
            return Err(Gap::NothingChecked);
        }
        self.run(scenario, usize::MAX, Purpose::Regression)?;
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
        let mut runs = Vec::new();
        for (index, run) in finding.runs.iter().enumerate().take(end.0.saturating_add(1)) {
            if finding.runs.len() > 1 {
                self.pending.push(Statement::Heading(run.role));
            }
            let last = if index == end.0 { end.1 } else { usize::MAX };
            runs.push(self.run(&run.scenario, last, Purpose::Proof(finding, index))?);
        }
        let check = |assertion: &Assertion| {
            let sent = runs.get(assertion.run).and_then(|run| run.sent.get(&assertion.step));
            checkable(&assertion.fact)?;
            let answer = sent.ok_or(Gap::NothingChecked)?.answer.clone();
            Ok(Check { answer, fact: assertion.fact.clone() })
        };
        let decisive = check(decisive)?;
        let checks = others.iter().map(check).collect::<Result<Vec<_>, Gap>>()?;
        let (symptoms, premises) =
            checks.into_iter().partition(|own| own.answer == decisive.answer);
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
        let markers = Markers::avoiding(scenario.steps.iter().filter_map(Step::request), "");
        let (sent, taken, stale) = Default::default();
        let mut run = Run { scenario, purpose, markers, sent, taken, stale, visitor: None };
        for (index, step) in scenario.steps.iter().enumerate() {
            if index > last && !step.together {
                break;
            }
            expressible(step)?;
            match (&step.action, &step.user) {
                (Action::Request(request), _) => self.request(&mut run, index, step, request)?,
                (Action::Login {}, Some(user)) => {
                    self.sessions.remove(user);
                    self.session(&mut run, user)?;
                }
                (Action::Logout {}, Some(user)) => self.log_out(&mut run, user)?,
                (Action::Login {} | Action::Logout {}, None) => {}
                (Action::Wait { milliseconds }, _) => {
                    self.pending.push(Statement::Wait { milliseconds: *milliseconds });
                }
                (Action::Reset {}, _) => {
                    self.sessions.clear();
                    self.pending.push(Statement::Reset);
                }
            }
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
        let session = match (&step.user, &step.credentials) {
            (_, Credentials::Dropped) => None,
            (None, _) => self.visitor(run),
            (Some(user), Credentials::Intact) => Some(self.session(run, user)?),
            (Some(_), Credentials::Forged(_) | Credentials::Cookie { .. }) => {
                return Err(Gap::Unsupported("alter credentials"));
            }
            (Some(user), Credentials::Stale) => {
                Some(run.stale.get(user).ok_or(Gap::NothingStale)?.clone())
            }
        };
        let mut request = request.clone();
        for binding in &step.bindings {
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
            if !request.set(&binding.into, value) {
                return Err(Gap::Unbound);
            }
        }
        let answer = self.names.claim(&names::call(&request.method, &request.path));
        let mut after = Vec::new();
        match run.purpose {
            Purpose::Regression => after.extend(step.expect.iter().map(|fact| {
                Statement::Expect(Check { answer: answer.clone(), fact: fact.clone() })
            })),
            Purpose::Proof(..) => {
                let untried = self.untried.iter().position(|own| Some(own) == session.as_ref());
                let recorded = run.purpose.evidence(index).and_then(|own| own.status);
                if let Some(position) = untried.filter(|_| recorded != Some(401)) {
                    self.untried.remove(position);
                    after.push(Statement::Admitted { answer: answer.clone() });
                }
            }
            Purpose::Replay(..) => {}
        }
        let within = run.purpose.within(index, step);
        let user = step.user.as_deref().filter(|_| session.is_some());
        let rendered = run.markers.render(&login::yielding(&request, self.access, user))?;
        let call = Call { answer: answer.clone(), session, request: rendered, within };
        let previous = index.checked_sub(1).and_then(|previous| run.sent.get(&previous));
        let partner = previous.map(|sent| sent.block).filter(|block| {
            let reads = |needed| run.sent.get(&needed).is_some_and(|sent| sent.block == *block);
            let answers = step.bindings.iter().filter_map(|binding| match binding.from {
                Source::Answer { step, .. } => Some(step),
                _ => None,
            });
            step.together && !answers.into_iter().any(reads)
        });
        self.send(call, after, partner.is_some());
        run.sent.insert(index, Sent { request, answer, block: self.blocks.len() - 1 });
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
            Source::Callback => return Err(Gap::Unsupported("listen for a callback")),
            Source::Fresh(Fresh::Capitals { .. }) => return Err(Gap::Unsupported("draw capitals")),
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
            Extract::LocationId => "id".into(),
            Extract::Text => "text".into(),
            Extract::HtmlField(_) | Extract::Cookie(_) | Extract::Between { .. } => {
                return Err(Gap::Unsupported("take a value from a page or a cookie"));
            }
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

    /// A visitor who makes a single request needs no session.
    fn visitor(&mut self, run: &mut Run<'_>) -> Option<String> {
        let anonymous = |step: &&Step| step.user.is_none() && step.request().is_some();
        if run.visitor.is_none() && run.scenario.steps.iter().filter(anonymous).count() > 1 {
            let name = self.names.claim("as_visitor");
            run.visitor = Some(name.clone());
            self.pending.push(Statement::Open(Session {
                name,
                headers: Vec::new(),
                sign_in: None,
            }));
        }
        run.visitor.clone()
    }

    /// The name of a user's session, which is opened if need be.
    fn session(&mut self, run: &mut Run<'_>, user: &str) -> Result<String, Gap> {
        if let Some(name) = self.sessions.get(user) {
            return Ok(name.clone());
        }
        let (headers, sign_in) = match run.scenario.accounts.iter().find(|own| own.name == user) {
            Some(account) => {
                let mut argument = |source: &Source, label| {
                    source.step().into_iter().for_each(|step| self.pass_if_refused(run, step));
                    self.value(run, source, label, None).map(|value| run.markers.argument(&value))
                };
                let username = argument(&account.username, "username")?;
                let password = argument(&account.password, "password")?;
                let login = login::of(self.access, user)
                    .map(|login| self.plan.login(login, None, true))
                    .transpose()?;
                (Vec::new(), login.map(|login| SignIn { login, username, password }))
            }
            None => {
                let user = self.access.user(user).ok_or_else(|| Gap::UnknownUser(user.into()))?;
                (login::headers(&user.headers), self.plan.sign_in(self.access, user)?)
            }
        };
        let name = self.names.claim(&format!("as_{}", names::snake_case(user, 3, "user")));
        if sign_in.as_ref().is_none_or(|sign_in| !self.plan.logins[sign_in.login].asks_the_app()) {
            self.untried.push(name.clone());
        }
        self.pending.push(Statement::Open(Session { name: name.clone(), headers, sign_in }));
        self.sessions.insert(user.to_owned(), name.clone());
        Ok(name)
    }

    fn log_out(&mut self, run: &mut Run<'_>, user: &str) -> Result<(), Gap> {
        let session = self.session(run, user)?;
        let endpoint = login::of(self.access, user).and_then(|login| login.logout.as_ref());
        let endpoint = endpoint.ok_or(Gap::NoLogout)?;
        let request = self
            .plan
            .located(&model::Request::new(&endpoint.method, &endpoint.path), &run.markers)?;
        let is_stale = |step: &Step| {
            step.credentials == Credentials::Stale && step.user.as_deref() == Some(user)
        };
        if run.scenario.steps.iter().any(is_stale) {
            let name = self.names.claim(&format!("{session}_before_logout"));
            run.stale.insert(user.to_owned(), name.clone());
            self.pending.push(Statement::Keep { name, session: session.clone() });
        }
        let answer = self.names.claim("log_out");
        let fact = Fact::Status { min: 200, max: 399 };
        let went_through = Statement::Expect(Check { answer: answer.clone(), fact });
        self.send(
            Call { answer, session: Some(session), request, within: None },
            vec![went_through],
            false,
        );
        self.sessions.remove(user);
        Ok(())
    }
}

fn expressible(step: &Step) -> Result<(), Gap> {
    if step.bindings.iter().any(|own| !own.prefix.is_empty() || !own.suffix.is_empty()) {
        return Err(Gap::Unsupported("put text around a bound value"));
    }
    step.expect.iter().try_for_each(checkable)
}

fn checkable(fact: &Fact) -> Result<(), Gap> {
    match fact {
        Fact::Not(_) | Fact::HeaderContains { .. } | Fact::CalledBack {} | Fact::Calls { .. } => {
            Err(Gap::Unsupported("check negations, headers, callbacks or calls"))
        }
        _ => Ok(()),
    }
}
