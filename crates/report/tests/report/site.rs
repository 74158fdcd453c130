//! What a crawl adds to the reports.

use std::sync::Arc;

use serde_json::json;
use shakedown_model::Event;
use shakedown_model::gesture::GestureKind;
use shakedown_model::site::{Edge, Graph, Page, Site, State};
use shakedown_report::read_site;

use crate::support::{Bench, sample, with};

const DOCUMENT: &str = r#"{"x-generator": "Shakedown"}"#;
pub const MARKUP: &str = "<img src=x onerror=ran=1>";

fn add(graph: &mut Graph, from: Option<usize>, url: &str, path: &str, status: u16, title: &str) {
    let (operation, to) = (format!("GET {path}"), graph.states.len());
    let kind = if from.is_some() { GestureKind::Link } else { GestureKind::Typed };
    graph.edges.push(Edge { from, to, kind, operation: operation.clone(), text: title.into() });
    let page = Page { title: title.into(), ..Page::default() };
    graph.states.push(State { url: url.into(), operation, status, page });
}

/// A shop with so many items, whose back office only root may open.
pub fn shop(items: usize) -> Site {
    let graphs = [None, Some("alice"), Some("root")].map(|user| {
        let mut graph = Graph { user: user.map(Into::into), complete: true, ..Graph::default() };
        add(&mut graph, None, "/", "/", 200, "Shop");
        add(&mut graph, Some(0), "/about", "/about", 200, MARKUP);
        if user.is_some() {
            let status = if user == Some("root") { 200 } else { 403 };
            add(&mut graph, Some(0), "/office", "/office", status, "Back office");
            add(&mut graph, Some(0), "/items", "/items", 200, "Items");
            for item in 0..items {
                add(&mut graph, Some(3), &format!("/items/{item}"), "/items/{id}", 200, "An item");
            }
            let (kind, operation) = (GestureKind::Form, "POST /items".to_owned());
            graph.edges.push(Edge { from: Some(3), to: 0, kind, operation, text: "Add".into() });
        }
        graph
    });
    Site { graphs: graphs.into(), ..Site::default() }
}

pub fn crawl(site: Site) -> Vec<Event> {
    with(
        sample::run(sample::info(), &[]),
        [Event::Site(Arc::new(site)), Event::Inferred(DOCUMENT.into())],
    )
}

#[test]
fn a_crawl_leaves_its_site_and_document_for_later_runs() {
    let (bench, mut site) = (Bench::new(), shop(2));
    site.graphs[2].complete = false;
    assert_eq!(read_site(&bench.options.out).unwrap(), None);
    let ran = bench.feed(crawl(site.clone()));
    assert!(ran.stdout.contains("anonymous 2, alice 6, root 6 (cut short)\n"), "{}", ran.stdout);
    assert!(ran.stdout.contains("inferred-openapi.json\n"));
    assert_eq!(
        bench.json("report.json")["crawled"][2],
        json!({"user": "root", "states": 6, "complete": false})
    );
    bench.run(&[]);
    assert_eq!(read_site(&bench.options.out).unwrap(), Some(site));
    assert_eq!(bench.text("inferred-openapi.json"), DOCUMENT);
}

#[test]
fn only_a_strangers_file_is_set_aside() {
    let bench = Bench::new();
    bench.run(&[]);
    std::fs::write(bench.path("site.json"), "mine").unwrap();
    assert!(bench.feed(crawl(shop(1))).stderr.contains("site.kept.json"));
    assert!(!bench.feed(crawl(shop(2))).stderr.contains("kept"));
    assert_eq!(bench.text("site.kept.json"), "mine");
}
