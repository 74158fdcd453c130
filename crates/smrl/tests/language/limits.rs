//! No relation can take the process's time, memory or stack.

use std::time::Duration;

use shakedown_smrl::{FaultKind, Limits};

use crate::support::{Notebook, load, relation, runnable};

const SMALL: Limits = Limits {
    steps: 20_000,
    time: Duration::MAX,
    depth: 200,
    string_bytes: 10_000,
    list_items: 1_000,
};

#[track_caller]
fn limit_met(text: &str, limits: Limits) -> String {
    let fault = Notebook::default().run(&runnable(text), limits).unwrap_err();
    assert_eq!(fault.kind, FaultKind::Limit, "{fault}");
    fault.message
}

#[test]
fn what_grows_without_end_meets_a_limit() {
    let steps = "the relation took more than 20000 steps; does a loop never end?";
    for (body, message) in [
        ("while (true) {}", steps),
        ("val text = 'a'.repeat(9000) for (;;) text.contains('b')", steps),
        ("var text = 'a' while (true) text += text", "a string grew past 10000 bytes"),
        ("'ab'.repeat(9223372036854775807)", "a string grew past 10000 bytes"),
        ("val a = 'a'.repeat(9000) a.replace('a', a)", "a string grew past 10000 bytes"),
        ("var all = #[1] while (true) all += all", "a list grew past 1000 items"),
        (
            "var Object all = 1 while (true) all = #[all]",
            "lists lie more than 16 deep in one another",
        ),
    ] {
        assert_eq!(limit_met(&relation(body), SMALL), message, "{body}");
    }
}

#[test]
fn endless_recursion_ends_before_the_stack_does() {
    let file = "package p { def int f(int n) { return #[n].map[ f(it) ].head } MR it {{ f(1) }} }";
    let message = "calls are nested too deeply; does a function call itself without end?";
    assert_eq!(limit_met(file, Limits::default()), message);
}

#[test]
fn time_ends_a_run_that_has_steps_left() {
    let limits = Limits { steps: u64::MAX, time: Duration::from_millis(5), ..SMALL };
    assert_eq!(limit_met(&relation("while (true) {}"), limits), "the relation took more than 5ms");
}

#[test]
fn a_busy_relation_lets_other_tasks_run() {
    let mut host = Notebook::default();
    host.run(&runnable(&relation("while (true) {}")), SMALL).unwrap_err();
    assert_eq!(host.pauses, 4);
}

#[test]
fn deep_nesting_is_an_error_and_no_overflow() {
    for piece in [
        "(",
        "{",
        "!",
        "#[",
        "1 + ",
        "a.",
        "if (a) ",
        "f(",
        "a = ",
        "a ? b : ",
        "a.map[",
        "for (a : b) ",
    ] {
        let program = load(&relation(&piece.repeat(20_000)));
        let mut messages = program.diagnostics().iter().map(|found| &found.message);
        assert!(messages.any(|message| message == "this is nested too deeply"), "{piece}");
    }
}
