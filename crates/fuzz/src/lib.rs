//! Search-based fuzzing of an API.
