//! The browser's events, each taken to the page that it belongs to.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Value, json};
use shakedown_model::{pointer, text};

use crate::connection::{BROWSER, Connection};
use crate::state::{Dialog, DialogAnswer, MOST_SEEN, Realm, Shared, State, Window};
use crate::{BrowserError, lock, network};

const PAGE_SCRIPTS: [&str; 2] =
    [include_str!("../assets/quiet.js"), include_str!("../assets/elements.js")];
const MOST_WINDOWS: usize = 8;
const LONGEST_MESSAGE: usize = 2000;
const PROMPT_ANSWER: &str = "Sample";

#[derive(Default)]
pub(crate) struct Routes {
    pub by_context: HashMap<String, Arc<Shared>>,
    by_session: HashMap<String, Arc<Shared>>,
}

impl Routes {
    pub fn remove(&mut self, context: &str) {
        if let Some(page) = self.by_context.remove(context) {
            self.by_session.retain(|_, own| !Arc::ptr_eq(own, &page));
        }
    }

    pub fn lose_all(self) {
        self.by_context.values().for_each(|page| page.lose(BrowserError::Crashed));
    }
}

/// Every new window, frame and worker is to wait until its requests are intercepted.
pub(crate) fn auto_attach() -> Value {
    json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true})
}

pub(crate) fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn handle(connection: &Arc<Connection>, event: &Value) {
    let (session, params) = (string(&event["sessionId"]), &event["params"]);
    let page = lock(&connection.routes).by_session.get(session).cloned();
    match (string(&event["method"]), page) {
        ("Target.attachedToTarget", parent) => attach(connection, parent, params),
        ("Target.detachedFromTarget", _) => detach(connection, string(&params["sessionId"])),
        ("Fetch.requestPaused", Some(page)) => network::serve(connection, page, session, params),
        ("Page.javascriptDialogOpening", Some(page)) => {
            let answer = close_dialog(&mut page.state(), params);
            connection.post(session, "Page.handleJavaScriptDialog", answer);
        }
        (method, Some(page)) => page.change(|state| note(state, session, method, params)),
        (_, None) => {}
    }
}

fn attach(connection: &Connection, parent: Option<Arc<Shared>>, params: &Value) {
    let (session, info) = (string(&params["sessionId"]), &params["targetInfo"]);
    let (kind, target) = (string(&info["type"]), string(&info["targetId"]));
    let post = |method, params| connection.post(session, method, params);
    let context = string(&info["browserContextId"]);
    let page = parent.or_else(|| lock(&connection.routes).by_context.get(context).cloned());
    if let Some(page) = page.filter(|_| !matches!(kind, "browser_ui" | "other")) {
        if kind == "page" && page.state().windows.len() >= MOST_WINDOWS {
            return connection.post(BROWSER, "Target.closeTarget", json!({"targetId": target}));
        }
        lock(&connection.routes).by_session.insert(session.to_owned(), page.clone());
        // A dedicated worker refuses this, since its requests go through its frame's.
        post("Fetch.enable", json!({}));
        post("Target.setAutoAttach", auto_attach());
        if matches!(kind, "page" | "iframe") {
            for method in ["Inspector.enable", "Page.enable", "Runtime.enable", "Log.enable"] {
                post(method, json!({}));
            }
            let script = json!({"source": PAGE_SCRIPTS.concat(), "runImmediately": true});
            post("Page.addScriptToEvaluateOnNewDocument", script);
        }
        if kind == "page" {
            post("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
            post("Page.setInterceptFileChooserDialog", json!({"enabled": true}));
            let (target, session) = (target.to_owned(), session.to_owned());
            page.change(|state| state.windows.push(Window { target, session, is_loading: false }));
        }
    }
    post("Runtime.runIfWaitingForDebugger", json!({}));
}

fn detach(connection: &Connection, session: &str) {
    let Some(page) = lock(&connection.routes).by_session.remove(session) else { return };
    page.change(|state| {
        state.windows.retain(|window| window.session != session);
        state.realms.retain(|_, realm| realm.session != session);
    });
}

fn close_dialog(state: &mut State, params: &Value) -> Value {
    let kind = string(&params["type"]).to_owned();
    let answer = state.next_answer.take_if(|_| matches!(kind.as_str(), "confirm" | "prompt"));
    let message = text::clip(string(&params["message"]), LONGEST_MESSAGE).to_string();
    keep(&mut state.seen.dialogs, Dialog { kind, message });
    match (answer, string(&params["defaultPrompt"])) {
        (Some(DialogAnswer::Dismiss), _) => json!({"accept": false}),
        (Some(DialogAnswer::Text(text)), _) => json!({"accept": true, "promptText": text}),
        (None, "") => json!({"accept": true, "promptText": PROMPT_ANSWER}),
        (None, proposed) => json!({"accept": true, "promptText": proposed}),
    }
}

fn note(state: &mut State, session: &str, method: &str, params: &Value) {
    let member = |name: &str| string(&params[name]).to_owned();
    match method {
        "Page.frameStartedLoading" | "Page.frameStoppedLoading" => {
            for window in state.windows.iter_mut().filter(|own| own.target == params["frameId"]) {
                window.is_loading = method == "Page.frameStartedLoading";
            }
        }
        "Page.frameNavigated" => {
            let frame = &params["frame"]["id"];
            if state.window().is_some_and(|window| window.target == *frame) {
                state.frames.clear();
            }
        }
        "Runtime.executionContextCreated" => {
            let (context, about) = (&params["context"], &params["context"]["auxData"]);
            if let Some(id) = context["id"].as_i64().filter(|_| about["isDefault"] == true) {
                let realm = Realm { session: session.to_owned(), id };
                state.realms.insert(string(&about["frameId"]).to_owned(), realm);
            }
        }
        "Runtime.executionContextsCleared" => state.realms.retain(|_, own| own.session != session),
        "Inspector.targetCrashed" if state.windows.iter().any(|own| own.session == session) => {
            state.lost.get_or_insert(BrowserError::Crashed);
        }
        "Page.windowOpen" => keep(&mut state.seen.popups, member("url")),
        "Page.downloadWillBegin" => keep(&mut state.seen.downloads, member("suggestedFilename")),
        "Runtime.consoleAPICalled" => {
            let values = params["args"].as_array().into_iter().flatten();
            let words =
                Vec::from_iter(values.filter_map(|arg| arg.get("value").map(pointer::plain)));
            keep(
                &mut state.seen.console,
                text::clip(&words.join(" "), LONGEST_MESSAGE).to_string(),
            );
        }
        "Log.entryAdded" => {
            let rest = string(&params["entry"]["text"]).strip_prefix("WebSocket connection to '");
            if let Some((url, _)) = rest.and_then(|rest| rest.split_once('\'')) {
                keep(&mut state.seen.sockets, url.to_owned());
            }
        }
        _ => {}
    }
}

fn keep<T>(list: &mut Vec<T>, item: T) {
    list.extend((list.len() < MOST_SEEN).then_some(item));
}
