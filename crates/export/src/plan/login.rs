//! The logins that the tests share, written over the variables `username` and `password`.

use indexmap::IndexMap;
use serde_json::{Map, Value};
use shakedown_model::access::{Setting, TokenPlace, TokenSource, TokenUse};
use shakedown_model::{
    self as model, Access, Body, Content, Extract, LoginKind, Param, User, pointer,
};

use super::request::{Markers, is_token};
use super::{Argument, Encoding, Gap, Input, Pairs, Plan, Request, Root, SignIn, Template, names};

pub const USERNAME: &str = "username";
pub const PASSWORD: &str = "password";

pub struct Login {
    /// `log_in`, or `log_in_as_NAME` for a user's own.
    pub name: String,
    pub handshake: Handshake,
    /// Where the answer holds the token. Without one, the login must set a cookie.
    pub token: Option<Extract>,
    pub send: TokenUse,
    /// For a server that refuses the client's secret in the body.
    pub retry: Option<BasicRetry>,
    /// What it was made from, and whether for users with a password.
    source: (model::Login, bool),
}

/// A token request with the client's id and secret, URL-encoded, as Basic credentials.
pub struct BasicRetry {
    pub id: Template,
    pub secret: Template,
    pub request: Request,
}

pub enum Handshake {
    Post(Request),
    Form(Form),
    Basic,
    /// The password is the token.
    Token,
    Command(Vec<String>),
}

pub struct Form {
    /// The request that submits the form, without its body.
    pub request: Request,
    /// Default: the page's own.
    pub username_field: Option<String>,
    pub password_field: Option<String>,
    /// Not yet encoded.
    pub fields: Vec<(String, Argument)>,
}

impl Login {
    /// Whether the app has accepted the credentials once the login is over.
    pub fn asks_the_app(&self) -> bool {
        matches!(self.handshake, Handshake::Post(_) | Handshake::Form(_))
    }

    /// Unless the runner has seen that it sets none.
    pub fn sets_cookies(&self) -> bool {
        !self.source.0.cookieless || self.token.is_none()
    }

    /// Everything that the login sends or hands on.
    pub fn templates(&self) -> Vec<Template> {
        let credentials =
            |encoding| [USERNAME, PASSWORD].map(|name| Argument::variable(name).encoded(encoding));
        match &self.handshake {
            Handshake::Post(request) => request.templates().cloned().collect(),
            Handshake::Form(form) => {
                let fields = form.fields.iter().map(|(_, value)| value.encoded(Encoding::Url));
                fields
                    .chain(credentials(Encoding::Url))
                    .chain(form.request.templates().cloned())
                    .collect()
            }
            Handshake::Token => credentials(self.token_encoding()).into(),
            Handshake::Basic | Handshake::Command(_) => credentials(Encoding::Plain).into(),
        }
    }

    pub fn token_encoding(&self) -> Encoding {
        match self.send.place {
            TokenPlace::Header => Encoding::Header,
            TokenPlace::Query => Encoding::Url,
            TokenPlace::Cookie => Encoding::Cookie,
        }
    }

    /// The name and the value under which an encoded token is sent.
    pub fn presented(&self, token: Template) -> (String, Template) {
        let prefix = self.token_encoding().around(&self.send.prefix, "").0;
        (self.send.name.clone(), Template::join([Template::text(prefix), token]))
    }

    /// The place, the name and the prefix of the token, as every language's helper takes them.
    pub fn token_use(&self) -> [String; 3] {
        let place = pointer::plain(&serde_json::to_value(self.send.place).unwrap_or_default());
        [place, self.send.name.clone(), self.send.prefix.clone()]
    }

    /// The pointer into what a login command prints, or nothing.
    pub fn output_pointer(&self) -> &str {
        if let Some(Extract::Json(at)) = &self.token { at } else { "" }
    }
}

impl Form {
    /// The request for the page that holds the form.
    pub fn page(&self) -> Request {
        Request { method: "GET".into(), ..self.request.clone() }
    }
}

impl SignIn {
    /// For writers that spell a login out where it happens.
    pub fn arguments(&self) -> [(&'static str, &Argument); 2] {
        [(USERNAME, &self.username), (PASSWORD, &self.password)]
    }
}

pub fn headers(settings: &IndexMap<String, Setting>) -> Pairs {
    let legal = settings.iter().filter(|(name, _)| is_token(name));
    legal
        .map(|(name, value)| (name.clone(), Argument::from(value).encoded(Encoding::Header)))
        .collect()
}

/// The id and the secret of an OAuth client. A user without a password may be the client.
fn client(login: &model::Login, as_client: bool) -> (Option<Argument>, Option<Argument>) {
    let own = |name| as_client.then(|| Argument::variable(name));
    let secret = login.client_secret.as_ref().map(Input::secret).map(Argument::Input);
    (login.client_id.clone().map(Argument::Text).or(own(USERNAME)), secret.or(own(PASSWORD)))
}

/// The login of a user or of an account, which takes the first one that has a password.
pub fn of<'a>(access: &'a Access, name: &str) -> Option<&'a model::Login> {
    if let Some(user) = access.user(name) {
        return access.login_of(user);
    }
    let own = access.users.iter().filter_map(|user| user.login.as_ref());
    access.login.iter().chain(own).find(|login| login.kind != LoginKind::Header)
}

/// The request without those of its own values that configured headers and credentials replace.
pub fn yielding(request: &model::Request, access: &Access, user: Option<&str>) -> model::Request {
    let mut request = request.clone();
    let own =
        user.and_then(|name| access.user(name)).into_iter().flat_map(|user| user.headers.keys());
    let mut headers: Vec<&str> = access.headers.keys().chain(own).map(String::as_str).collect();
    match user.and_then(|name| of(access, name)) {
        Some(login) if login.kind == LoginKind::Basic => headers.push("Authorization"),
        Some(model::Login { send, .. }) => match send.place {
            TokenPlace::Header => headers.push(&send.name),
            TokenPlace::Query => request.query.retain(|param| param.name != send.name),
            TokenPlace::Cookie => request.cookies.retain(|param| param.name != send.name),
        },
        None => {}
    }
    request
        .headers
        .retain(|param| !headers.iter().any(|name| name.eq_ignore_ascii_case(&param.name)));
    request
}

impl Plan {
    /// None for a user whose headers are all that identifies them.
    pub(super) fn sign_in(&mut self, access: &Access, user: &User) -> Result<Option<SignIn>, Gap> {
        let fixed = model::Login { kind: LoginKind::Header, ..model::Login::default() };
        let login = access.login_of(user).unwrap_or(&fixed);
        let secret = match login.kind {
            LoginKind::Header => user.token.as_ref(),
            LoginKind::Oauth2 => user.password.as_ref().or(user.token.as_ref()),
            _ => user.password.as_ref(),
        };
        let password = match secret {
            Some(secret) => Argument::Input(Input::secret(secret)),
            None if login.kind == LoginKind::Header => return Ok(None),
            None => Argument::Text(String::new()),
        };
        let owner = user.login.as_ref().map(|_| user.name.as_str());
        let login = self.login(login, owner, user.password.is_some())?;
        Ok(Some(SignIn { login, username: Argument::Text(user.login_name().into()), password }))
    }

    /// The index of a login, which is added when it is first used.
    pub(super) fn login(
        &mut self,
        login: &model::Login,
        owner: Option<&str>,
        with_password: bool,
    ) -> Result<usize, Gap> {
        let as_client = login.kind == LoginKind::Oauth2 && !with_password;
        let source = (login.clone(), !as_client);
        if let Some(index) = self.logins.iter().position(|known| known.source == source) {
            return Ok(index);
        }
        let mut name = match owner.or(as_client.then_some("client")) {
            Some(owner) => format!("log_in_as_{}", names::snake_case(owner, 3, "user")),
            None => "log_in".into(),
        };
        while self.logins.iter().any(|known| known.name.replace('_', "") == name.replace('_', "")) {
            name += "_too";
        }
        let token = match &login.token {
            Some(TokenSource::Json(at)) => Some(Extract::Json(at.clone())),
            Some(TokenSource::Header(name)) => Some(Extract::Header(name.clone())),
            None => {
                (login.kind == LoginKind::Oauth2).then(|| Extract::Json("/access_token".into()))
            }
        };
        let handshake = self.handshake(login, as_client, true)?;
        let retry = match (client(login, as_client), self.handshake(login, as_client, false)?) {
            ((Some(id), Some(secret)), Handshake::Post(request))
                if login.kind == LoginKind::Oauth2 =>
            {
                let (id, secret) = (id.encoded(Encoding::Url), secret.encoded(Encoding::Url));
                Some(BasicRetry { id, secret, request })
            }
            _ => None,
        };
        self.logins.push(Login { name, handshake, token, send: login.send.clone(), retry, source });
        Ok(self.logins.len() - 1)
    }

    fn handshake(
        &self,
        login: &model::Login,
        as_client: bool,
        with_secret: bool,
    ) -> Result<Handshake, Gap> {
        let mut markers = Markers::avoiding(std::iter::empty(), &format!("{login:?}"));
        let mut request = model::Request::new(&login.method, &login.path);
        let field = |name: &Option<String>, default: &str| {
            (name.clone().unwrap_or(default.into()), Argument::variable(default))
        };
        let credentials =
            [field(&login.username_field, USERNAME), field(&login.password_field, PASSWORD)];
        let fields: Vec<(String, Argument)> =
            login.fields.iter().map(|(name, value)| (name.clone(), value.into())).collect();
        match login.kind {
            LoginKind::Basic => return Ok(Handshake::Basic),
            LoginKind::Header => return Ok(Handshake::Token),
            LoginKind::Command => return Ok(Handshake::Command(login.command.clone())),
            LoginKind::Browser => {
                return Err(Gap::Unsupported("log in through a page that needs a browser"));
            }
            LoginKind::Form => {}
            LoginKind::Json => {
                let mut body = Value::Object(Map::new());
                for (name, value) in credentials.into_iter().chain(fields.clone()) {
                    let at = if name.starts_with('/') { name } else { pointer::child("", &name) };
                    pointer::set(&mut body, &at, markers.mark(value));
                }
                request = request.with_json(body);
            }
            LoginKind::Oauth2 => {
                let grant = if as_client { "client_credentials" } else { "password" };
                let (id, secret) = client(login, as_client);
                let stated = [
                    ("grant_type", Some(Argument::Text(grant.into()))),
                    ("scope", login.scope.clone().map(Argument::Text)),
                    ("client_id", id),
                    ("client_secret", secret.filter(|_| with_secret)),
                ];
                let mut pairs = IndexMap::new();
                pairs.extend(
                    stated.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))),
                );
                pairs.extend(credentials.into_iter().filter(|_| !as_client).chain(fields.clone()));
                let param = |(name, value)| Param::new(name, pointer::plain(&markers.mark(value)));
                let content = Content::Form(pairs.into_iter().map(param).collect());
                request.body =
                    Some(Body { media_type: "application/x-www-form-urlencoded".into(), content });
            }
        }
        let mut request = self.located(&request, &markers)?;
        request
            .headers
            .retain(|(own, _)| !login.headers.keys().any(|name| name.eq_ignore_ascii_case(own)));
        request.headers.extend(headers(&login.headers));
        if login.kind != LoginKind::Form {
            return Ok(Handshake::Post(request));
        }
        let (username_field, password_field) =
            (login.username_field.clone(), login.password_field.clone());
        Ok(Handshake::Form(Form { request, username_field, password_field, fields }))
    }

    /// Renders a configured request, whose path may be a whole URL. One on the app's own origin moves with it.
    pub(super) fn located(
        &self,
        request: &model::Request,
        markers: &Markers,
    ) -> Result<Request, Gap> {
        let mut rendered = markers.render(request)?;
        if ["http://", "https://"].iter().any(|scheme| request.path.starts_with(scheme)) {
            let url = model::wire::encode_illegal(&request.path);
            (rendered.root, rendered.target) = match url.strip_prefix(self.origin()) {
                Some(path) if path.starts_with('/') => (Root::Origin, Template::text(path)),
                _ => (Root::Nothing, Template::text(url)),
            };
        }
        Ok(rendered)
    }
}
