//! What a tester uses, and no page links to.

use crate::call::Call;
use crate::module::Module;
use crate::reply::{Answer, Reply};
use crate::{openapi, seed};

pub(crate) const MODULE: Module = Module {
    routes: &[("GET /openapi.json", document), ("POST /_reset", reset), ("POST /_clock", clock)],
    ..Module::EMPTY
};

fn document(_: &mut Call) -> Answer {
    Ok(Reply::json(200, openapi::document()))
}

fn reset(call: &mut Call) -> Answer {
    *call.store = seed::store();
    Ok(Reply::empty(204))
}

/// Moves the clock by `seconds`, ahead or back.
fn clock(call: &mut Call) -> Answer {
    let seconds = call.query("seconds").parse();
    let seconds: i32 = seconds.map_err(|_| call.refuse(400, "seconds must be a whole number"))?;
    call.process.shift = call.process.shift.saturating_add(seconds.into());
    Ok(Reply::empty(204))
}
