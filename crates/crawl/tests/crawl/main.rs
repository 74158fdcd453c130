//! Crawls of the practice apps and of generated sites.
#![allow(clippy::unwrap_used)]

mod care;
mod portal;
mod sampling;
mod support;
