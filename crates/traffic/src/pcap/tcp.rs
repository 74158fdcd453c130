//! Puts the segments of one connection in order.
//!
//! The order holds across both directions: a segment waits for the bytes that it acknowledges. So an answer
//! never comes before its request, and a gap is reported before anything that was sent in reaction to it.

use std::collections::BTreeMap;

use super::Stamp;
use super::packet::Segment;

/// A sequence number further off than this belongs to another connection.
const REACH: i64 = 64 << 20;
/// With more than this waiting, the bytes that it waits for count as lost.
const WAITING_LIMIT: usize = 4 << 20;
const PIECE_OVERHEAD: usize = 128;

pub(super) enum Event<'a> {
    /// The first byte of this direction is next.
    Opened,
    Data(&'a [u8], Stamp),
    /// This many bytes are not in the capture.
    Gap(u64),
    Closed,
}

/// Takes the direction, 0 or 1, and what happened in it.
pub(super) type Listener<'a> = dyn FnMut(usize, Event<'_>) + 'a;

struct Piece {
    data: Vec<u8>,
    missing: u64,
    fin: bool,
    acknowledged: Option<u32>,
    stamp: Stamp,
}

#[derive(Default)]
struct Stream {
    /// The sequence number of offset 0.
    base: Option<u32>,
    /// The offset of the next byte to pass on.
    next: i64,
    waiting: BTreeMap<i64, Piece>,
    weight: usize,
    closed: bool,
}

impl Stream {
    /// The offset of a sequence number, on whichever side of a wrap-around is nearer.
    fn offset(&self, sequence: u32) -> Option<i64> {
        let ahead = sequence.wrapping_sub(self.base?.wrapping_add(self.next as u32)) as i32;
        Some(self.next + i64::from(ahead))
    }

    fn first(&self) -> Option<(i64, &Piece)> {
        self.waiting.first_key_value().map(|(offset, piece)| (*offset, piece))
    }
}

#[derive(Default)]
pub(super) struct Connection {
    streams: [Stream; 2],
}

impl Connection {
    pub fn weight(&self) -> usize {
        self.streams.iter().map(|stream| stream.weight).sum()
    }

    pub fn is_closed(&self) -> bool {
        self.streams.iter().all(|stream| stream.closed)
    }

    /// When the longest-waiting of the next segments came.
    pub fn stalled_since(&self) -> Option<Stamp> {
        self.streams
            .iter()
            .filter_map(|stream| Some(stream.first()?.1.stamp))
            .min_by_key(|stamp| stamp.number)
    }

    /// Whether a segment belongs to a later connection between the same ports.
    pub fn is_replaced_by(&self, side: usize, segment: &Segment<'_>) -> bool {
        let stream = &self.streams[side];
        match stream.offset(segment.sequence) {
            None => segment.syn && self.is_closed(),
            Some(offset) if segment.syn => {
                offset != -1 || self.is_closed() && segment.acknowledged.is_none()
            }
            Some(offset) => !segment.data.is_empty() && (offset - stream.next).abs() > REACH,
        }
    }

    pub fn add(
        &mut self,
        side: usize,
        segment: &Segment<'_>,
        stamp: Stamp,
        listener: &mut Listener<'_>,
    ) {
        if segment.reset {
            return self.close(listener);
        }
        let stream = &mut self.streams[side];
        let sequence = segment.sequence.wrapping_add(u32::from(segment.syn));
        if stream.base.is_none() {
            stream.base = Some(sequence);
            if segment.syn {
                listener(side, Event::Opened);
            }
        }
        let Some(offset) = stream.offset(sequence) else { return };
        let length = segment.data.len();
        let is_news = stream.waiting.get(&offset).is_none_or(|known| known.data.len() < length);
        if !stream.closed && is_news && (length > 0 || segment.missing > 0 || segment.fin) {
            let Segment { missing, fin, acknowledged, .. } = *segment;
            let piece = Piece { data: segment.data.to_vec(), missing, fin, acknowledged, stamp };
            stream.weight += length + PIECE_OVERHEAD;
            if let Some(shorter) = stream.waiting.insert(offset, piece) {
                stream.weight -= shorter.data.len() + PIECE_OVERHEAD;
            }
        }
        while let Some(side) = (0..2).find(|side| self.is_ready(*side)) {
            self.pass_on(side, listener);
        }
        if self.weight() > WAITING_LIMIT {
            self.flush(listener);
        }
    }

    /// Stops waiting: passes on everything, with gaps for what never came.
    pub fn flush(&mut self, listener: &mut Listener<'_>) {
        loop {
            let side = match (self.streams[0].first(), self.streams[1].first()) {
                (None, None) => return,
                (Some(_), None) => 0,
                (None, Some(_)) => 1,
                (Some((own, first)), Some((other, second))) => {
                    match (
                        self.needs(0).is_some_and(|end| end > other),
                        self.needs(1).is_some_and(|end| end > own),
                    ) {
                        (true, false) => 1,
                        (false, true) => 0,
                        _ => usize::from(second.stamp.number < first.stamp.number),
                    }
                }
            };
            if let Some(end) = self.needs(side) {
                let other = &mut self.streams[1 - side];
                let end = other.first().map_or(end, |(offset, _)| offset.min(end));
                if end > other.next {
                    listener(1 - side, Event::Gap(end.abs_diff(other.next)));
                    other.next = end;
                }
            }
            self.pass_on(side, listener);
        }
    }

    pub fn close(&mut self, listener: &mut Listener<'_>) {
        self.flush(listener);
        for stream in &mut self.streams {
            stream.closed = true;
            // An emptied map keeps a node, which adds up over thousands of closed connections.
            stream.waiting = BTreeMap::new();
        }
    }

    /// The offset up to which the other direction must be passed on before this one's next segment, if it is not yet.
    fn needs(&self, side: usize) -> Option<i64> {
        let other = &self.streams[1 - side];
        let end = other.offset(self.streams[side].first()?.1.acknowledged?)?;
        (!other.closed && (1..REACH).contains(&(end - other.next))).then_some(end)
    }

    fn is_ready(&self, side: usize) -> bool {
        let stream = &self.streams[side];
        stream.first().is_some_and(|(offset, _)| offset <= stream.next)
            && self.needs(side).is_none()
    }

    fn pass_on(&mut self, side: usize, listener: &mut Listener<'_>) {
        let stream = &mut self.streams[side];
        let Some((offset, piece)) = stream.waiting.pop_first() else { return };
        stream.weight -= piece.data.len() + PIECE_OVERHEAD;
        if stream.closed {
            return;
        }
        if offset > stream.next {
            listener(side, Event::Gap(offset.abs_diff(stream.next)));
            stream.next = offset;
        }
        let seen = usize::try_from(stream.next - offset).unwrap_or(usize::MAX);
        if let Some(fresh) = piece.data.get(seen..).filter(|fresh| !fresh.is_empty()) {
            listener(side, Event::Data(fresh, piece.stamp));
            stream.next += fresh.len() as i64;
        }
        let end = offset + piece.data.len() as i64 + piece.missing as i64;
        if end > stream.next {
            listener(side, Event::Gap(end.abs_diff(stream.next)));
            stream.next = end;
        }
        if piece.fin {
            stream.closed = true;
            listener(side, Event::Closed);
        }
    }
}
