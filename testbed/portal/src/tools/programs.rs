//! Tools that hand a value to a shell, a template engine or an interpreter.

use std::collections::HashMap;
use std::time::Duration;

use super::engines::expressions::{evaluate, expand};
use super::engines::{outside, shell};
use super::{lookup, tool};
use crate::call::Call;
use crate::html::{input, link, paragraph};
use crate::module::{Module, Role::Member};
use crate::reply::{Answer, Reply};
use crate::{Needs, Planted};

crate::plant! {
    SHELL_LOOKUP: "shell-lookup", "command-injection", "GET /tools/address", Needs::Nothing,
        "Joins `name` into a command line, and shows the output.";
    SHELL_WAKE: "shell-wake", "command-injection", "POST /tools/wake", Needs::Nothing,
        "Joins `host` into a command line, and shows no output.";
    SHELL_USAGE: "shell-usage", "timed-injection", "GET /tools/usage", Needs::OptIn,
        "Joins `team` into a command line, on a machine that shows no output and has no network.";
    GREETING_TEMPLATE: "greeting-template", "template-injection", "GET /tools/greeting", Needs::Nothing,
        "Joins `guest` into a template before rendering it.";
    EVALUATED_FORMULA: "evaluated-formula", "code-injection", "GET /tools/calculator", Needs::Nothing,
        "Evaluates `formula` as code. The twin rightly still does arithmetic.";
    INCLUDED_SIGNATURE: "included-signature", "code-injection", "POST /tools/signature", Needs::Nothing,
        "Saves `signature` in a file that a later page runs.";
}

pub(crate) const MODULE: Module = Module {
    routes: &[
        ("GET /tools/address", address),
        ("POST /tools/wake", wake),
        ("GET /tools/usage", usage),
        ("GET /tools/greeting", greeting),
        ("GET /tools/calculator", calculator),
        ("GET /tools/signature", signature),
        ("POST /tools/signature", save_signature),
    ],
    flaws: FLAWS,
    pages: &[
        ("GET /tools/address", Member),
        ("POST /tools/wake", Member),
        ("GET /tools/usage", Member),
        ("GET /tools/greeting", Member),
        ("GET /tools/calculator", Member),
        ("GET /tools/signature", Member),
        ("POST /tools/signature", Member),
    ],
    ..Module::EMPTY
};

#[derive(Default)]
struct Signatures(HashMap<u64, String>);

pub(super) fn entries(call: &mut Call) -> Vec<String> {
    vec![
        lookup("/tools/address", "name", "gate.test", "Look up a machine"),
        lookup("/tools/greeting", "guest", "Captain", "Preview a greeting"),
        lookup("/tools/calculator", "formula", "12*30", "Calculate"),
        link("/tools/usage?team=pilots", "Count the pilots' disk usage"),
        link("/tools/signature", "Your mail signature"),
        call.form("/tools/wake", &input("Machine", "host", "text", "gate.test"), "Wake it"),
    ]
}

fn run(call: &Call, flaw: &Planted, program: &str, argument: &str) -> shell::Effects {
    let argument = if call.has(flaw) { argument.into() } else { shell::quote(argument) };
    shell::run(&format!("{program} {argument}"))
}

fn address(call: &mut Call) -> Answer {
    let output = run(call, &SHELL_LOOKUP, "host", &call.query("name")).output;
    tool(call, "Address", &paragraph(&output))
}

fn wake(call: &mut Call) -> Answer {
    call.check_csrf()?;
    let address = run(call, &SHELL_WAKE, "wake", &call.field("host")).address;
    let page = tool(call, "Wake", &paragraph("The machine was asked to wake up."))?;
    Ok(Reply::later(async move {
        outside::visit(&address.unwrap_or_default()).await;
        page
    }))
}

fn usage(call: &mut Call) -> Answer {
    let seconds = run(call, &SHELL_USAGE, "du", &call.query("team")).seconds;
    let page = tool(call, "Usage", &paragraph("The count will come by mail."))?;
    Ok(Reply::later(async move {
        tokio::time::sleep(Duration::from_secs(seconds)).await;
        page
    }))
}

fn greeting(call: &mut Call) -> Answer {
    let text = format!("Welcome aboard, {}", call.query("guest"));
    let text = if call.has(&GREETING_TEMPLATE) { expand(&text, "{{", "}}") } else { text };
    tool(call, "Greeting", &paragraph(&text))
}

fn calculator(call: &mut Call) -> Answer {
    let value = evaluate(&call.query("formula"), call.has(&EVALUATED_FORMULA));
    let text = value.map_or("That is no formula.".into(), |value| format!("That makes {value}."));
    tool(call, "Calculator", &paragraph(&text))
}

fn signature(call: &mut Call) -> Answer {
    let user = call.member()?;
    let saved = call.state::<Signatures>().0.get(&user.id).cloned().unwrap_or_default();
    let shown = if call.has(&INCLUDED_SIGNATURE) { expand(&saved, "<?=", "?>") } else { saved };
    let form = call.form("/tools/signature", &input("Text", "signature", "text", ""), "Save");
    tool(call, "Signature", &(paragraph(&shown) + &form))
}

fn save_signature(call: &mut Call) -> Answer {
    let user = call.member()?;
    call.check_csrf()?;
    let text = call.required("signature")?;
    call.state::<Signatures>().0.insert(user.id, text);
    tool(call, "Signature", &paragraph("Your signature is saved."))
}
