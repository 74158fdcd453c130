use std::process::Command;
use std::time::Duration;

use futures_util::FutureExt;
use shakedown_browser::{Browser, BrowserError, Settings};

use crate::{html, showing, site};

fn signal(name: &str, target: String) {
    let sent = Command::new("sh").args(["-c", r#"kill -s "$0" -- "$1""#, name, &target]).status();
    assert!(sent.unwrap().success());
}

/// How many processes of a group live. An orphan may stay a zombie where no init reaps it.
fn living(group: u32) -> usize {
    let listed = Command::new("ps").args(["-A", "-o", "pgid=,stat="]).output().unwrap().stdout;
    let is_living = |line: &&str| {
        let mut columns = line.split_whitespace();
        columns.next() == Some(&group.to_string()) && !columns.any(|state| state.starts_with('Z'))
    };
    String::from_utf8(listed).unwrap().lines().filter(is_living).count()
}

/// Polls a future to its end, with the clock jumping ahead whenever it waits.
async fn without_waiting<T>(work: impl Future<Output = T>) -> T {
    tokio::time::pause();
    let result = work.await;
    tokio::time::resume();
    result
}

pub async fn a_crash_costs_one_page(browser: &Browser) {
    let first = browser.process_id().unwrap();
    let page = showing(browser, "<title>Up</title>").await;
    assert_eq!(without_waiting(page.evaluate("for (;;);")).await, Err(BrowserError::Hung));
    assert_eq!(page.url().await, Err(BrowserError::Hung));
    drop(page);
    let page = showing(browser, "<title>Up</title>").await;
    assert_eq!(browser.process_id(), Some(first), "a hung page needs no new browser");

    signal("KILL", first.to_string());
    assert_eq!(page.evaluate("1").await, Err(BrowserError::Crashed));
    let page = showing(browser, "<title>Up</title>").await;
    let second = browser.process_id().unwrap();
    assert_eq!(living(first), 0);

    signal("STOP", format!("-{second}"));
    assert_eq!(without_waiting(page.evaluate("1")).await, Err(BrowserError::Hung));
    let mut reopening = Box::pin(showing(browser, "<title>Up</title>"));
    assert!(reopening.as_mut().now_or_never().is_none());
    without_waiting(tokio::time::advance(Duration::from_secs(60))).await;
    assert_eq!(reopening.await.snapshot().await.unwrap().title, "Up");
    let third = browser.process_id().unwrap();
    assert!(living(second) == 0 && living(third) > 0);
    browser.close();
    assert_eq!(living(third), 0);
}

#[tokio::test]
async fn a_program_that_is_no_browser_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("browser");
    let open = async || {
        let settings = Settings { program: Some(program.clone()), ..Settings::default() };
        Browser::new(settings).open(site(|_| html(""))).await.err().unwrap()
    };
    assert_eq!(open().await, BrowserError::NoSuchProgram(program.clone()));
    std::os::unix::fs::symlink("/bin/ls", &program).unwrap();
    let error = open().await;
    assert!(matches!(error, BrowserError::Launch { .. }) && error.is_unavailable(), "{error}");
}
