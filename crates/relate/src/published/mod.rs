//! The vocabulary of the published relations, as `library/published.smrl` declares it.
//!
//! It treats an input as a browser would: each action is taken by whoever logged in last.

mod actions;
mod evidence;
mod forms;
mod functions;
mod input;
mod knowledge;
mod output;
mod payloads;
mod playback;
mod session;
mod tags;
mod text;

use std::collections::HashMap;

use shakedown_model::{Action as Deed, Step};

use self::evidence::Journal;
pub(crate) use self::functions::repeats;
use self::input::{Action, Input, Recorded};
use self::session::{Cookie, Session};
use crate::host::*;

/// What one case has bound and seen.
#[derive(Default)]
struct Case {
    slots: HashMap<i64, Input>,
    /// The source inputs that it has opened, by their index.
    sources: HashMap<usize, Input>,
    journal: Journal,
    /// `setResetBrowserBetweenInputs(false)` is in force.
    keeps_browser: bool,
    /// Who was logged in when the last input ended.
    last_user: Option<String>,
}

pub(crate) async fn native(cx: &Cx<'_>, name: &str, args: &Args<'_>) -> Native {
    match name.split_once('.') {
        Some(("Input", member)) => input::member(cx, args.get(0)?, member, args),
        Some(("Action", "session")) => session::sent_with(cx, args.get(0)?).await.map(value),
        Some(("Action", member)) => actions::member(cx, args.get(0)?, member, args),
        Some(("FormInput", member)) => forms::member(args.get(0)?, member),
        Some(("Output", member)) => output::member(cx, args.get(0)?, member, args),
        Some(("Session", member)) => session::member(args.get(0)?, member, args),
        _ => functions::call(cx, name, args).await,
    }
}

pub(crate) fn data(world: &World, name: &str) -> Option<Vec<Value>> {
    let steps = || {
        let inputs = world.inputs.iter().enumerate();
        inputs.flat_map(|(input, all)| {
            all.steps.iter().enumerate().map(move |(at, step)| (input, at, step))
        })
    };
    let recorded =
        |(input, at, _): (usize, usize, &Step)| value(Recorded { input, step: Some(at) });
    let is_public = |step: &Step| {
        let call = input::alone(step);
        step.user.is_none()
            && step.request().is_some()
            && !world.is_login(&call)
            && !world.is_logout(&call)
    };
    Some(match name {
        "Input" => knowledge::telling_first(world)
            .map(|input| value(Recorded { input, step: None }))
            .collect(),
        "Action" => steps().map(recorded).collect(),
        "ActionAvailableWithoutLogin" => {
            let mut seen = std::collections::HashSet::new();
            steps()
                .filter(|(.., step)| is_public(step) && seen.insert(&step.operation))
                .map(recorded)
                .collect()
        }
        "Log" => world.options.target.app.logs.iter().take(1).map(|_| Value::Null).collect(),
        // These views only count; the function works its value out when it is called.
        "RandomValue" | "ParameterValueUsedByOtherUsers" => (0..10).map(Value::Int).collect(),
        _ => payloads::list(world, name)?.into_iter().map(value).collect(),
    })
}

pub(crate) fn construct(_: &Cx<'_>, type_name: &str, args: &Args<'_>) -> Native {
    match type_name {
        "CookieSession" => give(Session::default()),
        "Cookie" => give(Cookie { name: args.text(0)?.into(), value: args.text(1)?.into() }),
        "ResetSUTAction" => give(Action::of(Step::new(Deed::Reset {}))),
        _ => Err(Fault::Unknown),
    }
}

pub(crate) fn create(cx: &Cx<'_>, slot: i64, from: Value) -> Result<bool, Fault> {
    let copy = match (thing::<Input>(&from), thing::<Action>(&from)) {
        (Some(input), _) => input.copy(),
        (_, Some(action)) => Input::of(vec![action.act()]),
        _ => {
            return Err(Fault::Error(format!(
                "CREATE takes an Input or an Action, not {}",
                from.type_name()
            )));
        }
    };
    let case = cx.state::<Case>();
    let slots = &mut case.borrow_mut().slots;
    // The first slot is the source input that the case is about.
    let is_free = slot > 1 && !slots.contains_key(&slot);
    if is_free {
        slots.insert(slot, copy);
    }
    Ok(is_free)
}

pub(crate) fn release(cx: &Cx<'_>, slot: i64) {
    cx.state::<Case>().borrow_mut().slots.remove(&slot);
}

fn journal(cx: &Cx<'_>) -> Journal {
    cx.state::<Case>().borrow().journal.clone()
}

pub(crate) fn begin(cx: &Cx<'_>) {
    journal(cx).clear();
}

pub(crate) fn failed(cx: &Cx<'_>) {
    journal(cx).testify(cx);
}
