//! Finding elements, and doing to them what a visitor would.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::error::quoted;
use crate::{BrowserError, Page};

/// Names the first element of the current frame that matches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Locator {
    /// It also looks into open shadow roots.
    Css(String),
    XPath(String),
    Id(String),
    Name(String),
    LinkText(String),
    PartialLinkText(String),
    /// An expression that gives the element.
    Script(String),
}

/// A key's name in the DOM, its code, and the text that it types.
const KEYS: [(&str, u32, &str); 14] = [
    ("Backspace", 8, ""),
    ("Tab", 9, ""),
    ("Enter", 13, "\r"),
    ("Escape", 27, ""),
    (" ", 32, " "),
    ("PageUp", 33, ""),
    ("PageDown", 34, ""),
    ("End", 35, ""),
    ("Home", 36, ""),
    ("ArrowLeft", 37, ""),
    ("ArrowUp", 38, ""),
    ("ArrowRight", 39, ""),
    ("ArrowDown", 40, ""),
    ("Delete", 46, ""),
];

impl Locator {
    pub fn css(selector: impl Into<String>) -> Self {
        Self::Css(selector.into())
    }

    fn parts(&self) -> (&'static str, &str) {
        match self {
            Self::Css(text) => ("css", text),
            Self::XPath(text) => ("xpath", text),
            Self::Id(text) => ("id", text),
            Self::Name(text) => ("name", text),
            Self::LinkText(text) => ("linkText", text),
            Self::PartialLinkText(text) => ("partialLinkText", text),
            Self::Script(text) => ("script", text),
        }
    }

    /// An expression for the array of all matches.
    pub fn all(&self) -> String {
        match self.parts() {
            ("script", expression) => format!("[{expression}].filter(Boolean)"),
            (by, text) => format!("__shakedown.find('{by}', {})", Value::from(text)),
        }
    }

    pub(crate) fn missing(&self) -> BrowserError {
        BrowserError::NoElement(format!("element {}", quoted(&self.to_string())))
    }
}

impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (by, text) = self.parts();
        write!(f, "{by}={text}")
    }
}

/// None of these lets the page settle.
impl Page {
    /// The value of an expression in which `element` is the element.
    pub async fn on_element(&self, at: &Locator, expression: &str) -> Result<Value, BrowserError> {
        let script = format!("{}.slice(0, 1).map(element => ({expression}))", at.all());
        let mut values = self.evaluate(&script).await?;
        values.get_mut(0).map(Value::take).ok_or_else(|| at.missing())
    }

    /// With the mouse where that can reach the element, and else by script.
    pub async fn click(&self, at: &Locator) -> Result<(), BrowserError> {
        let point = self.on_element(at, "__shakedown.aim(element) ?? __shakedown.click(element)");
        self.click_point(&point.await?, 1).await
    }

    pub async fn double_click(&self, at: &Locator) -> Result<(), BrowserError> {
        let aim = "__shakedown.aim(element) ?? __shakedown.mouse(element, ['dblclick'])";
        self.click_point(&self.on_element(at, aim).await?, 2).await
    }

    pub async fn hover(&self, at: &Locator) -> Result<(), BrowserError> {
        let aim =
            "__shakedown.aim(element) ?? __shakedown.mouse(element, ['mouseover', 'mouseenter'])";
        let point = self.on_element(at, aim).await?;
        if point.is_array() {
            let moved = json!({"type": "mouseMoved", "x": point[0], "y": point[1]});
            self.input("Input.dispatchMouseEvent", moved).await?;
        }
        Ok(())
    }

    /// Replaces what a field or an editable element holds. A `select` takes an option's value or
    /// label, and a checkbox or radio button `true` or `false`.
    pub async fn fill(&self, at: &Locator, text: &str) -> Result<(), BrowserError> {
        let fill = format!("__shakedown.fill(element, {})", Value::from(text));
        self.on_element(at, &fill).await.map(drop)
    }

    /// Chooses a file that exists only in the page's memory.
    pub async fn upload(
        &self,
        at: &Locator,
        filename: &str,
        media_type: &str,
        bytes: &[u8],
    ) -> Result<(), BrowserError> {
        let file = json!([filename, media_type, STANDARD.encode(bytes)]);
        self.on_element(at, &format!("__shakedown.upload(element, ...{file})")).await.map(drop)
    }

    /// Presses a key in the element that has the focus: a character, or a name such as `Enter`.
    pub async fn press(&self, key: &str) -> Result<(), BrowserError> {
        let letter = key.bytes().next().filter(u8::is_ascii_alphanumeric);
        let (code, text) = match KEYS.iter().find(|(name, ..)| *name == key) {
            Some((_, code, text)) => (*code, *text),
            None if key.chars().count() > 1 => (0, ""),
            None => (letter.map_or(0, |letter| letter.to_ascii_uppercase().into()), key),
        };
        for (kind, text) in [("keyDown", text), ("keyUp", "")] {
            let event =
                json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text});
            self.input("Input.dispatchKeyEvent", event).await?;
        }
        Ok(())
    }

    async fn click_point(&self, point: &Value, times: u32) -> Result<(), BrowserError> {
        for count in (1..=times).filter(|_| point.is_array()) {
            for kind in ["mousePressed", "mouseReleased"] {
                let (x, y) = (&point[0], &point[1]);
                let event =
                    json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": count});
                self.input("Input.dispatchMouseEvent", event).await?;
            }
        }
        Ok(())
    }

    /// An event may close its window, and is then refused although it has done its work.
    async fn input(&self, method: &'static str, event: Value) -> Result<(), BrowserError> {
        match self.in_window(method, event).await {
            Err(error) if error.is_fatal() => Err(error),
            _ => Ok(()),
        }
    }
}
