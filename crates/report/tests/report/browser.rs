//! The HTML report in a real browser.

use serde_json::{Value, json};

use crate::support::chromium::Chromium;
use crate::support::{Bench, sample};
use crate::{ci_formats, hostile, recorded, site};

const HELPERS: &str = "
    window.all = (selector) => [...document.querySelectorAll(selector)];
    window.texts = (selector) => all(selector).filter((node) => node.checkVisibility()).map((node) => node.textContent);
    window.click = (selector) => document.querySelector(selector).click();
    window.enter = (selector, value) => {
        Object.assign(document.querySelector(selector), { value }).dispatchEvent(new Event('input', { bubbles: true }));
    };";

struct Page {
    browser: Chromium,
    bench: Bench,
}

impl Page {
    fn open(bench: Bench, bypass_policy: bool) -> Self {
        let mut browser = Chromium::start();
        for domain in ["Network", "Runtime", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Page.setBypassCSP", json!({"enabled": bypass_policy}));
        browser.open(&bench.path("report.html"));
        browser.evaluate(HELPERS);
        Self { browser, bench }
    }

    fn act(&mut self, script: &str) -> &mut Self {
        self.browser.evaluate(script);
        self.browser.settle();
        self
    }

    /// The text of the visible elements that a selector finds.
    fn texts(&mut self, selector: &str) -> Value {
        self.browser.evaluate(&format!("texts({})", json!(selector)))
    }

    fn severities(&mut self) -> Value {
        self.texts(".finding > summary .badge")
    }

    /// Opens the findings, and then the steps that appear in them.
    fn unfold(&mut self) {
        for _ in 0..2 {
            self.act("all('details').forEach((node) => node.open = true)");
        }
    }

    /// The page loaded nothing but itself, broke no policy and threw nothing.
    fn assert_quiet(&self) {
        let of = |method: &'static str| {
            self.browser.events.iter().filter(move |event| event["method"] == method)
        };
        let urls = of("Network.requestWillBeSent")
            .map(|event| event["params"]["request"]["url"].as_str().unwrap());
        let urls: Vec<_> = urls.filter(|url| *url != "data:,").collect();
        assert_eq!(urls, [format!("file://{}", self.bench.path("report.html").display())]);
        assert_eq!(of("Runtime.exceptionThrown").chain(of("Log.entryAdded")).next(), None);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_filters_searches_sorts_and_shows_evidence() {
    let mut page = Page::open(ci_formats::mixed(), false);
    assert_eq!(page.texts("h1"), json!(["Failed: 1 new finding at or above medium"]));
    assert_eq!(page.severities(), json!(["high", "medium", "medium", "low"]));
    assert_eq!(
        page.browser.evaluate("[all('.detail').length, all('figure .line').length]"),
        json!([0, 3])
    );
    assert_eq!(page.act("click('.chip.medium')").severities(), json!(["medium", "medium"]));
    assert_eq!(page.act("enter('#state', 'known')").texts("#shown"), json!(["1 of 4"]));
    assert_eq!(page.act("enter('#search', 'nothing like it')").severities(), json!([]));
    page.act("click('#none button'); enter('#search', 'SCHEMA cwe-248')");
    assert_eq!(page.severities(), json!(["low"]));
    assert_eq!(page.act("click('tbody a')").severities(), json!(["high"]));

    page.act("click('.finding:not([hidden]) > summary')");
    assert_eq!(
        page.texts(".flawed mark"),
        json!(["0", "500", "error\": \"ArithmeticException: / by zero\""])
    );
    assert_eq!(page.texts(".control mark"), json!(["1", "201", "id\": 5"]));
    assert_eq!(page.texts(".callout"), json!(["Accepted: debug build"]));
    page.act(
        "navigator.clipboard.writeText = async (text) => { window.copied = text; }; click('.copy')",
    );
    assert_eq!(page.browser.evaluate("copied"), page.texts(".command pre")[0]);

    assert_eq!(page.texts("tbody code")[0], "POST /admin/refunds");
    assert_eq!(page.act("click('th:nth-child(2) .sort')").texts("tbody code")[0], "POST /orders");
    assert_eq!(
        page.act("click('#only-failed')").texts("tbody code"),
        json!(["POST /admin/refunds"])
    );

    let background = "getComputedStyle(document.body).backgroundColor";
    let before = page.browser.evaluate(background);
    assert_ne!(page.act("click('#theme')").browser.evaluate(background), before);
    page.assert_quiet();
}

#[test]
#[ignore = "needs Chromium"]
fn hostile_text_runs_nothing_even_without_the_policy() {
    let mut page = Page::open(hostile::run().0, true);
    let phone = json!({"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": false});
    page.browser.call("Emulation.setDeviceMetricsOverride", phone);
    page.unfold();
    let titles = page.texts(".finding > summary .what > b");
    assert!(titles.as_array().unwrap().contains(&json!(hostile::TEXTS[0])));
    let facts = "[typeof ran, all('img').length, all('script').length, all('.step .pane').length,
                  document.documentElement.scrollWidth <= 360]";
    assert_eq!(
        page.browser.evaluate(facts),
        json!(["undefined", 0, 2, 4 * hostile::TEXTS.len(), true])
    );
    page.assert_quiet();
}

#[test]
#[ignore = "needs Chromium"]
fn findings_without_a_control_or_evidence_still_open() {
    let (bench, mut findings) = (Bench::new(), sample::findings(3));
    findings[0].runs.remove(0);
    findings[1].runs.clear();
    findings[2].runs.iter_mut().for_each(|run| run.evidence.clear());
    bench.run(&findings);
    let mut page = Page::open(bench, false);
    page.unfold();
    let panes = "all('.detail').map((detail) => detail.querySelectorAll('.evidence .pane').length)";
    assert_eq!(page.browser.evaluate(panes), json!([2, 1, 0]));
    page.assert_quiet();
}

#[test]
#[ignore = "needs Chromium"]
fn test_cases_and_findings_are_drawn_on_demand() {
    let open = |events| {
        let bench = Bench::new();
        bench.feed(events);
        Page::open(bench, false)
    };
    let mut page = open(recorded::import(60));
    assert_eq!(page.texts("h2"), json!(["Test cases 50 of 60", "Gaps"]));
    page.act("enter('#case-search', 'shelves/98')");
    assert_eq!((page.texts(".case b"), page.texts(".tree")), (json!(["session 59"]), json!([])));
    page.act("click('.case > summary')");
    let counts = "['.number', '.mock', 'text.leaf-pass', 'text.leaf-fail'].map((own) => all(`.tree ${own}`).length)";
    assert_eq!(page.browser.evaluate(counts), json!([40, 26, 1, 53]));
    page.assert_quiet();

    let mut page = open(recorded::mutate());
    assert_eq!(page.texts("#operators td.failed"), json!(["1", "1"]));
    page.unfold();
    assert_eq!(page.texts(".mocked summary .muted")[2], "stub 1 gives a reset connection, 1 call");
    assert_eq!(page.texts(".mocked summary .muted")[3], "no stub matched");
    let events = page
        .browser
        .evaluate("all('.as-tree .event title').map((own) => own.textContent).slice(-3)");
    assert_eq!(events, json!(["?a reset connection from stock", "!500", "!not (500)"]));
    page.assert_quiet();
}

#[test]
#[ignore = "needs Chromium"]
fn a_large_site_is_drawn_a_part_at_a_time() {
    let bench = Bench::new();
    bench.feed(site::crawl(site::shop(10_000)));
    let mut page = Page::open(bench, true);
    let rows = "all('#map li').length";
    assert_eq!(page.browser.evaluate(rows), json!(4 + 25 + 1));
    assert_eq!(page.texts("#map .link"), json!(["9,975 more"]));
    assert_eq!(page.act("click('#map .link')").browser.evaluate(rows), json!(4 + 100 + 1));
    assert_eq!(page.act("click('#page-3')").texts("#map .count"), json!(["+10,000"]));
    assert_eq!(
        page.act("enter('#map-search', 'items/9999')").texts("#map code"),
        json!(["/items/9999"])
    );
    page.act("enter('#map-search', ''); click('#visitors .chip')");
    assert_eq!(page.texts("#map .page .muted"), json!(["Shop", site::MARKUP]));

    assert_eq!(page.texts("#reach tr:nth-child(4) > *"), json!(["POST /items", "–", "✓", "✓"]));
    assert_eq!(page.texts("#reach tr:nth-child(5) td"), json!(["–", "✓ ×10,000", "✓ ×10,000"]));
    assert_eq!(page.act("click('#only-some')").texts("#reach td"), json!(["–", "403", "✓"]));
    assert_eq!(page.browser.evaluate("[typeof ran, all('img').length]"), json!(["undefined", 0]));
    page.assert_quiet();
}
