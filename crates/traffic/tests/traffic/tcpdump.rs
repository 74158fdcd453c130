use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::try_import;

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn carry(from: &mut TcpStream, to: &mut TcpStream, text: &str) {
    for piece in text.as_bytes().chunks(20_000) {
        from.write_all(piece).unwrap();
        to.read_exact(&mut vec![0; piece.len()]).unwrap();
    }
}

#[test]
#[ignore = "needs tcpdump and the right to capture"]
fn a_real_loopback_capture_is_read() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let capture = tempfile::NamedTempFile::new().unwrap();
    let mut tcpdump = Running(
        Command::new("tcpdump")
            .args([
                "-i",
                if cfg!(target_os = "linux") { "lo" } else { "lo0" },
                "-p",
                "-U",
                "-w",
                "-",
            ])
            .arg(format!("tcp port {}", address.port()))
            .stdout(capture.reopen().unwrap())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let mut messages = BufReader::new(tcpdump.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(messages.any(|line| line.contains("listening on")), "tcpdump could not capture");

    let mut client = TcpStream::connect(address).unwrap();
    let mut server = listener.accept().unwrap().0;
    let long = "x".repeat(100_000);
    carry(&mut client, &mut server, "POST /notes HTTP/1.1\r\nContent-Length: 7\r\n\r\n{\"a\":1}");
    carry(
        &mut server,
        &mut client,
        "HTTP/1.1 201 Created\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n7\r\n0\r\n\r\n",
    );
    carry(&mut client, &mut server, "GET /notes/7 HTTP/1.1\r\n\r\n");
    carry(&mut server, &mut client, &format!("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{long}"));
    drop((server, client));

    let expected = [
        format!("POST http://{address}/notes {{\"a\":1}} -> 201 7"),
        format!("GET http://{address}/notes/7 -> 200 {long}"),
    ];
    // The kernel hands packets to tcpdump in batches.
    let arrived = (0..300).any(|_| {
        std::thread::sleep(Duration::from_millis(100));
        try_import(std::fs::read(capture.path()).unwrap())
            .is_ok_and(|found| found.lines() == expected)
    });
    assert!(arrived, "the capture never held both exchanges");
}
