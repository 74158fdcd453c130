//! Phrases and numbers that several views share, so that they all say the same.

use std::time::SystemTime;

use chrono::{DateTime, SecondsFormat, Utc};
use indicatif::HumanCount;
use shakedown_model::coverage::{Gap, GapKind, Ratio, Totals};
use shakedown_model::database::Usage;
use shakedown_model::event::Status;
use shakedown_model::row::Engine;
use shakedown_model::stub::{Called, Service};
use shakedown_model::{Finding, Severity, text};

use crate::report::{Crawled, Entry, Imported, Judgement, Operation, Report, State};

/// Untrusted text as one printable line of bounded length.
pub fn line(text: &str, limit: usize) -> String {
    text::inert(&text::clip(text, limit)).into_owned()
}

/// `1 finding`, `1,200 findings`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

pub fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        0..10 => format!("{seconds:.1} s"),
        whole @ 10..120 => format!("{whole} s"),
        whole @ 120..7200 => format!("{} min {} s", whole / 60, whole % 60),
        whole => format!("{} h {} min", whole / 3600, whole % 3600 / 60),
    }
}

pub fn timestamp(time: SystemTime) -> String {
    DateTime::<Utc>::from(time).to_rfc3339_opts(SecondsFormat::Millis, true)
}

pub fn judgement(report: &Report) -> &'static str {
    match report.verdict {
        Some(Judgement::Passed) => "Passed",
        Some(Judgement::Failed) => "Failed",
        Some(Judgement::Incomplete) => "Incomplete",
        None if report.command == "record" => "Recorded",
        None => "Imported",
    }
}

/// The ground of the verdict, such as `2 new findings at or above medium`; without one, what was made.
pub fn ground(report: &Report) -> String {
    if report.verdict.is_none() {
        let from = imported(report).map(|imported| format!(" from {imported}"));
        return counted(report.scenarios.len(), "test case") + &from.unwrap_or_default();
    }
    let excused = report.baseline || report.count(|entry| entry.state != State::New) > 0;
    let noun = if excused { "new finding" } else { "finding" };
    let count = match report.failing {
        0 => format!("no {noun}s"),
        failing => counted(failing, noun),
    };
    format!("{count} at or above {}", report.fail_on)
}

/// What a reader must know before trusting the results.
pub fn caveat(report: &Report) -> Option<&'static str> {
    match report.status {
        Status::Complete if report.verdict.is_none() => None,
        Status::Complete if report.operators.iter().any(|tally| tally.mutants > 0) => None,
        Status::Complete if report.relations.iter().any(|tally| tally.cases > 0) => None,
        Status::Complete if report.operations.iter().any(|operation| operation.succeeded) => None,
        Status::Complete => Some("No operation succeeded, so little was tested."),
        Status::Running => Some("The run is still going."),
        Status::Interrupted => Some("The run was interrupted; these are the results so far."),
        Status::TargetLost => Some("The target stopped answering; these are the results so far."),
    }
}

/// `1 high, 2 medium; 1 known, 3 fixed`, or nothing if there is nothing to count.
pub fn counts(report: &Report) -> Option<String> {
    let list = |counts: &[(usize, &str)]| {
        let present = counts.iter().filter(|(count, _)| *count > 0);
        present.map(|(count, name)| format!("{count} {name}")).collect::<Vec<_>>().join(", ")
    };
    let severities = Severity::ALL
        .map(|severity| (report.count(|entry| entry.severity == severity), severity.name()));
    let states = [
        (report.count(|entry| entry.state == State::Known), "known"),
        (report.count(|entry| entry.state == State::Accepted), "accepted"),
        (report.fixed.len(), "fixed"),
        (report.not_tested.len(), "not tested"),
    ];
    let lists = [list(&severities), list(&states)];
    lists.into_iter().filter(|list| !list.is_empty()).reduce(|a, b| format!("{a}; {b}"))
}

/// `57 exchanges, 12 skipped`, if the run read recordings.
pub fn imported(report: &Report) -> Option<String> {
    let Imported { exchanges, skipped } = report.imported?;
    Some(format!("{}, {} skipped", counted(exchanges, "exchange"), HumanCount(skipped)))
}

/// Each visitor's number of pages, such as `anonymous 3, alice 14 (cut short)`, if the run crawled.
pub fn crawled(report: &Report) -> Option<String> {
    let counts = report.crawled.iter().map(|Crawled { user, states, complete }| {
        let name = line(user.as_deref().unwrap_or("anonymous"), 40);
        format!(
            "{name} {}{}",
            HumanCount(*states as u64),
            if *complete { "" } else { " (cut short)" }
        )
    });
    counts.reduce(|a, b| format!("{a}, {b}"))
}

/// Each operator, and then all of them, with the numbers of mutants, pass, fail and inconclusive.
pub fn operator_rows(report: &Report) -> Vec<(&str, [u64; 4])> {
    let rows = report.operators.iter();
    with_total(
        rows.map(|own| {
            (own.operator.as_str(), [own.mutants, own.pass, own.fail, own.inconclusive])
        }),
    )
}

/// Each relation that applied, and then all of them, with the numbers of cases, pass, fail and inconclusive.
pub fn relation_rows(report: &Report) -> Vec<(&str, [u64; 4])> {
    let rows = report.relations.iter().filter(|own| own.cases > 0);
    with_total(
        rows.map(|own| (own.relation.as_str(), [own.cases, own.pass, own.fail, own.inconclusive])),
    )
}

fn with_total<'a>(rows: impl Iterator<Item = (&'a str, [u64; 4])>) -> Vec<(&'a str, [u64; 4])> {
    let mut rows = Vec::from_iter(rows);
    let sum = |column: usize| rows.iter().fold(0, |sum, row| row.1[column].saturating_add(sum));
    let total = std::array::from_fn(sum);
    rows.extend((rows.len() > 1).then_some(("total", total)));
    rows
}

/// What is wrong, for a place that has just named the operation.
pub fn detail(finding: &Finding) -> String {
    let rest =
        finding.detail.strip_prefix(&finding.operation).and_then(|rest| rest.strip_prefix(' '));
    let Some(mut letters) = rest.map(str::chars) else { return finding.detail.clone() };
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

/// `310 of 402 lines (77%), 88 of 140 branches (62%)`, if an agent measured them.
pub fn coverage(report: &Report) -> Option<String> {
    let code = report.coverage.as_ref()?;
    let share = |Ratio { covered, total }: Ratio, noun: &str| {
        let [shown, of] = [covered, total].map(|count| HumanCount(count as u64));
        format!("{shown} of {of} {noun} ({}%)", covered * 100 / total.max(1))
    };
    let unmeasured = match code.uninstrumented.len() {
        0 => String::new(),
        count => format!("; classes not measured: {count}"),
    };
    let Totals { lines, branches, .. } = code.totals;
    Some(format!("{}, {}{unmeasured}", share(lines, "lines"), share(branches, "branches")))
}

/// Each call of a service, with how often it was made and the fields of its answer.
pub fn service(Service { name, calls }: &Service) -> Vec<(String, String)> {
    if calls.is_empty() {
        return vec![(name.clone(), "only outside of the search's requests".into())];
    }
    let describe = |Called { method, path, count, operations, shape }: &Called| {
        let mut fields = Vec::new();
        shakedown_model::pointer::walk(shape.as_ref().unwrap_or_default(), &mut |at, value| {
            fields.extend(
                value
                    .as_object()
                    .filter(|_| at.ends_with("/properties"))
                    .into_iter()
                    .flat_map(|own| own.keys().cloned()),
            );
        });
        let fields = Some(fields.join(", "))
            .filter(|own| !own.is_empty())
            .map(|own| format!("; answers with {}", text::clip(&own, 300)));
        let note = format!(
            "{} by {}{}",
            counted(*count as usize, "call"),
            text::clip(&operations.join(", "), 200),
            fields.unwrap_or_default()
        );
        (format!("{name} {method} {path}"), note)
    };
    calls.iter().map(describe).collect()
}

/// A database's name, and what the run did with it or would gain from writing to it.
pub fn database(usage: &Usage) -> (String, String) {
    let Usage { database, statements, unparsed, unmatched, inserted, resets, .. } = usage;
    let name = text::inert(&text::clip(&database.name, 80)).into_owned();
    let mut note = counted(*statements, "statement");
    if *unparsed > 0 {
        note += &format!(", {unparsed} of them not parsed");
    }
    note += &match (usage.writable, unmatched) {
        (true, _) => format!(
            "; {} and {}",
            counted(*inserted as usize, "inserted row"),
            counted(*resets as usize, "reset")
        ),
        _ if database.memory || database.engine == Engine::Other => "; only read".to_owned(),
        (false, 0) => format!(
            "; only read. With `{name}` in database.writable, each scenario would start from the same rows, and the run would leave none behind"
        ),
        (false, _) => format!(
            "; only read. {unmatched} never found a row. With `{name}` in database.writable, the run would insert \
             rows for them, reach the code behind them, and put the database back at the end"
        ),
    };
    let place = if database.memory { "in memory".to_owned() } else { name };
    (format!("{} {place}", database.engine.name()), note)
}

/// What the operation's code does that its document does not say.
pub fn gap(Gap { kind, name, detail, .. }: &Gap) -> String {
    let (name, detail) = (line(name, 120), line(detail, 300));
    match kind {
        GapKind::Query => format!("reads the query parameter {name}"),
        GapKind::Header => format!("reads the header {name}"),
        GapKind::Body => format!("takes a JSON body, {name}: {detail}"),
        GapKind::Field => format!("reads the body field {name}"),
        GapKind::Rule => format!("demands {detail} of {name}"),
    }
}

pub fn effort(report: &Report) -> String {
    format!(
        "{} of {} succeeded; {} in {}; seed {}",
        report.operations.iter().filter(|operation| operation.succeeded).count(),
        counted(report.operations.len(), "operation"),
        counted(report.requests, "request"),
        duration(report.seconds),
        report.seed
    )
}

/// The commonest statuses, such as `404 ×120, 400 ×3`.
pub fn statuses(operation: &Operation, limit: usize) -> String {
    let mut statuses: Vec<_> = operation.statuses.iter().collect();
    statuses.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let shown = statuses.iter().take(limit);
    let shown = shown.map(|(status, count)| format!("{status} ×{}", HumanCount(**count)));
    shown.collect::<Vec<_>>().join(", ")
}

/// Why a finding is not new.
pub fn excuse(entry: &Entry) -> Option<String> {
    match &entry.accepted_reason {
        Some(reason) => Some(format!("accepted: {}", line(reason, 300))),
        None => (entry.state == State::Known).then(|| "known from the baseline".to_owned()),
    }
}
