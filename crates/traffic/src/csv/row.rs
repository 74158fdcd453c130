//! The columns of a row.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use crate::collect::is_method;

const MOST_COLUMNS: usize = 256;

/// The names that each column goes by, without case and punctuation, in the order of an export without a header.
const NAMES: [&[&str]; 8] = [
    &["time", "timestamp", "frametimerelative", "frametimeepoch", "wscoltime"],
    &["protocol", "proto", "wscolprotocol"],
    &["status", "statuscode", "code", "responsecode", "httpresponsecode"],
    &["method", "requestmethod", "httpmethod", "httprequestmethod"],
    &["uri", "url", "path", "requesturi", "httprequesturi", "httprequestfulluri"],
    &["sourceport", "srcport", "sport", "tcpsrcport"],
    &["destinationport", "destport", "dstport", "dport", "tcpdstport"],
    &["body", "data", "payload", "jsonmemberwithvalue", "httpfiledata"],
];

/// Headers that a column may be named after, bare or as tshark's `http.` field.
const HEADERS: [&str; 6] =
    ["Authorization", "Cookie", "Content-Type", "Host", "Location", "Set-Cookie"];

pub(super) struct Splitter(Reader);

impl Splitter {
    pub fn new(delimiter: u8) -> Self {
        Self(ReaderBuilder::new().delimiter(delimiter).build())
    }

    pub fn split(&mut self, line: &str) -> Vec<String> {
        self.0.reset();
        let mut rest = line.as_bytes();
        let mut field = vec![0; line.len() + 1];
        let (mut fields, mut length) = (Vec::new(), 0);
        while fields.len() < MOST_COLUMNS {
            let (result, read, written) = self.0.read_field(rest, &mut field[length..]);
            rest = &rest[read..];
            length += written;
            match result {
                ReadFieldResult::InputEmpty => {}
                ReadFieldResult::Field { .. } => {
                    fields.push(String::from_utf8_lossy(&field[..length]).trim().to_owned());
                    length = 0;
                }
                ReadFieldResult::OutputFull | ReadFieldResult::End => break,
            }
        }
        fields
    }
}

pub(super) struct Layout {
    /// Where each of [`NAMES`] stands.
    columns: [Option<usize>; 8],
    headers: Vec<(&'static str, usize)>,
}

#[derive(Clone, Copy)]
pub(super) enum Message<'a> {
    Request { method: &'a str, uri: &'a str },
    Answer { status: u16 },
}

pub(super) struct Row<'a> {
    pub time: Option<f64>,
    pub protocol: &'a str,
    pub message: Message<'a>,
    pub source: u16,
    pub destination: u16,
    pub body: &'a str,
    pub headers: Vec<(String, String)>,
}

impl Default for Layout {
    fn default() -> Self {
        Self { columns: std::array::from_fn(Some), headers: Vec::new() }
    }
}

impl Layout {
    /// The layout that a header row gives, if it names the status, method, URI and both ports.
    pub fn named(fields: &[String]) -> Option<Self> {
        let bare = |name: &str| {
            name.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "")
        };
        let names: Vec<String> = fields
            .iter()
            .map(|name| if name.len() < 64 { bare(name) } else { String::new() })
            .collect();
        let columns =
            NAMES.map(|known| names.iter().position(|name| known.contains(&name.as_str())));
        if columns[2..7].contains(&None) {
            return None;
        }
        let find =
            |header| names.iter().position(|name| name.trim_start_matches("http") == bare(header));
        Some(Self {
            columns,
            headers: HEADERS.iter().filter_map(|header| Some((*header, find(header)?))).collect(),
        })
    }

    fn cells<'a>(&self, fields: &'a [String]) -> [&'a str; 8] {
        self.columns.map(|at| at.and_then(|at| fields.get(at)).map_or("", String::as_str))
    }

    pub fn is_timed(&self, fields: &[String]) -> bool {
        seconds(self.cells(fields)[0]).is_some()
    }

    pub fn row<'a>(&self, fields: &'a [String]) -> Option<Row<'a>> {
        let [time, protocol, status, method, uri, source, destination, body] = self.cells(fields);
        let message = match integer(status) {
            Some(status @ 100..1000) => Message::Answer { status },
            _ if is_method(method) && !uri.is_empty() => Message::Request { method, uri },
            _ => return None,
        };
        let named = self.headers.iter().filter_map(|(name, at)| Some((*name, fields.get(*at)?)));
        let mut headers: Vec<_> = named.filter(|(_, value)| !value.is_empty()).collect();
        if !self.headers.iter().any(|(name, _)| *name == "Authorization") {
            let mut extra =
                fields.iter().enumerate().filter(|(at, _)| !self.columns.contains(&Some(*at)));
            headers.extend(
                extra
                    .find(|(_, value)| is_authorization(value))
                    .map(|(_, value)| ("Authorization", value)),
            );
        }
        Some(Row {
            time: seconds(time),
            protocol,
            message,
            source: integer(source)?,
            destination: integer(destination)?,
            body,
            headers: headers
                .into_iter()
                .map(|(name, value)| (name.to_owned(), value.clone()))
                .collect(),
        })
    }
}

fn is_authorization(value: &str) -> bool {
    let scheme = value.split_once(' ').map_or("", |(scheme, _)| scheme);
    ["bearer", "basic", "token", "digest", "jwt", "apikey"]
        .iter()
        .any(|known| scheme.eq_ignore_ascii_case(known))
}

/// Spreadsheets write decimal commas.
fn seconds(text: &str) -> Option<f64> {
    text.replace(',', ".").parse().ok().filter(|seconds: &f64| seconds.is_finite())
}

/// Data frames write `200.0` in a column that has blanks.
fn integer(text: &str) -> Option<u16> {
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
}
