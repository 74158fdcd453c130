//! The jq commands that take values from answers.

use shakedown_model::{Extract, Forgery, pointer};

use crate::plan::Encoding;
use crate::shell::Shell::Posix;
use crate::source;

/// Defines the filter from a tag to one of its attributes.
pub const ATTRIBUTE: &str = r#"def attr(n): capture("\\s"+n+"=([\"\u0027])(?<v>.*?)\\1";"i").v; "#;

fn json(text: &str) -> String {
    source::json(&text.into())
}

fn html_field(name: &str) -> String {
    format!(
        r#"first(match("<(input|meta)[^>]*>";"gi").string|select(attr("name")=={})|attr("(?:value|content)"))|gsub("&amp;";"&")"#,
        json(name)
    )
}

/// The jq filter that forges a token.
pub fn forger(forgery: &Forgery) -> String {
    let set = |name: &str, value: String| {
        format!(
            r#"(gsub("-";"+")|gsub("_";"/")|@base64d|fromjson|.[{}]={value}|tojson|@base64|gsub("[+]";"-")|gsub("/";"_")|gsub("=";""))"#,
            json(name)
        )
    };
    match forgery {
        Forgery::Signature => r#".[:-4]+(if .[-4:-3]=="0" then "1" else "0" end)+.[-3:]"#.into(),
        Forgery::Unsigned => {
            format!(r#"split(".")|.[0]|={}|.[2]=""|join(".")"#, set("alg", json("none")))
        }
        Forgery::Claim { name, value } => {
            format!(r#"split(".")|.[1]|={}|join(".")"#, set(name, source::json(value)))
        }
        // What is to be signed: jq has no HMAC.
        Forgery::Signed { .. } => format!(
            r#"split(".")[:2]|.[0]|={}|.[1]|={}|join(".")"#,
            set("alg", json("HS256")),
            set("forged", "true".into())
        ),
    }
}

pub fn reads_head(extract: &Extract) -> bool {
    matches!(
        extract,
        Extract::Header(_) | Extract::LocationId | Extract::LocationSegment(_) | Extract::Cookie(_)
    )
}

pub fn encoder(encoding: Encoding) -> &'static str {
    match encoding {
        Encoding::Plain => "tostring",
        Encoding::Url => "@uri",
        Encoding::Header => r#"tostring|gsub("(?<c>[^ -~])";.c|@uri)"#,
        Encoding::Cookie => r#"tostring|gsub("(?<c>[^!-~]|[\";\\\\])";.c|@uri)"#,
        Encoding::Json => "tojson",
        Encoding::JsonString => "tostring|tojson",
        Encoding::BetweenQuotes => "tostring|tojson|.[1:-1]",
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
    let body = if with_head { r#"sub("\\A(HTTP/(.+\n)*?\r\n)+";"")|"# } else { "" };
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
        Extract::HtmlField(name) => (true, format!("{ATTRIBUTE}{body}{}", html_field(name))),
        Extract::Cookie(name) => {
            let start = json(&format!("{name}="));
            let lines = r#"split("\r\n")[]|capture("^set-cookie: *(?<c>[^;]*)";"i").c"#;
            (true, format!("[{lines}|select(startswith({start}))][-1]|ltrimstr({start})"))
        }
        Extract::Between { before, after } => {
            let cut =
                |text: &str, filter: String| if text.is_empty() { ".".into() } else { filter };
            let rest = cut(before, format!("split({0})[1:]|join({0})", json(before)));
            (true, format!("{body}{rest}|{}", cut(after, format!("split({})[0]", json(after)))))
        }
        Extract::LocationId | Extract::LocationSegment(_) => {
            let place = if let Extract::LocationSegment(index) = extract { *index } else { 0 };
            let (location, place) = (header("location"), place.saturating_add(1));
            let segment = format!(r#"{location}|sub("/*([?#].*)?$";"")|split("/")[-{place}]"#);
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
