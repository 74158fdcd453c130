//! A practice API with planted flaws and a repaired twin.
//!
//! The app is an in-memory marketplace. Its answers depend on the requests so far and on nothing else.
//! It shares no code with Shakedown, so that a mistake in the tester cannot hide behind the same one here.

mod api;
mod call;
mod fields;
mod flaws;
mod input;
mod reply;
mod router;
mod seed;
mod server;
mod store;
mod table;

pub use flaws::{FLAWS, Flaws, Planted};
pub use seed::USERS;
pub use server::serve;

/// A `shakedown.toml` for the app that runs at `url`.
pub fn config(url: &str) -> String {
    let url = url.trim_end_matches('/');
    let text = format!(
        r#"url = "{url}"
openapi = "{url}/openapi.json"
timeout = "1s"

[app]
reset = {{ request = "POST /_reset" }}

[login]
kind = "json"
path = "/auth/login"
token = "/access_token"
logout = "POST /auth/logout"
signup = "POST /auth/register"
"#
    );
    text + &practice_kit::configured(USERS)
}
