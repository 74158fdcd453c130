//! A finding's runs as a reader needs them: requests and answers as text, and what each step proves.

use serde::Serialize;
use shakedown_model::{
    Action, Binding, Content, Credentials, Exchange, Extract, Fact, Finding, Request, Role, Source,
    Step, text, wire,
};

use crate::wording::{counted, line};

const LINE_LENGTH: usize = 2000;
const MAX_HEADERS: usize = 40;

#[derive(Serialize)]
pub struct ShownRun {
    role: Role,
    steps: Vec<ShownStep>,
    /// The step that the verdict turns on.
    focus: usize,
    decisive: bool,
}

#[derive(Serialize)]
struct ShownStep {
    label: String,
    actor: String,
    status: Option<u16>,
    problem: Option<String>,
    /// Where its values come from.
    notes: Vec<String>,
    /// What the verdict asserts of it.
    facts: Vec<String>,
    /// Text that the verdict looks for in its answer.
    needles: Vec<String>,
    request: Option<Message>,
    response: Option<Message>,
}

#[derive(Serialize)]
struct Message {
    head: Vec<String>,
    body: String,
    cut: bool,
}

pub fn runs(finding: &Finding, body_limit: usize) -> Vec<ShownRun> {
    let runs = finding.runs.iter().enumerate().map(|(run_index, run)| {
        let assertions = || finding.verdict.iter().filter(|assertion| assertion.run == run_index);
        let steps = run.scenario.steps.iter().enumerate().map(|(index, step)| {
            let facts = assertions().filter(|assertion| assertion.step == index);
            let facts: Vec<_> = facts.map(|assertion| &assertion.fact).collect();
            shown_step(step, run.evidence.get(index), &facts, body_limit)
        });
        let last = run.scenario.steps.len().saturating_sub(1);
        ShownRun {
            role: run.role,
            steps: steps.collect(),
            focus: assertions().next_back().map_or(last, |assertion| assertion.step.min(last)),
            decisive: finding.decisive().is_some_and(|assertion| assertion.run == run_index),
        }
    });
    runs.collect()
}

fn shown_step(step: &Step, seen: Option<&Exchange>, facts: &[&Fact], limit: usize) -> ShownStep {
    let sent = seen.and_then(|exchange| exchange.request.as_ref());
    let needles = facts.iter().filter_map(|fact| match fact {
        Fact::BodyContains(needle) if !needle.is_empty() => Some(needle.clone()),
        _ => None,
    });
    let needles: Vec<_> = needles.collect();
    let together = step.together.then(|| "sent at the same moment as the step before".to_owned());
    ShownStep {
        label: match &step.action {
            Action::Request(request) => line(&request_line(sent.unwrap_or(request)), 200),
            Action::Login {} => "Log in".into(),
            Action::Logout {} => "Log out".into(),
            Action::Wait { milliseconds } => format!("Wait {milliseconds} ms"),
            Action::Reset {} => "Reset the app".into(),
        },
        actor: match (&step.user, &step.credentials) {
            (None, _) => "anonymous".into(),
            (Some(user), Credentials::Intact) => user.clone(),
            (Some(user), Credentials::Dropped) => format!("{user}, without credentials"),
            (Some(user), Credentials::Stale) => format!("{user}, with stale credentials"),
            (Some(user), Credentials::Forged(_)) => format!("{user}, with forged credentials"),
            (Some(user), Credentials::Cookie { name, .. }) => {
                format!("{user}, with another value in the cookie {name}")
            }
        },
        status: seen.and_then(|exchange| exchange.status),
        problem: seen.and_then(|exchange| exchange.problem.clone()),
        notes: step.bindings.iter().filter_map(origin).chain(together).collect(),
        facts: facts.iter().map(ToString::to_string).collect(),
        request: sent.or(step.request()).map(|request| request_message(request, limit)),
        response: seen.and_then(|exchange| response_message(exchange, &needles, limit)),
        needles,
    }
}

fn origin(binding: &Binding) -> Option<String> {
    let number = binding.from.step().unwrap_or(0).saturating_add(1);
    let source = match &binding.from {
        Source::Answer { take: Extract::Json(at), .. } => format!("{at} in answer {number}"),
        Source::Answer { take: Extract::Header(name), .. } => format!("{name} of answer {number}"),
        Source::Answer { take: Extract::LocationId, .. } => {
            format!("the id in the Location of answer {number}")
        }
        Source::Answer { take: Extract::Text, .. } => format!("the text of answer {number}"),
        Source::Answer { take: Extract::HtmlField(name) | Extract::Cookie(name), .. } => {
            format!("{name} of answer {number}")
        }
        Source::Answer { take: Extract::Between { .. }, .. } => format!("text of answer {number}"),
        Source::Callback => "a URL on Shakedown's listener".into(),
        Source::Sent { slot, .. } => format!("{slot} of step {number}"),
        Source::Password { user } => format!("the password of {user}"),
        Source::Fresh(_) => return None,
    };
    Some(format!("{} is {source}", binding.into))
}

fn request_line(request: &Request) -> String {
    let base = request.base.as_deref().unwrap_or_default();
    format!("{} {base}{}", request.method, wire::target(request))
}

fn request_message(request: &Request, limit: usize) -> Message {
    let mut head = vec![request_line(request)];
    let headers = request.headers.iter();
    head.extend(headers.map(|own| format!("{}: {}", own.name, wire::header_value(&own.value))));
    if !request.cookies.is_empty() {
        head.push(format!("Cookie: {}", wire::cookies(&request.cookies)));
    }
    let body = request.body.as_ref().map(|body| {
        let (media_type, bytes) = wire::body(body);
        head.push(format!("Content-Type: {media_type}"));
        match body.content {
            Content::Binary(_) => format!("({} of binary data)", counted(bytes.len(), "byte")),
            _ => String::from_utf8_lossy(&bytes).into_owned(),
        }
    });
    message(&head, &body.unwrap_or_default(), &[], limit)
}

fn response_message(exchange: &Exchange, needles: &[String], limit: usize) -> Option<Message> {
    let mut head = vec![format!("HTTP {}", exchange.status?)];
    head.extend(exchange.headers.iter().map(|own| format!("{}: {}", own.name, own.value)));
    let message = message(&head, &exchange.body, needles, limit);
    Some(Message { cut: message.cut || exchange.truncated, ..message })
}

fn message(head: &[String], body: &str, needles: &[String], limit: usize) -> Message {
    // A body that is too long is shown from a little before the text that proves the flaw.
    let first = needles.iter().filter_map(|needle| body.find(needle)).min();
    let start = first.filter(|at| *at > limit / 2 && body.len() > limit);
    let start = start.map_or(0, |at| body.floor_char_boundary(at - limit / 2));
    let rest = body.get(start..).unwrap_or(body);
    let shown = text::clip(rest, limit);
    Message {
        head: head.iter().take(MAX_HEADERS).map(|own| line(own, LINE_LENGTH)).collect(),
        cut: start > 0 || shown != rest || head.len() > MAX_HEADERS,
        body: format!("{}{}", if start > 0 { "…" } else { "" }, shown.replace("\r\n", "\n")),
    }
}
