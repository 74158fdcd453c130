//! The few POSIX shell lines that reproduce a finding when pasted.

mod take;

use std::collections::{BTreeSet, HashMap};

use shakedown_model::access::TokenPlace;
use shakedown_model::{Access, Extract, Finding, Fresh, text, wire};

use crate::plan::{
    Argument, Call, Encoding, Form, Handshake, Input, Login, PASSWORD, Pairs, Piece, Plan,
};
use crate::plan::{RESET_COMMAND, Request, Root, Session, SignIn, Statement, Template, USERNAME};
use crate::shell::{self, Part, Randoms, Shell::Posix};
use crate::source;
use take::{encoder, jq, reads_head, token_jq};

/// A longer body goes through a pipe: Linux limits one argument to 128 KiB.
const LONGEST_ARGUMENT: usize = 100_000;

/// A jq filter from a page to its hidden fields, URL-encoded.
const HIDDEN_FIELDS: &str = concat!(
    r#"def attr(n): capture("\\s"+n+"=([\"\u0027])(?<v>.*?)\\1";"i").v; "#,
    r#"[match("<input[^>]*type=.?hidden[^>]*>";"gi").string|@uri "\(attr("name"))=\(attr("value"))&"]|add//"""#,
);

/// As few POSIX shell lines as reproduce a finding's follow-up run; the last shows the status and body.
/// Secrets appear only as `"$VARIABLE"`, and there is no control character but the line feeds.
pub fn curl_command(finding: &Finding, access: &Access, base_url: &str) -> String {
    let (plan, statements) = match Plan::of_follow_up(finding, access, base_url) {
        Ok(planned) => planned,
        Err(gap) => {
            return format!(
                ": {}",
                Posix.quote(&source::message(&format!("No command, because {gap}.")))
            );
        }
    };
    let randoms = Randoms::of(&statements);
    let mut writer = Writer {
        plan: &plan,
        statements: &statements,
        randoms,
        sessions: HashMap::new(),
        lines: Vec::new(),
    };
    let last = statements.iter().rposition(|statement| matches!(statement, Statement::Send(_)));
    for (index, statement) in statements.iter().enumerate().take(last.map_or(0, |last| last + 1)) {
        writer.statement(statement, Some(index) == last);
    }
    writer.lines.join("\n")
}

struct Writer<'a> {
    plan: &'a Plan,
    statements: &'a [Statement],
    randoms: Randoms<'a>,
    sessions: HashMap<&'a str, Credentials>,
    lines: Vec<String>,
}

/// What a session adds to a request.
#[derive(Clone, Default)]
struct Credentials {
    headers: Pairs,
    cookies: Pairs,
    query: Pairs,
    /// Words for curl.
    options: Vec<String>,
    /// The variable that names the cookie jar.
    jar: Option<String>,
}

impl<'a> Writer<'a> {
    fn statement(&mut self, statement: &'a Statement, last: bool) {
        let line = match statement {
            Statement::Open(session) => return self.open(session),
            Statement::Keep { name, session } => {
                let mut kept = self.sessions.get(session.as_str()).cloned().unwrap_or_default();
                if let Some(jar) = kept.jar.as_mut() {
                    self.lines.push(format!("{name}=$(mktemp); cp \"${jar}\" \"${name}\""));
                    jar.clone_from(name);
                }
                self.sessions.insert(name, kept);
                return;
            }
            Statement::Fresh { name, fresh } => format!("{name}={}", random(fresh)),
            Statement::Send(calls) => match calls.as_slice() {
                [call] if last => self.call(call, "-i"),
                [call] => return self.read(call),
                _ => return self.together(calls, last),
            },
            Statement::Wait { milliseconds } => format!("sleep {}", milliseconds.div_ceil(1000)),
            Statement::Reset => format!("sh -c \"${{{RESET_COMMAND}:?}}\""),
            _ => return,
        };
        self.lines.push(line);
    }

    /// The variables that are filled from an answer, each with what it takes and how it is encoded.
    fn takes(&self, call: &Call) -> Vec<(String, &'a Extract, Encoding)> {
        let mut takes = Vec::new();
        for statement in self.statements {
            if let Statement::Take { name, answer, extract, .. } = statement
                && *answer == call.answer
            {
                let encodings = self.encodings(name).into_iter();
                takes.extend(encodings.map(|own| (self.variant(name, own), extract, own)));
            }
        }
        takes
    }

    fn encodings(&self, variable: &str) -> BTreeSet<Encoding> {
        let templates = self.plan.spelled_out(self.statements);
        let inputs = templates.iter().flat_map(Template::inputs);
        inputs.filter(|(input, _)| input.name() == variable).map(|(_, encoding)| encoding).collect()
    }

    /// A variable holds its value encoded, so a second encoding needs a second variable.
    fn variant(&self, name: &str, encoding: Encoding) -> String {
        let first = self.encodings(name).first().is_none_or(|first| *first == encoding);
        if first { name.to_owned() } else { format!("{name}__{}", encoding.helper()) }
    }

    fn read(&mut self, call: &Call) {
        let takes = self.takes(call);
        let with_head = takes.iter().any(|(_, extract, _)| reads_head(extract));
        let curl = self.call(call, if with_head { "-si" } else { "-s" });
        match takes.as_slice() {
            [] => self.lines.push(self.call(call, "-so /dev/null")),
            [(name, extract, encoding)] => {
                self.lines
                    .push(format!("{name}=$({curl} | {})", jq(extract, with_head, "", *encoding)));
            }
            _ => {
                self.lines.push(format!("{}=$({curl})", call.answer));
                self.take_all(call, "printf %s", with_head);
            }
        }
    }

    fn take_all(&mut self, call: &Call, print: &str, with_head: bool) {
        for (name, extract, encoding) in self.takes(call) {
            let jq = jq(extract, with_head, "", encoding);
            self.lines.push(format!("{name}=$({print} \"${}\" | {jq})", call.answer));
        }
    }

    fn together(&mut self, calls: &[Call], last: bool) {
        let mut started = String::new();
        for call in calls {
            let flags = if last {
                "-si".into()
            } else {
                self.lines.push(format!("{}=$(mktemp)", call.answer));
                format!("-sio \"${}\"", call.answer)
            };
            started += &format!("{} & ", self.call(call, &flags));
        }
        self.lines.push(format!("({started}wait)"));
        calls.iter().filter(|_| !last).for_each(|call| self.take_all(call, "cat", true));
    }

    fn call(&self, call: &Call, flags: &str) -> String {
        let credentials = call.session.as_deref().and_then(|name| self.sessions.get(name));
        let limit = call.within.map(|seconds| format!(" -m {seconds}")).unwrap_or_default();
        self.curl(
            &call.request,
            &credentials.cloned().unwrap_or_default(),
            &format!("{flags}{limit}"),
        )
    }

    fn curl(&self, request: &Request, credentials: &Credentials, flags: &str) -> String {
        let mut request = request.clone();
        for (name, value) in &credentials.query {
            request.target = request.target_with(name, value.clone());
        }
        let root = match request.root {
            Root::BaseUrl => &self.plan.url,
            Root::Origin => self.plan.origin(),
            Root::Nothing => "",
        };
        let url = Template::join([Template::text(root), request.target.clone()]);
        let mentions = |needle| {
            url.0.iter().any(|piece| matches!(piece, Piece::Text(text) if text.contains(needle)))
        };
        let mut words = vec![format!("curl {flags}")];
        words.extend((mentions("[") || mentions("]")).then(|| "-g".into()));
        words.extend(mentions("/.").then(|| "--path-as-is".into()));
        match (request.method.as_str(), &request.body) {
            ("GET", None) | ("POST", Some(_)) => {}
            ("HEAD", None) => words.push("-I".into()),
            (method, _) => words.push(format!("-X {}", Posix.quote(method))),
        }
        words.push(self.word(&url));
        words.extend(credentials.options.iter().cloned());
        words.extend(credentials.jar.iter().map(|jar| format!("-b \"${jar}\" -c \"${jar}\"")));
        for (name, value) in self.plan.headers_of(&credentials.headers, &request) {
            let separator = if value.0.is_empty() { ";" } else { ": " };
            words.push(format!(
                "-H {}",
                self.word(&Template::join([Template::text(name + separator), value]))
            ));
        }
        let cookies = [credentials.cookies.clone(), request.cookies].concat();
        if !cookies.is_empty() {
            words.push(format!("-b {}", self.word(&Template::pairs(&cookies, "; "))));
        }
        let Some(body) = &request.body else { return words.join(" ") };
        let body = self.randoms.spliced(body);
        let is_word = |piece: &Piece| match piece {
            Piece::Text(text) => !text.contains(text::is_unprintable),
            Piece::Bytes(_) => false,
            Piece::Hole(..) => true,
        };
        if body.0.iter().all(is_word) && body.text_length() < LONGEST_ARGUMENT {
            return format!("{} --data-raw {}", words.join(" "), self.word(&body));
        }
        let print = |pieces: &[Piece]| match pieces {
            [Piece::Bytes(bytes)] => shell::printf(bytes),
            [piece @ Piece::Text(text)] if !is_word(piece) => shell::printf(text.as_bytes()),
            _ => format!("printf %s {}", self.word(&Template(pieces.to_vec()))),
        };
        let prints: Vec<String> =
            body.0.chunk_by(|one, other| is_word(one) && is_word(other)).map(print).collect();
        format!("{{ {}; }} | {} --data-binary @-", prints.join("; "), words.join(" "))
    }

    fn word(&self, template: &Template) -> String {
        Posix.word(self.randoms.spliced(template).0.into_iter().map(|piece| match piece {
            Piece::Text(text) => Part::Literal(text),
            Piece::Bytes(bytes) => Part::Output(shell::printf(&bytes)),
            Piece::Hole(Input::Random(name), _) => Part::Variable(name),
            Piece::Hole(Input::Variable(name), encoding) => {
                Part::Variable(self.variant(&name, encoding))
            }
            Piece::Hole(Input::Secret(name), Encoding::Plain | Encoding::Header) => {
                Part::Variable(name)
            }
            Piece::Hole(Input::Secret(name), encoding) => Part::Output(format!(
                "printf %s \"${name}\" | jq -Rsr {}",
                Posix.quote(encoder(encoding))
            )),
        }))
    }

    fn open(&mut self, session: &'a Session) {
        let mut credentials =
            Credentials { headers: session.headers.clone(), ..Credentials::default() };
        match &session.sign_in {
            Some(sign_in) => self.log_in(&session.name, sign_in, &mut credentials),
            None if session.headers.is_empty() => {
                let jar = format!("{}__jar", session.name);
                self.lines.push(format!("{jar}=$(mktemp)"));
                credentials.jar = Some(jar);
            }
            None => {}
        }
        self.sessions.insert(&session.name, credentials);
    }

    fn log_in(&mut self, session: &str, sign_in: &SignIn, credentials: &mut Credentials) {
        let login = &self.plan.logins[sign_in.login];
        let user = session.replacen("as_", "", 1);
        let user = if user.starts_with(|c: char| c.is_ascii_digit()) { session } else { &user };
        let (token, jar) = (format!("{user}__token"), format!("{user}__jar"));
        let encoding = login.token_encoding();
        let unprefixed =
            format!("|tostring|ltrimstr({})", source::json(&login.send.prefix.as_str().into()));
        let plain = |argument: &Argument| argument.encoded(Encoding::Plain);
        let mut start = format!("{jar}=$(mktemp); ");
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
                credentials.jar = Some(jar);
                request.filled(&sign_in.arguments())
            }
            Handshake::Form(form) => {
                credentials.jar = Some(jar);
                let hidden = format!("{user}__hidden");
                let page = self.curl(&form.page(), credentials, "-sL");
                self.lines.push(format!(
                    "{start}{hidden}=$({page} | jq -Rsr {})",
                    Posix.quote(HIDDEN_FIELDS)
                ));
                start.clear();
                submission(form, &hidden).filled(&sign_in.arguments())
            }
        };
        let Some(extract) = &login.token else {
            return self
                .lines
                .push(format!("{start}{}", self.curl(&request, credentials, "-so /dev/null")));
        };
        let curl = self.curl(&request, credentials, if reads_head(extract) { "-si" } else { "-s" });
        self.lines.push(format!(
            "{start}{token}=$({curl} | {})",
            token_jq(extract, &unprefixed, encoding)
        ));
        credentials.present(login, Argument::variable(&token).encoded(encoding));
    }
}

impl Credentials {
    fn present(&mut self, login: &Login, token: Template) {
        let pairs = match login.send.place {
            TokenPlace::Header => &mut self.headers,
            TokenPlace::Query => &mut self.query,
            TokenPlace::Cookie => &mut self.cookies,
        };
        pairs.push(login.presented(token));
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

fn random(fresh: &Fresh) -> String {
    match fresh {
        Fresh::Text { letters, .. } => {
            format!("$(LC_ALL=C tr -dc a-z </dev/urandom | head -c {})", (*letters).min(4096))
        }
        Fresh::Capitals { .. } => unreachable!("the plan refuses it"),
        Fresh::Uuid => concat!(
            r"$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n' | ",
            r"sed -E 's/(.{8})(.{4}).(.{3}).(.{3})/\1-\2-4\3-a\4-/')"
        )
        .into(),
        Fresh::Integer { min, max } => {
            format!("$(({min} + $(od -An -N4 -tu4 /dev/urandom) % {}))", shell::span(*min, *max))
        }
    }
}
