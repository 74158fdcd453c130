//! Whether a page shows only with its scripts what a visitor can do.

use std::sync::LazyLock;

use regex::Regex;
use scraper::{ElementRef, Html};
use url::Url;

use crate::offers::named;
use crate::words::Words;

/// A shell has fewer words than this: "Loading", or a plea to turn scripts on.
const SHELL_WORDS: usize = 20;
/// Buttons that only change how the page looks.
const COSMETIC: &str =
    "toggle toggler theme burger hamburger collapse dropdown dismiss close copy print scroll";

/// A script with one of these in its path is a library, which can talk to a server and does not by itself.
const LIBRARIES: &str = "vendor lib jquery bootstrap htmx turbo polyfill analytic";

static CALLS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"\bfetch\s*\(|XMLHttpRequest|\.ajax\s*\(|\$\.(get|post|getJSON)\s*\(|\baxios\b";
    Regex::new(pattern).expect("the pattern is valid")
});

static MAKES_CONTROLS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"createElement\(.(a|form|button).\)|<a href=|<form ").expect("the pattern is valid")
});

pub(crate) fn calls_server(code: &str) -> bool {
    CALLS.is_match(code)
}

/// The app's own script files that a page loads.
pub(crate) fn script_files(document: &Html, page: &Url) -> Vec<Url> {
    let urls = scripts(document).filter_map(|script| page.join(script.attr("src")?).ok());
    urls.filter(|url| url.origin() == page.origin() && !Words::of(url.path()).has(LIBRARIES))
        .collect()
}

fn scripts(document: &Html) -> impl Iterator<Item = ElementRef<'_>> {
    let runs = |script: &ElementRef<'_>| {
        script.attr("type").is_none_or(|kind| !kind.contains("json") && !kind.contains("template"))
    };
    named(document.root_element(), &["script"]).filter(runs)
}

/// Whether its scripts draw all that it shows.
pub(crate) fn is_shell(document: &Html) -> bool {
    let root = document.root_element();
    let is_shown = |element: &ElementRef<'_>| {
        !matches!(element.value().name(), "script" | "style" | "noscript" | "template" | "title")
    };
    let texts = root.descendent_elements().filter(is_shown).flat_map(|element| element.children());
    let mut words =
        texts.filter_map(|node| node.value().as_text()).flat_map(|text| text.split_whitespace());
    let is_way_on =
        |element: ElementRef<'_>| element.attr("href").is_none_or(|href| !href.contains("//"));
    scripts(document).next().is_some()
        && words.nth(SHELL_WORDS).is_none()
        && !named(root, &["a", "form"]).any(is_way_on)
}

pub(crate) fn needs_browser(document: &Html) -> bool {
    let mut elements = document.root_element().descendent_elements();
    let has_scripts = scripts(document).next().is_some();
    is_shell(document)
        || scripts(document).any(|script| {
            script.text().any(|code| calls_server(code) || MAKES_CONTROLS.is_match(code))
        })
        || (has_scripts && elements.any(|element| is_scripted(element) && !is_cosmetic(element)))
}

fn is_scripted(element: ElementRef<'_>) -> bool {
    let in_form = || {
        let mut around = element.ancestors().filter_map(ElementRef::wrap);
        element.attr("form").is_some() || around.any(|own| own.value().name() == "form")
    };
    let has_handler = element.value().attrs().any(|(name, code)| match name {
        // The crawl over HTTP reads a handler that only goes somewhere.
        "onclick" => {
            !(code.contains("confirm(")
                || code.contains("history.")
                || crate::offers::scripted_target(code).is_some())
        }
        "hx-post" | "hx-put" | "hx-patch" | "hx-delete" | "data-method" | "data-turbo-method"
        | "wire:click" => true,
        _ => ["@click", "@submit", "v-on:", "x-on:", "ng-click", "ng-submit"]
            .iter()
            .any(|start| name.starts_with(start)),
    });
    has_handler
        || match element.value().name() {
            "button" => !in_form(),
            "a" => element
                .attr("href")
                .is_some_and(|href| href.starts_with("#/") || href.starts_with("#!")),
            "form" => ["action", "method"].iter().all(|name| element.attr(name).is_none()),
            // Where frameworks mount, in a page that has a frame of its own.
            _ => {
                matches!(element.value().id(), Some("app" | "root"))
                    && element.child_elements().next().is_none()
            }
        }
}

fn is_cosmetic(element: ElementRef<'_>) -> bool {
    let mut words = Words::default();
    element
        .value()
        .attrs()
        .flat_map(|(name, value)| [name, value])
        .for_each(|text| words.add(text));
    element.value().name() != "form"
        && (words.has(COSMETIC) || element.attr("aria-expanded").is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_app_s_own_script_files_are_worth_reading() {
        let html = "<script src=table.js></script><script src=/vendor/x.js></script><script src=//cdn.invalid/y.js></script>";
        let page = Url::parse("http://localhost/users/").unwrap();
        assert_eq!(
            script_files(&shakedown_model::html::parse(html), &page),
            [page.join("table.js").unwrap()]
        );
    }

    #[test]
    fn a_browser_is_needed_where_scripts_make_or_drive_the_controls() {
        let plain = "<script src=a.js></script><a href=/next>Next</a>";
        for (html, needed) in [
            (
                "<script src=a.js></script><noscript>Turn scripts on</noscript><div>Loading</div>"
                    .into(),
                true,
            ),
            (format!("{plain}<div id=root></div>"), true),
            (format!("{plain}<button>Like</button>"), true),
            (format!("{plain}<p onclick='like(3)'>"), true),
            (format!("{plain}<script>fetch('/api/me')</script>"), true),
            (plain.into(), false),
            (
                format!(
                    "{plain}<button class=theme-toggle></button><form method=post><button>Save</button></form>"
                ),
                false,
            ),
            (format!("{plain}<p onclick=\"location='/help'\">"), false),
            ("<p>Not found</p><button>Nothing listens</button>".into(), false),
        ] {
            assert_eq!(needs_browser(&shakedown_model::html::parse(&html)), needed, "{html}");
        }
    }
}
