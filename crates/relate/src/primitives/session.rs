//! The natives of `library/session.smrl`.

mod holdings;

use shakedown_model::{
    Action, Channel, Credential, Credentials, Fact, Forgery, Label, Request, Scenario, Step, Watch,
};
use shakedown_oracle::probe::insert_step;

use crate::host::*;

/// The one name under which relations keep credentials.
const KEPT: &str = "earlier";

pub(crate) async fn native(cx: &Cx<'_>, name: &str, args: &Args<'_>) -> Native {
    match name.split_once('.') {
        Some(("User", member)) => holdings::member(cx, member, args).await,
        Some(("Call", member)) => changed(member, args),
        Some(("Answer", member)) => observed(cx, member, args),
        _ => match name {
            "loginSteps" => {
                let login = holdings::of(cx, args.get(0)?).await?.login;
                give(login.map(|login| Call::of(login.scenario)))
            }
            "newSession" => give(Call::of(Scenario::of(vec![new_session(cx.world, args.get(0)?)]))),
            "endedSession" => give(ended_session(cx.world, args.get(0)?)),
            "declaredNumber" => give(declared_number(cx.world, args.text(0)?)?),
            "waiting" => {
                let milliseconds = args.int(0)?.max(0).unsigned_abs().saturating_mul(1000);
                give(Call::of(Scenario::of(vec![Step::new(Action::Wait { milliseconds })])))
            }
            _ => Err(Fault::Unknown),
        },
    }
}

pub(crate) fn data(world: &World, name: &str) -> Option<Vec<Value>> {
    if name != "Member" {
        return None;
    }
    let login_of = |user: &User| world.access.login_of(world.access.user(&user.name)?);
    let has_calls =
        |user: &&User| world.calls.iter().any(|call| call.step().user.as_ref() == Some(&user.name));
    let mut members: Vec<&User> = Vec::new();
    for user in world.users.iter().filter(has_calls) {
        if members.iter().all(|other| login_of(other) != login_of(user)) {
            members.push(user);
        }
    }
    Some(members.into_iter().cloned().map(value).collect())
}

fn declared_number(world: &World, list: &str) -> Result<i64, Fault> {
    let number = match world.options.list(list) {
        [only] => only.trim().parse::<u32>().ok().filter(|own| (1..=1_000_000).contains(own)),
        _ => None,
    };
    let advice =
        || format!("relate.lists.{list} must hold one whole number above 0, such as [\"90\"]");
    number.map(i64::from).ok_or_else(|| Fault::Error(advice()))
}

fn act(user: &User, action: Action, operation: Option<String>) -> Step {
    Step { user: Some(user.name.clone()), operation, ..Step::new(action) }
}

/// As source inputs name it: without an origin or a query.
fn operation(method: &str, path: &str) -> String {
    let path =
        path.split_once("://").and_then(|(_, rest)| Some(&rest[rest.find('/')?..])).unwrap_or(path);
    format!("{method} {}", path.split('?').next().unwrap_or_default())
}

fn new_session(world: &World, user: &User) -> Step {
    let login = world.access.user(&user.name).and_then(|own| world.access.login_of(own));
    let named = login.filter(|login| !login.path.is_empty());
    act(user, Action::Login {}, named.map(|login| operation(&login.method, &login.path)))
}

fn ended_session(world: &World, user: &User) -> Option<Call> {
    let login = world.access.user(&user.name).and_then(|own| world.access.login_of(own));
    let mut scenario = match login.and_then(|login| login.logout.as_ref()) {
        Some(logout) => {
            let operation = Some(operation(&logout.method, &logout.path));
            Scenario::of(vec![act(user, Action::Logout {}, operation)])
        }
        None => {
            // A GET may only show the page with the button.
            let known = world
                .calls
                .iter()
                .filter(|call| world.is_logout(call) && call.step().user.is_some());
            let known =
                known.filter(|call| call.step().request().is_some() && call.method() != "DELETE");
            let sent = known.min_by_key(|call| call.is_safe()).map(|call| call.wholly_by(user));
            let logout = sent.or_else(|| offered_logout(world, user))?;
            logout.edit(|step| step.labels = vec![Label::Logout]).scenario
        }
    };
    if !matches!(scenario.steps.first()?.action, Action::Login {}) {
        insert_step(&mut scenario, 0, new_session(world, user));
    }
    Some(Call::of(scenario))
}

/// The one that a crawl saw, and ended before it could send.
fn offered_logout(world: &World, user: &User) -> Option<Call> {
    let (method, path) = world.site.as_ref()?.logout.as_ref()?.split_once(' ')?;
    let request = Request { base: Some(String::new()), ..Request::new(method, path) };
    let step = Step::send(request, Some(&user.name));
    (!path.contains('{')).then(|| Call::of(Scenario::of(vec![step])))
}

/// What a word that a relation wrote stands for.
fn choice<T: Clone>(word: &str, choices: &[(&str, T)]) -> Result<T, Fault> {
    let chosen = choices.iter().find(|(name, _)| *name == word).map(|(_, own)| own.clone());
    chosen.ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
        Fault::Error(format!("`{word}` is none of {}", names.join(", ")))
    })
}

fn place(word: &str) -> Result<Watch, Fault> {
    choice(word, &[("log", Watch::Log), ("body", Watch::Body), ("cookies", Watch::Cookies)])
}

fn changed(member: &str, args: &Args<'_>) -> Native {
    let call = args.get::<Call>(0)?;
    give(match member {
        "holding" => {
            let choices = [
                ("stale", Some(Credentials::Stale)),
                ("before-login", Some(Credentials::BeforeLogin)),
                ("altered", Some(Credentials::Forged(Forgery::Signature))),
                ("unsigned", Some(Credentials::Forged(Forgery::Unsigned))),
                ("kept", Some(Credentials::Kept(KEPT.into()))),
                ("visitor", None),
            ];
            let chosen = choice(args.text(1)?, &choices)?;
            call.edit(|step| {
                step.user.take_if(|_| matches!(chosen, None | Some(Credentials::Kept(_))));
                step.credentials = chosen.unwrap_or_default();
            })
        }
        "keeping" => call.edit_scenario(|scenario| {
            scenario.steps.first_mut().into_iter().for_each(|step| step.keep = Some(KEPT.into()));
        }),
        "signedWith" => {
            let key = args.text(1)?.to_owned();
            call.edit(|step| step.credentials = Credentials::Forged(Forgery::Signed { key }))
        }
        "over" => {
            let choices = [
                ("plain-http", Channel::Plain),
                ("weak-ciphers", Channel::WeakCiphers),
                ("expired-certificate", Channel::ExpiredCertificate),
                ("no-certificate", Channel::NoCertificate),
            ];
            let channel = choice(args.text(1)?, &choices)?;
            call.edit(|step| step.channel = channel)
        }
        "watching" => {
            let place = place(args.text(1)?)?;
            call.edit(|step| step.watch.push(place))
        }
        _ => return Err(Fault::Unknown),
    })
}

fn observed(cx: &Cx<'_>, member: &str, args: &Args<'_>) -> Native {
    let answer = args.get::<Answer>(0)?;
    let fact = match member {
        "reveals" => {
            let secrets = [("password", Credential::Password), ("token", Credential::Token)];
            Fact::Reveals { secret: choice(args.text(1)?, &secrets)?, place: place(args.text(2)?)? }
        }
        "logged" => Fact::LogContains(args.text(1)?.into()),
        "tookWeakCipher" => Fact::WeakCipher {},
        "weakCipher" => return give(answer.ran().watched.weak_cipher),
        _ => return Err(Fault::Unknown),
    };
    give(cx.observe(answer, fact))
}
