//! An answer as text, structure and markup.

use scraper::{ElementRef, Html, Node};
use shakedown_model::media::{self, Kind};
use shakedown_model::site::Page;
use shakedown_model::text::{clip, decode_body};
use shakedown_model::{Response, wire};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{PageNoise, View};
use crate::likeness::structure;

/// In characters.
const LONGEST_TEXT: usize = 8000;
const LONGEST_TITLE: usize = 120;
/// Elements below this depth are left out, which keeps the recursion within any stack.
pub(super) const DEEPEST: usize = 128;
pub(super) const UNSEEN: [&str; 5] = ["script", "style", "template", "noscript", "head"];
const INLINE: [&str; 8] = ["b", "i", "em", "strong", "mark", "u", "sub", "sup"];

pub fn is_html(response: &Response) -> bool {
    match response.media_type() {
        Some(media_type) => media_type.contains("html"),
        None => response.body.trim_ascii_start().starts_with(b"<"),
    }
}

/// The text of an HTML answer, in the charset that its header or else its `meta` element names.
pub fn markup(response: &Response) -> String {
    let head = String::from_utf8_lossy(&response.body[..response.body.len().min(1024)]);
    let head = head.to_ascii_lowercase();
    let in_meta = head.split("<meta").skip(1).find_map(|tag| {
        let label =
            tag.split('>').next()?.split_once("charset=")?.1.trim_start_matches(['"', '\'']);
        label.split(['"', '\'', ' ', '/', ';']).next().filter(|label| !label.starts_with("utf-16"))
    });
    let declared = response.header("content-type").and_then(media::charset);
    decode_body(&response.body, declared.or(in_meta)).into_owned()
}

/// The file's name if a browser would save the answer; empty if the answer names none.
pub fn download_name(response: &Response) -> Option<String> {
    let disposition = response.header("content-disposition").unwrap_or_default();
    let is_binary = response.media_type().is_some_and(|own| media::kind(&own) == Kind::Binary);
    let saved = disposition.to_ascii_lowercase().starts_with("attachment")
        || (is_binary && !is_html(response));
    let mut parameters = disposition.split(';').filter_map(|part| part.trim().split_once('='));
    let name = parameters.find_map(|(key, value)| match key.to_ascii_lowercase().as_str() {
        "filename" => Some(value.trim_matches('"').to_owned()),
        "filename*" => Some(wire::decode(value.rsplit('\'').next()?).into_owned()),
        _ => None,
    });
    saved.then(|| clip(&name.unwrap_or_default(), LONGEST_TITLE).into_owned())
}

pub(super) fn view(response: &Response, noise: &PageNoise) -> View {
    if !is_html(response) {
        return other(response).into();
    }
    let mut reducer = Reducer { noise, text: String::new(), html: Some(String::new()) };
    let page = reducer.page(&shakedown_model::html::parse(&markup(response)));
    let page = Page { download: download_name(response), ..page };
    View { page, html: reducer.html.unwrap_or_default() }
}

impl PageNoise {
    /// Any answer as a page: HTML, JSON, text or a download.
    pub fn page(&self, response: &Response) -> Page {
        if !is_html(response) {
            return other(response);
        }
        let page = self.page_of(&shakedown_model::html::parse(&markup(response)));
        Page { download: download_name(response), ..page }
    }

    pub fn page_of(&self, document: &Html) -> Page {
        Reducer { noise: self, text: String::new(), html: None }.page(document)
    }
}

fn other(response: &Response) -> Page {
    let text = if response.body.iter().take(1024).any(|byte| *byte == 0) {
        format!("{:016x}", xxh3_64(&response.body))
    } else {
        tidy(&response.text(), LONGEST_TEXT)
    };
    let media_type = response.media_type().unwrap_or_default();
    Page {
        title: String::new(),
        shape: xxh3_64_with_seed(media_type.as_bytes(), response.json().map_or(0, structure)),
        text,
        download: download_name(response),
    }
}

fn tidy(text: &str, limit: usize) -> String {
    clip(&text.split_whitespace().take(limit).collect::<Vec<_>>().join(" "), limit).into_owned()
}

struct Reducer<'a> {
    noise: &'a PageNoise,
    text: String,
    html: Option<String>,
}

impl Reducer<'_> {
    fn page(&mut self, document: &Html) -> Page {
        let root = document.root_element();
        let title = root.descendent_elements().find(|element| element.value().name() == "title");
        let title = title.filter(|title| !self.noise.covers(*title));
        let title: String = title.iter().flat_map(ElementRef::text).collect();
        let shape = self.element(root, 0, true);
        let text = tidy(&self.text, LONGEST_TEXT);
        Page { title: tidy(&title, LONGEST_TITLE), shape, text, download: None }
    }

    /// Adds the element's text and markup, and gives the hash of its structure.
    fn element(&mut self, element: ElementRef<'_>, depth: usize, seen: bool) -> u64 {
        let tag = element.value().name();
        let seen = seen && !UNSEEN.contains(&tag);
        let gap = if INLINE.contains(&tag) { "" } else { " " };
        let kind = element.attr("type").unwrap_or_default();
        if let Some(html) = &mut self.html {
            html.extend(["<", tag]);
            element
                .value()
                .attrs()
                .for_each(|(name, value)| html.extend([" ", name, "=\"", value, "\""]));
            html.push('>');
        }
        self.text.push_str(gap);
        let is_masked = ["hidden", "password", "checkbox", "radio"]
            .iter()
            .any(|own| kind.eq_ignore_ascii_case(own));
        if seen && tag == "input" && !is_masked {
            self.text.push_str(element.attr("value").unwrap_or_default());
        }
        let mut children = Vec::new();
        for child in element.children() {
            match (child.value(), ElementRef::wrap(child)) {
                (Node::Text(text), _) => {
                    self.text.push_str(if seen { text } else { "" });
                    self.html.iter_mut().for_each(|html| html.push_str(text.trim()));
                }
                (_, Some(child)) if depth < DEEPEST && !self.noise.covers(child) => {
                    let shape = self.element(child, depth + 1, seen);
                    let is_hidden = child.attr("type").is_some_and(|own| own == "hidden");
                    let counts = seen && !is_hidden && !INLINE.contains(&child.value().name());
                    children.extend(counts.then_some(shape));
                }
                _ => {}
            }
        }
        self.text.push_str(gap);
        self.html.iter_mut().for_each(|html| html.extend(["</", tag, ">"]));
        children.sort_unstable();
        children.dedup();
        // Rows of fields are numbered, as in `item-3-name`.
        let mut own = [tag, kind, element.attr("name").unwrap_or_default()].join(" ");
        own.retain(|c| !c.is_ascii_digit());
        children.iter().fold(xxh3_64(own.as_bytes()), |hash, child| {
            xxh3_64_with_seed(&child.to_le_bytes(), hash)
        })
    }
}
