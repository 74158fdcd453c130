//! A single-page practice app with planted flaws and a repaired twin.
//!
//! The app is an in-memory task board. The server gives one empty page for every address, and a JSON API that has
//! no document; the script under `web/` makes everything else. It shares no code with Shakedown.

mod accounts;
mod admin;
mod boards;
mod call;
mod flaws;
mod server;
mod store;
mod truth;

pub use flaws::{FLAWS, Flaws, Planted};
pub use server::serve;
pub use truth::{CALLS, HARMFUL, PRIVATE, ROUTES, Role, USERS};

/// A `shakedown.toml` for the app that runs at `url`.
pub fn config(url: &str) -> String {
    let url = url.trim_end_matches('/');
    let text = format!(
        r#"url = "{url}"

[app]
reset = {{ request = "POST /_reset" }}

[login]
kind = "json"
path = "/api/login"
token = "/token"
logout = "POST /api/logout"
signup = "POST /api/signup"
"#
    );
    text + &practice_kit::configured(USERS)
}
