//! Upstreams that fail.

use shakedown_model::Fault;
use shakedown_oracle::Check;
use shakedown_oracle::probe::{Probed, Verdict, outage};

use super::{Offers, Operator, Site, Trial};
use crate::mutant::{Change, Rank};

pub static DEPENDENCY_FAILURE: Operator = Operator {
    name: "dependency-failure",
    capec: &[594],
    applies: "a recorded call to a service that `[[upstreams]]` names",
    change: "its mock refuses the connection, resets it, is slower than `timeout`, answers 500, or is not HTTP",
    passes: "424, 502, 503, 504, or a fallback",
    checks: &[Check::FailOpen, Check::ServerError, Check::Hang],
    offer,
    expect: |trial| Box::pin(fail(trial)),
};

fn offer(site: &Site<'_>, offers: &mut Offers) {
    let milliseconds =
        u64::try_from(site.world.timeout.as_millis()).unwrap_or(u64::MAX).saturating_mul(2);
    for stub in (0..site.step.stubs.len()).filter(|_| site.step.request().is_some()) {
        offers.extend([
            (Rank::Telling, Change::Fault { stub, fault: Fault::Reset }),
            (Rank::Likely, Change::Status { stub, status: 500 }),
            (Rank::Likely, Change::Fault { stub, fault: Fault::Refused }),
            (Rank::Routine, Change::Fault { stub, fault: Fault::Malformed }),
            (Rank::Heavy, Change::Fault { stub, fault: Fault::Slow { milliseconds } }),
        ]);
    }
}

async fn fail(trial: &Trial<'_>) -> Probed {
    let honest = trial.honest()?;
    let (stub, step) = match *trial.change {
        Change::Status { stub, status } => (stub, outage::answering(&honest.step, stub, status)),
        Change::Fault { stub, fault } => {
            let mut step = honest.step.clone();
            step.stubs[stub].fault = Some(fault);
            (stub, step)
        }
        _ => return Ok(Verdict::Inconclusive),
    };
    outage::probe(trial.bench, honest, stub, step).await
}
