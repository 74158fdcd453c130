//! Where the values of a request come from.

use shakedown_cases::Options;
use shakedown_model::{Access, Api, Fact, Fresh, Operation, Source};

use crate::support::{Entry, build, build_with, entry, options};

#[track_caller]
fn check<const N: usize>(steps: [(Entry, &str); N]) {
    let (entries, expected): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
    assert_eq!(build(entries).lines(), [expected]);
}

#[test]
fn a_small_number_is_bound_only_where_the_names_agree() {
    check([
        (entry("POST /carts", 201, r#"{"id":1,"count":2}"#), "- POST /carts"),
        (
            entry("POST /orders {\"cartId\":1,\"quantity\":1}", 201, r#"{"id":1}"#),
            "- POST /orders cartId=0:/id",
        ),
        (entry("GET /carts/1?page=1", 200, "{}"), "- GET /carts/{id} id=0:/id"),
        (
            entry("GET /orders/1/lines/2", 200, "{}"),
            "- GET /orders/{order_id}/lines/{id} order_id=1:/id",
        ),
        (entry("GET /shops/1", 200, "{}"), "- GET /shops/{id}"),
        (entry("POST /refund {\"order\":1}", 200, "{}"), "- POST /refund order=1:/id"),
        (
            entry("POST /share {\"link\":\"/orders/1\"}", 200, "{}"),
            "- POST /share link=/orders/1:/id",
        ),
    ]);
}

#[test]
fn what_was_made_comes_from_its_making_and_not_from_a_list() {
    check([
        (entry("POST /notes", 201, "").giving("location", "/notes/7"), "- POST /notes"),
        (entry("GET /notes", 200, r#"[{"id":6},{"id":7},{"id":"about-us"}]"#), "- GET /notes"),
        (entry("GET /notes/7", 200, "{}"), "- GET /notes/{id} id=0:LocationId"),
        (entry("GET /notes/6.json", 200, "{}"), "- GET /notes/{id}.json id=1:/0/id"),
        (entry("GET /notes/about-us", 200, "{}"), "- GET /notes/{id}"),
    ]);
}

#[test]
fn an_unlikely_value_is_bound_whatever_its_name() {
    check([
        (entry("POST /uploads", 200, r#"{"handle":"f81d4fae7dec11d0"}"#), "- POST /uploads"),
        (
            entry("GET /view?what=f81d4fae7dec11d0", 200, "{}").giving("x-next", "a9b8c7d6e5"),
            "- GET /view what=0:/handle",
        ),
        (
            entry("GET /view", 200, "{}").with("X-From", "a9b8c7d6e5"),
            "- GET /view X-From=1:Header(x-next)",
        ),
    ]);
}

#[test]
fn made_up_names_are_fresh_and_their_later_uses_follow() {
    let id = "3f2b8c1e-6a4d-4e0f-9b7a-1c2d3e4f5a6b";
    let team = format!(r#"POST /teams {{"name":"owls","colour":"red","league_id":"{id}"}}"#);
    check([
        (
            entry(&team, 201, "{}").with("Idempotency-Key", "k-1"),
            "- POST /teams Idempotency-Key=fresh name=fresh",
        ),
        (entry("GET /teams/owls", 200, "{}"), "- GET /teams/{id} id=sent0:name"),
        (entry("GET /birds/owls", 200, "{}"), "- GET /birds/owls"),
        (
            entry("PUT /boxes/tools {\"for\":\"team:owls\"}", 201, "{}"),
            "- PUT /boxes/{id} id=fresh for=team:sent0:name",
        ),
        (entry("POST /teams/search {\"name\":\"larks\"}", 200, "[]"), "- POST /teams/search"),
        (entry("POST /teams {\"name\":\"owls\"}", 409, "{}"), "- POST /teams name=sent0:name"),
    ]);
}

#[test]
fn a_fresh_address_reaches_nobody() {
    let made = build([entry(r#"POST /contacts {"email":"ann@corp.de"}"#, 201, "{}")]);
    let expected = Fresh::Text { prefix: "ann".into(), letters: 6, suffix: "@example.com".into() };
    assert_eq!(made.scenarios[0].steps[0].bindings[0].from, Source::Fresh(expected));
}

#[test]
fn pages_give_hidden_fields_links_and_tokens_in_scripts() {
    let form = r#"<form><input type=hidden name="_token" value="Zk3J9xQ1aa"></form>"#;
    let list = r#"<a href="/posts/new">New</a><p>Saved <a href="/posts/12/edit">it</a>
        <script>window.formKey = "Qq81Lm55Zt";</script>"#;
    check([
        (entry("GET /posts/new", 200, form), "- GET /posts/new"),
        (
            entry("POST /posts _token=Zk3J9xQ1aa&body=x", 302, ""),
            "- POST /posts _token=0:HtmlField(_token)",
        ),
        (entry("GET /posts", 200, list), "- GET /posts"),
        (
            entry("GET /posts/12/edit", 200, "<p>"),
            r#"- GET /posts/{id}/edit id=2: <a href="/posts/*/"#,
        ),
        (
            entry("DELETE /posts/12", 204, "").with("X-CSRF", "Qq81Lm55Zt"),
            r#"- DELETE /posts/{id} id=2: <a href="/posts/*/ X-CSRF=2:ormKey = "*""#,
        ),
    ]);
}

#[test]
fn preconditions_are_bound_or_dropped_and_browser_headers_go() {
    let cached =
        entry("GET /doc", 304, "").with("If-None-Match", "\"3\"").with("Sec-Fetch-Mode", "cors");
    let made = build([
        entry("GET /doc", 200, "{}").giving("etag", "\"3\""),
        cached.with("Referer", "http://localhost:8080/").with("X-Tenant", "a"),
        entry("PUT /doc {}", 200, "{}").with("If-Match", "\"3\""),
        entry("PUT /doc {}", 200, "{}").with("If-Match", "\"9\""),
    ]);
    let steps = &made.scenarios[0].steps;
    let headers = |step: usize| {
        Vec::from_iter(steps[step].request().unwrap().headers.iter().map(|own| own.name.as_str()))
    };
    assert_eq!((headers(1), &steps[1].expect[..]), (vec!["X-Tenant"], &[Fact::SUCCESS][..]));
    assert_eq!(made.lines()[0][2], "- PUT /doc If-Match=0:Header(etag)");
    assert!(headers(3).is_empty());
}

#[test]
fn the_document_names_the_operations_below_the_base_path() {
    let operation = |path: &str| Operation {
        method: "GET".into(),
        path: path.into(),
        template: path.into(),
        ..Operation::default()
    };
    let api = Api {
        operations: vec![operation("/pets/{pet}"), operation("/pets/mine")],
        ..Api::default()
    };
    let access = Access::default();
    let entries =
        ["GET /v2/pets/rex", "GET /v2/pets/mine", "GET /health"].map(|line| entry(line, 200, "{}"));
    let made =
        build_with(Options { api: Some(&api), base_path: "/v2", ..options(&access) }, entries);
    assert_eq!(made.lines(), [["- GET /pets/{pet}", "- GET /pets/mine", "- GET /health"]]);
    assert_eq!(made.scenarios[0].steps[2].request().unwrap().base.as_deref(), Some(""));
}
