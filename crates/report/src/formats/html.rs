//! The HTML report: one offline file whose script builds the page from embedded JSON.
//!
//! No untrusted text is ever markup here. It travels as JSON, the script only makes text nodes of it,
//! and the Content-Security-Policy allows nothing but this script and this style sheet.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};
use shakedown_model::iots::Tree;
use shakedown_model::text;

use super::evidence;
use crate::report::View;
use crate::{site, wording};

const PAGE: &str = include_str!("../../assets/page.html");
const STYLE: &str = concat!(
    include_str!("../../assets/page.css"),
    include_str!("../../assets/finding.css"),
    include_str!("../../assets/tree.css"),
    include_str!("../../assets/site.css")
);
const SCRIPT: &str = concat!(
    include_str!("../../assets/dom.js"),
    include_str!("../../assets/diff.js"),
    include_str!("../../assets/detail.js"),
    include_str!("../../assets/findings.js"),
    include_str!("../../assets/operations.js"),
    include_str!("../../assets/plot.js"),
    include_str!("../../assets/coverage.js"),
    include_str!("../../assets/tree.js"),
    include_str!("../../assets/site.js"),
    include_str!("../../assets/main.js"),
);

/// The characters that all bodies share, and the least and the most that one of them gets.
const ALL_BODIES: usize = 8_000_000;
const ONE_BODY: (usize, usize) = (600, 20_000);
const COMMAND_LENGTH: usize = 20_000;

pub fn render(view: &View) -> String {
    // A browser hashes what it parsed, and it parses CRLF from a Windows checkout as LF.
    let [style, script] = [STYLE, SCRIPT].map(|asset| asset.replace('\r', ""));
    let hash = |asset: &str| STANDARD.encode(digest(&SHA256, asset.as_bytes()));
    let policy = format!(
        "default-src 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'; img-src data:; \
         base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
        hash(&script),
        hash(&style)
    );
    // Without `<`, nothing can end the element or open a comment in it.
    let data = data(view).to_string().replace('<', "\\u003c");
    // The data goes in last, so that no text of its own is taken for a placeholder.
    PAGE.replacen("{{policy}}", &policy, 1)
        .replacen("{{style}}", &style, 1)
        .replacen("{{script}}", &script, 1)
        .replacen("{{data}}", &data, 1)
}

/// What `assets/types.d.ts` calls `Data`.
fn data(view: &View) -> Value {
    let report = &view.report;
    let steps: usize =
        view.full.iter().flat_map(|finding| &finding.runs).map(|run| run.evidence.len()).sum();
    let body_limit = (ALL_BODIES / steps.max(1) / 2).clamp(ONE_BODY.0, ONE_BODY.1);
    let mut trees = view.trees.clone();
    let details = view.full.iter().map(|finding| {
        json!({
            "why": finding.why,
            "fix": finding.fix,
            "curl": view.curl(finding, COMMAND_LENGTH),
            "replay": view.replay(finding),
            "runs": evidence::runs(finding, body_limit),
            "tree": Tree::of_finding(finding).map(|tree| trees.pack(&tree)),
        })
    });
    let mut data = json!({
        "report": report,
        "details": details.collect::<Value>(),
        "trees": trees.into_json(),
        "site": view.site.map(site::data),
        "operators": wording::operator_rows(report),
        "relations": wording::relation_rows(report),
        "gaps": Vec::from_iter(report.document_gaps.iter().map(|own| (&own.operation, wording::gap(own)))),
        "databases": Vec::from_iter(report.databases.iter().map(wording::database)),
        "services": Vec::from_iter(report.services.iter().flat_map(wording::service)),
        "judgement": wording::judgement(report),
        "ground": wording::ground(report),
        "caveat": wording::caveat(report),
        "duration": wording::duration(report.seconds),
        // JavaScript would round a large number.
        "seed": report.seed.to_string(),
    });
    if let Some(report) = data["report"].as_object_mut() {
        report.retain(|key, _| {
            !matches!(
                key.as_str(),
                "access" | "scenarios" | "upstreams" | "operators" | "relations" | "document_gaps"
            )
        });
    }
    make_printable(&mut data);
    data
}

/// Spells out the characters that would hide or reorder text on the page.
fn make_printable(root: &mut Value) {
    let mut pending = vec![root];
    while let Some(value) = pending.pop() {
        match value {
            Value::String(own) if own.contains(text::is_unprintable) => {
                *own = text::inert_lines(own).into_owned();
            }
            Value::Array(items) => pending.extend(items),
            Value::Object(members) => pending.extend(members.values_mut()),
            _ => {}
        }
    }
}
