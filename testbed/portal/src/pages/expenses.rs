//! Expense claims: filed, then confirmed, then paid out once.

use crate::Needs;
use crate::call::Call;
use crate::html::{escape, input, link, list, paragraph};
use crate::module::{Module, Role};
use crate::reply::{Answer, Reply};
use crate::store::Expense;

crate::plant! {
    UNCONFIRMED_PAYOUT: "unconfirmed-payout", "workflow-bypass", "POST /expenses/{id}/payout", Needs::OptIn,
        "Pays a claim that was never confirmed.";
    REPEATED_PAYOUT: "repeated-payout", "reused-one-time-value", "POST /expenses/{id}/payout", Needs::OptIn,
        "Never spends `one_time_code`, so it pays again.";
    OPEN_REPORT: "open-report", "missing-authentication", "GET /expenses/report", Needs::Nothing,
        "Filters the claims by their owner only if someone is logged in.";
    ALL_PROJECTS_TO_CHOOSE: "all-projects-to-choose", "exposed-information", "GET /expenses", Needs::OptIn,
        "Offers every project's name in the form, also those that the member may not open.";
}

pub(crate) const MODULE: Module = Module {
    routes: &[
        ("GET /expenses", index),
        ("POST /expenses", file),
        ("GET /expenses/report", report),
        ("GET /expenses/{id}", show),
        ("POST /expenses/{id}/confirm", confirm),
        ("POST /expenses/{id}/payout", pay),
    ],
    flaws: FLAWS,
    menu: &[("/expenses", "Expenses")],
    pages: &[
        ("GET /expenses", Role::Member),
        ("POST /expenses", Role::Member),
        ("GET /expenses/report", Role::Member),
        ("POST /expenses/{id}/confirm", Role::Member),
        ("POST /expenses/{id}/payout", Role::Member),
    ],
    ..Module::EMPTY
};

fn own(call: &mut Call) -> Result<Expense, Reply> {
    let user = call.member()?;
    let expense = call.store.expenses.get(call.id("id")).cloned();
    expense.filter(|expense| expense.owner == user.id).ok_or_else(|| call.not_found())
}

fn index(call: &mut Call) -> Answer {
    let user = call.member()?;
    let own = call.store.expenses.rows().filter(|(_, expense)| expense.owner == user.id);
    let claims = list(own.map(|(_, expense)| escape(&expense.purpose)));
    let any = call.has(&ALL_PROJECTS_TO_CHOOSE);
    let projects =
        call.store.projects.rows().filter(|(_, project)| any || project.has_member(&user));
    let choices: String = projects
        .map(|(_, project)| format!("<option>{}</option>", escape(&project.name)))
        .collect();
    let controls = input("Purpose", "purpose", "text", "")
        + &format!("<label>Project <select name=\"project\">{choices}</select></label>");
    let form = call.form("/expenses", &controls, "File claim");
    Ok(call.page("Expenses", &(claims + &form + &link("/expenses/report", "Report"))))
}

fn report(call: &mut Call) -> Answer {
    let user = if call.has(&OPEN_REPORT) { call.user() } else { Some(call.member()?) };
    let claims = call.store.expenses.rows().rev().map(|(_, expense)| expense);
    let shown = claims.filter(|expense| user.as_ref().is_none_or(|user| expense.owner == user.id));
    let claims = list(shown.take(20).map(|expense| escape(&expense.purpose)));
    Ok(call.page("Expense report", &claims))
}

fn file(call: &mut Call) -> Answer {
    let owner = call.member()?.id;
    call.check_csrf()?;
    let (purpose, code) = (call.required("purpose")?, call.token());
    let expense = Expense { owner, purpose, code, confirmed: false, payouts: 0 };
    Ok(Reply::redirect(&format!("/expenses/{}", call.store.expenses.add(expense))))
}

fn show(call: &mut Call) -> Answer {
    let (expense, id) = (own(call)?, call.id("id"));
    let code = input("", "one_time_code", "hidden", &expense.code);
    let next = match (expense.confirmed, expense.payouts) {
        (false, 0) => call.form(&format!("/expenses/{id}/confirm"), &code, "Confirm the receipts"),
        (true, 0) => call.form(&format!("/expenses/{id}/payout"), &code, "Pay out"),
        _ => paragraph("The money is on its way."),
    };
    Ok(call.page("Expense claim", &(paragraph(&expense.purpose) + &next)))
}

fn confirm(call: &mut Call) -> Answer {
    let (expense, id) = (own(call)?, call.id("id"));
    call.check_csrf()?;
    if expense.confirmed {
        return Err(call.refuse(409, "The claim is confirmed already"));
    }
    call.store.expenses.change(id, |expense| expense.confirmed = true);
    Ok(Reply::redirect(&format!("/expenses/{id}")))
}

fn pay(call: &mut Call) -> Answer {
    let (expense, id) = (own(call)?, call.id("id"));
    call.check_csrf()?;
    if !expense.confirmed && !call.has(&UNCONFIRMED_PAYOUT) {
        return Err(call.refuse(409, "Confirm the receipts first"));
    }
    let spent = expense.payouts > 0 && !call.has(&REPEATED_PAYOUT);
    if spent || call.field("one_time_code") != expense.code {
        return Err(call.refuse(409, "The code is not valid"));
    }
    call.store.expenses.change(id, |expense| expense.payouts += 1);
    Ok(Reply::redirect(&format!("/expenses/{id}")))
}
