use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};

use shakedown_browser::{Browser, BrowserError, Locator};

use crate::{answer, html, site, url};

/// Each way out that ends in an event is awaited, so the test needs no clock.
const PAGE: &str = r#"<link rel=preconnect href=http://OUTSIDE><link rel=prefetch href=http://OUTSIDE/prefetch>
<script type=speculationrules>{"prefetch": [{"urls": ["http://OUTSIDE/rules"]}]}</script>
<link rel=stylesheet href=http://OUTSIDE/style><script src=http://OUTSIDE/script></script>
<img src=http://OUTSIDE/image><iframe src=http://OUTSIDE/frame></iframe>
<iframe sandbox=allow-scripts srcdoc="<img src=http://OUTSIDE/sandboxed>"></iframe>
<a id=link href=http://OUTSIDE/link ping=http://OUTSIDE/ping>a</a>
<a id=popup href=http://OUTSIDE/popup target=_blank>b</a> <a id=redirect href=/redirect>c</a>
<form method=post action=http://OUTSIDE/post><button id=post>d</button></form>
<script>
const ends = (source, ...events) => new Promise(end => events.forEach(own => source.addEventListener(own, end)));
navigator.sendBeacon('http://OUTSIDE/beacon', 'x');
const peer = new RTCPeerConnection({ iceServers: [
    { urls: 'stun:DATAGRAMS' }, { urls: 'turn:OUTSIDE?transport=tcp', username: 'u', credential: 'c' }] });
peer.createDataChannel('x');
const gathered = new Promise(end => peer.onicecandidate = event => event.candidate || end());
peer.setLocalDescription();
const shared = new SharedWorker('/worker.js?shared').port;
shared.start();
navigator.serviceWorker.startMessages();
const tried = Promise.allSettled([
    gathered,
    fetch('http://OUTSIDE/fetch'),
    new WebTransport('https://DATAGRAMS/').ready,
    ends(new WebSocket('ws://OUTSIDE/socket'), 'open', 'error'),
    ends(new Worker('/worker.js?dedicated'), 'message'),
    ends(shared, 'message'),
    navigator.serviceWorker.register('/worker.js?service').then(() => navigator.serviceWorker.ready),
]);
</script>"#;

const WORKER: &str = r#"
const socket = new Promise(end => Object.assign(new WebSocket('ws://OUTSIDE/'), { onopen: end, onerror: end }));
const tried = Promise.allSettled([socket, fetch('http://OUTSIDE/' + location.search.slice(1))]);
self.onconnect = event => tried.then(() => event.ports[0].postMessage(0));
self.oninstall = event => event.waitUntil(tried);
tried.then(() => self.postMessage?.(0));"#;

pub async fn nothing_reaches_another_server(browser: &Browser) {
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let [at_tcp, at_udp] = [tcp.local_addr(), udp.local_addr()].map(|own| own.unwrap().to_string());
    let socket = format!("ws://{at_tcp}/socket");
    let aimed = move |text: &str| text.replace("OUTSIDE", &at_tcp).replace("DATAGRAMS", &at_udp);
    let network = site(move |path| match path {
        "/redirect" => answer(302, &[("location", &aimed("http://OUTSIDE/redirected"))], ""),
        "/worker.js" => answer(200, &[("content-type", "text/javascript")], &aimed(WORKER)),
        _ => html(&aimed(PAGE)),
    });
    let page = browser.open(network).await.unwrap();
    page.go_to(&url("/")).await.unwrap();
    page.evaluate("tried.then(() => 0)").await.unwrap();
    for id in ["link", "redirect", "post", "popup"] {
        page.click(&Locator::Id(id.into())).await.unwrap();
        page.settle().await.unwrap();
    }
    let refusal = page.go_to(&url("/redirect")).await;
    assert_eq!(refusal, Err(BrowserError::NotLoaded("out of scope".into())));
    assert_eq!(page.url().await.unwrap(), url("/"));

    let seen = page.take();
    let refused = seen.exchanges.iter().filter(|exchange| exchange.answer.is_err());
    let refused = Vec::from_iter(refused.map(|exchange| &exchange.url.path()[1..]));
    let tried =
        "style script image frame beacon fetch dedicated shared service link redirected post popup";
    for path in tried.split(' ') {
        assert!(refused.contains(&path), "{path} is not among {refused:?}");
    }
    assert!(seen.sockets.contains(&socket), "{:?}", seen.sockets);
    tcp.set_nonblocking(true).unwrap();
    udp.set_nonblocking(true).unwrap();
    assert_eq!(tcp.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(udp.recv(&mut [0; 64]).unwrap_err().kind(), ErrorKind::WouldBlock);
}
