//! Reads Swagger 2.0 and OpenAPI 3 documents into an [`Api`], and writes requests as they describe.
//!
//! Nothing here does I/O. A broken part of a document gives a [`Warning`] and costs only that part.
//!
//! ```
//! use serde_json::json;
//! use shakedown_model::wire;
//!
//! let document = "
//! openapi: 3.1.0
//! paths:
//!   /pets/{id}:
//!     get:
//!       parameters: [{name: id, in: path, schema: {type: string}}]
//! ";
//! let api = shakedown_openapi::load("api.yaml", &mut |_| Ok(document.into()))?.api;
//! let request = shakedown_openapi::encode(&api, &api.operations[0], &[Some(json!("a/b"))], None);
//! assert_eq!(wire::target(&request), "/pets/a%2Fb");
//! # Ok::<(), shakedown_openapi::LoadError>(())
//! ```

mod encode;
mod error;
mod lower;
mod read;
mod shape;
mod source;
mod syntax;

use shakedown_model::{Api, Warning};

pub use encode::{encode, slot};
pub use error::{LoadError, Problem, SyntaxError};

/// Reads a file path or an http(s) URL, already resolved against the document that refers to it.
/// It enforces the scope, and returns an error for what it refuses.
pub type Fetch<'a> = dyn FnMut(&str) -> std::io::Result<Vec<u8>> + 'a;

#[derive(Clone, Debug)]
pub struct Loaded {
    pub api: Api,
    pub warnings: Vec<Warning>,
}

/// Reads the document at a file path or an http(s) URL, and the files that its operations refer to.
pub fn load(location: &str, fetch: &mut Fetch<'_>) -> Result<Loaded, LoadError> {
    read::document(location, fetch)
        .map_err(|problem| LoadError { location: location.to_owned(), problem })
}
