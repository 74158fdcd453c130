//! The summary at the end of a run. It ends with the verdict, which is what stays on the screen.

use std::path::Path;

use console::{Style, measure_text_width};
use indexmap::IndexMap;
use indicatif::HumanCount;
use shakedown_model::{Finding, Severity};

use super::kin::{Family, families};
use super::style::Look;
use crate::folder::{HTML, SCENARIOS};
use crate::report::{Earlier, Judgement, Report, State, View};
use crate::wording::{self, counted, line};

/// How many findings of `medium` and above, and how many below, are shown in full.
const MAJOR_IN_FULL: usize = 50;
const MINOR_IN_FULL: usize = 5;
const ITEMS_IN_LIST: usize = 15;
/// Each of these is a gap that the user can close, so their list is longer.
const FAILED_OPERATIONS: usize = 100;
const OPERATIONS_IN_FAMILY: usize = 100;
const COMMAND_LENGTH: usize = 1000;

struct Page {
    lines: Vec<String>,
    look: Look,
}

pub fn render(view: &View, out: Option<&Path>, look: Look) -> String {
    let mut page = Page { lines: Vec::new(), look };
    page.findings(view);
    page.comparison(&view.report);
    page.tallies(["Operator", "mutants"], wording::operator_rows(&view.report));
    // The catalogue is long, so the relations that only passed are left to the total and the report.
    let mut relations = wording::relation_rows(&view.report);
    let total = relations.pop();
    relations.retain(|(_, [cases, pass, ..])| pass < cases);
    page.tallies(["Relation", "cases"], relations.into_iter().chain(total).collect());
    page.gaps(&view.report);
    page.verdict(view, out);
    page.lines.join("\n")
}

impl Page {
    fn findings(&mut self, view: &View) {
        let new: Vec<_> = view.findings().filter(|(entry, _)| entry.state == State::New).collect();
        let (major, minor): (Vec<_>, Vec<_>) =
            families(&new).into_iter().partition(|own| own.entry.severity >= Severity::Medium);
        // Of many minor findings, only the first few that fail the run are worth their lines.
        let minor_in_full = match minor.len() {
            few @ ..=MINOR_IN_FULL => few,
            _ => minor.iter().filter(|own| own.entry.failing).count().min(MINOR_IN_FULL),
        };
        let (major, more_major) = major.split_at(major.len().min(MAJOR_IN_FULL));
        let (minor, more_minor) = minor.split_at(minor_in_full);
        for family in major.iter().chain(minor) {
            self.finding(view, family.first);
            self.others(family);
        }
        let mut groups: IndexMap<_, Vec<&Finding>> = IndexMap::new();
        for Family { entry, first, others } in more_major.iter().chain(more_minor) {
            let group = groups.entry((entry.severity, &entry.check)).or_default();
            group.extend([first].into_iter().chain(others));
        }
        let count = groups.values().map(Vec::len).sum();
        let groups = groups.iter().map(|((severity, check), entries)| {
            let mut operations: Vec<_> = entries.iter().map(|entry| &entry.operation).collect();
            operations.dedup();
            let named: Vec<_> = operations.iter().take(2).map(|name| line(name, 80)).collect();
            let others = match operations.len() - named.len() {
                0 => String::new(),
                others => format!(" and {}", counted(others, "other operation")),
            };
            let severity = self.look.severity(*severity);
            let head = format!("{severity} {} ×{}", line(check, 60), entries.len());
            (head, format!("in {}{others}", named.join(", ")))
        });
        self.list("Findings detailed in the report only", count, groups.collect(), ITEMS_IN_LIST);
    }

    fn finding(&mut self, view: &View, finding: &Finding) {
        let look = self.look;
        self.lines.push(String::new());
        self.lines.push(format!(
            "{} {}  {}",
            look.severity(finding.severity),
            look.bold(&line(&finding.title, 160)),
            look.dim(&format!("[{}]", line(&finding.id, 64)))
        ));
        let place = finding.location.as_ref();
        let place = place.map(|place| format!("  at {}:{}", line(&place.file, 200), place.line));
        let operation = look.bold(&line(&finding.operation, 200));
        self.lines.push(format!("  {operation}{}", place.unwrap_or_default()));
        self.wrap(&line(&wording::detail(finding), 600), "  ");
        for command in view.command(finding, COMMAND_LENGTH).lines() {
            self.lines.push(format!("    {}", look.paint(Style::new().cyan(), command)));
        }
    }

    fn others(&mut self, Family { others, .. }: &Family) {
        if others.is_empty() {
            return;
        }
        let title = format!("The same in {}:", counted(others.len(), "other operation"));
        self.lines.push(format!("  {}", self.look.bold(&title)));
        for other in others.iter().take(OPERATIONS_IN_FAMILY) {
            let id = self.look.dim(&format!("[{}]", line(&other.id, 64)));
            self.lines.push(format!("    {id} {}", line(&other.operation, 200)));
        }
        if let more @ 1.. = others.len().saturating_sub(OPERATIONS_IN_FAMILY) {
            self.lines.push(self.look.dim(&format!("    and {more} more in the report")));
        }
    }

    fn tallies(&mut self, [title, unit]: [&str; 2], rows: Vec<(&str, [u64; 4])>) {
        let names = rows.iter().map(|(name, _)| line(name, 40));
        let Some(width) = names.map(|name| name.chars().count()).max() else { return };
        let row = |name: &str, [mutants, pass, fail, inconclusive]: [String; 4]| {
            let width = width.max(6) + 2;
            format!("{name:<width$} {mutants:>8} {pass:>8} {fail:>8} {inconclusive:>13}")
        };
        let head = row(title, [unit, "pass", "fail", "inconclusive"].map(String::from));
        self.lines.extend([String::new(), self.look.bold(&head)]);
        for (name, counts) in rows {
            let cells = counts.map(|count| HumanCount(count).to_string());
            let text = row(&format!("  {}", line(name, 40)), cells);
            let [_, _, fail, _] = counts;
            self.lines.push(if fail > 0 {
                self.look.paint(Style::new().red(), &text)
            } else {
                text
            });
        }
    }

    fn comparison(&mut self, report: &Report) {
        let look = self.look;
        let head = |severity, id: &str, operation: &str| {
            format!("{} {} {}", look.severity(severity), line(id, 64), line(operation, 120))
        };
        let earlier = |old: &Earlier| head(old.severity, &old.id, &old.operation);
        let in_state = |state| {
            let entries = report.findings.iter().filter(move |entry| entry.state == state);
            entries.map(|entry| {
                let note = entry.accepted_reason.as_ref().unwrap_or(&entry.title);
                (head(entry.severity, &entry.id, &entry.operation), line(note, 200))
            })
        };
        self.section("Known from the baseline", in_state(State::Known));
        self.section("Accepted", in_state(State::Accepted));
        self.section(
            "Fixed since the baseline",
            report.fixed.iter().map(|old| (earlier(old), line(&old.title, 160))),
        );
        self.section(
            "In the baseline, but not tested",
            report.not_tested.iter().map(|old| (earlier(&old.finding), old.reason.to_owned())),
        );
        self.section(
            "Acceptances that matched no finding",
            report.unused_acceptances.iter().map(|rule| (line(rule, 200), String::new())),
        );
    }

    fn gaps(&mut self, report: &Report) {
        let look = self.look;
        let failed = report.never_succeeded().map(|(operation, reason)| {
            let name = look.bold(&line(&operation.name, 160));
            match wording::statuses(operation, 3) {
                statuses if statuses.is_empty() => (name, line(reason, 400)),
                statuses => {
                    (format!("{name} {}", look.dim(&format!("({statuses})"))), line(reason, 400))
                }
            }
        });
        let failed: Vec<_> = failed.collect();
        self.list("Operations that never succeeded", failed.len(), failed, FAILED_OPERATIONS);
        self.section(
            "Skipped checks",
            report.skipped.iter().map(|entry| (line(&entry.check, 60), line(&entry.reason, 300))),
        );
        let left_out = report.document_gaps.iter();
        self.section(
            "Left out of the document",
            left_out.map(|gap| (line(&gap.operation, 160), wording::gap(gap))),
        );
        self.section("Databases", report.databases.iter().map(wording::database));
        let calls = report.services.iter().flat_map(wording::service);
        self.section(
            "Calls to outside services",
            calls.map(|(call, note)| (line(&call, 160), line(&note, 200))),
        );
        let suspects = report.inconclusive.iter().map(|entry| {
            let head = format!("{} in {}", line(&entry.check, 60), line(&entry.operation, 160));
            (head, line(&entry.reason, 300))
        });
        self.section("Inconclusive: suspected, but not confirmed", suspects);
    }

    fn verdict(&mut self, view: &View, out: Option<&Path>) {
        let report = &view.report;
        let style = match report.verdict {
            Some(Judgement::Passed) => Style::new().green(),
            Some(Judgement::Failed) => Style::new().red(),
            Some(Judgement::Incomplete) => Style::new().yellow(),
            None => Style::new(),
        };
        let verdict = format!("{}: {}", wording::judgement(report), wording::ground(report));
        self.lines.extend([String::new(), self.look.paint(style.bold(), &verdict)]);
        self.lines.extend(wording::caveat(report).map(|caveat| self.look.caution(caveat)));
        let stored = out.and(view.full.first());
        let path = |out: &Path, name| line(&out.join(name).to_string_lossy(), 1000);
        let rows = [
            ("Findings", wording::counts(report)),
            ("Imported", report.verdict.and(wording::imported(report))),
            ("Pages", wording::crawled(report)),
            ("Tested", report.verdict.map(|_| wording::effort(report))),
            ("Coverage", wording::coverage(report)),
            ("Cases", out.filter(|_| report.verdict.is_none()).map(|out| path(out, SCENARIOS))),
            ("OpenAPI", out.zip(report.inferred).map(|(out, name)| path(out, name))),
            ("Replay", stored.map(|finding| view.replay(finding))),
            ("Report", out.map(|out| path(out, HTML))),
        ];
        for (label, value) in rows {
            let label = self.look.dim(&format!("{label:<8}"));
            self.lines.extend(value.map(|value| format!("  {label}  {value}")));
        }
    }

    fn section(&mut self, title: &str, items: impl Iterator<Item = (String, String)>) {
        let items: Vec<_> = items.collect();
        self.list(title, items.len(), items, ITEMS_IN_LIST);
    }

    /// Each item is a head, which may be painted, and a plain note, which may be wrapped.
    fn list(&mut self, title: &str, count: usize, items: Vec<(String, String)>, limit: usize) {
        if items.is_empty() {
            return;
        }
        self.lines.extend([String::new(), self.look.bold(&format!("{title} ({count})"))]);
        for (head, note) in items.iter().take(limit) {
            let joined = format!("  {head}: {note}");
            if !note.is_empty() && measure_text_width(&joined) <= self.look.width {
                self.lines.push(joined);
            } else {
                self.lines.push(format!("  {head}"));
                self.wrap(note, "    ");
            }
        }
        if let more @ 1.. = items.len().saturating_sub(limit) {
            self.lines.push(self.look.dim(&format!("  and {more} more in the report")));
        }
    }

    fn wrap(&mut self, text: &str, indent: &str) {
        let mut room = 0;
        for word in text.split(' ').filter(|word| !word.is_empty()) {
            let width = measure_text_width(word);
            match self.lines.last_mut() {
                Some(last) if width < room => {
                    *last += &format!(" {word}");
                    room -= width + 1;
                }
                _ => {
                    self.lines.push(format!("{indent}{word}"));
                    room = self.look.width.saturating_sub(indent.len() + width);
                }
            }
        }
    }
}
