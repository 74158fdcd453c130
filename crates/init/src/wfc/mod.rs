//! Carries the users and logins of a Web Fuzzing Commons auth file over.

mod file;

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use indexmap::IndexMap;
use shakedown_config::is_credential_name;
use shakedown_model::access::{Endpoint, Setting, TokenPlace, TokenSource, TokenUse};
use shakedown_model::{Login, LoginKind, User, media, pointer};
use url::Url;

use self::file::{Call, Entry, Header, Token};
use crate::fields::{self, Field};
use crate::secrets::Variables;
use crate::{InitError, render, site, users};

pub(crate) struct AuthFile {
    pub path: PathBuf,
    entries: Vec<Entry>,
    unknown_keys: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Carried {
    /// That of the first entry which has one.
    pub login: Option<Login>,
    pub users: Vec<User>,
    /// What could not be carried over.
    pub notes: Vec<String>,
}

impl Carried {
    /// Makes the login the common one if it can be, and gives it back if it differs from that.
    fn share(&mut self, mut login: Login) -> Option<Login> {
        if login.kind == LoginKind::Header {
            return None;
        }
        let common = self.login.get_or_insert(login.clone());
        common.signup = common.signup.take().or(login.signup);
        login.signup = common.signup.clone();
        (*common != login).then_some(login)
    }
}

/// Why an entry gives no user.
#[derive(Debug, thiserror::Error)]
enum Obstacle {
    #[error("it has neither fixedHeaders nor loginEndpointAuth")]
    Empty,
    #[error("its login has no endpoint")]
    NoEndpoint,
    #[error("its login's payload is neither a JSON object nor a form")]
    Payload,
    #[error(
        "its login has no name and password that can be told apart; use a login of the kind \"command\""
    )]
    NoCredentials,
    #[error("its token has no extractSelector")]
    NoSelector,
    #[error("its sendTemplate does not end in {{token}}, and only a prefix can be configured")]
    Template,
    #[error("it has a header, a verb or a URL that is not valid")]
    Invalid,
}

impl AuthFile {
    pub fn read(path: &Path) -> Result<Self, InitError> {
        let (entries, unknown_keys) = file::read(path)?;
        Ok(Self { path: path.to_owned(), entries, unknown_keys })
    }

    /// The file's paths start at the server's root; those of the result start at `base`.
    pub fn carry(&self, base: &Url, variables: &mut Variables) -> Carried {
        let mut carried = Carried::default();
        carried
            .notes
            .extend(self.unknown_keys.iter().map(|at| format!("the key {at} has no counterpart")));
        for (index, entry) in self.entries.iter().enumerate() {
            let name = entry.name.as_deref().map(str::trim).filter(|name| users::is_name(name));
            let mut name = name.map_or_else(|| format!("user{}", index + 1), str::to_owned);
            while carried.users.iter().any(|user| user.name == name) {
                name = format!("{name}-{}", index + 1);
            }
            let mut reader =
                Reader { base, variables, user: users::named(&name), notes: Vec::new() };
            let login = reader.entry(entry);
            let Reader { mut user, mut notes, .. } = reader;
            match login {
                Err(obstacle) => notes = vec![format!("left out, because {obstacle}")],
                Ok(login) => {
                    user.login = carried.share(login);
                    if entry.create_users.is_some() && user.login_name().contains("{$") {
                        notes.push("left out, because it is made on the fly; runs register accounts of their own through `signup`".into());
                    } else {
                        carried.users.push(user);
                    }
                }
            }
            carried.notes.extend(notes.into_iter().map(|note| format!("{name}: {note}")));
        }
        carried
    }
}

struct Reader<'a> {
    base: &'a Url,
    variables: &'a mut Variables,
    user: User,
    notes: Vec<String>,
}

impl Reader<'_> {
    fn entry(&mut self, entry: &Entry) -> Result<Login, Obstacle> {
        let mut fixed: Vec<_> = entry.fixed_headers.iter().flatten().collect();
        let basic = fixed.iter().find_map(|header| basic(header));
        let mut login = match (&entry.login_endpoint_auth, basic) {
            (Some(call), _) => self.login(call)?,
            (None, Some((username, password))) => {
                fixed.retain(|header| !header.name.eq_ignore_ascii_case("authorization"));
                self.credentials(&username, &password);
                Login { kind: LoginKind::Basic, ..Login::default() }
            }
            (None, None) if fixed.is_empty() => return Err(Obstacle::Empty),
            (None, None) => Login { kind: LoginKind::Header, ..Login::default() },
        };
        for header in fixed {
            let name = valid_name(header)?;
            let secret = self.variables.secret(&[&self.user.name, &name], &header.value);
            self.user.headers.insert(name, Setting::Secret(secret));
        }
        if let Some(call) = &entry.create_users {
            let path = self.path(call).ok().filter(|path| path.starts_with('/'));
            login.signup = path.map(|path| Endpoint { method: verb(call), path });
            self.notes.push(match login.signup {
                Some(_) => {
                    "createUsers became `signup`; its payload and generators are not carried over"
                        .into()
                }
                None => {
                    "createUsers is not carried over, because it is not under the base URL".into()
                }
            });
        }
        if entry.require_mock_handling == Some(true) {
            self.notes.push("requireMockHandling is not carried over".into());
        }
        if render::reads_back(&login) { Ok(login) } else { Err(Obstacle::Invalid) }
    }

    fn credentials(&mut self, username: &str, password: &str) {
        self.user.username = (username != self.user.name).then(|| username.to_owned());
        self.user.password = Some(self.variables.secret(&[&self.user.name, "password"], password));
    }

    fn path(&self, call: &Call) -> Result<String, Obstacle> {
        let local =
            |path: &String| site::locate(self.base, &format!("/{}", path.trim_start_matches('/')));
        call.external_url.clone().or(call.endpoint.as_ref().map(local)).ok_or(Obstacle::NoEndpoint)
    }

    fn setting(&mut self, name: &str, value: String) -> Setting {
        if !is_credential_name(name) {
            return Setting::Plain(value);
        }
        Setting::Secret(self.variables.secret(&["login", name.trim_start_matches('/')], &value))
    }

    fn login(&mut self, call: &Call) -> Result<Login, Obstacle> {
        let raw = call.payload_raw.as_deref().map(str::trim).filter(|raw| !raw.is_empty());
        let kind = match call.content_type.as_deref().map(media::kind) {
            Some(media::Kind::Form) => LoginKind::Form,
            None if raw.is_some_and(|raw| !raw.starts_with('{')) => LoginKind::Form,
            Some(media::Kind::Json) | None => LoginKind::Json,
            Some(_) => return Err(Obstacle::Payload),
        };
        let mut login =
            Login { kind, path: self.path(call)?, method: verb(call), ..Login::default() };
        let headers = call.headers.as_deref().unwrap_or_default();
        for header in headers {
            let setting = self.setting(&header.name, header.value.clone());
            login.headers.insert(valid_name(header)?, setting);
        }
        let pair = call.payload_user_pwd.as_ref();
        let pair =
            pair.and_then(|pair| Some((pair, pair.username.as_ref()?, pair.password.as_ref()?)));
        match (pair, raw, headers.iter().find_map(basic)) {
            (Some((pair, username, password)), ..) => {
                self.credentials(username, password);
                login.username_field = pair.username_field.clone();
                login.password_field = pair.password_field.clone();
            }
            (None, Some(raw), _) => self.payload(raw, &mut login)?,
            (None, None, Some((username, password))) => {
                self.credentials(&username, &password);
                self.notes.push("its login also sends the name and password in a body".into());
            }
            (None, None, None) => return Err(Obstacle::NoCredentials),
        }
        if let Some(token) = &call.token {
            (login.token, login.send) = token_handling(token).map(|(from, to)| (Some(from), to))?;
        }
        Ok(login)
    }

    fn payload(&mut self, raw: &str, login: &mut Login) -> Result<(), Obstacle> {
        let payload = match login.kind {
            LoginKind::Form => url::form_urlencoded::parse(raw.as_bytes()).collect(),
            _ => serde_json::from_str(raw).map_err(|_| Obstacle::Payload)?,
        };
        let all = fields::of_value(&payload);
        let password = fields::password(&all).ok_or(Obstacle::NoCredentials)?;
        let username = fields::username(&all, password).ok_or(Obstacle::NoCredentials)?;
        let text = |field: &Field| field.value.as_ref().map(pointer::plain).unwrap_or_default();
        self.credentials(&text(username), &text(password));
        login.username_field = Some(username.key());
        login.password_field = Some(password.key());
        let mut rest = IndexMap::new();
        for field in all
            .iter()
            .filter(|field| ![&username.pointer, &password.pointer].contains(&&field.pointer))
        {
            if field.is_text && pointer::generalize(&payload, &field.pointer) == field.pointer {
                rest.insert(field.key(), self.setting(&field.key(), text(field)));
            } else {
                self.notes.push(format!(
                    "the login's field {} is left out, because `fields` holds only text",
                    field.key()
                ));
            }
        }
        login.fields = rest;
        Ok(())
    }
}

fn verb(call: &Call) -> String {
    call.verb.as_deref().unwrap_or("POST").trim().to_ascii_uppercase()
}

fn valid_name(header: &Header) -> Result<String, Obstacle> {
    let line = format!("{}: {}", header.name, header.value);
    shakedown_config::parse_header(&line).map(|(name, _)| name).map_err(|_| Obstacle::Invalid)
}

/// The name and the password in an `Authorization: Basic` header.
fn basic(header: &Header) -> Option<(String, String)> {
    let (scheme, encoded) = header.value.trim().split_once(' ')?;
    let is_basic =
        header.name.eq_ignore_ascii_case("authorization") && scheme.eq_ignore_ascii_case("basic");
    let pair =
        String::from_utf8(STANDARD.decode(encoded.trim()).ok().filter(|_| is_basic)?).ok()?;
    pair.split_once(':').map(|(name, password)| (name.to_owned(), password.to_owned()))
}

fn token_handling(token: &Token) -> Result<(TokenSource, TokenUse), Obstacle> {
    let is = |setting: &Option<String>, word: &str| {
        setting.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(word))
    };
    let selector = token.extract_selector.clone().ok_or(Obstacle::NoSelector)?;
    let source = match selector {
        name if is(&token.extract_from, "header") => TokenSource::Header(name),
        at if at.is_empty() || at.starts_with('/') => TokenSource::Json(at),
        key => TokenSource::Json(format!("/{key}")),
    };
    let prefix = match &token.send_template {
        Some(template) => template.strip_suffix("{token}").ok_or(Obstacle::Template)?.to_owned(),
        None => token.header_prefix.clone().unwrap_or_default(),
    };
    let place = if is(&token.send_in, "query") { TokenPlace::Query } else { TokenPlace::Header };
    let name = token.send_name.clone().unwrap_or(TokenUse::default().name);
    Ok((source, TokenUse { place, name, prefix }))
}
