//! A test as the entries of a Hurl file.

mod login;
mod redirects;

use std::collections::{BTreeSet, HashMap};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;
use shakedown_model::access::TokenPlace;
use shakedown_model::{Channel, JsonType};

use super::syntax::{self, assertion};
use super::variant;
use crate::plan::{
    self, Argument, Call, Encoding, Gap, Handshake, Input, Json, Login, Piece, Plan,
};
use crate::plan::{Request, Root, Session, SignIn, Statement, Template, Test};
use crate::shell::Randoms;
use crate::source;

/// `hurl.sh` reports an assertion with this comment as an error of the set-up, not as a failure.
const REQUIRED: &str = "  # required";

#[derive(Default)]
pub struct Written {
    pub code: String,
    pub secrets: BTreeSet<(String, Encoding)>,
    /// The entries, counted from 1, whose refusal lets the test pass.
    pub refusable: Vec<usize>,
    pub limits: BTreeSet<String>,
}

#[derive(Default)]
struct Entry {
    comments: Vec<String>,
    /// Up to the body.
    head: Vec<String>,
    body: Option<String>,
    status: Option<u16>,
    follows: bool,
    captures: Vec<String>,
    asserts: Vec<String>,
}

struct Writer<'a> {
    plan: &'a Plan,
    statements: &'a [Statement],
    randoms: Randoms<'a>,
    entries: Vec<Entry>,
    /// Comments and options for the next entry.
    comments: Vec<String>,
    options: Vec<String>,
    /// With whether the session is stale, and so cannot log in again.
    sessions: HashMap<&'a str, (&'a Session, bool)>,
    /// The session whose cookies are in the file's one jar.
    jar: Option<&'a str>,
    answers: HashMap<&'a str, usize>,
    /// The entry that captures a variable, and the variable's type.
    captured: HashMap<String, (usize, JsonType)>,
    written: Written,
}

pub fn write(plan: &Plan, test: &Test) -> Result<Written, Gap> {
    if login::rests_on_bystander(test) {
        return Err(Gap::Unsupported("keep one user's session while another logs in"));
    }
    let (entries, comments, options, sessions, jar, answers, captured, written) =
        Default::default();
    let randoms = Randoms::of(&test.statements);
    let mut writer = Writer {
        plan,
        statements: &test.statements,
        randoms,
        entries,
        comments,
        options,
        sessions,
        jar,
        answers,
        captured,
        written,
    };
    test.statements.iter().try_for_each(|statement| writer.statement(statement))?;
    let entries: String = writer.entries.iter().map(Entry::code).collect();
    Ok(Written { code: source::hash_comment(&test.description) + &entries, ..writer.written })
}

impl Entry {
    fn code(&self) -> String {
        let mut lines = [&self.comments[..], &self.head].concat();
        lines.extend(self.body.clone());
        lines.push(format!("HTTP {}", self.status.map_or("*".into(), |status| status.to_string())));
        for (title, section) in [("[Captures]", &self.captures), ("[Asserts]", &self.asserts)] {
            lines.extend(
                section
                    .first()
                    .map(|_| title.to_owned())
                    .into_iter()
                    .chain(section.iter().cloned()),
            );
        }
        format!("\n{}\n", lines.join("\n"))
    }

    fn require(&mut self, assertion: &str) {
        let line = format!("{assertion}{REQUIRED}");
        if !self.asserts.contains(&line) && self.status.is_none() {
            self.asserts.push(line);
        }
    }
}

impl<'a> Writer<'a> {
    fn entry(&mut self, answer: &str) -> Result<&mut Entry, Gap> {
        self.answers.get(answer).and_then(|index| self.entries.get_mut(*index)).ok_or(Gap::Unbound)
    }

    fn statement(&mut self, statement: &'a Statement) -> Result<(), Gap> {
        match statement {
            Statement::Heading(role) => self.comments.push(format!("# {}", plan::heading(*role))),
            Statement::Open(session) => {
                self.sessions.insert(&session.name, (session, false));
            }
            Statement::Keep { name, session } => {
                let (session, _) = *self.sessions.get(session.as_str()).ok_or(Gap::NothingStale)?;
                let rests_on_cookies =
                    self.login_of(session).map_or(session.headers.is_empty(), |(login, _)| {
                        login.asks_the_app() && login.token.is_none()
                    });
                if rests_on_cookies {
                    return Err(Gap::Unsupported(
                        "keep a session's cookies past its logout or login",
                    ));
                }
                self.sessions.insert(name, (session, true));
            }
            Statement::Alter { name, session, change } => self.forge(name, session, change)?,
            Statement::Arm(_)
            | Statement::VerifyCalls
            | Statement::Count { .. }
            | Statement::Callback { .. } => {
                return Err(Gap::Unsupported("start a server"));
            }
            Statement::Insert(_) | Statement::DeleteRows { .. } => {
                return Err(Gap::Unsupported("insert rows"));
            }
            Statement::MoveClock { .. } => return Err(Gap::Unsupported("move the app's clock")),
            Statement::MarkLogs | Statement::Secrets { .. } => {
                return Err(Gap::Unsupported("read a log or look for a secret"));
            }
            Statement::Fresh { .. } => {}
            Statement::Send(calls) => match calls.as_slice() {
                [call] => self.call(call)?,
                _ => return Err(Gap::Unsupported("send requests at the same moment")),
            },
            Statement::Admitted { answer } => self.entry(answer)?.require("status != 401"),
            Statement::PassIfRefused { answer } => {
                self.entry(answer)?.comments.push(
                    "# If the app refuses this with 400 or 422, run.sh passes the test.".into(),
                );
                self.written
                    .refusable
                    .extend(self.answers.get(answer.as_str()).map(|index| index + 1));
            }
            Statement::Take { name, answer, extract, kind } => {
                let entry = self.entry(answer)?;
                entry.require("status < 400");
                syntax::presence(extract).iter().for_each(|line| entry.require(line));
                let query = syntax::query(extract);
                let query = if entry.follows { redirects::of_first_hop(&query) } else { query };
                entry.captures.push(format!("{name}: {query}"));
                self.captured.extend(
                    self.answers.get(answer.as_str()).map(|index| (name.clone(), (*index, *kind))),
                );
            }
            Statement::Wait { milliseconds } => {
                self.options.push(format!("delay: {milliseconds}ms"))
            }
            Statement::Reset => return Err(Gap::Unsupported("reset the app")),
            Statement::Expect(check) => match (&check.fact, assertion(&check.fact, true)) {
                (shakedown_model::Fact::Status { min, max }, _) if min == max => {
                    self.entry(&check.answer)?.status = Some(*min)
                }
                (_, Some(line)) => self.entry(&check.answer)?.asserts.push(line),
                (fact, None) => {
                    self.written.limits.insert(format!("Hurl cannot assert that {fact}"));
                }
            },
            Statement::Require(check) => {
                let entry = self.entry(&check.answer)?;
                assertion(&check.fact, true).iter().for_each(|line| entry.require(line));
            }
            Statement::Verdict(verdict) => {
                let line = assertion(&verdict.decisive.fact, false)
                    .ok_or(Gap::Unsupported("check its verdict"))?;
                let comment = source::hash_comment(std::slice::from_ref(&verdict.message));
                let comment =
                    comment.lines().map(|line| line.trim_start_matches('#')).collect::<String>();
                self.entry(&verdict.decisive.answer)?.asserts.push(format!("{line}  #{comment}"));
            }
        }
        Ok(())
    }

    fn login_of(&self, session: &'a Session) -> Option<(&'a Login, &'a SignIn)> {
        session.sign_in.as_ref().map(|sign_in| (&self.plan.logins[sign_in.login], sign_in))
    }

    fn call(&mut self, call: &'a Call) -> Result<(), Gap> {
        let known = call.session.as_deref().and_then(|name| self.sessions.get(name)).copied();
        let (session, stale) = (known.map(|own| own.0), known.is_some_and(|own| own.1));
        let name = session.map(|session| session.name.as_str());
        let login = session.and_then(|session| self.login_of(session));
        let forged = call
            .session
            .as_deref()
            .filter(|own| self.captured.contains_key(&format!("{own}__token")));
        let forged = forged.filter(|own| Some(*own) != name);
        // A forged token goes without the cookies of its login, which the app could rightly accept.
        if name.is_none() || forged.or(name) != self.jar {
            self.jar = forged.or(name);
            self.comments.extend(self.entries.first().map(|_| "# @cookie_storage_clear".into()));
            if let (Some(session), Some((login, sign_in)), false) = (session, login, stale) {
                let waits = std::mem::take(&mut self.options);
                self.log_in(session, login, sign_in)?;
                self.options = waits;
            }
        }
        let has_token =
            |session: &Session| self.captured.contains_key(&format!("{}__token", session.name));
        if stale
            && login.is_some_and(|(login, _)| login.asks_the_app())
            && !session.is_some_and(has_token)
        {
            return Err(Gap::Unsupported("keep the token of a login that nothing else uses"));
        }
        let mut request = call.request.clone();
        let mut headers = session.map(|session| session.headers.clone()).unwrap_or_default();
        let mut sections = Vec::new();
        match login {
            Some((Login { handshake: Handshake::Basic, .. }, sign_in)) => {
                let username = self.spell(&sign_in.username.encoded(Encoding::Plain), syntax::key);
                let password =
                    self.spell(&sign_in.password.encoded(Encoding::Plain), syntax::unquoted);
                sections = vec!["[BasicAuth]".into(), format!("{username}: {password}")];
            }
            Some((login, sign_in)) if login.token.is_some() || !login.asks_the_app() => {
                let captured =
                    Argument::variable(&format!("{}__token", forged.or(name).unwrap_or_default()));
                let (name, token) = login.presented(match login.token_encoding() {
                    encoding if !login.asks_the_app() => sign_in.password.encoded(encoding),
                    Encoding::Url => captured.encoded(Encoding::Url),
                    _ => captured.encoded(Encoding::Plain),
                });
                match login.send.place {
                    TokenPlace::Header => headers.push((name, token)),
                    TokenPlace::Query => request.target = request.target_with(&name, token),
                    TokenPlace::Cookie => request.cookies.insert(0, (name, token)),
                }
            }
            _ => {}
        }
        self.options.extend(
            call.within.map(|seconds| format!("max-time: {}ms", (seconds * 1000.0).ceil())),
        );
        let follows = self.follow(call);
        self.send(&request, &headers, sections)?;
        if let Some(entry) = self.entries.last_mut() {
            entry.follows = follows;
            match call.channel {
                Channel::Usual => {}
                Channel::Plain => entry.head[0] = entry.head[0].replacen(" {{", " {{plain_", 1),
                _ => return Err(Gap::Unsupported("judge a TLS handshake")),
            }
        }
        self.answers.insert(&call.answer, self.entries.len() - 1);
        Ok(())
    }

    fn send(
        &mut self,
        request: &Request,
        session: &plan::Pairs,
        sections: Vec<String>,
    ) -> Result<(), Gap> {
        if !request.method.chars().all(|c| c.is_ascii_uppercase()) {
            return Err(Gap::Unsupported("send a method that has more than capital letters"));
        }
        let root = match request.root {
            Root::BaseUrl => "{{base_url}}",
            Root::Origin => "{{origin}}",
            Root::Nothing => "",
        };
        let mut head = vec![format!(
            "{} {root}{}",
            request.method,
            self.spell(&request.target, syntax::unquoted)
        )];
        let mut headers = self.plan.headers_of(session, request);
        if sections.iter().any(|line| line == "[Form]") {
            headers.retain(|(name, _)| name != "Content-Length");
        }
        for (title, pairs) in
            [(None, &headers), (request.cookies.first().map(|_| "[Cookies]"), &request.cookies)]
        {
            head.extend(title.map(str::to_owned));
            for (name, value) in pairs {
                if name.is_empty() {
                    return Err(Gap::Unsupported("send a cookie without a name"));
                }
                head.push(
                    format!("{}: {}", syntax::key(name), self.spell(value, syntax::unquoted))
                        .trim_end()
                        .into(),
                );
            }
        }
        head.extend(sections);
        head.extend(self.options.first().map(|_| "[Options]".into()));
        head.append(&mut self.options);
        let body =
            request.body.as_ref().map(|body| self.body(body, request.json.as_ref())).transpose()?;
        self.entries.push(Entry {
            comments: std::mem::take(&mut self.comments),
            head,
            body,
            ..Entry::default()
        });
        Ok(())
    }

    fn body(&mut self, body: &Template, tree: Option<&Json>) -> Result<String, Gap> {
        let body = self.randoms.spliced(body);
        if body.is_binary() {
            let bytes = body.0.iter().map(|piece| match piece {
                Piece::Text(text) => Ok(text.as_bytes()),
                Piece::Bytes(bytes) => Ok(bytes.as_slice()),
                Piece::Hole(..) => Err(Gap::Unsupported("put a bound value into a binary body")),
            });
            return Ok(format!(
                "base64,{};",
                STANDARD.encode(bytes.collect::<Result<Vec<_>, _>>()?.concat())
            ));
        }
        // Hurl would read `[1]` as the name of a section.
        let is_single =
            matches!(tree, Some(Json::Array(items)) if matches!(items[..], [Json::Scalar(_)]));
        let native = tree.is_some_and(has_plain_keys)
            && !is_single
            && body.0.iter().all(|piece| match piece {
                Piece::Text(text) => {
                    !(text.contains("{{")
                        || text.ends_with('{')
                        || text.contains(shakedown_model::text::is_unprintable))
                }
                _ => true,
            });
        let mut typed = Vec::new();
        for mut piece in body.0 {
            if let Piece::Hole(_, encoding @ Encoding::BetweenQuotes) = &mut piece {
                *encoding = if native { Encoding::Plain } else { Encoding::Json };
                typed.push(piece);
                continue;
            }
            let Piece::Hole(input, encoding @ (Encoding::Json | Encoding::JsonString)) = piece
            else {
                typed.push(piece);
                continue;
            };
            let known =
                self.captured.get(input.name()).copied().filter(|_| encoding == Encoding::Json);
            let (quote, predicate) = match known.map(|(_, kind)| kind) {
                Some(JsonType::Array | JsonType::Object) => {
                    return Err(Gap::Unsupported("send an array or object taken from an answer"));
                }
                Some(JsonType::Number | JsonType::Fraction) => ("", "isNumber"),
                Some(JsonType::Boolean) => ("", "isBoolean"),
                _ => ("\"", "isString"),
            };
            if let Some((entry, _)) = known {
                let line = format!("variable \"{}\" {predicate}{REQUIRED}", input.name());
                let asserts = &mut self.entries[entry].asserts;
                asserts.extend(Some(line).filter(|line| !asserts.contains(line)));
            }
            // In its own JSON syntax, Hurl escapes a placeholder between quotes.
            let encoding =
                if native || quote.is_empty() { Encoding::Plain } else { Encoding::Json };
            typed.extend([
                Piece::Text(quote.into()),
                Piece::Hole(input, encoding),
                Piece::Text(quote.into()),
            ]);
        }
        let typed: Template = typed.into_iter().collect();
        Ok(if native {
            self.spell(&typed, str::to_owned)
        } else {
            format!("`{}`", self.spell(&typed, syntax::in_backticks))
        })
    }

    /// Also arranges for each placeholder's variable to exist.
    fn spell(&mut self, template: &Template, escape: fn(&str) -> String) -> String {
        let mut code = String::new();
        for piece in self.randoms.spliced(template).0 {
            match piece {
                Piece::Text(text) => code += &escape(&text),
                Piece::Bytes(bytes) => code += &escape(&String::from_utf8_lossy(&bytes)),
                Piece::Hole(input, encoding) => {
                    let name = variant(input.name(), encoding);
                    code += &format!("{{{{{name}}}}}");
                    if let Input::Secret(secret) = &input {
                        self.written.secrets.insert((secret.clone(), encoding));
                    } else if let Some((entry, _)) =
                        self.captured.get(input.name()).filter(|_| encoding != Encoding::Plain)
                    {
                        let line = format!(
                            "{name}: variable \"{}\" {}",
                            input.name(),
                            syntax::encoder(encoding)
                        );
                        let captures = &mut self.entries[*entry].captures;
                        captures.extend(Some(line).filter(|line| !captures.contains(line)));
                    }
                }
            }
        }
        code
    }
}

/// Hurl's JSON syntax sends a key without its escapes.
fn has_plain_keys(tree: &Json) -> bool {
    match tree {
        Json::Scalar(_) | Json::Hole(..) | Json::Joined(_) => true,
        Json::Array(items) => items.iter().all(has_plain_keys),
        Json::Object(members) => members.iter().all(|(key, member)| {
            !Value::from(key.as_str()).to_string().contains('\\') && has_plain_keys(member)
        }),
    }
}
