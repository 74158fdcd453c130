use std::sync::atomic::Ordering;

use axum::Router;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::IntoResponse;
use serde_json::json;
use shakedown_model::filter::Filter;
use shakedown_model::{Extract, Fact, Login, LoginKind, Param, Step, Target};

use crate::shop::Shop;
use crate::support::*;

/// `/go/STATUS?LOCATION` redirects and sets a cookie. All else is echoed.
async fn redirector() -> String {
    let handle = |method: Method, uri: Uri, headers: HeaderMap, body: String| async move {
        let Some((_, status)) = uri.path().split_once("/go/") else {
            return format!("{method} {uri} {:?} {body}", headers.get("cookie")).into_response();
        };
        let cookie = format!("seen{status}=1; Path=/");
        let head = [("location", uri.query().unwrap_or_default()), ("set-cookie", &cookie)];
        (StatusCode::from_bytes(status.as_bytes()).unwrap(), head).into_response()
    };
    serve(Router::new().fallback(handle)).await
}

fn following(operation: &str, user: Option<&str>) -> Step {
    Step { follow: true, ..step(operation, user) }
}

#[tokio::test]
async fn redirects_are_followed_as_a_browser_would() {
    let runner = start(target(&format!("{}/v1", redirector().await))).await;
    for (path, expected) in [
        ("/go/303?../notes/7/edit?a=%26&b", "GET /v1/notes/7/edit?a=%26&b Some(\"seen303=1\") "),
        ("/go/307?/outside", "POST /outside Some(\"seen307=1\") [1]"),
        ("/go/308?302?/end", "GET /end Some(\"seen302=1; seen308=1\") "),
    ] {
        let post = request(&format!("POST {path}")).with_json(json!([1]));
        let trace = play(&runner, vec![Step { follow: true, ..Step::send(post, None) }]).await;
        assert_eq!(body(&trace, 0), expected);
    }
    let trace = play(&runner, vec![following("GET /go/302?/v1/go/301?/n/7/edit", None)]).await;
    let step = &trace.steps[0];
    assert_eq!(step.redirects[1].to, "/n/7/edit");
    assert_eq!(step.extract(&Extract::LocationSegment(1)), Some("go".into()));
    assert_eq!(step.extract(&Extract::Cookie("seen301".into())), Some("1".into()));
    assert!(Fact::HeaderContains { name: "location".into(), text: "/n/7".into() }.holds_at(step));
}

#[tokio::test]
async fn a_redirect_that_may_not_be_followed_is_the_answer() {
    let (elsewhere, visits) = raw(|_| async {}).await;
    let filter = Filter { exclude: vec!["GET /excluded".parse().unwrap()], ..Filter::default() };
    let runner = start(Target { filter, ..target(&redirector().await) }).await;
    for (location, hops) in [(elsewhere.as_str(), 0), ("/excluded", 0), ("", 10)] {
        let trace = play(&runner, vec![following(&format!("GET /go/302?{location}"), None)]).await;
        assert_eq!((trace.steps[0].status(), trace.steps[0].redirects.len()), (Some(302), hops));
    }
    assert_eq!(visits.load(Ordering::SeqCst), 0);
}

#[tokio::test]
async fn a_redirect_does_not_end_a_shared_session() {
    let user = shakedown_model::User { token: user("a").password, ..user("a") };
    let access = shakedown_model::Access { users: vec![user], ..Default::default() };
    let runner = start(Target { access, ..target(&redirector().await) }).await;
    assert_eq!(outcome(&runner, following("GET /go/302?/logout", Some("a"))).await, "302");
    assert_eq!(outcome(&runner, following("GET /go/302?/home", Some("a"))).await, "200");
}

#[tokio::test]
async fn landing_on_the_login_page_renews_the_session() {
    let shop = Shop::open().await;
    let login = Login { kind: LoginKind::Form, path: "/signin".into(), ..Login::default() };
    let runner = shop.runner(login).await;
    shop.state().refusal = 302;
    shop.state().sessions.clear();
    let mut forged = following("GET /me", None);
    forged.request_mut().unwrap().cookies.push(Param::new("sid", "none"));
    let trace = play(&runner, vec![following("GET /me", Some("alice")), forged]).await;
    assert!(body(&trace, 0).contains("alice") && !runner.is_refusal(&trace.steps[0]));
    assert!(trace.steps[1].succeeded() && runner.is_refusal(&trace.steps[1]));
}
