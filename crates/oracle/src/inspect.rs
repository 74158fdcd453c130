//! Reads a trace for symptoms. A symptom accuses nobody yet: the lab must confirm it.

use std::rc::Rc;

use serde_json::Value;
use shakedown_model::api::StatusRange;
use shakedown_model::finding::finding_id;
use shakedown_model::media::{self, Kind};
use shakedown_model::text::{clip, words};
use shakedown_model::{
    Api, Content, Fact, Failure, Operation, Outcome, Request, Response, Scenario, Slot, Trace,
    pointer, wire,
};

use crate::catalogue::{Check, Checks};
use crate::contract::Contract;
use crate::{signature, stack_trace};

const MALFORMED: &str = ", on malformed JSON";

#[derive(Clone, Debug)]
pub struct Symptom {
    pub check: Check,
    pub step: usize,
    pub operation: String,
    pub cause: String,
    /// A sentence that the operation's name starts, such as "answers 500".
    pub detail: String,
    /// What must hold of earlier steps.
    pub given: Vec<(usize, Fact)>,
    /// What is wrong with the step's answer.
    pub fact: Fact,
}

impl Symptom {
    /// Whether it is a crash on a body that is not even JSON.
    pub fn is_of_parser(&self) -> bool {
        self.cause.ends_with(MALFORMED)
    }

    /// More causes than this of its check in its operation are one problem, seen through noise. What the agent
    /// tells apart is no noise.
    pub(crate) fn most_causes(&self) -> usize {
        if self.cause.contains(signature::THROWN_IN) { 40 } else { 8 }
    }

    pub fn id(&self) -> String {
        finding_id(self.check.name(), &self.operation, &self.cause)
    }
}

/// An engine's word that a step's request breaks the document in one place, on purpose.
#[derive(Clone, Debug)]
pub struct Invalid {
    /// The parameter or top-level field, such as `query parameter limit`.
    pub parameter: String,
    /// Where the request holds or lacks the value, if one slot does.
    pub slot: Option<Slot>,
    /// Such as "body field /price is -1, below the minimum 0".
    pub description: String,
}

pub struct Inspector {
    pub(crate) contract: Contract,
    checks: Checks,
}

/// One step under inspection, and the symptoms that it has shown.
struct Case<'a> {
    trace: &'a Trace,
    index: usize,
    name: &'a str,
    request: &'a Request,
    symptoms: Vec<Symptom>,
}

impl Case<'_> {
    fn note(
        &mut self,
        check: Check,
        cause: impl Into<String>,
        detail: impl Into<String>,
        fact: Fact,
    ) -> &mut Symptom {
        let (step, operation) = (self.index, self.name.to_owned());
        self.symptoms.push_mut(Symptom {
            check,
            step,
            operation,
            cause: cause.into(),
            detail: detail.into(),
            given: Vec::new(),
            fact,
        })
    }
}

impl Inspector {
    /// The checks that hold an app to its document, which an inferred one cannot do.
    pub const OF_CONTRACT: [Check; 4] = [
        Check::ResponseSchema,
        Check::InvalidInputAccepted,
        Check::UndocumentedStatus,
        Check::UndocumentedMediaType,
    ];

    pub fn new(api: Rc<Api>, mut checks: Checks) -> Self {
        if api.inferred {
            checks.switch(&Self::OF_CONTRACT, &[]);
        }
        Self { contract: Contract::new(api), checks }
    }

    /// The symptoms of one step.
    pub fn inspect(
        &self,
        scenario: &Scenario,
        trace: &Trace,
        index: usize,
        invalid: Option<&Invalid>,
    ) -> Vec<Symptom> {
        let (Some(step), Some(ran)) = (scenario.steps.get(index), trace.steps.get(index)) else {
            return Vec::new();
        };
        let (Some(name), Some(request)) = (&step.operation, &ran.request) else {
            return Vec::new();
        };
        let mut case = Case { trace, index, name, request, symptoms: Vec::new() };
        match &ran.outcome {
            Outcome::Failed(failure) => no_answer(&mut case, *failure),
            Outcome::Answered(response) => {
                let documented = self.contract.operation(step);
                // That is the right answer to an upstream's failure.
                if step.stubs.is_empty() || !matches!(response.status, 502..=504) {
                    server_error(&mut case, response, documented.map(|(_, operation)| operation));
                }
                leaked_trace(&mut case, response);
                deleted_resource(&mut case, response);
                if let Some((operation_index, operation)) =
                    documented.filter(|_| reached_operation(request, response))
                {
                    self.broken_contract(&mut case, response, operation_index, operation);
                    if let Some(invalid) = invalid.filter(|_| response.is_success()) {
                        let detail =
                            format!("answers {} although {}", response.status, invalid.description);
                        case.note(
                            Check::InvalidInputAccepted,
                            &invalid.parameter,
                            detail,
                            Fact::SUCCESS,
                        );
                    }
                }
            }
            Outcome::Skipped(_) | Outcome::Done => {}
        }
        crate::rows::injection(step, ran).into_iter().for_each(|(cause, detail, fact)| {
            case.note(Check::SqlInjection, cause, detail, fact);
        });
        crate::replies::chosen_host(ran).into_iter().for_each(|(cause, detail, fact)| {
            case.note(Check::ChosenHost, cause, detail, fact);
        });
        crate::replies::qualify(&mut case.symptoms, step, ran);
        crate::rows::qualify(&mut case.symptoms, &scenario.rows);
        case.symptoms.retain(|symptom| self.checks.has(symptom.check));
        case.symptoms
    }

    fn broken_contract(
        &self,
        case: &mut Case<'_>,
        response: &Response,
        index: usize,
        operation: &Operation,
    ) {
        let status = response.status;
        let Some(spec) = operation.response(status) else {
            if !operation.responses.is_empty() && !was_asked_for(case.request, status) {
                let detail = format!("answers {status}, which its document does not list");
                case.note(
                    Check::UndocumentedStatus,
                    status.to_string(),
                    detail,
                    Fact::status(status),
                );
            }
            return;
        };
        let bodiless = case.request.method == "HEAD"
            || matches!(status, 204 | 205 | 304)
            || response.body.is_empty();
        let Some(media_type) =
            response.media_type().filter(|_| !bodiless && !spec.content.is_empty())
        else {
            return;
        };
        let given = vec![(case.index, Fact::status(status))];
        let Some(media) = spec.media(&media_type) else {
            let listed: Vec<&str> =
                spec.content.iter().map(|media| media.media_type.as_str()).collect();
            let detail = format!(
                "answers {status} as {media_type}, but its document lists {}",
                listed.join(", ")
            );
            let cause = format!("{status} {media_type}");
            case.note(Check::UndocumentedMediaType, cause, detail, Fact::MediaType(media_type))
                .given = given;
            return;
        };
        if media::kind(&media_type) != Kind::Json
            || response.truncated
            || !self.checks.has(Check::ResponseSchema)
        {
            return;
        }
        if response.json().is_none() && !is_json_stream(response) {
            let detail = format!("answers {status} as {media_type} with a body that is not JSON");
            case.note(
                Check::ResponseSchema,
                format!("{status} not JSON"),
                detail,
                Fact::NotJson {},
            )
            .given = given;
        } else if let Some(breaches) = self.contract.breaches(index, response, media) {
            for breach in breaches.iter() {
                let detail = format!(
                    "answers {status} with a body that its schema does not allow: {}",
                    breach.message
                );
                let cause = format!("{status} {}", breach.cause);
                case.note(Check::ResponseSchema, cause, detail, breach.fact.clone()).given =
                    given.clone();
            }
        }
    }
}

/// JSON that we cannot hold as one value: several in a row, or one nested past the parser's limit.
fn is_json_stream(response: &Response) -> bool {
    let text = response.text();
    let error =
        serde_json::Deserializer::from_str(&text).into_iter::<Value>().find_map(Result::err);
    error.is_none_or(|error| {
        ["recursion limit", "out of range", "hex escape"]
            .iter()
            .any(|limit| error.to_string().contains(limit))
    })
}

/// False where the answer is probably the router's or the server's, which the operation's document does not bind.
fn reached_operation(request: &Request, response: &Response) -> bool {
    let odd = |value: &str| {
        value.contains(|c: char| c.is_control() || "/\\;%".contains(c))
            || value.trim_matches(['.', ' ']).is_empty()
    };
    let misrouted = request.path_params.iter().any(|param| !param.encoded && odd(&param.value));
    response.status < 500 && !matches!(response.status, 408 | 413 | 414 | 429 | 431) && !misrouted
}

/// The numbers in parameters that are named like a status, as on an endpoint that exists to return any status.
fn chosen_statuses(request: &Request) -> impl Iterator<Item = &str> {
    let names_status = |name: &str| {
        words(name).iter().any(|word| word.starts_with("status") || word.starts_with("code"))
    };
    let params = request
        .path_params
        .iter()
        .chain(&request.query)
        .filter(move |param| names_status(&param.name));
    params.flat_map(|param| param.value.split(','))
}

fn was_asked_for(request: &Request, status: u16) -> bool {
    chosen_statuses(request).any(|chosen| chosen.parse() == Ok(status))
}

fn server_error(case: &mut Case<'_>, response: &Response, operation: Option<&Operation>) {
    let status = response.status;
    if !(500..600).contains(&status) || was_asked_for(case.request, status) {
        return;
    }
    let spec = operation.and_then(|operation| operation.response(status));
    let documented = spec.is_some_and(|spec| spec.status == StatusRange::Exact(status));
    let deliberate = match status {
        501 => documented || operation.is_none(),
        502..=504 => {
            documented || response.header("retry-after").is_some() || response.json().is_some()
        }
        _ => false,
    };
    if !deliberate {
        let sensed = case.trace.steps[case.index].sensed.as_ref();
        let thrown = sensed.and_then(|sensed| sensed.thrown.as_ref());
        let mut cause = match thrown {
            Some(thrown) => signature::of_thrown(status, thrown),
            None => signature::signature(response, Some(case.request)),
        };
        let mut detail = format!("answers {status}");
        // Such a crash is the parser's, and with a generic answer it would hide every crash of the operation's own code.
        if let Some(defect) = json_defect(case.request).filter(|_| thrown.is_none()) {
            cause += MALFORMED;
            detail += &format!(" when the body is malformed JSON ({defect})");
        }
        case.note(Check::ServerError, cause, detail, Fact::Status { min: 500, max: 599 });
    }
}

/// Why a strict parser would refuse a body that is sent as JSON.
fn json_defect(request: &Request) -> Option<String> {
    let body = request.body.as_ref().filter(|body| media::kind(&body.media_type) == Kind::Json)?;
    let bytes = match &body.content {
        Content::Text(text) if !text.is_empty() => text.as_bytes(),
        Content::Binary(bytes) => bytes,
        _ => return None,
    };
    let error = serde_json::from_slice::<Value>(bytes).err()?.to_string();
    let defect = match error.split(" at line").next().unwrap_or_default() {
        "number out of range" => "a number too large for a float",
        "recursion limit exceeded" => "nested very deeply",
        "expected value" => "a bare word such as NaN",
        other if other.contains("escape") => "half of a surrogate pair",
        other if other.contains("unicode") => "not UTF-8",
        other if other.starts_with("EOF") => "cut short",
        other => other,
    };
    Some(defect.to_owned())
}

fn no_answer(case: &mut Case<'_>, failure: Failure) {
    let (check, detail) = match failure {
        Failure::Timeout if !asks_to_wait(case.request) => {
            (Check::Hang, "gives no answer within the time limit")
        }
        // A status that the request chose need not be one that HTTP has.
        Failure::Dropped
            if !is_oversized(case.request)
                && chosen_statuses(case.request)
                    .all(|status| matches!(status.parse::<i64>(), Ok(200..600) | Err(_))) =>
        {
            (Check::DroppedConnection, "drops the connection")
        }
        Failure::Died => (Check::AppDied, "takes the app down"),
        _ => return,
    };
    case.note(check, "", detail, Fact::NoAnswer(failure));
}

/// Whether a parameter or path of this name tells the app to take its time.
pub fn means_waiting(name: &str) -> bool {
    const WAITING: [&str; 12] = [
        "delay",
        "sleep",
        "wait",
        "timeout",
        "duration",
        "poll",
        "longpoll",
        "watch",
        "follow",
        "stream",
        "sse",
        "subscribe",
    ];
    words(name).iter().any(|word| WAITING.contains(&word.as_str()))
}

fn asks_to_wait(request: &Request) -> bool {
    means_waiting(&request.path) || request.query.iter().any(|param| means_waiting(&param.name))
}

/// Servers may hang up on a head or body past their limits instead of answering.
fn is_oversized(request: &Request) -> bool {
    let fields = request.headers.iter().chain(&request.cookies).map(|param| param.value.len());
    let body = request.body.as_ref().map_or(0, |body| wire::body(body).1.len());
    wire::target(request).len() + fields.sum::<usize>() > 4000 || body > 60_000
}

fn leaked_trace(case: &mut Case<'_>, response: &Response) {
    // A successful JSON answer may hold a trace as its data, as that of a log service does.
    if response.status < 400 && response.media_type().as_deref() != Some("text/html") {
        return;
    }
    let text = response.text();
    let Some(leak) = stack_trace::find(&text) else { return };
    let echoes = |request: &Request| {
        request
            .slots()
            .iter()
            .filter_map(|slot| request.get(slot))
            .any(|value| pointer::plain(&value).contains(leak.marker))
    };
    if !case.trace.steps.iter().filter_map(|step| step.request.as_ref()).any(echoes) {
        let detail = format!(
            "answers {} with a {} stack trace (\"{}\")",
            response.status,
            leak.runtime,
            clip(leak.frame, 100)
        );
        case.note(
            Check::StackTrace,
            leak.runtime,
            detail,
            Fact::BodyContains(leak.marker.to_owned()),
        );
    }
}

fn deleted_resource(case: &mut Case<'_>, response: &Response) {
    let request = case.request;
    if request.method != "GET"
        || response.status != 200
        || response.body.is_empty()
        || !request.path.trim_end_matches('/').ends_with('}')
    {
        return;
    }
    let mut earlier = case.trace.steps[..case.index].iter().enumerate().rev();
    let last_write = earlier.find(|(_, step)| {
        step.succeeded() && step.request.as_ref().is_some_and(|sent| !sent.is_safe())
    });
    let Some((index, write)) = last_write else { return };
    let path = |request: &Request| wire::target(request).split('?').next().map(str::to_owned);
    // A query can narrow a DELETE, or make it a dry run.
    let deletes_it = |sent: &Request| {
        sent.method == "DELETE" && sent.query.is_empty() && path(sent) == path(request)
    };
    if write.status() != Some(202)
        && request.query.is_empty()
        && write.request.as_ref().is_some_and(deletes_it)
    {
        let detail = "still gives the resource after a DELETE on it succeeded";
        case.note(Check::DeletedResource, "", detail, Fact::SUCCESS).given =
            vec![(index, Fact::SUCCESS)];
    }
}

#[cfg(test)]
mod tests;
