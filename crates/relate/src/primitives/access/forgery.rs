//! A request as a page of another site makes a browser send it.

use shakedown_model::{Credentials, Param, Slot};

use crate::host::*;

const ORIGIN: &str = "https://elsewhere.invalid";

pub(super) fn cross_site(call: &Call) -> Call {
    call.edit(|step| {
        step.credentials = Credentials::CrossSite;
        step.bindings.retain(|own| !matches!(own.into, Slot::Header(_)));
        let Some(request) = step.request_mut() else { return };
        request.headers.retain(|own| own.name.eq_ignore_ascii_case("accept"));
        request.headers.push(Param::new("Referer", format!("{ORIGIN}/")));
        request.headers.push(Param::new("Sec-Fetch-Site", "cross-site"));
        if !request.is_safe() {
            request.headers.push(Param::new("Origin", ORIGIN));
        }
    })
}

pub(super) fn with_tokens_of(world: &World, call: &Call, lender: &User) -> Call {
    call.by(world, lender).edit(|step| step.user.clone_from(&call.step().user))
}
