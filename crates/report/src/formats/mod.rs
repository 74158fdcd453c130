//! The files that a finished run leaves, each a function from the report to text.

mod evidence;
mod html;
mod junit;
mod lcov;
mod markdown;
mod repository;
mod sarif;

use shakedown_model::stored;

use crate::folder::{COVERAGE, HTML, JUNIT, LCOV, MARKDOWN, REPORT, SARIF};
use crate::report::View;

/// Each file's name and content, rendered one at a time. `report.json` comes first: on a disk that
/// fills up, it is the one that `replay`, `export` and baselines need.
pub fn all<'a>(view: &'a View) -> impl Iterator<Item = (&'a str, String)> {
    type Render = fn(&View) -> String;
    let formats: [(&str, Render); 5] = [
        (REPORT, |view| stored::to_json(&view.report)),
        (HTML, html::render),
        (SARIF, sarif::render),
        (JUNIT, junit::render),
        (MARKDOWN, markdown::render),
    ];
    let coverage = view
        .code
        .into_iter()
        .flat_map(|code| [(LCOV, lcov::render(code)), (COVERAGE, stored::to_line(code))]);
    formats.into_iter().map(move |(name, render)| (name, render(view))).chain(coverage)
}
