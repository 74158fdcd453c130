//! What the database adds to a symptom: the rows that it needs, and a statement that took a request's text for SQL.

use shakedown_model::statement::Statement;
use shakedown_model::text::{clip, inert};
use shakedown_model::{Content, Fact, Row, Step, StepTrace, pointer};

use crate::probe::Spot;
use crate::probe::sql::INNER_CONDITION;
use crate::{Check, Symptom};

const SPOILT: &str = ", on a row that breaks its entity";
/// So many characters of a statement are shown before the injected condition.
const LEAD: usize = 200;

/// The statement in which the probe's condition stands as code.
pub fn injected(step: &StepTrace) -> Option<&Statement> {
    let mut statements = step.sensed.iter().flat_map(|own| &own.statements);
    statements.find(|own| own.text.contains(INNER_CONDITION) && own.executes(INNER_CONDITION))
}

/// The cause, the detail and the fact of an injection by this step's own request, or by one of its stubs.
pub fn injection(planned: &Step, step: &StepTrace) -> Option<(String, String, Fact)> {
    let request = injected(step).and(step.request.as_ref())?;
    let holds = |slot: &_| {
        request.get(slot).is_some_and(|own| pointer::plain(&own).contains(INNER_CONDITION))
    };
    let in_reply = || {
        let mut found = None;
        for (stub, own) in planned.stubs.iter().enumerate() {
            let Some(Content::Json(root)) = own.reply.body.as_ref().map(|body| &body.content)
            else {
                continue;
            };
            pointer::walk(root, &mut |at, value| {
                if value.as_str().is_some_and(|text| text.contains(INNER_CONDITION)) {
                    found = Some(Spot::Reply { stub, at: at.into() });
                }
            });
        }
        found
    };
    let slot = request.slots().into_iter().rfind(holds).map(Spot::Request).or_else(in_reply)?;
    let detail =
        format!("runs its {slot} as SQL: a condition in that value became part of a statement");
    Some((slot.to_string(), detail, Fact::Executes(INNER_CONDITION.into())))
}

pub fn excerpt(statement: &Statement) -> String {
    let text = Vec::from_iter(statement.text.split_whitespace()).join(" ");
    let before = text.split(INNER_CONDITION).next().unwrap_or_default().chars().count();
    let shown = String::from_iter(text.chars().skip(before.saturating_sub(LEAD)));
    format!("{}{}", if before > LEAD { "…" } else { "" }, inert(&clip(&shown, 2 * LEAD)))
}

/// The app need not answer by its document for values that it never stored, and a row that is broken on purpose
/// proves only a crash, which is one of its own.
pub fn qualify(symptoms: &mut Vec<Symptom>, rows: &[Row]) {
    if rows.iter().any(|row| row.breaks.is_some()) {
        symptoms.retain(|own| own.check == Check::ServerError);
        symptoms.iter_mut().for_each(|own| own.cause += SPOILT);
    } else if !rows.is_empty() {
        symptoms.retain(|own| own.check != Check::ResponseSchema);
    }
}

/// For a crash on a broken row, the cause that the same crash would have without it.
pub fn with_sound_rows(cause: &str) -> Option<&str> {
    cause.strip_suffix(SPOILT)
}

/// A sentence for a finding's detail.
pub fn needed(rows: &[Row]) -> Option<String> {
    if let Some(broken) = rows.iter().find_map(|row| row.breaks.as_ref()) {
        return Some(format!(" It needs a row that the app itself would not write: {broken}."));
    }
    let mut tables = Vec::from_iter(rows.iter().map(|row| row.table.as_str()));
    tables.dedup();
    let count = if rows.len() == 1 { "a row".to_owned() } else { format!("{} rows", rows.len()) };
    (!rows.is_empty()).then(|| format!(" It needs {count} in {}.", tables.join(" and ")))
}
