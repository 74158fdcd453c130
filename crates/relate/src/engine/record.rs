//! What became of each relation, and what the user should hear of it.

use indexmap::IndexSet;
use shakedown_model::event::{RelationTally, Skipped, Warning};
use shakedown_model::text::clip;
use shakedown_model::{Event, Events};
use shakedown_oracle::Check;
use shakedown_runner::Runner;

use super::case::Ending;
use crate::catalogue::Entry;
use crate::sources::Admitted;

/// The most operations that a warning names.
const NAMED: usize = 5;

pub(super) struct Record<'a> {
    entry: &'a Entry,
    pub tally: RelationTally,
    /// Why it has judged nothing, in case that stays so.
    reason: Option<String>,
    has_warned: bool,
}

impl<'a> Record<'a> {
    pub fn new(entry: &'a Entry) -> Self {
        let tally = RelationTally {
            relation: entry.name().into(),
            check: entry.check.name().into(),
            ..RelationTally::default()
        };
        Self { entry, tally, reason: None, has_warned: false }
    }

    pub fn left_out(entry: &'a Entry, reason: String) -> Self {
        Self { reason: Some(reason), ..Self::new(entry) }
    }

    pub fn note(&mut self, ending: Ending, requests: u64, runner: &Runner, events: &Events) {
        let tally = &mut self.tally;
        tally.requests += requests;
        match ending {
            Ending::Pass => tally.pass += 1,
            Ending::Fail => tally.fail += 1,
            Ending::Cut => tally.untried += 1,
            Ending::Inapplicable(reason) => self.reason = self.reason.take().or(reason),
            Ending::Unproven => {
                tally.inconclusive += 1;
                self.reason = Some("what it suspected could not be confirmed".into());
            }
            Ending::Inconclusive(reason) => {
                tally.inconclusive += 1;
                self.reason = Some(reason);
            }
            Ending::Error(Warning { message, place }) => {
                tally.inconclusive += 1;
                let message = clip(&runner.redactor().text(&message), 300).into_owned();
                self.reason = Some(format!("it ended with an error: {message}"));
                if !std::mem::replace(&mut self.has_warned, true) {
                    let message =
                        format!("a case of {} is inconclusive: {message}", tally.relation);
                    events.send(Event::Warning(Warning { message, place }));
                }
            }
        }
        tally.cases = tally.pass + tally.fail + tally.inconclusive;
    }

    /// Why it judged nothing, if so.
    fn gap(&self) -> Option<&str> {
        (self.tally.pass + self.tally.fail == 0).then(|| match &self.reason {
            _ if self.tally.untried > 0 && self.tally.cases == 0 => "the run ended before its turn",
            Some(reason) => reason,
            None => "its precondition held for no source input",
        })
    }
}

/// Says which relations judged nothing, and why.
pub(super) fn explain_gaps(records: &[Record], runner: &Runner, events: &Events) {
    let untried = records.iter().fold(0u64, |sum, own| sum.saturating_add(own.tally.untried));
    if untried > 0 && !runner.is_lost() {
        events.warn(format!(
            "the run ended with {untried} cases of relations left; raise --budget or --max-requests"
        ));
    }
    // What the user can do something about comes first.
    let mut records = Vec::from_iter(records);
    records.sort_by_key(|own| own.gap().is_none_or(|reason| !reason.contains("needs")));
    for record in &records {
        let Some(reason) = record.gap() else { continue };
        // A check is skipped as a whole only if no other relation or engine has it.
        let check = record.entry.check;
        let is_only = matches!(check, Check::Defined { .. })
            && records.iter().filter(|own| own.entry.check == check).count() == 1;
        let name = if is_only { check.name() } else { record.entry.name() };
        let reason = clip(&runner.redactor().text(reason), 300).into_owned();
        events.send(Event::Skipped(Skipped { check: name.into(), reason }));
    }
}

pub(super) fn explain_admission(admitted: &Admitted, runner: &Runner, events: &Events) {
    if admitted.untried > 0 && !runner.is_lost() {
        let all = admitted.calls.len() + admitted.untried;
        events.warn(format!(
            "the relations leave out {} of {all} calls; raise --budget or --max-requests",
            admitted.untried
        ));
    }
    let broken: IndexSet<&str> = admitted.broken.iter().map(String::as_str).collect();
    if !broken.is_empty() {
        let mut names = Vec::from_iter(broken.iter().copied().take(NAMED)).join(", ");
        names.extend((broken.len() > NAMED).then(|| format!(" and {} more", broken.len() - NAMED)));
        let advice = if runner.has_reset() { "" } else { "; app.reset lets such calls repeat" };
        events.warn(
            runner.redactor().text(&format!(
                "calls of {names} no longer answer as in their source inputs{advice}"
            )),
        );
    }
}
