//! Laying out source code, whatever its language.

use serde_json::Value;
use shakedown_model::text;

const WIDTH: usize = 88;

/// A text as units and their counts, so that a long repetition can be written as an expression.
/// A repeated unit has only printable characters.
pub fn runs(text: &str) -> Vec<(&str, usize)> {
    let mut runs = Vec::new();
    let (mut start, mut at) = (0, 0);
    while let Some(next) = text[at..].chars().next() {
        let rest = &text[at..];
        let head = rest.as_bytes().first_chunk::<8>();
        let recurs = |length: &usize| rest.as_bytes()[*length..].first_chunk() == head;
        let printable = rest.char_indices().take(16).take_while(|(_, c)| !text::is_unprintable(*c));
        let lengths = printable.map(|(index, c)| index + c.len_utf8()).filter(recurs);
        let repeated = lengths.map(|length| &rest[..length]).find_map(|unit| {
            let chunks = rest.as_bytes().chunks(unit.len());
            let count = chunks.take_while(|chunk| *chunk == unit.as_bytes()).count();
            (count * unit.len() >= 64 && count >= 8).then_some((unit, count))
        });
        match repeated {
            Some((unit, count)) => {
                runs.extend([(&text[start..at], 1), (unit, count)]);
                at += unit.len() * count;
                start = at;
            }
            None => at += next.len_utf8(),
        }
    }
    runs.push((&text[start..], 1));
    runs.retain(|(unit, _)| !unit.is_empty());
    runs
}

/// Items between brackets: on one line if they are short, else one to a line.
pub fn enclose(open: &str, items: &[String], close: &str) -> String {
    let line = format!("{open}{}{close}", items.join(", "));
    if items.is_empty() || (line.len() <= WIDTH - 12 && !line.contains('\n')) {
        return line;
    }
    format!("{open}\n{}\n{close}", indent(&items.join(",\n"), 4))
}

pub fn indent(code: &str, spaces: usize) -> String {
    let indented =
        |line: &str| if line.is_empty() { String::new() } else { format!("{:spaces$}{line}", "") };
    code.split('\n').map(indented).collect::<Vec<_>>().join("\n")
}

/// Untrusted paragraphs as short, printable lines, with an empty one between paragraphs.
pub fn prose(paragraphs: &[String]) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for paragraph in paragraphs {
        lines.extend(lines.last().map(|_| String::new()));
        lines.push(String::new());
        for word in text::clip(paragraph, 1500).split_whitespace().map(text::inert) {
            match lines.last_mut() {
                Some(line) if line.is_empty() => line.push_str(&word),
                Some(line) if line.len() + word.len() < WIDTH - 8 => *line += &format!(" {word}"),
                _ => lines.push(word.into_owned()),
            }
        }
    }
    lines
}

/// Prose as comments that start with `#`. No word of it can be a directive to Hurl or ShellCheck.
pub fn hash_comment(paragraphs: &[String]) -> String {
    let defused =
        |line: &String| line.replace("@cookie_", "@ cookie_").replace("shellcheck", "ShellCheck");
    prose(paragraphs)
        .iter()
        .map(|line| format!("{}\n", format!("# {}", defused(line)).trim_end()))
        .collect()
}

/// Untrusted text for a failure's message.
pub fn message(text: &str) -> String {
    text::inert(&text::clip(text, 400)).into_owned()
}

/// JSON without any character that is unprintable.
pub fn json(value: &Value) -> String {
    let escaped = |c: char| {
        if text::is_unprintable(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }
    };
    value.to_string().chars().map(escaped).collect()
}

/// Those of the functions that the code calls.
pub fn called<'a>(code: &str, functions: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let calls = |function: &&str| {
        let is_name = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
        code.match_indices(&format!("{function}(")).any(|(at, _)| !code[..at].ends_with(is_name))
    };
    functions.into_iter().filter(calls).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_repetitions_become_runs() {
        let text = format!("aaa-{}é{}", "é<".repeat(100), "\n".repeat(70));
        let tail = format!("é{}", "\n".repeat(70));
        assert_eq!(runs(&text), [("aaa-", 1), ("é<", 100), (&tail, 1)]);
    }

    #[test]
    fn a_comment_cannot_end_or_give_orders() {
        let text = ["a\nrm x\u{1b} @cookie_storage_clear".to_owned(), "b".to_owned()];
        assert_eq!(hash_comment(&text), "# a rm x\\u{1b} @ cookie_storage_clear\n#\n# b\n");
    }
}
