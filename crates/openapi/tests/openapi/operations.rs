use shakedown_model::Extract;
use shakedown_model::api::{Field, In, LinkValue, SecurityScheme, StatusRange};

use super::*;

#[test]
fn only_paths_hold_operations() {
    let api = clean(
        "openapi: 3.2.0
webhooks: {ping: {post: {}}}
paths:
  x-note: {get: {}}
  /a:
    query:
      callbacks: {done: {'{$url}': {post: {}}}}
      requestBody: {content: {application/jsonl: {$ref: '#/components/mediaTypes/Lines'}}}
    additionalOperations: {COPY: {}}
components:
  mediaTypes: {Lines: {itemSchema: {type: integer}, examples: {a: {dataValue: [1]}}}}",
    );
    assert_eq!(names(&api), ["QUERY /a", "COPY /a"]);
    assert_body(&api, json!([[1]]), json!([["a"]]));
    assert_eq!(api.operations[0].body.as_ref().unwrap().content[0].examples, [json!([1])]);
}

#[test]
fn parameters_merge_and_broken_ones_warn_once() {
    let loaded = read(
        "openapi: 3.0.3
paths:
  /a/{id}/{part}:
    parameters:
      - {name: id, in: path, schema: {type: string}}
      - {in: query}
      - {name: Authorization, in: header}
    get:
      parameters:
        - {name: id, in: path, schema: {type: integer}, example: '7'}
        - {name: X-A, in: header}
        - {name: x-a, in: header, required: true}
        - {name: Part, in: path}
        - {name: extra, in: path}
      responses: {2xx: {}, ok: {}, default: {$ref: '#/gone'}}
    put: {}
  /b/{id}: {get: {}, post: 3}",
    );
    let lines: Vec<_> =
        loaded.warnings.iter().map(|w| w.place.as_ref().unwrap().line.unwrap()).collect();
    assert_eq!(lines, [6, 12, 15, 15, 13, 14, 17, 17], "{:#?}", loaded.warnings);
    let [get, put, other, _] = &loaded.api.operations[..] else { panic!() };
    let listed: Vec<_> = get.parameters.iter().map(|p| (p.name.as_str(), p.required)).collect();
    assert_eq!(listed, [("id", true), ("x-a", true), ("part", true)]);
    assert_eq!(get.parameters[0].examples, [json!(7)]);
    let statuses: Vec<_> = get.responses.iter().map(|response| response.status).collect();
    assert_eq!(statuses, [StatusRange::Class(2), StatusRange::Default]);
    assert_eq!((put.parameters.len(), other.parameters[0].location), (2, In::Path));
}

#[test]
fn router_syntax_leaves_the_template() {
    let cases = [
        ("/a/{id:[0-9]{2}}#v2", "/a/{id}"),
        ("a/{+id}{?q,r}", "/a/{id}"),
        ("/a/{*id}?q={q}", "/a/{id}"),
        ("/a/{id}?q={q}&mode=raw", "/a/{id}?mode=raw"),
        ("/a/:id/b:run", "/a/{id}/b:run"),
        ("/a/<int:id>.json", "/a/{id}.json"),
    ];
    for (path, template) in cases {
        let parameters = "[{name: id, in: path}, {name: q, in: query}]";
        let api = clean(&format!(
            "openapi: 3.0.0\npaths: {{'{path}': {{get: {{parameters: {parameters}}}}}}}"
        ));
        let operation = &api.operations[0];
        assert_eq!((operation.path.as_str(), operation.template.as_str()), (path, template));
        assert_eq!(
            operation.parameters[0].schema["pattern"] == "^(?:[0-9]{2})$",
            path.contains('[')
        );
    }
}

#[test]
fn servers_give_base_paths() {
    let web = "https://api.invalid:8443/docs/spec";
    let variables = "servers: [{url: '{s}://h:{p}/v{n}/', variables: {s: {default: http}, p: {default: 81}, n: {default: 1.10}}}]";
    let cases = [
        ("api.yaml", variables, "http://h:81/v1.10", "/v1.10"),
        ("api.yaml", "servers: [url: ./v1.0]", "/v1.0", "/v1.0"),
        ("api.yaml", "servers: [url: 'localhost:80/a']", "http://localhost:80/a", "/a"),
        ("api.yaml", "servers: [url: '{origin}/a']", "/a", "/a"),
        (web, "servers: [url: v2]", "https://api.invalid:8443/docs/v2", "/docs/v2"),
        (web, "servers: [url: /]", "https://api.invalid:8443", ""),
        (web, "basePath: /b/", "https://api.invalid:8443/b", "/b"),
        ("api.yaml", "host: h\nschemes: [https]\nbasePath: /", "https://h", ""),
    ];
    for (location, lines, server, base_path) in cases {
        let text =
            format!("openapi: 3.0.0\n{lines}\npaths: {{/a: {{servers: [url: /own], get: {{}}}}}}");
        let api = load_files(&[(location, &text)]).0.unwrap().api;
        assert_eq!((api.servers[0].as_str(), api.base_path.as_str()), (server, base_path));
        let request = shakedown_openapi::encode(&api, &api.operations[0], &[], None);
        assert_eq!(request.base.as_deref(), Some("/own"));
    }
}

#[test]
fn swagger_operations_inherit_from_the_document() {
    let api = clean(
        "swagger: '2.0'
consumes: [application/xml, multipart/form-data]
produces: [text/csv]
security: [key: []]
securityDefinitions:
  key: {type: apiKey, in: header, name: X-Key}
  login: {type: oauth2, flow: password, tokenUrl: /token}
paths:
  /a:
    post:
      parameters:
        - {name: b, in: body, required: true, schema: {$ref: Note}}
        - {name: n, in: query, type: integer, required: true, maximum: 3, x-example: 2}
      responses: {200: {schema: {type: string}, examples: {text/csv: 'a,b'}}, 204: {}}
    put: {security: [], consumes: [], parameters: [{name: f, in: formData, type: string}]}
definitions: {Note: {type: object}}",
    );
    let [post, put] = &api.operations[..] else { panic!() };
    let types = |index: usize| -> Vec<_> {
        api.operations[index]
            .body
            .iter()
            .flat_map(|b| &b.content)
            .map(|m| m.media_type.as_str())
            .collect()
    };
    assert_eq!([types(0), types(1)], [["application/xml"], ["application/x-www-form-urlencoded"]]);
    assert_eq!(*body_schema(&api), json!({"$ref": "#/$defs/Note"}));
    assert_eq!(
        post.parameters[0].schema,
        json!({"type": "integer", "maximum": 3, "examples": [2]})
    );
    assert_eq!(post.responses[0].content[0].examples, [json!("a,b")]);
    assert!(post.responses[1].content.is_empty());
    assert_eq!((&post.security, put.security.len()), (&vec![vec!["key".to_owned()]], 0));
    let key = SecurityScheme::ApiKey { location: In::Header, name: "X-Key".into() };
    let login = SecurityScheme::OAuth2 {
        password_url: Some("/token".into()),
        client_credentials_url: None,
    };
    assert_eq!(api.security_schemes.values().collect::<Vec<_>>(), [&key, &login]);
}

#[test]
fn links_name_fields_and_their_sources() {
    let loaded = read(
        "openapi: 3.1.0
paths:
  /{team}/notes:
    post:
      parameters: [{name: team, in: path}]
      responses:
        201:
          links:
            byId: {$ref: '#/components/links/Edit'}
            byRef:
              operationRef: '#/paths/~1notes~1%7Bid%7D/put'
              parameters: {path.id: $response.header.X-Id, nope: 1}
              requestBody: {a: {b: '$request.body#/title'}, c: 3}
            lost: {operationId: nothing}
  /notes/{id}:
    put: {operationId: edit, parameters: [{name: id, in: query}, {name: id, in: path}]}
components:
  links:
    Edit: {operationId: edit, parameters: {query.id: $request.path.team, path.id: '{$response.body#/n/0}'}}",
    );
    assert_eq!(loaded.warnings.len(), 2);
    let links = &loaded.api.operations[0].responses[0].links;
    assert_eq!(links.iter().map(|link| link.operation).collect::<Vec<_>>(), [1, 1]);
    let expected = [
        (Field::Parameter(0), LinkValue::Sent(Field::Parameter(0))),
        (Field::Parameter(1), LinkValue::Answer(Extract::Json("/n/0".into()))),
        (Field::Parameter(1), LinkValue::Answer(Extract::Header("X-Id".into()))),
        (Field::Body("/a/b".into()), LinkValue::Sent(Field::Body("/title".into()))),
        (Field::Body("/c".into()), LinkValue::Constant(json!(3))),
    ];
    assert_eq!([links[0].values.clone(), links[1].values.clone()].concat(), expected);
}
