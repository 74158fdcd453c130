//! Which operations a run may call.

use std::str::FromStr;

use crate::text::glob_matches;

/// `METHOD /glob`, where `*` matches anything, slashes too. Without a method it matches every method.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    method: String,
    path: String,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "`{0}` is not an operation pattern; write a method and a path, such as 'DELETE /tenants/*' or '* /admin/*'"
)]
pub struct BadPattern(String);

impl FromStr for Pattern {
    type Err = BadPattern;

    fn from_str(text: &str) -> Result<Self, BadPattern> {
        let trimmed = text.trim();
        let (method, path) = match trimmed.split_once(char::is_whitespace) {
            Some((method, path)) if !method.starts_with('/') => (method, path.trim_start()),
            _ => ("*", trimmed),
        };
        if !path.starts_with(['/', '*'])
            || !method.chars().all(|c| c.is_ascii_alphabetic() || c == '*' || c == '-')
        {
            return Err(BadPattern(text.to_owned()));
        }
        Ok(Self { method: method.to_ascii_uppercase(), path: path.to_owned() })
    }
}

impl std::fmt::Display for Pattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.method, self.path)
    }
}

impl Pattern {
    pub fn matches(&self, method: &str, path: &str) -> bool {
        glob_matches(&self.method, method) && glob_matches(&self.path, path)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    /// Empty includes everything.
    pub include: Vec<Pattern>,
    pub exclude: Vec<Pattern>,
}

impl Filter {
    pub fn excludes(&self, method: &str, path: &str) -> bool {
        self.exclude.iter().any(|pattern| pattern.matches(method, path))
    }

    pub fn allows(&self, method: &str, path: &str) -> bool {
        let included = self.include.is_empty()
            || self.include.iter().any(|pattern| pattern.matches(method, path));
        included && !self.excludes(method, path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exclusion_beats_inclusion() {
        let filter = Filter {
            include: vec!["/pets*".parse().unwrap()],
            exclude: vec!["delete /pets/*".parse().unwrap()],
        };
        assert!(filter.allows("GET", "/pets/{id}"));
        assert!(!filter.allows("DELETE", "/pets/{id}"));
        assert!(!filter.allows("GET", "/owners"));
        assert!("GET pets".parse::<Pattern>().is_err());
    }
}
