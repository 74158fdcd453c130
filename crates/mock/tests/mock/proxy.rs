use std::sync::{Arc, mpsc};

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::json;
use shakedown_mock::Authority;
use shakedown_mock::proxy::{Proxy, Route, Settings};
use shakedown_model::recording::Recorded;
use shakedown_model::{Param, Slot};
use shakedown_traffic::message::BODY_LIMIT;
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpStream};

use crate::support::*;

struct Recording {
    proxy: Proxy,
    /// That of the first route, else that of the forward proxy.
    url: String,
    exchanges: mpsc::Receiver<Recorded>,
}

fn route(target: &str) -> Route {
    Route { name: target.into(), listen: 0, target: target.into(), tls: false }
}

fn settings(routes: Vec<Route>, authority: &Authority) -> Settings {
    let mut roots = rustls::RootCertStore::empty();
    roots
        .add(CertificateDer::from_pem_slice(authority.certificate_pem().as_bytes()).unwrap())
        .unwrap();
    #[allow(deprecated, reason = "loopback needs no post-quantum key exchange")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = rustls::ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth();
    Settings { routes, forward: Some(0), allows: Arc::new(|_| false), tls: Arc::new(tls) }
}

async fn record(settings: Settings, authority: &Authority) -> Recording {
    let (sender, exchanges) = mpsc::channel();
    let proxy = Proxy::start(settings, authority, move |recorded| drop(sender.send(recorded)))
        .await
        .unwrap();
    let url =
        proxy.route_urls().first().map(|(_, url)| url.clone()).or(proxy.forward_url()).unwrap();
    Recording { proxy, url, exchanges }
}

async fn reverse(targets: &[&str]) -> Recording {
    let authority = Authority::generate().unwrap();
    record(settings(targets.iter().map(|target| route(target)).collect(), &authority), &authority)
        .await
}

fn head(line: &str, url: &str, more: &str) -> String {
    format!("{line} HTTP/1.1\r\nHost: {}\r\n{more}\r\n", address(url))
}

/// The next connection to an app, and the head of its request.
async fn take(app: &TcpListener) -> (TcpStream, String) {
    let (mut stream, _) = app.accept().await.unwrap();
    let head = read_head(&mut stream).await;
    (stream, head)
}

#[tokio::test]
async fn a_local_app_sees_the_proxy_and_the_recording_names_the_app() {
    let (app, target) = listener().await;
    let Recording { proxy: _proxy, url, exchanges } = reverse(&[&target]).await;
    let more = format!(
        "Origin: {url}\r\nReferer: {url}/form\r\nConnection: X-Hop, Upgrade\r\nX-Hop: 1\r\nUpgrade: h2c\r\n\
         x-odD: 1\r\nAccept-Encoding: gzip, zstd\r\nContent-Length: 7\r\n"
    );
    let mut client = send(&url, &(head("POST /a/../b?x=%2F", &url, &more) + r#"{"n":1}"#)).await;
    let (mut server, seen) = take(&app).await;
    let host = format!("Host: {}\r\n", address(&url));
    assert_holds(
        &seen,
        &["POST /a/../b?x=%2F ", &host, &format!("Origin: {url}\r\n"), "x-odD: 1", ": gzip\r\n"],
    );
    assert!(!seen.contains("Hop") && !seen.contains("h2c"), "{seen}");
    read_until(&mut server, r#"{"n":1}"#).await;
    write(
        &mut server,
        &format!("HTTP/1.0 302 Found\r\nLocation: {target}/next\r\n\r\n<a href={url}/x>"),
    )
    .await;
    drop(server);
    let answer = read_until(&mut client, "\r\n0\r\n\r\n").await;
    assert_holds(&answer, &[&format!("Location: {url}/next"), &format!("<a href={url}/x>")]);

    let Recorded { origin, request, response, .. } = exchanges.try_recv().unwrap();
    let response = response.unwrap();
    assert_eq!(origin, target);
    assert_eq!(request.get(&Slot::Json("/n".into())), Some(json!(1)));
    assert_eq!(request.get(&Slot::Header("referer".into())), Some(json!(format!("{target}/form"))));
    assert_eq!(response.header("location"), Some(&*format!("{target}/next")));
    assert_eq!((&*response.text(), response.truncated), (&*format!("<a href={target}/x>"), false));
}

#[tokio::test]
async fn a_target_of_another_scheme_is_told_its_own_origin() {
    let authority = Authority::generate().unwrap();
    let (mocks, target) = seven(true, &authority).await;
    let mut login = stub("api", "GET /", json!(7));
    let headers =
        [("Set-Cookie", "s=1; Domain=app.test; Secure"), ("Access-Control-Allow-Origin", &target)];
    login.reply.headers = headers.map(|(name, value)| Param::new(name, value)).into();
    mocks.arm(&[login]).await;
    let recording = record(settings(vec![route(&target)], &authority), &authority).await;
    let url = &recording.url;
    let ran = curl(&["-i", "-H", &format!("Origin: {url}"), url]).await;
    assert_holds(&ran.out, &["Set-Cookie: s=1\r\n", &format!("Allow-Origin: {url}\r\n")]);
    assert_eq!(mocks.calls()[0].request.get(&Slot::Header("origin".into())), Some(json!(target)));

    let (app, target) = listener().await;
    let secure =
        record(settings(vec![Route { tls: true, ..route(&target) }], &authority), &authority).await;
    let serve = async {
        let (mut server, seen) = take(&app).await;
        write(&mut server, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi").await;
        seen
    };
    let trusted = pem_file(&authority);
    let arguments = ["--cacert", trusted.path().to_str().unwrap(), "-e", &secure.url, &secure.url];
    let (seen, ran) = tokio::join!(serve, curl(&arguments));
    assert_eq!(ran.out, "hi");
    assert_holds(
        &seen,
        &[&format!("Host: {}\r\n", address(&target)), &format!("Referer: {target}")],
    );
}

#[tokio::test]
async fn a_nested_call_is_recorded_within_its_caller() {
    let (app, outer) = listener().await;
    let (_mocks, inner) = seven(false, &Authority::generate().unwrap()).await;
    let Recording { proxy, url, exchanges } = reverse(&[&outer, &inner]).await;
    let mut client = send(&url, &head("GET /", &url, "")).await;
    let (mut server, _) = take(&app).await;
    let inner_url = &proxy.route_urls()[1].1;
    let mut call = send(inner_url, &head("GET /", inner_url, "")).await;
    read_until(&mut call, "\r\n\r\n7").await;
    let nested = exchanges.try_recv().unwrap();
    write(&mut server, "HTTP/1.1 204 No Content\r\n\r\n").await;
    read_head(&mut client).await;
    let caller = exchanges.try_recv().unwrap();
    assert_eq!([caller.origin, nested.origin], [outer, inner]);
    assert!(
        [1.7e9, caller.started, nested.started, nested.ended, caller.ended]
            .is_sorted_by(|a, b| a < b)
    );
}

#[tokio::test]
async fn events_stream_through_and_are_kept_when_the_proxy_finishes() {
    let (app, target) = listener().await;
    let Recording { proxy, url, exchanges } = reverse(&[&target]).await;
    let mut client = send(&url, &head("GET /events", &url, "")).await;
    let (mut server, _) = take(&app).await;
    write(&mut server, "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n").await;
    for event in ["data: 1\n\n", "data: 2\n\n"] {
        write(&mut server, event).await;
        read_until(&mut client, event).await;
    }
    proxy.finish().await;
    let response = exchanges.try_recv().unwrap().response.unwrap();
    assert_eq!((&*response.text(), response.truncated), ("data: 1\n\ndata: 2\n\n", true));
}

#[tokio::test]
async fn a_websocket_passes() {
    let (app, target) = listener().await;
    let Recording { proxy: _proxy, url, exchanges } = reverse(&[&target]).await;
    let upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\n";
    let mut client = send(&url, &head("GET /socket", &url, upgrade)).await;
    let (mut server, seen) = take(&app).await;
    write(&mut server, &format!("HTTP/1.1 101 Switching Protocols\r\n{upgrade}\r\nhello")).await;
    for head in [seen, read_until(&mut client, "hello").await] {
        assert_holds(&head, &["Connection: Upgrade", "Upgrade: websocket"]);
    }
    write(&mut client, "ping").await;
    read_until(&mut server, "ping").await;
    assert_eq!(exchanges.try_recv().unwrap().response.unwrap().status, 101);
}

#[tokio::test]
async fn a_large_body_passes_whole_and_is_recorded_in_part() {
    let (app, target) = listener().await;
    let Recording { proxy: _proxy, url, exchanges } = reverse(&[&target]).await;
    let size = BODY_LIMIT + 1000;
    let mut client = send(&url, &head("GET /", &url, "Connection: close\r\n")).await;
    let (mut server, _) = take(&app).await;
    let answer = format!("HTTP/1.1 200 OK\r\nContent-Length: {size}\r\n\r\n{}", "x".repeat(size));
    let (_, received) = tokio::join!(write(&mut server, &answer), async {
        read_head(&mut client).await;
        client.read_to_end(&mut Vec::new()).await.unwrap()
    });
    let response = exchanges.try_recv().unwrap().response.unwrap();
    assert_eq!((received, response.body.len(), response.truncated), (size, BODY_LIMIT, true));
}

#[tokio::test]
async fn a_target_that_gives_no_answer_is_explained() {
    let (mocks, target) = seven(true, &Authority::generate().unwrap()).await;
    let Recording { proxy: _proxy, url, exchanges } = reverse(&[&target]).await;
    assert_holds(&curl(&["-i", &url]).await.out, &["502", &target, "TLS handshake", "certificate"]);
    let mut refusing = stub("api", "GET /", json!(7));
    refusing.fault = Some(shakedown_model::stub::Fault::Refused);
    mocks.arm(&[refusing]).await;
    assert_holds(&curl(&["-i", "-d", "a=1", &url]).await.out, &["502", "takes no connection"]);
    let last = exchanges.try_iter().nth(1).unwrap();
    assert_eq!(last.request.get(&Slot::Field("a".into())), Some(json!("1")));
    assert!(last.response.is_none());
}

#[tokio::test]
async fn the_forward_proxy_records_what_is_allowed_and_connects_to_nothing_else() {
    let authority = Authority::generate().unwrap();
    let ((_plain, http), (_secure, https)) =
        (seven(false, &authority).await, seven(true, &authority).await);
    let allowed = [http.clone(), https.clone()];
    let allows = Arc::new(move |origin: &str| allowed.iter().any(|own| own == origin));
    let Recording { proxy, url, exchanges } =
        record(Settings { allows, ..settings(Vec::new(), &authority) }, &authority).await;
    let (named, trusted) = (proxy.forward_url_for("loan desk").unwrap(), pem_file(&authority));
    let through = async |arguments: &[&str]| {
        curl(&[&["-x", &named, "--cacert", trusted.path().to_str().unwrap()], arguments].concat())
            .await
    };
    for (mode, target) in
        [("--no-proxytunnel", &http), ("--proxytunnel", &http), ("--proxytunnel", &https)]
    {
        assert_eq!(through(&[mode, target, target]).await.out, "77");
        let recorded: Vec<_> = exchanges.try_iter().map(|one| (one.client, one.origin)).collect();
        assert_eq!(recorded, vec![("loan desk".to_owned(), target.clone()); 2]);
    }

    let (outsider, outside) = listener().await;
    let secure_outside = outside.replace("http:", "https:");
    assert_holds(&through(&["-i", &outside]).await.out, &["403", "--allow-host 127.0.0.1"]);
    assert_holds(&through(&[&secure_outside]).await.errors, &["403"]);
    assert_eq!(proxy.refused(), [(outside.clone(), 1), (secure_outside, 1)]);
    // Inside a tunnel, neither the URL nor the Host header chooses the target.
    let mut tunnel = send(&url, &head(&format!("CONNECT {}", address(&http)), &http, "")).await;
    read_head(&mut tunnel).await;
    write(&mut tunnel, &head(&format!("GET {outside}/"), &outside, "")).await;
    read_until(&mut tunnel, "\r\n\r\n7").await;
    assert!(saw_no_connection(outsider));
}

#[tokio::test]
async fn loops_and_bad_routes_are_refused() {
    let authority = Authority::generate().unwrap();
    let allows = Arc::new(|origin: &str| origin.starts_with("http://127.0.0.1:"));
    let Recording { proxy: _proxy, url, exchanges } =
        record(Settings { allows, ..settings(Vec::new(), &authority) }, &authority).await;
    assert_holds(&curl(&["-i", "-x", &url, &url]).await.out, &["508", "the proxy itself"]);
    assert_holds(&curl(&["-i", &url]).await.out, &["400", "HTTP_PROXY"]);
    assert!(exchanges.try_recv().is_err());
    for target in ["127.0.0.1:1", "ftp://127.0.0.1", "http://127.0.0.1:1/api"] {
        let started =
            Proxy::start(settings(vec![route(target)], &authority), &authority, drop).await;
        assert_holds(&started.err().unwrap().to_string(), &[target, "is no origin"]);
    }
}
