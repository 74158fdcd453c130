//! The news, and what only admins may do.

use serde_json::json;

use crate::call::{Answer, Call, created, done, not_found, ok};
use crate::flaws;

pub fn news(call: &mut Call) -> Answer {
    let latest = call.store.news.rows.iter().rev().take(5);
    ok(latest.map(|(id, text)| json!({ "id": id, "text": text })).collect())
}

pub fn publish(call: &mut Call) -> Answer {
    call.admin()?;
    let text = call.text("text")?;
    created(json!({ "id": call.store.news.add(text.clone()), "text": text }))
}

pub fn users(call: &mut Call) -> Answer {
    call.admin()?;
    let users = call.store.users.rows.iter();
    ok(users
        .map(|(id, user)| json!({ "id": id, "username": user.name, "admin": user.admin }))
        .collect())
}

pub fn remove_user(call: &mut Call) -> Answer {
    call.admin()?;
    call.store.users.rows.remove(&call.id).ok_or_else(not_found)?;
    done()
}

pub fn audit(call: &mut Call) -> Answer {
    if call.flaws.has(&flaws::OPEN_AUDIT) { call.member() } else { call.admin() }?;
    ok(json!([
        { "day": "2024-03-04", "entry": "Backups moved to the vault in Tromsø" },
        { "day": "2024-05-21", "entry": "Signing key rotated after the contractor left" },
    ]))
}
