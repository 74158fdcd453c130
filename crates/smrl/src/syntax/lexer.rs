//! Splits text into tokens.

use crate::{Diagnostic, Literal, Span};

/// The words that cannot name a variable. `MR`, `def`, `type` and the like can.
pub(crate) const KEYWORDS: [&str; 14] = [
    "val", "var", "for", "while", "if", "else", "return", "break", "continue", "new", "as", "true",
    "false", "null",
];

/// Longer ones first.
const PUNCTUATION: [&str; 42] = [
    "===", "!==", "...", "==", "!=", "<=", ">=", "&&", "||", "++", "--", "+=", "-=", "*=", "->",
    "?.", "?:", "#[", "#{", "(", ")", "{", "}", "[", "]", "<", ">", "=", "+", "-", "*", "/", "%",
    "!", "?", ":", ";", ",", ".", "|", "@", "&",
];

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Kind {
    Word,
    Literal(Literal),
    Punctuation,
    End,
}

pub(super) struct Token {
    pub kind: Kind,
    pub span: Span,
    pub starts_line: bool,
    /// The `/** ... */` comment before it.
    pub doc: Option<Span>,
}

pub(crate) fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// The last token is always [`Kind::End`].
pub(super) fn tokens(file: usize, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Vec<Token> {
    let mut lexer = Lexer { file, text, at: 0, diagnostics };
    let mut tokens: Vec<Token> = Vec::new();
    loop {
        let gap = lexer.at;
        let doc = lexer.skip_blanks();
        let start = lexer.at;
        let Some(kind) = lexer.token() else { continue };
        let starts_line = tokens.is_empty() || text[gap..start].contains(['\n', '\r']);
        let is_last = kind == Kind::End;
        tokens.push(Token { kind, span: lexer.since(start), starts_line, doc });
        if is_last {
            return tokens;
        }
    }
}

struct Lexer<'a> {
    file: usize,
    text: &'a str,
    at: usize,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn since(&self, start: usize) -> Span {
        Span { file: self.file, start, end: self.at }
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !wanted(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn next_in_line(&mut self) -> Option<char> {
        let next = self.rest().chars().next().filter(|c| !matches!(c, '\n' | '\r'))?;
        self.at += next.len_utf8();
        Some(next)
    }

    fn error(&mut self, span: Span, message: impl Into<String>, help: &str) {
        self.diagnostics.push(Diagnostic::error(span, message).help(help));
    }

    /// Gives the last doc comment among them.
    fn skip_blanks(&mut self) -> Option<Span> {
        let mut doc = None;
        loop {
            self.take_while(|c| c.is_whitespace() || c == '\u{feff}');
            let start = self.at;
            if self.rest().starts_with("//") {
                self.take_while(|c| !matches!(c, '\n' | '\r'));
            } else if let Some(comment) = self.rest().strip_prefix("/*") {
                let Some(length) = comment.find("*/") else {
                    self.at += 2;
                    self.error(self.since(start), "this comment never ends", "close it with `*/`");
                    self.at = self.text.len();
                    return None;
                };
                self.at += length + 4;
                if comment[..length].starts_with('*') {
                    doc = Some(self.since(start));
                }
            } else {
                return doc;
            }
        }
    }

    /// None after text that is no token.
    fn token(&mut self) -> Option<Kind> {
        let Some(first) = self.rest().chars().next() else { return Some(Kind::End) };
        if first.is_ascii_digit() {
            return Some(Kind::Literal(self.number()));
        }
        if first == '"' || first == '\'' {
            return Some(Kind::Literal(Literal::Str(self.string(first))));
        }
        if is_word_char(first) {
            return Some(match self.take_while(is_word_char) {
                "true" => Kind::Literal(Literal::Bool(true)),
                "false" => Kind::Literal(Literal::Bool(false)),
                "null" => Kind::Literal(Literal::Null),
                _ => Kind::Word,
            });
        }
        if let Some(mark) = PUNCTUATION.iter().find(|mark| self.rest().starts_with(**mark)) {
            self.at += mark.len();
            return Some(Kind::Punctuation);
        }
        self.stray(first)
    }

    /// Reads text that starts no token as what its writer probably meant, so that it draws one error.
    fn stray(&mut self, first: char) -> Option<Kind> {
        let start = self.at;
        let is_quote = |c| "“”‘’`".contains(c);
        if first == '#' {
            self.take_while(|c| !matches!(c, '\n' | '\r'));
            let help = "a comment starts with `//`, and a list with `#[`";
            self.error(self.since(start), "`#` starts no comment", help);
        } else if is_quote(first) {
            self.next_in_line();
            while self.next_in_line().is_some_and(|c| !is_quote(c)) {}
            let help = "write a string between straight quotes: \"text\"";
            self.error(self.since(start), "these quotes make no string", help);
            return Some(Kind::Literal(Literal::Str(String::new())));
        } else {
            self.take_while(|c| c == first);
            let help = "remove it, or put it in a string";
            self.error(self.since(start), format!("unexpected character {first:?}"), help);
        }
        None
    }

    fn number(&mut self) -> Literal {
        let start = self.at;
        self.take_while(is_word_char);
        if self
            .rest()
            .strip_prefix('.')
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        {
            self.at += 1;
            self.take_while(is_word_char);
        }
        let digits = self.text[start..self.at].trim_end_matches('L').replace('_', "");
        let parsed = match digits.contains('.') {
            true => digits.parse().ok().map(Literal::Float),
            false => digits.parse().ok().map(Literal::Int),
        };
        parsed.unwrap_or_else(|| {
            let help = "write a decimal number that fits in 64 bits, such as 404 or 0.5";
            self.error(self.since(start), "this is not a number", help);
            Literal::Int(0)
        })
    }

    fn string(&mut self, quote: char) -> String {
        let start = self.at;
        self.at += 1;
        let mut text = String::new();
        loop {
            match self.next_in_line() {
                Some(c) if c == quote => return text,
                Some('\\') => text.extend(self.escape()),
                Some(c) => text.push(c),
                None => {
                    let help = "close it on the same line; join long texts with `+`";
                    self.error(self.since(start), "this string never ends", help);
                    return text;
                }
            }
        }
    }

    fn escape(&mut self) -> Option<char> {
        let start = self.at - 1;
        let meant = match self.next_in_line()? {
            'n' => Some('\n'),
            'r' => Some('\r'),
            't' => Some('\t'),
            '0' => Some('\0'),
            'u' => self.code_point(),
            c @ ('\\' | '"' | '\'') => Some(c),
            _ => None,
        };
        if meant.is_none() {
            let help =
                r"write `\\` for a backslash; the escapes are \n \r \t \0 \uXXXX and the quotes";
            self.error(self.since(start), "unknown escape", help);
        }
        meant
    }

    fn code_point(&mut self) -> Option<char> {
        let digits =
            self.rest().get(..4).filter(|four| four.bytes().all(|b| b.is_ascii_hexdigit()))?;
        self.at += 4;
        char::from_u32(u32::from_str_radix(digits, 16).ok()?)
    }
}
