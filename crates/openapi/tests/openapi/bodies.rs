use shakedown_model::api::Field;
use shakedown_model::request::PartData;
use shakedown_model::{Body, Content, Slot, wire};
use shakedown_openapi::{encode, slot};

use super::*;

fn body(api: &Api, value: Value) -> Body {
    encode(api, &api.operations[0], &[], Some((0, &value))).body.unwrap()
}

fn text(api: &Api, value: Value) -> String {
    String::from_utf8(wire::body(&body(api, value)).1).unwrap()
}

/// Each part as `name|filename|type|text`.
fn parts(api: &Api, value: Value) -> Vec<String> {
    let Content::Multipart(parts) = body(api, value).content else { panic!("not multipart") };
    let line = |part: shakedown_model::Part| {
        let data = if let PartData::Text(text) = part.data { text } else { "bytes".into() };
        [part.name, part.filename.unwrap_or_default(), part.media_type.unwrap_or_default(), data]
            .join("|")
    };
    parts.into_iter().map(line).collect()
}

fn slot_at(api: &Api, at: &str) -> Option<Slot> {
    slot(&api.operations[0], Some(0), &Field::Body(at.into()))
}

#[test]
fn each_media_type_gets_a_concrete_type_and_its_own_text() {
    let vendor = "application/vnd.a+json; charset=utf-8";
    let cases = [
        (vendor, json!("a"), vendor, "\"a\""),
        ("*/*", json!({"a": 1}), "application/json", "{\"a\":1}"),
        ("application/*+json", json!(null), "application/json", "null"),
        ("text/*", json!("a\"b"), "text/plain", "a\"b"),
        ("application/yaml", json!({"a": 1}), "application/yaml", "{\"a\":1}"),
        ("application/x-ndjson", json!([{}, 2]), "application/x-ndjson", "{}\n2\n"),
        ("application/octet-stream", json!("a\0"), "application/octet-stream", "a\0"),
        ("application/x-www-form-urlencoded", json!(7), "application/x-www-form-urlencoded", "7"),
    ];
    for (documented, value, media_type, expected) in cases {
        let api = clean(&with_body("3.0.3", documented, "{}", ""));
        assert_eq!(body(&api, value.clone()).media_type, media_type);
        assert_eq!(text(&api, value), expected);
        assert_eq!(
            slot_at(&api, "/a/0").is_some(),
            media_type == vendor || media_type == "application/json"
        );
    }
}

const FIELDS: &str = "File: {type: string, format: binary}, Form: {allOf: [{properties: {
    name: {type: string}, meta: {type: object}, tags: {type: array}, ids: {type: array},
    scan: {$ref: '#/components/schemas/File'}, pages: {type: array, items: {$ref: '#/components/schemas/File'}}}}]}";

fn form(media_type: &str, encoding: &str) -> Api {
    let media = format!("{{schema: {{$ref: '#/components/schemas/Form'}}, encoding: {encoding}}}");
    clean(&with_body("3.1.0", media_type, &media, FIELDS))
}

#[test]
fn forms_follow_their_encoding() {
    let api = form(
        "application/x-www-form-urlencoded",
        "{ids: {explode: false}, at: {style: deepObject}}",
    );
    let value = json!({"name": "a&b", "meta": {}, "tags": [1, 2], "ids": [1, 2], "at": {"x": 1}});
    assert_eq!(text(&api, value), "name=a%26b&meta=%7B%7D&tags=1&tags=2&ids=1,2&at%5Bx%5D=1");
    assert_eq!(slot_at(&api, "/name"), Some(Slot::Field("name".into())));
    assert_eq!(
        ["", "/meta", "/tags", "/meta/a"].map(|at| slot_at(&api, at)),
        [None, None, None, None]
    );
}

#[test]
fn multipart_has_files_text_and_json() {
    let api = form("multipart/form-data", "{pages: {contentType: 'image/png, image/gif'}}");
    let value =
        json!({"name": 1, "meta": {"a": 1}, "tags": ["a", {}], "scan": "hi", "pages": ["a", "b"]});
    let expected = [
        "name|||1",
        "meta||application/json|{\"a\":1}",
        "tags|||a",
        "tags||application/json|{}",
        "scan|scan.bin|application/octet-stream|hi",
        "pages|pages.png|image/png|bytes",
        "pages|pages2.png|image/png|bytes",
    ];
    assert_eq!(parts(&api, value), expected);
    assert_eq!(["/name", "/scan"].map(|at| slot_at(&api, at).is_some()), [true, false]);
}

#[test]
fn a_swagger_file_makes_the_form_multipart() {
    let api = clean(
        "swagger: '2.0'
consumes: [application/json]
paths:
  /a:
    post:
      parameters:
        - {name: note, in: formData, type: string}
        - {name: ids, in: formData, type: array}
        - {name: doc, in: formData, type: file, required: true}",
    );
    assert_body(&api, json!([{"doc": ""}]), json!([{"note": ""}]));
    let expected = ["note|||a", "ids|||1,2", "doc|doc.bin|application/octet-stream|b"];
    assert_eq!(parts(&api, json!({"note": "a", "ids": [1, 2], "doc": "b"})), expected);
    assert!(slot_at(&api, "/note").is_some());
}

#[test]
fn images_and_pdfs_are_files_of_their_type_that_hold_the_value() {
    let signatures: [(&str, &[u8]); 8] = [
        ("image/*", b"\x89PNG"),
        ("image/jpeg", b"\xff\xd8\xff"),
        ("image/gif", b"GIF89a"),
        ("image/bmp", b"BM"),
        ("image/webp", b"RIFF"),
        ("image/tiff", b"II*"),
        ("image/svg+xml", b"<svg"),
        ("application/pdf", b"%PDF-"),
    ];
    for (media_type, signature) in signatures {
        let api =
            clean(&with_body("3.0.3", media_type, "{schema: {type: string, format: binary}}", ""));
        let bytes = wire::body(&body(&api, json!("marker"))).1;
        assert!(bytes.starts_with(signature), "{media_type}");
        assert!(bytes.windows(6).any(|window| window == b"marker"), "{media_type}");
    }
}

fn xml(schema: &str, value: Value) -> String {
    let media = "{schema: {$ref: '#/components/schemas/Order'}}";
    text(&clean(&with_body("3.2.0", "application/xml", media, &format!("Order: {schema}"))), value)
}

#[test]
fn xml_follows_its_annotations() {
    let schema = "{properties: {id: {xml: {attribute: true, name: no}}, tag: {xml: {name: unused}},
        lines: {xml: {wrapped: true}, items: {xml: {name: line}}}}}";
    assert_eq!(
        xml(schema, json!({"tag": [1, 2], "id": 4, "lines": ["a"]})),
        "<Order no=\"4\"><tag>1</tag><tag>2</tag><lines><line>a</line></lines></Order>"
    );
    let spaced =
        "{xml: {name: o, prefix: p, namespace: 'urn:a'}, properties: {a: {xml: {prefix: p}},
        b: {xml: {prefix: unknown}}, c: {xml: {nodeType: text}}, d: {xml: {nodeType: cdata}}}}";
    assert_eq!(
        xml(spaced, json!({"a": 1, "b": 2, "c": "<", "d": "]]>"})),
        "<p:o xmlns:p=\"urn:a\"><p:a>1</p:a><b>2</b>&lt;<![CDATA[]]]]><![CDATA[>]]></p:o>"
    );
}

#[test]
fn xml_is_well_formed_whatever_the_value() {
    let schema =
        "{properties: {a: {xml: {attribute: true}}, b: {xml: {attribute: true, name: a}}}}";
    assert_eq!(
        xml(schema, json!({"a": ["\""], "b": 1, "1 <": "&\0", "": true})),
        "<Order a=\"[&quot;\\&quot;&quot;]\"><_1__>&amp;\u{fffd}</_1__><_>true</_></Order>"
    );
    assert_eq!(xml("{}", json!([1, [2]])), "<Order><Order>1</Order><Order>2</Order></Order>");
    assert!(xml("{}", json!(null)).contains("xsi:nil=\"true\""));
}
