//! The file's text, and errors that quote it.
//!
//! An excerpt hides by default. It shows punctuation, keys, and the values of keys that the schema marks
//! as harmless; so a password stays hidden under a misspelt key, in a comment and on a broken line.

use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde_json::Value;
use shakedown_model::text::{inert, is_unprintable};
use shakedown_model::{Place, Warning};
use toml::de::{DeTable, DeValue};

use crate::{ConfigError, expand, schema};

pub(crate) type Span = Range<usize>;

pub(crate) struct Source<'a> {
    pub text: &'a str,
    pub path: &'a Path,
    /// For each byte, whether an excerpt may show it.
    visible: Vec<bool>,
}

impl<'a> Source<'a> {
    pub fn parse(
        text: &'a str,
        path: &'a Path,
        schema: &Value,
    ) -> Result<(Self, DeTable<'a>), ConfigError> {
        let visible = text.bytes().map(|byte| b" \t=[]{},.".contains(&byte)).collect();
        let mut source = Self { text, path, visible };
        match DeTable::parse(text) {
            Ok(table) => {
                source.reveal_table(table.get_ref(), schema);
                Ok((source, table.into_inner()))
            }
            Err(error) => Err(source.syntax_error(&error, schema)),
        }
    }

    pub fn slice(&self, span: &Span) -> &'a str {
        self.text.get(span.clone()).unwrap_or_default()
    }

    pub fn error(&self, span: &Span, problem: &str, fix: &str) -> ConfigError {
        let line = self.line_number(span.start);
        let (excerpt, marked) = self.excerpt(span);
        let snippet = Snippet::source(excerpt)
            .line_start(line as usize)
            .path(inert(&self.path.to_string_lossy()).into_owned())
            .annotation(AnnotationKind::Primary.span(marked));
        let title = Level::ERROR.no_name().primary_title(inert(problem));
        let report = [title.element(snippet).element(Level::HELP.message(inert(fix)))];
        ConfigError::Invalid { line, rendered: Renderer::plain().render(&report) }
    }

    pub fn warning(&self, span: &Span, message: &str) -> Warning {
        let file = self.path.display().to_string();
        let place = Place { file, line: Some(self.line_number(span.start)), ..Place::default() };
        Warning { message: inert(message).into_owned(), place: Some(place) }
    }

    fn line_number(&self, offset: usize) -> u32 {
        let breaks = self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        u32::try_from(breaks + 1).unwrap_or(u32::MAX)
    }

    fn line_around(&self, offset: usize) -> Span {
        let (before, after) = self.text.split_at(self.text.floor_char_boundary(offset));
        let start = before.rfind('\n').map_or(0, |at| at + 1);
        start..before.len() + after.find('\n').unwrap_or(after.len())
    }

    /// The line where the span starts, with `***` for each hidden run, and the span's place in that text.
    fn excerpt(&self, span: &Span) -> (String, Span) {
        let line = self.line_around(span.start);
        let mut shown = String::new();
        let mut marked: Option<Span> = None;
        let mut hiding = false;
        for (index, c) in self.slice(&line).char_indices() {
            let at = line.start + index;
            let visible = self.visible.get(at) == Some(&true);
            if !visible && !hiding && c == '#' {
                break;
            }
            let start = if visible || !hiding { shown.len() } else { shown.len() - "***".len() };
            match (visible, hiding) {
                (true, _) => shown.push(if is_unprintable(c) { ' ' } else { c }),
                (false, false) => shown.push_str("***"),
                (false, true) => {}
            }
            hiding = !visible;
            if span.contains(&at) || at == span.start {
                marked = Some(marked.map_or(start, |so_far| so_far.start)..shown.len());
            }
        }
        let marked = marked.unwrap_or(shown.len()..shown.len());
        // The renderer drops an empty line, and the place with it.
        (shown + "\n", marked)
    }

    fn set_visible(&mut self, span: Span, visible: bool) {
        if let Some(bytes) = self.visible.get_mut(span) {
            bytes.fill(visible);
        }
    }

    fn reveal_table(&mut self, table: &DeTable<'_>, node: &Value) {
        for (key, value) in table {
            let name: &str = key.get_ref();
            self.set_visible(key.span(), is_plain_key(name));
            self.reveal(value.get_ref(), value.span(), &schema::table_of(node)["properties"][name]);
        }
    }

    fn reveal(&mut self, value: &DeValue<'_>, span: Span, node: &Value) {
        match value {
            DeValue::Table(table) => self.reveal_table(table, node),
            DeValue::Array(items) => {
                items.iter().for_each(|item| self.reveal(item.get_ref(), item.span(), node));
            }
            _ => {
                let harmless = schema::is_shown(node) && is_harmless(self.slice(&span));
                let reference = value.as_str().and_then(expand::sole_variable).is_some();
                self.set_visible(span, harmless || reference);
            }
        }
    }

    /// With no tree to go by, the line shows only a heading or a key that the schema knows.
    fn syntax_error(mut self, error: &toml::de::Error, schema: &Value) -> ConfigError {
        let mut span = error.span().unwrap_or_default();
        span.start = span.start.min(self.text.trim_end().len());
        let line = self.line_around(span.start);
        let text = self.slice(&line);
        let is_known = |word: &str| !nodes_named(schema, word).is_empty();
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let after_key = text.trim_start().trim_start_matches(is_word);
        let key = text.trim_start().strip_suffix(after_key).unwrap_or_default();
        let value = after_key.trim_start_matches([' ', '\t', '=', ':']);
        let heading =
            text.split(['[', ']', '.', ' ']).all(|word| word.is_empty() || is_known(word));
        let harmless = nodes_named(schema, key).into_iter().all(schema::is_shown)
            && is_harmless(value)
            && !value.contains(['=', '#']);
        let shown = match (heading, is_known(key), harmless) {
            (true, ..) | (_, true, true) => text.len(),
            (_, true, false) => text.len() - value.len(),
            _ => 0,
        };
        self.visible.fill(false);
        self.set_visible(line.start..line.start + shown, true);
        let problem = format!("this is not valid TOML: {}", error.message());
        self.error(&span, &problem, syntax_fix(text, error.message()))
    }
}

/// Whether a key can be printed: a header line or a token pasted as a key cannot.
pub(crate) fn is_plain_key(key: &str) -> bool {
    key.len() <= 40 && key.chars().all(|c| c.is_alphanumeric() || "_-/.".contains(c))
}

/// A URL can carry credentials before an `@` or in its query, and so can a variable's default.
fn is_harmless(value: &str) -> bool {
    !value.contains(['@', '?']) && !value.contains(":-")
}

fn nodes_named<'a>(node: &'a Value, name: &str) -> Vec<&'a Value> {
    let mut found = Vec::new();
    for (key, inner) in schema::properties(schema::table_of(node)) {
        found.extend((key == name).then_some(inner));
        found.extend(nodes_named(inner, name));
    }
    found
}

fn syntax_fix(line: &str, message: &str) -> &'static str {
    if line.contains(['“', '”', '‘', '’', '„']) {
        "replace the curly quotes with straight ones: \"text\""
    } else if line.chars().any(|c| (c.is_whitespace() || is_unprintable(c)) && !" \t".contains(c))
        || line.contains('\u{200b}')
    {
        "the line has an invisible character, such as a no-break space; type it again"
    } else if message.contains("duplicate") {
        "give each key and [table] once; for several users, repeat [[users]] with double brackets"
    } else if line.contains('\\') {
        "put text with backslashes in single quotes: 'C:\\path'"
    } else if line.trim_start().starts_with('[') {
        "write a heading alone on its line, such as [login] or [[users]]"
    } else {
        "write key = \"text\", with text in quotes and lists as [\"a\", \"b\"]; a comment starts with #"
    }
}
