use serde_json::{Value, json};
use shakedown_model::request::{Part, PartData};
use shakedown_model::{Api, Body, Content, Outcome, Param, Request, Response, Step, StepTrace};
use shakedown_runner::Redactor;

use super::Inference;

fn request(method: &str, path: &str, id: &str, query: &[(&str, &str)]) -> Request {
    let name = super::operation::variables(path).next();
    Request {
        base: Some(String::new()),
        path_params: name.map(|name| Param::new(name, id)).into_iter().collect(),
        query: query.iter().map(|(name, value)| Param::new(*name, *value)).collect(),
        ..Request::new(method, path)
    }
}

/// The document, and what our reader makes of it without a warning.
fn infer(url: &str, exchanges: impl IntoIterator<Item = (Request, u16, Value)>) -> (Value, Api) {
    let mut inference = Inference::default();
    for (request, status, answer) in exchanges {
        let headers = vec![("content-type".to_owned(), "application/json".to_owned())];
        let outcome = Outcome::Answered(Response::new(status, headers, answer.to_string()));
        let ran = StepTrace { request: Some(request.clone()), ..StepTrace::new(outcome) };
        inference.see(&Step::send(request, None), &ran);
    }
    let text = inference.document(url, &Redactor::default()).unwrap();
    let loaded = shakedown_openapi::load("a.json", &mut |_| Ok(text.clone().into())).unwrap();
    assert_eq!(loaded.warnings, []);
    assert!(loaded.api.inferred);
    (serde_json::from_str(&text).unwrap(), loaded.api)
}

fn names(api: &Api) -> Vec<String> {
    api.operations.iter().map(|operation| operation.name()).collect()
}

#[test]
fn like_requests_become_one_operation_with_types() {
    let (document, api) = infer(
        "http://localhost:1",
        [
            (
                request(
                    "GET",
                    "/pets/{id}",
                    "7",
                    &[("at", "2024-01-31"), ("tag", "a"), ("tag", "b")],
                ),
                200,
                json!({"id": 7, "age": 1, "vet": null}),
            ),
            (
                request("GET", "/pets/{pet_id}", "8", &[("at", "2024-02-01")]),
                200,
                json!({"id": 8, "age": 1.5, "visits": {"20240131": true}}),
            ),
            (request("GET", "/gone", "", &[]), 404, json!({})),
        ],
    );
    assert_eq!(names(&api), ["GET /pets/{id}"]);
    let operation = &document["paths"]["/pets/{id}"]["get"];
    let parameters = json!([
        {"name": "id", "in": "path", "required": true, "schema": {"type": "integer", "examples": [7, 8]}},
        {"name": "at", "in": "query", "required": true,
         "schema": {"type": "string", "format": "date", "examples": ["2024-01-31", "2024-02-01"]}},
        {"name": "tag", "in": "query", "required": false,
         "schema": {"type": "array", "items": {"type": "string", "examples": ["a", "b"]}}},
    ]);
    assert_eq!(operation["parameters"], parameters);
    let answer = json!({"type": "object", "required": ["id", "age"], "properties": {
        "id": {"type": "integer"}, "age": {"type": "number"}, "vet": {},
        "visits": {"type": "object", "additionalProperties": {"type": "boolean"}},
    }});
    assert_eq!(operation["responses"]["200"]["content"]["application/json"]["schema"], answer);
}

#[test]
fn secrets_and_answers_are_not_quoted() {
    let jwt = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJoaWRkZW4ifQ.c2lnbmF0dXJlLWhpZGRlbg";
    let mut login = request("POST", "/login", "", &[("api_key", "hidden"), ("next", jwt)])
        .with_json(json!({"name": "shown", "password": "hidden", "secret": {"pin": "hidden"}}));
    login.headers =
        vec![Param::new("Authorization", "hidden"), Param::new("X-Auth-Token", "hidden")];
    let part = |name: &str, filename: Option<&str>| Part {
        name: name.into(),
        filename: filename.map(Into::into),
        media_type: None,
        data: PartData::Text("hidden".into()),
    };
    let content = Content::Multipart(vec![part("csrf_token", None), part("photo", Some("a.png"))]);
    let body = Some(Body { media_type: "multipart/form-data".into(), content });
    let upload = Request { body, ..request("POST", "/photos", "", &[]) };
    let (document, _) = infer(
        "http://localhost:1",
        [(login, 200, json!({"note": "hidden"})), (upload, 201, json!({}))],
    );
    let text = document.to_string();
    assert!(text.contains("shown") && text.contains("password"), "{text}");
    assert!(!text.contains("hidden") && !text.contains(jwt), "{text}");
    let upload =
        &document["paths"]["/photos"]["post"]["requestBody"]["content"]["multipart/form-data"];
    assert_eq!(
        upload["schema"]["properties"],
        json!({"photo": {"type": "string", "format": "binary"}})
    );
}

#[test]
fn paths_are_under_the_base_path_or_name_their_own() {
    let exchanges =
        ["/api/me", "/app/home"].map(|path| (request("GET", path, "", &[]), 200, json!({})));
    let (_, api) = infer("http://localhost:1/app", exchanges);
    assert_eq!(names(&api), ["GET /api/me", "GET /home"]);
    let bases: Vec<_> = api.operations.iter().map(|own| own.base_path.as_deref()).collect();
    assert_eq!((api.base_path.as_str(), bases), ("/app", vec![Some(""), None]));
}

#[test]
fn a_long_list_of_named_pages_is_folded() {
    let pages = (0..5000)
        .map(|number| (request("GET", &format!("/blog/post-{number}/"), "", &[]), 200, json!({})));
    let (_, api) = infer("http://localhost:1", pages);
    assert_eq!(api.operations.len(), super::MOST_SIBLINGS + 1);
    assert!(names(&api).contains(&"GET /blog/{page_name}/".to_owned()));
}
