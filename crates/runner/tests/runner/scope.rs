use std::sync::atomic::Ordering::SeqCst;

use axum::Router;
use axum::response::{Html, Redirect};
use axum::routing::get;
use shakedown_model::{Access, Login, LoginKind, Request, Step, Target};
use shakedown_runner::RunnerError;

use crate::shop::{Shop, json_login};
use crate::support::*;

#[tokio::test]
async fn nothing_leads_to_another_origin() {
    let (other, connections) = raw(|_| async {}).await;
    let (away, form) =
        (other.clone(), format!("<form action={other}><input name=u><input type=password name=p>"));
    let router = Router::new()
        .route("/away", get(move || async move { Redirect::to(&away) }))
        .route("/signin", get(move || async move { Html(form) }));
    let login = Login { kind: LoginKind::Form, path: "/signin".into(), ..Login::default() };
    let access = Access { login: Some(login), users: vec![user("alice")], ..Access::default() };
    let runner = start(Target { access, ..target(&serve(router).await) }).await;

    let host = other.trim_start_matches("http://");
    let paths = [format!("//{host}/"), format!("@{host}/"), other.clone()];
    let mut steps: Vec<Step> =
        paths.iter().map(|path| Step::send(Request::new("GET", path), None)).collect();
    steps.push(Step::send(Request { base: Some(other.clone()), ..request("GET /") }, None));
    steps.push(step("GET /away", None));
    assert_eq!(outcomes(&play(&runner, steps).await), ["404", "404", "404", "404", "303"]);
    for url in [other.clone(), format!("{}/away", runner.url())] {
        assert!(matches!(runner.fetch(&url).await, Err(RunnerError::OutOfScope { .. })));
    }
    assert!(matches!(runner.prepare(&[]).await, Err(RunnerError::OutOfScope { .. })));
    assert_eq!(connections.load(SeqCst), 0);
}

#[tokio::test]
async fn another_host_needs_permission_wherever_it_is_named() {
    let shop = Shop::open().await;
    let remote = "http://al:hunter2@app.invalid/x";
    let errors = [
        start_error(target(remote)).await,
        start_error(shop.target(Login { path: remote.into(), ..json_login() })).await,
        start(target(&shop.url)).await.allow_origin(remote).unwrap_err(),
    ];
    for error in errors {
        let message = error.to_string();
        assert!(
            error.is_usage() && message.contains("deletes data") && !message.contains("hunter2")
        );
        assert!(message.ends_with("--allow-host app.invalid"));
    }
}

#[tokio::test]
async fn a_bad_url_is_bad_usage_and_a_closed_port_is_not() {
    for url in ["localhost:1", "ftp://localhost", "http://", "http://localhost:{port}"] {
        assert!(matches!(start_error(target(url)).await, RunnerError::BadUrl { .. }), "{url}");
    }
    // Bound but not listening, so that no other test can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let error =
        start_error(target(&format!("http://al:hunter2@{}", socket.local_addr().unwrap()))).await;
    assert!(
        !error.is_usage() && error.to_string().starts_with("cannot reach http://127.0.0.1:"),
        "{error}"
    );
}

#[tokio::test]
async fn a_user_in_the_url_is_sent_but_never_shown() {
    let shop = Shop::open().await;
    let runner = start(target(&shop.url.replace("//", "//alice:alice-Pass-1@"))).await;
    assert_eq!(outcome(&runner, step("GET /me", None)).await, "200");
    assert!(runner.url() == shop.url && runner.redactor().holds_secret("alice-Pass-1"));
}

#[tokio::test]
async fn only_a_url_without_a_path_takes_the_default() {
    let shop = Shop::open().await;
    for (own, expected) in [("", "/v1"), ("/", "/v1"), ("/own/", "/own")] {
        let runner = start(target(&format!("{}{own}", shop.url))).await;
        runner.default_base_path("v1/");
        assert_eq!(runner.url(), format!("{}{expected}", shop.url));
        assert!(
            body(&play(&runner, vec![step("GET /a", None)]).await, 0)
                .starts_with(&format!("{expected}/a "))
        );
    }
}

#[tokio::test]
async fn a_document_is_fetched_as_a_user_or_from_an_allowed_origin() {
    let (shop, other) = (Shop::open().await, Shop::open().await);
    let runner = start(shop.target(json_login())).await;
    assert!(
        runner.fetch(&format!("{}/private", shop.url)).await.unwrap().starts_with(b"{\"id\":500")
    );
    let error = runner.fetch(&format!("{}/missing", shop.url)).await.unwrap_err();
    assert!(error.is_usage() && error.to_string().contains("404"));
    runner.allow_origin(&other.url).unwrap();
    assert!(
        runner.fetch(&format!("{}/doc?v=1", other.url)).await.unwrap().starts_with(b"/doc?v=1")
    );
}
