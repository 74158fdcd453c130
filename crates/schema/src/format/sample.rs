//! Plain and extreme strings of each format. Hosts are reserved names, and numbers those set aside for tests.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use rand::RngExt;
use shakedown_model::{Fresh, pointer};

use super::Format;
use crate::Rng;
use crate::dice::Dice;
use crate::limits::Span;

const HEX: &[u8] = b"0123456789abcdef";

impl Format {
    pub fn sample(self, rng: &mut Rng) -> String {
        match self {
            Self::Uuid(version) => {
                let mut text = pointer::plain(&Fresh::Uuid.value(|| rng.random()));
                if let Some(version) = version {
                    text.replace_range(14..15, &version.to_string());
                }
                text
            }
            Self::Date => date(rng),
            Self::Time => format!("{}Z", clock(rng)),
            Self::DateTime => format!("{}T{}Z", date(rng), clock(rng)),
            Self::LocalTime => clock(rng),
            Self::LocalDateTime => format!("{}T{}", date(rng), clock(rng)),
            Self::HttpDate => {
                format!("Mon, {:02} Jan 2024 {} GMT", 1 + 7 * rng.between(0, 4), clock(rng))
            }
            Self::Duration => {
                let (start, unit) = rng.one_of([("P", 'D'), ("PT", 'H'), ("PT", 'M'), ("PT", 'S')]);
                format!("{start}{}{unit}", rng.between(1, 30))
            }
            Self::Email => format!("{}@mail.invalid", rng.word()),
            Self::Uri | Self::UriReference => {
                let scheme = rng.one_of(["https", "https", "http"]);
                format!("{scheme}://{}.invalid/{}", rng.word(), rng.word())
            }
            Self::Hostname => format!("{}.invalid", rng.word()),
            Self::Ipv4 if rng.chance(0.5) => "127.0.0.1".into(),
            Self::Ipv4 => format!("192.0.2.{}", rng.between(1, 254)),
            Self::Ipv6 if rng.chance(0.5) => "::1".into(),
            Self::Ipv6 => format!("2001:db8::{:x}", rng.between(1, 0xffff)),
            Self::Cidr => format!("192.0.2.{}/28", 16 * rng.between(0, 15)),
            Self::Mac => format!("00:00:5e:00:53:{}", rng.spell(HEX, 2)),
            Self::Base64 => STANDARD.encode(rng.word()),
            Self::Base64Url => URL_SAFE.encode(rng.word()),
            Self::Binary | Self::Regex | Self::Slug => rng.word(),
            Self::Password => password(14, rng),
            Self::Integer => rng.between(1, 50).to_string(),
            Self::Decimal => format!("{}.{:02}", rng.between(1, 200), rng.between(0, 99)),
            Self::Pointer => format!("/{}", rng.word()),
            Self::RelativePointer => format!("0/{}", rng.word()),
            Self::Json => format!("{{\"{}\":{}}}", rng.word(), rng.between(1, 9)),
            Self::Char => rng.word_of(1),
            Self::Phone => {
                format!("+1{}55501{:02}", rng.one_of([202, 212, 312, 415]), rng.between(0, 99))
            }
            Self::Country => rng.one_of(["US", "DE", "GB", "FR", "NO", "JP", "BR"]).into(),
            Self::Currency => rng.one_of(["USD", "EUR", "GBP", "JPY", "CHF"]).into(),
            Self::Language => rng.one_of(["en", "en", "de", "fr", "es", "en-US"]).into(),
            Self::Colour => format!("#{}", rng.spell(HEX, 6)),
            Self::Timezone => {
                rng.one_of(["UTC", "Europe/Berlin", "America/New_York", "Asia/Tokyo"]).into()
            }
            Self::Cron => format!("{} {} * * *", rng.between(0, 59), rng.between(0, 23)),
            Self::Version => {
                format!("{}.{}.{}", rng.between(1, 9), rng.between(0, 20), rng.between(0, 20))
            }
            Self::PostalCode => rng.between(10_000, 99_999).to_string(),
            Self::MediaType => rng.one_of(["application/json", "text/plain", "image/png"]).into(),
            Self::FileName => format!("{}.{}", rng.word(), rng.one_of(["txt", "png", "json"])),
            Self::CardNumber => rng.one_of(["4111111111111111", "5555555555554444"]).into(),
            Self::Iban => rng.one_of(["DE89370400440532013000", "GB82WEST12345698765432"]).into(),
            Self::Isbn => {
                let digits = format!("978{}", rng.spell(b"0123456789", 9));
                let weighted = digits.bytes().zip([1, 3].into_iter().cycle());
                let sum: u32 =
                    weighted.map(|(digit, weight)| u32::from(digit - b'0') * weight).sum();
                format!("{digits}{}", (10 - sum % 10) % 10)
            }
            Self::Hex(digits) => rng.spell(HEX, digits.into()),
        }
    }

    /// A sample that keeps to the length, as far as the format lets its length vary.
    pub fn sample_within(self, length: Span, rng: &mut Rng) -> String {
        let text = self.sample(rng);
        if length.contains(text.len()) {
            return text;
        }
        self.of_length(length.nearest(text.len()).min(crate::string::LONGEST), rng).unwrap_or(text)
    }

    /// A sample of about this length.
    pub fn of_length(self, length: usize, rng: &mut Rng) -> Option<String> {
        let mut around = |start: &str, end: &str| {
            let middle = rng.word_of(length.saturating_sub(start.len() + end.len()).max(1));
            [start, &middle, end].concat()
        };
        Some(match self {
            Self::Email if length > 74 => {
                format!("{}@{}", rng.word_of(60), hostname(length - 61, rng))
            }
            Self::Email => around("", "@m.invalid"),
            Self::Uri | Self::UriReference if length > 18 => around("https://h.invalid/", ""),
            Self::Uri | Self::UriReference => around("http://", ".invalid"),
            Self::Hostname => hostname(length, rng),
            Self::Pointer => around("/", ""),
            Self::Binary | Self::Regex | Self::Slug => rng.word_of(length),
            Self::Base64 | Self::Base64Url => rng.word_of(length.next_multiple_of(4)),
            Self::Integer => rng.spell(b"123456789", length),
            Self::Password => password(length, rng),
            Self::DateTime if length > 20 => {
                let fraction = "0".repeat(length.saturating_sub(21).max(1));
                format!("{}T{}.{fraction}Z", date(rng), clock(rng))
            }
            _ => return None,
        })
    }

    /// A valid string that code for this format tends to overlook.
    pub fn edge(self, rng: &mut Rng) -> String {
        let day = rng.one_of([
            "0001-01-01",
            "9999-12-31",
            "2024-02-29",
            "1970-01-01",
            "1969-12-31",
            "2038-01-19",
            "1582-10-10",
        ]);
        let time = rng.one_of(["00:00:00", "23:59:59", "23:59:59.999999999", "03:14:08.5"]);
        let offset = rng.one_of(["Z", "Z", "+14:00", "-12:00", "+05:45", "-00:00", "+23:59"]);
        match self {
            Self::Uuid(None) if rng.chance(0.6) => rng
                .one_of([
                    "00000000-0000-0000-0000-000000000000",
                    "ffffffff-ffff-ffff-ffff-ffffffffffff",
                ])
                .into(),
            Self::Uuid(_) | Self::Hex(_) => self.sample(rng).to_uppercase(),
            Self::Date => day.into(),
            Self::Time => [time, offset].concat(),
            Self::DateTime => [day, "T", time, offset].concat(),
            Self::LocalTime => time.into(),
            Self::LocalDateTime => [day, "T", time].concat(),
            Self::Duration => {
                rng.one_of(["PT0S", "P9999Y", "P1W", "P1Y2M3DT4H5M6S", "P999999999D"]).into()
            }
            Self::Email => {
                let local = rng
                    .one_of(["a", "o'neil", "a+b", "A.B", "%s", "{x}", "0", &"m".repeat(64)])
                    .to_owned();
                format!("{local}@mail.invalid")
            }
            Self::Uri | Self::UriReference => {
                let start = rng.one_of(["http://", "https://", "ftp://", "https://user:pass@"]);
                let end = rng.one_of([
                    "",
                    ":0",
                    ":65535/",
                    "/%00",
                    "/../..",
                    "/?a=1&a=2#b",
                    "//",
                    "/%F0%9F%A6%80",
                ]);
                format!("{start}edge.invalid{end}")
            }
            Self::Hostname => hostname(rng.one_of([9, 71, 253]), rng),
            Self::Ipv4 => rng.one_of(["127.0.0.1", "192.0.2.0", "203.0.113.255"]).into(),
            Self::Ipv6 => rng
                .one_of(["::1", "0:0:0:0:0:0:0:1", "2001:DB8:ffff:ffff:ffff:ffff:ffff:ffff"])
                .into(),
            Self::Base64 => rng.one_of(["", "AA==", "////", "/+8=", "e30="]).into(),
            Self::Integer => rng.one_of(["0", "-1", "2147483647", "-2147483648", "007"]).into(),
            Self::Decimal => {
                rng.one_of(["0", "-0.01", "0.000000000000000001", "99999999999999999999.99"]).into()
            }
            Self::Pointer => rng.one_of(["", "/", "/~0~1", "/-", "/0/0/0"]).into(),
            Self::Regex => rng.one_of(["", ".*", "^$", "(a|)", "[^a]"]).into(),
            Self::Json => rng.one_of(["null", "[]", "{}", "0", "\"\""]).into(),
            Self::Timezone => {
                rng.one_of(["Pacific/Kiritimati", "Etc/GMT+12", "Asia/Kathmandu"]).into()
            }
            Self::Cron => rng.one_of(["0 0 29 2 *", "0 0 31 2 *", "59 23 31 12 6"]).into(),
            Self::Version => rng.one_of(["0.0.0", "1.0.0-rc.1+5", "4294967296.0.0"]).into(),
            _ => self.sample(rng),
        }
    }
}

fn date(rng: &mut Rng) -> String {
    format!("{}-{:02}-{:02}", rng.between(2015, 2035), rng.between(1, 12), rng.between(1, 28))
}

fn clock(rng: &mut Rng) -> String {
    format!("{:02}:{:02}:{:02}", rng.between(0, 23), rng.between(0, 59), rng.between(0, 59))
}

fn hostname(length: usize, rng: &mut Rng) -> String {
    let length = length.saturating_sub(".invalid".len()).max(1);
    let letters = rng.word_of(length);
    let dotted = letters
        .char_indices()
        .map(|(at, c)| if at % 62 == 61 && at + 1 < length { '.' } else { c });
    dotted.chain(".invalid".chars()).collect()
}

/// Has a character of every class that password rules ask for.
fn password(length: usize, rng: &mut Rng) -> String {
    let classes: [&[u8]; 4] =
        [b"ABCDEFGHJKLMNPQRSTUVWXYZ", b"abcdefghijkmnpqrstuvwxyz", b"23456789", b"!$*"];
    let order = [0, 1, 2, 3, 1, 1, 0, 2, 1].into_iter().cycle().take(length);
    order.map(|class| rng.spell(classes[class], 1)).collect()
}
