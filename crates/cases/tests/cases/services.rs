//! Third parties, and the calls between services.

use shakedown_cases::{Options, names_host};
use shakedown_model::Access;
use shakedown_model::stub::Upstream;

use crate::support::{Entry, Made, build, build_with, entry, options};

fn get(url: &str, started: f64, ended: f64) -> Entry {
    entry(&format!("GET {url}"), 200, "{}").during(started, ended)
}

fn hosts(made: &Made) -> Vec<(&str, bool)> {
    made.learnt.services.iter().map(|service| (service.host.as_str(), service.front)).collect()
}

fn browsing() -> Vec<Entry> {
    let urls = [
        "https://t.tracker.com/a",
        "https://t.tracker.com/b",
        "https://t.tracker.com/c",
        "https://api.shop.co.uk/cart",
        "https://ads.co.uk/x",
    ];
    let from_page = |url| {
        get(url, 1.5, 1.6)
            .with("Referer", "https://www.shop.co.uk/")
            .with("Sec-Fetch-Dest", "empty")
    };
    [get("https://www.shop.co.uk/", 1.0, 2.0)].into_iter().chain(urls.map(from_page)).collect()
}

#[test]
fn third_parties_are_counted_and_a_browsers_requests_are_no_calls() {
    let made = build(browsing());
    assert_eq!(hosts(&made), [("www.shop.co.uk:443", true), ("api.shop.co.uk:443", true)]);
    assert_eq!(made.lines(), [["- GET /"], ["- GET /cart"]]);
    assert_eq!(made.learnt.skipped["third party"], 4);
    assert!(made.learnt.notes[0].contains("t.tracker.com, ads.co.uk"));
}

#[test]
fn named_services_replace_the_guess() {
    let (access, services) = (Access::default(), ["ads.co.uk".to_owned()]);
    let made = build_with(Options { services: &services, ..options(&access) }, browsing());
    assert_eq!(hosts(&made), [("ads.co.uk:443", true)]);
    assert_eq!(made.learnt.skipped["service that was not chosen"], 2);
}

#[test]
fn each_service_gets_its_own_calls_as_counted_stubs() {
    let upstreams = [Upstream {
        name: "stock".into(),
        host: Some("127.0.0.1:2".into()),
        ..Upstream::default()
    }];
    let access = Access::default();
    let made = build_with(
        Options { upstreams: &upstreams, ..options(&access) },
        [
            get("http://localhost:1/orders/7", 1.0, 9.0),
            get("http://localhost:2/stock/7", 2.0, 5.0),
            get("https://api.rates.com/eur", 3.0, 4.0),
            get("http://localhost:2/stock/7", 6.0, 7.0),
        ],
    );
    let stock = ["- GET /stock/{id} [api.rates.com:443 GET /eur x1]", "- GET /stock/{id}"];
    assert_eq!(made.lines(), [&["- GET /orders/{id} [stock GET /stock/{id} x2]"][..], &stock]);
    assert_eq!(hosts(&made), [("localhost:1", true), ("localhost:2", false)]);
    assert_eq!(made.learnt.kept, 4);
}

#[test]
fn overlapping_requests_are_told_apart_by_sender_and_shared_values() {
    let made = build([
        get("http://shop:80/orders/11", 1.0, 9.0).from("10.0.0.9"),
        get("http://shop:80/orders/22", 2.0, 9.0).from("10.0.0.9"),
        get("http://mail:80/outbox", 2.5, 9.0).from("10.0.0.9"),
        get("http://stock:80/held?order=11", 3.0, 4.0).from("shop"),
        get("http://stock:80/free?order=22", 5.0, 6.0).from("shop"),
    ]);
    assert_eq!(
        made.lines()[0],
        [
            "- GET /orders/{id} [stock:80 GET /held x1]",
            "- GET /orders/{id} [stock:80 GET /free x1]"
        ]
    );
    assert_eq!(made.lines()[1], ["- GET /outbox"]);
}

#[test]
fn a_service_is_named_by_url_host_or_port() {
    let names = ["http://localhost:8080/api", "127.0.0.1", "8080", ":8080", "[::1]:8080"];
    assert!(names.iter().all(|name| names_host(name, "127.0.0.1:8080")));
    assert!(
        !["localhost:80", "shop", "", "808"].iter().any(|name| names_host(name, "127.0.0.1:8080"))
    );
}
