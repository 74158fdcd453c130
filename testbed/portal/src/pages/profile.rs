//! A member's own pages, which have one address for everyone.

use crate::Needs;
use crate::call::Call;
use crate::html::{input, link, list, paragraph};
use crate::module::{Module, Role};
use crate::pages::accounts::{self, LastLogin, Recoveries};
use crate::reply::{Answer, Reply};

crate::plant! {
    UNCHECKED_FORM: "unchecked-form", "cross-site-request-forgery", "POST /phone", Needs::Nothing,
        "Puts a CSRF token into the form, and never checks it.";
    UNCHECKED_ADDRESS: "unchecked-address", "cross-site-request-forgery", "POST /me/email", Needs::Nothing,
        "Checks no CSRF token in a form that a crawl must not send for a configured user.";
    PAYSLIP_BY_NAME: "payslip-by-name", "object-authorization", "GET /me/payslip", Needs::Nothing,
        "Shows the payslip of whoever `user` names.";
    SHARED_BADGE: "shared-badge", "session-mix-up", "GET /me/badge", Needs::Nothing,
        "Keeps the badge in one variable for all sessions, so it shows that of whoever logged in last.";
    RECOVERY_AS_LOGIN: "recovery-as-login", "session-puzzling", "GET /me/bank", Needs::Nothing,
        "Takes the name that a visitor gave to the recovery form for that of a logged-in user.";
}

pub(crate) const MODULE: Module = Module {
    routes: &[
        ("GET /me", show),
        ("POST /phone", save),
        ("POST /me/email", change_email),
        ("POST /me/password", change_password),
        ("GET /me/payslip", payslip),
        ("GET /me/badge", badge),
        ("GET /me/bank", bank),
    ],
    flaws: FLAWS,
    menu: &[("/me", "Profile")],
    pages: &[
        ("GET /me", Role::Member),
        ("POST /phone", Role::Member),
        ("GET /me/payslip", Role::Member),
        ("GET /me/badge", Role::Member),
        ("GET /me/bank", Role::Member),
    ],
    ..Module::EMPTY
};

fn show(call: &mut Call) -> Answer {
    let user = call.member()?;
    let links = list([
        link(&format!("/me/payslip?user={}", user.name), "Payslip"),
        link("/me/badge", "Badge"),
        link("/me/bank", "Bank details"),
    ]);
    let details = call.form("/phone", &input("Phone", "phone", "text", &user.phone), "Save");
    let passwords = input("Current password", "current_password", "password", "")
        + &input("New password", "new_password", "password", "");
    let passwords = call.form("/me/password", &passwords, "Change password");
    let email = call.form("/me/email", &input("E-mail", "email", "email", &user.email), "Change");
    Ok(call.page("Profile", &(paragraph(&user.email) + &links + &details + &email + &passwords)))
}

fn save(call: &mut Call) -> Answer {
    let user = call.member()?;
    if !call.has(&UNCHECKED_FORM) {
        call.check_csrf()?;
    }
    let phone = call.required("phone")?;
    call.store.users.change(user.id, |user| user.phone = phone);
    Ok(Reply::redirect("/me"))
}

fn change_email(call: &mut Call) -> Answer {
    let user = call.member()?;
    if !call.has(&UNCHECKED_ADDRESS) {
        call.check_csrf()?;
    }
    let email = call.required("email")?;
    call.store.users.change(user.id, |user| user.email = email);
    Ok(Reply::redirect("/me"))
}

/// A blank new password means "unchanged".
fn change_password(call: &mut Call) -> Answer {
    let user = call.member()?;
    call.check_csrf()?;
    if call.field("current_password") != user.password {
        return Err(call.refuse(400, "That is not your current password"));
    }
    let (password, now) = (call.field("new_password"), call.now());
    if !password.is_empty() {
        accounts::check_strength(call, &password)?;
        call.store
            .users
            .change(user.id, |user| (user.password, user.password_set) = (password, now));
    }
    Ok(Reply::redirect("/me"))
}

fn payslip(call: &mut Call) -> Answer {
    let user = call.member()?;
    let any = user.admin || call.has(&PAYSLIP_BY_NAME);
    let named = call.store.user_named(&call.query("user"));
    let named = named.filter(|named| any || named.id == user.id).ok_or_else(|| call.not_found())?;
    let text = format!("Paid to account {} on the 25th", named.bank_account);
    Ok(call.page("Payslip", &paragraph(&text)))
}

fn badge(call: &mut Call) -> Answer {
    let mut user = call.member()?;
    if call.has(&SHARED_BADGE) {
        user = call.lasting::<LastLogin>().0.clone().unwrap_or(user);
    }
    let door_code = &crate::call::digest(&user.name)[20..];
    Ok(call.page("Badge", &paragraph(&format!("Your door code is {door_code}"))))
}

fn bank(call: &mut Call) -> Answer {
    let session = call.session.clone().filter(|_| call.has(&RECOVERY_AS_LOGIN));
    let recovering = session.and_then(|id| call.state::<Recoveries>().0.get(&id).cloned());
    let user = call.member().or_else(|refusal| recovering.ok_or(refusal))?;
    Ok(call.page("Bank details", &paragraph(&format!("Your account is {}", user.bank_account))))
}
