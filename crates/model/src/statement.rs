//! What the app asked of its databases during a step.

use std::sync::Arc;

use serde_json::Value;

use crate::finding::Location;
use crate::row::Engine;
use crate::sensed::Wish;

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
    /// Only if it matched nothing, and was measured.
    pub miss: Option<Miss>,
    /// It wrote, and that will be undone before the next scenario.
    pub is_undone: bool,
}

/// How near a query came to a row.
#[derive(Clone, Debug, Default)]
pub struct Miss {
    /// At least 0, and below 1.
    pub score: f64,
    /// Each value of the query that stood against the nearest row, with one that would have matched.
    pub wishes: Vec<Wish>,
}

impl Statement {
    /// Whether the text stands in the statement as code: outside of every literal, quoted name and comment.
    pub fn executes(&self, text: &str) -> bool {
        let squeeze = |text: &str| text.replace(char::is_whitespace, "");
        let holds =
            |(is_code, piece): (bool, &str)| is_code && squeeze(piece).contains(&squeeze(text));
        self.engine != Engine::Mongodb && pieces(&self.text, self.engine).into_iter().any(holds)
    }
}

/// SQL in pieces, each with whether it is code. The others are literals, quoted names and comments, with their marks.
pub fn pieces(text: &str, engine: Engine) -> Vec<(bool, &str)> {
    let is_mysql = engine == Engine::Mysql;
    let (mut found, mut start, mut at) = (Vec::new(), 0, 0);
    while let Some(first) = text[at..].chars().next() {
        let (code, rest) = (&text[start..at], &text[at..]);
        let until = |from: usize, end: &str| {
            rest[from..].find(end).map_or(rest.len(), |own| from + own + end.len())
        };
        let has_escapes = || is_mysql || (code.ends_with(['e', 'E']) && !is_word(code, 1));
        let hidden = match first {
            '\'' | '"' | '`' => Some(quoted(rest, first, first != '`' && has_escapes())),
            '-' if rest.starts_with("--") => Some(until(2, "\n")),
            '#' if is_mysql => Some(until(1, "\n")),
            '/' if rest.starts_with("/*") => Some(until(2, "*/")),
            '$' if !is_mysql && !is_word(code, 0) => {
                dollar_tag(rest).map(|tag| until(tag.len(), tag))
            }
            _ => None,
        };
        at += hidden.unwrap_or(first.len_utf8());
        if let Some(length) = hidden {
            found.extend([(true, code), (false, &rest[..length])]);
            start = at;
        }
    }
    found.push((true, &text[start..]));
    found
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
