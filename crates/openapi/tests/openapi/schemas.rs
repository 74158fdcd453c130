use super::*;

#[track_caller]
fn check(schema: &str, expected: Value, warnings: usize) {
    let loaded = read(&with_schema("3.0.3", schema, ""));
    assert_eq!(*body_schema(&loaded.api), expected);
    assert_eq!(loaded.warnings.len(), warnings, "{:#?}", loaded.warnings);
    validator(&loaded.api, &expected);
}

#[test]
fn older_drafts_are_rewritten() {
    check(
        "{minimum: 1, exclusiveMinimum: true, maximum: 9, exclusiveMaximum: false}",
        json!({"exclusiveMinimum": 1, "maximum": 9}),
        0,
    );
    check("{type: file, description: a, x-b: 1}", json!({"type": "string", "format": "binary"}), 0);
    check(
        "{properties: {a: {required: true}, required: {type: boolean}}, required: [b, b, 1]}",
        json!({"properties": {"a": true, "required": {"type": "boolean"}}, "required": ["b", "1", "a"]}),
        0,
    );
    check(
        "{items: [{type: string}, {}], additionalItems: false}",
        json!({"prefixItems": [{"type": "string"}, true], "items": false}),
        0,
    );
    check(
        "{dependencies: {a: [b], c: {required: [d]}}}",
        json!({"dependentRequired": {"a": ["b"]}, "dependentSchemas": {"c": {"required": ["d"]}}}),
        0,
    );
    check("{type: string, example: 12}", json!({"type": "string", "examples": ["12"]}), 0);
    check(
        "{contentMediaType: image/png}",
        json!({"type": "string", "format": "binary", "contentMediaType": "image/png"}),
        0,
    );
}

#[test]
fn bad_keywords_are_repaired_or_dropped() {
    check("{type: int, maxLength: '5'}", json!({"type": "integer", "maxLength": 5}), 1);
    check("{type: Widget}", json!(true), 1);
    check("{not: {type: Widget}}", json!(true), 1);
    check("{type: [string, null, string]}", json!({"type": ["string", "null"]}), 0);
    check("{minLength: -1, multipleOf: 0, maximum: big, uniqueItems: 3, enum: []}", json!(true), 5);
    check("{type: string, pattern: '([a-z'}", json!({"type": "string"}), 1);
    check(r"{pattern: '^\p{Lu}\p{L}+$'}", json!({"pattern": r"^\p{Lu}\p{L}+$"}), 0);
    check(
        "{properties: {a: string}, allOf: [], items: 3}",
        json!({"properties": {"a": true}, "items": true}),
        2,
    );
}

#[test]
fn enums_agree_with_their_type() {
    check("{type: integer, enum: ['1', 1, 2, a]}", json!({"type": "integer", "enum": [1, 2]}), 1);
    check("{type: boolean, enum: ['true']}", json!({"type": "boolean", "enum": [true]}), 0);
    check("{type: integer, enum: [Low, High]}", json!({"enum": ["Low", "High"]}), 1);
    check(
        "{type: array, items: {type: string}, enum: [a, 1]}",
        json!({"type": "array", "items": {"type": "string", "enum": ["a", "1"]}}),
        0,
    );
}

#[test]
fn nullable_lets_null_through_whatever_stands_beside_it() {
    let named = "$ref: '#/components/schemas/Size'";
    let beside = [
        "type: string, enum: [big]".to_owned(),
        "type: string, enum: [big, null]".to_owned(),
        named.to_owned(),
        format!("allOf: [{named}]"),
        format!("oneOf: [{named}, {{type: integer, nullable: true}}]"),
    ];
    for keywords in beside {
        for flag in ["nullable", "x-nullable"] {
            let schema = format!("{{{flag}: true, readOnly: true, {keywords}}}");
            let api = clean(&with_schema("3.0.3", &schema, "Size: {type: string, enum: [big]}"));
            assert_body(&api, json!([null, "big"]), json!(["null", true]));
            assert_eq!(body_schema(&api)["readOnly"], true);
        }
    }
}

#[test]
fn read_only_survives_in_parts_and_a_missing_schema_accepts_anything() {
    let parts = json!({"required": ["id"], "allOf": [{"properties": {"id": {"readOnly": true}}}]});
    check(&parts.to_string(), parts.clone(), 0);
    for media in ["{}", "null"] {
        assert_eq!(*body_schema(&clean(&with_body("3.0.3", "application/json", media, ""))), true);
    }
}
