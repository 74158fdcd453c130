//! The parts of the portal, and how a request finds its handler.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::call::Call;
use crate::flaws::Planted;
use crate::reply::Answer;
use crate::{api, hooks, pages, sessions, tokens, tools, transport};

/// In the order of the menu.
pub(crate) const MODULES: &[Module] = &[
    pages::public::MODULE,
    pages::documents::MODULE,
    pages::projects::MODULE,
    pages::expenses::MODULE,
    pages::profile::MODULE,
    tools::MODULE,
    tools::queries::MODULE,
    tools::programs::MODULE,
    tools::echoes::MODULE,
    tools::files::MODULE,
    tools::addresses::MODULE,
    tools::parsing::MODULE,
    pages::admin::MODULE,
    pages::accounts::MODULE,
    sessions::MODULE,
    tokens::MODULE,
    transport::MODULE,
    api::accounts::MODULE,
    api::documents::MODULE,
    api::projects::MODULE,
    hooks::MODULE,
];

pub(crate) type Handler = fn(&mut Call) -> Answer;

pub(crate) struct Module {
    /// Such as `GET /documents/{id}`. The method `*` takes every method; `{*rest}` takes the rest of the path.
    pub routes: &'static [(&'static str, Handler)],
    pub flaws: &'static [Planted],
    /// Paths and their labels. An entry is shown to those whom `pages` gives its page.
    pub menu: &'static [(&'static str, &'static str)],
    /// The pages and forms that links lead to, and for whom.
    pub pages: &'static [(&'static str, Role)],
    /// Its part of the OpenAPI document's `paths`.
    pub paths: fn() -> Value,
}

impl Module {
    pub const EMPTY: Self =
        Self { routes: &[], flaws: &[], menu: &[], pages: &[], paths: || Value::Null };
}

/// Who is offered a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Only those who are not logged in.
    Anonymous,
    /// Everyone.
    Visitor,
    /// Members and admins.
    Member,
    Admin,
}

impl Role {
    /// `admin` is none for someone who is not logged in.
    pub fn admits(self, admin: Option<bool>) -> bool {
        match self {
            Self::Anonymous => admin.is_none(),
            Self::Visitor => true,
            Self::Member => admin.is_some(),
            Self::Admin => admin == Some(true),
        }
    }
}

/// Every page and form that the interface offers, as its route writes it.
pub static PAGES: LazyLock<Vec<(&'static str, Role)>> =
    LazyLock::new(|| MODULES.iter().flat_map(|module| module.pages).copied().collect());

pub(crate) enum Route {
    Found(Handler, Vec<(String, String)>),
    OtherMethod,
    Unknown,
}

/// The first route that fits wins. Each segment of the path is decoded before it is compared.
pub(crate) fn route(method: &str, path: &str) -> Route {
    let segments: Vec<_> =
        path.split('/').map(|segment| percent_decode_str(segment).decode_utf8_lossy()).collect();
    let segments: Vec<&str> = segments.iter().map(AsRef::as_ref).collect();
    let method = if method == "HEAD" { "GET" } else { method };
    let mut found = Route::Unknown;
    for (route, handler) in MODULES.iter().flat_map(|module| module.routes) {
        let Some((own, template)) = route.split_once(' ') else { continue };
        match parameters(template, &segments) {
            Some(params) if own == method || own == "*" => return Route::Found(*handler, params),
            Some(_) => found = Route::OtherMethod,
            None => {}
        }
    }
    found
}

fn parameters(template: &str, mut segments: &[&str]) -> Option<Vec<(String, String)>> {
    let mut params = Vec::new();
    for part in template.split('/') {
        let (segment, rest) = segments.split_first()?;
        match part.strip_prefix('{').and_then(|name| name.strip_suffix('}')) {
            Some(name) if name.starts_with('*') => {
                params.push((name[1..].to_owned(), segments.join("/")));
                return Some(params);
            }
            Some(name) if !segment.is_empty() => params.push((name.into(), (*segment).into())),
            _ if part == *segment => {}
            _ => return None,
        }
        segments = rest;
    }
    segments.is_empty().then_some(params)
}
