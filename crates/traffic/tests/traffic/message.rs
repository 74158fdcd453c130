use serde_json::json;
use shakedown_model::request::PartData;
use shakedown_model::{Content, Param, wire};
use shakedown_traffic::message::{self, BODY_LIMIT};

use crate::gzip;

fn headers(pairs: &[(&str, &str)]) -> Vec<(String, String)> {
    pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
}

#[test]
fn targets_render_back_to_what_they_meant() {
    for (target, rendered) in [
        ("/a/{id}/../%2e+b", "/a/%7Bid%7D/../%2e+b"),
        ("/?q=a+b%2Bc&flag&empty=&=x&a+b", "/?q=a%20b%2Bc&flag&empty=&=x&a+b"),
        ("/?v=%E9+%FF&%FF=1&w[a]=1&w[a]=2#top", "/?v=%E9+%FF&%FF=1&w%5Ba%5D=1&w%5Ba%5D=2"),
        ("?é=ü", "/?%C3%A9=%C3%BC"),
    ] {
        assert_eq!(wire::target(&message::request("GET", target, &[], &[])), rendered);
    }
}

#[test]
fn headers_are_sorted_into_their_parts() {
    let sent = headers(&[
        (":path", "/"),
        ("Host", "a"),
        ("Cookie", "a=1; b=\"x=y\""),
        ("cookie", "c=3"),
        ("Authorization", "Bearer t"),
        ("Content-Type", "application/json"),
        ("Content-Encoding", "gzip"),
    ]);
    let request = message::request("POST", "/", &sent, &gzip(b"[1]"));
    assert_eq!(request.headers, [Param::new("Authorization", "Bearer t")]);
    assert_eq!(wire::cookies(&request.cookies), "a=1; b=x=y; c=3");
    assert_eq!(request.body.unwrap().content, Content::Json(json!([1])));
}

#[test]
fn bodies_are_parsed_only_where_nothing_is_lost() {
    let content = |media_type, bytes: &[u8]| message::body(media_type, bytes).unwrap().content;
    let form = "application/x-www-form-urlencoded";
    assert_eq!(content(form, b"a=1+2"), Content::Form(vec![Param::new("a", "1 2")]));
    assert_eq!(content(form, b"{\"a\":1}"), Content::Json(json!({"a": 1})));
    assert_eq!(content("application/json", b"{\"a\":"), Content::Text("{\"a\":".into()));
    let huge = "[123456789012345678901234]";
    assert_eq!(content("application/json", huge.as_bytes()), Content::Text(huge.into()));
    assert_eq!(content("text/plain", b"\xe9"), Content::Binary(vec![0xe9]));
    assert_eq!(message::body("text/plain", b""), None);
}

#[test]
fn a_multipart_body_survives_a_round_trip() {
    let bytes = b"--b\r\nContent-Disposition: form-data; name=\"a;b\"\r\n\r\nx\r\n\r\n--b\r\n\
        Content-Disposition: form-data; filename=\"f.bin\"; name=f\r\nContent-Type: a/b\r\n\r\n\xff\r\n--b--\r\n";
    let body = message::body("multipart/form-data; boundary=\"b\"", bytes).unwrap();
    let Content::Multipart(parts) = &body.content else { panic!("{body:?}") };
    let found: Vec<_> = parts
        .iter()
        .map(|part| (part.name.as_str(), part.filename.as_deref(), &part.data))
        .collect();
    assert_eq!(
        found,
        [
            ("a;b", None, &PartData::Text("x\r\n".into())),
            ("f", Some("f.bin"), &PartData::Binary(vec![0xff]))
        ]
    );
    let (media_type, again) = wire::body(&body);
    assert_eq!(message::body(&media_type, &again), Some(body.clone()));
}

#[test]
fn codings_are_undone_up_to_the_limit() {
    let answer = |coding, body: &[u8]| {
        message::response(200, headers(&[("Content-Encoding", coding)]), body.to_vec())
    };
    let stored_deflate = b"\x01\x02\x00\xfd\xffhi";
    let zlib = [b"\x78\x01", &stored_deflate[..], b"\x01\x3b\x00\xd2"].concat();
    for response in [
        answer("gzip", &gzip(b"hi")),
        answer("deflate", stored_deflate),
        answer("deflate", &zlib),
        answer("br", b"\x8b\x00\x80hi\x03"),
    ] {
        assert_eq!(
            (response.text().as_ref(), response.truncated, response.headers.len()),
            ("hi", false, 0)
        );
    }
    assert_eq!(answer("zstd", b"hi").header("content-encoding"), Some("zstd"));
    let bomb = answer("gzip", &gzip(&vec![0; 1 << 20]).repeat(20));
    assert_eq!((bomb.body.len(), bomb.truncated), (BODY_LIMIT, true));
}
