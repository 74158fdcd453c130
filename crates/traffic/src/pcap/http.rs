//! Pairs the requests and answers of one connection.

use std::collections::VecDeque;
use std::net::SocketAddr;

use super::Stamp;
use super::framing::{Frame, Framer, Head, Start};
use super::tcp::Event;
use crate::address::Address;
use crate::collect::Collector;
use crate::message::{self, BODY_LIMIT};
use crate::{Reason, Recorded};

const LONGEST_PIPELINE: usize = 1024;

#[derive(Default)]
struct Message {
    head: Option<Head>,
    body: Vec<u8>,
    /// Bytes are missing, and none after them are kept.
    damaged: bool,
    done: bool,
}

impl Message {
    fn is_open(&self) -> bool {
        self.head.is_some() && !self.done
    }

    fn weight(&self) -> usize {
        self.body.capacity()
            + self.head.as_ref().map_or(0, |head| head.length + 64 * head.headers.len())
    }
}

#[derive(Default)]
struct Exchange {
    started: Stamp,
    ended: f64,
    request: Message,
    answer: Message,
}

pub(super) struct Conversation {
    ends: [SocketAddr; 2],
    framers: [Framer; 2],
    /// The packet in which each direction's unfinished head began.
    head_starts: [Option<Stamp>; 2],
    first_data: Option<Stamp>,
    /// The direction of the requests, known from the first message.
    client: Option<usize>,
    exchanges: VecDeque<Exchange>,
    /// Nothing more is read: it has ended or is another protocol.
    over: bool,
}

impl Conversation {
    pub fn new(ends: [SocketAddr; 2]) -> Self {
        let (framers, head_starts, exchanges) = Default::default();
        Self { ends, framers, head_starts, first_data: None, client: None, exchanges, over: false }
    }

    pub fn weight(&self) -> usize {
        let messages = self.exchanges.iter().map(|exchange| {
            size_of::<Exchange>() + exchange.request.weight() + exchange.answer.weight()
        });
        messages.chain(self.framers.iter().map(Framer::weight)).sum()
    }

    pub fn on(&mut self, side: usize, event: Event<'_>, out: &mut Collector<'_>) {
        if self.over {
            return;
        }
        match event {
            Event::Opened => self.framers[side].open(),
            Event::Data(data, stamp) => self.data(side, data, stamp, out),
            Event::Gap(length) => {
                out.note("The capture lacks some bytes of its connections.");
                self.count_unfinished_head(side);
                if self.framers[side].skip(length) {
                    self.open_message(side).into_iter().for_each(|message| message.damaged = true);
                    self.frames(side, &[], None, out);
                } else {
                    self.abandon(side);
                }
            }
            Event::Closed => {
                let whole = self.framers[side].reads_until_close();
                self.open_message(side).into_iter().for_each(|message| message.done = whole);
                self.count_unfinished_head(side);
                self.abandon(side);
            }
        }
        self.emit_done(out);
    }

    pub fn finish(&mut self, out: &mut Collector<'_>) {
        if self.over {
            return;
        }
        (0..2).for_each(|side| self.count_unfinished_head(side));
        (0..2).for_each(|side| self.abandon(side));
        self.emit_done(out);
        if let (None, Some(stamp)) = (self.client, self.first_data) {
            out.skip(Reason::NotHttp, &stamp.place());
        }
        self.exchanges = VecDeque::new();
        self.over = true;
    }

    fn data(&mut self, side: usize, data: &[u8], stamp: Stamp, out: &mut Collector<'_>) {
        if self.client.is_none()
            && let Some((reason, advice)) = other_protocol(data)
        {
            out.skip(reason, &stamp.place());
            out.note(advice);
            self.first_data = None;
            return self.finish(out);
        }
        self.first_data.get_or_insert(stamp);
        self.frames(side, data, Some(stamp), out);
    }

    fn frames(
        &mut self,
        side: usize,
        mut data: &[u8],
        stamp: Option<Stamp>,
        out: &mut Collector<'_>,
    ) {
        while !self.over
            && let Some(frame) = self.framers[side].next(&mut data)
        {
            let started = self.head_starts[side].take().or(stamp).unwrap_or_default();
            match frame {
                Frame::Head(head) => self.head(side, head, started, out),
                Frame::Body(bytes) => {
                    if let Some(message) =
                        self.open_message(side).filter(|message| !message.damaged)
                    {
                        let room = BODY_LIMIT - message.body.len();
                        message.body.extend_from_slice(bytes.get(..room).unwrap_or(bytes));
                        message.damaged = bytes.len() > room;
                    }
                }
                Frame::End => {
                    self.open_message(side).into_iter().for_each(|message| message.done = true)
                }
                Frame::Garbage => self.abandon(side),
            }
            if let Some(stamp) = stamp.filter(|_| self.client != Some(side))
                && let Some(exchange) =
                    self.exchanges.iter_mut().rfind(|exchange| exchange.answer.head.is_some())
            {
                exchange.ended = exchange.ended.max(stamp.seconds);
            }
            self.emit_done(out);
        }
        let unfinished = self.framers[side].weight() > 0;
        self.head_starts[side] = self.head_starts[side].or(stamp).filter(|_| unfinished);
    }

    fn head(&mut self, side: usize, head: Head, started: Stamp, out: &mut Collector<'_>) {
        let client = if matches!(head.start, Start::Request { .. }) { side } else { 1 - side };
        if *self.client.get_or_insert(client) != client {
            return self.framers[side].lose_track();
        }
        let Start::Answer { status } = head.start else {
            self.framers[side].expect_body(&head);
            let request = Message { head: Some(head), ..Message::default() };
            return self.exchanges.push_back(Exchange { started, request, ..Exchange::default() });
        };
        if matches!(status, 100 | 102..200) {
            return;
        }
        if self.exchanges.iter().all(|exchange| exchange.answer.done) {
            let request = Message { done: true, ..Message::default() };
            self.exchanges.push_back(Exchange { started, request, ..Exchange::default() });
        }
        let Some(Exchange { request, answer, .. }) =
            self.exchanges.iter_mut().find(|exchange| !exchange.answer.done)
        else {
            return;
        };
        let (method, awaits_continue) = match &request.head {
            Some(Head { start: Start::Request { method, .. }, headers, .. }) => {
                (method.as_str(), message::header(headers, "expect").is_some())
            }
            _ => ("", false),
        };
        let switches = status == 101 || method == "CONNECT" && status < 300;
        if method != "HEAD" && !matches!(status, 204 | 304) {
            self.framers[side].expect_body(&head);
        }
        *answer = Message { head: Some(head), done: switches, ..Message::default() };
        if awaits_continue && request.is_open() && request.body.is_empty() {
            // The server has refused the body, so the next bytes are another request.
            self.abandon(client);
        }
        if switches {
            self.finish(out);
        }
    }

    /// The message whose body this direction is carrying.
    fn open_message(&mut self, side: usize) -> Option<&mut Message> {
        if self.client? == side {
            self.exchanges
                .iter_mut()
                .map(|exchange| &mut exchange.request)
                .rfind(|request| request.is_open())
        } else {
            self.exchanges
                .iter_mut()
                .map(|exchange| &mut exchange.answer)
                .find(|answer| answer.is_open())
        }
    }

    /// A request that breaks off in its head still takes its turn, so that its answer goes to no other.
    fn count_unfinished_head(&mut self, side: usize) {
        if self.framers[side].is_in_request_head() && *self.client.get_or_insert(side) == side {
            let request = Message { damaged: true, done: true, ..Message::default() };
            let started = self.head_starts[side].unwrap_or_default();
            self.exchanges.push_back(Exchange { started, request, ..Exchange::default() });
        }
    }

    /// Ends what a direction was carrying. If that is answers, it is no longer known which comes next, so
    /// the requests that wait get none.
    fn abandon(&mut self, side: usize) {
        self.framers[side].lose_track();
        self.head_starts[side] = None;
        for exchange in &mut self.exchanges {
            let message = if self.client == Some(side) {
                &mut exchange.request
            } else {
                &mut exchange.answer
            };
            message.damaged |= !message.done;
            message.done = true;
        }
    }

    fn emit_done(&mut self, out: &mut Collector<'_>) {
        loop {
            let overlong = self.exchanges.len() > LONGEST_PIPELINE;
            let next = self
                .exchanges
                .pop_front_if(|first| overlong || first.request.done && first.answer.done);
            let Some(exchange) = next else { return };
            let place = exchange.started.place();
            match self.recorded(exchange) {
                Ok(recorded) => out.add(Recorded { place, ..recorded }),
                Err(reason) => out.skip(reason, &place),
            }
        }
    }

    fn recorded(
        &self,
        Exchange { started, ended, request, answer }: Exchange,
    ) -> Result<Recorded, Reason> {
        let (method, target, headers) = match request.head {
            _ if request.damaged && request.body.len() == BODY_LIMIT => {
                return Err(Reason::TooLarge);
            }
            _ if request.damaged => return Err(Reason::IncompleteRequest),
            Some(Head { start: Start::Request { method, target }, headers, .. }) => {
                (method, target, headers)
            }
            _ => return Err(Reason::NoRequest),
        };
        if method == "CONNECT" {
            return Err(Reason::Tunnel);
        }
        let client = self.client.unwrap_or_default();
        let address = Address::of_request(&target, &headers, &self.ends[1 - client].to_string())?;
        let response = answer.head.and_then(|head| {
            let Start::Answer { status } = head.start else { return None };
            let mut response = message::response(status, head.headers, answer.body);
            response.truncated |= answer.damaged || !answer.done;
            Some(response)
        });
        Ok(Recorded {
            started: started.seconds,
            ended: ended.max(started.seconds),
            client: self.ends[client].ip().to_string(),
            request: message::request(&method, &address.target, &headers, &request.body),
            origin: address.origin,
            response,
            ..Recorded::default()
        })
    }
}

/// The protocol that these bytes start, with what to do about it.
fn other_protocol(data: &[u8]) -> Option<(Reason, &'static str)> {
    match data {
        [0x14..=0x17, 3, 0..=4, ..] => Some((
            Reason::Tls,
            "TLS connections cannot be read; capture behind the TLS proxy, save a HAR file, or use `shakedown record`.",
        )),
        // The client's preface, or the server's first SETTINGS frame.
        [b'P', b'R', b'I', b' ', b'*', ..] | [0, 0, _, 4, 0, 0, 0, 0, 0, ..] => Some((
            Reason::Http2,
            "HTTP/2 connections cannot be read; make the client use HTTP/1.1, save a HAR file, or use `shakedown record`.",
        )),
        _ => None,
    }
}
