use serde_json::{Value, json};
use shakedown_model::Content;
use shakedown_model::request::PartData;
use shakedown_traffic::{Options, is_postman_environment};

use crate::{Import, assert_reads_alike_resaved, file, import, import_path};

fn collection(items: Value) -> Import {
    import(json!({"item": items}).to_string())
}

fn script(listen: &str, source: &str) -> Value {
    json!([{"listen": listen, "script": {"exec": source.lines().collect::<Vec<_>>()}}])
}

fn pair(key: &str, value: &str) -> Value {
    json!({"key": key, "value": value})
}

pub fn sample() -> String {
    let url = json!({
        "raw": "ignored", "host": ["{{base}}"], "path": ["pets", ":id.json"], "variable": [pair("id", "{{n}}")],
        "query": [pair("q", "a&b"), {"key": "off", "value": "1", "disabled": true}, {"key": "flag", "value": null}]
    });
    let examples = json!([{"code": 404}, {"code": 200, "body": "{\"id\":1}"}]);
    let raw = json!({"mode": "raw", "raw": "{\"id\": {{id}}, // the pet\n \"n\": {{n}}, \"at\": \"//é\"}"});
    let collection = json!({
        "info": {"name": "Pets"},
        "variable": [pair("base", "http://{{host}}/v1"), pair("host", "a.test"), pair("n", "1")],
        "item": [
            {"name": "Folder", "variable": [pair("n", "2")], "item": [
                {"name": "Read", "request": {"url": url}, "response": examples,
                 "event": script("test", "pm.environment.set('id', pm.response.json().id);")},
                {"name": "Off", "disabled": true, "request": "http://a.test/off"}
            ]},
            {"name": "Write", "request": {"method": "post", "url": "{{base}}/last", "body": raw}}
        ]
    });
    format!("{:#}", json!({"collection": collection}))
}

#[test]
fn folders_variables_and_examples_are_read() {
    let found = import(sample());
    assert_eq!(
        found.lines(),
        [
            r#"GET http://a.test/v1/pets/2.json?q=a%26b&flag -> 200 {"id":1}"#,
            r#"POST http://a.test/v1/last {"id":"postman-value-1-id","n":1,"at":"//é"} -> none"#,
        ]
    );
    assert_eq!(found.recorded[0].name.as_deref(), Some("Read"));
    assert_eq!(found.recorded[0].gives, [("postman-value-1-id".to_owned(), "/id".to_owned())]);
    assert_eq!(
        (found.skipped(), found.summary.notes.len()),
        (vec![("disabled in the collection", 1)], 0)
    );
    assert_reads_alike_resaved(&sample());
}

#[test]
fn an_environment_beats_the_collection_which_beats_the_globals() {
    let environment = file(
        json!({"values": [pair("host", "b.test"), {"key": "n", "value": "8", "enabled": false}]})
            .to_string(),
    );
    let globals = file(json!({"values": [pair("host", "c.test"), pair("n", "9")], "_postman_variable_scope": "globals"}).to_string());
    let collection = file(sample());
    assert_eq!(
        [&environment, &globals, &collection].map(|file| is_postman_environment(file.path())),
        [true, true, false]
    );
    let options = Options { environments: vec![environment.path().into(), globals.path().into()] };
    let last = import_path(collection.path(), &options).unwrap().lines().remove(1);
    assert!(last.starts_with("POST http://b.test/") && last.contains("\"n\":1"), "{last}");
}

#[test]
fn a_missing_base_url_gives_a_reserved_origin() {
    let urls = [
        "{{baseUrl}}/a",
        "{{baseUrl}}a",
        "{{scheme}}://{{api host}}:{{port}}/a",
        "{{empty}}/a",
        "localhost:81/{{loop}}",
    ];
    let variables = [pair("empty", ""), pair("loop", "{{loop}}")];
    let found = import(
        json!({"variable": variables, "item": urls.map(|url| json!({"request": url}))}).to_string(),
    );
    let expected = [
        "baseurl.invalid/a",
        "baseurl.invalid/a",
        "api-host.invalid/a",
        "empty.invalid/a",
        "localhost:81/%7B%7Bloop%7D%7D",
    ];
    assert_eq!(found.lines(), expected.map(|url| format!("GET http://{url} -> none")));
    found.assert_note("no value: baseUrl, scheme, api host, port, empty, loop.");
}

#[test]
fn a_variable_that_multiplies_itself_is_bounded() {
    let variables = [pair("a", &format!("{}{{{{a}}}}{{{{a}}}}", "x".repeat(100_000)))];
    let found = import(json!({"variable": variables, "item": [{"request": "http://a/{{a}}"}, {"request": "http://a/"}]}).to_string());
    assert_eq!((found.summary.exchanges, found.skipped()), (1, vec![("too large", 1)]));
}

#[test]
fn authorization_is_inherited() {
    let item = |auth: Value| json!({"request": {"url": "http://a/", "auth": auth}});
    let found = collection(
        json!([{"auth": {"type": "bearer", "bearer": [pair("token", "t")]}, "item": [{"item": [
            item(Value::Null),
            item(json!({"type": "noauth"})),
            item(json!({"type": "basic", "basic": {"username": "a", "password": "b"}})),
            item(json!({"type": "apikey", "apikey": [pair("key", "X-Key"), pair("value", "k")]})),
            item(json!({"type": "apikey", "apikey": [pair("key", "key"), pair("value", "k"), pair("in", "query")]})),
            item(json!({"type": "oauth2", "oauth2": [pair("accessToken", "o")]})),
            item(json!({"type": "digest"})),
        ]}]}]),
    );
    let sent = found.recorded.iter().map(|recorded| {
        let params = recorded.request.headers.iter().chain(&recorded.request.query);
        params.map(|param| format!("{}: {}", param.name, param.value)).collect::<String>()
    });
    let expected = [
        "Authorization: Bearer t",
        "",
        "Authorization: Basic YTpi",
        "X-Key: k",
        "key: k",
        "Authorization: Bearer o",
        "",
    ];
    assert_eq!(sent.collect::<Vec<_>>(), expected);
    found.assert_note("computes digest authorization");
}

#[test]
fn every_body_mode_is_read_and_no_file_is() {
    let private = file("private");
    let item =
        |body: Value| json!({"request": {"method": "POST", "url": "http://a/", "body": body}});
    let found = collection(json!([
        item(
            json!({"mode": "urlencoded", "urlencoded": [pair("a", "b c"), {"key": "off", "disabled": true}]})
        ),
        item(json!({"mode": "graphql", "graphql": {"query": "{a{b}}", "variables": "{\"c\": 1}"}})),
        item(json!({"mode": "raw", "raw": "<a>//b</a>", "options": {"raw": {"language": "xml"}}})),
        item(json!({"mode": "file", "file": {"src": private.path()}})),
        item(
            json!({"mode": "formdata", "formdata": [{"key": "f", "type": "file", "src": [private.path()]}]})
        ),
    ]));
    let bodies =
        ["a=b%20c", r#"{"query":"{a{b}}","variables":{"c":1}}"#, "<a>//b</a>", "Sample file"];
    assert_eq!(found.lines()[..4], bodies.map(|body| format!("POST http://a/ {body} -> none")));
    let Content::Multipart(parts) = &found.recorded[4].request.body.as_ref().unwrap().content
    else {
        panic!()
    };
    assert_eq!(parts[0].data, PartData::Text("Sample file".into()));
    assert_eq!(parts[0].filename.as_deref(), private.path().file_name().unwrap().to_str());
}

#[test]
fn scripts_tell_what_an_answer_gives() {
    let stand_in = "postman-value-1-x";
    for (source, pointer, value) in [
        ("pm.globals.set(\"x\", pm.response.json().a[0]['b/c'])", Some("/a/0/b~1c"), stand_in),
        (
            "var j = JSON.parse(responseBody)\nvar u = j.user || {};\npostman.setEnvironmentVariable('x', u?.id);",
            Some("/user/id"),
            stand_in,
        ),
        (
            "const {data: d} = pm.response.json();\nif (d == 1) { pm.collectionVariables.set('x', d.id.toString()) }",
            Some("/data/id"),
            stand_in,
        ),
        (
            "let t = pm.response.json().t; pm.environment.set('x', `Bearer ${t}`)",
            Some("/t"),
            "Bearer postman-value-1-x",
        ),
        (
            "pm.environment.set('y', 'b'); pm.environment.set('x', 'a' + pm.environment.get('y'))",
            None,
            "ab",
        ),
        ("// pm.environment.set('x', 'a')", None, "{{x}}"),
        ("pm.environment.set('x', pm.response.json().list.find(a => a.ok).id)", None, "{{x}}"),
        ("pm.environment.set('x', pm.response.json().id + 1)", None, "{{x}}"),
    ] {
        let found = collection(json!([
            {"request": "http://a/", "event": script("test", source)},
            {"request": {"url": "http://a/", "header": "X: {{x}}"}},
        ]));
        assert_eq!(
            found.recorded[0].gives.first().map(|(_, pointer)| pointer.as_str()),
            pointer,
            "{source}"
        );
        assert_eq!(found.recorded[1].request.headers[0].value, value, "{source}");
    }
}

#[test]
fn dynamic_values_differ_by_use_but_not_by_import() {
    let before =
        script("prerequest", "pm.variables.set('kept', pm.variables.replaceIn('{{$guid}}'))");
    let items =
        json!([{"request": "http://a/?a={{$guid}}&b={{kept}}&c={{kept}}", "event": before}]);
    let found = collection(items.clone());
    let [a, b, c] = &found.recorded[0].request.query[..] else { panic!() };
    assert!(a.value.len() == 36 && a.value != b.value && b.value == c.value);
    assert_eq!(found.lines(), collection(items).lines());
}

#[test]
fn a_cut_off_collection_gives_its_whole_requests() {
    let text = sample();
    let found = import(&text[..text.find("/last").unwrap()]);
    assert_eq!(
        (found.summary.exchanges, found.skipped()[1]),
        (1, ("cut off by the end of the file", 1))
    );
    found.assert_note("cut off in line");
}
