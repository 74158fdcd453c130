//! The commands that act on an element, and how that is found.

use std::time::{Duration, Instant};

use serde_json::Value;
use shakedown_browser::{BrowserError, Locator};
use shakedown_model::gesture::{self, GestureKind};
use shakedown_model::text::clip;
use shakedown_traffic::side::{Command, Gesture};
use url::Position;

use super::Halt;
use super::player::{Player, shown};

/// For an element or a text to appear on a page that has settled.
pub(super) const PATIENCE: Duration = Duration::from_secs(5);
pub(super) const POLL: Duration = Duration::from_millis(100);
/// A fallback such as `//input` matches much, so the script's own locator gets so many tries alone.
const TRIES_ALONE: usize = 5;
/// A script names files on its author's machine. None is read; the upload has its name and this text.
const UPLOAD: &[u8] = b"A sample file.\n";

const KEYS: [(&str, &str); 17] = [
    ("ENTER", "Enter"),
    ("RETURN", "Enter"),
    ("TAB", "Tab"),
    ("ESC", "Escape"),
    ("ESCAPE", "Escape"),
    ("BACKSPACE", "Backspace"),
    ("BKSP", "Backspace"),
    ("DELETE", "Delete"),
    ("SPACE", " "),
    ("HOME", "Home"),
    ("END", "End"),
    ("UP", "ArrowUp"),
    ("DOWN", "ArrowDown"),
    ("LEFT", "ArrowLeft"),
    ("RIGHT", "ArrowRight"),
    ("PAGE_UP", "PageUp"),
    ("PAGE_DOWN", "PageDown"),
];

const FOCUS_AT_END: &str = "element.matches(':focus') || \
    (element.focus(), getSelection().modify('move', 'forward', 'documentboundary'))";

pub(super) fn locator(written: &str) -> Locator {
    let (kind, text) = written.split_once('=').unwrap_or_default();
    match kind {
        "id" => Locator::Id(text.into()),
        "name" => Locator::Name(text.into()),
        "css" => Locator::css(text),
        "xpath" => Locator::XPath(text.into()),
        "link" | "linkText" => Locator::LinkText(text.into()),
        "partialLinkText" => Locator::PartialLinkText(text.into()),
        _ if written.starts_with(['/', '(']) => Locator::XPath(written.into()),
        _ => Locator::Script(format!("__shakedown.field({})", Value::from(written))),
    }
}

impl Player<'_> {
    /// The command's own locator, or else the first fallback that matches.
    pub(super) async fn locate(&mut self, command: &Command) -> Result<Locator, Halt> {
        let written = [&command.target].into_iter().chain(&command.fallbacks);
        let written = Vec::from_iter(written.map(|own| self.variables.text(own)));
        let (start, mut tries) = (Instant::now(), 0);
        while (tries <= TRIES_ALONE || start.elapsed() < PATIENCE) && !self.is_over() {
            let allowed = if tries < TRIES_ALONE { 1 } else { written.len() };
            for locator in written.iter().take(allowed).map(|own| locator(own)) {
                match self.page.on_element(&locator, "0").await {
                    Ok(_) => return Ok(locator),
                    Err(error) if error.is_fatal() => return Err(error.into()),
                    Err(_) => {}
                }
            }
            tries += 1;
            tokio::time::sleep(POLL).await;
        }
        Err(Halt::Failed(format!("the page has no element {}", shown(&written[0].as_str().into()))))
    }

    pub(super) async fn gesture(
        &mut self,
        gesture: Gesture,
        command: &Command,
    ) -> Result<(), Halt> {
        let (page, at) = (self.page, &self.locate(command).await?);
        let value = self.variables.text(&command.value);
        self.collect();
        let text =
            page.on_element(at, "element.matches('textarea') ? '' : element.innerText").await?;
        self.cause = gesture::Gesture {
            kind: GestureKind::Link,
            page: page.url().await?[Position::BeforePath..Position::AfterQuery].to_owned(),
            text: clip(text.as_str().unwrap_or_default().trim(), 60).into_owned(),
            fields: Vec::new(),
        };
        let windows = page.windows();
        let on_element = async |script: &str| page.on_element(at, script).await.map(drop);
        match gesture {
            Gesture::Click => page.click(at).await?,
            Gesture::DoubleClick => page.double_click(at).await?,
            Gesture::Hover => page.hover(at).await?,
            Gesture::Mouse(kind) => {
                on_element(&format!("__shakedown.mouse(element, ['{kind}'])")).await?
            }
            Gesture::Type | Gesture::SendKeys => self.enter(gesture, at, &value).await?,
            Gesture::Select | Gesture::Deselect => {
                let (option, chosen) = (option(&value), gesture == Gesture::Select);
                on_element(&format!("__shakedown.choose(element, {option}, {chosen})")).await?;
            }
            Gesture::Check => page.fill(at, "true").await?,
            Gesture::Uncheck => page.fill(at, "false").await?,
            Gesture::Submit => on_element("element.closest('form').requestSubmit()").await?,
            Gesture::Drag => {
                on_element(&format!("__shakedown.drag(element, {}[0])", locator(&value).all()))
                    .await?;
            }
        }
        page.settle().await?;
        if let Some(name) = &command.opens_window {
            let opened = page.windows().into_iter().rfind(|handle| !windows.contains(handle));
            self.variables.set(name, opened.into());
        }
        Ok(())
    }

    async fn enter(&mut self, how: Gesture, at: &Locator, value: &str) -> Result<(), BrowserError> {
        let mut pieces = value.split("${KEY_");
        let text = pieces.next().unwrap_or_default();
        if let Some(user) = self.variables.owner_of(text, self.named.as_deref()) {
            self.calls.expect_login(user);
        }
        if self.variables.is_login_name(text) {
            self.named = Some(text.to_owned());
        }
        if self.page.on_element(at, "element.type").await? == "file" {
            let name = text.rsplit(['/', '\\']).next().unwrap_or_default();
            return self.page.upload(at, name, "application/octet-stream", UPLOAD).await;
        }
        if how == Gesture::Type {
            self.page.fill(at, text).await?;
        } else {
            self.page.on_element(at, FOCUS_AT_END).await?;
            self.press_each(text).await?;
        }
        for (name, text) in pieces.filter_map(|piece| piece.split_once('}')) {
            let name = name.trim_start_matches("ARROW_");
            let key = KEYS.iter().find(|(own, _)| *own == name);
            let unknown = || {
                BrowserError::Script(format!("the key {} is not supported", shown(&name.into())))
            };
            self.page.press(key.ok_or_else(unknown)?.1).await?;
            self.press_each(text).await?;
        }
        Ok(())
    }

    async fn press_each(&self, text: &str) -> Result<(), BrowserError> {
        for key in text.chars() {
            self.page.press(&if key == '\n' { "Enter".into() } else { key.to_string() }).await?;
        }
        Ok(())
    }
}

/// An expression for the option of `element` that `label=`, `value=`, `id=` or `index=` names.
fn option(written: &str) -> String {
    let named = written.split_once('=');
    let named = named.filter(|(kind, _)| matches!(*kind, "label" | "value" | "id" | "index"));
    let (member, wanted) = named.unwrap_or(("label", written));
    let wanted = Value::from(wanted.trim());
    format!(
        "[...element.options].find(own => String(own.{member}).replaceAll('\\u00a0', ' ').trim() === {wanted})"
    )
}
