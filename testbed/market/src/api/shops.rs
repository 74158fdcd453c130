//! Shops, which anyone may read and their owners may change.

use axum::http::StatusCode;
use axum::response::{Html, IntoResponse};

use super::paging::Paging;
use crate::call::Call;
use crate::fields::text;
use crate::flaws;
use crate::reply::{Failure, Outcome, Silence, created, no_content, ok};
use crate::store::{Shop, Store};

const NOT_FOUND_PAGE: &str = "<!doctype html><title>Not found</title><h1>No such shop</h1>";

pub fn list(call: &mut Call) -> Outcome {
    let paging = Paging::read(&call.input.query)?;
    if call.flaws.has(&flaws::EMPTY_PAGE_HANG) && paging.per_page == 0 {
        return Err(Failure::Silence(Silence::Hang));
    }
    paging.answer(call.store.shops.iter())
}

pub fn create(call: &mut Call) -> Outcome {
    let owner_id = call.user()?.id;
    let body = call.input.json()?;
    let name = body.required("name", text(1..=60))?;
    let description = body.optional("description", text(0..=500))?.unwrap_or_default();
    let words = name.split_whitespace();
    let initials = if call.flaws.has(&flaws::INITIALS_BY_BYTES) {
        words.map(|word| word.get(..1)).collect::<Option<_>>().ok_or_else(Failure::crash)?
    } else {
        words.filter_map(|word| word.chars().next()).collect()
    };
    created(call.store.shops.insert(|id| Shop { id, owner_id, name, initials, description }))
}

pub fn show(call: &mut Call) -> Outcome {
    match find(call.store, call.input.id()?) {
        Err(_) if call.flaws.has(&flaws::HTML_NOT_FOUND) => {
            Ok((StatusCode::NOT_FOUND, Html(NOT_FOUND_PAGE)).into_response())
        }
        shop => ok(shop?),
    }
}

pub fn delete(call: &mut Call) -> Outcome {
    let caller = call.user()?;
    let id = call.input.id()?;
    caller.must_act_for(find(call.store, id)?.owner_id)?;
    if call.store.products.iter().any(|product| product.shop_id == id && !product.deleted) {
        return Err(Failure::conflict("The shop still has products"));
    }
    call.store.shops.remove(id);
    no_content()
}

pub fn find(store: &Store, id: i64) -> Result<&Shop, Failure> {
    store.shops.get(id).ok_or_else(|| Failure::not_found("Shop"))
}
