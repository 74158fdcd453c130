//! Text with holes that are filled when a test runs.

use serde_json::Value;
use shakedown_model::access::{Setting, variable_name};
use shakedown_model::{Param, Secret, wire};

/// A value that is known only when the test runs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    Variable(String),
    /// The random part of a fresh value, which needs no encoding.
    Random(String),
    /// An environment variable.
    Secret(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    Text(String),
    Input(Input),
}

/// How a value is written into a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Encoding {
    Plain,
    Url,
    Header,
    Cookie,
    /// As JSON of its own type.
    Json,
    /// As a JSON string, whatever its type.
    JsonString,
    /// As a part of a JSON string.
    BetweenQuotes,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    /// Not UTF-8; only in a body.
    Bytes(Vec<u8>),
    Hole(Input, Encoding),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Template(pub Vec<Piece>);

impl Input {
    /// Its name is fit for any shell, whatever the configuration called it.
    pub fn secret(secret: &Secret) -> Self {
        let name = &secret.variable;
        let fit = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        Self::Secret(if fit { name.clone() } else { variable_name(&["secret", name]) })
    }

    pub fn name(&self) -> &str {
        let (Self::Variable(name) | Self::Random(name) | Self::Secret(name)) = self;
        name
    }
}

impl Argument {
    pub fn variable(name: &str) -> Self {
        Self::Input(Input::Variable(name.to_owned()))
    }

    pub fn encoded(&self, encoding: Encoding) -> Template {
        match self {
            Self::Text(text) => Template::text(encoding.apply(text)),
            Self::Input(input) => Template(vec![Piece::Hole(input.clone(), encoding)]),
        }
    }
}

impl From<&Setting> for Argument {
    fn from(setting: &Setting) -> Self {
        match setting {
            Setting::Plain(text) => Self::Text(text.clone()),
            Setting::Secret(secret) => Self::Input(Input::secret(secret)),
        }
    }
}

impl Encoding {
    /// The helper that applies it, by the name that it has in every language.
    pub fn helper(self) -> &'static str {
        match self {
            Self::Plain => "as_text",
            Self::Url => "in_url",
            Self::Header => "in_header",
            Self::Cookie => "in_cookie",
            Self::Json => "in_json",
            Self::JsonString => "in_json_string",
            Self::BetweenQuotes => "between_quotes",
        }
    }

    /// What stands before and after some plain letters between a prefix and a suffix, once encoded.
    pub fn around(self, prefix: &str, suffix: &str) -> (String, String) {
        let (before, after) =
            (self.apply(&format!("{prefix}x")), self.apply(&format!("x{suffix}")));
        let before = before.rsplit_once('x').unwrap_or_default().0;
        (before.into(), after.split_once('x').unwrap_or_default().1.into())
    }

    pub fn apply(self, text: &str) -> String {
        match self {
            Self::Plain => text.to_owned(),
            Self::Url => wire::encode(text).into_owned(),
            Self::Header => wire::header_value(text).into_owned(),
            Self::Cookie => wire::cookies(&[Param::new("", text)]).split_off(1),
            Self::Json | Self::JsonString => Value::from(text).to_string(),
            Self::BetweenQuotes => {
                let quoted = Self::Json.apply(text);
                quoted[1..quoted.len() - 1].to_owned()
            }
        }
    }
}

impl Template {
    pub fn text(text: impl Into<String>) -> Self {
        [Piece::Text(text.into())].into_iter().collect()
    }

    pub fn join(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().flat_map(|part| part.0).collect()
    }

    /// `name=value` for each pair, as in a form or a `Cookie` header.
    pub fn pairs(pairs: &[(String, Self)], separator: &str) -> Self {
        Self::join(pairs.iter().enumerate().flat_map(|(index, (name, value))| {
            let separator = if index == 0 { "" } else { separator };
            [Self::text(format!("{separator}{name}=")), value.clone()]
        }))
    }

    /// In bytes, without the holes.
    pub fn text_length(&self) -> usize {
        self.0.iter().map(|piece| if let Piece::Text(text) = piece { text.len() } else { 0 }).sum()
    }

    pub fn inputs(&self) -> impl Iterator<Item = (&Input, Encoding)> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Hole(input, encoding) => Some((input, *encoding)),
            _ => None,
        })
    }

    /// The text, if there is nothing else.
    pub fn as_text(&self) -> Option<&str> {
        match self.0.as_slice() {
            [] => Some(""),
            [Piece::Text(text)] => Some(text),
            _ => None,
        }
    }

    pub fn is_binary(&self) -> bool {
        self.0.iter().any(|piece| matches!(piece, Piece::Bytes(_)))
    }

    /// With arguments in place of the variables that they name.
    pub fn filled(&self, arguments: &[(&str, &Argument)]) -> Self {
        Self::join(self.0.iter().map(|piece| {
            if let Piece::Hole(Input::Variable(name), encoding) = piece
                && let Some((_, argument)) = arguments.iter().find(|(own, _)| own == name)
            {
                return argument.encoded(*encoding);
            }
            Self(vec![piece.clone()])
        }))
    }
}

/// Joins neighbouring texts and drops empty ones.
impl FromIterator<Piece> for Template {
    fn from_iter<I: IntoIterator<Item = Piece>>(pieces: I) -> Self {
        let mut joined = Vec::new();
        for piece in pieces {
            match (joined.last_mut(), piece) {
                (_, Piece::Text(text)) if text.is_empty() => {}
                (Some(Piece::Text(last)), Piece::Text(text)) => last.push_str(&text),
                (_, piece) => joined.push(piece),
            }
        }
        Self(joined)
    }
}
