//! The entries of a login.

use shakedown_model::{Extract, JsonType};

use super::{Writer, syntax};
use crate::plan::{self, Change, Encoding, Form, Gap, Handshake, Login, Piece, Session, SignIn};
use crate::plan::{Statement, Test};

const HIDDEN_FIELDS: usize = 3;

/// Whether a finding has a user log in and do nothing, in the middle of another's session. A file logs a user in
/// only just before their requests, so that login would be lost, and the test would pass on the flaw.
pub fn rests_on_bystander(test: &Test) -> bool {
    let mut opened: Vec<(&str, bool)> = Vec::new();
    let mut is_interrupted = false;
    for statement in &test.statements {
        match statement {
            Statement::Heading(_) => opened.clear(),
            Statement::Open(session) => {
                let is_idle = session.sign_in.is_some() && !test.uses(&session.name);
                opened.iter_mut().for_each(|(_, interrupted)| *interrupted |= is_idle);
                opened.push((&session.name, false));
            }
            Statement::Send(calls) => {
                let mut senders = calls.iter().filter_map(|call| call.session.as_deref());
                is_interrupted |= senders.any(|name| opened.contains(&(name, true)));
            }
            Statement::Verdict(_) => return is_interrupted,
            _ => {}
        }
    }
    false
}

impl<'a> Writer<'a> {
    /// Captures a forged copy of a session's token from its login.
    pub fn forge(&mut self, name: &'a str, session: &str, change: &Change) -> Result<(), Gap> {
        let unsupported = Gap::Unsupported(
            "replace a cookie, set a claim, sign a token, or alter a token that no login answers with",
        );
        let (session, _) = *self.sessions.get(session).ok_or(Gap::Unbound)?;
        let has_only_cookies = session.headers.is_empty()
            && self
                .login_of(session)
                .is_none_or(|(own, _)| own.asks_the_app() && own.token.is_none());
        match change {
            // Hurl repeats no CSRF cookie anyway.
            Change::CrossSite { .. } if has_only_cookies => {
                self.written.limits.insert("Hurl sends cookies whatever their SameSite".into());
                self.sessions.insert(name, (session, false));
                return Ok(());
            }
            Change::CrossSite { .. } => {
                return Err(Gap::Unsupported("send cookies without their token"));
            }
            Change::BeforeLogin => {
                return Err(Gap::Unsupported("keep the cookies from before a login"));
            }
            Change::Token(_) | Change::Cookie { .. } => {}
        }
        let login = self
            .login_of(session)
            .filter(|(login, _)| login.asks_the_app() && login.token.is_some());
        let filters =
            if let Change::Token(forgery) = change { syntax::forger(forgery) } else { None };
        let ((login, sign_in), filters) = login.zip(filters).ok_or(unsupported)?;
        let (token, forged) = (format!("{}__token", session.name), format!("{name}__token"));
        if !self.captured.contains_key(&token) {
            self.comments.extend(self.entries.first().map(|_| "# @cookie_storage_clear".into()));
            self.jar = Some(&session.name);
            self.log_in(session, login, sign_in)?;
        }
        let captured = *self.captured.get(&token).ok_or(Gap::Unbound)?;
        self.entries[captured.0].captures.push(format!("{forged}: variable \"{token}\" {filters}"));
        self.captured.insert(forged, captured);
        self.sessions.insert(name, (session, true));
        Ok(())
    }

    pub fn log_in(
        &mut self,
        session: &Session,
        login: &Login,
        sign_in: &SignIn,
    ) -> Result<(), Gap> {
        match &login.handshake {
            Handshake::Post(request) => {
                self.send(&request.filled(&sign_in.arguments()), &session.headers, Vec::new())?
            }
            Handshake::Form(form) => self.submit(session, form, sign_in)?,
            Handshake::Basic | Handshake::Token | Handshake::Command(_) => return Ok(()),
        }
        let index = self.entries.len() - 1;
        let entry = &mut self.entries[index];
        entry.require("status < 400");
        let Some(extract) = &login.token else {
            if let Handshake::Form(form) = &login.handshake {
                entry.require(r#"bytes utf8Decode not matches /(?i)<input[^>]*type=.?password/"#);
                if let [Piece::Text(path)] = form.request.target.0.as_slice() {
                    let back = syntax::literal_pattern(path.split('?').next().unwrap_or_default());
                    entry.require(&format!(r#"header "Location" not matches /{back}(\?|$)/"#));
                }
            } else {
                entry.require(r#"header "Set-Cookie" exists"#);
            }
            return Ok(());
        };
        let query = match extract {
            Extract::Json(at) if at.is_empty() => r#"body regex /^\s*"?([^"]*?)"?\s*$/"#.into(),
            _ => syntax::query(extract),
        };
        let prefix = syntax::literal_pattern(&login.send.prefix);
        let name = format!("{}__token", session.name);
        entry.captures.push(format!(r#"{name}: {query} toString replaceRegex /^{prefix}/ """#));
        self.captured.insert(name, (index, JsonType::String));
        Ok(())
    }

    /// Hurl cannot loop, so it reads a fixed number of hidden fields; an absent one is sent as `=`.
    fn submit(&mut self, session: &Session, form: &Form, sign_in: &SignIn) -> Result<(), Gap> {
        let inputs = "//form[.//input[@type='password']]//input";
        let read = |name: &str, nodes: String, default: &str| {
            let or = if default.is_empty() {
                String::new()
            } else {
                format!(" replaceRegex /^$/ \"{default}\"")
            };
            format!(
                r#"{name}: bytes utf8Decode replaceRegex /^\s*$/ "<html>" xpath "string({nodes})"{or}"#
            )
        };
        let (mut captures, mut fields) = (Vec::new(), vec!["[Form]".to_owned()]);
        for number in 1..=HIDDEN_FIELDS {
            for part in ["name", "value"] {
                captures.push(read(
                    &format!("hidden{number}__{part}"),
                    format!("({inputs}[@type='hidden'])[{number}]/@{part}"),
                    "",
                ));
            }
            fields.push(format!("{{{{hidden{number}__name}}}}: {{{{hidden{number}__value}}}}"));
        }
        let credentials = [
            (
                &form.username_field,
                plan::USERNAME,
                "not(@type) or @type='text' or @type='email'",
                &sign_in.username,
            ),
            (&form.password_field, plan::PASSWORD, "@type='password'", &sign_in.password),
        ];
        for (configured, default, test, value) in credentials {
            let name = configured.as_deref().map(syntax::key).unwrap_or_else(|| {
                captures.push(read(
                    &format!("{default}__field"),
                    format!("{inputs}[{test}]/@name"),
                    default,
                ));
                format!("{{{{{default}__field}}}}")
            });
            fields.push(format!(
                "{name}: {}",
                self.spell(&value.encoded(Encoding::Plain), syntax::unquoted)
            ));
        }
        for (name, value) in &form.fields {
            fields.push(format!(
                "{}: {}",
                syntax::key(name),
                self.spell(&value.encoded(Encoding::Plain), syntax::unquoted)
            ));
        }
        self.send(&form.page(), &session.headers, Vec::new())?;
        self.entries.last_mut().into_iter().for_each(|entry| entry.captures.append(&mut captures));
        self.written.limits.insert(format!("the login form goes to the page's own address, with at most {HIDDEN_FIELDS} hidden fields"));
        self.send(&form.request, &session.headers, fields)
    }
}
