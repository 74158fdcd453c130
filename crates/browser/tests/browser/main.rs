//! Chromium against pages that a closure serves. A launch is costly, so one test has many parts.
#![allow(clippy::unwrap_used)]

mod confinement;
mod failures;
mod gestures;
mod probe;

use std::sync::Arc;

use futures_util::FutureExt;
use shakedown_browser::{Browser, Network, Outgoing, Page, Settings};
use shakedown_model::Response;
use url::Url;

/// Nothing listens there: every answer comes from the closure.
const ORIGIN: &str = "http://app.localhost";

fn url(path: &str) -> Url {
    Url::parse(ORIGIN).unwrap().join(path).unwrap()
}

fn answer(status: u16, headers: &[(&str, &str)], body: &str) -> Response {
    let headers = headers.iter().map(|(name, value)| (name.to_string(), value.to_string()));
    Response::new(status, headers.collect(), body.to_owned())
}

fn html(body: &str) -> Response {
    answer(200, &[("content-type", "text/html; charset=utf-8")], body)
}

/// Serves the app's origin by path, and refuses every other.
fn site(serve: impl Fn(&str) -> Response + Send + Sync + 'static) -> Network {
    Arc::new(move |sent: Outgoing| {
        let is_own = sent.url.origin() == url("/").origin();
        let answer = is_own.then(|| serve(sent.url.path())).ok_or("out of scope".to_owned());
        async move { answer }.boxed()
    })
}

async fn showing(browser: &Browser, body: &'static str) -> Page {
    let page = browser.open(site(|_| html(body))).await.unwrap();
    page.go_to(&url("/")).await.unwrap();
    page
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn pages_are_driven_confined_and_survived() {
    let browser = Browser::new(Settings::default());
    gestures::forms_are_filled_and_sent(&browser).await;
    gestures::settling_waits_for_work_but_not_for_loops(&browser).await;
    gestures::dialogs_popups_and_downloads_are_noted(&browser).await;
    gestures::a_login_over_two_pages_is_found_behind_its_button(&browser).await;
    probe::only_script_that_runs_counts(&browser).await;
    confinement::nothing_reaches_another_server(&browser).await;
    failures::a_crash_costs_one_page(&browser).await;
}
