//! The lines that log a user in, and those that keep or alter the credentials.

use shakedown_model::access::TokenPlace;
use shakedown_model::{Channel, Extract, Forgery, wire};

use super::Writer;
use super::take::{ATTRIBUTE, forger, reads_head, token_jq};
use crate::plan::{Argument, Change, Encoding, Form, Gap, Handshake, Login, PASSWORD, Pairs};
use crate::plan::{Request, Session, SignIn, Statement, Template, USERNAME};
use crate::shell::Shell::Posix;
use crate::source;

/// A jq filter from a page to its hidden fields, URL-encoded.
const HIDDEN_FIELDS: &str = r#"[match("<input[^>]*type=.?hidden[^>]*>";"gi").string|@uri "\(attr("name"))=\(attr("value"))&"]|add//"""#;
const NEXT_LINE: &str = " \\\n  ";

/// What a session adds to a request.
#[derive(Clone, Default)]
pub struct Credentials<'a> {
    pub headers: Pairs,
    pub cookies: Pairs,
    pub query: Pairs,
    /// Words for curl.
    pub options: Vec<String>,
    /// The variable that names the cookie jar.
    pub jar: Option<String>,
    pub channel: Channel,
    /// The variable that names a copy of the jar from before the login, if a step wants that.
    before_login: Option<String>,
    token: Option<(&'a Login, Template)>,
}

impl<'a> Writer<'a> {
    pub fn open(&mut self, session: &'a Session) {
        let mut credentials =
            Credentials { headers: session.headers.clone(), ..Credentials::default() };
        match &session.sign_in {
            Some(sign_in) => self.log_in(&session.name, sign_in, &mut credentials),
            None if session.headers.is_empty() && self.steps_set_cookies => {
                credentials.jar = Some(self.new_jar(&session.name));
            }
            None => {}
        }
        self.sessions.insert(&session.name, credentials);
    }

    pub fn keep(&mut self, name: &'a str, session: &str) {
        let mut kept = self.sessions.get(session).cloned().unwrap_or_default();
        self.copy_jar(name, &mut kept, "cat");
        self.sessions.insert(name, kept);
    }

    pub fn alter(&mut self, name: &'a str, session: &str, change: &Change) -> Result<(), Gap> {
        let mut altered = self.sessions.get(session).cloned().unwrap_or_default();
        match (change, altered.token.clone()) {
            (Change::BeforeLogin, _) => {
                let jar = altered.before_login.ok_or(Gap::Unsupported("keep these cookies"))?;
                altered = Credentials { jar: Some(jar), ..Credentials::default() };
            }
            (Change::CrossSite { .. }, _) => {
                altered = Credentials { jar: altered.jar, ..Credentials::default() };
            }
            (Change::Token(forgery @ Forgery::Signed { key }), token) => {
                let forged = self.variable(name, "token");
                let (print, cookie) = (r#"grep -Eom1 'eyJ[^.]+[.][^.]+[.]'"#, altered.jar.take());
                let jwt = match (&token, &cookie) {
                    (Some((_, token)), _) => format!("printf %s {}", self.word(token)),
                    (None, Some(jar)) => format!("{print} \"${jar}\""),
                    (None, None) => return Err(Gap::Unsupported("forge these credentials")),
                };
                let (jq, key) = (Posix.quote(&forger(forgery)), Posix.quote(key));
                self.lines.push(format!("{forged}=$({jwt} | jq -Rr {jq})"));
                self.lines.push(format!(
                    "{forged}=${forged}.$(printf %s \"${forged}\" | openssl dgst -sha256 -binary -hmac {key} | base64 | tr +/ -_ | tr -d =)"
                ));
                if let Some((login, _)) = token {
                    altered.present(login, Argument::variable(&forged).encoded(Encoding::Plain));
                } else {
                    altered.jar = cookie;
                    self.copy_jar(name, &mut altered, &format!("sed \"s/eyJ.*/${forged}/\""));
                }
            }
            (Change::Cookie { name: cookie, value }, _) => {
                let [cookie, value] = [cookie, value].map(|text| Encoding::Cookie.apply(text));
                self.copy_jar(
                    name,
                    &mut altered,
                    &format!("grep -vwF -e {}", Posix.quote(&cookie)),
                );
                altered.cookies.retain(|(own, _)| *own != cookie);
                altered.cookies.push((cookie, Template::text(value)));
            }
            (Change::Token(forgery), Some((login, token))) => {
                let forged = self.variable(name, "token");
                let jq = Posix.quote(&forger(forgery));
                self.lines
                    .push(format!("{forged}=$(printf %s {} | jq -Rr {jq})", self.word(&token)));
                // The app could rightly accept the cookies of the login.
                altered.jar = None;
                altered.present(login, Argument::variable(&forged).encoded(Encoding::Plain));
            }
            (Change::Token(forgery), None) if altered.jar.is_some() => {
                let is_session =
                    r#"length==7 and (.[5]|test("[cx]srf";"i")|not) and (.[6]|length>3)"#;
                let forge = forger(forgery);
                let jq = format!(r#"split("\t")|select({is_session})|.[6]|=({forge})|join("\t")"#);
                self.copy_jar(name, &mut altered, &format!("jq -Rr {}", Posix.quote(&jq)));
            }
            (Change::Token(_), None) => return Err(Gap::Unsupported("forge these credentials")),
        }
        self.sessions.insert(name, altered);
        Ok(())
    }

    /// `alice_token` for the session `as_alice`.
    fn variable(&self, session: &str, purpose: &str) -> String {
        let user = session
            .strip_prefix("as_")
            .filter(|user| !user.starts_with(|c: char| c.is_ascii_digit()));
        self.own_name(user.unwrap_or(session), purpose)
    }

    fn new_jar(&mut self, session: &str) -> String {
        let jar = self.variable(session, "jar");
        self.lines.push(format!("{jar}=$(mktemp)"));
        jar
    }

    /// Gives credentials that have a jar one of their own, filled by a command that reads the old one.
    fn copy_jar(&mut self, session: &str, credentials: &mut Credentials, filter: &str) {
        if let Some(old) = &credentials.jar {
            let new = self.new_jar(session);
            self.lines.push(format!("{filter} \"${old}\" > \"${new}\""));
            credentials.jar = Some(new);
        }
    }

    fn log_in(&mut self, session: &str, sign_in: &SignIn, credentials: &mut Credentials<'a>) {
        let plan = self.plan;
        let login = &plan.logins[sign_in.login];
        let token = self.variable(session, "token");
        let encoding = login.token_encoding();
        let unprefixed =
            format!("|tostring|ltrimstr({})", source::json(&login.send.prefix.as_str().into()));
        let plain = |argument: &Argument| argument.encoded(Encoding::Plain);
        let request = match &login.handshake {
            Handshake::Basic => {
                let pair =
                    [plain(&sign_in.username), Template::text(":"), plain(&sign_in.password)];
                return credentials
                    .options
                    .push(format!("-u {}", self.word(&Template::join(pair))));
            }
            Handshake::Token => {
                return credentials.present(login, sign_in.password.encoded(encoding));
            }
            Handshake::Command(command) => {
                let words: Vec<String> = command.iter().map(|word| Posix.quote(word)).collect();
                let run = format!(
                    "SHAKEDOWN_USER={} SHAKEDOWN_PASSWORD={} SHAKEDOWN_URL={} {}",
                    self.word(&plain(&sign_in.username)),
                    self.word(&plain(&sign_in.password)),
                    Posix.quote(&self.plan.url),
                    words.join(" ")
                );
                let extract = Extract::Json(login.output_pointer().into());
                if login.output_pointer().is_empty() && login.send.place == TokenPlace::Header {
                    let start =
                        source::json(&format!("{}: {}", login.send.name, login.send.prefix).into());
                    let header = Posix.quote(&format!(
                        r#"if test("^[\\w-]+: ") then . else {start}+(.{unprefixed}) end"#
                    ));
                    self.lines
                        .push(format!("{token}=$(mktemp); {run} | jq -Rr {header} > \"${token}\""));
                    return credentials.options.push(format!("-H \"@${token}\""));
                }
                self.lines.push(format!(
                    "{token}=$({run} | {})",
                    token_jq(&extract, &unprefixed, encoding)
                ));
                return credentials.present(login, Argument::variable(&token).encoded(encoding));
            }
            Handshake::Post(request) => {
                let needs_jar = login.sets_cookies() || self.steps_set_cookies;
                credentials.jar = needs_jar.then(|| self.new_jar(session));
                request.filled(&sign_in.arguments())
            }
            Handshake::Form(form) => {
                credentials.jar = Some(self.new_jar(session));
                let hidden = self.variable(session, "hidden");
                let page = self.curl(&form.page(), credentials, "-sL");
                self.lines.push(format!(
                    "{hidden}=$({page}{NEXT_LINE}| jq -Rsr {})",
                    Posix.quote(&[ATTRIBUTE, HIDDEN_FIELDS].concat())
                ));
                let is_wanted = self
                    .statements
                    .iter()
                    .any(|own| matches!(own, Statement::Alter { change: Change::BeforeLogin, .. }));
                if is_wanted {
                    let mut earlier = credentials.clone();
                    self.copy_jar(&format!("{session}_earlier"), &mut earlier, "cat");
                    credentials.before_login = earlier.jar;
                }
                submission(form, &hidden).filled(&sign_in.arguments())
            }
        };
        let Some(extract) = &login.token else {
            return self.lines.push(self.spread_curl(
                &request,
                credentials,
                "-so /dev/null",
                NEXT_LINE,
            ));
        };
        let curl = self.spread_curl(
            &request,
            credentials,
            if reads_head(extract) { "-si" } else { "-s" },
            NEXT_LINE,
        );
        self.lines.push(format!(
            "{token}=$({curl}{NEXT_LINE}| {})",
            token_jq(extract, &unprefixed, encoding)
        ));
        credentials.present(login, Argument::variable(&token).encoded(encoding));
    }
}

impl<'a> Credentials<'a> {
    fn present(&mut self, login: &'a Login, token: Template) {
        let pairs = match login.send.place {
            TokenPlace::Header => &mut self.headers,
            TokenPlace::Query => &mut self.query,
            TokenPlace::Cookie => &mut self.cookies,
        };
        pairs.retain(|(name, _)| *name != login.send.name);
        pairs.push(login.presented(token.clone()));
        self.token = Some((login, token));
    }
}

fn submission(form: &Form, hidden: &str) -> Request {
    let named = |name: &Option<String>, default: &str| {
        (name.clone().unwrap_or(default.into()), Argument::variable(default))
    };
    let own = [named(&form.username_field, USERNAME), named(&form.password_field, PASSWORD)];
    let fields = own.iter().chain(&form.fields);
    let fields: Pairs = fields
        .map(|(name, value)| (wire::encode(name).into(), value.encoded(Encoding::Url)))
        .collect();
    let body = Template::join([
        Argument::variable(hidden).encoded(Encoding::Plain),
        Template::pairs(&fields, "&"),
    ]);
    let mut request = Request { body: Some(body), ..form.request.clone() };
    request
        .headers
        .push(("Content-Type".into(), Template::text("application/x-www-form-urlencoded")));
    request
}
