use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::packets::{CLIENT, Link, SERVER, Saved};
use crate::{Import, gzip, import};

fn get(path: &str) -> String {
    format!("GET {path} HTTP/1.1\r\nHost: a\r\n\r\n")
}

fn ok(body: &str) -> String {
    format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

fn read(link: &Link) -> Import {
    import(Saved::default().file(&link.packets))
}

/// Every way in which HTTP/1 frames a message.
fn dialogue() -> Vec<(usize, Vec<u8>)> {
    let packed = gzip(b"packed");
    let head = format!(
        "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: {}\r\n\r\n",
        packed.len()
    );
    vec![
        (CLIENT, format!("HEAD /1 HTTP/1.1\r\nHost: a\r\n\r\n{}{}", get("/2"), get("/3")).into()),
        (SERVER, "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n".into()),
        (SERVER, [head.as_bytes(), &packed].concat()),
        (CLIENT, "POST /4 HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n".into()),
        (SERVER, "HTTP/1.1 100 Continue\r\n\r\n".into()),
        (CLIENT, "2;x=y\r\n[1\r\n1\r\n]\r\n0\r\nTrailer: 1\r\n\r\n".into()),
        (SERVER, "HTTP/1.1 201 \r\nTransfer-Encoding: chunked\r\n\r\nA\r\n0123456789\r\n0\r\n\r\n".into()),
        (CLIENT, "PROPFIND http://b:81/5 HTTP/1.0\r\n\r\n".into()),
        (SERVER, "HTTP/1.0 200 OK\r\n\r\nto the end".into()),
    ]
}

const DIALOGUE: [&str; 5] = [
    "HEAD http://a/1 -> 200",
    "GET http://a/2 -> 204",
    "GET http://a/3 -> 200 packed",
    "POST http://a/4 [1] -> 201 0123456789",
    "PROPFIND http://b:81/5 -> 200 to the end",
];

pub fn sample(ipv6: bool) -> Vec<Vec<u8>> {
    let mut link = Link { ipv6, ..Link::new() }.open();
    for (side, data) in dialogue() {
        link.send(side, data);
    }
    link.close();
    link.packets
}

#[test]
fn every_container_and_link_type_reads_alike() {
    let links: [(bool, u16, &[u8]); 7] = [
        (false, 1, b"AAAAAABBBBBB\x08\x00"),
        (true, 1, b"AAAAAABBBBBB\x81\x00\x00\x07\x86\xdd"),
        (false, 113, b"\0\0\x03\x04\0\x06AAAAAA\0\0\x08\x00"),
        (true, 276, b"\x86\xdd\0\0\0\0\0\x01\x03\x04\0\x06AAAAAA\0\0"),
        (true, 0, b"\x1e\0\0\0"),
        (false, 108, b"\0\0\0\x02"),
        (true, 101, b""),
    ];
    for (ipv6, link, header) in links {
        for bits in 0..8 {
            let saved = Saved {
                ng: bits & 1 > 0,
                big_endian: bits & 2 > 0,
                nanoseconds: bits & 4 > 0,
                link: Some((link, header)),
                snap_length: None,
            };
            let found = import(saved.file(&sample(ipv6)));
            assert_eq!(found.lines(), DIALOGUE, "{saved:?}");
            assert_eq!((found.skipped().len(), found.summary.notes.len()), (0, 0), "{saved:?}");
            let post = &found.recorded[3];
            assert_eq!(
                (post.place.as_str(), post.started, post.ended),
                ("packet 6", 0.006, 0.009),
                "{saved:?}"
            );
            assert_eq!(post.client, if ipv6 { "::1" } else { "10.0.0.1" });
        }
    }
}

#[test]
fn segments_may_be_split_repeated_overlapped_and_shuffled() {
    for seed in 0..50 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut link = Link::new().open();
        for (side, data) in dialogue() {
            let mut sent = 0;
            while sent < data.len() {
                let overlap = random.random_range(0..=sent.min(5));
                let end = data.len().min(sent + random.random_range(1..30));
                link.next[side] = link.next[side].wrapping_sub(overlap as u32);
                link.send(side, &data[sent - overlap..end]);
                sent = end;
            }
        }
        link.close();
        link.packets.extend_from_within(2..20);
        link.packets[2..].shuffle(&mut random);
        let found = read(&link);
        let mut lines = found.lines();
        lines.sort_by_key(|line| DIALOGUE.iter().position(|own| own == line));
        assert_eq!(
            (lines, found.skipped()),
            (DIALOGUE.map(String::from).to_vec(), vec![]),
            "seed {seed}"
        );
    }
}

#[test]
fn a_port_may_be_used_again() {
    let mut link = Link::new();
    for (index, start) in [5000, 5000, 100, 900_000].into_iter().enumerate() {
        link = Link { next: [start, start + 7], ..link }.open();
        link.send(CLIENT, get("/")).send(SERVER, ok(&index.to_string()));
        if index < 2 {
            link.close();
        }
    }
    assert_eq!(
        read(&link).lines(),
        [0, 1, 2, 3].map(|index| format!("GET http://a/ -> 200 {index}"))
    );
}

#[test]
fn a_capture_may_start_in_the_middle() {
    let mut link = Link::new();
    link.send(CLIENT, "end of a body")
        .send(SERVER, ok("0"))
        .send(CLIENT, "GET /1 HTTP/1.0\r\n\r\n")
        .send(SERVER, ok("1"));
    let found = read(&link);
    assert_eq!(found.lines(), ["GET http://10.0.0.2/1 -> 200 1"]);
    assert_eq!(found.skipped(), [("answer whose request was not recorded", 1)]);
}

#[test]
fn a_gap_never_gives_an_answer_to_the_wrong_request() {
    let mut link = Link::new().open();
    link.send(CLIENT, get("/1")).lose(SERVER, &ok("1"));
    link.lose(CLIENT, &get("/2")).send(SERVER, ok("2"));
    link.send(CLIENT, get("/3"))
        .send(SERVER, "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\na")
        .lose(SERVER, "b")
        .send(SERVER, "c");
    link.send(CLIENT, "PUT /4 HTTP/1.1\r\nContent-Length: 2\r\n\r\na")
        .lose(CLIENT, "b")
        .send(SERVER, ok("4"));
    link.send(CLIENT, get("/5")).send(SERVER, ok("5"));
    let found = read(&link);
    assert_eq!(
        found.lines(),
        ["GET http://a/1 -> none", "GET http://a/3 -> 200 a…", "GET http://a/5 -> 200 5"]
    );
    assert_eq!(
        found.skipped(),
        [("answer whose request was not recorded", 1), ("request that was not captured whole", 1)]
    );
}

#[test]
fn a_refused_body_does_not_swallow_the_next_request() {
    let mut link = Link::new().open();
    link.send(CLIENT, "PUT /1 HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 99\r\n\r\n");
    link.send(SERVER, "HTTP/1.1 401 No\r\nContent-Length: 0\r\n\r\n")
        .send(CLIENT, get("/2"))
        .send(SERVER, ok("2"));
    let found = read(&link);
    assert_eq!(
        (found.lines(), found.summary.skipped_count()),
        (vec!["GET http://a/2 -> 200 2".to_owned()], 1)
    );
}

#[test]
fn a_short_snap_length_is_named() {
    let mut link = Link::new().open();
    link.send(CLIENT, get(&"/long".repeat(20)))
        .send(SERVER, ok("1"))
        .send(CLIENT, get("/2"))
        .send(SERVER, ok(&"x".repeat(50)));
    let found = import(Saved { snap_length: Some(82), ..Saved::default() }.file(&link.packets));
    assert_eq!(found.lines(), ["GET http://a/2 -> 200 xxx…"]);
    assert_eq!(found.skipped(), [("request that was not captured whole", 1)]);
    found.assert_note("tcpdump -s 0");
}

#[test]
fn other_protocols_are_counted_once_a_connection() {
    let mut link = Link::new();
    let starts: [(&[u8], &str); 5] = [
        (b"\x16\x03\x01\x02\x00", "x"),
        (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "x"),
        (b"*1\r\n$4\r\nPING\r\n", "+PONG\r\n"),
        (b"CONNECT a:443 HTTP/1.1\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\n"),
        (b"GET / HTTP/1.1\r\nUpgrade: websocket\r\n\r\n", "HTTP/1.1 101 OK\r\n\r\n"),
    ];
    for (first, answer) in starts {
        link = Link { port: link.port + 1, ..link }.open();
        link.send(CLIENT, first).send(SERVER, answer).send(CLIENT, first).close();
    }
    let found = read(&link);
    let reasons = [
        "TLS connection",
        "HTTP/2 connection",
        "connection without HTTP",
        "CONNECT tunnel",
        "WebSocket or other protocol upgrade",
    ];
    assert_eq!(
        (found.summary.exchanges, found.skipped()),
        (0, reasons.map(|reason| (reason, 1)).to_vec())
    );
    found.assert_note("shakedown record");
}

#[test]
fn more_connections_than_the_table_holds_are_all_counted() {
    let mut link = Link::new();
    for port in 1000..18_000 {
        link.port = port;
        link.send(CLIENT, get("/"));
    }
    let found = read(&link);
    assert_eq!(found.summary.exchanges, 17_000);
    found.assert_note("Too many connections");
}

#[test]
fn a_cut_off_capture_says_where_it_ends() {
    for ng in [false, true] {
        let file = Saved { ng, ..Saved::default() }.file(&sample(false)[..9]);
        let found = import(&file[..file.len() - 10]);
        assert_eq!(found.lines()[..3], DIALOGUE[..3]);
        assert_eq!(found.lines()[3], "POST http://a/4 [1] -> none");
        assert_eq!(found.summary.notes, ["The file is cut off after packet 8."]);
    }
}

#[test]
fn a_frame_may_be_larger_than_the_read_buffer() {
    let mut packets = sample(false);
    packets.insert(3, vec![0; 300_000]);
    for ng in [false, true] {
        assert_eq!(import(Saved { ng, ..Saved::default() }.file(&packets)).lines(), DIALOGUE);
    }
}
