//! The table of a capture's connections, kept within a bounded size.

use std::net::SocketAddr;

use indexmap::IndexMap;

use super::Stamp;
use super::http::Conversation;
use super::packet::Segment;
use super::tcp::Connection;
use crate::collect::Collector;

const MOST_FLOWS: usize = 16_384;
const WEIGHT_LIMIT: usize = 64 << 20;
/// A segment that has waited for this many packets and this many seconds will not see its gap filled.
const PATIENCE: (u64, f64) = (4096, 3.0);

/// Stays after it has closed, so that late retransmissions are not taken for new messages.
struct Flow {
    connection: Connection,
    conversation: Conversation,
    last_packet: u64,
}

impl Flow {
    fn new(ends: [SocketAddr; 2]) -> Self {
        Self {
            connection: Connection::default(),
            conversation: Conversation::new(ends),
            last_packet: 0,
        }
    }

    fn weight(&self) -> usize {
        self.connection.weight() + self.conversation.weight()
    }

    fn finish(&mut self, out: &mut Collector<'_>) {
        self.connection.close(&mut |side, event| self.conversation.on(side, event, out));
        self.conversation.finish(out);
    }
}

#[derive(Default)]
pub(super) struct Flows {
    /// By their two ends, the lesser first.
    table: IndexMap<[SocketAddr; 2], Flow>,
    weight: usize,
    last_sweep: u64,
}

impl Flows {
    pub fn add(&mut self, segment: &Segment<'_>, stamp: Stamp, out: &mut Collector<'_>) {
        let side = usize::from(segment.source > segment.destination);
        let ends =
            [segment.source.min(segment.destination), segment.source.max(segment.destination)];
        let starts = segment.syn || !segment.data.is_empty() || segment.missing > 0;
        if !starts && !self.table.contains_key(&ends) {
            return;
        }
        let flow = self.table.entry(ends).or_insert_with(|| Flow::new(ends));
        self.weight -= flow.weight();
        if flow.connection.is_replaced_by(side, segment) {
            flow.finish(out);
            *flow = Flow::new(ends);
        }
        flow.last_packet = stamp.number;
        flow.connection
            .add(side, segment, stamp, &mut |side, event| flow.conversation.on(side, event, out));
        if flow.connection.is_closed() {
            flow.finish(out);
        }
        self.weight += flow.weight();
        if stamp.number - self.last_sweep >= PATIENCE.0 {
            self.stop_waiting(stamp, out);
        }
        if self.table.len() > MOST_FLOWS || self.weight > WEIGHT_LIMIT {
            self.evict(out);
        }
    }

    pub fn finish(mut self, out: &mut Collector<'_>) {
        self.table.values_mut().for_each(|flow| flow.finish(out));
    }

    fn stop_waiting(&mut self, now: Stamp, out: &mut Collector<'_>) {
        self.last_sweep = now.number;
        let overdue = |since: Stamp| {
            now.number - since.number >= PATIENCE.0 && now.seconds - since.seconds >= PATIENCE.1
        };
        for flow in self
            .table
            .values_mut()
            .filter(|flow| flow.connection.stalled_since().is_some_and(overdue))
        {
            self.weight -= flow.weight();
            flow.connection.flush(&mut |side, event| flow.conversation.on(side, event, out));
            self.weight += flow.weight();
        }
    }

    /// Brings the table down to three quarters of its limits: closed flows go first, then the longest idle.
    fn evict(&mut self, out: &mut Collector<'_>) {
        self.table.sort_by_cached_key(|_, flow| (!flow.connection.is_closed(), flow.last_packet));
        let mut surplus = self.table.len().saturating_sub(MOST_FLOWS / 4 * 3);
        self.table.retain(|_, flow| {
            let weight = flow.weight();
            if surplus == 0 && (weight == 0 || self.weight <= WEIGHT_LIMIT / 4 * 3) {
                return true;
            }
            if weight > 0 {
                out.note(
                    "Too many connections were open at once, so the longest idle were ended early.",
                );
            }
            surplus = surplus.saturating_sub(1);
            self.weight -= weight;
            flow.finish(out);
            false
        });
    }
}
