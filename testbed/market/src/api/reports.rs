//! Sales reports.

use std::collections::BTreeMap;

use serde_json::json;

use crate::call::Call;
use crate::fields::{date, one_of};
use crate::flaws;
use crate::reply::{Failure, Outcome, ok};

pub fn sales(call: &mut Call) -> Outcome {
    let seller_id = call.user()?.id;
    let body = call.input.json()?;
    let since = body.required("since", date)?;
    let group_by = body.required("group_by", one_of(&["day", "status", "category"]))?;
    if call.flaws.has(&flaws::REPORT_BY_CATEGORY) && group_by == "category" {
        return Err(Failure::crash());
    }
    let mut totals = BTreeMap::<&str, i64>::new();
    for order in call.store.orders.iter() {
        if order.seller_id == seller_id && order.placed_on >= since.as_str() {
            let group = match group_by {
                "day" => order.placed_on,
                "status" => order.status,
                _ => order.category,
            };
            *totals.entry(group).or_default() += order.total_cents;
        }
    }
    ok(json!({ "totals": totals }))
}
