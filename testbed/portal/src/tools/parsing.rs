//! Tools that trip over odd values.

use serde_json::json;

use super::tool;
use crate::Needs;
use crate::call::Call;
use crate::html::{link, paragraph};
use crate::module::{Module, Role::Member};
use crate::reply::{Answer, Reply};

crate::plant! {
    FORMATTED_LABEL: "formatted-label", "server-error", "GET /tools/label", Needs::Nothing,
        "Uses `text` as a format, and fails on a percent sign.";
    LONG_BARCODE: "long-barcode", "server-error", "GET /tools/barcode", Needs::Nothing,
        "Fails when `text` has more than 1000 characters.";
    REPEATED_DAY: "repeated-day", "server-error", "GET /tools/tides", Needs::Nothing,
        "Fails when `day` comes twice, and so is a list.";
    JOINED_JSON: "joined-json", "malformed-answer", "GET /tools/suggestions", Needs::Nothing,
        "Joins `start` into its JSON unescaped.";
}

pub(crate) const MODULE: Module = Module {
    routes: &[
        ("GET /tools/label", |call| {
            print(call, call.has(&FORMATTED_LABEL) && call.query("text").contains('%'))
        }),
        ("GET /tools/barcode", |call| {
            print(call, call.has(&LONG_BARCODE) && call.query("text").len() > 1000)
        }),
        ("GET /tools/tides", |call| {
            print(call, call.has(&REPEATED_DAY) && is_repeated(call, "day"))
        }),
        ("GET /tools/suggestions", suggestions),
    ],
    flaws: FLAWS,
    pages: &[
        ("GET /tools/label", Member),
        ("GET /tools/barcode", Member),
        ("GET /tools/tides", Member),
    ],
    ..Module::EMPTY
};

pub(super) fn entries() -> Vec<String> {
    vec![
        link("/tools/label?text=Fragile", "Print a label"),
        link("/tools/barcode?text=Crate", "Print a barcode"),
        link("/tools/tides?day=monday", "Print Monday's tides"),
        link("/tools/suggestions?start=har", "Suggestions, as JSON"),
    ]
}

fn is_repeated(call: &Call, name: &str) -> bool {
    call.queries.iter().filter(|(own, _)| own == name).count() > 1
}

fn print(call: &mut Call, fails: bool) -> Answer {
    call.member()?;
    if fails {
        return Err(call.refuse(500, "Something went wrong"));
    }
    tool(call, "Printing", &paragraph("It is in the printer's tray."))
}

fn suggestions(call: &mut Call) -> Answer {
    call.member()?;
    let start = call.query("start");
    let start =
        if call.has(&JOINED_JSON) { format!("\"{start}\"") } else { json!(start).to_string() };
    Ok(Reply::bytes(
        200,
        "application/json",
        format!("{{\"start\":{start},\"words\":[\"harbour\"]}}"),
    ))
}
