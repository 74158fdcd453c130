//! Inputs, and the actions in them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use shakedown_model::{Action as Deed, Channel, Scenario, Slot, Step};

use super::output::Page;
use super::session::Session;
use super::{Case, forms};
use crate::host::*;

/// An item of a data function: a source input, or one of its steps.
pub(crate) struct Recorded {
    pub input: usize,
    pub step: Option<usize>,
}

impl Thing for Recorded {
    const TYPE: &'static str = "Recorded";
}

/// What an action does, apart from the input that it stands in.
#[derive(Clone)]
pub(super) struct Act {
    /// Its bindings count the steps of `origin`.
    pub step: Step,
    pub origin: Option<(Rc<Scenario>, usize)>,
    /// The user whom it logs in. Its step is then the login's request, where that is known.
    pub login: Option<String>,
    /// A visitor's step amid a user's, which stays the visitor's.
    pub is_aside: bool,
    pub session: Option<Session>,
    pub changed: Option<Slot>,
}

pub(super) struct Sequence {
    /// Each with the number that its `Action` finds it by.
    acts: Vec<(usize, Act)>,
    /// Its index, if it is a source input.
    pub source: Option<usize>,
    /// A page for each act, once it has run.
    pub pages: Option<Vec<Rc<Page>>>,
    /// The answers to its logins, by position.
    pub logins: HashMap<usize, Rc<Page>>,
}

#[derive(Clone)]
pub(super) struct Input(pub Rc<RefCell<Sequence>>);

#[derive(Clone)]
pub(super) struct Action {
    pub input: Input,
    number: usize,
}

impl Thing for Input {
    const TYPE: &'static str = "Input";

    fn equals(&self, other: &Self) -> bool {
        self.acts() == other.acts()
    }
}

impl Thing for Action {
    const TYPE: &'static str = "Action";

    fn equals(&self, other: &Self) -> bool {
        self.act() == other.act()
    }

    fn text(&self) -> String {
        self.act().call().operation().to_owned()
    }
}

impl PartialEq for Act {
    fn eq(&self, other: &Self) -> bool {
        self.step == other.step && self.login == other.login
    }
}

/// A step as a call, for the changes and questions that need no other step.
pub(super) fn alone(step: &Step) -> Call {
    Call::of(Scenario::of(vec![step.clone()]))
}

impl Act {
    pub fn new(step: Step) -> Self {
        Self { step, origin: None, login: None, is_aside: false, session: None, changed: None }
    }

    pub async fn login(cx: &Cx<'_>, user: &str) -> Self {
        let replica = cx.runner().holdings(user).await.and_then(|held| held.login);
        let by_request = replica.and_then(|login| {
            let (step, last) =
                (login.scenario.steps.last()?.clone(), login.scenario.steps.len() - 1);
            Some(Self {
                origin: Some((Rc::new(login.scenario), last)),
                ..Self::new(Step { follow: true, ..step })
            })
        });
        let act = by_request.unwrap_or_else(|| Self::new(Step::new(Deed::Login {})));
        Self { login: Some(user.to_owned()), ..act }
    }

    pub fn call(&self) -> Call {
        alone(&self.step)
    }

    pub fn is_login(&self, world: &World) -> bool {
        self.login.is_some() || world.is_login(&self.call())
    }
}

impl Input {
    pub fn of(acts: Vec<Act>) -> Self {
        let acts = acts.into_iter().enumerate().collect();
        Self(Rc::new(RefCell::new(Sequence {
            acts,
            source: None,
            pages: None,
            logins: HashMap::new(),
        })))
    }

    /// A stored scenario names each step's user; here a login stands wherever the user changes.
    pub async fn source(cx: &Cx<'_>, index: usize) -> Self {
        let case = cx.state::<Case>();
        if let Some(opened) = case.borrow().sources.get(&index) {
            return opened.clone();
        }
        let origin = Rc::new(cx.world.inputs[index].clone());
        let (mut acts, mut current) = (Vec::new(), None);
        for (at, step) in origin.steps.iter().enumerate() {
            let is_login = matches!(step.action, Deed::Login {});
            if let Some(user) =
                step.user.as_deref().filter(|user| is_login || current != Some(*user))
            {
                let login = Act::login(cx, user).await;
                // An account that the scenario registers needs its sign-up wherever it logs in.
                acts.push(Act {
                    origin: login.origin.clone().or(Some((origin.clone(), at))),
                    ..login
                });
                current = Some(user);
            }
            if !is_login {
                let is_aside = step.user.is_none() && current.is_some();
                acts.push(Act {
                    origin: Some((origin.clone(), at)),
                    is_aside,
                    ..Act::new(step.clone())
                });
            }
        }
        let input = Self::of(acts);
        input.0.borrow_mut().source = Some(index);
        case.borrow_mut().sources.insert(index, input.clone());
        input
    }

    pub fn acts(&self) -> Vec<Act> {
        self.0.borrow().acts.iter().map(|(_, act)| act.clone()).collect()
    }

    pub fn actions(&self) -> Vec<Action> {
        self.0
            .borrow()
            .acts
            .iter()
            .map(|(number, _)| Action { input: self.clone(), number: *number })
            .collect()
    }

    pub fn copy(&self) -> Self {
        Self::of(self.acts())
    }

    fn change<T>(&self, change: impl FnOnce(&mut Vec<(usize, Act)>) -> T) -> Result<T, Fault> {
        let mut sequence = self.0.borrow_mut();
        if sequence.source.is_some() {
            return Err(Fault::Error(
                "a source input cannot change; CREATE(Input(2), Input(1)) makes a copy".into(),
            ));
        }
        sequence.pages = None;
        sequence.logins.clear();
        Ok(change(&mut sequence.acts))
    }

    /// False if there is no such position.
    pub fn insert(&self, position: i64, act: Act) -> Result<bool, Fault> {
        const MAX_ACTIONS: usize = 1000;
        self.change(|acts| {
            let position = usize::try_from(position)
                .ok()
                .filter(|at| *at <= acts.len() && acts.len() < MAX_ACTIONS);
            position.map(|position| acts.insert(position, (acts.len(), act))).is_some()
        })
    }
}

impl Action {
    pub fn of(step: Step) -> Self {
        Self::doing(Act::new(step))
    }

    pub fn doing(act: Act) -> Self {
        Self { input: Input::of(vec![act]), number: 0 }
    }

    pub fn position(&self) -> usize {
        self.input
            .0
            .borrow()
            .acts
            .iter()
            .position(|(number, _)| *number == self.number)
            .unwrap_or(0)
    }

    pub fn act(&self) -> Act {
        self.input.0.borrow().acts[self.position()].1.clone()
    }

    /// Who logged in last among the first `count` actions of its input.
    pub fn login_within(&self, count: usize) -> Option<String> {
        self.input.0.borrow().acts.iter().take(count).rev().find_map(|(_, act)| act.login.clone())
    }

    pub fn user(&self) -> Option<String> {
        self.login_within(self.position() + 1).filter(|_| !self.act().is_aside)
    }

    pub fn change(&self, change: impl FnOnce(&mut Act)) -> Result<bool, Fault> {
        let position = self.position();
        self.input.change(|acts| change(&mut acts[position].1)).map(|()| true)
    }

    /// False for an action that sends no request, and for a DELETE, which with other values could
    /// take more than its input made.
    pub fn change_request(&self, change: impl FnOnce(Call) -> Call) -> Result<bool, Fault> {
        let call = self.act().call();
        if matches!(call.method(), "" | "DELETE") {
            return Ok(false);
        }
        let changed = change(call);
        self.change(|act| {
            act.step = changed.step().clone();
            act.changed = changed.changed.or(act.changed.take());
        })
    }
}

pub(super) fn member(cx: &Cx<'_>, input: &Input, member: &str, args: &Args<'_>) -> Native {
    let channel = match member {
        "actions" => return give(input.actions()),
        "addAction" => return give(input.insert(args.int(1)?, args.get::<Action>(2)?.act())?),
        "containFormInputForFilePath" => {
            return give(
                input.actions().iter().any(|action| forms::has_file_path(cx.world, action)),
            );
        }
        "setUseWeakEncryption" => Channel::WeakCiphers,
        "setUseOutdatedCertificate" => Channel::ExpiredCertificate,
        "setUseRemovedCertificate" => Channel::NoCertificate,
        _ => return Err(Fault::Unknown),
    };
    let channel = if args.flag(1)? { channel } else { Channel::Usual };
    cx.runner().has_channel(channel).map_err(|skip| Fault::Skip(skip.to_string()))?;
    input.change(|acts| acts.iter_mut().for_each(|(_, act)| act.step.channel = channel))?;
    give(true)
}
