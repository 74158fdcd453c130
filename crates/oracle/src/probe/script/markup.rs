//! Where a page holds a value, what would lead out of that place, and whether it did.
//!
//! The markup is inert: it names a marker where a script would stand, and the marker names nothing.

use indexmap::IndexSet;
use scraper::node::Element;
use scraper::{Html, Node};
use shakedown_model::Response;

use super::lexer::{self, Within};
use crate::probe::honest::is_page;

/// The most copies of a word that are looked at in one page.
const COPIES: u8 = 26;
/// How many bytes before a live marker its proof quotes. They hold whatever a repair would escape.
const LEAD: usize = 14;
const CLOSERS: &str = "</title></textarea></style></noscript></script>-->";

/// A place in a page, as a browser reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Text,
    /// A comment, or an element such as `textarea`, in which only its end counts as markup.
    Enclosed,
    Attribute,
    /// An address that a browser may open, whose scheme the value may choose.
    Address,
    /// A script's string with this delimiter.
    Quoted(char),
    /// A script's expression.
    Code,
}

impl Place {
    /// A value that makes the marker a script here, unless it is escaped.
    pub fn breakout(self, marker: &str) -> String {
        match self {
            Self::Text => format!("x<img onerror={marker}>"),
            Self::Enclosed => format!("{CLOSERS}<img onerror={marker}>"),
            Self::Attribute => {
                format!("x onblur={marker} x\" onblur={marker} x' onblur={marker} x")
            }
            Self::Address => format!("javascript:{marker}"),
            Self::Quoted('`') => format!("inert-markup-${{{marker}}}"),
            Self::Quoted(quote) => format!("inert-markup{quote}-{marker}-{quote}"),
            Self::Code => format!("({marker})-"),
        }
    }
}

/// A page in which each copy of a word has a letter after it, by which it is found again once parsed.
struct Numbered {
    page: Html,
    /// The text before each copy.
    leads: Vec<String>,
}

/// A text of a parsed page, and what it is to a browser.
#[derive(Clone, Copy)]
enum Holder<'a> {
    Text,
    Enclosed,
    Script,
    Attribute(&'a Element, &'a str),
}

impl Numbered {
    fn of(answer: &Response, word: &str) -> Option<Self> {
        let text = is_shown(answer).then(|| answer.text()).filter(|text| text.contains(word))?;
        let (mut numbered, mut leads, mut copied) = (String::new(), Vec::new(), 0);
        for (letter, (at, _)) in (b'a'..b'a' + COPIES).zip(text.match_indices(word)) {
            leads.push(text[text.floor_char_boundary(at.saturating_sub(LEAD))..at].to_owned());
            numbered += &text[copied..at + word.len()];
            numbered.push(letter.into());
            copied = at + word.len();
        }
        numbered += &text[copied..].replace(word, "x");
        Some(Self { page: shakedown_model::html::parse(&numbered), leads })
    }

    fn texts(&self) -> Vec<(Holder<'_>, &str)> {
        let mut texts = Vec::new();
        for node in self.page.tree.nodes() {
            match node.value() {
                Node::Element(element) => texts.extend(
                    element.attrs().map(|(name, value)| (Holder::Attribute(element, name), value)),
                ),
                Node::Comment(comment) => texts.push((Holder::Enclosed, &**comment)),
                Node::Text(text) => {
                    let parent = node.parent().and_then(|parent| parent.value().as_element());
                    texts.push((parent.map_or(Holder::Text, holder_in), &**text));
                }
                _ => {}
            }
        }
        texts
    }
}

fn holder_in(parent: &Element) -> Holder<'static> {
    let runs = |kind: &str| matches!(kind, "" | "module") || kind.ends_with("/javascript");
    match parent.name() {
        "script" if parent.attr("type").is_none_or(runs) => Holder::Script,
        "script" | "title" | "textarea" | "style" | "noscript" => Holder::Enclosed,
        _ => Holder::Text,
    }
}

fn is_shown(answer: &Response) -> bool {
    let disposition = answer.header("content-disposition").unwrap_or_default();
    is_page(answer) && !disposition.starts_with("attachment") && answer.status / 100 != 3
}

fn is_handler(attribute: &str) -> bool {
    attribute.starts_with("on") && attribute.len() > 4
}

fn is_address(element: &Element, attribute: &str) -> bool {
    matches!(
        (element.name(), attribute),
        ("a" | "area", "href")
            | ("iframe" | "frame", "src")
            | ("form", "action")
            | (_, "formaction")
    )
}

/// The places in which a page holds a word. None unless a browser would show the answer as a page.
pub fn places(answer: &Response, word: &str) -> Vec<Place> {
    let Some(numbered) = Numbered::of(answer, word) else { return Vec::new() };
    let mut places = IndexSet::new();
    for (holder, text) in numbered.texts() {
        for (at, _) in text.match_indices(word) {
            match holder {
                Holder::Text => places.extend([Place::Text]),
                Holder::Enclosed => places.extend([Place::Enclosed]),
                Holder::Script => {
                    places.extend(in_script(text, at).into_iter().chain([Place::Enclosed]))
                }
                Holder::Attribute(element, name) => {
                    places.insert(Place::Attribute);
                    if is_handler(name) {
                        places.extend(in_script(text, at));
                    } else if is_address(element, name) && (at == 0 || text.starts_with("http")) {
                        places.insert(Place::Address);
                    }
                }
            }
        }
    }
    places.into_iter().collect()
}

fn in_script(script: &str, at: usize) -> Option<Place> {
    match lexer::read(script)?.get(at)? {
        Within::Quotes(quote) => Some(Place::Quoted(char::from(*quote))),
        Within::Code if script[..at].trim_end().ends_with(['=', '(', '[', ',', ':']) => {
            Some(Place::Code)
        }
        Within::Code | Within::Other => None,
    }
}

/// If a browser would take the marker of a [`Place::breakout`] for a script: the page's text that makes it one.
pub fn live(answer: &Response, marker: &str) -> Option<String> {
    let numbered = Numbered::of(answer, marker)?;
    let texts = numbered.texts();
    let copy = texts.into_iter().find_map(|(holder, text)| {
        let (at, _) = text.match_indices(marker).find(|(at, _)| match holder {
            Holder::Text | Holder::Enclosed => false,
            Holder::Script => left_its_place(text, *at),
            Holder::Attribute(_, name) if is_handler(name) => {
                (*at == 0 && text.len() == marker.len() + 1) || left_its_place(text, *at)
            }
            Holder::Attribute(element, name) => {
                is_address(element, name) && &text[..*at] == "javascript:"
            }
        })?;
        text.as_bytes().get(at + marker.len())?.checked_sub(b'a')
    })?;
    Some(format!("{}{marker}", numbered.leads.get(usize::from(copy))?))
}

fn left_its_place(script: &str, at: usize) -> bool {
    let Some(within) = lexer::read(script) else { return false };
    match (&script.as_bytes()[..at], &within[..=at]) {
        ([.., b'\\', b'$', b'{'], _) => false,
        ([.., b'$', b'{'], [.., Within::Quotes(b'`')]) => true,
        ([.., b'-'], [.., Within::Quotes(_), Within::Code, Within::Code]) => true,
        ([.., b'('], [.., Within::Code]) => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Escape = fn(&str) -> String;

    fn page(template: &str, value: &str) -> Response {
        let headers = vec![("content-type".into(), "text/html".into())];
        Response::new(200, headers, template.replace('@', value))
    }

    fn proof(template: &str, escape: Escape) -> Option<String> {
        let mut places = places(&page(template, "sdword"), "sdword").into_iter();
        places.find_map(|place| {
            live(&page(template, &escape(&(place.breakout("sdmark") + "1"))), "sdmark")
        })
    }

    fn no_tags(text: &str) -> String {
        text.replace('<', "&lt;").replace('>', "&gt;")
    }

    fn for_html(text: &str) -> String {
        no_tags(text).replace('"', "&quot;").replace('\'', "&#39;")
    }

    fn for_script(text: &str) -> String {
        let escape = |c: char| if "'\"`$".contains(c) { format!("\\{c}") } else { c.into() };
        no_tags(text).chars().map(escape).collect()
    }

    fn for_url(text: &str) -> String {
        shakedown_model::wire::encode(text).into()
    }

    #[test]
    fn each_place_needs_its_own_escaping_and_the_proof_goes_with_it() {
        let cases: [(&str, Escape, Escape); 13] = [
            ("<p>@</p>", str::to_owned, no_tags),
            ("<textarea>@</textarea>", str::to_owned, no_tags),
            ("<!-- @ -->", str::to_owned, no_tags),
            ("<script type=application/json>\"@\"</script>", str::to_owned, no_tags),
            ("<input value='@'>", no_tags, for_html),
            ("<input value=\"@\">", no_tags, for_html),
            ("<input value=@>", for_html, for_url),
            ("<a href=\"@\">x</a>", for_html, for_url),
            ("<a onclick=\"go('@')\">x</a>", for_html, for_url),
            ("<script>/* it's */ a = /['/]/; f('@')</script>", no_tags, for_script),
            ("<script>f(1 / 2, \"@\") // don't</script>", no_tags, for_script),
            ("<script>f(`@`)</script>", for_html, for_script),
            ("<script>let page = @;</script>", for_html, for_url),
        ];
        for (template, too_little, enough) in cases {
            let shown = proof(template, too_little).unwrap_or_else(|| panic!("{template}"));
            assert_eq!(proof(template, enough), None, "{template}");
            for place in places(&page(template, "sdword"), "sdword") {
                let repaired = page(template, &enough(&place.breakout("sdmark")));
                assert!(!repaired.text().contains(&shown), "{template}");
            }
        }
    }

    #[test]
    fn what_a_browser_does_not_run_is_not_live() {
        assert_eq!(proof("<img src=\"@\"><a href=\"/go?to=@\">x</a>", for_html), None);
        assert_eq!(proof("<script>// '@'\n</script>", no_tags), None);
        let markup = Place::Text.breakout("sdmark");
        for (status, name, value) in [
            (200, "content-type", "application/json"),
            (200, "content-disposition", "attachment"),
            (302, "location", "/"),
        ] {
            let mut answer = page("@", &markup);
            answer.status = status;
            answer.headers.insert(0, (name.into(), value.into()));
            assert_eq!(live(&answer, "sdmark"), None, "{name}");
        }
    }
}
