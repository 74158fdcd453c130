//! Views of a crawl: who reached what, and the way to each page.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::Serialize;
use serde_json::{Value, json};
use shakedown_model::gesture::GestureKind;
use shakedown_model::site::{Edge, Graph, Site};
use shakedown_model::text::clip;

use crate::report::Crawled;

/// The maps of all visitors share this many pages.
const MOST_PAGES: usize = 60_000;
const MOST_ROWS: usize = 30_000;

/// What one visitor got from one operation.
#[derive(Clone, Default, Serialize)]
struct Reach {
    /// None of them, for a form or a call that only leads to pages of other operations.
    pages: usize,
    /// None of them, for a link that leads elsewhere, such as to the login.
    statuses: BTreeSet<u16>,
}

#[derive(Serialize)]
struct Row<'a> {
    operation: &'a str,
    /// That of its first page.
    title: String,
    /// One for each visitor.
    cells: Vec<Option<Reach>>,
}

pub fn summary(site: &Site) -> Vec<Crawled> {
    let of = |graph: &Graph| Crawled {
        user: graph.user.clone(),
        states: graph.states.len(),
        complete: graph.complete,
    };
    site.graphs.iter().map(of).collect()
}

/// What `assets/types.d.ts` calls `Site`.
pub fn data(site: &Site) -> Value {
    let room = MOST_PAGES / site.graphs.len().max(1);
    let maps = site.graphs.iter().map(|graph| {
        let left_out = graph.states.len().saturating_sub(room);
        json!({"user": graph.user, "complete": graph.complete, "pages": map(graph, room), "left_out": left_out})
    });
    let mut rows = rows(site);
    let left_out = rows.len().saturating_sub(MOST_ROWS);
    rows.truncate(MOST_ROWS);
    json!({"maps": maps.collect::<Value>(), "rows": rows, "left_out": left_out})
}

/// Each operation, in the order of the paths.
fn rows(site: &Site) -> Vec<Row<'_>> {
    let mut rows = BTreeMap::new();
    for (column, graph) in site.graphs.iter().enumerate() {
        let pages = graph
            .states
            .iter()
            .map(|state| (state.operation.as_str(), Some(state.status), Some(state)));
        let ways = graph.edges.iter().map(|edge| {
            let acts = matches!(edge.kind, GestureKind::Form | GestureKind::Script);
            let status = graph.states.get(edge.to).filter(|_| acts).map(|state| state.status);
            (edge.operation.as_str(), status, None)
        });
        for (operation, status, state) in pages.chain(ways).filter(|(name, ..)| !name.is_empty()) {
            let (method, path) = operation.split_once(' ').unwrap_or(("", operation));
            let row = rows.entry((path, method != "GET", method)).or_insert_with(|| Row {
                operation,
                title: String::new(),
                cells: vec![None; site.graphs.len()],
            });
            let reach = row.cells[column].get_or_insert_default();
            reach.statuses.extend(status);
            let Some(state) = state else { continue };
            reach.pages += 1;
            if row.title.is_empty() {
                row.title = clip(&state.page.title, 80).into_owned();
            }
        }
    }
    rows.into_values().collect()
}

/// The first `room` pages by their distance from the start, each under the page that leads to it soonest.
fn map(graph: &Graph, room: usize) -> Vec<Value> {
    let count = graph.states.len();
    let mut leaving: Vec<Vec<&Edge>> = vec![Vec::new(); count];
    for edge in graph.edges.iter().filter(|edge| edge.to < count) {
        edge.from.and_then(|from| leaving.get_mut(from)).into_iter().for_each(|own| own.push(edge));
    }
    let (mut pages, mut placed) = (Vec::new(), vec![false; count]);
    // States are in the order in which they were met, so one that is not placed yet was typed.
    for root in 0..count {
        let mut waiting = VecDeque::from([(root, None::<(usize, &Edge)>)]);
        while let Some((index, way)) = waiting.pop_front().filter(|_| pages.len() < room) {
            if std::mem::replace(&mut placed[index], true) {
                continue;
            }
            waiting.extend(leaving[index].iter().map(|edge| (edge.to, Some((pages.len(), *edge)))));
            let state = &graph.states[index];
            let (kind, text) =
                way.map_or((GestureKind::Typed, ""), |(_, edge)| (edge.kind, &edge.text));
            let title = state.page.download.as_ref().unwrap_or(&state.page.title);
            let parent = way.map(|(parent, _)| parent);
            pages.push(json!([
                parent,
                clip(&state.url, 200),
                clip(title, 80),
                state.status,
                kind,
                clip(text, 40)
            ]));
        }
    }
    pages
}
