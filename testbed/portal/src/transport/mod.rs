//! The portal on https, for clients with a certificate, beside a port that takes plain HTTP.

mod certificates;

use std::convert::Infallible;
use std::io;
use std::path::Path;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

use crate::module::Module;
use crate::reply::Reply;
use crate::server::{self, Portal};
use crate::{Flaws, Needs};

crate::plant! {
    PAGES_OVER_HTTP: "pages-over-http", "plain-http", "GET /", Needs::Https,
        "Serves its pages on the plain port too.";
    LOGIN_OVER_HTTP: "login-over-http", "plain-http", "POST /login", Needs::Https,
        "Takes a login on the plain port.";
    TRIPLE_DES: "triple-des", "weak-cipher", "GET /", Needs::Https,
        "Agrees to triple DES. It plays only the first message of that handshake.";
    OPTIONAL_CERTIFICATE: "optional-certificate", "client-certificate", "GET /", Needs::Https,
        "Asks for a client certificate, and does without one.";
    UNDATED_CERTIFICATE: "undated-certificate", "client-certificate", "GET /", Needs::Https,
        "Takes a client certificate that has expired.";
}

pub(crate) const MODULE: Module = Module { flaws: FLAWS, ..Module::EMPTY };

const RSA_WITH_3DES: [u8; 2] = [0, 10];
/// Where a ClientHello's record gives the length of the session id, which the ciphers follow.
const SESSION_ID: usize = 43;

/// Like [`crate::serve_logging`], on https. `ca.pem`, `client.pem` and `expired.pem` are written to `folder`
/// before this returns, and the future serves.
pub fn serve_tls(
    secure: TcpListener,
    plain: TcpListener,
    flaws: Flaws,
    folder: &Path,
    log: Option<&Path>,
) -> io::Result<impl Future<Output = io::Result<()>> + use<>> {
    server::loopback_only(&secure)?;
    server::loopback_only(&plain)?;
    let acceptor = certificates::acceptor(&flaws, folder).map_err(io::Error::other)?;
    let origin = format!("https://{}", secure.local_addr()?);
    let portal = server::open(flaws.clone(), log.map(server::open_log).transpose()?);
    Ok(async move {
        loop {
            let (portal, flaws) = (portal.clone(), flaws.clone());
            tokio::select! {
                client = secure.accept() => {
                    tokio::spawn(over_tls(client?.0, acceptor.clone(), portal, flaws));
                }
                client = plain.accept() => {
                    tokio::spawn(in_the_clear(client?.0, origin.clone(), portal, flaws));
                }
            }
        }
    })
}

async fn over_tls(
    mut client: TcpStream,
    acceptor: TlsAcceptor,
    portal: Portal,
    flaws: Flaws,
) -> io::Result<()> {
    client.set_nodelay(true)?;
    let mut hello = [0; 512];
    let length = client.peek(&mut hello).await?;
    if flaws.has(&TRIPLE_DES) && offers_triple_des(&hello[..length]) == Some(true) {
        let (record, message, random) = ([22, 3, 3, 0, 42], [2, 0, 0, 38, 3, 3], [0; 32]);
        let reply = [&record[..], &message, &random, &[0], &RSA_WITH_3DES, &[0]].concat();
        client.write_all(&reply).await?;
        // Closing with unread bytes would reset the connection before the client has read the reply.
        return tokio::io::copy(&mut client, &mut tokio::io::sink()).await.map(drop);
    }
    let client = acceptor.accept(client).await?;
    converse(client, |request| server::answer(portal.clone(), request)).await
}

fn offers_triple_des(hello: &[u8]) -> Option<bool> {
    let rest = hello.get(SESSION_ID + 1 + usize::from(*hello.get(SESSION_ID)?)..)?;
    let (length, rest) = rest.split_first_chunk()?;
    let ciphers = rest.get(..u16::from_be_bytes(*length).into())?;
    Some(ciphers.chunks(2).any(|cipher| cipher == RSA_WITH_3DES))
}

async fn in_the_clear(
    client: TcpStream,
    origin: String,
    portal: Portal,
    flaws: Flaws,
) -> io::Result<()> {
    client.set_nodelay(true)?;
    converse(client, |request| {
        let flaw = if request.uri().path() == "/login" { LOGIN_OVER_HTTP } else { PAGES_OVER_HTTP };
        let (serves, portal) = (flaws.has(&flaw), portal.clone());
        let moved = Reply::redirect(&format!("{origin}{}", request.uri())).with_status(308);
        async move {
            if serves { server::answer(portal, request).await } else { moved.into_response().await }
        }
    })
    .await
}

async fn converse<F: Future<Output = Response>>(
    client: impl AsyncRead + AsyncWrite + Unpin,
    answer: impl Fn(Request) -> F,
) -> io::Result<()> {
    let service = service_fn(|request: Request<_>| {
        let response = answer(request.map(Body::new));
        async { Ok::<_, Infallible>(response.await) }
    });
    let connection = http1::Builder::new().serve_connection(TokioIo::new(client), service);
    connection.await.map_err(io::Error::other)
}
