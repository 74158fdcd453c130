//! Where a page lets a visitor go: links, frames, refreshes and forms.

use std::sync::LazyLock;

use regex::Regex;
use scraper::{ElementRef, Html};
use shakedown_model::gesture::GestureKind;
use shakedown_model::text::clip;
use url::Url;

use crate::form::{self, Form};
use crate::words::{LOGIN, LOGOUT, MARK, Words, is_made_up};

/// A handler that does nothing but go somewhere.
static GOES_TO: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?i)(?:location(?:\.href)?\s*=|(?:location\.(?:assign|replace)|open|popup)\s*\()\s*['"]([^'"]+)['"]\s*(?:[^+\s]|$)"#;
    Regex::new(pattern).expect("the pattern is valid")
});

#[derive(Debug, Default)]
pub(crate) struct Offers {
    pub links: Vec<Link>,
    pub forms: Vec<Form>,
    /// Some element is styled as a complaint about a form's values.
    pub complains: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub url: Url,
    pub kind: GestureKind,
    pub text: String,
    /// Its `rel` says that it leads to the next or the previous page.
    pub pages: bool,
    /// Its row shows a name that the crawl made up.
    pub marked: bool,
}

impl Link {
    pub fn new(url: Url, kind: GestureKind) -> Self {
        Self { url, kind, text: String::new(), pages: false, marked: false }
    }
}

pub(crate) fn named<'a>(
    root: ElementRef<'a>,
    tags: &[&str],
) -> impl Iterator<Item = ElementRef<'a>> {
    root.descendent_elements().filter(move |element| tags.contains(&element.value().name()))
}

/// The start of an element's text, or what stands for an icon.
pub(crate) fn caption(element: ElementRef<'_>) -> String {
    let words: Vec<&str> = element.text().flat_map(str::split_whitespace).take(20).collect();
    let mut inside = element.descendent_elements().take(4);
    match inside
        .find_map(|own| ["aria-label", "title", "alt"].iter().find_map(|name| own.attr(name)))
    {
        Some(label) if !words.iter().any(|word| word.contains(char::is_alphanumeric)) => {
            clip(label, 80).into_owned()
        }
        _ => clip(&words.join(" "), 80).into_owned(),
    }
}

pub(crate) fn is_marked(element: ElementRef<'_>) -> bool {
    let around = element.ancestors().filter_map(ElementRef::wrap);
    let row =
        around.take(4).find(|own| matches!(own.value().name(), "tr" | "li" | "article" | "p"));
    row.unwrap_or(element).text().any(is_made_up)
}

/// The address in `5; url=/next`.
pub(crate) fn refresh_target(content: &str) -> Option<&str> {
    let rest = content.split_once([';', ','])?.1.trim();
    let named = rest.split_once('=').filter(|(key, _)| key.trim().eq_ignore_ascii_case("url"));
    Some(named.map_or(rest, |(_, url)| url).trim().trim_matches(['\'', '"']))
}

pub(crate) fn scripted_target(code: &str) -> Option<&str> {
    Some(GOES_TO.captures(code)?.get(1)?.as_str())
}

impl Offers {
    /// Only what lies at the page's own origin.
    pub fn read(document: &Html, page: &Url) -> Self {
        let root = document.root_element();
        let base = named(root, &["base"]).find_map(|base| page.join(base.attr("href")?).ok());
        let base = base.as_ref().unwrap_or(page);
        let has_marks = root.text().any(|text| text.contains(MARK));
        let is_here = |url: &Url| {
            (url.scheme(), url.host(), url.port()) == (page.scheme(), page.host(), page.port())
        };
        let mut offers = Self { forms: form::read(root, page, base, has_marks), ..Self::default() };
        offers
            .forms
            .iter_mut()
            .for_each(|form| form.buttons.retain(|button| is_here(&button.action)));
        for element in root.descendent_elements() {
            let class = element.attr("class").unwrap_or_default();
            offers.complains |= element.attr("aria-invalid") == Some("true")
                || (["error", "invalid", "alert-danger"].iter().any(|word| class.contains(word))
                    && element.text().any(|text| !text.trim().is_empty()));
            let pages =
                element.attr("rel").is_some_and(|rel| rel.contains("next") || rel.contains("prev"));
            let (kind, written) = targets(element, pages);
            for url in
                written.into_iter().flatten().filter_map(|own| base.join(own).ok()).filter(is_here)
            {
                let text = Some(caption(element)).filter(|text| !text.is_empty());
                let text = text.or(element.attr("value").map(str::to_owned)).unwrap_or_default();
                let marked = has_marks && is_marked(element);
                offers.links.push(Link { url, kind, text, pages, marked });
            }
        }
        offers
    }

    fn leads_to(&self, list: &str) -> bool {
        let links = self.links.iter().map(|link| (&link.url, &link.text));
        let buttons = self.forms.iter().flat_map(|form| &form.buttons);
        links.chain(buttons.map(|button| (&button.action, &button.text))).any(|(url, text)| {
            // Both lists' words hold one of these, and most links are settled without splitting words.
            let may = |own: &&str| {
                ["og", "ign"].iter().any(|part| own.to_ascii_lowercase().contains(part))
            };
            [url.path(), text].into_iter().filter(may).any(|own| Words::of(own).has(list))
        })
    }

    /// Whether the page treats its reader as a stranger.
    pub fn asks_to_log_in(&self) -> bool {
        let has_form = self.forms.iter().any(|form| {
            form.fields.iter().filter(|field| field.is_password()).count() == 1
                && form.fields.len() <= 8
        });
        (has_form || self.leads_to(LOGIN)) && !self.leads_to(LOGOUT)
    }
}

fn targets(element: ElementRef<'_>, pages: bool) -> (GestureKind, [Option<&str>; 2]) {
    let (kind, own) = match element.value().name() {
        // A script sends such a link with another method.
        "a" if element
            .attr("data-method")
            .or(element.attr("data-turbo-method"))
            .is_some_and(|own| own != "get") =>
        {
            (GestureKind::Link, None)
        }
        "a" | "area" => {
            let href = element.attr("href").map(str::trim).filter(|href| !href.starts_with('#'));
            let code = href.and_then(|href| href.strip_prefix("javascript:"));
            (GestureKind::Link, code.map_or(href, scripted_target))
        }
        "link" => (GestureKind::Link, element.attr("href").filter(|_| pages)),
        "frame" | "iframe" | "embed" | "turbo-frame" => (GestureKind::Frame, element.attr("src")),
        "object" => (GestureKind::Frame, element.attr("data")),
        "meta"
            if element
                .attr("http-equiv")
                .is_some_and(|own| own.eq_ignore_ascii_case("refresh")) =>
        {
            (GestureKind::Link, element.attr("content").and_then(refresh_target))
        }
        _ => (GestureKind::Link, None),
    };
    let by_script = element.attr("onclick").and_then(scripted_target);
    (
        kind,
        [
            own,
            by_script
                .or_else(|| ["data-href", "hx-get"].iter().find_map(|name| element.attr(name))),
        ],
    )
}

/// The addresses in a sitemap, or the sitemaps that `robots.txt` names. A sitemap often names the
/// production host, so only its paths count.
pub(crate) fn listed_addresses(text: &str, page: &Url) -> Vec<Link> {
    let in_map = text.split("<loc>").skip(1).filter_map(|rest| rest.split("</loc>").next());
    let in_robots = text.lines().filter_map(|line| {
        let (key, value) = line.split_once(':')?;
        key.trim().eq_ignore_ascii_case("sitemap").then_some(value)
    });
    let local = |written: &str| {
        let written = written.trim().trim_start_matches("<![CDATA[").trim_end_matches("]]>");
        let named = page.join(&written.replace("&amp;", "&")).ok()?;
        let mut url = page.clone();
        url.set_path(named.path());
        url.set_query(named.query());
        Some(Link::new(url, GestureKind::Typed))
    };
    in_map.chain(in_robots).filter_map(local).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offers(html: &str) -> Offers {
        Offers::read(
            &shakedown_model::html::parse(html),
            &Url::parse("http://localhost:1/a/b?c=1").unwrap(),
        )
    }

    #[test]
    fn every_way_off_a_page_is_found_and_none_that_leaves_the_origin() {
        let found = offers(
            r##"<base href=/base/><meta http-equiv=Refresh content="3; URL='soon'"><a href=one>1</a>
            <a href="#top"></a><a href=//localhost:2/x></a><a href="mailto:a@b.invalid"></a><iframe src=/frame></iframe>
            <button onclick="location.href='/go'"></button><i onclick="location='/part/' + id"></i>
            <a href="javascript:window.open('/pop', 'w')"></a><a href=/gone data-method=delete></a>"##,
        );
        let paths: Vec<&str> = found.links.iter().map(|link| link.url.path()).collect();
        assert_eq!(paths, ["/base/soon", "/base/one", "/frame", "/go", "/pop"]);
    }

    #[test]
    fn buttons_that_differ_only_in_where_they_go_next_are_one() {
        let found = offers(
            "<form><button>Save</button><button>Save and add another</button><button>Save and publish</button>",
        );
        let texts = found.forms[0].distinct_buttons().map(|button| &button.text);
        assert_eq!(Vec::from_iter(texts), ["Save", "Save and publish"]);
    }

    #[test]
    fn controls_belong_to_the_form_that_a_browser_gives_them() {
        let found = offers(
            "<form id=f method=post><input name=a><input name=off disabled><button name=do value=1>Save</button>
             <button formaction=/other formmethod=get>Look</button></form><input name=b form=f>
             <table><form action=/old><tr><td><input name=c></td></tr></form></table>",
        );
        let names =
            |form: &Form| Vec::from_iter(form.fields.iter().map(|field| field.name.clone()));
        assert_eq!(
            (names(&found.forms[0]), names(&found.forms[1])),
            (vec!["a".into(), "b".into()], vec!["c".into()])
        );
        let buttons = found.forms.iter().flat_map(|form| &form.buttons);
        let sent: Vec<_> = buttons.map(|button| (button.method, button.action.path())).collect();
        assert_eq!(sent, [("POST", "/a/b"), ("GET", "/other"), ("GET", "/old")]);
    }
}
