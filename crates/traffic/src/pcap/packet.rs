//! Finds the TCP segment in a frame.

use std::net::{IpAddr, SocketAddr};

use etherparse::{EtherType, LaxNetSlice, LaxSlicedPacket, TransportSlice};

pub(super) struct Segment<'a> {
    pub source: SocketAddr,
    pub destination: SocketAddr,
    pub sequence: u32,
    pub acknowledged: Option<u32>,
    pub syn: bool,
    pub fin: bool,
    pub reset: bool,
    pub data: &'a [u8],
    /// How many bytes after `data` the snap length cut off.
    pub missing: u64,
}

pub(super) struct UnknownLink;

/// None for a frame that is not TCP, is an IP fragment or is damaged. `link` is a number from tcpdump's
/// list of link-layer header types.
pub(super) fn segment(
    link: i32,
    frame: &[u8],
    uncaptured: u64,
) -> Result<Option<Segment<'_>>, UnknownLink> {
    let ip = |header: usize| LaxSlicedPacket::from_ip(frame.get(header..)?).ok();
    let typed = |at: usize, header: usize| {
        let ether_type = u16::from_be_bytes(*frame.get(at..)?.first_chunk()?);
        Some(LaxSlicedPacket::from_ether_type(EtherType(ether_type), frame.get(header..)?))
    };
    let packet = match link {
        // Ethernet.
        1 => typed(12, 14),
        // Linux cooked capture, versions 1 and 2.
        113 => typed(14, 16),
        276 => typed(0, 20),
        // BSD loopback, whose address family differs by system and byte order.
        0 | 108 => ip(4),
        // Raw IP.
        12 | 14 | 101 | 228 | 229 => ip(0),
        _ => return Err(UnknownLink),
    };
    Ok(packet.and_then(|packet| tcp(packet, uncaptured)))
}

fn tcp(packet: LaxSlicedPacket<'_>, uncaptured: u64) -> Option<Segment<'_>> {
    let (source, destination, incomplete): (IpAddr, IpAddr, bool) = match packet.net? {
        LaxNetSlice::Ipv4(ip) => (
            ip.header().source_addr().into(),
            ip.header().destination_addr().into(),
            ip.payload().incomplete,
        ),
        LaxNetSlice::Ipv6(ip) => (
            ip.header().source_addr().into(),
            ip.header().destination_addr().into(),
            ip.payload().incomplete,
        ),
        _ => return None,
    };
    let TransportSlice::Tcp(tcp) = packet.transport? else { return None };
    Some(Segment {
        source: SocketAddr::new(source, tcp.source_port()),
        destination: SocketAddr::new(destination, tcp.destination_port()),
        sequence: tcp.sequence_number(),
        acknowledged: tcp.ack().then(|| tcp.acknowledgment_number()),
        syn: tcp.syn(),
        fin: tcp.fin(),
        reset: tcp.rst(),
        data: tcp.payload(),
        missing: if incomplete { uncaptured.min(u64::from(u16::MAX)) } else { 0 },
    })
}
