//! Lines for the user. Each is made inert, and a closed pipe is no error.

use std::fmt::Display;
use std::io::{self, Write};

use shakedown_model::text::inert_lines;

pub fn say(text: impl Display) {
    let _ = writeln!(io::stdout(), "{}", inert_lines(&text.to_string()));
}

pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", inert_lines(&text.to_string()));
}

pub fn warn(text: impl Display) {
    note(format_args!("warning: {text}"));
}

pub fn complain(error: impl Display) {
    let text = error.to_string();
    note(format_args!("error: {}", text.strip_prefix("error: ").unwrap_or(&text)));
}

/// "1 test", "2 tests".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
