//! Sessions, the order of the phases, and what is never sent.

use std::collections::BTreeSet;

use axum::http::StatusCode;
use axum::response::IntoResponse;
use shakedown_crawl::Settings;
use shakedown_model::filter::Filter;

use crate::support::{Site, failing, html, missing, reached, run, see_other, settings};

const ALICE: &str = "[login]\nkind = 'form'\npath = '/login'\n[[users]]\nname = 'alice'\npassword = 'Long-Secret-77'";
const LOGIN_FORM: &str =
    "<form method=post action=/login><input name=user><input type=password name=pw><button>Log in";

/// Shows its login form with 200 wherever the session is missing, and ends a session after `lifetime` pages.
async fn members_site(lifetime: usize, pages: fn(&str) -> String) -> Site {
    let (mut session, mut served) = (0, 0);
    Site::serve(move |asked| {
        if asked.line == "POST /login" && asked.body.contains("Long-Secret-77") {
            (session, served) = (session + 1, 0);
            return ([("set-cookie", format!("sid=s{session}"))], see_other("/home"))
                .into_response();
        }
        if asked.cookie != format!("sid=s{session}") || served >= lifetime {
            return html(LOGIN_FORM);
        }
        served += 1;
        html(format!("<a href=/bye>Sign out</a>{}", pages(&asked.line)))
    })
    .await
}

#[tokio::test]
async fn a_session_that_ends_silently_is_renewed() {
    let site = members_site(4, |line| {
        let next = "abcdefgh"
            .chars()
            .find(|letter| line == "GET /home" || *letter > line.chars().last().unwrap());
        format!("<p>{}<a href=/{}>On</a>", line.repeat(9), next.unwrap_or('a'))
    })
    .await;
    let crawled = site.crawl(ALICE).await;
    let graph = crawled.site.graph(Some("alice")).unwrap();
    assert!(reached(graph).contains("GET /h"));
    assert!(
        graph.states.iter().all(|state| state.page.text.contains("Sign out")),
        "{:#?}",
        graph.states
    );
}

#[tokio::test]
async fn reading_comes_first_then_writing_deleting_and_the_logout() {
    let site = members_site(usize::MAX, |line| match line {
        "GET /home" => "<a href=/notes/1/remove>x</a><form method=post action=/notes><input name=text><button>Add</form>
            <form action=/secret><input type=password name=a><input type=password name=b><button>Change</form>
            <form method=post action=/groups/1><input name=name value=staff><button>Save</form><a href=/a>A</a>"
            .into(),
        "GET /a" => "<a href=/b>B</a>".into(),
        _ => String::new(),
    })
    .await;
    let crawled = site.crawl(ALICE).await;
    let log = site.log();
    let order = ["GET /b", "POST /notes", "GET /notes/1/remove", "GET /bye"];
    assert!(
        order.map(|line| log.iter().position(|own| own == line).unwrap()).is_sorted(),
        "{log:#?}"
    );
    assert_eq!(log.last().unwrap(), "GET /bye");
    let same_password = "GET /secret?a=Long-Secret-77&b=Long-Secret-77";
    assert_eq!(
        ["GET /secret", same_password, "POST /groups"].map(|line| site.count(line)),
        [1, 1, 0]
    );
    assert!(!format!("{crawled:?}").contains("Long-Secret-77"));
    assert_eq!(Vec::from_iter(crawled.spared.keys()), ["POST /groups/{id}"]);
    assert_eq!(crawled.site.logout.as_deref(), Some("GET /bye"));
}

/// Notes with a token that each page voids. A new note is only named in a message above the list.
async fn notes_site(first_id: usize) -> Site {
    let (mut notes, mut next, mut token, mut saved) = (BTreeSet::from([1]), first_id, 0, None);
    Site::serve(move |asked| {
        let id = asked.line.split("id=").nth(1).and_then(|id| id.parse::<usize>().ok());
        if asked.line.starts_with("POST") && !asked.body.starts_with(&format!("csrf=t{token}&")) {
            return StatusCode::FORBIDDEN.into_response();
        }
        token += first_id;
        let form = |rest: &str| {
            format!("<form method=post><input type=hidden name=csrf value=t{token}>{rest}</form>")
        };
        match (asked.line.split('?').next().unwrap(), id.filter(|id| notes.contains(id))) {
            ("GET /", _) => {
                let message = saved
                    .take()
                    .map(|(id, title)| format!("<p>Saved <a href='/note?id={id}'>{title}</a></p>"));
                html(format!(
                    "<a href='/note?id=1'>Old</a>{}{}",
                    message.unwrap_or_default(),
                    form("<input name=title>")
                ))
            }
            ("POST /", _) => {
                saved = Some((next, asked.body.rsplit('=').next().unwrap().to_owned()));
                notes.insert(next);
                next += 1;
                see_other("/")
            }
            ("GET /note", Some(_)) => html(form("<button name=do value=x>Delete</button>")),
            ("POST /note", Some(id)) => {
                notes.remove(&id);
                see_other("/")
            }
            _ => missing(),
        }
    })
    .await
}

#[tokio::test]
async fn a_deletion_takes_the_crawl_s_own_object_and_replays_with_other_ids_and_tokens() {
    let site = notes_site(100).await;
    let crawled = site.crawl("").await;
    assert_eq!(
        (site.count("POST /note"), site.count("POST /note?id=10")),
        (1, 1),
        "{:#?}",
        site.log()
    );
    let fresh = notes_site(700).await;
    assert_eq!(failing(&fresh.runner("").await, &crawled.scenarios).await, [""; 0]);
    assert_eq!(fresh.count("POST /note?id=70"), 1);
}

/// Each new item's number is its list's plus `gap`.
async fn lists_site(gap: usize) -> Site {
    let mut lists = 0;
    Site::serve(move |asked| {
        let (list, item) =
            (format!("/lists/{lists}"), format!("/lists/{lists}/items/{}", lists + gap));
        let form =
            |to: &str| html(format!("<form method=post action={to}><input name=title></form>"));
        match asked.line.split_once(' ').unwrap() {
            ("GET", "/") => form("/lists"),
            ("POST", "/lists") => {
                lists += 1;
                see_other(&format!("/lists/{lists}"))
            }
            ("GET", path) if path == list => form(&format!("{list}/items")),
            ("POST", path) if path == format!("{list}/items") => see_other(&item),
            ("GET", path) if path == item => html(format!("<a href={item}/print>Print</a>")),
            ("GET", path) if path == format!("{item}/print") => html("Printed"),
            _ => missing(),
        }
    })
    .await
}

#[tokio::test]
async fn an_object_and_its_part_that_have_one_number_are_bound_apart() {
    let crawled = lists_site(0).await.crawl("").await;
    let fresh = lists_site(50).await;
    assert_eq!(failing(&fresh.runner("").await, &crawled.scenarios).await, [""; 0]);
    assert_eq!(fresh.count("GET /lists/1/items/51/print"), 1);
}

#[tokio::test]
async fn a_form_that_appears_only_after_another_is_found() {
    let site = Site::serve(|asked| match (asked.line.as_str(), asked.cookie.as_str()) {
        ("GET /", _) => {
            html("<a href=/cart>Cart</a><form method=post action=/cart/add><button>Buy</form>")
        }
        ("POST /cart/add", _) => {
            ([("set-cookie", "cart=1; Path=/")], see_other("/")).into_response()
        }
        ("GET /cart", "cart=1") => html(
            "<form method=post action=/pay><input name=code required><input name=tip><button>Pay",
        ),
        ("GET /cart", _) => html("Empty"),
        ("POST /pay", "cart=1") if asked.body == "code=OPEN&tip=" => html("Thanks"),
        _ => StatusCode::BAD_REQUEST.into_response(),
    })
    .await;
    let values = [("code".to_owned(), "OPEN".to_owned())].into();
    let crawled = run(&site.runner("").await, Settings { values, ..settings() }).await.0;
    assert!(reached(&crawled.site.graphs[0]).contains("POST /pay"), "{:#?}", site.log());
}

#[tokio::test]
async fn nothing_goes_outside_the_origin_or_to_what_is_excluded() {
    let outside = Site::serve(|_| html("")).await;
    let away = outside.url.clone();
    let site = Site::serve(move |asked| match asked.line.as_str() {
        "GET /" => html(format!(
            "<a href={away}/a></a><a href=/leave></a><iframe src={away}></iframe><a href=/private/1></a>
            <meta http-equiv=refresh content='0;{away}'><form method=post action={away}><button></form>
            <form method=post action=/wipe><button></form>"
        )),
        "GET /sitemap.xml" => format!("<urlset><loc>{away}/mapped</loc>").into_response(),
        _ => see_other(&away),
    })
    .await;
    let filter = Filter { exclude: vec!["/private/*".parse().unwrap()], ..Filter::default() };
    run(&site.runner("").await, Settings { filter, keep_data: true, ..settings() }).await;
    assert_eq!(outside.log(), [""; 0]);
    assert_eq!(
        ["GET /leave", "GET /private", "POST /wipe"].map(|line| site.count(line)),
        [1, 0, 0]
    );
}

#[tokio::test]
async fn a_page_that_crashes_is_a_finding_and_its_repaired_twin_is_none() {
    for (status, expected) in [(500, &["server-error GET /report"][..]), (200, &[])] {
        let site = Site::serve(move |asked| match asked.line.as_str() {
            "GET /report" => (StatusCode::from_u16(status).unwrap(), "Report").into_response(),
            _ => html("<a href=/report>Report</a>"),
        })
        .await;
        assert_eq!(run(&site.runner("").await, settings()).await.1, expected);
    }
}
