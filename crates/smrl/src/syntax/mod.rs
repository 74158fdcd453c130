//! From text to a tree. Parsing never fails: it reports what it cannot read, and goes on.

mod cursor;
mod expressions;
mod items;
mod lexer;
mod statements;
pub(crate) mod tree;

pub(crate) use lexer::{KEYWORDS, is_word_char};

use crate::Diagnostic;

pub(crate) fn parse(file: usize, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Vec<tree::Item> {
    let tokens = lexer::tokens(file, text, diagnostics);
    cursor::Parser::new(text, tokens, diagnostics).file()
}
