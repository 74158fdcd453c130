//! A server-rendered practice app with roles, planted flaws and a repaired twin.
//!
//! The app is an in-memory intranet portal. Its answers depend on the requests so far and on nothing else.
//! It shares no code with Shakedown, so that a mistake in the tester cannot hide behind the same one here.

mod api;
mod call;
mod flaws;
mod hooks;
mod html;
mod input;
mod module;
mod openapi;
mod pages;
mod reply;
mod seed;
mod server;
mod sessions;
mod store;
mod tokens;
mod tools;
mod transport;

pub(crate) use flaws::plant;
pub use flaws::{FLAWS, Flaws, Needs, Planted};
pub use module::{PAGES, Role};
pub use seed::USERS;
pub use server::{serve, serve_logging};
pub use transport::serve_tls;

/// A `shakedown.toml` for the app that runs at `url`.
pub fn config(url: &str) -> String {
    let url = url.trim_end_matches('/');
    let text = format!(
        r#"url = "{url}"
openapi = "{url}/openapi.json"

[app]
reset = {{ request = "POST /_reset" }}

[login]
kind = "form"
path = "/login"
logout = "GET /logout"
"#
    );
    text + &practice_kit::configured(USERS)
}
