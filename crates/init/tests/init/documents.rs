use serde_json::json;
use shakedown_init::{find_document, load_document, probes};
use shakedown_model::{Target, wire};
use shakedown_runner::Runner;

use crate::app::{App, answer, bearer, document, html, ok, redirect, status};
use crate::{Project, at};

async fn runner(url: &str) -> Runner {
    Runner::start(Target { url: Some(url.into()), ..Target::default() }, Default::default())
        .await
        .unwrap()
}

#[tokio::test]
async fn documents_are_found_where_frameworks_put_them() {
    const UI: &str =
        r#"<div id="swagger-ui"></div><script src="./swagger-initializer.js"></script>"#;
    type Pages = &'static [(&'static str, &'static str)];
    let cases: [(&str, &str, Pages); 8] = [
        ("", "/v3/api-docs", &[("/openapi.json", r#"{"openapi": "3.1.0", "paths": {}}"#)]),
        ("/shop", "/shop/swagger/v1/swagger.json", &[]),
        ("/shop", "/api-json", &[]),
        ("", "/r7/__api__", &[("/", "/r7/"), ("/r7/", "{}")]),
        ("", "/spec/x", &[("/redoc", "<redoc spec-url='spec/x'></redoc>")]),
        ("", "/odd", &[("/docs", "<script>SwaggerUIBundle({ url: \"/odd\" })</script>")]),
        (
            "",
            "/spec.json",
            &[("/", "<div id=swagger-ui></div><script>fetch(\"/spec.json\")</script>")],
        ),
        (
            "",
            "/group/a",
            &[
                ("/swagger-ui/index.html", UI),
                ("/swagger-ui/swagger-initializer.js", r#"x({"configUrl" : "/settings"})"#),
                ("/settings", r#"{"urls": [{"url": "/group/a"}]}"#),
            ],
        ),
    ];
    for (base, place, pages) in cases {
        let app = App::serve(move |asked| {
            let path = asked.line.trim_start_matches("GET ");
            match pages.iter().find(|(own, _)| *own == path) {
                _ if path == place => ok(&document(None, json!({}))),
                Some((_, to)) if to.starts_with('/') => redirect(to),
                Some((_, text)) if !text.starts_with('<') => answer(200, &[], text),
                Some((_, page)) => html(page),
                None => html("<p>A single-page app</p>"),
            }
        })
        .await;
        let found = find_document(&runner(&format!("{}{base}", app.url)).await).await;
        assert_eq!(found.map(|(url, _)| url), Some(format!("{}{place}", app.url)));
    }
}

#[tokio::test]
async fn nothing_leads_outside_the_scope() {
    let outside = App::serve(|_| ok(&document(None, json!({})))).await;
    let mut project = Project::new();
    let local = project.write("local.json", r#"{"get": {"responses": {}}}"#);
    let away = outside.url.clone();
    let app = App::serve(move |asked| match &*asked.line {
        "GET /docs" => html(&format!("<redoc spec-url='{away}/a'></redoc>")),
        "GET /hidden.json" => {
            let flows = json!({"password": {"tokenUrl": format!("{away}/token"), "scopes": {}}});
            let paths = json!({
                "/a": {"$ref": format!("{away}/a")},
                "/b": {"$ref": format!("file://{local}")},
                "/c": {"$ref": "part.json"},
            });
            let mut document = document(Some(json!({"type": "oauth2", "flows": flows})), paths);
            document["servers"] = json!([{"url": "http://localhost:1"}]);
            ok(&document)
        }
        "GET /part.json" => ok(&json!({"put": {"responses": {}}})),
        _ => redirect(&away),
    })
    .await;
    let (runner, location) = (runner(&app.url).await, format!("{}/hidden.json", app.url));
    assert!(find_document(&runner).await.is_none());
    let loaded = load_document(Some(&runner), &location).await.unwrap();
    let mut names: Vec<_> =
        loaded.api.operations.iter().map(|operation| operation.name()).collect();
    names.sort();
    assert_eq!(names, ["GET /me", "PUT /c"]);
    assert!(loaded.warnings.len() >= 2);
    assert!(load_document(None, &location).await.unwrap_err().is_usage());
    assert!(load_document(Some(&runner), &outside.url).await.is_err());

    project.succeed(crate::as_alice(&location)).await;
    assert!(
        project.text().contains(&format!("# path = \"{}/token\"", outside.url)),
        "{}",
        project.text()
    );
    assert!(project.config().target.access.users.is_empty());
    assert_eq!(outside.asked(), [""; 0]);
}

#[tokio::test]
async fn an_api_mounted_under_a_prefix_gets_it_in_its_url() {
    for (base, place) in [("/api", "/openapi.json"), ("/shop/r2", "/shop/r2/openapi.json")] {
        let app = App::serve(move |asked| match asked.line.trim_start_matches("GET ") {
            path if path == place => ok(&document(None, json!({}))),
            path if path == format!("{base}/me") => ok(&json!({})),
            _ => status(404),
        })
        .await;
        let mut project = Project::new();
        project.succeed(at(&format!("{}{place}", app.url))).await;
        let config = project.config();
        assert_eq!(config.target.url, Some(format!("{}{base}", app.url)));
        assert!(config.target.access.users.is_empty() && project.text().contains("# [[users]]"));
        project.assert_said("the app asks for no credentials");
    }
}

#[tokio::test]
async fn a_key_in_the_url_of_the_document_becomes_a_variable() {
    let app = App::serve(|_| ok(&document(None, json!({})))).await;
    let mut project = Project::new();
    project.succeed(at(&format!("{}/spec?api_key={}&group=a", app.url, crate::PASSWORD))).await;
    assert!(project.text().contains("/spec?api_key=${OPENAPI_API_KEY}&group=a\""));
}

#[tokio::test]
async fn probes_change_nothing_and_start_with_what_needs_credentials() {
    let get = |more: serde_json::Value| {
        let mut operation = more;
        operation["responses"] = json!({"200": {"description": ""}});
        json!({"get": operation})
    };
    let secured = json!({"security": [{"main": []}]});
    let id = json!([{"name": "id", "in": "path", "required": true, "schema": {"example": 7}}]);
    let paths = json!({
        "/health": get(json!({})),
        "/createdb": get(secured.clone()),
        "/auth/log-out": get(secured.clone()),
        "/cache/clear": get(secured.clone()),
        "/pets/{id}": get(json!({"security": [{"main": []}], "parameters": id})),
        "/pets": get(secured),
    });
    let project = Project::new();
    let file = project.write("api.json", document(bearer(), paths).to_string());
    let api = load_document(None, &file).await.unwrap().api;
    let targets: Vec<_> = probes(&api).iter().map(wire::target).collect();
    assert_eq!(targets, ["/me", "/pets", "/pets/7", "/health"]);
}
