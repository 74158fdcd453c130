//! What the app asked of its databases during a step.

use std::sync::Arc;

use serde_json::Value;

use crate::finding::Location;
use crate::row::Engine;

#[derive(Clone, Debug, Default)]
pub struct Statement {
    /// The database's number in its instance of the app.
    pub database: usize,
    pub engine: Engine,
    /// For MongoDB, the command's name and its collection.
    pub text: Arc<str>,
    /// What was bound; for MongoDB, the command.
    pub values: Vec<Value>,
    /// How many rows it changed; for a query, whether it matched any.
    pub rows: Option<u64>,
    pub failed: bool,
    pub location: Option<Location>,
    /// The entity that a MongoDB query's results become.
    pub mapped: Option<String>,
}

impl Statement {
    /// Whether the text stands in the statement as code: outside of every literal, quoted name and comment.
    pub fn executes(&self, text: &str) -> bool {
        let squeeze = |text: &str| text.replace(char::is_whitespace, "");
        self.engine != Engine::Mongodb && squeeze(&self.code()).contains(&squeeze(text))
    }

    /// The statement with a `?` for each literal, quoted name and comment.
    fn code(&self) -> String {
        let is_mysql = self.engine == Engine::Mysql;
        let (mut code, mut rest) = (String::new(), &*self.text);
        while let Some(first) = rest.chars().next() {
            let until = |start: usize, end: &str| {
                rest[start..].find(end).map_or(rest.len(), |at| start + at + end.len())
            };
            let has_escapes = is_mysql || (code.ends_with(['e', 'E']) && !is_word(&code, 1));
            let hidden = match first {
                '\'' | '"' | '`' => Some(quoted(rest, first, has_escapes && first != '`')),
                '-' if rest.starts_with("--") => Some(until(2, "\n")),
                '#' if is_mysql => Some(until(1, "\n")),
                '/' if rest.starts_with("/*") => Some(until(2, "*/")),
                '$' if !is_mysql && !is_word(&code, 0) => {
                    dollar_tag(rest).map(|tag| until(tag.len(), tag))
                }
                _ => None,
            };
            code.push(if hidden.is_some() { '?' } else { first });
            rest = &rest[hidden.unwrap_or(first.len_utf8())..];
        }
        code
    }
}

/// Whether the character so many before the last belongs to a word.
fn is_word(code: &str, back: usize) -> bool {
    code.chars().nth_back(back).is_some_and(|own| own.is_alphanumeric() || own == '_')
}

/// The length of the quoted text at the start. A doubled mark reads as two texts, which hides the same.
fn quoted(text: &str, mark: char, has_escapes: bool) -> usize {
    let mut letters = text.char_indices().skip(1);
    while let Some((at, letter)) = letters.next() {
        if letter == mark {
            return at + 1;
        } else if letter == '\\' && has_escapes {
            letters.next();
        }
    }
    text.len()
}

fn dollar_tag(text: &str) -> Option<&str> {
    let end = 1 + text[1..].find(|own: char| !own.is_alphabetic() && own != '_')?;
    text[end..].starts_with('$').then(|| &text[..=end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_stands_outside_of_quotes_and_comments_is_code() {
        for (engine, text, is_code) in [
            (Engine::H2, "select 1 where a = 'x' AND 7 = 8 AND 'q'='q'", true),
            (Engine::H2, "select 1 where a = 'x'' AND 7=8 AND ''q''=''q'", false),
            (Engine::H2, r"select 1 where a like'x\' AND 7=8 AND \'q'", true),
            (Engine::Mysql, r"select 1 where a = 'x\' AND 7=8 AND \'q'", false),
            (Engine::Postgresql, r"select 1 where a = E'x\' AND 7=8 AND \'q'", false),
            (Engine::Postgresql, "select $1, $é$ it's 7=8 $é$", false),
            (Engine::Postgresql, "select /* 7=8 */ \"7=8\" -- 7=8", false),
            (Engine::Mysql, "select `it's` where 7=8 # '", true),
            (Engine::Mongodb, "find 7=8", false),
        ] {
            let statement = Statement { engine, text: text.into(), ..Statement::default() };
            assert_eq!(statement.executes("7=8"), is_code, "{text}");
        }
    }
}
