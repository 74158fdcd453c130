use shakedown_model::api::Field;
use shakedown_model::{Slot, wire};
use shakedown_openapi::{encode, slot};

use super::*;

fn api(version: &str, location: &str, keywords: &str) -> Api {
    let path = if location == "path" { "/{c}" } else { "/" };
    clean(&format!(
        "{version}\npaths: {{'{path}': {{get: {{parameters: [{{name: c, in: {location}, {keywords}}}]}}}}}}
components: {{schemas: {{List: {{type: array}}, Id: {{type: integer}}}}}}"
    ))
}

fn sent(api: &Api, value: &Value) -> String {
    let request = encode(api, &api.operations[0], &[Some(value.clone())], None);
    match request.headers.first() {
        Some(header) => header.value.clone(),
        None if !request.cookies.is_empty() => wire::cookies(&request.cookies),
        None => wire::target(&request).trim_start_matches(['/', '?']).to_owned(),
    }
}

#[test]
fn every_style_writes_every_shape() {
    let values = [json!(null), json!("a/b"), json!(["a,", 2]), json!({"x": 1, "y": "b"})];
    let table = [
        ("path", "simple", false, ["", "a%2Fb", "a%2C,2", "x,1,y,b"]),
        ("path", "simple", true, ["", "a%2Fb", "a%2C,2", "x=1,y=b"]),
        ("path", "label", false, [".", ".a%2Fb", ".a%2C,2", ".x,1,y,b"]),
        ("path", "label", true, [".", ".a%2Fb", ".a%2C.2", ".x=1.y=b"]),
        ("path", "matrix", false, [";c", ";c=a%2Fb", ";c=a%2C,2", ";c=x,1,y,b"]),
        ("path", "matrix", true, [";c", ";c=a%2Fb", ";c=a%2C;c=2", ";x=1;y=b"]),
        ("query", "form", false, ["c=", "c=a%2Fb", "c=a%2C,2", "c=x,1,y,b"]),
        ("query", "form", true, ["c=", "c=a%2Fb", "c=a%2C&c=2", "x=1&y=b"]),
        ("query", "spaceDelimited", false, ["c=", "c=a%2Fb", "c=a%2C%202", "c=x%201%20y%20b"]),
        ("query", "pipeDelimited", false, ["c=", "c=a%2Fb", "c=a%2C%7C2", "c=x%7C1%7Cy%7Cb"]),
        ("query", "pipeDelimited", true, ["c=", "c=a%2Fb", "c=a%2C&c=2", "x=1&y=b"]),
        (
            "query",
            "deepObject",
            true,
            ["c=", "c=a%2Fb", "c%5B%5D=a%2C&c%5B%5D=2", "c%5Bx%5D=1&c%5By%5D=b"],
        ),
        ("header", "simple", false, ["", "a/b", "a,,2", "x,1,y,b"]),
        ("header", "simple", true, ["", "a/b", "a,,2", "x=1,y=b"]),
        ("cookie", "form", false, ["c=", "c=a/b", "c=a,,2", "c=x,1,y,b"]),
        ("cookie", "cookie", true, ["c=", "c=a/b", "c=a,; c=2", "x=1; y=b"]),
    ];
    for (location, style, explode, expected) in table {
        let api = api("openapi: 3.2.0", location, &format!("style: {style}, explode: {explode}"));
        assert_eq!(
            values.each_ref().map(|value| sent(&api, value)),
            expected,
            "{style} in {location}"
        );
    }
}

#[test]
fn swagger_lists_follow_their_collection_format() {
    let formats = [
        ("null", "1,2"),
        ("ssv", "1%202"),
        ("tsv", "1%092"),
        ("pipes", "1%7C2"),
        ("multi", "1&c=2"),
    ];
    for (format, expected) in formats {
        let api =
            api("swagger: '2.0'", "query", &format!("type: array, collectionFormat: {format}"));
        assert_eq!(sent(&api, &json!([1, 2])), format!("c={expected}"));
    }
}

#[test]
fn reserved_characters_content_and_nesting() {
    let cases = [
        ("query", "allowReserved: true", json!("/a?%41%&#é"), "c=/a?%41%25%26%23%C3%A9"),
        ("query", "content: {application/json: {}}", json!(["a"]), "c=%5B%22a%22%5D"),
        ("query", "style: deepObject", json!({"a": [{"b": 1}]}), "c%5Ba%5D%5B0%5D%5Bb%5D=1"),
        (
            "querystring",
            "content: {application/x-www-form-urlencoded: {}}",
            json!({"a": [1, 2]}),
            "a=1&a=2",
        ),
        ("querystring", "content: {application/json: {}}", json!({}), "%7B%7D"),
    ];
    for (location, keywords, value, expected) in cases {
        assert_eq!(sent(&api("openapi: 3.2.0", location, keywords), &value), expected);
    }
}

#[test]
fn only_plain_scalars_have_a_slot() {
    let slot_of = |api: &Api| slot(&api.operations[0], None, &Field::Parameter(0));
    let plain = api("openapi: 3.0.3", "path", "schema: {$ref: '#/components/schemas/Id'}");
    assert_eq!(slot_of(&plain), Some(Slot::Path("c".into())));
    let request = encode(&plain, &plain.operations[0], &[Some(json!("a/b"))], None);
    assert_eq!(request.get(&Slot::Path("c".into())), Some(json!("a/b")));
    for keywords in [
        "style: label",
        "schema: {$ref: '#/components/schemas/List'}",
        "content: {application/json: {}}",
    ] {
        assert_eq!(slot_of(&api("openapi: 3.0.3", "path", keywords)), None, "{keywords}");
    }
}
