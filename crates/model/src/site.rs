//! What a crawl saw: a graph of states for each visitor.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Scenario;
use crate::gesture::GestureKind;
use crate::is_default;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Site {
    /// The anonymous visitor's first.
    pub graphs: Vec<Graph>,
    /// The operations that were recognized, such as `POST /login`.
    pub login: Option<String>,
    pub logout: Option<String>,
    pub signup: Option<String>,
    /// CSS selectors of the elements that change by themselves, configured and learnt.
    pub noise: Vec<String>,
    /// The forms by which a plain user edits their own account. They were not sent, and are only for an
    /// account that a run registers.
    pub account_forms: Vec<Scenario>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Graph {
    /// None is the anonymous visitor.
    pub user: Option<String>,
    pub states: Vec<State>,
    pub edges: Vec<Edge>,
    /// The path and query of every link and form that the visitor was shown, also those that sampling left out.
    pub offered: BTreeSet<String>,
    /// The crawl ended by itself, and not on its budget.
    pub complete: bool,
}

/// Pages that differ only by noise.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// The path and query at which it was first seen, with the fragment of a client-side route.
    pub url: String,
    /// The method and the path, with `{name}` for each id.
    pub operation: String,
    pub status: u16,
    pub page: Page,
}

/// An answer without its noise, kept small enough to store for every state.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Page {
    #[serde(skip_serializing_if = "is_default")]
    pub title: String,
    /// A hash of the structure, in which like siblings count once.
    pub shape: u64,
    /// What a reader sees, clipped.
    pub text: String,
    /// The file's name, if the answer is a download.
    #[serde(skip_serializing_if = "is_default")]
    pub download: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Edge {
    /// An index into the graph's states; none for an address that was typed.
    pub from: Option<usize>,
    pub to: usize,
    pub kind: GestureKind,
    pub operation: String,
    /// The text of the link or button.
    #[serde(skip_serializing_if = "is_default")]
    pub text: String,
}

impl Site {
    pub fn graph(&self, user: Option<&str>) -> Option<&Graph> {
        self.graphs.iter().find(|graph| graph.user.as_deref() == user)
    }
}
