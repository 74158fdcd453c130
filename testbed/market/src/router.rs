//! Joins the table of operations to axum.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use axum::Router;
use axum::body::Bytes;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::routing::{get, on};
use serde_json::{Map, Value};

use crate::api::{Handler, OPERATIONS};
use crate::call::Call;
use crate::flaws::Flaws;
use crate::input::Input;
use crate::reply::{Failure, Outcome};
use crate::store::Store;

struct Market {
    store: Mutex<Store>,
    flaws: Flaws,
}

pub fn router(flaws: Flaws) -> io::Result<Router> {
    let market = Arc::new(Market { store: Mutex::new(Store::seeded()), flaws });
    let document = ([(header::CONTENT_TYPE, "application/json")], document()?);
    let mut router = Router::new().route("/openapi.json", get(document));
    for &(method, path, handler) in OPERATIONS {
        let market = market.clone();
        router = router.route(path, on(method, move |request| run(market, handler, request)));
    }
    Ok(router
        .fallback(async || Failure::not_found("Route"))
        .method_not_allowed_fallback(async || {
            Failure::new(StatusCode::METHOD_NOT_ALLOWED, "Method not allowed")
        })
        // Builds each handler's service once, instead of for every request.
        .with_state(()))
}

async fn run(market: Arc<Market>, handler: Handler, request: Request) -> Outcome {
    let input = Input::read(request).await?;
    let mut store = market.store.lock().unwrap_or_else(PoisonError::into_inner);
    handler(&mut Call { input: &input, store: &mut store, flaws: &market.flaws })
}

fn document() -> io::Result<Bytes> {
    let mut document: Map<String, Value> =
        serde_saphyr::from_str(include_str!("../openapi.yaml")).map_err(io::Error::other)?;
    document.shift_remove("x-anchors");
    Ok(serde_json::to_vec(&document)?.into())
}
