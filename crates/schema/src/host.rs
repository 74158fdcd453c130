//! Finds the hosts that a text names, and turns those that could exist into ones that cannot.

use std::net::{IpAddr, Ipv4Addr};
use std::ops::Range;

use serde_json::Value;

use crate::format::Format;

/// Endings that never resolve. `example.com` and its kin do, so they are not among them.
const RESERVED: [&str; 4] = ["invalid", "test", "example", "localhost"];

/// Outside a URL or a mail address, only these endings tell a host from a file name or a dotted path.
const ENDINGS: &str = "com net org edu gov mil int info biz io ai app dev cloud co me tv xyz tech site \
    online local internal lan corp svc arpa eu us uk de fr nl ch at be es it pt se no dk fi cz ru ua cn \
    jp kr tw hk sg au nz ca br mx ar za ie gg ly";

struct Mention {
    host: Range<usize>,
    /// The text that decides where a request would go: for a URL, all from `://` to the port.
    guarded: Range<usize>,
}

/// Whether a text is or holds a URL, host name, IP address or mail address that is neither loopback
/// nor reserved.
pub fn reaches_out(text: &str) -> bool {
    mentions(text).into_iter().any(|mention| !is_harmless(&text[mention.host]))
}

/// Rewrites every host that [`reaches_out`], in strings and keys alike. A name gets `.invalid` added,
/// and an IP address becomes one reserved for documentation, or inside a URL a `.invalid` name.
pub fn defuse(value: &mut Value) {
    match value {
        Value::String(text) => defuse_text(text),
        Value::Array(items) => items.iter_mut().for_each(defuse),
        Value::Object(members) => {
            members.values_mut().for_each(defuse);
            if members.keys().any(|key| reaches_out(key)) {
                for (mut key, member) in std::mem::take(members) {
                    defuse_text(&mut key);
                    members.insert(key, member);
                }
            }
        }
        _ => {}
    }
}

/// Defuses a text of which the format may tell that it ends in a host, however that looks.
pub(crate) fn defuse_as(format: Option<Format>, text: &mut String) {
    defuse_text(text);
    let ends_in_host = match format {
        Some(Format::Hostname) => !text.is_empty() && !is_harmless(text),
        Some(Format::Email) => text.contains('@'),
        _ => false,
    };
    if ends_in_host && mentions(text).is_empty() {
        text.push_str(".invalid");
    }
}

/// Whether an edit left every host as it was and added none.
pub(crate) fn same_hosts(before: &str, after: &str) -> bool {
    let old = mentions(before).into_iter().map(|mention| &before[mention.guarded]);
    old.eq(mentions(after).into_iter().map(|mention| &after[mention.guarded]))
}

fn defuse_text(text: &mut String) {
    for Mention { host, guarded } in mentions(text).into_iter().rev() {
        let name = &text[host.clone()];
        let replacement = match address(name) {
            _ if is_harmless(name) => continue,
            Some(_) if host != guarded => "host.invalid".to_owned(),
            Some(IpAddr::V4(ip)) => Ipv4Addr::new(192, 0, 2, ip.octets()[3]).to_string(),
            Some(IpAddr::V6(ip)) => format!("2001:db8::{:x}", ip.segments()[7]),
            None if name.chars().all(is_name_char) => {
                format!("{}.invalid", name.trim_end_matches('.'))
            }
            None => "host.invalid".to_owned(),
        };
        text.replace_range(host, &replacement);
    }
}

fn address(host: &str) -> Option<IpAddr> {
    host.trim_start_matches('[').trim_end_matches(']').parse().ok()
}

fn is_harmless(host: &str) -> bool {
    match address(host) {
        Some(ip) if ip.is_loopback() || ip.is_unspecified() => true,
        // Those that start with 255 are net masks.
        Some(IpAddr::V4(ip)) => ip.is_documentation() || ip.octets()[0] == 255,
        Some(IpAddr::V6(ip)) => ip.segments().starts_with(&[0x2001, 0xdb8]),
        None => {
            host.chars().all(is_name_char)
                && RESERVED.iter().any(|end| ending(host).eq_ignore_ascii_case(end))
        }
    }
}

fn ending(name: &str) -> &str {
    name.trim_end_matches('.').rsplit('.').next().unwrap_or_default()
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '.' | '-' | '_')
}

/// The hosts of a text, in order and apart.
fn mentions(text: &str) -> Vec<Mention> {
    let mut found = Vec::new();
    if !text.contains(['.', ':', '/']) && !text.contains("localhost") {
        return found;
    }
    let mut at = 0;
    while let Some(c) = text[at..].chars().next() {
        let rest = &text[at..];
        let slashes = if at == 0 && rest.starts_with("//") { "//" } else { "://" };
        let starts_token = !text[..at].ends_with(|c| is_name_char(c) || c == ':');
        if rest.starts_with(slashes) {
            let mention = authority(text, at, at + slashes.len());
            at = mention.guarded.end;
            found.extend(Some(mention).filter(|mention| !mention.host.is_empty()));
        } else if let Some(length) = starts_token.then(|| ipv6_length(rest)).flatten() {
            found.push(Mention { host: at..at + length, guarded: at..at + length });
            at += length;
        } else if is_name_char(c) {
            let token = rest.split(|c| !is_name_char(c)).next().unwrap_or(rest);
            let name = token.trim_end_matches('.');
            let local_part = rest[token.len()..].starts_with('@');
            if !local_part && is_host(name, text[..at].ends_with('@')) {
                found.push(Mention { host: at..at + name.len(), guarded: at..at + name.len() });
            }
            at += token.len();
        } else {
            at += c.len_utf8();
        }
    }
    found
}

/// The authority that begins at `start`, after slashes that begin at `from`.
fn authority(text: &str, from: usize, start: usize) -> Mention {
    let ends = |c: char| c.is_whitespace() || "/?#\\\"'<>,;()".contains(c);
    let whole = text[start..].split(ends).next().unwrap_or_default();
    let offset = whole.rfind('@').map_or(0, |at| at + 1);
    let place = &whole[offset..];
    // What follows a bracket is part of the host, or it would join the name that replaces it.
    let inner = place.find(']').filter(|_| place.starts_with('[')).unwrap_or(0);
    let length = place[inner..].find(':').map_or(place.len(), |colon| inner + colon);
    Mention { host: start + offset..start + offset + length, guarded: from..start + whole.len() }
}

fn ipv6_length(text: &str) -> Option<usize> {
    let token = text.split(|c| !is_name_char(c) && c != ':').next()?;
    // Without a digit, `a::b` is more likely a path in some programming language.
    let plausible = token.contains(':') && token.contains(|c: char| c.is_ascii_digit());
    (plausible && address(token).is_some()).then_some(token.len())
}

fn is_host(name: &str, after_at_sign: bool) -> bool {
    let ending = ending(name);
    let named = name.len() > ending.len() + 1
        && ending.starts_with(char::is_alphabetic)
        && (after_at_sign
            || name.starts_with("www.")
            || ENDINGS.split(' ').chain(RESERVED).any(|known| ending.eq_ignore_ascii_case(known)));
    named || name == "localhost" || address(name).is_some()
}
