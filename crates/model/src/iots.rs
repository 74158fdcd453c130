//! A test case as an input/output transition system (IOTS): a deterministic tree whose leaves are verdicts.
//!
//! Events are named as the tested service sees them: `?` is an input, from a client or a mock, and `!` an
//! output, which is an answer or a call to a mock. A state offers one input, or awaits outputs. Every state
//! that awaits is completed: any other output is inconclusive, and silence, `θ`, fails.

use std::fmt;

use serde::Serialize;

use crate::assertion::Fact;
use crate::finding::Finding;
use crate::scenario::{Action, Channel, Credentials, Forgery, Label, Scenario, Step};
use crate::stub::{Fault, Stub};

/// At most one transition of a state leads to another state, so the states form one path from the root.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tree {
    pub states: Vec<State>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    /// The step of the scenario that it belongs to, counted from 0.
    pub step: usize,
    pub transitions: Vec<Transition>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transition {
    pub event: Event,
    /// The event is a mock's: a call to it, or its reply.
    pub mock: bool,
    pub labels: Vec<Label>,
    pub to: Target,
}

/// Its text may be the target's: make it inert before showing it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    Input(String),
    Output(String),
    /// Any output that no other transition of the state takes.
    OtherOutput,
    Silence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// The state after this one.
    Next,
    Pass,
    Fail,
    Inconclusive,
}

impl Tree {
    /// The test case that passes if each step is answered as it expects.
    pub fn of_scenario(scenario: &Scenario) -> Self {
        let mut tree = Self::default();
        tree.add_steps(&scenario.steps, |index| {
            let facts: Vec<&Fact> = scenario.steps[index].expect.iter().collect();
            awaiting(expectation(&scenario.steps[index], &facts))
        });
        tree.conclude();
        tree
    }

    /// The mutant in which the flaw shows: the run of the decisive assertion, up to that assertion's step,
    /// where the flaw leads to fail and its absence to pass. None if the verdict names no step.
    pub fn of_finding(finding: &Finding) -> Option<Self> {
        let decisive = finding.decisive()?;
        let run = finding.runs.get(decisive.run)?;
        run.scenario.steps.get(decisive.step)?;
        let partners = run.scenario.steps.iter().skip(decisive.step + 1);
        let end = decisive.step + partners.take_while(|step| step.together).count();
        let steps = &run.scenario.steps[..=end];
        let asserted = |index: usize| -> Vec<&Fact> {
            let own =
                finding.verdict.iter().filter(|own| (own.run, own.step) == (decisive.run, index));
            own.map(|own| &own.fact).collect()
        };
        let mut tree = Self::default();
        tree.add_steps(steps, |index| {
            let seen = run.evidence.get(index).and_then(|own| own.status).map(Fact::status);
            let known =
                [asserted(index), seen.iter().collect(), steps[index].expect.iter().collect()];
            let facts = known.into_iter().find(|facts| !facts.is_empty()).unwrap_or_default();
            if index == decisive.step {
                judging(&facts, &decisive.fact, &steps[index].labels)
            } else {
                awaiting(expectation(&steps[index], &facts))
            }
        });
        // Among simultaneous requests, the answer that decides is read last.
        let judged = tree.states.iter().rposition(|state| state.step == decisive.step)?;
        tree.states[judged..].rotate_left(1);
        Some(tree)
    }

    /// `answer` gives the transitions of the state that awaits the answer to a step.
    fn add_steps(&mut self, steps: &[Step], answer: impl Fn(usize) -> Vec<Transition>) {
        let numbered: Vec<_> = steps.iter().enumerate().collect();
        for batch in numbered.chunk_by(|_, (_, later)| later.together) {
            for (index, step) in batch {
                let labels = step.labels.iter().filter(|label| !shows_in_answer(label));
                self.add(
                    *index,
                    vec![onward(Event::Input(input(step)), labels.cloned().collect())],
                );
            }
            for (index, step) in batch {
                for stub in step.stubs.iter().filter(|stub| stub.calls > 0) {
                    self.add_stub(*index, stub);
                }
            }
            for (index, _) in batch {
                let transitions = answer(*index);
                if !transitions.is_empty() {
                    self.add(*index, transitions);
                }
            }
        }
    }

    fn add_stub(&mut self, step: usize, stub: &Stub) {
        let mocked = |event, labels| Transition { mock: true, ..onward(event, labels) };
        let times = if stub.calls > 1 { format!(" ×{}", stub.calls) } else { String::new() };
        let call = format!("{} {} to {}{times}", stub.method, stub.path, stub.upstream);
        self.add(step, awaiting(Some(mocked(Event::Output(call), Vec::new()))));
        let reply = format!("{} from {}", reply(stub), stub.upstream);
        self.add(step, vec![mocked(Event::Input(reply), stub.labels.clone())]);
    }

    fn add(&mut self, step: usize, transitions: Vec<Transition>) {
        self.states.push(State { step, transitions });
    }

    /// Only an output or silence leads to a verdict.
    fn conclude(&mut self) {
        let last = self.states.last_mut().and_then(|state| state.transitions.first_mut());
        match last {
            Some(last) if !matches!(last.event, Event::Input(_)) => last.to = Target::Pass,
            _ => {
                let step = self.states.last().map_or(0, |state| state.step);
                self.add(step, completed(vec![leaf(Event::Silence, Target::Pass)]));
            }
        }
    }
}

fn onward(event: Event, labels: Vec<Label>) -> Transition {
    Transition { event, mock: false, labels, to: Target::Next }
}

fn leaf(event: Event, to: Target) -> Transition {
    Transition { event, mock: false, labels: Vec::new(), to }
}

fn awaiting(expected: Option<Transition>) -> Vec<Transition> {
    expected.map(|expected| completed(vec![expected])).unwrap_or_default()
}

fn completed(mut transitions: Vec<Transition>) -> Vec<Transition> {
    for (event, to) in [(Event::OtherOutput, Target::Inconclusive), (Event::Silence, Target::Fail)]
    {
        if transitions.iter().all(|transition| transition.event != event) {
            transitions.push(leaf(event, to));
        }
    }
    transitions
}

fn judging(flaw: &[&Fact], decisive: &Fact, labels: &[Label]) -> Vec<Transition> {
    if matches!(decisive, Fact::NoAnswer(_)) {
        return vec![leaf(Event::Silence, Target::Fail), leaf(Event::OtherOutput, Target::Pass)];
    }
    let shown = Transition { to: Target::Fail, ..onward(output(flaw), answer_labels(labels)) };
    let repaired = match decisive {
        Fact::Not(fact) => output(&[fact]),
        _ => Event::Output(format!("not ({})", clause(decisive))),
    };
    let mut transitions = completed(vec![shown, leaf(repaired, Target::Pass)]);
    // One fact and its negation leave no other answer.
    transitions.retain(|transition| flaw.len() > 1 || transition.event != Event::OtherOutput);
    transitions
}

/// None for a step to which the service says nothing.
fn expectation(step: &Step, facts: &[&Fact]) -> Option<Transition> {
    let event = match step.action {
        Action::Wait { .. } | Action::Reset {} => return None,
        _ if !facts.is_empty() => output(facts),
        Action::Request(_) => Event::OtherOutput,
        Action::Login {} => Event::Output("logged in".into()),
        Action::Logout {} => Event::Output("logged out".into()),
    };
    Some(onward(event, answer_labels(&step.labels)))
}

fn shows_in_answer(label: &Label) -> bool {
    matches!(label, Label::TokenCreation | Label::Crash)
}

fn answer_labels(labels: &[Label]) -> Vec<Label> {
    labels.iter().filter(|label| shows_in_answer(label)).cloned().collect()
}

fn output(facts: &[&Fact]) -> Event {
    if facts.iter().any(|fact| matches!(fact, Fact::NoAnswer(_))) {
        return Event::Silence;
    }
    Event::Output(facts.iter().map(|fact| clause(fact)).collect::<Vec<_>>().join(", "))
}

/// A status stands for itself.
fn clause(fact: &Fact) -> String {
    let clause = fact.to_string();
    clause.strip_prefix("the status is ").unwrap_or(&clause).to_owned()
}

fn input(step: &Step) -> String {
    let action = match &step.action {
        Action::Request(request) => format!("{} {}", request.method, request.path),
        Action::Login {} => "log in".into(),
        Action::Logout {} => "log out".into(),
        Action::Wait { milliseconds } => return format!("wait {milliseconds} ms"),
        Action::Reset {} => return "reset".into(),
    };
    if step.user.is_some() { format!("{action} as {}", actor(step)) } else { action }
}

/// Who sends a step and how, such as `alice, with stale credentials`.
pub fn actor(step: &Step) -> String {
    let channel = match step.channel {
        Channel::Usual => "",
        Channel::Plain => ", over plain HTTP",
        Channel::WeakCiphers => ", offering only weak ciphers",
        Channel::ExpiredCertificate => ", with an expired client certificate",
        Channel::NoCertificate => ", without a client certificate",
    };
    sender(step) + channel
}

fn sender(step: &Step) -> String {
    let Some(user) = &step.user else { return "anonymous".into() };
    let how = match &step.credentials {
        Credentials::Intact => return user.clone(),
        Credentials::Dropped => "without credentials".into(),
        Credentials::Stale => "with stale credentials".into(),
        Credentials::Forged(Forgery::Signature) => "with an altered token".into(),
        Credentials::Forged(Forgery::Unsigned) => "with an unsigned token".into(),
        Credentials::Forged(Forgery::Claim { name, value }) => {
            format!("with the token's {name} set to {value}")
        }
        Credentials::Forged(Forgery::Signed { .. }) => {
            "with a token signed by a guessed key".into()
        }
        Credentials::BeforeLogin => "with the cookies from before the login".into(),
        Credentials::CrossSite => "from another site".into(),
        Credentials::Kept(name) => format!("with the credentials kept as {name}"),
        Credentials::Cookie { name, value } => format!("with the cookie {name} set to {value}"),
    };
    format!("{user}, {how}")
}

/// What a stub does when it is called, such as `200 after 900 ms`.
pub fn reply(stub: &Stub) -> String {
    match stub.fault {
        None => stub.reply.status.to_string(),
        Some(Fault::Slow { milliseconds }) => {
            format!("{} after {milliseconds} ms", stub.reply.status)
        }
        Some(Fault::Refused) => "a refused connection".into(),
        Some(Fault::Unresolved) => "an unknown host".into(),
        Some(Fault::Reset) => "a reset connection".into(),
        Some(Fault::Malformed) => "bytes that are not HTTP".into(),
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(text) => write!(f, "?{text}"),
            Self::Output(text) => write!(f, "!{text}"),
            Self::OtherOutput => f.write_str("!*"),
            Self::Silence => f.write_str("θ"),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn lines(tree: &Tree) -> Vec<String> {
        let transition = |own: &Transition| {
            let labels = own.labels.iter().map(|label| format!(" [{label:?}]"));
            let mock = if own.mock { " [Mock]" } else { "" };
            let to = if own.to == Target::Next { String::new() } else { format!(" {:?}", own.to) };
            format!("{}{mock}{}{to}", own.event, labels.collect::<String>())
        };
        let state = |own: &State| own.transitions.iter().map(transition).collect::<Vec<_>>();
        tree.states.iter().map(|own| state(own).join(" | ")).collect()
    }

    fn get(path: &str) -> Step {
        Step::send(crate::Request::new("GET", path), None)
    }

    fn finding(steps: Vec<Step>, verdict: Value) -> Finding {
        let finding = json!({
            "id": "", "check": "", "title": "", "severity": "high", "cwe": [], "operation": "", "engine": "",
            "detail": "", "why": "", "fix": "", "timeout": 1, "verdict": verdict,
            "runs": [{"role": "follow-up", "scenario": Scenario::of(steps), "evidence": [{"status": 201}]}],
        });
        serde_json::from_value(finding).unwrap()
    }

    #[test]
    fn a_scenario_is_completed_wherever_it_awaits_an_output() {
        let stub = json!({"upstream": "risk", "method": "GET", "path": "/r", "calls": 2, "fault": "reset"});
        let step = Step {
            user: Some("alice".into()),
            labels: vec![Label::Token, Label::Crash],
            stubs: vec![serde_json::from_value(stub).unwrap()],
            expect: vec![Fact::status(500)],
            ..get("/a")
        };
        assert_eq!(
            lines(&Tree::of_scenario(&Scenario::of(vec![get("/free"), step]))),
            [
                "?GET /free",
                "!* | θ Fail",
                "?GET /a as alice [Token]",
                "!GET /r to risk ×2 [Mock] | !* Inconclusive | θ Fail",
                "?a reset connection from risk [Mock]",
                "!500 [Crash] Pass | !* Inconclusive | θ Fail",
            ]
        );
    }

    #[test]
    fn no_input_leads_to_a_verdict() {
        let tree = Tree::of_scenario(&Scenario::of(vec![Step::new(Action::Reset {})]));
        assert_eq!(lines(&tree), ["?reset", "θ Pass | !* Inconclusive"]);
    }

    #[test]
    fn a_finding_fails_on_its_flaw_and_passes_without_it() {
        let steps = vec![get("/a"), get("/b"), Step { together: true, ..get("/c") }, get("/later")];
        let verdict = json!([
            {"run": 0, "step": 1, "status": {"min": 200, "max": 299}},
            {"run": 0, "step": 1, "body_contains": "x"},
        ]);
        assert_eq!(
            lines(&Tree::of_finding(&finding(steps, verdict)).unwrap())[1..],
            [
                "!201 | !* Inconclusive | θ Fail",
                "?GET /b",
                "?GET /c",
                "!* | θ Fail",
                "!2xx, the body contains \"x\" Fail | !not (the body contains \"x\") Pass \
                 | !* Inconclusive | θ Fail",
            ]
        );
        let hang = |step| {
            finding(vec![get("/a")], json!([{"run": 0, "step": step, "no_answer": "timeout"}]))
        };
        assert_eq!(lines(&Tree::of_finding(&hang(0)).unwrap())[1], "θ Fail | !* Pass");
        assert_eq!(Tree::of_finding(&hang(usize::MAX)), None);
    }
}
