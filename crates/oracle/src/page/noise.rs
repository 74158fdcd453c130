//! The elements that change by themselves.

use indexmap::IndexMap;
use scraper::{ElementRef, Selector};
use shakedown_model::Response;
use shakedown_model::text::inert;

use super::reduce::{DEEPEST, UNSEEN, is_html, markup};

/// More changes than this between two loads are no banner: the page itself has changed.
const MOST_CHANGES: usize = 12;

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a CSS selector; write one such as \"#clock\" or \"div.advert\"")]
pub struct BadSelector(String);

/// Selectors of the elements that are left out of every page.
#[derive(Clone, Debug, Default)]
pub struct PageNoise(IndexMap<String, Selector>);

impl PageNoise {
    pub fn new(selectors: &[String]) -> Result<Self, BadSelector> {
        let mut noise = Self::default();
        selectors.iter().try_for_each(|selector| noise.add(selector).map(drop))?;
        Ok(noise)
    }

    /// True if the selector is new.
    pub fn add(&mut self, selector: &str) -> Result<bool, BadSelector> {
        let parsed =
            Selector::parse(selector).map_err(|_| BadSelector(inert(selector).into_owned()))?;
        Ok(self.0.insert(selector.to_owned(), parsed).is_none())
    }

    pub fn selectors(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    pub fn covers(&self, element: ElementRef<'_>) -> bool {
        self.0.values().any(|selector| selector.matches(&element))
    }

    /// The texts inside a page's noise, trimmed.
    pub fn texts(&self, response: &Response) -> Vec<String> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let page = shakedown_model::html::parse(&markup(response));
        let noisy = self.0.values().flat_map(|selector| page.select(selector));
        noisy.flat_map(|element| element.text()).map(|text| text.trim().to_owned()).collect()
    }

    /// Selectors of the further elements that differ between two answers to one request.
    pub fn changes(&self, first: &Response, second: &Response) -> Vec<String> {
        if first.status != second.status || first.body == second.body || !is_html(first) {
            return Vec::new();
        }
        let [first, second] = [first, second].map(|own| shakedown_model::html::parse(&markup(own)));
        let mut found = Vec::new();
        self.compare(first.root_element(), second.root_element(), &mut Vec::new(), &mut found);
        found.dedup();
        found.retain(|selector| Selector::parse(selector).is_ok());
        if found.len() > MOST_CHANGES { Vec::new() } else { found }
    }

    /// `path` leads to both elements, from the body down.
    fn compare<'a>(
        &self,
        ours: ElementRef<'a>,
        theirs: ElementRef<'a>,
        path: &mut Vec<[ElementRef<'a>; 2]>,
        found: &mut Vec<String>,
    ) {
        let children = |parent: ElementRef<'a>| -> Vec<ElementRef<'a>> {
            let shown = |child: &ElementRef<'_>| !UNSEEN.contains(&child.value().name());
            parent.child_elements().filter(shown).filter(|child| !self.covers(*child)).collect()
        };
        let (left, right) = (children(ours), children(theirs));
        let tags = |elements: &[ElementRef<'a>]| -> Vec<&str> {
            elements.iter().map(|element| element.value().name()).collect()
        };
        let aligned = tags(&left) == tags(&right);
        if (!aligned || own_words(ours) != own_words(theirs)) && !holds_the_page(ours) {
            return found.push(selector(path));
        }
        if aligned && path.len() < DEEPEST {
            for (ours, theirs) in left.into_iter().zip(right) {
                path.push([ours, theirs]);
                self.compare(ours, theirs, path, found);
                path.pop();
            }
        }
    }
}

fn own_words(element: ElementRef<'_>) -> Vec<&str> {
    let texts = element.children().filter_map(|child| child.value().as_text());
    texts.flat_map(|text| text.split_whitespace()).collect()
}

/// Such an element is more than a banner, whatever changes in it.
fn holds_the_page(element: ElementRef<'_>) -> bool {
    let mut inside = element.descendent_elements();
    inside.any(|own| matches!(own.value().name(), "body" | "main" | "form" | "table"))
}

/// From the nearest ancestor with an id, by what both loads have in common.
fn selector(path: &[[ElementRef<'_>; 2]]) -> String {
    let is_plain = |name: &&str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
    };
    let mut steps = Vec::new();
    for [ours, theirs] in path.iter().rev() {
        let (tag, other) = (ours.value().name(), theirs.value());
        if let Some(id) = ours.value().id().filter(is_plain).filter(|id| other.id() == Some(id)) {
            steps.push(format!("#{id}"));
            break;
        }
        let shared = |class: &&str| other.classes().any(|own| own == *class);
        let class = ours.value().classes().filter(is_plain).find(shared).filter(|_| tag != "body");
        let is_twin = |sibling: &ElementRef<'_>| sibling.value().name() == tag;
        let before = ours.prev_siblings().filter_map(ElementRef::wrap).filter(is_twin).count();
        let siblings =
            ours.prev_siblings().chain(ours.next_siblings()).filter_map(ElementRef::wrap);
        let is_ambiguous = siblings
            .filter(is_twin)
            .any(|twin| class.is_none_or(|class| twin.value().classes().any(|own| own == class)));
        let class = class.map(|class| format!(".{class}")).unwrap_or_default();
        let place =
            if is_ambiguous { format!(":nth-of-type({})", before + 1) } else { String::new() };
        steps.push(format!("{tag}{class}{place}"));
    }
    steps.reverse();
    steps.join(" > ")
}
