//! Checks of the formats that have a standard.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::Format;

impl Format {
    /// `None` for a format that has no check.
    pub fn verdict(self, text: &str) -> Option<bool> {
        Some(match self {
            Self::Uuid(version) => {
                text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
                    && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
                    && version
                        .is_none_or(|version| text.as_bytes().get(14) == Some(&(b'0' + version)))
            }
            Self::Date => is_date(text),
            Self::Time => is_time(text),
            Self::DateTime => text
                .split_once(['T', 't'])
                .is_some_and(|(date, time)| is_date(date) && is_time(time)),
            Self::Duration => is_duration(text),
            Self::Email => text.rsplit_once('@').is_some_and(|(local, host)| {
                let allowed = |c: char| c.is_alphanumeric() || "!#$%&'*+-/=?^_`{|}~".contains(c);
                let atom = |atom: &str| !atom.is_empty() && atom.chars().all(allowed);
                local.len() <= 64 && local.split('.').all(atom) && is_hostname(host)
            }),
            Self::Uri => text.split_once(':').is_some_and(|(scheme, rest)| {
                scheme.starts_with(|c: char| c.is_ascii_alphabetic())
                    && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
                    && is_uri_text(rest)
            }),
            Self::Hostname => is_hostname(text),
            Self::Ipv4 => text.parse::<Ipv4Addr>().is_ok(),
            Self::Ipv6 => text.parse::<Ipv6Addr>().is_ok(),
            _ => return None,
        })
    }

    pub fn accepts(self, text: &str) -> bool {
        self.verdict(text) != Some(false)
    }
}

/// Numbers of fixed widths with a separator between them.
fn fields<const N: usize>(text: &str, separator: char, widths: [usize; N]) -> Option<[u32; N]> {
    let mut pieces = text.split(separator);
    let mut numbers = [0; N];
    for (number, width) in numbers.iter_mut().zip(widths) {
        *number =
            pieces.next().filter(|piece| piece.len() == width && is_digits(piece))?.parse().ok()?;
    }
    pieces.next().is_none().then_some(numbers)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_date(text: &str) -> bool {
    fields(text, '-', [4, 2, 2]).is_some_and(|[year, month, day]| {
        let leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let days = match month {
            2 => 28 + u32::from(leap),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        (1..=12).contains(&month) && (1..=days).contains(&day)
    })
}

fn is_time(text: &str) -> bool {
    let (clock, offset) = match text.strip_suffix(['Z', 'z']) {
        Some(clock) => (clock, "00:00"),
        None => text.split_once(['+', '-']).unwrap_or_default(),
    };
    let (clock, fraction) = clock.split_once('.').unwrap_or((clock, "0"));
    let leap_second = clock == "23:59:60" && offset == "00:00";
    is_digits(fraction)
        && fields(offset, ':', [2, 2]).is_some_and(|[hours, minutes]| hours < 24 && minutes < 60)
        && (leap_second
            || fields(clock, ':', [2, 2, 2]).is_some_and(|[h, m, s]| h < 24 && m < 60 && s < 60))
}

fn is_duration(text: &str) -> bool {
    let in_order = |part: &str, units: &str| {
        let mut units = units.chars();
        part.split_inclusive(|c: char| !c.is_ascii_digit())
            .all(|piece| units.any(|unit| piece.strip_suffix(unit).is_some_and(is_digits)))
    };
    text.strip_prefix('P').is_some_and(|rest| {
        let (date, time) = rest.split_once('T').unwrap_or((rest, ""));
        !rest.is_empty()
            && !rest.ends_with('T')
            && (in_order(rest, "W") || (in_order(date, "YMD") && in_order(time, "HMS")))
    })
}

fn is_hostname(text: &str) -> bool {
    text.len() <= 253
        && text.split('.').all(|label| {
            (1..=63).contains(&label.len())
                && label.trim_matches('-') == label
                && label.chars().all(|c| c.is_alphanumeric() || c == '-')
        })
}

fn is_uri_text(text: &str) -> bool {
    let escaped = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    text.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"<>\\^`{|}".contains(&byte))
        && text.split('%').skip(1).all(escaped)
}
