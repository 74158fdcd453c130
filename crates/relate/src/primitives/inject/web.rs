//! What a browser makes of an answer's headers.

use shakedown_model::{Fact, Response};
use shakedown_oracle::page::is_html;
use url::Url;

use crate::host::*;

/// The names of the headers that hold a text, also those of the redirects on the way.
pub(super) fn headers_with(answer: &Answer, text: &str) -> Vec<String> {
    let headers = answer.ran().answers().flat_map(|response| &response.headers);
    headers.filter(|(_, value)| value.contains(text)).map(|(name, _)| name.clone()).collect()
}

/// What sends a browser to the site or a name under it: a redirect, or a refresh in a header or the page.
pub(super) fn redirect_to(answer: &Response, site: &str) -> Option<Fact> {
    let leads_there = |address: &str| {
        let url = Url::parse("http://app.invalid/").and_then(|own| own.join(address));
        let host = url.ok().and_then(|url| url.host_str().map(str::to_owned)).unwrap_or_default();
        host == site || host.ends_with(&format!(".{site}"))
    };
    let refreshes = |content: &&str| {
        content.split_once('=').is_some_and(|(_, to)| leads_there(to.trim_matches('\'')))
    };
    let header =
        |name: &str, text: &str| Fact::HeaderContains { name: name.into(), text: text.into() };
    if let Some(to) =
        answer.header("location").filter(|to| answer.status / 100 == 3 && leads_there(to))
    {
        return Some(header("location", to));
    }
    if let Some(content) = answer.header("refresh").filter(refreshes) {
        return Some(header("refresh", content));
    }
    let text = is_html(answer).then(|| answer.text()).filter(|text| text.contains(site))?;
    let page = shakedown_model::html::parse(&text);
    let elements = page.root_element().descendent_elements();
    let metas = elements.filter(|own| {
        own.attr("http-equiv").is_some_and(|own| own.eq_ignore_ascii_case("refresh"))
    });
    let content = metas.filter_map(|meta| meta.attr("content")).find(refreshes)?;
    text.contains(content).then(|| Fact::BodyContains(content.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn leaves(status: u16, name: &str, value: &str, body: &str) -> bool {
        let answer = Response::new(status, vec![(name.into(), value.into())], body.to_owned());
        redirect_to(&answer, "x.invalid").is_some()
    }

    #[test]
    fn an_address_is_read_as_a_browser_reads_it() {
        for to in [
            "https://x.invalid/",
            "//x.invalid",
            "/\\x.invalid",
            "http://app@x.invalid",
            "http://app.x.invalid",
        ] {
            assert!(leaves(302, "location", to, ""), "{to}");
        }
        for to in [
            "/x.invalid",
            "/login?next=https://x.invalid/",
            "https://x.invalid@app/",
            "/%5Cx.invalid",
        ] {
            assert!(!leaves(302, "location", to, ""), "{to}");
        }
        assert!(!leaves(201, "location", "https://x.invalid/", ""));
        assert!(leaves(200, "refresh", "0; url=//x.invalid", ""));
        assert!(leaves(
            200,
            "content-type",
            "text/html",
            "<meta http-equiv=Refresh content='0;URL=//x.invalid'>"
        ));
        assert!(!leaves(200, "content-type", "text/html", "<a href='//x.invalid'>Leave?</a>"));
    }
}
