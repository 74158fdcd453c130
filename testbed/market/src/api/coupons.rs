//! Coupons, which only their issuers may read.

use serde_json::json;

use crate::call::Call;
use crate::fields::{Pattern, integer, matching};
use crate::flaws;
use crate::reply::{Failure, Outcome, created, no_content, ok};
use crate::store::Coupon;

pub static CODE: Pattern = Pattern::new("^[A-Z0-9]{4,16}$");

pub fn create(call: &mut Call) -> Outcome {
    let issuer_id = call.user()?.id;
    let body = call.input.json()?;
    let code = body.required("code", matching(&CODE))?;
    let percent_off = body.required("percent_off", integer(1..=90))?;
    let fewest_uses = if call.flaws.has(&flaws::UNCHECKED_MAX_USES) { i64::MIN } else { 1 };
    let max_uses = body.optional("max_uses", integer(fewest_uses..=1_000))?.unwrap_or(100);
    if call.store.coupons.iter().any(|coupon| coupon.code == code) {
        return Err(Failure::conflict("A coupon with this code already exists"));
    }
    let coupon = |id| Coupon { id, code, issuer_id, percent_off, max_uses, uses: 0 };
    created(call.store.coupons.insert(coupon))
}

pub fn show(call: &mut Call) -> Outcome {
    let mut coupon = json!(owned(call)?.ok_or_else(|| Failure::not_found("Coupon"))?);
    if call.flaws.has(&flaws::PERCENT_AS_TEXT) {
        coupon["percent_off"] = coupon["percent_off"].to_string().into();
    }
    ok(coupon)
}

pub fn delete(call: &mut Call) -> Outcome {
    if let Some(id) = owned(call)?.map(|coupon| coupon.id) {
        call.store.coupons.remove(id);
    }
    no_content()
}

/// The coupon in the path if there is one, which must be the caller's.
fn owned<'a>(call: &'a mut Call) -> Result<Option<&'a Coupon>, Failure> {
    let caller = call.user()?;
    let code = call.input.path.required("code", matching(&CODE))?;
    let coupon = call.store.coupons.iter().find(|coupon| coupon.code == code);
    coupon.map(|coupon| caller.must_act_for(coupon.issuer_id).map(|()| coupon)).transpose()
}
