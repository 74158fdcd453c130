//! Recognizes stack traces in answers, also inside JSON strings and HTML.

use std::sync::LazyLock;

use regex::Regex;

use crate::signature::expression;

/// A runtime, the pattern of one of its frames, and how many frames make a trace. The first group is the
/// part that stays when the app is edited, which the finding's test looks for.
const FRAMES: [(&str, &str, usize); 9] = [
    ("JVM", r"[\w$>]\([\w$]+(\.(?:java|kt|scala|groovy):)\d+\)", 2),
    ("JVM", r#"(\.(?:java|kt))",\s*"lineNumber""#, 2),
    ("Python", r#"\.py(?:\\?"|&quot;|&#34;)(, line )\d+, in "#, 1),
    ("Node", r"\bat [^\n]{0,200}?(\.[cm]?[jt]s:)\d+:\d+", 2),
    (".NET", r"\) in [^\n]{1,200}?(\.cs:line )\d+", 1),
    ("Go", r"(\.go:)\d+ \+0x[0-9a-f]+", 1),
    ("PHP", r"#\d+ [^\n]{1,200}?(\.php\()\d+\)", 1),
    ("Ruby", r"(\.rb:)\d+:in ", 2),
    ("Rust", r"\bat [^\s]{1,200}?(\.rs:)\d+:\d+", 2),
];

static PATTERNS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| FRAMES.iter().map(|frame| expression(frame.1)).collect());
/// Every frame has this, so most answers cost one scan.
static SOURCE_FILE: LazyLock<Regex> = LazyLock::new(|| {
    expression(r#"\.(?:java|kt|scala|groovy|py|[cm]?[jt]s|cs|go|php|rb|rs)[:("\\&]"#)
});

pub(crate) struct Leak<'a> {
    pub runtime: &'static str,
    pub frame: &'a str,
    pub marker: &'a str,
}

pub(crate) fn find(text: &str) -> Option<Leak<'_>> {
    if !SOURCE_FILE.is_match(text) {
        return None;
    }
    FRAMES.iter().zip(PATTERNS.iter()).find_map(|((runtime, _, needed), pattern)| {
        pattern.find_iter(text).nth(needed - 1)?;
        let first = pattern.captures(text)?;
        Some(Leak { runtime, frame: first.get(0)?.as_str(), marker: first.get(1)?.as_str() })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn traces_of_each_runtime_are_found() {
        let traces = [
            ("JVM", r"Oops\n\tat a.B.run(B.java:4)\n\tat a.C.<init>(C.kt:9)"),
            (
                "JVM",
                r#"[{"fileName":"B.java","lineNumber":4},{"fileName":"C.java","lineNumber":9}]"#,
            ),
            ("Python", r#"{"trace":"  File \"/srv/app.py\", line 3, in view"}"#),
            ("Node", "TypeError\n    at pay (/srv/pay.js:3:9)\n    at /srv/router.mjs:10:2"),
            (".NET", r"at Shop.Pay() in C:\src\Pay.cs:line 12"),
            ("Go", "main.pay()\n\t/srv/pay.go:12 +0x1d"),
            ("PHP", "#0 /var/www/pay.php(12): charge()"),
            ("Ruby", "app/pay.rb:3:in 'charge'\napp/api.rb:8:in 'post'"),
            ("Rust", "0: pay\n at src/pay.rs:3:9\n1: main\n at src/main.rs:8:5"),
        ];
        for (runtime, trace) in traces {
            assert_eq!(find(trace).map(|leak| leak.runtime), Some(runtime), "{trace}");
        }
    }

    #[test]
    fn a_mention_of_a_file_is_no_trace() {
        for text in
            ["see Pets.java:12", r#"<script src="app.js"></script>"#, "syntax error at main.js:3:1"]
        {
            assert!(find(text).is_none(), "{text}");
        }
    }
}
