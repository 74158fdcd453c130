//! Files, and places in them.

use std::fmt;
use std::ops::Range;

/// The text of a file of relations, functions or declarations.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    /// The path, as messages show it.
    pub name: String,
    pub text: String,
    /// It ships with the host, so another file may replace what it defines.
    pub builtin: bool,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), builtin: false }
    }

    pub fn builtin(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { builtin: true, ..Self::new(name, text) }
    }
}

/// A range of bytes in one of a program's files.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    /// An index into [`crate::Program::sources`].
    pub file: usize,
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    pub(crate) fn to(self, last: Span) -> Span {
        Span { end: last.end.max(self.end), ..self }
    }

    pub(crate) fn touches(self, file: usize, offset: usize) -> bool {
        self.file == file && (self.start..=self.end).contains(&offset)
    }
}

/// Where a span starts, counted from 1. It shows as `file:line:column`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl Location {
    pub(crate) fn of(source: &Source, offset: usize) -> Self {
        let before = source.text.get(..offset).unwrap_or(&source.text);
        Self {
            file: source.name.clone(),
            line: before.matches('\n').count() + 1,
            column: before.chars().rev().take_while(|c| *c != '\n').count() + 1,
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}
