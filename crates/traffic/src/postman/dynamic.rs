//! Postman's dynamic variables, such as `{{$guid}}`, with values that are the same on every import.

use xxhash_rust::xxh3::xxh3_128;

/// A value of the shape that the name promises. Hosts and addresses are reserved ones.
pub(super) fn value(name: &str, serial: u64) -> String {
    let bits = xxh3_128(&serial.to_le_bytes());
    let word: String =
        bits.to_le_bytes().iter().take(8).map(|byte| char::from(b'a' + byte % 26)).collect();
    let name = name.to_ascii_lowercase();
    match name.strip_prefix("random").unwrap_or(&name) {
        "guid" | "uuid" => {
            let hex = format!("{bits:032x}");
            format!(
                "{}-{}-4{}-8{}-{}",
                &hex[..8],
                &hex[8..12],
                &hex[13..16],
                &hex[17..20],
                &hex[20..]
            )
        }
        "timestamp" => (1_700_000_000 + serial).to_string(),
        "datefuture" => "2099-01-01T00:00:00.000Z".to_owned(),
        "isotimestamp" | "datepast" | "daterecent" => "2023-11-14T22:13:20.000Z".to_owned(),
        "int" => (bits % 1001).to_string(),
        "price" => format!("{}.{:02}", bits % 1000, bits % 97),
        "latitude" | "longitude" => format!("{}.{:04}", bits % 90, bits % 9973),
        "boolean" => (bits & 1 == 0).to_string(),
        "bankaccount" => format!("{:08}", bits % 100_000_000),
        "phonenumber" | "phonenumberext" => format!("202-555-01{:02}", bits % 100),
        "ip" => format!("192.0.2.{}", bits % 254 + 1),
        "ipv6" => format!("2001:db8::{:x}", bits % 0xffff),
        "hexcolor" => format!("#{:06x}", bits & 0xff_ffff),
        "countrycode" => "FR".to_owned(),
        "currencycode" => "EUR".to_owned(),
        "semver" => format!("1.{}.0", bits % 10),
        "password" => format!("{word}-A{}", bits % 100_000),
        "domainname" => format!("{word}.invalid"),
        other if other.ends_with("email") => format!("{word}@mail.invalid"),
        other if other.ends_with("url") || other.ends_with("image") => {
            format!("https://{word}.invalid/")
        }
        _ => word,
    }
}
