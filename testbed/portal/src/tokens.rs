//! Bearer tokens.

use std::collections::HashMap;

use crate::call::Call;
use crate::module::Module;
use crate::store::User;

pub(crate) const MODULE: Module = Module::EMPTY;

#[derive(Default)]
struct Tokens(HashMap<String, u64>);

pub(crate) fn issue(call: &mut Call, user: &User) -> String {
    let token = call.token();
    call.lasting::<Tokens>().0.insert(token.clone(), user.id);
    token
}

/// The id of the user whose token came.
pub(crate) fn identify(call: &mut Call) -> Option<u64> {
    let header = call.header("authorization")?;
    call.lasting::<Tokens>().0.get(header.strip_prefix("Bearer ")?).copied()
}
