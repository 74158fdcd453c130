//! A page: opening it, going somewhere, waiting for it, and reading it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use shakedown_model::{Param, Request};
use tokio::time::Instant;
use url::Url;

use crate::connection::{BROWSER, Connection};
use crate::error::quoted;
use crate::events::string;
use crate::state::{DialogAnswer, Seen, Shared, State};
use crate::{BrowserError, Network, lock};

/// A call that only reads and takes longer counts as a long poll, and its path is not waited for again.
const LONGEST_CALL: Duration = Duration::from_secs(5);
/// How often a page may follow a pause with further requests before it counts as never resting.
const MOST_ROUNDS: usize = 12;
const WINDOW_SIZE: [u32; 2] = [1280, 1000];

/// One visitor's window, and those that it opens, with cookies and storage of their own.
pub struct Page {
    pub(crate) connection: Arc<Connection>,
    pub(crate) shared: Arc<Shared>,
    context: String,
}

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub url: Url,
    pub title: String,
    /// The DOM as it is now.
    pub html: String,
}

impl Page {
    pub(crate) async fn open(
        connection: Arc<Connection>,
        network: Network,
    ) -> Result<Self, BrowserError> {
        let made = connection.call(BROWSER, "Target.createBrowserContext", json!({})).await?;
        let context = string(&made["browserContextId"]).to_owned();
        let page = Self { connection, shared: Arc::new(Shared::new(network)), context };
        lock(&page.connection.routes).by_context.insert(page.context.clone(), page.shared.clone());
        page.in_context("Browser.setDownloadBehavior", json!({"behavior": "deny"})).await?;
        let [width, height] = WINDOW_SIZE;
        let window = json!({"url": "about:blank", "width": width, "height": height});
        page.in_context("Target.createTarget", window).await?;
        if !page.shared.reaches(page.deadline(), |state| !state.windows.is_empty()).await {
            return Err(BrowserError::Hung);
        }
        page.evaluate("0").await?;
        Ok(page)
    }

    /// Loads a URL and lets the page settle. After a download or a refusal, the page stays where it was.
    pub async fn go_to(&self, url: &Url) -> Result<(), BrowserError> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(BrowserError::NotLoaded("only http and https are opened".into()));
        }
        self.shared.state().refusal = None;
        let went = self.in_window("Page.navigate", json!({"url": url.as_str()})).await?;
        self.settle().await?;
        let refusal = self.shared.state().refusal.take();
        match (went["errorText"].as_str(), refusal) {
            (Some(_), Some(why)) => Err(BrowserError::NotLoaded(why)),
            // Downloads and answers without a body end like this, though they came.
            (None | Some("net::ERR_ABORTED" | "net::ERR_HTTP_RESPONSE_CODE_FAILURE"), _) => Ok(()),
            (Some(error), None) => Err(BrowserError::NotLoaded(quoted(error))),
        }
    }

    /// Waits until nothing loads, no short timer is due and the DOM has stopped changing. It gives up
    /// without an error on a page that never rests.
    pub async fn settle(&self) -> Result<(), BrowserError> {
        let deadline = self.deadline();
        for _ in 0..MOST_ROUNDS {
            if !self.network_rests(deadline).await {
                // Or else a navigation that hangs would hold up every later command.
                self.in_window("Page.stopLoading", json!({})).await?;
                break;
            }
            let started = self.shared.state().started;
            match self.evaluate_at_top("globalThis.__shakedownQuiet?.()").await {
                Err(error) if error.is_fatal() => return Err(error),
                // The document was replaced under the script.
                Err(_) => {}
                Ok(_) => {
                    let state = self.shared.state();
                    if state.started == started && is_idle(&state) {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    async fn network_rests(&self, deadline: Instant) -> bool {
        while !self.shared.reaches(deadline.min(Instant::now() + LONGEST_CALL), is_idle).await {
            if Instant::now() >= deadline {
                return false;
            }
            let state = &mut *self.shared.state();
            let slow = state.flights.values().filter(|own| own.since.elapsed() >= LONGEST_CALL);
            state.long_polls.extend(slow.filter_map(|flight| flight.poll.clone()));
        }
        true
    }

    /// The value of an expression, or of the promise that it gives, in the current frame.
    pub async fn evaluate(&self, expression: &str) -> Result<Value, BrowserError> {
        Ok(self.run(expression, true, true).await?["value"].take())
    }

    pub(crate) async fn evaluate_at_top(&self, expression: &str) -> Result<Value, BrowserError> {
        Ok(self.run(expression, true, false).await?["value"].take())
    }

    /// The description of an expression's value, as DevTools gives it.
    pub(crate) async fn run(
        &self,
        expression: &str,
        by_value: bool,
        in_frame: bool,
    ) -> Result<Value, BrowserError> {
        let mut params = json!({
            "expression": expression,
            "returnByValue": by_value,
            "awaitPromise": true,
            "userGesture": true,
            // Only on demand, since the console's names, such as `$`, would seem to be the page's.
            "includeCommandLineAPI": expression.contains("getEventListeners"),
        });
        let (session, realm) = if in_frame { self.realm()? } else { (self.session()?, None) };
        if let Some(id) = realm {
            params["contextId"] = id.into();
        }
        let mut reply = self.call(&session, "Runtime.evaluate", params).await?;
        let Some(thrown) = reply.get("exceptionDetails") else { return Ok(reply["result"].take()) };
        let exception = &thrown["exception"];
        let words = [&exception["description"], &exception["value"], &thrown["text"]];
        Err(BrowserError::Script(quoted(words.iter().find_map(|own| own.as_str()).unwrap_or(""))))
    }

    pub async fn url(&self) -> Result<Url, BrowserError> {
        parse_url(&self.evaluate_at_top("location.href").await?)
    }

    pub async fn snapshot(&self) -> Result<Snapshot, BrowserError> {
        let read = "[location.href, document.title, \
            (document.documentElement?.outerHTML ?? '').slice(0, 4e6)]";
        let parts = self.evaluate_at_top(read).await?;
        let (title, html) = (string(&parts[1]).to_owned(), string(&parts[2]).to_owned());
        Ok(Snapshot { url: parse_url(&parts[0])?, title, html })
    }

    /// What the page has done since the last call.
    pub fn take(&self) -> Seen {
        let mut state = self.shared.state();
        let exchanges = std::mem::take(&mut state.exchanges).into_values().collect();
        Seen { exchanges, ..std::mem::take(&mut state.seen) }
    }

    /// From now on, a request that `holds` is true of is not sent. It replaces an earlier rule.
    pub fn hold_back(&self, holds: impl Fn(&Request) -> bool + Send + Sync + 'static) {
        self.shared.state().veto = Some(Arc::new(holds));
    }

    /// How the next confirmation or prompt is closed. Without an answer it is accepted.
    pub fn answer_next_dialog(&self, answer: Option<DialogAnswer>) {
        self.shared.state().next_answer = answer;
    }

    /// The cookies of a URL's host, whatever their path.
    pub async fn cookies(&self, url: &Url) -> Result<Vec<Param>, BrowserError> {
        let all = self.in_context("Storage.getCookies", json!({})).await?;
        let host = format!(".{}", url.host_str().unwrap_or_default());
        let cookies = all["cookies"].as_array().into_iter().flatten().filter(|cookie| {
            let domain = string(&cookie["domain"]);
            if domain.starts_with('.') { host.ends_with(domain) } else { host[1..] == *domain }
        });
        Ok(cookies.map(|own| Param::new(string(&own["name"]), string(&own["value"]))).collect())
    }

    /// Sets cookies for every path of a URL's host.
    pub async fn set_cookies(&self, url: &Url, cookies: &[Param]) -> Result<(), BrowserError> {
        for Param { name, value, .. } in cookies {
            let secure = name.starts_with("__Secure-") || name.starts_with("__Host-");
            let cookie = json!({"name": name, "value": value, "url": url.as_str(), "path": "/", "secure": secure});
            self.in_context("Storage.setCookies", json!({"cookies": [cookie]})).await?;
        }
        Ok(())
    }

    /// The entries of the local storage, then those of the session storage.
    pub async fn storage(&self) -> Result<Vec<Param>, BrowserError> {
        let read = "try { [localStorage, sessionStorage].flatMap(Object.entries) } catch { [] }";
        let entries = self.evaluate_at_top(read).await?;
        let entries = entries.as_array().into_iter().flatten();
        Ok(entries.map(|entry| Param::new(string(&entry[0]), string(&entry[1]))).collect())
    }

    pub(crate) fn deadline(&self) -> Instant {
        Instant::now() + self.connection.timeout
    }

    fn session(&self) -> Result<String, BrowserError> {
        let state = self.shared.state();
        state.window().map(|window| window.session.clone()).ok_or(BrowserError::Crashed)
    }

    /// The session and the execution context of the current frame; none for a window's own.
    pub(crate) fn realm(&self) -> Result<(String, Option<i64>), BrowserError> {
        let entered = {
            let state = self.shared.state();
            state.frames.last().map(|frame| state.realms.get(frame).cloned())
        };
        match entered {
            None => Ok((self.session()?, None)),
            Some(Some(realm)) => Ok((realm.session, Some(realm.id))),
            Some(None) => Err(BrowserError::NoElement("document in that frame".into())),
        }
    }

    pub(crate) async fn in_window(
        &self,
        method: &'static str,
        params: Value,
    ) -> Result<Value, BrowserError> {
        self.call(&self.session()?, method, params).await
    }

    async fn in_context(
        &self,
        method: &'static str,
        mut params: Value,
    ) -> Result<Value, BrowserError> {
        params["browserContextId"] = self.context.as_str().into();
        self.call(BROWSER, method, params).await
    }

    /// After one fatal error every call fails at once, so that a hung page costs one wait.
    pub(crate) async fn call(
        &self,
        session: &str,
        method: &'static str,
        params: Value,
    ) -> Result<Value, BrowserError> {
        let result = tokio::select! {
            biased;
            why = self.shared.lost() => Err(why),
            result = self.connection.call(session, method, params) => result,
        };
        result.inspect_err(|error| {
            if error.is_fatal() {
                self.shared.lose(error.clone());
            }
        })
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        self.shared.lose(BrowserError::Crashed);
        lock(&self.connection.routes).remove(&self.context);
        let context = json!({"browserContextId": self.context});
        self.connection.post(BROWSER, "Target.disposeBrowserContext", context);
    }
}

fn is_idle(state: &State) -> bool {
    let polls = |path: &String| state.long_polls.contains(path);
    state.flights.values().all(|flight| flight.poll.as_ref().is_some_and(polls))
        && state.window().is_none_or(|window| !window.is_loading)
}

fn parse_url(href: &Value) -> Result<Url, BrowserError> {
    Url::parse(string(href)).map_err(|error| BrowserError::NotLoaded(error.to_string()))
}
