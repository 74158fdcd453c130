use std::io::ErrorKind;

use serde_json::json;
use shakedown_mock::{Authority, Mocks, miscounts};
use shakedown_model::stub::{Fault, Stub, Upstream};
use shakedown_model::{Param, Slot};
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;

use crate::support::*;

const GET: &str = "GET / HTTP/1.1\r\nHost: a\r\n\r\n";

async fn start(upstreams: &[Upstream]) -> Mocks {
    Mocks::start(upstreams, &Authority::generate().unwrap()).await.unwrap()
}

fn hosted(name: &str, host: &str) -> Upstream {
    Upstream { host: Some(host.into()), ..upstream(name) }
}

fn faulty(fault: Fault) -> [Stub; 1] {
    [Stub { fault: Some(fault), ..stub("api", "GET /", json!(7)) }]
}

#[tokio::test]
async fn stubs_answer_in_turn_and_are_counted() {
    let mocks = start(&[upstream("api"), upstream("other")]).await;
    let url = mocks.url("api").unwrap();
    let stubs = [
        stub("other", "GET /loans/{id}", json!(0)),
        Stub { calls: 2, ..stub("api", "GET /loans/{id}", json!(1)) },
        stub("api", "GET /loans/{id}", json!(2)),
    ];
    mocks.arm(&stubs).await;
    assert_eq!(curl(&[&format!("{url}/loans/[1-4]?x=1")]).await.out, "1122");
    let ran = curl(&["-i", "-d", r#"{"sum":5}"#, &format!("{url}/loans/1")]).await;
    assert_holds(&ran.out, &["404", "application/json", "GET /loans/{id} of api"]);

    let calls = mocks.calls();
    assert_eq!(
        Vec::from_iter(calls.iter().map(|call| call.stub)),
        [Some(1), Some(1), Some(2), Some(2), None]
    );
    assert_eq!(calls[4].request.get(&Slot::Json("/sum".into())), Some(json!(5)));
    assert_eq!(
        Vec::from_iter(miscounts(&stubs, &calls).iter().map(ToString::to_string)),
        [
            "GET /loans/{id} of other was never called, but expected once",
            "GET /loans/{id} of api was called twice, but expected once",
            "POST /loans/1 of api was called once, but has no stub",
        ]
    );
    mocks.arm(&stubs).await;
    assert_eq!(mocks.calls(), []);
    assert_eq!(curl(&[&format!("{url}/loans/9")]).await.out, "1");
}

#[tokio::test]
async fn a_recorded_reply_is_framed_anew() {
    let (mocks, url) = seven(false, &Authority::generate().unwrap()).await;
    let mut recorded = stub("api", "GET /", json!("busy"));
    recorded.reply.status = 503;
    let headers = [
        ("Content-Length", "99"),
        ("content-encoding", "gzip"),
        ("bad name", ""),
        ("X-Note", "a\r\nb"),
    ];
    recorded.reply.headers = headers.map(|(name, value)| Param::new(name, value)).into();
    mocks.arm(&[recorded]).await;
    let ran = curl(&["-i", "--compressed", &url]).await;
    assert_eq!(ran.code, 0);
    assert_holds(&ran.out, &["HTTP/1.1 503", "X-Note: a%0D%0Ab", "\r\n\r\n\"busy\""]);
}

#[tokio::test]
async fn a_refusing_upstream_closes_its_port_until_the_next_arm() {
    let (mocks, url) = seven(false, &Authority::generate().unwrap()).await;
    for _ in 0..3 {
        let mut open = send(&url, GET).await;
        read_until(&mut open, "\r\n\r\n7").await;
        mocks.arm(&faulty(Fault::Refused)).await;
        assert!(open.read_u8().await.is_err());
        assert_eq!(
            TcpStream::connect(address(&url)).await.unwrap_err().kind(),
            ErrorKind::ConnectionRefused
        );
        assert_eq!(miscounts(&faulty(Fault::Refused), &mocks.calls()), []);
        mocks.arm(&[stub("api", "GET /", json!(7))]).await;
        assert!(mocks.lost().await.is_empty());
    }
}

#[tokio::test]
async fn faults_look_like_the_real_thing() {
    let authority = Authority::generate().unwrap();
    for tls in [false, true] {
        let (mocks, url) = seven(tls, &authority).await;
        // curl's codes: 56 is a failure to receive, 1 an unknown protocol, 7 a failure to connect.
        for (fault, code, calls) in
            [(Fault::Reset, 56, 1), (Fault::Malformed, 1, 1), (Fault::Refused, 7, 0)]
        {
            mocks.arm(&faulty(fault)).await;
            let ran = curl_in(&mocks.environment(), &[&url]).await;
            assert_eq!((ran.code, mocks.calls().len()), (code, calls), "{fault:?}: {}", ran.errors);
        }
    }
    let (mocks, url) = seven(false, &authority).await;
    mocks.arm(&faulty(Fault::Reset)).await;
    assert_eq!(
        send(&url, GET).await.read_u8().await.unwrap_err().kind(),
        ErrorKind::ConnectionReset
    );
}

#[tokio::test]
async fn a_slow_stub_holds_up_only_its_own_call() {
    let (mocks, url) = seven(false, &Authority::generate().unwrap()).await;
    let (sender, mut called) = tokio::sync::mpsc::unbounded_channel();
    mocks.watch(move |call| sender.send(call.stub).unwrap());
    let slow = [u64::MAX, 20].map(|milliseconds| faulty(Fault::Slow { milliseconds }));
    mocks.arm(&slow.concat()).await;
    let mut waiting = send(&url, GET).await;
    assert_eq!(called.recv().await, Some(Some(0)));
    assert_eq!(curl(&[&url]).await.out, "7");

    drop(mocks);
    let mut answer = Vec::new();
    let _ = waiting.read_to_end(&mut answer).await;
    assert_eq!(answer, b"");
}

#[tokio::test]
async fn remote_hosts_are_mocked_through_a_proxy_that_forwards_nothing() {
    let mocks =
        start(&[hosted("api", "rates.test"), Upstream { env: Some("B".into()), ..upstream("b") }])
            .await;
    let environment = mocks.environment();
    assert!(environment.contains(&("B".into(), mocks.url("b").unwrap())));
    let proxy = &environment.iter().find(|(name, _)| name == "https_proxy").unwrap().1;
    // Naming the proxy keeps curl from looking the host up, whatever else goes wrong.
    let through = async |arguments: &[&str]| {
        curl_in(&environment, &[&["-x", proxy, "--noproxy", ""], arguments].concat()).await
    };
    mocks.arm(&[stub("rates.test:443", "GET /", json!(7))]).await;
    assert_eq!(through(&["https://rates.test/", "http://RATES.test/"]).await.out, "77");

    let (outsider, url) = listener().await;
    assert_holds(&through(&[&url]).await.out, &["no stub"]);
    assert_holds(&through(&["--proxytunnel", &url]).await.out, &["no stub"]);
    assert!(saw_no_connection(outsider));
    assert_eq!(mocks.calls()[3].upstream, address(&url).to_string());

    mocks.arm(&faulty(Fault::Refused)).await;
    assert_holds(&through(&["https://rates.test/"]).await.errors, &["502"]);
    assert_eq!(through(&["http://rates.test/"]).await.code, 56);
}

#[tokio::test]
async fn a_stub_finds_its_upstream() {
    let with_variable = |upstream| Upstream { env: Some("URL".into()), ..upstream };
    let mocks =
        start(&[hosted("a", "localhost:8081"), hosted("b", "https://b.test")].map(with_variable))
            .await;
    let name = |text| mocks.resolve(text).map(|upstream| upstream.name.as_str());
    let found =
        ["a", "127.0.0.1:8081", "B.test", "b.test:443", "b.test:80", "localhost:1"].map(name);
    assert_eq!(found, [Some("a"), Some("a"), Some("b"), Some("b"), None, None]);
    assert_eq!(mocks.environment().len(), 2);
    assert_eq!(start(&[upstream("only")]).await.resolve("x:1").unwrap().name, "only");
}

#[tokio::test]
async fn upstreams_that_cannot_be_served_are_explained() {
    let authority = Authority::generate().unwrap();
    let problem = async |upstreams: &[Upstream]| {
        Mocks::start(upstreams, &authority).await.err().unwrap().to_string()
    };
    let (_taken, url) = listener().await;
    let port = address(&url).port();
    for upstream in [
        Upstream { port: Some(port), ..upstream("api") },
        hosted("api", &format!("localhost:{port}")),
    ] {
        assert_holds(
            &problem(&[upstream]).await,
            &["\"api\"", &format!(":{port}, which is in use")],
        );
    }
    assert_holds(&problem(&[upstream("a"), upstream("a")]).await, &["two services"]);
    assert_holds(&problem(&[hosted("a", "a:b")]).await, &["is no address"]);
}
