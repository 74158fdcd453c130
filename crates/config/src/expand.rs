//! `${VAR}` in strings, and commands that are written as one string.

#[derive(Debug, thiserror::Error)]
pub(crate) enum ExpandError {
    #[error("the environment variable {0} is not set")]
    Unset(String),
    #[error("`${{` does not start a variable here")]
    Malformed,
    #[error("the command has a quote that is never closed")]
    OpenQuote,
    #[error("the command uses shell syntax, but no shell runs it")]
    NeedsShell,
}

impl ExpandError {
    pub fn fix(&self) -> String {
        match self {
            Self::Unset(name) => {
                format!("run `export {name}=...` first, or give a default: ${{{name}:-value}}")
            }
            Self::Malformed => {
                "write ${NAME} or ${NAME:-default}; for the text `${` itself, write `$${`".into()
            }
            Self::OpenQuote => "close it, or write a list: [\"program\", \"argument\"]".into(),
            Self::NeedsShell => "name the shell: [\"sh\", \"-c\", \"first && second\"]".into(),
        }
    }
}

pub(crate) struct Expanded {
    pub text: String,
    /// The variables that the text refers to, set or not.
    pub variables: Vec<String>,
}

fn is_variable(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The variable of a text that is exactly `${VAR}`.
pub(crate) fn sole_variable(text: &str) -> Option<&str> {
    text.strip_prefix("${")?.strip_suffix('}').filter(|name| is_variable(name))
}

/// Splits at the `}` that closes a `${`. A default may hold braces of its own, such as `{port}`.
fn split_reference(text: &str) -> Option<(&str, &str)> {
    let mut depth = 0_usize;
    for (at, c) in text.char_indices() {
        match c {
            '{' => depth += 1,
            '}' if depth == 0 => return Some((text.get(..at)?, text.get(at + 1..)?)),
            '}' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Fills in variables. As in a shell, a default also replaces an empty value. Values are not read again.
pub(crate) fn expand(
    text: &str,
    env: &dyn Fn(&str) -> Option<String>,
) -> Result<Expanded, ExpandError> {
    let mut out = Expanded { text: String::new(), variables: Vec::new() };
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("${") {
        out.text.push_str(before);
        if before.ends_with('$') {
            out.text.push('{');
            rest = after;
            continue;
        }
        let (inner, after) = split_reference(after).ok_or(ExpandError::Malformed)?;
        let (name, default) =
            inner.split_once(":-").map_or((inner, None), |(name, default)| (name, Some(default)));
        if !is_variable(name) || default.is_some_and(|default| default.contains("${")) {
            return Err(ExpandError::Malformed);
        }
        let value = env(name).filter(|value| !value.is_empty() || default.is_none());
        let value = value.as_deref().or(default).ok_or_else(|| ExpandError::Unset(name.into()))?;
        out.text.push_str(value);
        out.variables.push(name.to_owned());
        rest = after;
    }
    out.text.push_str(rest);
    Ok(out)
}

/// Splits a command at spaces outside quotes and `${...}`. It comes before [`expand`], so a variable's
/// value is always one argument. A backslash is plain text, as in a Windows path.
pub(crate) fn split_command(line: &str) -> Result<Vec<String>, ExpandError> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut chars = line.chars();
    while let Some(c) = chars.next() {
        let reference = chars.as_str().strip_prefix('{').filter(|_| c == '$');
        if let Some((inner, after)) = reference.and_then(split_reference) {
            word.get_or_insert_default().push_str(&format!("${{{inner}}}"));
            chars = after.chars();
            continue;
        }
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (None, '"' | '\'') => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            (None, '|' | '&' | ';' | '<' | '>' | '`' | '(') => return Err(ExpandError::NeedsShell),
            (None, '$') if !chars.as_str().starts_with("${") => {
                return Err(ExpandError::NeedsShell);
            }
            (None, '=') if words.is_empty() => return Err(ExpandError::NeedsShell),
            (None, _) if c.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    if quote.is_some() { Err(ExpandError::OpenQuote) } else { Ok(words) }
}
