//! The users that the file gets.

use shakedown_model::access::variable_name;
use shakedown_model::text::words;
use shakedown_model::{Login, LoginKind, User};

use crate::secrets::Variables;

/// A name from the command line, and the password or token given with it.
pub(crate) type Given = (String, Option<String>);

/// Two users, since checks of authorization need one whose data the other must not reach.
pub(crate) fn placeholders(login: &Login) -> Vec<User> {
    let by_mail = login.username_field.as_deref().is_some_and(|field| {
        let field = field.rsplit('/').next().unwrap_or_default().to_lowercase();
        field.contains("mail") && !field.contains("name")
    });
    let names: &[&str] = if login.client_id.is_some() { &["client"] } else { &["alice", "bob"] };
    let given: Vec<Given> = names.iter().map(|name| ((*name).to_owned(), None)).collect();
    let mut users = for_login(login, &given, &|_| None, &mut Variables::default());
    for user in users.iter_mut().filter(|_| by_mail) {
        user.username = Some(format!("{}@example.com", user.name));
    }
    users
}

/// Each user with the secret that the login needs, which is empty where neither the flag nor `env` has it.
pub(crate) fn for_login(
    login: &Login,
    given: &[Given],
    env: &dyn Fn(&str) -> Option<String>,
    variables: &mut Variables,
) -> Vec<User> {
    let user = |(name, value): &Given| {
        let mut secret = |key: &str| {
            let from_env = |key: &str| env(&variable_name(&[name, key]));
            let value = value.clone().or_else(|| from_env(key)).or_else(|| from_env("password"));
            Some(variables.secret(&[name, key], &value.unwrap_or_default()))
        };
        let mut user = named(name);
        match login.kind {
            LoginKind::Header => user.token = secret("token"),
            LoginKind::Oauth2 if login.client_id.is_some() => {
                let (client_id, client_secret) = (Some(name.clone()), secret("secret"));
                user.login = Some(Login { client_id, client_secret, ..login.clone() });
            }
            _ => user.password = secret("password"),
        }
        user
    };
    given.iter().map(user).collect()
}

pub(crate) fn named(name: &str) -> User {
    let account = words(name.split('@').next().unwrap_or_default());
    let admin = matches!(&account[..], [word] if ["admin", "administrator", "root", "superuser"].contains(&word.as_str()));
    User { name: name.to_owned(), admin, ..User::default() }
}

/// The variable of a secret that the user needs and whose value is not known.
pub(crate) fn lacks(user: &User) -> Option<&str> {
    let client = user.login.as_ref().and_then(|login| login.client_secret.as_ref());
    let mut secrets = user.password.iter().chain(&user.token).chain(client);
    secrets.find(|secret| secret.expose().is_empty()).map(|secret| secret.variable.as_str())
}

pub(crate) fn is_name(name: &str) -> bool {
    !name.is_empty() && name.trim() == name && !name.contains(char::is_control)
}
