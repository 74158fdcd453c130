//! pcap and pcapng files: packets to TCP segments (`packet`), to connections (`flows`), to ordered bytes
//! (`tcp`), to HTTP messages (`framing`), to exchanges (`http`).

mod flows;
mod framing;
mod http;
mod packet;
mod tcp;

use pcap_parser::traits::PcapReaderIterator;
use pcap_parser::{Block, LegacyPcapReader, PcapBlockOwned, PcapError, PcapNGReader};

use crate::Problem;
use crate::collect::Collector;
use crate::source::Input;
use flows::Flows;

const BUFFER: usize = 64 << 10;
/// The buffer grows up to this, the largest block that Wireshark reads.
const BLOCK_LIMIT: usize = 16 << 20;
const MOST_INTERFACES: usize = 4096;

/// Which packet something came in.
#[derive(Clone, Copy, Default)]
struct Stamp {
    number: u64,
    seconds: f64,
}

impl Stamp {
    fn place(self) -> String {
        format!("packet {}", self.number)
    }
}

struct Interface {
    link: i32,
    ticks_per_second: f64,
}

#[derive(Default)]
struct Capture {
    interfaces: Vec<Interface>,
    flows: Flows,
    last: Stamp,
}

pub(crate) fn read_classic(input: Input, out: &mut Collector<'_>) -> Result<(), Problem> {
    read(&mut LegacyPcapReader::new(BUFFER, input).map_err(|_| Problem::BrokenCapture)?, out);
    Ok(())
}

pub(crate) fn read_ng(input: Input, out: &mut Collector<'_>) -> Result<(), Problem> {
    read(&mut PcapNGReader::new(BUFFER, input).map_err(|_| Problem::BrokenCapture)?, out);
    Ok(())
}

fn read(reader: &mut dyn PcapReaderIterator, out: &mut Collector<'_>) {
    let mut capture = Capture::default();
    let mut room = BUFFER;
    let fault = loop {
        match reader.next() {
            Ok((length, block)) if length > 0 => {
                capture.block(&block, out);
                reader.consume(length);
            }
            Err(PcapError::Eof) => break None,
            Err(PcapError::Incomplete(_)) => {
                let before = reader.data().len();
                if reader.refill().is_err() || reader.data().len() == before {
                    break (before > 0).then_some("cut off");
                }
            }
            Err(PcapError::BufferTooSmall) if room < BLOCK_LIMIT => {
                room *= 2;
                reader.grow(room);
                // Growing is of use only while the file has more to give.
                if reader.refill().is_err() || reader.reader_exhausted() {
                    break Some("cut off");
                }
            }
            Err(PcapError::UnexpectedEof) => break Some("cut off"),
            _ => break Some("damaged and cannot be read on"),
        }
    };
    if let Some(fault) = fault {
        out.note(format!("The file is {fault} after {}.", capture.last.place()));
    }
    capture.flows.finish(out);
}

impl Capture {
    fn block(&mut self, block: &PcapBlockOwned<'_>, out: &mut Collector<'_>) {
        match block {
            PcapBlockOwned::LegacyHeader(header) => self.interfaces.push(Interface {
                // The upper bits describe the frame check sequence.
                link: header.network.0 & 0xffff,
                ticks_per_second: if header.is_nanosecond_precision() { 1e9 } else { 1e6 },
            }),
            PcapBlockOwned::Legacy(packet) => {
                let time = (packet.ts_sec, u64::from(packet.ts_usec));
                self.packet(0, Some(time), packet.data, packet.origlen, out);
            }
            PcapBlockOwned::NG(Block::SectionHeader(_)) => self.interfaces.clear(),
            PcapBlockOwned::NG(Block::InterfaceDescription(interface))
                if self.interfaces.len() < MOST_INTERFACES =>
            {
                let base: f64 = if interface.if_tsresol & 0x80 == 0 { 10.0 } else { 2.0 };
                let ticks_per_second = base.powi(i32::from(interface.if_tsresol & 0x7f));
                self.interfaces.push(Interface { link: interface.linktype.0, ticks_per_second });
            }
            PcapBlockOwned::NG(Block::EnhancedPacket(packet)) => {
                let time = (0, u64::from(packet.ts_high) << 32 | u64::from(packet.ts_low));
                let unpadded = packet.data.get(..packet.caplen as usize).unwrap_or(packet.data);
                self.packet(packet.if_id, Some(time), unpadded, packet.origlen, out);
            }
            PcapBlockOwned::NG(Block::SimplePacket(packet)) => {
                self.packet(0, None, packet.data, packet.origlen, out)
            }
            PcapBlockOwned::NG(_) => {}
        }
    }

    /// `time` is in seconds and ticks; `length` is that of the frame on the wire.
    fn packet(
        &mut self,
        interface: u32,
        time: Option<(u32, u64)>,
        frame: &[u8],
        length: u32,
        out: &mut Collector<'_>,
    ) {
        self.last.number += 1;
        let Some(interface) = self.interfaces.get(interface as usize) else { return };
        self.last.seconds = match time {
            Some((seconds, ticks)) => {
                f64::from(seconds) + ticks as f64 / interface.ticks_per_second
            }
            None => self.last.seconds + 1e-3,
        };
        let uncaptured = u64::from(length).saturating_sub(frame.len() as u64);
        match packet::segment(interface.link, frame, uncaptured) {
            Ok(Some(segment)) => {
                if segment.missing > 0 {
                    out.note("A short snap length cut packets off; capture whole packets with `tcpdump -s 0`.");
                }
                self.flows.add(&segment, self.last, out);
            }
            Ok(None) => {}
            Err(packet::UnknownLink) => out.note(format!(
                "Packets of link type {} cannot be read; capture on an Ethernet or loopback interface.",
                interface.link
            )),
        }
    }
}
