//! Whether text that an answer holds runs as script.

use std::sync::Arc;

use futures_util::FutureExt;
use serde_json::Value;
use shakedown_model::Response;
use url::Url;

use crate::{Browser, BrowserError, Network, Outgoing, Resource};

impl Browser {
    /// Shows an answer at a URL, with its own headers and nothing else to load. True if script then
    /// passes the marker to a dialog or the console, or sets a global of that name. Handlers and
    /// `javascript:` links that hold the marker are set off as a visitor would.
    pub async fn runs_script(
        &self,
        url: &Url,
        answer: &Response,
        marker: &str,
    ) -> Result<bool, BrowserError> {
        let (path, answer) = (url.path().to_owned(), answer.clone());
        let network: Network = Arc::new(move |sent: Outgoing| {
            let is_shown = sent.resource == Resource::Document && sent.url.path() == path;
            let answer = is_shown.then(|| answer.clone()).ok_or("the page is offline".to_owned());
            async move { answer }.boxed()
        });
        let page = self.open(network).await?;
        let name = Value::from(marker);
        let shown = async {
            page.go_to(url).await?;
            page.evaluate(&format!("globalThis.__shakedown?.provoke({name})")).await?;
            page.settle().await?;
            // An element with that id is a member of the window too, but not an own one.
            page.evaluate(&format!("Object.hasOwn(window, {name})")).await
        };
        let is_set = match shown.await {
            Err(error) if error.is_fatal() => return Err(error),
            result => result.is_ok_and(|is_set| is_set == true),
        };
        let seen = page.take();
        let mut said = seen.dialogs.iter().map(|dialog| &dialog.message).chain(&seen.console);
        // A page that only logs its input would hold the marker amid the rest of the probe.
        Ok(is_set || said.any(|words| words.trim() == marker))
    }
}
