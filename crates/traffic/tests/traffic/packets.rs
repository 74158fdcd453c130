//! Builds packets and capture files.

use etherparse::PacketBuilder;

#[derive(Clone, Copy, PartialEq)]
pub enum Flag {
    Syn,
    Data,
    Fin,
}

/// One TCP connection to port 80, whose packets are raw IP.
pub struct Link {
    pub packets: Vec<Vec<u8>>,
    pub ipv6: bool,
    pub port: u16,
    /// The next sequence numbers of the client and the server.
    pub next: [u32; 2],
}

pub const CLIENT: usize = 0;
pub const SERVER: usize = 1;

impl Link {
    /// Its sequence numbers soon wrap around.
    pub fn new() -> Self {
        Self {
            packets: Vec::new(),
            ipv6: false,
            port: 50_000,
            next: [u32::MAX - 20, u32::MAX - 50],
        }
    }

    pub fn open(mut self) -> Self {
        self.segment(CLIENT, Flag::Syn, b"");
        self.segment(SERVER, Flag::Syn, b"");
        self
    }

    pub fn close(&mut self) {
        self.segment(SERVER, Flag::Fin, b"");
        self.segment(CLIENT, Flag::Fin, b"");
    }

    pub fn send(&mut self, side: usize, data: impl AsRef<[u8]>) -> &mut Self {
        self.segment(side, Flag::Data, data.as_ref());
        self
    }

    /// Sends what the capture misses.
    pub fn lose(&mut self, side: usize, data: &str) -> &mut Self {
        self.send(side, data).packets.pop();
        self
    }

    fn segment(&mut self, side: usize, flag: Flag, data: &[u8]) {
        let (from, to) = (side as u8 + 1, 2 - side as u8);
        let six = |last| u128::to_be_bytes(u128::from(last));
        let ip = if self.ipv6 {
            PacketBuilder::ipv6(six(from), six(to), 64)
        } else {
            PacketBuilder::ipv4([10, 0, 0, from], [10, 0, 0, to], 64)
        };
        let ports = [self.port, 80];
        let tcp = ip.tcp(ports[side], ports[1 - side], self.next[side], 1000);
        let tcp = match flag {
            Flag::Syn if side == CLIENT => tcp.syn(),
            Flag::Syn => tcp.syn().ack(self.next[1 - side]),
            Flag::Fin => tcp.fin().ack(self.next[1 - side]),
            Flag::Data => tcp.ack(self.next[1 - side]),
        };
        let mut packet = Vec::new();
        tcp.write(&mut packet, data).unwrap();
        self.packets.push(packet);
        self.next[side] =
            self.next[side].wrapping_add(data.len() as u32 + u32::from(flag != Flag::Data));
    }
}

/// How a capture is saved. Packet N comes at N milliseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Saved {
    pub ng: bool,
    pub big_endian: bool,
    pub nanoseconds: bool,
    /// The link type and the header before each IP packet; raw IP if none.
    pub link: Option<(u16, &'static [u8])>,
    pub snap_length: Option<usize>,
}

impl Saved {
    pub fn file(self, packets: &[Vec<u8>]) -> Vec<u8> {
        let (link, header) = self.link.unwrap_or((101, b""));
        let mut file = if self.ng {
            let section = [self.words(&[0x1a2b_3c4d]), self.halves([1, 0]), vec![0xff; 8]].concat();
            let resolution = vec![if self.nanoseconds { 9 } else { 6 }, 0, 0, 0, 0, 0, 0, 0];
            let interface =
                [self.halves([link, 0]), self.words(&[0]), self.halves([9, 1]), resolution]
                    .concat();
            [self.block(0x0a0d_0d0a, section), self.block(1, interface)].concat()
        } else {
            let magic = if self.nanoseconds { 0xa1b2_3c4d } else { 0xa1b2_c3d4 };
            [self.words(&[magic]), self.halves([2, 4]), self.words(&[0, 0, 65_535, link.into()])]
                .concat()
        };
        for (index, packet) in packets.iter().enumerate() {
            let mut frame = [header, packet].concat();
            let length = frame.len() as u32;
            frame.truncate(self.snap_length.unwrap_or(usize::MAX));
            let ticks = (index as u32 + 1) * if self.nanoseconds { 1_000_000 } else { 1000 };
            let record = [self.words(&[0, ticks, frame.len() as u32, length]), frame].concat();
            file.extend(if self.ng {
                self.block(6, [vec![0; 4], record].concat())
            } else {
                record
            });
        }
        file
    }

    fn block(self, kind: u32, mut body: Vec<u8>) -> Vec<u8> {
        body.resize(body.len().next_multiple_of(4), 0);
        let length = body.len() as u32 + 12;
        [self.words(&[kind, length]), body, self.words(&[length])].concat()
    }

    fn words(self, words: &[u32]) -> Vec<u8> {
        words
            .iter()
            .flat_map(|word| if self.big_endian { word.to_be_bytes() } else { word.to_le_bytes() })
            .collect()
    }

    fn halves(self, halves: [u16; 2]) -> Vec<u8> {
        halves
            .iter()
            .flat_map(|half| if self.big_endian { half.to_be_bytes() } else { half.to_le_bytes() })
            .collect()
    }
}
