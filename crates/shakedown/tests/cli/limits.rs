//! Targets and documents that try to exhaust a run. Each run ends by its count of requests, with a valid report.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use flate2::write::GzEncoder;
use serde_json::json;

use crate::stub::{Reply, Stub};
use crate::support::{Project, document, json_body, operation, parameter};

const JSON: &str = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: application/json\r\n";
const PAGE: &str = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: text/html\r\n\r\n";
const WAYS: [&str; 10] =
    ["endless", "drip", "headers", "bomb", "deep", "nested", "garbage", "chunks", "loop", "cut"];

fn misbehave(way: &str, stream: &mut TcpStream, bomb: &[u8]) -> std::io::Result<()> {
    static CUT: AtomicUsize = AtomicUsize::new(0);
    match way {
        "endless" => {
            write!(stream, "{JSON}\r\n[")?;
            (0..100_000).try_for_each(|_| stream.write_all(&b"0,".repeat(8192)))
        }
        "drip" => {
            write!(stream, "{JSON}Content-Length: 99999999999\r\n\r\n")?;
            (0..2000).try_for_each(|_| {
                std::thread::sleep(Duration::from_millis(10));
                stream.write_all(b" ")
            })
        }
        "headers" => write!(stream, "{JSON}{}\r\n", "X-A: b\r\n".repeat(100_000)),
        "bomb" => {
            stream.write_all(&[JSON.as_bytes(), b"Content-Encoding: gzip\r\n\r\n", bomb].concat())
        }
        "deep" => write!(stream, "{JSON}\r\n{}", "{\"a\":[".repeat(50_000)),
        "nested" => write!(stream, "{PAGE}{}", "<div><a href=/loop><b>".repeat(20_000)),
        "garbage" => stream.write_all(b"\0\xff\xfe\r\n\r\nHTTP/9.9 1000"),
        "chunks" => {
            write!(stream, "{JSON}Transfer-Encoding: chunked\r\n\r\nffffffffffffffffff\r\nx")
        }
        "loop" => {
            write!(stream, "HTTP/1.1 302 Found\r\nConnection: close\r\nLocation: /loop\r\n\r\n")
        }
        "cut" => {
            let whole = format!("{JSON}Content-Length: 9\r\n\r\n{{\"id\":12}}");
            stream.write_all(&whole.as_bytes()[..CUT.fetch_add(7, Ordering::SeqCst) % whole.len()])
        }
        _ => {
            write!(stream, "{PAGE}{}", WAYS.map(|way| format!("<a href=/{way}>{way}</a>")).concat())
        }
    }
}

fn hostile_server() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(&vec![b' '; 8 << 20]).unwrap();
    // A gzip stream may have many members: this one expands to 4 GB.
    let bomb: &'static [u8] = packer.finish().unwrap().repeat(512).leak();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            std::thread::spawn(move || {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
                let way = head.first().and_then(|line| line.split(['/', ' ', '?']).nth(2));
                way.map(|way| misbehave(way, &mut stream, bomb))
            });
        }
    });
    url
}

#[test]
fn no_answer_stops_a_scan() {
    let typed = json!({"get": {"responses": {"200": {"description": "", "content": {"application/json": {"schema": {"type": "object"}}}}}}});
    let project = Project::with_paths(
        WAYS.into_iter().map(|way| (format!("/{way}"), typed.clone())).collect(),
    );
    project.write("shakedown.toml", "timeout = \"500ms\"\nmax_body_size = \"512KiB\"\n");
    let ran = project.run(&[
        "scan",
        "api.json",
        "--url",
        &hostile_server(),
        "--seed",
        "1",
        "--max-requests",
        "300",
    ]);
    assert!(ran.code <= 1 && !ran.err.contains("panicked"), "{ran:?}");
    let report = project.report();
    assert_eq!(report["status"], "complete");
    assert!(report["operations"].as_array().unwrap().iter().all(|own| own["requests"] != 0));
}

#[test]
fn schemas_that_each_use_the_next_twice_are_fuzzed() {
    let next = |n: u32| json!({"$ref": format!("#/components/schemas/{n}")});
    let answer = json!({"responses": {"200": {"description": "", "content": {"application/json": {"schema": next(0)}}}}});
    let mut api = document(json!({"/a": {"get": answer}}));
    let levels = (0..60).map(|n| (n.to_string(), json!({"allOf": [next(n + 1), next(n + 1)]})));
    api["components"] = json!({"schemas": serde_json::Map::from_iter(levels)});
    api["components"]["schemas"]["60"] = json!({"type": "string"});
    let (project, server) = (Project::new(), Stub::start(|_| Reply::json(200, json!({}))));
    project.write("api.json", api.to_string());
    project.fuzz(&server.url, 30).exits(0);
    assert_eq!(project.succeeded().len(), 1);
}

#[test]
fn an_alias_bomb_is_refused_and_cycles_and_explosive_patterns_are_fuzzed() {
    let project = Project::new();
    let level = |n| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9));
    let levels = String::from_iter((1..30).map(level));
    project.write("bomb.yaml", format!("openapi: 3.0.3\npaths: {{}}\na0: &a0 [x]\n{levels}"));
    assert!(project.run(&["list", "operations", "bomb.yaml"]).exits(2).err.contains("bomb.yaml"));

    let own = json!({"$ref": "#/paths/~1tree/post/requestBody/content/application~1json/schema"});
    let tree = json!({"type": "object", "required": ["a", "b"], "allOf": [own], "properties": {"a": own, "b": {"type": "array", "minItems": 1_000_000_000, "items": own}}});
    let patterns = ["^(a+)+$", "^((((a{999}){999}){999}){999})$", "^(?=(.*a){30})(a|aa)*\\1b$"];
    let text = |pattern| parameter("query", pattern, json!({"type": "string", "pattern": pattern}));
    let project = Project::with_paths(json!({
        "/tree": {"post": operation(json!({"requestBody": json_body(tree)}))},
        "/text": {"get": operation(json!({"parameters": patterns.map(text)}))},
        "/ring": {"$ref": "#/paths/~1ring"},
    }));
    let server = Stub::start(|_| Reply::empty(400));
    project.fuzz(&server.url, 150).exits(0);
    assert!(
        ["/tree", "/text"].iter().all(|path| server.seen().iter().any(|own| own.path() == *path))
    );
}
