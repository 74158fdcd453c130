//! Following a step's redirects, as a browser would.

use shakedown_model::trace::Redirect;
use shakedown_model::{Request, Response, wire};
use url::{Position, Url};

use super::actors::Identity;
use super::{Ready, Run};
use crate::guard::Hazard;
use crate::link::{Call, MOST_REDIRECTS, Sent, aimed, redirect};
use crate::session::Jar;

impl<'a> Run<'a> {
    /// The last answer, and those before it. A redirect is the last answer if it leaves the origin,
    /// if the guard refuses where it leads, or if too many came before it.
    pub(super) async fn follow(&self, ready: &Ready<'a>, first: Call<'_>) -> (Sent, Vec<Redirect>) {
        // A step whose cookies are thrown away afterwards still shows them to the pages on its way.
        let passing = Jar::default();
        let first = Call { jar: first.jar.or(Some(&passing)), ..first };
        let mut sent = self.dispatch(&ready.identity, first, ready.hazard).await;
        let mut redirects = Vec::new();
        let Some(mut url) = self.url_of(first) else { return (sent, redirects) };
        let mut request = first.request.clone();
        while redirects.len() < MOST_REDIRECTS
            && let Ok(response) = &sent.result
            && matches!(response.status, 301..=303 | 307 | 308)
            && let Some(next) = redirect(&url, response).filter(|to| to.origin() == url.origin())
        {
            request = onward(request, response, &next, &self.context.link.base_path());
            let Some(hazard) = self.may_follow(ready, &request) else { break };
            let to = next[Position::BeforePath..Position::AfterQuery].to_owned();
            redirects.push(Redirect { response: response.clone(), to });
            let identity = match &ready.identity {
                // The session may have been renewed on the way.
                Identity::Shared(member, used) => {
                    Identity::Shared(member, member.current().unwrap_or_else(|| used.clone()))
                }
                other => other.clone(),
            };
            let hop = Call { request: &request, operation: None, paced: false, ..first };
            let answer = self.dispatch(&identity, hop, hazard).await;
            sent = Sent { elapsed: sent.elapsed + answer.elapsed, ..answer };
            url = next;
        }
        (sent, redirects)
    }

    fn url_of(&self, call: Call<'_>) -> Option<Url> {
        let base = self.context.link.base()?;
        let root = call.request.base.as_deref().unwrap_or(&base.path).trim_matches('/');
        let target = wire::target(call.request);
        let path = format!("/{root}/{}", target.strip_prefix('/').unwrap_or(&target));
        let path = if root.is_empty() { &path[1..] } else { &path };
        Url::parse(&[&call.peer.unwrap_or(&base.peer).origin, path].concat()).ok()
    }

    /// The sender was chosen for the step's own hazard, so a hop may bring no other.
    fn may_follow(&self, ready: &Ready<'a>, hop: &Request) -> Option<Hazard> {
        let hazard = self.judge(ready.step, hop, None).ok()?;
        let is_form_page = hop.is_safe() && matches!(hazard, Hazard::Login | Hazard::SignUp);
        (hazard == Hazard::None || hazard == ready.hazard || is_form_page).then_some(hazard)
    }
}

fn onward(mut request: Request, response: &Response, url: &Url, base_path: &str) -> Request {
    if !matches!(response.status, 307 | 308) && request.method != "HEAD" {
        (request.method, request.body) = ("GET".into(), None);
        request.headers.retain(|header| !header.name.eq_ignore_ascii_case("content-type"));
    }
    aimed(Request { path_params: Vec::new(), query: Vec::new(), ..request }, url, base_path)
}
