use shakedown_browser::Browser;

use crate::{answer, html, url};

pub async fn only_script_that_runs_counts(browser: &Browser) {
    let script = "<script>alert('mark')</script>";
    let policy = [("content-type", "text/html"), ("content-security-policy", "default-src 'none'")];
    let cases = [
        (html(script), true),
        (html(r#"<b onmouseover="window.mark = 1">"#), true),
        (html(&format!("<textarea id=mark>{script}</textarea>")), false),
        (answer(200, &policy, script), false),
        (answer(200, &[("content-type", "application/json")], script), false),
    ];
    for (shown, runs) in cases {
        assert_eq!(
            browser.runs_script(&url("/a?q=1"), &shown, "mark").await,
            Ok(runs),
            "{shown:?}"
        );
    }
}
