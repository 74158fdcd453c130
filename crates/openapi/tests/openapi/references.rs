use super::*;

#[test]
fn files_are_fetched_once_and_only_when_needed() {
    let (loaded, fetched) = load_files(&[
        (
            "./spec/api.yaml",
            "openapi: 3.0.3
x-logo: {$ref: logo.yaml}
paths: {$ref: paths/all.yaml}
components: {schemas: {Note: {$ref: '../models/a note.yaml'}, Id: {type: integer}}}",
        ),
        (
            "spec/paths/all.yaml",
            "/notes:
  post:
    requestBody:
      content:
        application/json:
          schema: {$ref: '../../models/a%20note.yaml'}
          example: {$ref: data.yaml}
          examples: {one: {$ref: '#/x-example'}, far: {externalValue: far.json}}
x-example: {value: {id: 1}}",
        ),
        (
            "models/a note.yaml",
            "properties:
  id: {$ref: '../spec/api.yaml#/components/schemas/Id'}
  other: {$ref: '#/components/schemas/Id'}
  next: {$ref: './a note.yaml'}",
        ),
    ]);
    let Loaded { api, warnings } = loaded.unwrap();
    assert_eq!(warnings, []);
    assert_eq!(fetched, ["./spec/api.yaml", "spec/paths/all.yaml", "models/a note.yaml"]);
    assert_eq!(api.definitions.keys().collect::<Vec<_>>(), ["Note", "Id"]);
    assert_eq!(api.operations[0].place.to_string(), "spec/paths/all.yaml:2 at /~1notes/post");
    let examples = &api.operations[0].body.as_ref().unwrap().content[0].examples;
    assert_eq!(*examples, [json!({"$ref": "data.yaml"}), json!({"id": 1})]);
    assert_body(&api, json!([{"next": {"id": 1}}]), json!([{"next": {"other": "1"}}]));
}

#[test]
fn a_document_from_a_url_reaches_no_local_file() {
    let references =
        ["file:///notes/a.yaml", "FILE:a.yaml", "/notes/a.yaml", "../b.yaml", "C:\\a.yaml"];
    let parts: Vec<_> = references.iter().map(|to| format!("{{$ref: '{to}'}}")).collect();
    let text =
        with_schema("3.1.0", &format!("{{$id: 'file:///x/', allOf: [{}]}}", parts.join(",")), "");
    let (loaded, fetched) = load_files(&[("http://api.invalid/v1/spec?a", &text)]);
    assert_eq!(fetched[1..], ["http://api.invalid/notes/a.yaml", "http://api.invalid/b.yaml"]);
    assert_eq!(loaded.unwrap().warnings.len(), 5);

    let local = with_schema("3.1.0", "{$ref: 'http://api.invalid/a'}", "Own: {$ref: own.yaml}");
    let remote = "allOf: [$ref: 'file:///own.yaml', $ref: '#/components/schemas/Own']";
    let (_, fetched) = load_files(&[("api.yaml", &local), ("http://api.invalid/a", remote)]);
    assert_eq!(fetched, ["api.yaml", "http://api.invalid/a"]);
}

#[test]
fn pointers_are_split_before_they_are_unescaped() {
    let api = clean(
        "openapi: 3.1.0
paths:
  /old/{id}: {$ref: '#/paths/~1new~0~1%7Bid%7D', delete: {}}
  /new~/{id}:
    parameters: [{name: id, in: path}]
    get: {}
  /b/{id}: {put: {parameters: [$ref: '#/paths/~1old~1{id}/parameters/0']}}",
    );
    assert_eq!(names(&api), ["GET /old/{id}", "DELETE /old/{id}", "GET /new~/{id}", "PUT /b/{id}"]);
}

#[test]
fn ids_anchors_and_defs_name_schemas_without_a_fetch() {
    let schemas = "
  Box: {$id: 'https://schemas.invalid/box', $defs: {side: {$anchor: side, type: integer}},
        properties: {w: {$ref: '#/$defs/side'}, h: {$ref: '#side'}, lid: {$ref: lid}}},
  Lid: {$id: 'https://schemas.invalid/lid', type: boolean}";
    let text = with_schema("3.1.0", "{$ref: 'https://schemas.invalid/box'}", schemas);
    let invalid = json!([{"w": ""}, {"h": ""}, {"lid": 1}]);
    assert_body(&clean(&text), json!([{"w": 1, "h": 1, "lid": true}]), invalid);
}

#[test]
fn siblings_of_a_reference_limit_values_from_3_1_on() {
    let schema = "{$ref: '#/components/schemas/N', maximum: 5, readOnly: true}";
    let read = |version| clean(&with_schema(version, schema, "N: {type: integer}"));
    assert_eq!(*body_schema(&read("3.0.3")), json!({"$ref": "#/$defs/N", "readOnly": true}));
    assert_body(&read("3.1.0"), json!([5]), json!([6, "a"]));
}

#[test]
fn a_broken_reference_costs_only_its_part() {
    let schema = "{properties: {a: {$ref: '#/nowhere'}, b: {$ref: gone.yaml}, c: {$ref: 'gone.yaml#/c'},
        d: {$ref: '#/components/schemas/A'}, e: {$ref: '#/components/schemas/B'}, f: {type: integer},
        g: {$ref: bad.yaml}, h: {oneOf: [$ref: gone.yaml, type: string]}}}";
    let loop_ = "A: {$ref: '#/components/schemas/B'}, B: {$ref: '#/components/schemas/A'}";
    let text = with_schema("3.0.3", schema, loop_);
    let loaded = load_files(&[("api.yaml", &text), ("bad.yaml", "a: [")]).0.unwrap();
    let places: Vec<_> =
        warned_at(&loaded).iter().map(|at| at.rsplit("/properties").next().unwrap()).collect();
    assert_eq!(places, ["/a/$ref", "/b/$ref", "/components/schemas/A", "/g/$ref"]);
    assert!(loaded.warnings[3].message.starts_with("cannot read bad.yaml:1:"));
    assert_eq!(body_schema(&loaded.api)["properties"]["a"], true);
    assert_body(&loaded.api, json!([{"d": 1, "h": "a"}]), json!([{"f": "1"}]));
}

#[test]
fn recursion_stays_but_a_schema_cannot_include_itself() {
    let schemas = "Tree: {required: [n], properties: {kids: {items: {$ref: '#/components/schemas/Tree'}}},
        allOf: [$ref: '#/components/schemas/Loop']}, Loop: {allOf: [$ref: '#/components/schemas/Tree']}";
    let loaded = read(&with_schema("3.0.3", "{$ref: '#/components/schemas/Tree'}", schemas));
    assert_eq!(warned_at(&loaded), ["/components/schemas/Loop"]);
    assert_body(
        &loaded.api,
        json!([{"n": 1, "kids": [{"n": 2}]}]),
        json!([{"n": 1, "kids": [{}]}]),
    );
}

#[test]
fn a_component_keeps_its_name_against_other_claims() {
    let schema = "{allOf: [$ref: 'Pet.yaml', $ref: '#/components/schemas/Page«Pet»', $ref: '#/components/schemas/Pet']}";
    let text = with_schema("3.0.3", schema, "Pet: {type: object}, Page«Pet»: {}");
    let api = load_files(&[("api.yaml", &text), ("Pet.yaml", "title: other")]).0.unwrap().api;
    assert_eq!(api.definitions.keys().collect::<Vec<_>>(), ["Pet_2", "Page_Pet", "Pet"]);
}
