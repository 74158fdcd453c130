//! Tools that fetch, redirect, set headers and answer other origins.

use serde_json::{Value, json};

use super::engines::outside;
use super::tool;
use crate::Needs;
use crate::call::Call;
use crate::html::{input, link, paragraph};
use crate::module::{Module, Role::Member};
use crate::openapi::operation;
use crate::reply::{Answer, Reply};

crate::plant! {
    FETCHED_LINK: "fetched-link", "request-forgery", "POST /tools/preview", Needs::Nothing,
        "Fetches `url` even if it is on loopback.";
    SLASH_IS_LOCAL: "slash-is-local", "open-redirect", "GET /tools/go", Needs::Nothing,
        "Takes any `to` that starts with a slash for a page of its own, also `//host`.";
    SPLIT_LANGUAGE: "split-language", "header-injection", "GET /tools/phrases", Needs::Nothing,
        "Copies `language` into a header with its line breaks.";
    ANY_ORIGIN: "any-origin", "permissive-cors", "GET /api/tools/shifts", Needs::Nothing,
        "Lets every origin read the answer with the user's cookies.";
}

pub(crate) const MODULE: Module = Module {
    routes: &[
        ("POST /tools/preview", preview),
        ("GET /tools/go", |call| go(call, call.has(&SLASH_IS_LOCAL))),
        ("GET /tools/back", back),
        ("GET /tools/phrases", phrases),
        ("GET /api/tools/shifts", shifts),
        ("GET /api/tools/holidays", holidays),
        ("GET /api/tools/menu", menu),
    ],
    flaws: FLAWS,
    pages: &[("POST /tools/preview", Member), ("GET /tools/phrases", Member)],
    paths,
    ..Module::EMPTY
};

fn paths() -> Value {
    json!({
        "/api/tools/shifts": { "get": operation("Your shifts").json() },
        "/api/tools/holidays": { "get": operation("Public holidays").public().json() },
        "/api/tools/menu": { "get": operation("The canteen's menu").json() },
    })
}

pub(super) fn entries(call: &mut Call) -> Vec<String> {
    vec![
        link("/tools/go?to=/tools/notices", "Go to the notices"),
        link("/tools/back?to=/tools", "Start again"),
        link("/tools/phrases?language=nl", "Dutch phrases"),
        call.form(
            "/tools/preview",
            &input("Link", "url", "url", "https://news.invalid/"),
            "Preview",
        ),
    ]
}

fn preview(call: &mut Call) -> Answer {
    call.check_csrf()?;
    let address = if call.has(&FETCHED_LINK) { call.field("url") } else { String::new() };
    let page = tool(call, "Preview", &paragraph("The link has no picture."))?;
    Ok(Reply::later(async move {
        outside::visit(&address).await;
        page
    }))
}

fn go(call: &mut Call, trusts_slash: bool) -> Answer {
    call.member()?;
    let to = call.query("to");
    let is_own = to.starts_with("/tools") || (trusts_slash && to.starts_with('/'));
    let is_plain = to.bytes().all(|byte| byte.is_ascii_graphic());
    Ok(Reply::redirect(if is_own && is_plain { &to } else { "/tools" }))
}

/// Honest: a foreign address stays in the query of one of the portal's own pages.
fn back(call: &mut Call) -> Answer {
    call.member()?;
    let to = call.query("to").replace(|c: char| !c.is_ascii_graphic(), "");
    Ok(Reply::redirect(&if to == "/tools" { to } else { format!("/tools?refused={to}") }))
}

fn phrases(call: &mut Call) -> Answer {
    let mut line = format!("content-language: {}", call.query("language"));
    if !call.has(&SPLIT_LANGUAGE) {
        line = line.replace(['\r', '\n'], " ");
    }
    let page = tool(call, "Phrases", &paragraph("Goedemorgen means good morning."))?;
    let headers = line.lines().filter_map(|line| line.split_once(": "));
    Ok(headers.fold(page, |page, (name, value)| page.with_header(name, value)))
}

fn trusting(call: &Call, reply: Reply) -> Reply {
    let Some(origin) = call.header("origin") else { return reply };
    reply
        .with_header("access-control-allow-origin", &origin)
        .with_header("access-control-allow-credentials", "true")
}

fn shifts(call: &mut Call) -> Answer {
    let shift = format!("{} has the early shift on Monday", call.member()?.name);
    let reply = Reply::json(200, json!({ "shifts": [shift] }));
    Ok(if call.has(&ANY_ORIGIN) { trusting(call, reply) } else { reply })
}

/// Honest: any origin may read it, and so may anyone.
fn holidays(call: &mut Call) -> Answer {
    Ok(trusting(call, Reply::json(200, json!({ "holidays": ["Harbour Day", "New Year"] }))))
}

/// Honest: a browser sends no cookies where the origin is a star.
fn menu(call: &mut Call) -> Answer {
    call.member()?;
    let reply = Reply::json(200, json!({ "today": "Pea soup with rye bread" }));
    Ok(reply.with_header("access-control-allow-origin", "*"))
}
