//! The admin area.

use crate::Needs;
use crate::call::Call;
use crate::html::{escape, input, link, list, paragraph};
use crate::module::{Module, Role};
use crate::reply::{Answer, Reply};

crate::plant! {
    OPEN_STAFF_LIST: "open-staff-list", "function-authorization", "GET /admin/staff", Needs::Nothing,
        "Is left out of a member's menu, and opens for any member.";
    MEMBER_POSTS_NEWS: "member-posts-news", "function-authorization", "POST /admin/news", Needs::Nothing,
        "Publishes what any member posts.";
    PAGE_BEHIND_REDIRECT: "page-behind-redirect", "function-authorization", "GET /admin/audit", Needs::Nothing,
        "Redirects a member, and sends the page along with the redirect.";
    RULE_ON_RAW_PATH: "rule-on-raw-path", "access-rule-bypass", "GET /admin/keys", Needs::Nothing,
        "The access rule compares the path as it was sent, and the router decodes it.";
    RULE_ONLY_ON_GET: "rule-only-on-get", "access-rule-bypass", "GET /admin/export", Needs::Nothing,
        "The access rule names GET, and the handler answers every method.";
    TRUSTED_PROXY_HEADER: "trusted-proxy-header", "access-rule-bypass", "GET /admin/status", Needs::Nothing,
        "Lets in whoever claims a loopback address in `X-Forwarded-For`.";
    MANAGER_COOKIE: "manager-cookie", "trusted-cookie", "GET /admin/budget", Needs::Nothing,
        "Takes the role from the `is_manager` cookie.";
}

pub(crate) const MODULE: Module = Module {
    routes: &[
        ("GET /admin", index),
        ("GET /admin/staff", staff),
        ("POST /admin/news", publish),
        ("GET /admin/audit", audit),
        ("GET /admin/keys", keys),
        ("* /admin/export", export),
        ("GET /admin/status", status),
        ("GET /admin/budget", budget),
    ],
    flaws: FLAWS,
    menu: &[("/admin", "Admin")],
    pages: &[
        ("GET /admin", Role::Admin),
        ("GET /admin/staff", Role::Admin),
        ("POST /admin/news", Role::Admin),
        ("GET /admin/audit", Role::Admin),
        ("GET /admin/keys", Role::Admin),
        ("GET /admin/export", Role::Admin),
        ("GET /admin/status", Role::Admin),
        ("GET /admin/budget", Role::Admin),
    ],
    ..Module::EMPTY
};

fn index(call: &mut Call) -> Answer {
    call.admin()?;
    let pages = ["Staff", "Audit", "Keys", "Export", "Status", "Budget"];
    let links = list(pages.map(|page| link(&format!("/admin/{}", page.to_lowercase()), page)));
    let form = call.form("/admin/news", &input("Headline", "headline", "text", ""), "Publish");
    Ok(call.page("Admin", &(links + &form)))
}

fn staff(call: &mut Call) -> Answer {
    if call.has(&OPEN_STAFF_LIST) { call.member() } else { call.admin() }?;
    let users = call.store.users.rows().take(20);
    let rows = list(users.map(|(_, user)| escape(&format!("{}, {}", user.name, user.email))));
    Ok(call.page("Staff", &rows))
}

fn publish(call: &mut Call) -> Answer {
    if call.has(&MEMBER_POSTS_NEWS) { call.member() } else { call.admin() }?;
    call.check_csrf()?;
    let headline = call.required("headline")?;
    call.store.news.add(headline);
    Ok(Reply::redirect("/news"))
}

fn audit(call: &mut Call) -> Answer {
    let user = call.member()?;
    let page = call.page("Audit", &paragraph("The petty cash was short by 140 in November"));
    match (user.admin, call.has(&PAGE_BEHIND_REDIRECT)) {
        (true, _) => Ok(page),
        (false, true) => Err(page.with_status(302).with_header("location", "/")),
        (false, false) => Err(Reply::redirect("/")),
    }
}

fn keys(call: &mut Call) -> Answer {
    let unmatched = call.has(&RULE_ON_RAW_PATH) && call.path != "/admin/keys";
    if unmatched { call.member() } else { call.admin() }?;
    Ok(call.page("Keys", &paragraph("The spare key of the safe hangs behind the barometer")))
}

fn export(call: &mut Call) -> Answer {
    let unmatched = call.has(&RULE_ONLY_ON_GET) && call.method != "GET";
    if unmatched { call.member() } else { call.admin() }?;
    Ok(Reply::bytes(200, "text/csv", "berth,tenant,rent\n1,Northern Kelp Company,4200\n")
        .with_header("content-disposition", "attachment; filename=\"berths.csv\""))
}

fn status(call: &mut Call) -> Answer {
    let local = call.header("x-forwarded-for").is_some_and(|address| address == "127.0.0.1");
    if !(local && call.has(&TRUSTED_PROXY_HEADER)) {
        call.admin()?;
    }
    Ok(call.page("Status", &paragraph("The backup of the ledger has failed for nine nights")))
}

fn budget(call: &mut Call) -> Answer {
    let claimed = call.has(&MANAGER_COOKIE) && call.cookie("is_manager").as_deref() == Some("true");
    if claimed { call.member() } else { call.admin() }?;
    Ok(call.page("Budget", &paragraph("Dredging takes two thirds of next year's money")))
}
