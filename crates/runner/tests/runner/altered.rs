use shakedown_model::{Credentials, Forgery, Fresh, Login, LoginKind, Slot, Source, Step};

use crate::shop::{Shop, json_login};
use crate::support::*;

fn altered(operation: &str, credentials: Credentials) -> Step {
    Step { credentials, ..step(operation, Some("alice")) }
}

fn form_login() -> Login {
    Login { kind: LoginKind::Form, path: "/signin".into(), ..json_login() }
}

#[tokio::test]
async fn forged_credentials_are_sent_once_and_leave_the_session_alone() {
    for login in [json_login(), form_login()] {
        let shop = Shop::open().await;
        let runner = shop.runner(login).await;
        let steps = vec![
            altered("GET /private", Credentials::Forged(Forgery::Signature)),
            altered("GET /private", Credentials::Forged(Forgery::Unsigned)),
            altered("GET /private", Credentials::Intact),
            altered("GET /echo", Credentials::Forged(Forgery::Signature)),
        ];
        let trace = play(&runner, steps).await;
        assert_eq!(outcomes(&trace), ["401", "Unavailable", "200", "200"]);
        assert_eq!((shop.count("GET /private"), shop.state().logins), (2, 2));
        assert!(body(&trace, 3).contains("issued-to-"));
        assert!(!runner.redactor().exchange(&trace.steps[3]).body.contains("issued-to-"));
    }
}

#[tokio::test]
async fn a_cookie_is_replaced_for_one_step() {
    let runner = Shop::open().await.runner(form_login()).await;
    let cookie = |name: &str| Credentials::Cookie { name: name.into(), value: "x".into() };
    let steps = vec![
        altered("GET /echo", cookie("theme")),
        step("GET /cookie", Some("alice")),
        altered("GET /echo", cookie("theme")),
        altered("GET /private", cookie("sid")),
        step("GET /echo", Some("alice")),
    ];
    let trace = play(&runner, steps).await;
    assert_eq!(outcomes(&trace), ["Unavailable", "200", "200", "401", "200"]);
    assert!(body(&trace, 2).contains("theme=x") && body(&trace, 2).contains("sid=issued"));
    assert!(body(&trace, 4).contains("theme=dark"));
}

#[tokio::test]
async fn text_goes_around_a_bound_value() {
    let runner = start(target(&Shop::open().await.url)).await;
    let seven = Source::Fresh(Fresh::Integer { min: 7, max: 7 });
    let mut step = step("GET /echo", None).bind(Slot::Query("q".into()), seven);
    (step.bindings[0].prefix, step.bindings[0].suffix) = ("id-".into(), ".x".into());
    assert!(body(&play(&runner, vec![step]).await, 0).starts_with("/echo?q=id-7.x "));
}
