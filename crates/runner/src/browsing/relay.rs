//! A page's requests, sent like any other: in scope, past the guard, paced and counted.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use futures_util::FutureExt;
use shakedown_browser::{Answer, Network, Outgoing, Resource};
use shakedown_model::access::{is_password_name, is_secret_name};
use shakedown_model::{Param, Request, Response, Slot, User, pointer, text};
use url::Url;

use crate::context::Context;
use crate::guard::{Case, Hazard, hazard};
use crate::http::Limits;
use crate::link::Call;
use crate::lock;
use crate::session::{Session, set_cookies, split_cookies};

/// A bundle of scripts is of no use when it is cut short.
const LARGEST_ASSET: usize = 64 << 20;
const MOST_CACHED_BYTES: usize = 64 << 20;
/// A shorter value would be blanked out wherever it stands by chance.
const SHORTEST_TOKEN: usize = 8;

pub(super) struct Relay {
    context: Weak<Context>,
    session: Session,
    /// The browser caches nothing that is relayed, and would ask for every script on every page.
    assets: Mutex<HashMap<Url, Response>>,
}

impl Relay {
    pub fn network(context: Weak<Context>, session: Session) -> Network {
        let relay = Arc::new(Self { context, session, assets: Mutex::default() });
        Arc::new(move |outgoing| relay.clone().answer(outgoing).boxed())
    }

    async fn answer(self: Arc<Self>, outgoing: Outgoing) -> Answer {
        let over = || crate::RunnerError::Stopped.to_string();
        let context = self.context.upgrade().ok_or_else(over)?;
        let is_asset = outgoing.resource == Resource::Asset && outgoing.request.method == "GET";
        let cached = lock(&self.assets).get(&outgoing.url).filter(|_| is_asset).cloned();
        if let Some(response) = cached {
            return Ok(response);
        }
        let sent = context.link.options.stop.unless_stopped(self.send(&context, &outgoing)).await;
        let response =
            sent.ok_or_else(over)?.map_err(|why| context.link.secrets.redactor().text(&why))?;
        let is_private =
            response.header("cache-control").is_some_and(|own| own.contains("no-store"));
        if is_asset && response.status == 200 && !is_private {
            let mut assets = lock(&self.assets);
            if assets.values().map(|asset| asset.body.len()).sum::<usize>() > MOST_CACHED_BYTES {
                assets.clear();
            }
            assets.insert(outgoing.url, response.clone());
        }
        Ok(response)
    }

    async fn send(&self, context: &Context, outgoing: &Outgoing) -> Answer {
        let (link, url) = (&context.link, &outgoing.url);
        link.scope.peer(url).map_err(|error| error.to_string())?;
        let label = link.label(&outgoing.request.method, url);
        let hazard = context.clear_for_page(&outgoing.request, &label)?;

        // The query is in the URL and the cookies in their header, both as the browser wrote them.
        let mut request =
            Request { query: Vec::new(), cookies: Vec::new(), ..outgoing.request.clone() };
        request.headers.extend(outgoing.cookie.iter().map(|line| Param::new("Cookie", line)));
        let mut session = self.session.clone();
        for header in &request.headers {
            session.headers.remove(header.name.as_str());
        }
        note_sent(context, outgoing);
        let is_asset = outgoing.resource == Resource::Asset;
        let body_bytes = link.limits.body_bytes.max(if is_asset { LARGEST_ASSET } else { 0 });
        let operation = with_ids_named(&label);
        let call = Call {
            session: Some(&session),
            operation: (!is_asset).then_some(&operation),
            limits: Limits { body_bytes, ..link.limits },
            confidential: matches!(hazard, Hazard::Login | Hazard::OwnSession),
            ..link.call(&request)
        };
        context.recover().await;
        let response = link.send_to(url, call).await.map_err(|error| error.to_string())?;
        for cookie in set_cookies(&response) {
            link.secrets.note_cookie(cookie.name(), cookie.value());
        }
        if call.confidential {
            note_issued(context, &response);
        }
        if response.is_success() {
            context.guard.observe(&outgoing.request, hazard, &response);
        }
        Ok(response)
    }
}

impl Context {
    /// Asks the guard. A page may log in as a configured user, which no scenario may, but only with
    /// the right password: wrong ones lock accounts.
    fn clear_for_page(&self, request: &Request, label: &str) -> Result<Hazard, &'static str> {
        let values = texts(request);
        let names = Vec::from_iter(values.iter().map(|(slot, _)| slot.name()));
        let kind = hazard(&request.method, &request.path, &names, &self.target.access);
        let sends = |text: &str| values.iter().any(|(_, value)| value == text);
        let passwords = names.iter().filter(|name| is_password_name(name)).count();
        let is_own = |user: &User| {
            let is_right = user.password.as_ref().is_some_and(|own| sends(own.expose()));
            sends(user.login_name()) && is_right && passwords <= 1
        };
        // A page may ask for the name first, or send a hash of the password.
        let is_expected = lock(&self.browsing.logging_in).iter().any(|name| sends(name));
        let logs_in = match kind {
            Hazard::Login if is_expected => true,
            Hazard::Login => self.target.access.users.iter().any(is_own),
            _ => is_expected && self.target.access.users.iter().any(is_own),
        };
        if logs_in {
            return Ok(Hazard::Login);
        }
        let operation = Some(label);
        let case = Case {
            request,
            operation,
            base_path: "",
            as_user: true,
            fresh: &[],
            password: None,
            made: &[],
        };
        let hazard = self.guard.check(case)?;
        // A hook or a pattern is written below the base path.
        let base = self.link.base_path();
        if let Some(path) = request.path.strip_prefix(&*base).filter(|path| path.starts_with('/'))
            && !base.is_empty()
        {
            let request = &Request { path: path.to_owned(), ..request.clone() };
            self.guard.check(Case { request, base_path: &base, ..case })?;
        }
        Ok(hazard)
    }
}

/// The texts in a request's query and body.
pub(super) fn texts(request: &Request) -> Vec<(Slot, String)> {
    let slots = request.slots().into_iter();
    let slots =
        slots.filter(|slot| matches!(slot, Slot::Query(_) | Slot::Field(_) | Slot::Json(_)));
    slots
        .filter_map(|slot| Some((slot.clone(), request.get(&slot)?.as_str()?.to_owned())))
        .collect()
}

fn note_sent(context: &Context, outgoing: &Outgoing) {
    let secrets = &context.link.secrets;
    for cookie in outgoing.cookie.iter().flat_map(|line| split_cookies(line)) {
        secrets.note_cookie(&cookie.name, &cookie.value);
    }
    for header in outgoing.request.headers.iter().filter(|header| is_secret_name(&header.name)) {
        let token = header.value.rsplit(' ').next().filter(|token| token.len() >= SHORTEST_TOKEN);
        // A page that has no token yet sends its language's word for nothing.
        token.into_iter().filter(|own| *own != "undefined").for_each(|own| secrets.note(own));
    }
}

fn note_issued(context: &Context, response: &Response) {
    let Some(json) = response.json() else { return };
    pointer::walk(json, &mut |at, value| {
        if let Some(text) = value.as_str().filter(|text| text.len() >= SHORTEST_TOKEN)
            && is_secret_name(&Slot::Json(at.to_owned()).name())
        {
            context.link.secrets.note(text);
        }
    });
}

/// So that the tallies have a row for each operation and not for each object.
fn with_ids_named(label: &str) -> String {
    let is_id = |segment: &str| {
        let is_number = !segment.is_empty() && segment.bytes().all(|c| c.is_ascii_digit());
        is_number
            || (segment.len() >= 16 && segment.bytes().all(|c| c.is_ascii_hexdigit() || c == b'-'))
    };
    let segments = Vec::from_iter(label.split('/'));
    let last = segments.iter().rposition(|own| is_id(own));
    let named = segments.iter().enumerate().map(|(index, own)| match index.checked_sub(1) {
        _ if Some(index) == last => "{id}".to_owned(),
        Some(thing) if is_id(own) => format!("{{{}_id}}", text::singular(segments[thing])),
        _ => (*own).to_owned(),
    });
    Vec::from_iter(named).join("/")
}
