//! The jq commands that take values from answers.

use shakedown_model::{Extract, pointer};

use crate::plan::Encoding;
use crate::shell::Shell::Posix;
use crate::source;

pub fn reads_head(extract: &Extract) -> bool {
    matches!(extract, Extract::Header(_) | Extract::LocationId)
}

pub fn encoder(encoding: Encoding) -> &'static str {
    match encoding {
        Encoding::Plain => "tostring",
        Encoding::Url => "@uri",
        Encoding::Header => r#"tostring|gsub("(?<c>[^ -~])";.c|@uri)"#,
        Encoding::Cookie => r#"tostring|gsub("(?<c>[^!-~]|[\";\\\\])";.c|@uri)"#,
        Encoding::Json => "tojson",
        Encoding::JsonString => "tostring|tojson",
    }
}

pub fn token_jq(extract: &Extract, unprefixed: &str, encoding: Encoding) -> String {
    let encoding = if encoding == Encoding::Url { encoding } else { Encoding::Plain };
    match extract {
        Extract::Json(at) if at.is_empty() => {
            jq(&Extract::Text, false, &format!(r#"|gsub("\"";""){unprefixed}"#), encoding)
        }
        _ => jq(extract, reads_head(extract), unprefixed, encoding),
    }
}

/// The jq command that takes a value from an answer, passes it through `then`, and prints it encoded.
pub fn jq(extract: &Extract, with_head: bool, then: &str, encoding: Encoding) -> String {
    let body = if with_head { r#"split("\r\n\r\n")[1:]|join("\r\n\r\n")|"# } else { "" };
    let header = |name: &str| {
        let start = source::json(&format!("{}:", name.to_ascii_lowercase()).into());
        format!(
            r#"first(split("\r\n")[]|select(ascii_downcase|startswith({start})))|sub("[^:]*: *";"")"#
        )
    };
    let (raw, take) = match extract {
        Extract::Json(at) if with_head => (true, format!("{body}fromjson|{}", path(at))),
        Extract::Json(at) => (false, path(at)),
        Extract::Text => (true, format!(r#"{body}sub("\\A\\s+";"")|sub("\\s+\\z";"")"#)),
        Extract::Header(name) => (true, header(name)),
        Extract::HtmlField(_) | Extract::Cookie(_) | Extract::Between { .. } => {
            unreachable!("the plan refuses it")
        }
        Extract::LocationId => {
            let segment =
                format!(r#"{}|sub("/*([?#].*)?$";"")|split("/")[-1]"#, header("location"));
            if encoding == Encoding::Url {
                return format!("jq -Rsr {}", Posix.quote(&segment));
            }
            (
                true,
                format!(r#"{segment}|gsub("%(?<h>[0-7][0-9A-Fa-f])";"\"\\u00\(.h)\""|fromjson)"#),
            )
        }
    };
    let encode =
        if encoding == Encoding::Plain { String::new() } else { format!("|{}", encoder(encoding)) };
    format!(
        "jq -{}r {}",
        if raw { "Rs" } else { "" },
        Posix.quote(&format!("{take}{then}{encode}"))
    )
}

/// A JSON pointer as a jq path.
fn path(at: &str) -> String {
    let step = |key: String| {
        let simple = key.starts_with(|c: char| c.is_ascii_alphabetic())
            && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        match key.parse::<usize>() {
            _ if simple => format!(".{key}"),
            Ok(index) => format!("|(.[{index}]? // .\"{key}\")|"),
            Err(_) => format!(".{}", source::json(&key.into())),
        }
    };
    let steps: Vec<String> = pointer::keys(at).map(step).collect();
    let mut path = String::new();
    for step in &steps {
        path += if path.is_empty() || path.ends_with('|') {
            step.trim_start_matches('|')
        } else {
            step
        };
    }
    if path.is_empty() { ".".into() } else { path.trim_end_matches('|').into() }
}
