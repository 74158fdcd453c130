//! What the name of a field suggests about its value.

use shakedown_model::text;

use super::Format;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Hint {
    pub format: Option<Format>,
    pub quantity: Option<Quantity>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quantity {
    PageSize,
    Page,
    Offset,
    Year,
    Month,
    Day,
    Hour,
    Age,
    Degrees,
    UnixTime,
}

impl Quantity {
    /// The bounds of the values that a server most likely takes.
    pub fn usual(self) -> (i128, i128) {
        match self {
            Self::PageSize => (5, 50),
            Self::Page => (1, 1),
            Self::Offset => (0, 0),
            Self::Year => (2000, 2030),
            Self::Month => (1, 12),
            Self::Day => (1, 28),
            Self::Hour => (0, 23),
            Self::Age => (18, 80),
            Self::Degrees => (-80, 80),
            Self::UnixTime => (1_600_000_000, 1_900_000_000),
        }
    }

    pub fn is_paging(self) -> bool {
        matches!(self, Self::PageSize | Self::Page | Self::Offset)
    }
}

impl Hint {
    pub fn of(name: &str) -> Self {
        let words = text::words(name);
        let mut from_end = words.iter().rev().map(|word| text::singular(word));
        let (last, before) =
            (from_end.next().unwrap_or_default(), from_end.next().unwrap_or_default());
        let quantity = quantity(&before, &last);
        let counted = quantity.map(|_| Format::Integer);
        Self { format: format(&before, &last).or(counted), quantity }
    }

    /// Without the guesses that only narrow the choice. That of an address also keeps a value safe.
    pub fn only_addresses(self) -> Self {
        Self { format: self.format.filter(|format| format.is_address()), quantity: None }
    }
}

/// The last word of a name says what it is; the one before may qualify it.
fn format(before: &str, last: &str) -> Option<Format> {
    Some(match (before, last) {
        (_, "mail") | ("email" | "mail", "address") => Format::Email,
        (_, "link" | "href" | "website" | "homepage" | "webhook" | "callback" | "endpoint") => {
            Format::Uri
        }
        (_, "birthday" | "birthdate" | "dob") | ("of", "birth") | ("date", "from" | "to") => {
            Format::Date
        }
        (_, "time" | "since" | "until" | "before" | "after" | "deadline" | "expire" | "expiry")
        | (_, "created" | "updated" | "modified") => Format::DateTime,
        (_, "at") if !before.is_empty() => Format::DateTime,
        (_, "passwd" | "pwd" | "passphrase")
        | ("password", "confirmation" | "confirm" | "repeat") => Format::Password,
        (_, "mobile" | "fax") => Format::Phone,
        (_, "lang") => Format::Language,
        (_, "tz") | ("time", "zone") => Format::Timezone,
        ("cron", "expression" | "schedule") => Format::Cron,
        (_, "zip") => Format::PostalCode,
        (_, "subnet") => Format::Cidr,
        (_, "price" | "amount") => Format::Decimal,
        // As names, these say too little about the value.
        (_, "path" | "file" | "byte" | "period" | "char" | "long" | "binary" | "instant") => {
            return None;
        }
        _ => {
            let pair = Format::named(&[before, last].concat());
            return pair.or_else(|| Format::named(last)).map(|format| match format {
                Format::Decimal => Format::Integer,
                other => other,
            });
        }
    })
}

fn quantity(before: &str, last: &str) -> Option<Quantity> {
    Some(match (before, last) {
        (_, "limit" | "pagesize" | "perpage" | "top" | "take")
        | ("" | "page", "size")
        | ("per", "page")
        | ("max", "result" | "item") => Quantity::PageSize,
        (_, "page") | ("page", "number" | "no" | "num" | "index") => Quantity::Page,
        (_, "offset" | "skip") | ("start", "index") => Quantity::Offset,
        (_, "year") => Quantity::Year,
        (_, "month") => Quantity::Month,
        (_, "day") => Quantity::Day,
        (_, "hour") => Quantity::Hour,
        (_, "age") => Quantity::Age,
        (_, "lat" | "latitude" | "lon" | "lng" | "longitude") => Quantity::Degrees,
        (_, "timestamp" | "epoch") => Quantity::UnixTime,
        _ => return None,
    })
}
