//! Why a document cannot be read at all.

use std::io;

use shakedown_model::text::inert;
use thiserror::Error;

/// Displays as one line with the file, the position where there is one, the cause and the fix.
#[derive(Debug, Error)]
#[error("{}{}: {}", inert(.location), .problem.position(), inert(&.problem.to_string()))]
pub struct LoadError {
    pub location: String,
    pub problem: Problem,
}

#[derive(Debug, Error)]
pub enum Problem {
    #[error("cannot read the document: {0}. Check the path or URL.")]
    Unreadable(io::Error),
    #[error("the document is empty. Give the API's OpenAPI document, in JSON or YAML.")]
    Empty,
    #[error(
        "this is an HTML page, not an OpenAPI document. If it is Swagger UI or Redoc, give the URL \
         of the document that it shows, {}.",
        .document.as_ref().map_or_else(
            || "often /openapi.json, /v3/api-docs or /swagger.json".to_owned(),
            |url| format!("which seems to be {url}"),
        )
    )]
    Html { document: Option<String> },
    #[error(
        "this is not a JSON or YAML text file. If it is an archive, unpack it and give the OpenAPI \
         document inside."
    )]
    NotText,
    #[error(transparent)]
    Syntax(SyntaxError),
    #[error(
        "this is a Postman collection, not an OpenAPI document. Give the document that the API \
         publishes, or convert the collection to OpenAPI."
    )]
    Postman,
    #[error(
        "this is a HAR recording, not an OpenAPI document. Give the document that the API \
         publishes, often at /openapi.json or /v3/api-docs."
    )]
    Har,
    #[error(
        "this is {0}, not an OpenAPI document. Give a Swagger 2.0 or OpenAPI 3 document of the API."
    )]
    OtherFormat(&'static str),
    #[error("Swagger {0} is too old to read. Convert the document to Swagger 2.0 or OpenAPI 3.")]
    OldSwagger(String),
    #[error(
        "version {version} is not supported. Use Swagger 2.0 or OpenAPI 3.0, 3.1 or 3.2, as in \
         `openapi: 3.1.0`."
    )]
    Version { version: String, line: Option<u32> },
    #[error(
        "this is not an OpenAPI document: it has no top-level `openapi` or `swagger` field, and \
         starts with `{start}`. Give the API's main document, or add a line such as `openapi: 3.1.0`."
    )]
    NoVersion { start: String },
}

#[derive(Debug, Error)]
#[error("invalid {language}: {cause}. {fix}")]
pub struct SyntaxError {
    pub language: &'static str,
    /// From 1, like the column.
    pub line: usize,
    pub column: usize,
    pub cause: String,
    pub fix: &'static str,
}

impl Problem {
    /// What follows the file's name in a message, such as `:12:3`.
    pub(crate) fn position(&self) -> String {
        match self {
            Self::Syntax(error) => format!(":{}:{}", error.line, error.column),
            Self::Version { line: Some(line), .. } => format!(":{line}"),
            _ => String::new(),
        }
    }
}
