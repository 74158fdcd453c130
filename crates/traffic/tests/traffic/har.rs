use serde_json::{Value, json};
use shakedown_model::{Content, Param};
use shakedown_traffic::Format;

use crate::{assert_reads_alike_resaved, gzip, import};

fn har(entries: Value) -> String {
    format!("{:#}", json!({"log": {"version": "1.2", "entries": entries}}))
}

fn get(url: &str, media_type: &str) -> Value {
    json!({"request": {"method": "GET", "url": url}, "response": {"status": 200, "content": {"mimeType": media_type}}})
}

pub fn sample() -> String {
    har(json!([
        {
            "startedDateTime": "2024-01-01T02:00:01+02:00", "time": 250, "_client": "orders",
            "request": {
                "method": "POST", "url": "https://Shop.test:443/login?next=/é",
                "headers": [{"name": ":authority", "value": "shop.test"}, {"name": "x-n", "value": 7}],
                "cookies": [{"name": "s", "value": "1"}],
                "postData": {"mimeType": "application/x-www-form-urlencoded", "params": [{"name": "user", "value": "a b"}]}
            },
            "response": {
                "status": "200",
                "headers": [{"name": "Content-Encoding", "value": "br"}, {"name": "Set-Cookie", "value": "a=1\nb=2"}],
                "content": {"mimeType": "application/json", "encoding": "base64", "text": "eyJpZCI6\nN30="}
            }
        },
        {
            "startedDateTime": "2024-01-01T00:00:00.000Z",
            "request": {"method": "PUT", "url": "http://[::1]:81", "postData": {"text": "{\"a\": \"\\\\\"}"}},
            "response": {"status": 0}
        },
        {
            "startedDateTime": "2024-01-01T00:00:02+0000",
            "request": {"url": "/page", "headers": [{"name": "Host", "value": "b.test"}]},
            "response": {"status": 200, "content": {"mimeType": "text/html; charset=iso-8859-1", "text": "café"}}
        }
    ]))
}

#[test]
fn entries_come_in_order_of_start() {
    let found = import(sample());
    assert_eq!(found.summary.format, Format::Har);
    assert_eq!(
        found.lines(),
        [
            r#"PUT http://[::1]:81/ {"a":"\\"} -> none"#,
            r#"POST https://shop.test/login?next=%2F%C3%A9 user=a%20b -> 200 {"id":7}"#,
            "GET http://b.test/page -> 200 café",
        ]
    );
    let login = &found.recorded[1];
    assert_eq!(
        (login.place.as_str(), login.client.as_str(), login.ended - login.started),
        ("entry 1", "orders", 0.25)
    );
    assert_eq!(login.request.headers, [Param::new("x-n", "7")]);
    assert_eq!(login.request.cookies, [Param::new("s", "1")]);
    let names: Vec<_> =
        login.response.as_ref().unwrap().headers.iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["set-cookie", "set-cookie", "content-type"]);
    assert_reads_alike_resaved(&sample());
}

#[test]
fn every_entry_is_kept_or_counted() {
    let with_header = |method, name| json!({"request": {"method": method, "url": "http://a/", "headers": [{"name": name, "value": "x"}]}});
    let found = import(har(json!([
        get("http://a/app.js?v=1", ""),
        get("http://a/avatar", "image/png"),
        get("http://a/app.js.map", "application/json"),
        get("http://a/packages/chart.js", "application/json"),
        {"request": {"method": "DELETE", "url": "http://a/a.png"}},
        with_header("OPTIONS", "Access-Control-Request-Method"),
        with_header("OPTIONS", "Accept"),
        with_header("GET", "Sec-WebSocket-Key"),
        get("wss://a/", ""),
        get("data:text/plain,x", ""),
        {"request": {"method": "CONNECT", "url": "a:443"}},
        {"request": 3},
        null,
    ])));
    assert_eq!(
        found.lines(),
        [
            "GET http://a/packages/chart.js -> 200",
            "DELETE http://a/a.png -> none",
            "OPTIONS http://a/ -> none"
        ]
    );
    assert_eq!(
        found.skipped(),
        [
            ("static asset", 3),
            ("CORS preflight", 1),
            ("WebSocket or other protocol upgrade", 2),
            ("URL that is not HTTP", 1),
            ("CONNECT tunnel", 1),
            ("broken entry", 2),
        ]
    );
    assert_eq!(found.summary.skipped["broken entry"].first, "entry 12");
}

#[test]
fn multipart_params_stand_in_for_a_missing_text() {
    let post = json!({"mimeType": "multipart/form-data", "params": [{"name": "f", "fileName": "a.txt", "value": "x"}]});
    let found =
        import(har(json!([{"request": {"method": "POST", "url": "http://a/", "postData": post}}])));
    let content = &found.recorded[0].request.body.as_ref().unwrap().content;
    assert!(
        matches!(content, Content::Multipart(parts) if parts[0].filename.as_deref() == Some("a.txt"))
    );
}

#[test]
fn bad_text_in_a_body_costs_only_that_text() {
    let text = har(
        json!([{"request": {"url": "http://a/"}, "response": {"status": 200, "content": {"text": "BODY"}}}]),
    );
    assert_eq!(
        import(text.replace("BODY", "\\ud83d \\ud83d\\ude00\t\\\\ud83d")).lines(),
        ["GET http://a/ -> 200 \u{fffd} 😀\t\\ud83d"]
    );
    let oversized = import(text.replace("BODY", &"x".repeat(13 << 20)));
    assert_eq!(oversized.lines(), ["GET http://a/ -> 200 …"]);
}

#[test]
fn a_cut_off_file_gives_what_is_whole() {
    let text = sample();
    let cut = &text[..text.find("/page").unwrap()];
    let found = import(cut);
    assert_eq!(
        (found.summary.exchanges, found.skipped()),
        (2, vec![("cut off by the end of the file", 1)])
    );
    assert_eq!(
        found.summary.notes,
        [format!("The file is cut off in line {}, after entry 2.", cut.lines().count())]
    );

    let packed = gzip(text.as_bytes());
    let found = import(&packed[..packed.len() - 4]);
    assert_eq!(found.summary.exchanges, 3);
    found.assert_note("could not be read to its end");
}
