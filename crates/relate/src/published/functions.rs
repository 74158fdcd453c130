//! The published data functions and web functions.

use std::collections::HashSet;
use std::rc::Rc;

use shakedown_model::{Action as Deed, Request, Slot, Step};
use shakedown_oracle::page::same_page;
use shakedown_oracle::probe::is_named;
use shakedown_runner::LogMark;

use super::evidence::Note;
use super::forms::{self, FormInput};
use super::input::{Act, Action, Input, Recorded, alone};
use super::output::{File, Output, Page, TagList};
use super::{Case, actions, journal, knowledge, payloads, text};
use crate::host::*;

struct Log(LogMark);

impl Thing for Log {
    const TYPE: &'static str = "Log";
}

struct SystemConfig;

impl Thing for SystemConfig {
    const TYPE: &'static str = "SystemConfig";
}

/// The keys that `notTried` has been asked about in one relation.
#[derive(Default)]
struct Tried {
    keys: HashSet<Vec<String>>,
    repeats: u64,
}

/// How often `notTried` told a relation to leave something out.
pub(crate) fn repeats(of_relation: &Slots) -> u64 {
    of_relation.get::<Tried>().borrow().repeats
}

pub(super) async fn call(cx: &Cx<'_>, name: &str, args: &Args<'_>) -> Native {
    match name {
        "Input" => input(cx, args).await.map(value),
        "Action" | "ActionAvailableWithoutLogin" => {
            let (input, step) = recorded(cx, name, index(args, 0)?).await?;
            let is_it = |action: &Action| {
                let act = action.act();
                act.origin.is_some_and(|(_, at)| Some(at) == step) && act.login.is_none()
            };
            let all = input.actions();
            give(all.iter().find(|action| is_it(action)).or(all.first()).cloned())
        }
        "Output" if args.len() == 1 => give(Output::of_all(cx, args.get(0)?).await?),
        "Output" => give(Output::at(cx, args.get(0)?, args.int(1)?).await?),
        "Session" => give(
            Output::at(cx, args.get(0)?, args.int(1)?).await?.and_then(|output| output.session(cx)),
        ),
        "LoginAction" => give(Action::doing(Act::login(cx, &args.get::<User>(0)?.name).await)),
        "changeCredentials" => {
            let (mut acts, user) = (args.get::<Input>(0)?.acts(), &args.get::<User>(1)?.name);
            let is_others = |act: &Act| act.login.as_ref().is_some_and(|own| own != user);
            if !acts.iter().any(is_others) {
                return Ok(Value::Null);
            }
            let login = Act::login(cx, user).await;
            acts.iter_mut().filter(|act| is_others(act)).for_each(|act| *act = login.clone());
            give(Input::of(acts))
        }
        _ => making(cx, name, args),
    }
}

/// A data function's optional last argument.
fn index(args: &Args<'_>, position: usize) -> Result<i64, Fault> {
    if args.is_null(position) { Ok(1) } else { args.int(position) }
}

async fn recorded(
    cx: &Cx<'_>,
    function: &str,
    number: i64,
) -> Result<(Input, Option<usize>), Fault> {
    let view = cx.view(function, number).ok_or(Fault::Unknown)?;
    let Recorded { input, step } = thing(&view).ok_or(Fault::Unknown)?;
    Ok((Input::source(cx, *input).await, *step))
}

async fn input(cx: &Cx<'_>, args: &Args<'_>) -> Result<Input, Fault> {
    let actions: Vec<Action> = match args.0.first() {
        None | Some(Value::Int(_)) => {
            let number = index(args, 0)?;
            let bound = cx.state::<Case>().borrow().slots.get(&number).cloned();
            return match bound {
                Some(follow_up) => Ok(follow_up),
                None => Ok(recorded(cx, "Input", number).await?.0),
            };
        }
        Some(Value::List(_)) => args.list(0)?,
        Some(_) => (0..args.len()).map(|at| args.get(at).cloned()).collect::<Result<_, _>>()?,
    };
    Ok(Input::of(actions.iter().map(Action::act).collect()))
}

/// The functions that give an input, an action or another value to work with.
fn making(cx: &Cx<'_>, name: &str, args: &Args<'_>) -> Native {
    let with = |position, act: Option<Act>| {
        let (copy, Some(act)) = (args.get::<Input>(0)?.copy(), act) else { return Ok(Value::Null) };
        give(copy.insert(args.int(position)?, act)?.then_some(copy))
    };
    let view = |position| {
        Ok::<_, Fault>(cx.view(name, index(args, position)?).ok_or(Fault::Unknown)?.as_int()?)
    };
    match name {
        "addAction" => with(1, Some(args.get::<Action>(2)?.act())),
        "copyActionTo" => {
            let (acts, from) = (args.get::<Input>(0)?.acts(), usize::try_from(args.int(1)?));
            with(2, from.ok().and_then(|from| acts.into_iter().nth(from)))
        }
        "Wait" => give(Action::of(Step::new(Deed::Wait {
            milliseconds: args.int(0)?.try_into().unwrap_or(0),
        }))),
        "RequestUrlAction" => {
            let outside =
                || Fault::Inconclusive("the relation asks for a URL outside the target".into());
            let path = actions::within(cx, args.text(0)?).ok_or_else(outside)?;
            let page =
                Step::send(Request::new("GET", path.split('?').next().unwrap_or(path)), None);
            give(Action::of(Step {
                follow: true,
                ..actions::opening(&alone(&page), path).step().clone()
            }))
        }
        "RandomValue" => give(text::random_value(cx.seed(), view(1)?, &args.value(0)?.to_string())),
        "parameterValuesUsedByOtherUsers" => give(values_of_others(cx, args)?),
        "ParameterValueUsedByOtherUsers" => {
            give(values_of_others(cx, args)?.into_iter().nth(view(2)? as usize))
        }
        "reservedKeywords" => {
            let Some(user) = args.optional::<User>(0)? else { return give(Vec::<String>::new()) };
            give(Vec::from_iter(
                password(cx, user).into_iter().chain(knowledge::own_words(cx, &user.name)),
            ))
        }
        "updateStringFormInput" => give(args.get::<FormInput>(0)?.set(&text::of(args.value(1)?))?),
        "setResetBrowserBetweenInputs" => {
            cx.state::<Case>().borrow_mut().keeps_browser = !args.flag(0)?;
            Ok(Value::Null)
        }
        // No dialog ever opens: `hasAlert` reads the page.
        "setKeepDialogsOpen" => Ok(Value::Null),
        "getSysConfig" => give(SystemConfig),
        "SystemConfig.getSignupUserParam" => give(
            cx.world.sign_up.as_ref().map_or("username".into(), |sign_up| sign_up.username.name()),
        ),
        "Log" => cx
            .runner()
            .log_mark()
            .map(Log)
            .map(value)
            .ok_or_else(|| Fault::Skip("it needs app.logs".into())),
        "Log.newLines" => {
            let (after, since) =
                (args.get::<Log>(0)?.0.clone().advance(), args.get::<Log>(1)?.0.clone().advance());
            give(Vec::from_iter(since.strip_suffix(&after).unwrap_or(&since).lines()))
        }
        "User.password" => give(password(cx, args.get(0)?)),
        "File.absolutePath" => give(args.get::<File>(0)?.0.download()),
        "TagList.id" => give(&args.get::<TagList>(0)?.group.id),
        _ => match asking(cx, name, args) {
            Err(Fault::Unknown) => text::call(name, args),
            answer => answer.map(value),
        },
    }
}

/// The functions that answer yes or no.
fn asking(cx: &Cx<'_>, name: &str, args: &Args<'_>) -> Result<bool, Fault> {
    let world = cx.world;
    let act = || args.get::<Action>(0).map(Action::act);
    let user = |at| Ok::<_, Fault>(args.optional::<User>(at)?.map(|user| user.name.as_str()));
    let is_beyond = |user, url: &str| !url.is_empty() && !knowledge::can_reach(cx, user, url);
    Ok(match name {
        "isLogin" => act()?.is_login(world),
        "isSignup" => world.is_signup(&act()?.call()),
        "isLogout" => world.is_logout(&act()?.call()),
        "isResetPassword" => {
            let call = act()?.call();
            !call.is_safe()
                && is_named(&call.path(), "password")
                && is_named(&call.path(), "reset forgot recover")
        }
        "afterLogin" => {
            let action = args.get::<Action>(0)?;
            action.login_within(action.position()).is_some() && !action.act().is_aside
        }
        "isEncrypted" => actions::url(cx, &act()?.step).starts_with("https:"),
        "isAdmin" => args.optional::<User>(0)?.is_some_and(|user| user.admin),
        "isSupervisorOf" => match (args.optional::<User>(0)?, args.optional::<User>(1)?) {
            (_, None) => true,
            (user, Some(other)) => user.is_some_and(|user| user.has_rights_over(other)),
        },
        "User.isSimilar" => user(0)? == user(1)?,
        "cannotReachThroughGUI" => args.is_null(1) || is_beyond(user(0)?, args.text(1)?),
        "notVisibleWithoutLoggingIn" => is_beyond(None, args.text(0)?),
        "notAvailableWithoutLoggingIn" => {
            let act = act()?;
            act.login.is_none() && is_beyond(None, &actions::url(cx, &act.step))
        }
        "userCanRetrieveContent" => can_retrieve(cx, user(0)?, args.value(1)?),
        "isError" => thing::<Output>(args.value(0)?).is_none_or(|output| output.is_error(cx)),
        "notTried" => not_tried(cx, args),
        "isUserIdParameter" => actions::parameter(&act()?.step, args.int(1)?)
            .is_some_and(|(name, _)| forms::is_user_field(world, &name)),
        "urlOfActionChangesOverMultipleExecutions" => act()?
            .step
            .bindings
            .iter()
            .any(|own| matches!(own.into, Slot::Path(_) | Slot::Query(_))),
        "isFormInputForFilePath" => args.get::<FormInput>(0)?.is_file_path(),
        "SystemConfig.isBrowserCertificateRequired" => {
            world.options.target.tls.client_certificate.is_some()
        }
        _ => return Err(Fault::Unknown),
    })
}

fn password(cx: &Cx<'_>, user: &User) -> Option<String> {
    Some(cx.world.access.user(&user.name)?.password.as_ref()?.expose().to_owned())
}

fn values_of_others(cx: &Cx<'_>, args: &Args<'_>) -> Result<Vec<String>, Fault> {
    let action = args.get::<Action>(0)?;
    let Some((name, _)) = actions::parameter(&action.act().step, args.int(1)?) else {
        return Ok(Vec::new());
    };
    Ok(knowledge::values_of_others(cx.world, action.user().as_deref(), &name))
}

/// The payloads of the case are part of the key, so that each of them is tried.
fn not_tried(cx: &Cx<'_>, args: &Args<'_>) -> bool {
    let lists =
        cx.entry.relation.data.iter().filter(|used| payloads::list(cx.world, &used.name).is_some());
    let payloads = lists.filter_map(|used| cx.view(&used.name, 1));
    let key = payloads.chain(args.0.iter().cloned()).map(|part| part.to_string()).collect();
    let memory = cx.memory::<Tried>();
    let mut tried = memory.borrow_mut();
    let is_new = tried.keys.insert(key);
    tried.repeats += u64::from(!is_new);
    is_new
}

fn pages_in(content: &Value) -> Vec<Rc<Page>> {
    match (thing::<Output>(content), thing::<File>(content)) {
        (Some(output), _) => output.pages.clone(),
        (_, Some(file)) => vec![file.0.clone()],
        _ => content.as_list().unwrap_or_default().iter().flat_map(pages_in).collect(),
    }
}

fn can_retrieve(cx: &Cx<'_>, user: Option<&str>, content: &Value) -> bool {
    let (pages, known) = (pages_in(content), knowledge::pages_of(cx, user));
    let mut views = pages.iter().filter_map(|page| page.view());
    let is_known = views.any(|view| known.iter().any(|stored| same_page(&view.page, stored)));
    if let Some(page) = pages.first().filter(|_| !is_known) {
        journal(cx).note(Note::Foreign(page.clone(), user.map(str::to_owned)));
    }
    is_known
}
