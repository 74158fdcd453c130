//! Looks at the target through the runner.

use shakedown_model::{Param, Request, Response, Scenario, Step, wire};
use shakedown_runner::{Mode, Runner};
use url::Url;

/// An answer, and the URL that gave it after redirects.
pub(crate) struct Page {
    pub url: Url,
    pub response: Response,
}

impl Page {
    pub fn is_html(&self) -> bool {
        is_html(&self.response)
    }
}

pub(crate) fn is_html(response: &Response) -> bool {
    response.media_type().is_some_and(|media_type| media_type.contains("html"))
}

/// Whether an answer asks for credentials.
pub(crate) fn refuses(response: &Response) -> bool {
    let to_login = response.header("location").is_some_and(crate::operations::says_login);
    matches!(response.status, 401 | 403) || (response.status / 100 == 3 && to_login)
}

pub(crate) async fn send(
    runner: &Runner,
    request: Request,
    user: Option<&str>,
) -> Option<Response> {
    let trace = runner.run(&Scenario::of(vec![Step::send(request, user)]), Mode::default()).await;
    trace.steps.first()?.response().cloned()
}

pub(crate) fn base_url(runner: &Runner) -> Option<Url> {
    Url::parse(&runner.url()).ok()
}

/// A URL's path without its trailing slash, as a base path is written.
pub(crate) fn base_path(url: &Url) -> &str {
    url.path().trim_end_matches('/')
}

/// Follows redirects while they stay at the target's origin.
pub(crate) async fn get(runner: &Runner, mut url: Url, user: Option<&str>) -> Option<Page> {
    let origin = base_url(runner)?.origin();
    for _ in 0..6 {
        if url.origin() != origin {
            break;
        }
        let mut request = Request::new("GET", wire::encode_illegal(url.path()));
        request.base = Some(String::new());
        request.query = url.query_pairs().map(|(name, value)| Param::new(name, value)).collect();
        // Several frameworks choose by it between a page and a document, or a login form and a 401.
        request.headers.push(Param::new("Accept", "text/html, */*;q=0.8"));
        let response = send(runner, request, user).await?;
        match response.header("location").filter(|_| response.status / 100 == 3) {
            Some(location) => url = url.join(location).ok()?,
            None => return Some(Page { url, response }),
        }
    }
    None
}

/// How the configuration names a place at the target: a path under the base URL, else a whole URL.
pub(crate) fn locate(base: &Url, path: &str) -> String {
    match path.strip_prefix(base_path(base)) {
        Some("") => "/".to_owned(),
        Some(rest) if rest.starts_with('/') => rest.to_owned(),
        _ => format!("{}{path}", base.origin().ascii_serialization()),
    }
}
