//! The JSON API, which takes the session cookie or a bearer token.

pub mod accounts;
pub mod documents;
pub mod projects;
