//! What a visitor did on a page to send a request.

use serde::{Deserialize, Serialize};

use crate::is_default;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gesture {
    pub kind: GestureKind,
    /// The path and query of the page on which it was done; empty for an address that was typed.
    #[serde(skip_serializing_if = "is_default")]
    pub page: String,
    /// The text of the link or button.
    #[serde(skip_serializing_if = "is_default")]
    pub text: String,
    /// A form's controls, in the page's order. Their values are in the request.
    #[serde(skip_serializing_if = "is_default")]
    pub fields: Vec<Control>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GestureKind {
    /// The start page, or an address from a sitemap.
    #[default]
    Typed,
    Link,
    Form,
    Frame,
    /// A call that the page's script made.
    Script,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Control {
    pub name: String,
    /// An input's `type`, or `select`, `textarea` or `submit`.
    pub kind: String,
}
