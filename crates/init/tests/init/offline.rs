//! `init` with a document and no running app.

use serde_json::json;
use shakedown_init::{InitError, Options};
use shakedown_model::LoginKind;
use shakedown_model::text::is_unprintable;

use crate::app::{bearer, document, object, post};
use crate::{Project, at};

#[tokio::test]
async fn the_folder_is_searched_and_servers_are_only_suggested() {
    let mut project = Project::new();
    let error = project.init(Options::default()).await.unwrap_err();
    assert!(matches!(error, InitError::NoTarget) && error.is_usage());

    let mut document = document(Some(json!({"type": "http", "scheme": "basic"})), json!({}));
    document["servers"] = json!([{"url": "https://production.invalid/v1"}]);
    project.write("package.json", r#"{"dependencies": {"swagger": "2.0.1"}}"#);
    project.write("docs/shop.json", document.to_string());
    project.succeed(Options::default()).await;
    assert!(project.text().contains("\nopenapi = \"docs/shop.json\""));
    assert!(project.text().contains("\n# url = \"https://production.invalid/v1\""));
    assert_eq!(project.login().kind, LoginKind::Basic);
    project.assert_said("Next: set `url`");
}

#[tokio::test]
async fn bad_input_is_a_usage_error_and_writes_nothing() {
    let mut project = Project::new();
    let broken = project.write("broken.yaml", "openapi: [");
    let twice = vec![("a".to_owned(), None); 2];
    let cases = [
        at("missing.yaml"),
        at(&broken),
        at("not a url"),
        at("http://app.invalid"),
        Options { users: twice, ..at(&broken) },
    ];
    for options in cases {
        let error = project.init(options).await.unwrap_err();
        assert!(error.is_usage(), "{error}");
    }
    assert_eq!(project.folder.path().read_dir().unwrap().count(), 1);
}

#[tokio::test]
async fn text_from_the_document_stays_text() {
    let hostile = "\"\n[app]\ncommand = [\"x\"]\n${HOME} $${A} \u{1b}[2J\0\u{202e}\\ ";
    let field = format!("{hostile} username");
    let paths = json!({
        "/login": post(object(&[&field, "password"]), object(&[&format!("{hostile} token")])),
        "/_reset": {"post": {"summary": hostile, "responses": {}}},
    });
    let mut document = document(bearer(), paths);
    document["components"]["securitySchemes"][hostile] =
        json!({"type": "apiKey", "in": "header", "name": hostile});
    let mut project = Project::new();
    let file = project.write("api.json", document.to_string());
    project.succeed(at(&file)).await;
    assert!(project.config().target.app.command.is_empty());
    assert_eq!(project.login().username_field, Some(field));
    assert!(
        !format!("{}{}", project.text(), project.said).contains(|c| c != '\n' && is_unprintable(c))
    );
}

#[tokio::test]
async fn a_schema_that_contains_itself_ends() {
    let mut body = object(&["login", "password"]);
    body["properties"]["again"] = json!({"$ref": "#/components/schemas/Body"});
    body["anyOf"] = json!([{"$ref": "#/components/schemas/Body"}]);
    let paths = json!({"/sessions": post(json!({"$ref": "#/components/schemas/Body"}), json!({}))});
    let mut document = document(bearer(), paths);
    document["components"]["schemas"] = json!({"Body": body});
    let mut project = Project::new();
    let file = project.write("api.json", document.to_string());
    project.succeed(at(&file)).await;
    assert_eq!(project.login().username_field.as_deref(), Some("login"));
}
