//! The runner against small servers on loopback.
#![allow(clippy::unwrap_used)]

mod altered;
mod following;
mod guard;
mod http;
mod http2;
mod logins;
#[cfg(unix)]
mod process;
mod scenarios;
mod scope;
mod shop;
mod support;
mod tls;
mod upstreams;
mod watching;
