//! Values that the file and the command line write alike. No error here repeats its input.

use std::time::Duration;

use shakedown_model::access::{Endpoint, Secret, Setting, is_secret_name, variable_name};
use shakedown_model::text::words;
use url::{Host, Url};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}; {}", self.parts().0, self.parts().1)]
pub enum ValueError {
    Duration,
    Size,
    HeaderLine,
    HeaderName,
    HeaderValue,
    Url,
    UrlCredentials,
    UrlQuery,
    Endpoint,
}

impl ValueError {
    /// The problem and its fix.
    pub(crate) fn parts(self) -> (&'static str, &'static str) {
        match self {
            Self::Duration => (
                "not a duration between zero and a year",
                "write seconds, or numbers with the units ms, s, m, h or d: 90, 500ms, 1.5m, 1h30m",
            ),
            Self::Size => {
                ("not a size", "write a number of bytes, or a number with a unit: 512KiB, 4MB")
            }
            Self::HeaderLine => ("not a header", "write 'Name: value'"),
            Self::HeaderName => {
                ("not a header's name", "use letters, digits and hyphens, such as X-API-Key")
            }
            Self::HeaderValue => {
                ("not fit for a header", "remove the line breaks and control characters")
            }
            Self::Url => ("not an HTTP URL", "write it like http://127.0.0.1:8080"),
            Self::UrlCredentials => (
                "a URL with credentials in it",
                "remove them, and give a user with a login of the kind \"basic\"",
            ),
            Self::UrlQuery => ("not a base URL", "remove the part from ? or # on"),
            Self::Endpoint => {
                ("not a request", "write a method and a path, such as \"POST /auth/logout\"")
            }
        }
    }
}

/// A sum of numbers with units, each scaled by `unit`. A number without a unit must stand alone.
fn quantity(text: &str, unit: impl Fn(&str) -> Option<f64>) -> Option<f64> {
    let text = text.trim().to_ascii_lowercase().replace('_', "");
    let is_digit = |c: char| c.is_ascii_digit() || c == '.';
    let mut rest = text.as_str();
    let mut total = None;
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(|c| !is_digit(c)).unwrap_or(rest.len()));
        let (name, after) = after.split_at(after.find(is_digit).unwrap_or(after.len()));
        if name.trim().is_empty() && (total.is_some() || !after.is_empty()) {
            return None;
        }
        *total.get_or_insert(0.0) += number.parse::<f64>().ok()? * unit(name.trim())?;
        rest = after;
    }
    total
}

/// Reads `90`, `60s`, `1.5m`, `1h30m` or `500ms`. It is above zero and at most a year.
pub fn parse_duration(text: &str) -> Result<Duration, ValueError> {
    const DAY: f64 = 86_400.0;
    let unit = |name: &str| match name {
        "ms" | "millisecond" | "milliseconds" => Some(0.001),
        "" | "s" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
        "m" | "min" | "mins" | "minute" | "minutes" => Some(60.0),
        "h" | "hr" | "hrs" | "hour" | "hours" => Some(3600.0),
        "d" | "day" | "days" => Some(DAY),
        _ => None,
    };
    quantity(text, unit)
        .filter(|seconds| *seconds <= 366.0 * DAY)
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .filter(|duration| !duration.is_zero())
        .ok_or(ValueError::Duration)
}

pub(crate) fn parse_size(text: &str) -> Result<usize, ValueError> {
    let unit = |name: &str| match name {
        "" | "b" | "bytes" => Some(1.0),
        "k" | "kb" => Some(1e3),
        "m" | "mb" => Some(1e6),
        "g" | "gb" => Some(1e9),
        "kib" => Some(1024.0),
        "mib" => Some(1024_f64.powi(2)),
        "gib" => Some(1024_f64.powi(3)),
        _ => None,
    };
    let bytes = quantity(text, unit).filter(|bytes| (1.0..1e12).contains(bytes));
    bytes.map(|bytes| bytes as usize).ok_or(ValueError::Size)
}

/// Whether a configured header or field of this name is treated as a secret.
pub fn is_credential_name(name: &str) -> bool {
    let holds = |word: &String| {
        word.ends_with("key")
            || word.contains("token")
            || (word.contains("auth") && !matches!(word.as_str(), "author" | "authors"))
    };
    is_secret_name(name) || words(name).iter().any(holds)
}

/// Reads the `Name: value` of `-H`.
pub fn parse_header(text: &str) -> Result<(String, Setting), ValueError> {
    let (name, value) = text.split_once(':').ok_or(ValueError::HeaderLine)?;
    let (name, value) = (header_name(name)?, header_value(value)?);
    let setting = if is_credential_name(&name) {
        Setting::Secret(Secret::new(value, variable_name(&[&name])))
    } else {
        Setting::Plain(value)
    };
    Ok((name, setting))
}

pub(crate) fn header_name(text: &str) -> Result<String, ValueError> {
    let name = text.trim();
    let allowed = |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c);
    let valid = !name.is_empty() && name.chars().all(allowed);
    valid.then(|| name.to_owned()).ok_or(ValueError::HeaderName)
}

/// Outer space goes, such as the line end of a token that came from a file.
pub(crate) fn header_value(text: &str) -> Result<String, ValueError> {
    let value = text.trim();
    let valid = !value.chars().any(|c| c.is_control() && c != '\t');
    valid.then(|| value.to_owned()).ok_or(ValueError::HeaderValue)
}

/// Checks an HTTP URL, in which `{port}` may stand for the port. A loopback address may lack its `http://`.
pub fn parse_url(text: &str) -> Result<String, ValueError> {
    let text = text.trim();
    let has_scheme = text.contains("://");
    let whole = if has_scheme { text.to_owned() } else { format!("http://{text}") };
    let url = Url::parse(&whole.replace("{port}", "1")).map_err(|_| ValueError::Url)?;
    let loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        // The URL parser would also read a lone number as an address.
        Some(Host::Ipv4(address)) => address.is_loopback() && text.contains('.'),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    if !url.username().is_empty() || url.password().is_some() {
        Err(ValueError::UrlCredentials)
    } else if !matches!(url.scheme(), "http" | "https")
        || !(has_scheme || loopback)
        || text.contains(char::is_control)
    {
        Err(ValueError::Url)
    } else {
        Ok(whole)
    }
}

pub(crate) fn base_url(text: &str) -> Result<String, ValueError> {
    let url = parse_url(text)?;
    if url.contains(['?', '#']) { Err(ValueError::UrlQuery) } else { Ok(url) }
}

pub(crate) fn is_method(word: &str) -> bool {
    ["GET", "POST", "PUT", "PATCH", "DELETE"].iter().any(|method| method.eq_ignore_ascii_case(word))
}

/// Reads `POST /path`; a path alone is posted to.
pub(crate) fn endpoint(text: &str) -> Result<Endpoint, ValueError> {
    match text.split_whitespace().collect::<Vec<_>>()[..] {
        [path] if path.starts_with('/') => {
            Ok(Endpoint { method: "POST".into(), path: path.into() })
        }
        [method, path] if is_method(method) && !path.contains("://") => {
            Ok(Endpoint { method: method.to_ascii_uppercase(), path: rooted(path) })
        }
        _ => Err(ValueError::Endpoint),
    }
}

pub(crate) fn rooted(path: &str) -> String {
    if path.starts_with('/') { path.to_owned() } else { format!("/{path}") }
}
