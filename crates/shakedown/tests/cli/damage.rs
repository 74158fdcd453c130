//! A target whose every answer is damaged anew. This reaches each reader of pages, headers and messages.

use practice_damage::{Damage, rounds};
use serde_json::json;

use crate::stub::{Reply, Stub};
use crate::support::{Project, json_body, operation, parameter};

const PAGES: [&str; 3] = [
    r#"<meta charset=utf-8><base href=/shop/><a href="item/7?sort=name&amp;page=2#top">Item 7</a><a href=/list/2020/05>May</a>
       <form action=/save method=post><input type=hidden name=csrf value=a1b2c3d4e5f6a7b8><input name=mail type=email maxlength=20>
       <input type=number name=n min=1 max=9 step=2><input name=zip pattern="\d{5}"><select name=k><option value=1>One</select>
       <input type=date name=d min=2020-01-31><button name=go formaction=/other>Save</button></form>"#,
    r#"<meta http-equiv=refresh content="0; url=/next"><button onclick="location.href='/go?x=1'">Go</button>
       <iframe src=/frame></iframe><table><tr><td>12.05.2020 10:11<td><a href=/users/3/edit>Edit</a></table>
       <form enctype=multipart/form-data method=post><input type=file name=f accept=.png><textarea name=t></textarea></form>"#,
    "<pre>Traceback (most recent call last):\n  File \"/srv/app.py\", line 3, in view\nKeyError: 'id'\n\
     \tat a.B.run(B.java:4)\n\tat a.C.go(C.java:9)</pre><a href=/>Home</a>",
];
const TEXTS: [&str; 4] = [
    "name must be between 3 and 20 characters, and match \"[a-z]+\"",
    "Missing required field 'owner.tags[0]'; size: expected one of [S, M, L], at most 10.5",
    "java.sql.SQLException: syntax error near \"'\" at a.B.run(B.java:4) at a.C.go(C.java:9)",
    "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhIiwiZXhwIjo5fQ.c2lnbmF0dXJl http://localhost/items/7",
];
const HEADERS: [(&str, &str); 7] = [
    (
        "Set-Cookie",
        "sid=a1b2c3d4e5f6a7b8; Path=/; Max-Age=60; Expires=Wed, 21 Oct 2099 07:28:00 GMT",
    ),
    ("Location", "/items/7?back=%2Fhome#top"),
    ("Content-Disposition", "inline; filename*=UTF-8''r%C3%A9.txt"),
    ("Link", "</items?page=2>; rel=\"next\""),
    ("WWW-Authenticate", "Bearer realm=\"api\", error=\"invalid_token\""),
    ("Content-Security-Policy", "default-src 'self'; script-src 'nonce-abc'"),
    ("Allow", "GET, POST"),
];

fn damaged_server(seed: u64) -> Stub {
    let (mut damage, mut answers) = (Damage::seeded(seed), 0_usize);
    Stub::start(move |seen| {
        answers += 1;
        let text = damage.of(&TEXTS);
        let mut reply = match (seen.path().starts_with("/items"), answers % 7) {
            (true, 0) => Reply::json(500, json!({"error": text})),
            (true, 1) => {
                Reply::json(422, json!({"detail": [{"loc": ["body", "name"], "msg": text}]}))
            }
            (true, 2) => Reply::raw(400, "text/plain", text),
            (true, _) => Reply::json(200, json!({"id": answers, "name": text})),
            (false, 0) => Reply::empty(302),
            (false, _) => Reply::raw(200, "text/html; charset=utf-8", damage.of(&PAGES)),
        };
        let (name, value) = HEADERS[answers / 7 % HEADERS.len()];
        for (name, value) in [(name, value), HEADERS[1]] {
            reply = reply.with(name, damage.of(&[value]).replace(['\n', '\0'], ""));
        }
        reply
    })
}

#[test]
fn a_scan_reads_damaged_answers_to_its_end() {
    let body = json_body(json!({"type": "object", "properties": {"name": {"type": "string"}}}));
    let id = parameter("path", "id", json!({"type": "integer"}));
    let project = Project::with_paths(json!({
        "/items": {"post": operation(json!({"requestBody": body}))},
        "/items/{id}": {"get": operation(json!({"parameters": [id]}))},
    }));
    for seed in 0..rounds(1) as u64 {
        let server = damaged_server(seed);
        let ran = project.seeded(&["scan", "api.json", "--url", &server.url], seed, 2000);
        assert!(!ran.err.contains("panicked"), "seed {seed}: {}", ran.err);
        assert_eq!(project.report()["status"], "complete", "seed {seed}: {}", ran.err);
        let seen = server.seen();
        let paths = std::collections::HashSet::<_>::from_iter(seen.iter().map(|own| own.path()));
        assert!(seen.len() > 1000 && paths.len() > 20, "seed {seed}: {paths:?} {}", ran.err);
    }
}
