//! A finding's runs as a reader needs them: requests and answers as text, and what each step proves.

use serde::Serialize;
use shakedown_model::{
    Action, Binding, Body, Content, Exchange, Extract, Fact, Fault, Finding, Param, Request, Role,
    Source, Step, UpstreamCall, iots, text, wire,
};

use crate::wording::{counted, line};

const LINE_LENGTH: usize = 2000;
const MAX_HEADERS: usize = 40;
/// Of the stubs of a step, and of its calls.
const MAX_MOCKED: usize = 12;

#[derive(Serialize)]
pub struct ShownRun {
    role: Role,
    /// What is inserted before the steps.
    rows: Vec<String>,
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
    mocked: Vec<Mocked>,
}

/// A stub with the calls that it answered, or a call that had no stub.
#[derive(Serialize)]
struct Mocked {
    label: String,
    outcome: String,
    /// The first call.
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
            rows: run.scenario.rows.iter().map(ToString::to_string).collect(),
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
        actor: line(&iots::actor(step), 200),
        status: seen.and_then(|exchange| exchange.status),
        problem: seen.and_then(|exchange| exchange.problem.clone()),
        notes: step.bindings.iter().filter_map(origin).chain(together).collect(),
        facts: facts.iter().map(ToString::to_string).collect(),
        request: sent.or(step.request()).map(|request| request_message(request, limit)),
        response: seen.and_then(|exchange| response_message(exchange, &needles, limit)),
        needles,
        mocked: mocked(step, seen.map(|exchange| exchange.calls.as_slice()), limit),
    }
}

/// `calls` is none for a step without evidence.
fn mocked(step: &Step, calls: Option<&[UpstreamCall]>, limit: usize) -> Vec<Mocked> {
    let limit = limit / step.stubs.len().clamp(1, MAX_MOCKED);
    let answered_by = |stub| calls.into_iter().flatten().filter(move |call| call.stub == stub);
    let stubs = step.stubs.iter().enumerate().take(MAX_MOCKED).map(|(index, stub)| {
        let is_countable = calls.is_some() && !stub.fault.is_some_and(Fault::is_down);
        let count = counted(answered_by(Some(index)).count(), "call");
        let count = if is_countable { format!(", {count}") } else { String::new() };
        let answers = matches!(stub.fault, None | Some(Fault::Slow { .. }));
        Mocked {
            label: line(&format!("{} {} to {}", stub.method, stub.path, stub.upstream), 200),
            outcome: format!("stub {} gives {}{count}", index + 1, iots::reply(stub)),
            request: answered_by(Some(index))
                .next()
                .map(|call| request_message(&call.request, limit)),
            response: answers.then(|| {
                let head = vec![format!("HTTP {}", stub.reply.status)];
                sent_message(head, &stub.reply.headers, stub.reply.body.as_ref(), limit)
            }),
        }
    });
    let unmatched = answered_by(None).take(MAX_MOCKED).map(|call| Mocked {
        label: line(&format!("{} to {}", request_line(&call.request), call.upstream), 200),
        outcome: "no stub matched".into(),
        request: Some(request_message(&call.request, limit)),
        response: None,
    });
    stubs.chain(unmatched).collect()
}

fn origin(binding: &Binding) -> Option<String> {
    let number = binding.from.step().unwrap_or(0).saturating_add(1);
    let source = match &binding.from {
        Source::Answer { take: Extract::Json(at), .. } => format!("{at} in answer {number}"),
        Source::Answer { take: Extract::Header(name), .. } => format!("{name} of answer {number}"),
        Source::Answer { take: Extract::LocationId | Extract::LocationSegment(_), .. } => {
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
    let verb = if binding.prefix.is_empty() && binding.suffix.is_empty() { "is" } else { "holds" };
    Some(format!("{} {verb} {source}", binding.into))
}

fn request_line(request: &Request) -> String {
    let base = request.base.as_deref().unwrap_or_default();
    format!("{} {base}{}", request.method, wire::target(request))
}

fn request_message(request: &Request, limit: usize) -> Message {
    let mut headers = request.headers.clone();
    if !request.cookies.is_empty() {
        headers.push(Param::new("Cookie", wire::cookies(&request.cookies)));
    }
    sent_message(vec![request_line(request)], &headers, request.body.as_ref(), limit)
}

fn sent_message(
    mut head: Vec<String>,
    headers: &[Param],
    body: Option<&Body>,
    limit: usize,
) -> Message {
    head.extend(
        headers.iter().map(|own| format!("{}: {}", own.name, wire::header_value(&own.value))),
    );
    let body = body.map(|body| {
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
