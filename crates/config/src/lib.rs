//! Reads and describes shakedown.toml.
