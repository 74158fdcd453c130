//! Shell words, and what else the formats that run from a shell share.

use std::collections::HashMap;

use shakedown_model::{Fresh, text};

use crate::plan::{Encoding, Input, Piece, Plan, Statement, Template};
use crate::{File, source};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shell {
    Posix,
    /// With the helpers of `values.sh`.
    Bash,
}

/// A part of a word.
pub enum Part {
    Literal(String),
    Variable(String),
    /// What a command prints.
    Output(String),
}

impl Shell {
    pub fn quote(self, text: &str) -> String {
        self.word([Part::Literal(text.to_owned())])
    }

    /// One word without control characters. It cannot hold a NUL.
    pub fn word(self, parts: impl IntoIterator<Item = Part>) -> String {
        let mut pieces: Vec<Part> = Vec::new();
        for part in parts {
            match (pieces.last_mut(), part) {
                (Some(Part::Literal(last)), Part::Literal(text)) => last.push_str(&text),
                (_, part) => pieces.push(part),
            }
        }
        let parts: Vec<Part> = pieces.into_iter().flat_map(|part| self.shortened(part)).collect();
        let special = |c: char| "\"$`\\!".contains(c) || text::is_unprintable(c);
        let tame = |part: &Part| !matches!(part, Part::Literal(text) if text.contains(special));
        let groups = parts.chunk_by(|one, other| tame(one) && tame(other));
        let word: String = groups.map(|group| self.group(group, parts.len() == 1)).collect();
        if word.is_empty() { "''".into() } else { word }
    }

    fn shortened(self, part: Part) -> Vec<Part> {
        let Part::Literal(text) = &part else { return vec![part] };
        let run = |(unit, count): (&str, usize)| match self {
            _ if count == 1 => Part::Literal(unit.to_owned()),
            Self::Bash => Part::Output(format!("repeat {} {count}", self.quote(unit))),
            Self::Posix => {
                let unit = unit.replace('\\', r"\\").replace('&', r"\&").replace('/', r"\/");
                Part::Output(format!(
                    "printf %0{count}d 0 | sed {}",
                    self.quote(&format!("s/0/{unit}/g"))
                ))
            }
        };
        source::runs(text).into_iter().map(run).collect()
    }

    fn group(self, parts: &[Part], whole: bool) -> String {
        let bare = |c: char| c.is_ascii_alphanumeric() || "_-./:@%+,".contains(c);
        match parts {
            [Part::Literal(text)] if whole && text.chars().all(bare) => text.clone(),
            [Part::Literal(text)] if text.contains(text::is_unprintable) => match self {
                Self::Posix => format!("\"$({})\"", printf(text.as_bytes())),
                Self::Bash => format!("$'{}'", escaped(text.as_bytes())),
            },
            [Part::Literal(text)] => format!("'{}'", text.replace('\'', r"'\''")),
            _ => {
                let spelled = parts.iter().enumerate().map(|(index, part)| match part {
                    Part::Literal(text) => text.clone(),
                    Part::Output(command) => format!("$({command})"),
                    Part::Variable(name) => match parts.get(index + 1) {
                        Some(Part::Literal(next))
                            if !next.starts_with(['/', '&', '?', ' ', ';']) =>
                        {
                            format!("${{{name}}}")
                        }
                        _ => format!("${name}"),
                    },
                });
                format!("\"{}\"", spelled.collect::<String>())
            }
        }
    }
}

/// Bytes with the escapes that `printf` and `$'…'` share.
fn escaped(bytes: &[u8]) -> String {
    let escape = |byte: &u8| match byte {
        b'\n' => r"\n".into(),
        b'\r' => r"\r".into(),
        b'\\' => r"\\".into(),
        b' '..=b'~' if *byte != b'\'' => char::from(*byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    bytes.iter().map(escape).collect()
}

/// A command that prints any bytes.
pub fn printf(bytes: &[u8]) -> String {
    let format = escaped(bytes).replace('%', "%%");
    format!("printf {}'{format}'", if format.starts_with('-') { "-- " } else { "" })
}

/// A test's fresh values. Only their random part is a variable, which needs no encoding.
pub struct Randoms<'a>(HashMap<&'a str, &'a Fresh>);

impl<'a> Randoms<'a> {
    pub fn of(statements: &'a [Statement]) -> Self {
        let fresh = statements.iter().filter_map(|statement| match statement {
            Statement::Fresh { name, fresh } => Some((name.as_str(), fresh)),
            _ => None,
        });
        Self(fresh.collect())
    }

    /// The template with the fixed parts of fresh values written out.
    pub fn spliced(&self, template: &Template) -> Template {
        let splice = |piece: &Piece| {
            let Piece::Hole(Input::Variable(name), encoding) = piece else {
                return vec![piece.clone()];
            };
            let hole = Piece::Hole(Input::Random(name.clone()), Encoding::Plain);
            let (prefix, suffix) = match self.0.get(name.as_str()) {
                None => return vec![piece.clone()],
                Some(Fresh::Integer { .. }) if *encoding == Encoding::Json => return vec![hole],
                Some(Fresh::Text { prefix, suffix, .. }) => (prefix.as_str(), suffix.as_str()),
                Some(_) => ("", ""),
            };
            let (before, after) = encoding.around(prefix, suffix);
            vec![Piece::Text(before), hole, Piece::Text(after)]
        };
        template.0.iter().flat_map(splice).collect()
    }
}

/// The call of `values.sh` that prints the random part of a fresh value.
pub fn fresh(fresh: &Fresh) -> String {
    match fresh {
        Fresh::Text { letters, .. } => format!("fresh_letters {}", (*letters).min(4096)),
        Fresh::Capitals { letters } => format!("fresh_capitals {}", (*letters).min(4096)),
        Fresh::Uuid => "fresh_uuid".into(),
        Fresh::Integer { min, max } => format!("fresh_integer {min} {}", span(*min, *max)),
    }
}

/// How many integers a shell draws from: its random numbers have 32 bits.
pub fn span(min: i64, max: i64) -> u64 {
    max.abs_diff(min).saturating_add(1).min(1 << 32)
}

/// The line that gives `BASE_URL` its default.
pub fn base_url(plan: &Plan) -> String {
    format!("use_base_url {}\n", Shell::Bash.quote(&plan.url))
}

pub fn shared_files() -> Vec<File> {
    vec![
        File::text("lib/values.sh", include_str!("../assets/shell/values.sh")),
        File::text("lib/runner.sh", include_str!("../assets/shell/runner.sh")),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_quoted_no_more_than_they_need() {
        let url =
            [Part::Literal("/a/".into()), Part::Variable("id".into()), Part::Literal("x?y".into())];
        assert_eq!(Shell::Posix.word(url), r#""/a/${id}x?y""#);
        assert_eq!(Shell::Posix.quote("/a/b"), "/a/b");
        assert_eq!(Shell::Posix.quote("$(it's)"), r"'$(it'\''s)'");
        assert_eq!(Shell::Bash.quote("a\n'\u{1b}"), r"$'a\n\047\033'");
        assert_eq!(Shell::Posix.quote(&"&".repeat(99)), r#""$(printf %099d 0 | sed 's/0/\&/g')""#);
    }
}
