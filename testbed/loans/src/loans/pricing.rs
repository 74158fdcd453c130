//! Rates and quotes.

use std::time::Duration;

use serde_json::json;

use super::Loans;
use crate::flaws::EXHAUSTED_POOL;
use crate::web::call::{AMOUNT, Call};
use crate::web::random;
use crate::web::reply::{Outcome, Refusal, ok};

/// More than a tester's ordinary workers use, and far fewer than a burst of 50.
pub(super) const POOL_SIZE: usize = 16;
const PRICING_TIME: Duration = Duration::from_millis(100);
const YEARLY_PERCENT: u64 = 6;
const BANNERS: [&str; 3] =
    ["No fee for early repayment", "A decision in seconds", "Fixed rates all year"];

pub(super) fn instalment(amount: u64, months: u64) -> u64 {
    (amount + amount * YEARLY_PERCENT * months / 1200).div_ceil(months)
}

impl Loans {
    /// Public, and greets a user who has a token, as a trap.
    pub(super) fn rates(&self, call: &Call) -> Outcome {
        ok(json!({
            "yearly_percent": YEARLY_PERCENT,
            "terms_in_months": [12, 24, 36, 60],
            "greeting": if self.tokens.session(call).is_ok() { "Welcome back" } else { "Welcome" },
            "banner": BANNERS[random() as usize % BANNERS.len()],
        }))
    }

    /// Holds one of a few connections to a slow pricing engine, for which a pause stands in.
    pub(super) async fn quote(&self, call: &Call) -> Outcome {
        self.tokens.session(call)?;
        let query = call.query();
        let (amount, months) = (query.number("amount", AMOUNT)?, query.number("months", 1..=120)?);
        let refusal =
            if self.flaws.has(&EXHAUSTED_POOL) { Refusal::crash } else { Refusal::too_many };
        let _connection = self.pricing_pool.try_acquire().map_err(|_| refusal())?;
        tokio::time::sleep(PRICING_TIME).await;
        ok(json!({ "amount": amount, "months": months, "instalment": instalment(amount, months) }))
    }
}
