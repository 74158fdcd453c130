//! One visitor's graph as it grows. Finding a page's state costs the same however many there are.

use std::collections::{HashMap, HashSet};

use shakedown_model::site::{Edge, Graph, Page, State};
use shakedown_oracle::page::same_state;

use crate::hash;

/// A page is compared with the first and the last few states of its structure and title.
const COMPARED: usize = 4;

pub(crate) struct Chart {
    graph: Graph,
    exact: HashMap<u64, usize>,
    alike: HashMap<u64, Vec<usize>>,
    edges: HashSet<u64>,
}

impl Chart {
    pub fn new(user: Option<&str>) -> Self {
        let graph = Graph { user: user.map(str::to_owned), ..Graph::default() };
        Self { graph, exact: HashMap::new(), alike: HashMap::new(), edges: HashSet::new() }
    }

    /// The index of the state, and whether it is new.
    pub fn state(&mut self, state: State) -> (usize, bool) {
        let (exact, alike) = keys(&state);
        let candidates = self.alike.get(&alike).map(Vec::as_slice).unwrap_or_default();
        let (first, rest) = candidates.split_at(candidates.len().min(COMPARED));
        let mut compared = first.iter().chain(rest.iter().rev().take(COMPARED));
        let is_same = |index: &&usize| same_state(&self.graph.states[**index].page, &state.page);
        if let Some(known) = self.exact.get(&exact).or_else(|| compared.find(is_same)) {
            return (*known, false);
        }
        self.graph.states.push(state);
        let index = self.graph.states.len() - 1;
        self.index(index);
        (index, true)
    }

    /// Replaces a state's page, once more of its noise is known.
    pub fn revise(&mut self, index: usize, page: Page) {
        self.graph.states[index].page = page;
        self.index(index);
    }

    fn index(&mut self, index: usize) {
        let (exact, alike) = keys(&self.graph.states[index]);
        if self.exact.insert(exact, index).is_none() {
            self.alike.entry(alike).or_default().push(index);
        }
    }

    pub fn edge(&mut self, edge: Edge) {
        if self.edges.insert(hash(&(edge.from, edge.to, &edge.operation, &edge.text))) {
            self.graph.edges.push(edge);
        }
    }

    pub fn offer(&mut self, target: String) {
        self.graph.offered.insert(target);
    }

    pub fn finish(self, complete: bool) -> Graph {
        Graph { complete, ..self.graph }
    }
}

fn keys(State { status, page, .. }: &State) -> (u64, u64) {
    let title: String = page.title.chars().filter(|c| !c.is_ascii_digit()).collect();
    let alike = hash(&(status, page.shape, title, &page.download));
    (hash(&(alike, &page.text)), alike)
}
