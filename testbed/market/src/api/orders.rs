//! Orders, which only their buyer, their seller and admins can see.

use axum::http::StatusCode;

use super::paging::Paging;
use super::{coupons, patch};
use crate::call::{Call, Caller};
use crate::fields::{Fields, Pattern, boolean, integer, matching, one_of, text};
use crate::flaws;
use crate::reply::{Failure, Outcome, Silence, created, ok};
use crate::store::{Address, Coupon, Order, Shipment};
use crate::table::Table;

const STATUSES: &[&str] = &["pending", "paid", "shipped", "cancelled"];
const MAX_TIP_PERCENT: i64 = 100;
/// The market's calendar stands still, so that answers repeat.
const TODAY: &str = "2024-06-03";

static COUNTRY: Pattern = Pattern::new("^[A-Z]{2}$");
static CARD_NUMBER: Pattern = Pattern::new("^[0-9]{16}$");
static IBAN: Pattern = Pattern::new("^[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}$");

pub fn list(call: &mut Call) -> Outcome {
    let caller = call.user()?;
    let status = call.input.query.optional("status", one_of(STATUSES))?;
    let shown = |order: &&Order| can_see(caller, order) && status.is_none_or(|s| order.status == s);
    Paging::read(&call.input.query)?.answer(call.store.orders.iter().filter(shown))
}

pub fn create(call: &mut Call) -> Outcome {
    let buyer_id = call.user()?.id;
    let body = call.input.json()?;
    let product_id = body.required("product_id", integer(1..=i64::MAX))?;
    let quantity = body.required("quantity", integer(1..=100))?;
    let coupon_code = body.optional("coupon_code", matching(&coupons::CODE))?;
    let address = body.nested("address")?.as_ref().map(address).transpose()?;
    let product = (call.store.products.get(product_id).filter(|product| !product.deleted))
        .ok_or_else(|| Failure::invalid("product_id", "does not exist"))?;
    let percent_off = match &coupon_code {
        Some(code) => redeem(&mut call.store.coupons, code, product.seller_id)?,
        None => 0,
    };
    created(call.store.orders.insert(|id| Order {
        id,
        buyer_id,
        seller_id: product.seller_id,
        product_id,
        product_name: product.name.clone(),
        category: product.category,
        quantity,
        coupon_code,
        total_cents: product.price_cents * quantity * (100 - percent_off) / 100,
        status: "pending",
        placed_on: TODAY,
        address,
        ..Order::default()
    }))
}

pub fn show(call: &mut Call) -> Outcome {
    let caller = call.user()?;
    let order = find(&mut call.store.orders, caller, call.input.id()?)?;
    if call.flaws.has(&flaws::ORDER_OF_DELETED_PRODUCT)
        && order.is_open()
        && call.store.products.get(order.product_id).is_some_and(|product| product.deleted)
    {
        return Err(Failure::crash());
    }
    ok(order)
}

pub fn update(call: &mut Call) -> Outcome {
    let caller = call.user()?;
    let order = find(&mut call.store.orders, caller, call.input.id()?)?;
    caller.must_act_for(order.buyer_id)?;
    let body = call.input.json()?;
    let note = body.optional("note", text(0..=200))?;
    let tip_percent = body.optional("tip_percent", integer(0..=MAX_TIP_PERCENT))?;
    must_be(order, "pending")?;
    if call.flaws.has(&flaws::FULL_TIP_EXIT) && tip_percent == Some(MAX_TIP_PERCENT) {
        return Err(Failure::Silence(Silence::Exit));
    }
    patch(&mut order.note, note);
    patch(&mut order.tip_percent, tip_percent);
    ok(order)
}

pub fn pay(call: &mut Call) -> Outcome {
    let caller = call.user()?;
    let order = find(&mut call.store.orders, caller, call.input.id()?)?;
    caller.must_act_for(order.buyer_id)?;
    let body = call.input.json()?;
    if body.required("method", one_of(&["card", "transfer"]))? == "transfer" {
        body.required("iban", matching(&IBAN))?;
        let message = "Bank transfers are closed for maintenance";
        return Err(Failure::new(StatusCode::SERVICE_UNAVAILABLE, message));
    }
    body.required("card_number", matching(&CARD_NUMBER))?;
    body.optional("holder", text(1..=60))?;
    must_be(order, "pending")?;
    order.status = "paid";
    ok(order)
}

pub fn ship(call: &mut Call) -> Outcome {
    let caller = call.user()?;
    let order = find(&mut call.store.orders, caller, call.input.id()?)?;
    caller.must_act_for(order.seller_id)?;
    let form = call.input.form()?;
    let shipment = Shipment {
        carrier: form.required("carrier", one_of(&["post", "courier", "freight"]))?,
        tracking_code: form.required("tracking_code", text(1..=40))?,
        insured: form.optional("insured", boolean)?.unwrap_or(false),
    };
    must_be(order, "paid")?;
    order.status = "shipped";
    order.shipment = Some(shipment);
    ok(order)
}

pub fn cancel(call: &mut Call) -> Outcome {
    let caller = call.user()?;
    let order = find(&mut call.store.orders, caller, call.input.id()?)?;
    if !order.is_open() {
        let flawed = call.flaws.has(&flaws::LATE_CANCEL_STATUS);
        let status = if flawed { StatusCode::PRECONDITION_FAILED } else { StatusCode::CONFLICT };
        return Err(Failure::new(status, "The order is closed"));
    }
    order.status = "cancelled";
    ok(order)
}

fn can_see(caller: Caller, order: &Order) -> bool {
    caller.acts_for(order.buyer_id) || caller.acts_for(order.seller_id)
}

fn find(orders: &mut Table<Order>, caller: Caller, id: i64) -> Result<&mut Order, Failure> {
    let order = orders.get_mut(id).filter(|order| can_see(caller, order));
    order.ok_or_else(|| Failure::not_found("Order"))
}

fn must_be(order: &Order, status: &str) -> Result<(), Failure> {
    if order.status == status {
        return Ok(());
    }
    Err(Failure::conflict(&format!("The order is {}, not {status}", order.status)))
}

fn address(fields: &Fields) -> Result<Address, Failure> {
    Ok(Address {
        street: fields.required("street", text(1..=80))?,
        city: fields.required("city", text(1..=60))?,
        country: fields.required("country", matching(&COUNTRY))?,
    })
}

/// Spends one use of a seller's coupon, and gives its discount in percent.
fn redeem(coupons: &mut Table<Coupon>, code: &str, seller_id: i64) -> Result<i64, Failure> {
    let coupon = (coupons.iter_mut())
        .find(|coupon| coupon.code == code)
        .filter(|coupon| coupon.issuer_id == seller_id && coupon.uses < coupon.max_uses)
        .ok_or_else(|| Failure::invalid("coupon_code", "is not valid for this product"))?;
    coupon.uses += 1;
    Ok(coupon.percent_off)
}
