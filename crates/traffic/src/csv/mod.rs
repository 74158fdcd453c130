//! tshark's CSV export: one row a message, in which a service is known by its port.

mod flat;
mod row;

use std::collections::{HashSet, VecDeque};
use std::io::BufRead;

use shakedown_model::text;

use crate::address::Address;
use crate::collect::{self, Collector};
use crate::source::Input;
use crate::{Problem, Reason, Recorded, message};
use row::{Layout, Message, Row, Splitter};

const LINE_LIMIT: usize = 1 << 20;
const MOST_WAITING: usize = 4096;
const WAITING_BYTES: usize = 32 << 20;

struct Line {
    number: u64,
    text: String,
    /// It has its line end.
    ended: bool,
}

struct Waiting {
    /// The source and the destination.
    ports: (u16, u16),
    recorded: Recorded,
    weight: usize,
}

#[derive(Default)]
struct Pairing {
    waiting: VecDeque<Waiting>,
    weight: usize,
    services: HashSet<u16>,
}

pub(crate) fn read(head: &str, mut input: Input, out: &mut Collector<'_>) -> Result<(), Problem> {
    let (mut splitter, layout) = detect(head).ok_or(Problem::Unknown)?;
    let mut pairing = Pairing::default();
    let mut lines = (1_u64..).map_while(|number| next_line(&mut input, number)).peekable();
    let (mut width, mut clock) = (None, None);
    while let Some(Line { number, text: mut line, mut ended }) = lines.next() {
        let place = format!("line {number}");
        // A quoted cell may hold line breaks, but a stray quote must not swallow the rows after it.
        let mut open = has_open_quote(&line);
        while open
            && line.len() <= LINE_LIMIT
            && let Some(next) =
                lines.next_if(|next| layout.row(&splitter.split(&next.text)).is_none())
        {
            line.extend(["\n", &next.text]);
            open ^= has_open_quote(&next.text);
            ended = next.ended;
        }
        let fields = splitter.split(&line);
        if fields.iter().all(String::is_empty)
            || line.starts_with('#')
            || Layout::named(&fields).is_some()
        {
            continue;
        }
        let short = open || width.is_some_and(|width| fields.len() < width);
        match layout.row(&fields) {
            _ if line.len() > LINE_LIMIT => out.skip(Reason::TooLarge, &place),
            _ if !ended && short => {
                out.skip(Reason::CutOff, &place);
                out.note(format!("The file is cut off in {place}."));
            }
            Some(row) => {
                width = Some(width.unwrap_or(usize::MAX).min(fields.len()));
                if row.time.is_none() {
                    out.note("Some rows have no time in seconds, so their place in the file orders them.");
                }
                clock = row.time.or(clock);
                pairing.add(&row, place, clock.unwrap_or(number as f64), out);
            }
            // A title or a header, above the first row.
            None if width.is_none() && !layout.is_timed(&fields) => {}
            None => out.skip(Reason::Broken, &place),
        }
    }
    pairing.waiting.into_iter().for_each(|waiting| out.add(waiting.recorded));
    Ok(())
}

/// The delimiter and the columns under which most of the first lines are rows.
fn detect(head: &str) -> Option<(Splitter, Layout)> {
    let candidates = [b'|', b'\t', b';', b','].map(|delimiter| {
        let mut splitter = Splitter::new(delimiter);
        let lines: Vec<_> = head.lines().take(200).map(|line| splitter.split(line)).collect();
        let named = lines.iter().find_map(|fields| Layout::named(fields));
        let header = usize::from(named.is_some());
        let layout = named.unwrap_or_default();
        let score = header + lines.iter().filter(|fields| layout.row(fields).is_some()).count();
        (score, splitter, layout)
    });
    let (score, splitter, layout) = candidates.into_iter().max_by_key(|(score, ..)| *score)?;
    (score > 0).then_some((splitter, layout))
}

fn has_open_quote(text: &str) -> bool {
    text.matches('"').count() % 2 == 1
}

/// Keeps little more of a line than the limit.
fn next_line(input: &mut Input, number: u64) -> Option<Line> {
    let mut bytes = Vec::new();
    let mut ended = false;
    while !ended && let Some(buffer) = input.fill_buf().ok().filter(|buffer| !buffer.is_empty()) {
        let end = memchr::memchr2(b'\r', b'\n', buffer);
        let length = end.unwrap_or(buffer.len());
        let carriage_return = buffer.get(length) == Some(&b'\r');
        if bytes.len() <= LINE_LIMIT {
            bytes.extend_from_slice(&buffer[..length]);
        }
        ended = end.is_some();
        input.consume(length + usize::from(ended));
        if carriage_return && input.fill_buf().is_ok_and(|buffer| buffer.starts_with(b"\n")) {
            input.consume(1);
        }
    }
    (ended || !bytes.is_empty()).then(|| Line { number, text: text::decode_file(&bytes), ended })
}

impl Pairing {
    fn add(&mut self, row: &Row<'_>, place: String, time: f64, out: &mut Collector<'_>) {
        let mut headers = row.headers.clone();
        let body = flat::body(row.protocol, row.body, &mut headers);
        if body != row.body.as_bytes() {
            out.note("The export flattens bodies to key:value pairs, so their nesting and types are a guess.");
        }
        match row.message {
            Message::Request { method, uri } => {
                let address = match Address::of_request(uri, &headers, &service(row.destination)) {
                    Ok(address) => address,
                    Err(_) if method == "CONNECT" => return out.skip(Reason::Tunnel, &place),
                    Err(reason) => return out.skip(reason, &place),
                };
                let from_service = self.services.contains(&row.source);
                self.services.insert(row.destination);
                let recorded = Recorded {
                    place,
                    started: time,
                    ended: time,
                    client: if from_service { service(row.source) } else { String::new() },
                    request: message::request(
                        &method.to_ascii_uppercase(),
                        &address.target,
                        &headers,
                        &body,
                    ),
                    origin: address.origin,
                    ..Recorded::default()
                };
                self.wait((row.source, row.destination), recorded, out);
            }
            Message::Answer { status: 100 | 102..200 } => {}
            Message::Answer { status } => {
                // The latest request, so that one lost answer does not shift all that follow.
                let at = self
                    .waiting
                    .iter()
                    .rposition(|waiting| waiting.ports == (row.destination, row.source));
                let Some(Waiting { recorded, weight, .. }) =
                    at.and_then(|at| self.waiting.remove(at))
                else {
                    return out.skip(Reason::NoRequest, &place);
                };
                self.weight -= weight;
                // tshark repeats the request's credentials in the row of its answer.
                headers.retain(|(name, _)| {
                    !["Authorization", "Cookie", "Host"].contains(&name.as_str())
                });
                let response = Some(message::decoded_response(status, headers, body));
                out.add(Recorded { ended: time.max(recorded.started), response, ..recorded });
            }
        }
    }

    fn wait(&mut self, ports: (u16, u16), recorded: Recorded, out: &mut Collector<'_>) {
        let weight = collect::weight(&recorded);
        self.weight += weight;
        self.waiting.push_back(Waiting { ports, recorded, weight });
        while (self.waiting.len() > MOST_WAITING || self.weight > WAITING_BYTES)
            && let Some(oldest) = self.waiting.pop_front()
        {
            self.weight -= oldest.weight;
            out.add(oldest.recorded);
        }
    }
}

fn service(port: u16) -> String {
    format!("127.0.0.1:{port}")
}
