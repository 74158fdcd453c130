//! Writes the commented file. A secret is written as `${VARIABLE}`; all other text is escaped, so that
//! nothing from the target becomes a key, a variable or a terminal escape.

use std::fmt::Write;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use shakedown_config::is_credential_name;
use shakedown_model::access::{
    Endpoint, Setting, TokenPlace, TokenSource, TokenUse, variable_name,
};
use shakedown_model::text::{clip, inert, is_unprintable};
use shakedown_model::{Login, LoginKind, Secret, User};

use crate::document::is_url;
use crate::propose::Proposal;

pub(crate) const SCHEMA_FILE: &str = "shakedown.schema.json";

/// What the file is to say.
#[derive(Default)]
pub(crate) struct Draft {
    pub url: Option<String>,
    /// Offered in a comment where there is no `url`.
    pub server: Option<String>,
    pub openapi: Option<String>,
    pub allow_hosts: Vec<String>,
    pub headers: IndexMap<String, Setting>,
    pub command: Vec<String>,
    pub directory: Option<String>,
    /// With the reason.
    pub reset: Option<(Endpoint, String)>,
    pub login: Proposal,
    pub users: Vec<User>,
    pub users_are_placeholders: bool,
    /// Why the login and the users are commented out, if they are.
    pub inactive: Option<String>,
}

#[derive(Default)]
pub(crate) struct Rendered {
    pub text: String,
    /// Those that the file needs to be read.
    pub variables: IndexSet<String>,
    commented: bool,
}

pub(crate) fn render(draft: &Draft) -> Rendered {
    let mut out = Rendered { text: format!("#:schema ./{SCHEMA_FILE}\n"), ..Rendered::default() };
    out.comment(
        "Settings for Shakedown. Flags beat this file, and ${NAME} reads an environment variable.",
    );
    out.target(draft);
    out.app(draft);
    out.access(draft);
    out
}

/// Whether the reader takes the login. A document can name a header or a URL that cannot exist.
pub(crate) fn reads_back(login: &Login) -> bool {
    let mut out = Rendered::default();
    out.login("[login]", login);
    shakedown_config::parse(&out.text, Path::new(""), &|_| Some("x".into())).is_ok()
}

fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        let _ = match c {
            '"' | '\\' => write!(quoted, "\\{c}"),
            _ if is_unprintable(c) => write!(quoted, "\\u{:04X}", u32::from(c)),
            _ => write!(quoted, "{c}"),
        };
    }
    quoted + "\""
}

/// Text in which the reader finds no variable.
fn literal(text: &str) -> String {
    text.replace("${", "$${")
}

fn string(text: &str) -> String {
    quote(&literal(text))
}

impl Rendered {
    fn line(&mut self, line: &str) {
        let mark = if self.commented { "# " } else { "" };
        let _ = writeln!(self.text, "{mark}{line}");
    }

    fn comment(&mut self, text: &str) {
        let _ = writeln!(self.text, "# {}", inert(&clip(text, 400)));
    }

    /// A blank line and a comment.
    fn paragraph(&mut self, text: &str) {
        self.text.push('\n');
        self.comment(text);
    }

    fn key(&mut self, key: &str, value: Option<&str>) {
        if let Some(value) = value {
            self.line(&format!("{key} = {}", string(value)));
        }
    }

    fn list(&mut self, key: &str, items: &[String]) {
        let items: Vec<_> = items.iter().map(|item| string(item)).collect();
        self.line(&format!("{key} = [{}]", items.join(", ")));
    }

    fn reference(&mut self, secret: &Secret) -> String {
        if !self.commented {
            self.variables.insert(secret.variable.clone());
        }
        quote(&format!("${{{}}}", secret.variable))
    }

    fn secret(&mut self, key: &str, secret: Option<&Secret>) {
        if let Some(secret) = secret {
            let reference = self.reference(secret);
            self.line(&format!("{key} = {reference}"));
        }
    }

    fn table(&mut self, key: &str, settings: &IndexMap<String, Setting>) {
        let entry = |(name, setting): (&String, &Setting)| match setting {
            Setting::Plain(value) => format!("{} = {}", quote(name), string(value)),
            Setting::Secret(secret) => format!("{} = {}", quote(name), self.reference(secret)),
        };
        let entries: Vec<_> = settings.iter().map(entry).collect();
        if !entries.is_empty() {
            self.line(&format!("{key} = {{ {} }}", entries.join(", ")));
        }
    }

    fn suggest(&mut self, key: &str, value: &str) {
        self.commented = true;
        self.key(key, Some(value));
        self.commented = false;
    }

    fn target(&mut self, draft: &Draft) {
        self.paragraph("The app under test. A run changes its data, so use a test environment.");
        match &draft.url {
            Some(url) => self.key("url", Some(url)),
            None => self.suggest("url", draft.server.as_deref().unwrap_or("http://127.0.0.1:8080")),
        }
        if !draft.allow_hosts.is_empty() {
            self.list("allow_hosts", &draft.allow_hosts);
        }
        self.paragraph("Its OpenAPI document: a URL or a file.");
        match &draft.openapi {
            Some(location) => self.document(location),
            None => self.suggest("openapi", "openapi.yaml"),
        }
        if !draft.headers.is_empty() {
            self.paragraph("Sent with every request.");
            self.table("headers", &draft.headers);
        }
        self.paragraph("How long a run takes, and the operations that it must not call.");
        self.suggest("budget", "60s");
        self.comment("exclude = [\"DELETE /tenants/*\"]");
    }

    /// A URL's query may hold a key, which becomes a variable like any secret.
    fn document(&mut self, location: &str) {
        let mut written = String::new();
        for piece in location.split_inclusive(['?', '&']) {
            match piece.split_once('=').filter(|_| is_url(location) && !written.is_empty()) {
                Some((name, _)) if is_credential_name(name) => {
                    let variable = variable_name(&["openapi", name]);
                    let end = if piece.ends_with('&') { "&" } else { "" };
                    written += &format!("{}=${{{variable}}}{end}", literal(name));
                    self.variables.insert(variable);
                }
                _ => written += &literal(piece),
            }
        }
        self.line(&format!("openapi = {}", quote(&written)));
    }

    fn app(&mut self, draft: &Draft) {
        self.text.push_str("\n[app]\n");
        self.comment(
            "Shakedown can start, watch and stop the app. {port}, here and in url, is a free port.",
        );
        if draft.command.is_empty() {
            self.comment("command = [\"./start-app\", \"--port\", \"{port}\"]");
        } else {
            self.list("command", &draft.command);
            self.key("directory", draft.directory.as_deref());
        }
        self.paragraph(
            "A reset hook restores the app's data at the start and before each confirmation.",
        );
        let request = match &draft.reset {
            Some((endpoint, reason)) => {
                self.comment(reason);
                self.comment("Uncomment it if the users below still exist afterwards. Until then a run calls it like any other.");
                endpoint.to_string()
            }
            None => "POST /_reset".to_owned(),
        };
        self.line(&format!("# reset = {{ request = {} }}", string(&request)));
    }

    fn access(&mut self, draft: &Draft) {
        let Proposal { login, reason, doubts, .. } = &draft.login;
        self.text.push('\n');
        if !reason.is_empty() {
            self.comment(&format!("How users log in: {reason}."));
        }
        for doubt in doubts {
            self.comment(&format!("To check: {doubt}."));
        }
        if let Some(why) = &draft.inactive {
            self.comment(&format!("Commented out, because {why}."));
            self.commented = true;
        }
        // Each OAuth client has a login of its own.
        if login.client_id.is_none() {
            self.login("[login]", login);
        }
        self.paragraph(if draft.users_are_placeholders {
            "Replace these with accounts that exist in the app. Two show whether one can reach the other's data."
        } else {
            "Accounts that exist in the app. Two show whether one can reach the other's data."
        });
        for (index, user) in draft.users.iter().enumerate() {
            if index > 0 {
                self.text.push('\n');
            }
            self.user(user);
        }
    }

    fn user(&mut self, user: &User) {
        self.line("[[users]]");
        self.key("name", Some(&user.name));
        self.key("username", user.username.as_deref());
        self.secret("password", user.password.as_ref());
        self.secret("token", user.token.as_ref());
        self.table("headers", &user.headers);
        if user.admin {
            self.line(
                "admin = true  # guessed from the name: may see and change what belongs to others",
            );
        }
        if let Some(login) = &user.login {
            self.login("[users.login]", login);
        }
    }

    fn login(&mut self, heading: &str, login: &Login) {
        self.line(heading);
        self.key("kind", Some(kind_name(login.kind)));
        self.key("path", Some(login.path.as_str()).filter(|path| !path.is_empty()));
        self.key("method", Some(login.method.as_str()).filter(|method| *method != "POST"));
        self.key("username_field", login.username_field.as_deref());
        self.key("password_field", login.password_field.as_deref());
        self.table("fields", &login.fields);
        self.table("headers", &login.headers);
        self.key("client_id", login.client_id.as_deref());
        self.secret("client_secret", login.client_secret.as_ref());
        match &login.token {
            Some(TokenSource::Json(at)) => self.key("token", Some(at)),
            Some(TokenSource::Header(name)) => self.key("token_header", Some(name)),
            None => {}
        }
        if login.send != TokenUse::default() {
            let key = match login.send.place {
                TokenPlace::Header => "header",
                TokenPlace::Query => "query",
                TokenPlace::Cookie => "cookie",
            };
            self.key(key, Some(&login.send.name));
            self.key("prefix", Some(&login.send.prefix));
        }
        self.key("logout", login.logout.as_ref().map(Endpoint::to_string).as_deref());
        self.key("signup", login.signup.as_ref().map(Endpoint::to_string).as_deref());
    }
}

pub(crate) fn kind_name(kind: LoginKind) -> &'static str {
    match kind {
        LoginKind::Json => "json",
        LoginKind::Form => "form",
        LoginKind::Basic => "basic",
        LoginKind::Header => "header",
        LoginKind::Oauth2 => "oauth2",
        LoginKind::Command => "command",
        LoginKind::Browser => "browser",
    }
}
