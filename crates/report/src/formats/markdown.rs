//! The Markdown summary, for a pull request's comment or a job's summary page.

use shakedown_model::Finding;

use crate::report::{Earlier, Entry, Report, View};
use crate::wording::{self, line};

/// GitHub refuses a comment of more than 65,536 characters. These shares, in bytes, stay below that.
const FAILING_SHARE: usize = 32_000;
const LIST_SHARE: usize = 4000;
const COMMAND_LENGTH: usize = 2000;

pub fn render(view: &View) -> String {
    let report = &view.report;
    let mut page = format!(
        "<!-- Shakedown summary -->\n## Shakedown: {}, {}\n\n",
        wording::judgement(report).to_lowercase(),
        wording::ground(report)
    );
    page.extend(wording::caveat(report).map(|caveat| format!("> **{caveat}**\n\n")));
    page += &format!("- **Target:** {} {}\n", prose(&report.title, 100), code(&report.url));
    page.extend(wording::counts(report).map(|counts| format!("- **Findings:** {counts}\n")));
    if report.verdict.is_some() {
        page.extend(wording::imported(report).map(|read| format!("- **Imported:** {read}\n")));
        page += &format!("- **Tested:** {}\n", wording::effort(report));
        page.extend(wording::coverage(report).map(|code| format!("- **Coverage:** {code}\n")));
    }
    let failing = view.findings().filter(|(entry, _)| entry.failing);
    let failing = failing.map(|(_, finding)| failing_finding(view, finding));
    page += &within(FAILING_SHARE, report.failing, failing);
    page + &tallies("Operator | Mutants", &wording::operator_rows(report))
        + &tallies("Relation | Cases", &wording::relation_rows(report))
        + &lists(report)
}

fn tallies(heads: &str, rows: &[(&str, [u64; 4])]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let row = |(name, [mutants, pass, fail, inconclusive]): &(&str, [u64; 4])| {
        format!("| {} | {mutants} | {pass} | {fail} | {inconclusive} |\n", prose(name, 60))
    };
    format!(
        "\n| {heads} | Pass | Fail | Inconclusive |\n| --- | ---: | ---: | ---: | ---: |\n{}",
        within(LIST_SHARE, rows.len(), rows.iter().map(row))
    )
}

fn failing_finding(view: &View, finding: &Finding) -> String {
    let command = view.command(finding, COMMAND_LENGTH);
    let fence = ticks(&command, 3);
    format!(
        "\n### {}: {}\n\n{} ({}): {}\n\n<details><summary>Reproduce and fix</summary>\n\n\
         {fence}sh\n{command}\n{fence}\n\n**Fix:** {}\n\n</details>\n",
        finding.severity.name().to_uppercase(),
        prose(&finding.title, 160),
        code(&finding.operation),
        code(&finding.id),
        prose(&wording::detail(finding), 500),
        prose(&finding.fix, 500),
    )
}

fn lists(report: &Report) -> String {
    let finding = |severity, id: &str, operation: &str, title: &str| {
        format!("**{severity}** {} in {} ({})", prose(title, 160), code(operation), code(id))
    };
    let earlier = |old: &Earlier| finding(old.severity, &old.id, &old.operation, &old.title);
    let other = |entry: &Entry| {
        let excuse = wording::excuse(entry).map(|excuse| format!(", {}", prose(&excuse, 300)));
        finding(entry.severity, &entry.id, &entry.operation, &entry.title)
            + &excuse.unwrap_or_default()
    };
    let noted = |head: String, reason: &str| format!("{head}: {}", prose(reason, 300));
    let others = report.findings.iter().filter(|entry| !entry.failing).map(other);
    let untested = report.not_tested.iter().map(|old| noted(earlier(&old.finding), old.reason));
    let failed = report.never_succeeded().map(|(entry, reason)| noted(code(&entry.name), reason));
    let skipped = report.skipped.iter().map(|entry| noted(code(&entry.check), &entry.reason));
    let suspects = report.inconclusive.iter().map(|entry| {
        noted(format!("{} in {}", code(&entry.check), code(&entry.operation)), &entry.reason)
    });
    [
        list("Findings that do not fail the run", others),
        list("Fixed since the baseline", report.fixed.iter().map(earlier)),
        list("In the baseline, but not tested", untested),
        list("Operations that never succeeded", failed),
        list("Skipped checks", skipped),
        list("Inconclusive", suspects),
    ]
    .concat()
}

fn list(title: &str, items: impl Iterator<Item = String>) -> String {
    let items: Vec<_> = items.map(|item| format!("- {item}\n")).collect();
    match items.len() {
        0 => String::new(),
        count => format!(
            "\n<details><summary>{title} ({count})</summary>\n\n{}\n</details>\n",
            within(LIST_SHARE, count, items.into_iter())
        ),
    }
}

/// As many whole blocks as fit, and a note of how many of the `count` are left out.
fn within(bytes: usize, count: usize, blocks: impl Iterator<Item = String>) -> String {
    let mut text = String::new();
    for (index, block) in blocks.enumerate() {
        if text.len() + block.len() > bytes {
            return text + &format!("\nAnd {} more in `report.html`.\n", count - index);
        }
        text += &block;
    }
    text
}

/// Untrusted text for the middle of a line. Forges find mentions, references, links and emoji after
/// they have undone the escapes, so a word joiner, which shows as nothing, breaks those up.
pub fn prose(text: &str, limit: usize) -> String {
    let mut escaped = String::new();
    let text = line(text, limit);
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if c.is_ascii_punctuation() && !",.;:'\"?/()-=%".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
        let joins = chars.peek().is_some_and(|next| *next != ' ');
        if joins && ("@#:".contains(c) || escaped.ends_with("www.")) {
            escaped.push('\u{2060}');
        }
    }
    escaped
}

fn code(text: &str) -> String {
    let text = line(text, 200);
    let ticks = ticks(&text, 1);
    let pad = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// A run of backticks that the text cannot close.
fn ticks(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}
