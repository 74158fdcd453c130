use shakedown_mock::Callback;

use crate::support::curl;

#[tokio::test]
async fn a_token_survives_what_the_app_appends() {
    let callback = Callback::start().await.unwrap();
    for (token, suffix) in [("a10", ""), ("b/ é", "/more?x=1"), ("c", ".json"), ("..", "?q")] {
        assert!(!callback.was_called(token));
        let ran = curl(&["-f", "-d", "x", &(callback.url(token) + suffix)]).await;
        assert_eq!(ran.out, r#"{"ok":true}"#);
        assert!(callback.was_called(token));
    }
    assert!(!callback.was_called("a1"));
}
