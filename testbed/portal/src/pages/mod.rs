//! The pages. Each handler makes its own checks, so an authorization flaw is one skipped line.

pub mod accounts;
pub mod admin;
pub mod documents;
pub mod expenses;
pub mod profile;
pub mod projects;
pub mod public;
