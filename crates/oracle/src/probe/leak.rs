//! A configured user's password in an answer.

use shakedown_model::access::is_password_name;
use shakedown_model::{Access, Fact, JsonFact, JsonType, Role, Scenario, Slot, Trace, pointer};

use super::honest::body_text;
use crate::catalogue::Check;
use crate::claim::Claim;

/// A shorter password may be an ordinary word, so it counts only under a password's name.
const DISTINCT: usize = 10;

/// Sends nothing. A verdict may not quote a password, so the claim asserts that its field holds text.
pub fn claim(access: &Access, scenario: &Scenario, trace: &Trace, index: usize) -> Option<Claim> {
    let root = trace.steps.get(index)?.response()?.json()?;
    let passwords = || access.users.iter().filter_map(|user| user.password.as_ref());
    let was_sent = |text: &str| {
        let mut requests = trace.steps.iter().filter_map(|step| step.request.as_ref());
        requests.any(|sent| {
            body_text(sent).contains(text) || sent.query.iter().any(|own| own.value == text)
        })
    };
    let mut place = None;
    pointer::walk(root, &mut |at, value| {
        let Some(text) = value.as_str().filter(|_| place.is_none()) else { return };
        if passwords().any(|password| password.expose() == text)
            && (text.len() >= DISTINCT || is_password_name(&Slot::Json(at.into()).name()))
            && !was_sent(text)
        {
            place = Some(pointer::generalize(root, at));
        }
    });
    let (at, operation) = (place?, scenario.steps.get(index)?.operation.as_deref()?);
    let claim = Claim::new(
        Check::LeakedPassword,
        operation,
        &at,
        format!("gives a user's password at {at}"),
    );
    let fact = Fact::Json { at, is: JsonFact::OfType(JsonType::String) };
    Some(claim.run(Role::FollowUp, scenario.retain(|step| step <= index)).finally(fact))
}
