//! The operations. Each handler makes its own checks of login, ownership and input.

mod accounts;
mod coupons;
mod orders;
mod paging;
mod products;
mod reports;
mod reviews;
mod shops;

use axum::routing::MethodFilter as Method;

use crate::call::Call;
use crate::reply::{Outcome, no_content};

pub type Handler = fn(&mut Call) -> Outcome;

pub const OPERATIONS: &[(Method, &str, Handler)] = &[
    (Method::POST, "/auth/register", accounts::register),
    (Method::POST, "/auth/login", accounts::login),
    (Method::POST, "/auth/logout", accounts::logout),
    (Method::GET, "/me", accounts::show),
    (Method::PATCH, "/me", accounts::update),
    (Method::DELETE, "/me", accounts::close),
    (Method::PUT, "/me/password", accounts::change_password),
    (Method::GET, "/users", accounts::list),
    (Method::DELETE, "/users/{id}", accounts::delete),
    (Method::GET, "/shops", shops::list),
    (Method::POST, "/shops", shops::create),
    (Method::GET, "/shops/{id}", shops::show),
    (Method::DELETE, "/shops/{id}", shops::delete),
    (Method::POST, "/shops/{id}/products", products::create),
    (Method::GET, "/categories", products::categories),
    (Method::GET, "/products", products::search),
    (Method::GET, "/products/{id}", products::show),
    (Method::PATCH, "/products/{id}", products::update),
    (Method::DELETE, "/products/{id}", products::delete),
    (Method::PUT, "/products/{id}/image", products::set_image),
    (Method::GET, "/products/{id}/quote", products::quote),
    (Method::GET, "/products/{id}/reviews", reviews::list),
    (Method::POST, "/products/{id}/reviews", reviews::create),
    (Method::GET, "/reviews/{id}", reviews::show),
    (Method::DELETE, "/reviews/{id}", reviews::delete),
    (Method::POST, "/previews", reviews::preview),
    (Method::POST, "/coupons", coupons::create),
    (Method::GET, "/coupons/{code}", coupons::show),
    (Method::DELETE, "/coupons/{code}", coupons::delete),
    (Method::GET, "/orders", orders::list),
    (Method::POST, "/orders", orders::create),
    (Method::GET, "/orders/{id}", orders::show),
    (Method::PATCH, "/orders/{id}", orders::update),
    (Method::POST, "/orders/{id}/payment", orders::pay),
    (Method::POST, "/orders/{id}/shipment", orders::ship),
    (Method::POST, "/orders/{id}/cancellation", orders::cancel),
    (Method::POST, "/reports", reports::sales),
    (Method::POST, "/_reset", reset),
];

fn reset(call: &mut Call) -> Outcome {
    call.store.reset();
    no_content()
}

/// Applies one member of a PATCH body.
fn patch<T>(field: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *field = value;
    }
}
