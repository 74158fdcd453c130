//! A request, and the checked reading of its values.

use std::ops::RangeInclusive;

use hyper::http::request::Parts;
use hyper::{StatusCode, header};
use serde_json::{Map, Value};

use super::reply::Refusal;

pub const AMOUNT: RangeInclusive<u64> = 1..=1_000_000;
pub const NAME: RangeInclusive<usize> = 1..=64;
pub const TEXT: RangeInclusive<usize> = 1..=500;
const PASSWORD: RangeInclusive<usize> = 1..=128;

pub struct Call {
    head: Parts,
    body: Vec<u8>,
}

/// The members of a JSON body, or the parameters of a query.
pub struct Fields(Map<String, Value>);

impl Call {
    pub fn new(head: Parts, body: Vec<u8>) -> Self {
        Self { head, body }
    }

    /// HEAD counts as GET; the connection drops the answer's body.
    pub fn method(&self) -> &str {
        match self.head.method.as_str() {
            "HEAD" => "GET",
            method => method,
        }
    }

    pub fn allow(&self, method: &str) -> Result<&Self, Refusal> {
        if self.method() == method { Ok(self) } else { Err(Refusal::wrong_method()) }
    }

    pub fn path(&self) -> &str {
        self.head.uri.path()
    }

    pub fn is_anonymous(&self) -> bool {
        !self.head.headers.contains_key(header::AUTHORIZATION)
    }

    pub fn bearer(&self) -> Option<&str> {
        let value = self.head.headers.get(header::AUTHORIZATION)?.to_str().ok()?;
        let (scheme, token) = value.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then_some(token)
    }

    pub fn cookie(&self, name: &str) -> Option<&str> {
        let lines = self.head.headers.get_all(header::COOKIE).iter();
        let mut pairs =
            lines.filter_map(|line| line.to_str().ok()).flat_map(|line| line.split(';'));
        pairs.find_map(|pair| pair.trim().strip_prefix(name)?.strip_prefix('='))
    }

    pub fn query(&self) -> Fields {
        let pairs = url::form_urlencoded::parse(self.head.uri.query().unwrap_or("").as_bytes());
        Fields(pairs.map(|(name, value)| (name.into_owned(), value.into())).collect())
    }

    pub fn json(&self) -> Result<Fields, Refusal> {
        serde_json::from_slice(&self.body)
            .map(Fields)
            .map_err(|_| Refusal::new(StatusCode::BAD_REQUEST, "The body must be a JSON object"))
    }
}

impl Fields {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    pub fn text(&self, name: &str, length: RangeInclusive<usize>) -> Result<&str, Refusal> {
        let text = self.get(name).and_then(Value::as_str);
        text.filter(|text| length.contains(&text.chars().count())).ok_or_else(|| {
            let (least, most) = length.into_inner();
            Refusal::invalid(format!("{name} must be text of {least} to {most} characters"))
        })
    }

    pub fn optional_text(&self, name: &str) -> Result<Option<&str>, Refusal> {
        self.get(name).map(|_| self.text(name, TEXT)).transpose()
    }

    /// Digits in text count too, since a query has nothing else.
    pub fn number(&self, name: &str, range: RangeInclusive<u64>) -> Result<u64, Refusal> {
        let read = |value: &Value| value.as_u64().or_else(|| value.as_str()?.parse().ok());
        let number = self.get(name).and_then(read);
        number.filter(|number| range.contains(number)).ok_or_else(|| {
            let (least, most) = range.into_inner();
            Refusal::invalid(format!("{name} must be a whole number from {least} to {most}"))
        })
    }

    pub fn credentials(&self) -> Result<(&str, &str), Refusal> {
        Ok((self.text("username", NAME)?, self.text("password", PASSWORD)?))
    }

    /// The name and password of a sign-up, which has stricter rules than a login.
    pub fn new_credentials(&self) -> Result<(&str, &str), Refusal> {
        let name = self.text("username", NAME)?;
        if !name.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-@".contains(letter)) {
            return Err(Refusal::invalid("username may hold only letters, digits and . _ - @"));
        }
        Ok((name, self.text("password", 8..=*PASSWORD.end())?))
    }
}
