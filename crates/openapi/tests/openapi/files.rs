//! Files as people save them, and files that are something else.

use serde_json::json;
use shakedown_openapi::load;

use super::*;

fn error(text: &str) -> String {
    load_files(&[("api", text)]).0.unwrap_err().to_string()
}

#[test]
fn encodings_and_line_ends_do_not_matter() {
    let yaml = "openapi: 3.0.3\r\ninfo: {title: Café}\r\npaths:\r\n  /a:\r\n    get: {}\r\n";
    let json = "{\"openapi\": \"3.0.3\",\r\n\t\"info\": {\"title\": \"Café\"},\r\n\t\"tags\": [[], {}, \"\\\"\"],\r\n\t\"paths\": {\"\\/a\": {\r\n\"get\": {}}}}";
    for text in [yaml, json] {
        let marked = format!("\u{feff}{text}");
        let wide = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.into(), marked.into_bytes(), wide] {
            let api = load("api.txt", &mut |_| Ok(bytes.clone())).unwrap().api;
            assert_eq!(api.title, "Café");
            assert_eq!(api.operations[0].place.to_string(), "api.txt:5 at /paths/~1a/get");
        }
    }
}

#[test]
fn lax_json_is_read() {
    let api = clean(
        "// generated\n{\"openapi\": \"3.1.0\", /* it's \"new\" */\n\t'paths': {\"/a//b\": {\"post\": {\n\
         \"requestBody\": {\"content\": {\"*/*\": {\"schema\":\n\
         {\"minimum\": 1, \"maximum\": Infinity, \"exclusiveMinimum\": NaN,}}}},}},},}",
    );
    assert_eq!(names(&api), ["POST /a//b"]);
    assert_eq!(api.operations[0].place.line, Some(3));
    assert_eq!(*body_schema(&api), json!({"minimum": 1}));
}

#[test]
fn pasted_and_mangled_text_is_read() {
    let texts = [
        "```yaml\nopenapi: 3.0.0\npaths: {/a: {get: {}}}\n```\n",
        "openapi:\u{a0}3.0.0\npaths:\n\u{a0}\u{a0}/a: {get: {summary: \"it\u{92}s\"}}",
        "{\"openapi\": \"3.0.0\",\n\"info\": {\"title\": \"\\ud83d\\ude00 \\ud83d\"},\n\"paths\": {\"/a\": {\"get\": {}}}}",
        &json!("{\"openapi\": \"3.0.0\",\n\n\"paths\": {\"/a\": {\"get\": {}}}}").to_string(),
    ];
    for text in texts {
        assert_eq!(clean(text).operations[0].place.to_string(), "api.yaml:3 at /paths/~1a/get");
    }
    assert_eq!(clean(texts[2]).title, "😀 \u{fffd}");
}

#[test]
fn bare_yaml_scalars_keep_their_text() {
    let schema = "{type: string, enum: [2030-01-02, 12:30:00, NO, on, 007, 1.10, 1e3, 0x1F, True], maxLength: .inf}";
    let api = clean(&with_schema("3.0", schema, ""));
    let written = ["2030-01-02", "12:30:00", "NO", "on", "007", "1.10", "1e3", "0x1F", "True"];
    assert_eq!(*body_schema(&api), json!({"type": "string", "enum": written}));
}

#[test]
fn merge_keys_and_bare_statuses_are_read() {
    let api = clean(
        "---
swagger: 2.0
x-errors: &errors {404: {description: a}, 201: {description: b}}
paths:
  /a:
    get:
      responses:
        201: {schema: {type: integer}}
        <<: [*errors]
---
",
    );
    assert_eq!(api.operations[0].response(201).unwrap().content[0].media_type, "*/*");
    assert!(api.operations[0].response(404).is_some());
}

#[test]
fn a_repeated_key_is_reported_once() {
    let yaml = "openapi: 3.0.0\npaths:\n  /a: {get: {}}\n  /a: {get: {}, put: {}}";
    let json = "{\"openapi\": \"3.0.0\",\n\"paths\": {\n\"/a\": {\"get\": {}},\n\"/a\": {\"get\": {}, \"put\": {}}}}";
    for loaded in [read(yaml), read(json)] {
        assert_eq!(names(&loaded.api), ["GET /a", "PUT /a"]);
        let warnings: Vec<_> = loaded.warnings.iter().map(ToString::to_string).collect();
        let expected =
            "api.yaml:4 at /paths/~1a: this key appears more than once; only the last one is used";
        assert_eq!(warnings, [expected]);
    }
}

#[test]
fn each_wrong_file_gets_its_own_advice() {
    let cases = [
        (" \n# nothing\n", "api: the document is empty"),
        ("<!DOCTYPE html><script>SwaggerUIBundle({url: '/v1/spec'})", "seems to be /v1/spec"),
        ("<html></html>", "often /openapi.json"),
        (r#"{"info": {"name": "a"}, "item": []}"#, "Postman collection"),
        (r#"{"log": {"entries": []}}"#, "HAR recording"),
        ("asyncapi: 3.0.0", "AsyncAPI"),
        (r#"{"swaggerVersion": "1.2"}"#, "Swagger 1.2 is too old"),
        ("\nopenapi: 4.0.0", "api:2: version 4.0.0 is not supported"),
        (r#"{"detail": "Not authenticated"}"#, "Not authenticated"),
        ("PK\u{3}\u{4}", "unpack it"),
        ("{\"openapi\": \"3.0.0\"\n \"paths\": {}}", "api:2:2: invalid JSON: expected `,` or `}`"),
        ("{\"openapi\": \"3.0.0\", \"paths\": {", "cut short"),
        ("openapi: 3.0.0\npaths:\n\t/a: {}", "Indent with plain spaces"),
        ("openapi: 3.0.0\ninfo:\n  title: a: b", "api:3:11: invalid YAML"),
        ("openapi: 3.0.0\n---\npaths: {}", "a second document"),
        ("\"\\e[2J\"", "\\u{1b}[2J"),
    ];
    for (text, expected) in cases {
        assert!(error(text).contains(expected), "{}", error(text));
    }
    let missing = load("gone.yaml", &mut |_| Err(io::Error::other("no such file"))).unwrap_err();
    let expected = "gone.yaml: cannot read the document: no such file. Check the path or URL.";
    assert_eq!(missing.to_string(), expected);
}

#[test]
fn size_and_depth_are_bounded() {
    let mut doubling = "openapi: 3.0.0\na0: &a0 [x, x]\n".to_owned();
    (1..40).for_each(|n| doubling += &format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
    assert!(error(&doubling).contains("aliases expand to too much data"));
    assert!(error(&"[".repeat(10_000)).contains("invalid JSON"));
    assert!(error(&"- ".repeat(200)).contains("deeper than 128"));

    let nested = format!("{}{{}}{}", "{items: ".repeat(115), "}".repeat(115));
    assert!(body_schema(&clean(&with_schema("3.0.0", &nested, ""))).is_object());
}

#[test]
fn thousands_of_operations_and_chained_schemas_load() {
    let mut text = "openapi: 3.0.0\npaths:\n".to_owned();
    let mut schemas = "components:\n  schemas:\n    S4000: {}\n".to_owned();
    for n in 0..4000 {
        let schema = format!("{{$ref: '#/components/schemas/S{n}'}}");
        text += &format!(
            "  /r{n}:\n    get: {{parameters: [{{name: a, in: query, schema: {schema}}}]}}\n"
        );
        schemas += &format!("    S{n}: {{items: {{$ref: '#/components/schemas/S{}'}}}}\n", n + 1);
    }
    let api = clean(&(text + &schemas));
    assert_eq!((api.operations.len(), api.definitions.len()), (4000, 4001));
    assert_eq!(api.operations[3999].place.line, Some(8002));
}
