//! Groups of short labels on a page, such as the names of roles or projects.

use std::collections::BTreeSet;

use scraper::ElementRef;
use shakedown_model::Response;
use shakedown_oracle::page::{is_html, markup};

/// Longer texts are sentences, not labels.
const MAX_LETTERS: usize = 24;

#[derive(Clone, Default)]
pub(super) struct Group {
    pub id: String,
    pub labels: BTreeSet<String>,
}

pub(super) fn groups(response: &Response) -> Vec<Group> {
    if !is_html(response) {
        return Vec::new();
    }
    let page = shakedown_model::html::parse(&markup(response));
    page.root_element().descendent_elements().filter_map(group).collect()
}

fn group(container: ElementRef<'_>) -> Option<Group> {
    let is_label = |child: &ElementRef<'_>| {
        matches!(child.value().name(), "option" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6")
    };
    let labels = container.child_elements().filter(is_label);
    let labels: BTreeSet<String> =
        labels.map(|label| label.text().collect::<String>().trim().to_owned()).collect();
    let is_group =
        labels.len() > 1 && labels.iter().all(|label| label.chars().count() <= MAX_LETTERS);
    let named = container.attr("id").or(container.attr("name"));
    is_group.then(|| Group { id: named.map_or_else(|| path(container), str::to_owned), labels })
}

/// As XPath writes it.
fn path(element: ElementRef<'_>) -> String {
    let line = std::iter::once(element).chain(element.ancestors().filter_map(ElementRef::wrap));
    let steps = line.map(|own| {
        let name = own.value().name();
        let earlier = own
            .prev_siblings()
            .filter_map(ElementRef::wrap)
            .filter(|other| other.value().name() == name);
        format!("/{name}[{}]", earlier.count() + 1)
    });
    Vec::from_iter(steps).into_iter().rev().collect()
}
