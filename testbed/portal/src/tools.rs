//! Small tools for members, each of which mishandles its input in one way.

pub(crate) mod addresses;
pub(crate) mod echoes;
mod engines;
pub(crate) mod files;
pub(crate) mod parsing;
pub(crate) mod programs;
pub(crate) mod queries;

use crate::call::Call;
use crate::html::{input, list};
use crate::module::{Module, Role};
use crate::reply::Answer;

pub(crate) const MODULE: Module = Module {
    routes: &[("GET /tools", index)],
    menu: &[("/tools", "Tools")],
    pages: &[("GET /tools", Role::Member)],
    ..Module::EMPTY
};

fn index(call: &mut Call) -> Answer {
    call.member()?;
    let entries = [
        queries::entries(call),
        programs::entries(call),
        echoes::entries(),
        files::entries(call),
        addresses::entries(call),
        parsing::entries(),
    ];
    tool(call, "Tools", &list(entries.concat()))
}

/// A page for members.
fn tool(call: &mut Call, title: &str, body: &str) -> Answer {
    call.member()?;
    Ok(call.page(title, body))
}

/// A form of one field that is sent with GET.
fn lookup(action: &str, name: &str, value: &str, button: &str) -> String {
    let field = input("", name, "text", value);
    format!("<form action=\"{action}\">{field}<button>{button}</button></form>")
}
