//! Pages that show a value, each in another place of its markup.

use std::collections::VecDeque;

use super::{lookup, tool};
use crate::Needs;
use crate::call::Call;
use crate::html::{escape, input, link, list, paragraph};
use crate::module::{Module, Role::Member};
use crate::reply::Answer;

const NOTICES: usize = 10;

crate::plant! {
    RAW_TERM: "raw-term", "script-injection", "GET /tools/glossary", Needs::Nothing,
        "Writes `term` into a paragraph unescaped.";
    RAW_FLOOR: "raw-floor", "script-injection", "GET /tools/map", Needs::Nothing,
        "Escapes the brackets of `floor` in an attribute, but not its quotes.";
    RAW_CAPTION: "raw-caption", "script-injection", "GET /tools/chart", Needs::Nothing,
        "Escapes the brackets of `caption` in a script's string, but not its quotes.";
    ANY_SCHEME: "any-scheme", "script-injection", "GET /tools/leaflet", Needs::Nothing,
        "Links to `origin`, escaped, whatever its scheme.";
    RAW_NOTICE: "raw-notice", "script-injection", "GET /tools/notices", Needs::Nothing,
        "Shows stored notices unescaped.";
}

pub(crate) const MODULE: Module = Module {
    routes: &[
        ("GET /tools/glossary", glossary),
        ("GET /tools/map", map),
        ("GET /tools/chart", chart),
        ("GET /tools/leaflet", leaflet),
        ("GET /tools/notices", notices),
        ("POST /tools/notices", post_notice),
    ],
    flaws: FLAWS,
    pages: &[
        ("GET /tools/glossary", Member),
        ("GET /tools/map", Member),
        ("GET /tools/chart", Member),
        ("GET /tools/leaflet", Member),
        ("GET /tools/notices", Member),
        ("POST /tools/notices", Member),
    ],
    ..Module::EMPTY
};

#[derive(Default)]
struct Notices(VecDeque<String>);

pub(super) fn entries() -> Vec<String> {
    vec![
        lookup("/tools/glossary", "term", "", "Explain a term"),
        link("/tools/map?floor=ground", "Map of the ground floor"),
        link("/tools/chart?caption=Tides", "Chart of the tides"),
        link("/tools/leaflet?origin=/tools", "Safety leaflet"),
        link("/tools/notices", "Notice board"),
    ]
}

fn without_brackets(text: &str) -> String {
    text.replace('<', "&lt;").replace('>', "&gt;")
}

fn glossary(call: &mut Call) -> Answer {
    let term = call.query("term");
    let term = if call.has(&RAW_TERM) { term } else { escape(&term) };
    tool(call, "Glossary", &format!("<p>Nobody has explained {term} yet.</p>"))
}

fn map(call: &mut Call) -> Answer {
    let floor = if call.has(&RAW_FLOOR) { without_brackets } else { escape }(&call.query("floor"));
    tool(call, "Map", &format!("<figure title=\"{floor}\">The lifts are in the middle.</figure>"))
}

fn chart(call: &mut Call) -> Answer {
    let caption = call.query("caption");
    let caption = match call.has(&RAW_CAPTION) {
        true => without_brackets(&caption),
        false => caption.replace(|c: char| !c.is_alphanumeric(), " "),
    };
    tool(
        call,
        "Chart",
        &format!("<p>High water is at noon.</p><script>var caption = '{caption}';</script>"),
    )
}

fn leaflet(call: &mut Call) -> Answer {
    let origin = call.query("origin");
    let is_allowed = call.has(&ANY_SCHEME) || !origin.contains(':');
    let back = link(if is_allowed { &origin } else { "/tools" }, "Back");
    tool(call, "Leaflet", &(paragraph("Wear a helmet on the quay.") + &back))
}

fn notices(call: &mut Call) -> Answer {
    let show = if call.has(&RAW_NOTICE) { str::to_owned } else { escape };
    let shown = list(call.state::<Notices>().0.iter().map(|notice| show(notice)));
    let form = call.form("/tools/notices", &input("Notice", "notice", "text", ""), "Pin it");
    tool(call, "Notices", &(form + &shown))
}

fn post_notice(call: &mut Call) -> Answer {
    call.member()?;
    call.check_csrf()?;
    let notice = call.required("notice")?;
    let notices = &mut call.state::<Notices>().0;
    notices.push_front(notice);
    notices.truncate(NOTICES);
    tool(call, "Notices", &paragraph("Your notice is on the board."))
}
