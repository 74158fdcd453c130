//! Takes each request to its handler, one at a time.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use axum::Router;
use axum::extract::Request;
use axum::response::Response;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;

use crate::call::{Call, Process, Shelf};
use crate::flaws::Flaws;
use crate::input::Input;
use crate::module::{Route, route};
use crate::reply::Reply;
use crate::store::Store;
use crate::{seed, sessions, tokens};

pub(crate) type Portal = Arc<Mutex<(Store, Process)>>;

/// Serves the portal until the future is dropped. A listener that is not on loopback is refused.
pub async fn serve(listener: TcpListener, flaws: Flaws) -> io::Result<()> {
    run(listener, flaws, None).await
}

/// Like [`serve`], and appends the app's log to a file.
pub async fn serve_logging(
    listener: TcpListener,
    flaws: Flaws,
    log: impl AsRef<Path>,
) -> io::Result<()> {
    run(listener, flaws, Some(open_log(log.as_ref())?)).await
}

pub(crate) fn open_log(path: &Path) -> io::Result<File> {
    File::options().create(true).append(true).open(path)
}

pub(crate) fn loopback_only(listener: &TcpListener) -> io::Result<()> {
    if !listener.local_addr()?.ip().is_loopback() {
        return Err(io::Error::other("the practice portal listens on loopback only"));
    }
    Ok(())
}

pub(crate) fn open(flaws: Flaws, log: Option<File>) -> Portal {
    let process = Process { flaws, log, shift: 0, counter: 1000, shelf: Shelf::default() };
    Arc::new(Mutex::new((seed::store(), process)))
}

async fn run(listener: TcpListener, flaws: Flaws, log: Option<File>) -> io::Result<()> {
    loopback_only(&listener)?;
    let portal = open(flaws, log);
    let router = Router::new().fallback(move |request| answer(portal, request));
    // Without it the portal is only slower.
    axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).await
}

pub(crate) async fn answer(portal: Portal, request: Request) -> Response {
    let reply = match Input::read(request).await {
        Some(input) => dispatch(&portal, input),
        None => Reply::bytes(413, "text/plain", "The request is too large"),
    };
    reply.into_response().await
}

fn dispatch(portal: &Portal, mut input: Input) -> Reply {
    let mut route = route(&input.method, &input.path);
    if let Route::Found(_, params) = &mut route {
        input.params = std::mem::take(params);
    }
    let (store, process) = &mut *portal.lock().unwrap_or_else(PoisonError::into_inner);
    let mut call = Call {
        input: &input,
        store,
        process,
        caller: None,
        by_bearer: input.headers.contains_key("authorization"),
        session: input.cookie(sessions::COOKIE),
        new_cookies: Vec::new(),
    };
    let id =
        if call.by_bearer { tokens::identify(&mut call) } else { sessions::identify(&mut call) };
    call.caller = id.and_then(|id| call.store.users.get(id)).cloned();
    let mut reply = match route {
        Route::Found(handler, _) => handler(&mut call).unwrap_or_else(|refusal| refusal),
        Route::OtherMethod => call.refuse(405, "This method is not allowed here"),
        Route::Unknown => call.not_found(),
    };
    reply.headers.extend(call.new_cookies.drain(..).map(|cookie| ("set-cookie".into(), cookie)));
    sessions::finish(&mut call, &mut reply);
    reply
}
