//! Proposes logins from the document and from what the app showed. It sends nothing.

use shakedown_model::access::{Setting, TokenPlace, TokenSource, TokenUse};
use shakedown_model::api::{In, SecurityScheme, StatusRange};
use shakedown_model::text::words;
use shakedown_model::{Api, Login, LoginKind, pointer};
use url::Url;

use crate::operations::{self, LoginOperation};
use crate::survey::Survey;
use crate::{fields, site};

#[derive(Clone, Default)]
pub(crate) struct Proposal {
    pub login: Login,
    /// Where it comes from.
    pub reason: String,
    /// What the user has to check.
    pub doubts: Vec<String>,
    /// It sends passwords to an origin that the user has not named, so it is written commented out.
    pub is_elsewhere: bool,
}

impl Proposal {
    pub fn new(login: Login, reason: impl Into<String>) -> Self {
        Self { login, reason: reason.into(), ..Self::default() }
    }

    fn of_kind(kind: LoginKind, reason: impl Into<String>) -> Self {
        Self::new(Login { kind, ..Login::default() }, reason)
    }
}

/// The likeliest first. None means that nothing asks for credentials.
pub(crate) fn proposals(api: &Api, survey: &Survey, base: &Url) -> Vec<Proposal> {
    let schemes = schemes(api);
    let sends = token_uses(api, survey);
    let send = sends.first().cloned();
    let mut found = Vec::new();

    for (name, scheme) in &schemes {
        if let SecurityScheme::OAuth2 { password_url: Some(url), .. } = scheme {
            found.push(oauth2(api, base, name, url));
        }
    }
    let logins = operations::logins(api);
    let (described, bare): (Vec<_>, Vec<_>) =
        logins.iter().partition(|login| !login.fields.is_empty());
    found.extend(described.into_iter().take(2).map(|login| by_operation(api, login, send.clone())));
    if let Some((name, _)) = schemes.iter().find(|(_, scheme)| **scheme == SecurityScheme::Basic) {
        let reason = format!("the security scheme {name} is HTTP Basic");
        found.push(Proposal::of_kind(LoginKind::Basic, reason));
    } else if survey.challenges_with("basic") {
        let reason = "the app answers with WWW-Authenticate: Basic";
        found.push(Proposal::of_kind(LoginKind::Basic, reason));
    }
    if let Some(page) = &survey.form {
        let path = site::locate(base, page.path());
        let (kind, has) = if survey.is_scripted {
            (LoginKind::Browser, "makes its login form by script")
        } else {
            (LoginKind::Form, "has a login form")
        };
        let reason = format!("the page {} {has}", page.path());
        found.push(Proposal::new(Login { kind, path, ..Login::default() }, reason));
    }
    found.extend(bare.first().map(|login| by_operation(api, login, send.clone())));
    for (name, scheme) in &schemes {
        if let SecurityScheme::OAuth2 { client_credentials_url: Some(url), .. } = scheme {
            let mut proposal = oauth2(api, base, name, url);
            proposal.login.client_id = Some("shakedown".into());
            proposal.doubts.push("set client_id to that of a client which the server knows".into());
            found.push(proposal);
        }
    }
    if send.is_some() || (found.is_empty() && !survey.refused.is_empty()) {
        let reason = match send {
            Some(_) => "the API takes a token or a key, and no operation seems to give one out",
            None => {
                "the app refuses visitors without saying how to log in; a bearer token is a guess"
            }
        };
        let login =
            Login { kind: LoginKind::Header, send: send.unwrap_or_default(), ..Login::default() };
        found.push(Proposal::new(login, reason));
    }

    for Proposal { login, .. } in &mut found {
        if !matches!(login.kind, LoginKind::Basic | LoginKind::Header) {
            login.logout = operations::logout(api, &login.path);
        }
        if login.kind != LoginKind::Header && login.client_id.is_none() {
            login.signup = operations::signup(api, &login.path);
        }
    }
    found.retain(|proposal| crate::render::reads_back(&proposal.login));
    found.sort_by_key(|proposal| (proposal.login.kind == LoginKind::Header, proposal.is_elsewhere));
    found
}

/// The security schemes, those that most operations name first.
fn schemes(api: &Api) -> Vec<(&String, &SecurityScheme)> {
    let mut schemes: Vec<_> = api.security_schemes.iter().collect();
    schemes.sort_by_cached_key(|(name, _)| {
        let named = api.operations.iter().flat_map(|operation| operation.security.iter().flatten());
        std::cmp::Reverse(named.filter(|own| own == name).count())
    });
    schemes
}

/// The ways in which the API may take a token, the likeliest first.
pub(crate) fn token_uses(api: &Api, survey: &Survey) -> Vec<TokenUse> {
    let authorization = |prefix: &str| TokenUse { prefix: prefix.into(), ..TokenUse::default() };
    let takes_token = |scheme: &&String| {
        !["basic", "digest", "negotiate", "ntlm"].contains(&scheme.to_lowercase().as_str())
    };
    let challenged = || {
        survey
            .challenges
            .iter()
            .filter(takes_token)
            .map(|scheme| authorization(&format!("{scheme} ")))
    };
    let mut uses = Vec::new();
    for (title, scheme) in schemes(api) {
        match scheme {
            SecurityScheme::Bearer | SecurityScheme::OAuth2 { .. } => {
                uses.push(TokenUse::default())
            }
            // A document cannot say which word goes before such a key.
            SecurityScheme::ApiKey { location: In::Header, name }
                if name.eq_ignore_ascii_case("authorization") =>
            {
                uses.extend(challenged());
                if words(title).first().is_some_and(|word| word == "token") {
                    uses.push(authorization("Token "));
                }
                uses.extend(["Bearer ", "Token ", "", "JWT "].map(authorization));
            }
            SecurityScheme::ApiKey { location, name } => {
                let place = match location {
                    In::Header => TokenPlace::Header,
                    In::Cookie => TokenPlace::Cookie,
                    _ => TokenPlace::Query,
                };
                uses.push(TokenUse { place, name: name.clone(), prefix: String::new() });
            }
            SecurityScheme::Basic | SecurityScheme::Other => {}
        }
    }
    uses.extend(challenged());
    uses
}

fn by_operation(api: &Api, found: &LoginOperation<'_>, send: Option<TokenUse>) -> Proposal {
    let operation = found.operation;
    let endpoint = operations::endpoint(operation);
    let kind = if found.is_form { LoginKind::Form } else { LoginKind::Json };
    let login = Login { kind, path: endpoint.path, method: endpoint.method, ..Login::default() };
    let mut proposal = Proposal::new(login, format!("{} looks like a login", operation.name()));
    let Proposal { login, doubts, .. } = &mut proposal;

    let password = fields::password(&found.fields);
    let username = password.and_then(|password| fields::username(&found.fields, password));
    login.username_field = username.map(fields::Field::key);
    login.password_field = password.map(fields::Field::key);
    let is_credential = |field: &fields::Field| {
        [username, password].into_iter().flatten().any(|own| own.pointer == field.pointer)
    };
    for field in found.fields.iter().filter(|field| !is_credential(field)) {
        let value = match &field.value {
            _ if field.name() == "grant_type" => "password".to_owned(),
            _ if !field.required => continue,
            Some(value)
                if field.is_text && !shakedown_config::is_credential_name(&field.name()) =>
            {
                pointer::plain(value)
            }
            _ => {
                doubts.push(format!("the login also requires {}: add it to `fields`", field.key()));
                continue;
            }
        };
        login.fields.insert(field.key(), Setting::Plain(value));
    }

    let successes = operation.responses.iter().filter(|response| {
        matches!(
            response.status,
            StatusRange::Exact(200..300) | StatusRange::Class(2) | StatusRange::Default
        )
    });
    let answers = successes.flat_map(|response| &response.content);
    let answer: Vec<_> = answers.flat_map(|media| operations::media_fields(api, media)).collect();
    login.token = fields::token(&answer).map(|field| TokenSource::Json(field.pointer.clone()));
    // A cookie that the login sets is kept anyway, so it is sent by hand only if the answer has the token.
    let is_needed = |send: &TokenUse| send.place != TokenPlace::Cookie || login.token.is_some();
    login.send = send.filter(is_needed).unwrap_or_default();
    proposal
}

fn oauth2(api: &Api, base: &Url, scheme: &str, token_url: &str) -> Proposal {
    let mut proposal =
        Proposal::of_kind(LoginKind::Oauth2, format!("the security scheme {scheme} is OAuth 2"));
    let is_operation =
        |path: &str| api.operations.iter().any(|operation| operation.template == path);
    let rooted = format!("/{}", token_url.trim_start_matches("./").trim_start_matches('/'));
    let is_own = |url: &Url| {
        let servers = api.servers.iter().filter_map(|server| Url::parse(server).ok());
        servers.chain([base.clone()]).any(|server| server.origin() == url.origin())
    };
    let folder = base.join(&format!("{}/", site::base_path(base)));
    proposal.login.path = match folder.and_then(|folder| folder.join(token_url)) {
        _ if is_operation(&rooted) => rooted,
        Ok(url) if is_own(&url) => site::locate(base, url.path()),
        Ok(url) => {
            proposal.is_elsewhere = true;
            url.into()
        }
        Err(_) => String::new(),
    };
    proposal
}
