//! What a relation can ask for with `@needs`.

use shakedown_runner::Runner;

use crate::world::World;

type IsMet = fn(&World, &Runner) -> bool;

/// Each need, how the report words it, and its test.
const NEEDS: [(&str, &str, IsMet); 15] = [
    ("user", "a user under [[users]]", |world, _| !world.users.is_empty()),
    ("two-users", "two users under [[users]], or one and a sign-up", |world, _| {
        world.users.iter().any(|user| !world.others(Some(user)).is_empty())
    }),
    ("admin", "a user with admin = true", |world, _| world.users.iter().any(|user| user.admin)),
    ("sign-up", "a sign-up: one in the source inputs, or login.signup", |world, _| {
        world.sign_up.is_some()
    }),
    ("logout", "a logout: one in the source inputs, or login.logout", |world, _| {
        world.has_logout()
    }),
    ("crawl", "a crawl", |world, _| world.site.is_some()),
    ("browser", "Chromium", |_, runner| runner.has_browser().is_ok()),
    ("https", "an https URL", |_, runner| runner.url().starts_with("https:")),
    ("app.logs", "app.logs", |world, _| !world.options.target.app.logs.is_empty()),
    ("app.clock", "app.clock", |_, runner| runner.has_clock()),
    ("app.reset", "app.reset", |_, runner| runner.has_reset()),
    ("app.files", "app.files", |world, _| world.options.target.app.files.is_some()),
    ("tls.plain_url", "tls.plain_url", |world, _| world.options.target.tls.plain_url.is_some()),
    ("tls.client_certificate", "tls.client_certificate", |world, _| {
        world.options.target.tls.client_certificate.is_some()
    }),
    ("tls.expired_certificate", "tls.expired_certificate", |world, _| {
        world.options.target.tls.expired_certificate.is_some()
    }),
];

pub(crate) fn is_known(need: &str) -> bool {
    need.starts_with("lists.") || NEEDS.iter().any(|(name, ..)| *name == need)
}

pub(crate) fn names() -> String {
    format!("{} or lists.NAME", NEEDS.map(|(name, ..)| name).join(", "))
}

/// A reason such as "needs app.clock", unless all are met.
pub(crate) fn unmet(needs: &[&str], world: &World, runner: &Runner) -> Option<String> {
    let lacking = needs.iter().filter_map(|need| match need.strip_prefix("lists.") {
        Some(list) => world.options.list(list).is_empty().then(|| format!("relate.{need}")),
        None => {
            let (_, wording, is_met) = NEEDS.iter().find(|(name, ..)| name == need)?;
            (!is_met(world, runner)).then(|| (*wording).to_owned())
        }
    });
    lacking.reduce(|first, next| format!("{first} and {next}")).map(|all| format!("needs {all}"))
}
