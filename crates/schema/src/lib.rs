//! Makes, changes and checks values by JSON Schema.
