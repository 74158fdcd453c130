//! The answer to a job, read as a page.

use scraper::Html;
use shakedown_model::gesture::GestureKind;
use shakedown_model::site::Page;
use shakedown_model::{Response, StepTrace, wire};
use shakedown_oracle::page::{download_name, is_html, markup};
use url::Url;

use crate::address::Address;
use crate::knowledge::Knowledge;
use crate::offers::{Link, Offers, refresh_target};

pub(crate) struct Answer {
    /// After redirects.
    pub url: Url,
    pub address: Address,
    pub page: Page,
    pub offers: Offers,
    pub document: Option<Html>,
}

impl Answer {
    pub fn read(ran: &StepTrace, response: &Response, knowledge: &Knowledge<'_>) -> Option<Self> {
        let target = match ran.redirects.last() {
            Some(redirect) => redirect.to.clone(),
            None => wire::target(ran.request.as_ref()?),
        };
        // Joined as text, since a path that starts with two slashes would otherwise name a host.
        let url = Url::parse(&(knowledge.base.origin().ascii_serialization() + &target)).ok()?;
        let is_page = is_html(response) && download_name(response).is_none();
        let document = is_page.then(|| shakedown_model::html::parse(&markup(response)));
        let (page, mut offers) = match &document {
            Some(document) => (knowledge.noise.page_of(document), Offers::read(document, &url)),
            None => (knowledge.noise.page(response), Offers::default()),
        };
        let refresh =
            response.header("refresh").and_then(refresh_target).and_then(|to| url.join(to).ok());
        let refresh = refresh.filter(|to| to.origin() == url.origin());
        offers.links.extend(refresh.map(|to| Link::new(to, GestureKind::Link)));
        Some(Self { address: knowledge.address(&url), url, page, offers, document })
    }

    /// Its own address and those that it links to.
    pub fn echo(&self) -> String {
        let links = self
            .offers
            .links
            .iter()
            .flat_map(|link| [link.url.path(), link.url.query().unwrap_or_default()]);
        let all: Vec<&str> = links.chain([self.address.target.as_str()]).collect();
        wire::decode(&all.join(" ")).into_owned()
    }
}
