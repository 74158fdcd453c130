//! HAR files, an entry at a time. No member is trusted to be there or to have its specified type.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use chrono::{DateTime, NaiveDateTime};
use serde_json::Value;
use shakedown_model::media::{self, Kind};
use shakedown_model::request::PartData;
use shakedown_model::{Body, Content, Param, Part, Request, Response, pointer};

use crate::address::Address;
use crate::collect::Collector;
use crate::json::{self, Parsed, Scanner, Stop, items, string};
use crate::message::{self, BODY_LIMIT};
use crate::{Problem, Reason, Recorded, document};

#[derive(Default)]
struct Entry {
    started: Option<f64>,
    milliseconds: f64,
    client: String,
    request: Parsed,
    response: Parsed,
}

#[derive(Default)]
struct Progress {
    found_entries: bool,
    whole_entries: u64,
    inside_entry: bool,
    /// The last start that an entry gave, which those without one share so as to keep their place.
    clock: Option<f64>,
}

/// Reads the value of `log`.
pub(crate) fn read(scanner: &mut Scanner, out: &mut Collector<'_>) -> Result<(), Problem> {
    let mut progress = Progress::default();
    match (log(scanner, &mut progress, out), progress.found_entries) {
        (Ok(()), true) => {}
        (Ok(()), false) => return Err(Problem::Unknown),
        (Err(_), false) => return Err(Problem::BrokenJson(scanner.line())),
        (Err(stop), true) => {
            let whole = progress.whole_entries;
            if progress.inside_entry {
                let reason = if stop == Stop::End { Reason::CutOff } else { Reason::Broken };
                out.skip(reason, &format!("entry {}", whole + 1));
            }
            out.note(format!("{}, after entry {whole}.", document::ending(stop, scanner)));
        }
    }
    Ok(())
}

fn log(
    scanner: &mut Scanner,
    progress: &mut Progress,
    out: &mut Collector<'_>,
) -> Result<(), Stop> {
    scanner.eat(b'{')?;
    while let Some(key) = scanner.key()? {
        if key != "entries" || !scanner.eat(b'[')? {
            scanner.skip()?;
            continue;
        }
        progress.found_entries = true;
        while scanner.item()? {
            progress.inside_entry = true;
            let entry = entry(scanner)?;
            progress.inside_entry = false;
            progress.whole_entries += 1;
            progress.clock = entry.started.or(progress.clock);
            let place = format!("entry {}", progress.whole_entries);
            let started = progress.clock.unwrap_or(progress.whole_entries as f64);
            match request(&entry.request) {
                Ok((origin, request)) => out.add(Recorded {
                    place,
                    started,
                    ended: started + entry.milliseconds.max(0.0) / 1000.0,
                    client: entry.client,
                    origin,
                    response: response(&entry.response, &request.method),
                    request,
                    ..Recorded::default()
                }),
                Err(reason) => out.skip(reason, &place),
            }
        }
    }
    Ok(())
}

fn entry(scanner: &mut Scanner) -> Result<Entry, Stop> {
    let mut entry = Entry::default();
    if !scanner.eat(b'{')? {
        return scanner.skip().map(|()| entry);
    }
    while let Some(key) = scanner.key()? {
        match key.as_str() {
            "startedDateTime" => entry.started = seconds(string(&scanner.value()?.value).trim()),
            "time" => {
                entry.milliseconds = json::number(&scanner.value()?.value).unwrap_or_default()
            }
            "_client" => entry.client = pointer::plain(&scanner.value()?.value),
            "request" => entry.request = scanner.value()?,
            "response" => entry.response = scanner.value()?,
            _ => scanner.skip()?,
        }
    }
    Ok(entry)
}

fn seconds(date: &str) -> Option<f64> {
    let zoned = DateTime::parse_from_rfc3339(date)
        .or_else(|_| DateTime::parse_from_str(date, "%Y-%m-%dT%H:%M:%S%.f%z"));
    let time =
        zoned.map(|time| time.naive_utc()).or_else(|_| date.parse::<NaiveDateTime>()).ok()?;
    Some(time.and_utc().timestamp_micros() as f64 / 1e6)
}

fn pairs(list: &Value) -> impl Iterator<Item = (String, String)> {
    let named = items(list).iter().filter(|pair| pair["name"].is_string());
    named.map(|pair| (string(&pair["name"]).to_owned(), pointer::plain(&pair["value"])))
}

fn params(list: &Value) -> Vec<Param> {
    pairs(list).map(|(name, value)| Param::new(name, value)).collect()
}

/// Firefox and Chrome join repeated headers with line feeds.
fn headers(list: &Value) -> Vec<(String, String)> {
    let mut headers = Vec::new();
    for (name, value) in pairs(list).filter(|(name, _)| name.len() <= 256) {
        headers
            .extend(value.split('\n').take(100).map(|line| (name.clone(), line.trim().to_owned())));
    }
    headers
}

/// The origin and the request.
fn request(parsed: &Parsed) -> Result<(String, Request), Reason> {
    if parsed.clipped {
        return Err(Reason::TooLarge);
    }
    let source = &parsed.value;
    let method = source["method"].as_str().unwrap_or("GET").trim().to_ascii_uppercase();
    let mut headers = headers(&source["headers"]);
    if method == "CONNECT" {
        return Err(if message::header(&headers, ":protocol").is_some() {
            Reason::Upgrade
        } else {
            Reason::Tunnel
        });
    }
    let address = Address::of_request(string(&source["url"]), &headers, "")?;
    address.authorize(&mut headers);
    let post = &source["postData"];
    message::add_header(&mut headers, "Content-Type", string(&post["mimeType"]));
    let media_type = message::header(&headers, "content-type").unwrap_or_default();
    let bytes = bytes(post, media_type);
    if bytes.len() > BODY_LIMIT {
        return Err(Reason::TooLarge);
    }
    let mut request = message::request(&method, &address.target, &headers, &bytes);
    // Tools list the fields too, or instead, and some cut the files out of a multipart text.
    request.body = match (request.body.take(), media::kind(media_type)) {
        (body @ Some(Body { content: Content::Multipart(_), .. }), _) => body,
        (body, Kind::Multipart) => {
            message::multipart_form(items(&post["params"]).iter().map(part).collect()).or(body)
        }
        (body, _) => body.or_else(|| message::form(params(&post["params"]))),
    };
    if !address.target.contains('?') {
        request.query = params(&source["queryString"]);
    }
    if request.cookies.is_empty() {
        request.cookies = params(&source["cookies"]);
    }
    Ok((address.origin, request))
}

fn part(param: &Value) -> Part {
    Part {
        name: string(&param["name"]).to_owned(),
        filename: param["fileName"].as_str().map(str::to_owned),
        media_type: param["contentType"].as_str().map(str::to_owned),
        data: PartData::Text(pointer::plain(&param["value"])),
    }
}

fn response(parsed: &Parsed, method: &str) -> Option<Response> {
    let source = &parsed.value;
    let status = json::status(&source["status"])?;
    let content = &source["content"];
    let mut headers = headers(&source["headers"]);
    if string(&content["mimeType"]).contains('/') {
        message::add_header(&mut headers, "content-type", string(&content["mimeType"]));
    }
    message::add_header(&mut headers, "location", string(&source["redirectURL"]));
    if message::header(&headers, "set-cookie").is_none() {
        let cookies = pairs(&source["cookies"]);
        headers.extend(
            cookies.map(|(name, value)| ("set-cookie".to_owned(), format!("{name}={value}"))),
        );
    }
    let body = bytes(content, message::header(&headers, "content-type").unwrap_or_default());
    let has_body = method != "HEAD" && !matches!(status, 204 | 300..400);
    let left_out = has_body
        && body.is_empty()
        && json::number(&content["size"]).is_some_and(|size| size > 0.0);
    // The format asks for decoded content, but some proxies store it as it came.
    let mut response = if body.starts_with(b"\x1f\x8b") {
        message::response(status, headers, body)
    } else {
        message::decoded_response(status, headers, body)
    };
    response.truncated |= parsed.clipped || left_out;
    Some(response)
}

/// The bytes of a `postData` or a `content`.
fn bytes(holder: &Value, media_type: &str) -> Vec<u8> {
    let text = pointer::plain(&holder["text"]);
    if ["encoding", "_encoding"]
        .iter()
        .any(|key| string(&holder[key]).eq_ignore_ascii_case("base64"))
    {
        let digits: Vec<u8> =
            text.bytes().filter(|byte| !byte.is_ascii_whitespace() && *byte != b'=').collect();
        if let Ok(bytes) = STANDARD_NO_PAD.decode(digits) {
            return bytes;
        }
    }
    message::encoded_text(&text, media_type)
}
