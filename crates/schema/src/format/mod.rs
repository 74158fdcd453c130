//! Kinds of strings that a `format` or a field's name announces.

mod check;
mod hint;
mod sample;

pub(crate) use hint::{Hint, Quantity};

use crate::Rng;

/// A plausible string of a named format such as `uuid`, `date-time` or `cron`. Case and separators in
/// the name do not matter.
pub fn of_format(format: &str, rng: &mut Rng) -> Option<String> {
    Format::named(format).map(|format| format.sample(rng))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// With the version, where the format names one.
    Uuid(Option<u8>),
    Date,
    Time,
    DateTime,
    LocalTime,
    LocalDateTime,
    HttpDate,
    Duration,
    Email,
    Uri,
    UriReference,
    Hostname,
    Ipv4,
    Ipv6,
    Cidr,
    Mac,
    Base64,
    Base64Url,
    Binary,
    Password,
    Integer,
    Decimal,
    Pointer,
    RelativePointer,
    Regex,
    Json,
    Char,
    Phone,
    Country,
    Currency,
    Language,
    Colour,
    Timezone,
    Cron,
    Version,
    Slug,
    PostalCode,
    MediaType,
    FileName,
    CardNumber,
    Iban,
    Isbn,
    /// With the number of digits.
    Hex(u8),
}

impl Format {
    pub fn named(name: &str) -> Option<Self> {
        let letters = name.chars().filter(char::is_ascii_alphanumeric);
        let name: String = letters.map(|c| c.to_ascii_lowercase()).collect();
        Some(match name.as_str() {
            "uuid" | "guid" => Self::Uuid(None),
            "uuid1" => Self::Uuid(Some(1)),
            "uuid3" => Self::Uuid(Some(3)),
            "uuid4" | "uuidv4" => Self::Uuid(Some(4)),
            "uuid5" => Self::Uuid(Some(5)),
            "uuid7" | "uuidv7" => Self::Uuid(Some(7)),
            "date" | "fulldate" | "localdate" => Self::Date,
            "time" | "fulltime" => Self::Time,
            "datetime" | "timestamp" | "instant" | "iso8601" | "rfc3339" => Self::DateTime,
            "partialtime" | "localtime" | "timelocal" => Self::LocalTime,
            "localdatetime" | "datetimelocal" => Self::LocalDateTime,
            "httpdate" | "datetimerfc1123" => Self::HttpDate,
            "duration" | "timedelta" | "period" => Self::Duration,
            "email" | "idnemail" | "nameemail" => Self::Email,
            "uri" | "url" | "iri" | "httpurl" => Self::Uri,
            "urireference" | "irireference" | "uriref" | "uritemplate" => Self::UriReference,
            "hostname" | "idnhostname" | "host" | "domain" | "fqdn" => Self::Hostname,
            "ipv4" | "ip" | "ipaddress" | "ipvanyaddress" => Self::Ipv4,
            "ipv6" => Self::Ipv6,
            "cidr" | "ipv4network" | "ipvanynetwork" => Self::Cidr,
            "mac" | "macaddress" => Self::Mac,
            "byte" | "base64" => Self::Base64,
            "base64url" => Self::Base64Url,
            "binary" | "file" => Self::Binary,
            "password" => Self::Password,
            "int32" | "int64" | "uint32" | "uint64" | "integer" | "int" | "long"
            | "intorstring" => Self::Integer,
            "decimal" | "float" | "double" | "number" | "money" => Self::Decimal,
            "jsonpointer" | "path" => Self::Pointer,
            "relativejsonpointer" => Self::RelativePointer,
            "regex" => Self::Regex,
            "json" | "jsonstring" => Self::Json,
            "char" => Self::Char,
            "phone" | "phonenumber" | "tel" | "telephone" | "e164" => Self::Phone,
            "country" | "countrycode" => Self::Country,
            "currency" | "currencycode" | "iso4217" => Self::Currency,
            "language" | "languagecode" | "locale" | "bcp47" => Self::Language,
            "color" | "colour" | "hexcolor" => Self::Colour,
            "timezone" => Self::Timezone,
            "cron" | "crontab" => Self::Cron,
            "version" | "semver" => Self::Version,
            "slug" => Self::Slug,
            "postalcode" | "postcode" | "zipcode" => Self::PostalCode,
            "mediatype" | "mimetype" | "contenttype" => Self::MediaType,
            "filename" => Self::FileName,
            "creditcard" | "cardnumber" => Self::CardNumber,
            "iban" => Self::Iban,
            "isbn" | "isbn13" => Self::Isbn,
            "objectid" | "bsonobjectid" => Self::Hex(24),
            "md5" => Self::Hex(32),
            "sha" | "sha1" => Self::Hex(40),
            "sha256" => Self::Hex(64),
            _ => return None,
        })
    }

    /// Whether a server may connect or write to what such a string names.
    pub fn is_address(self) -> bool {
        use Format::*;
        matches!(self, Email | Uri | UriReference | Hostname | Ipv4 | Ipv6 | Cidr | Phone)
    }

    /// Whether any text is of this format.
    pub fn is_free_text(self) -> bool {
        matches!(self, Self::Binary | Self::Password)
    }
}
