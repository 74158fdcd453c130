//! The few POSIX shell lines that reproduce a finding when pasted.

mod session;
mod take;

use std::collections::{BTreeSet, HashMap};

use shakedown_model::{Access, Channel, Extract, Fact, Fault, Finding, Fresh, text};

use crate::plan::{CLIENT_CERTIFICATE, EXPIRED_CERTIFICATE, PLAIN_URL};
use crate::plan::{CLOCK_COMMAND, Call, Encoding, Follow, FormPart, Gap, Input, Piece, Plan};
use crate::plan::{RESET_COMMAND, Request, Root, Statement, Stub, Template};
use crate::shell::{self, Part, Randoms, Shell::Posix};
use crate::source;
use session::Credentials;
use take::{encoder, jq, reads_head};

/// A longer body goes through a pipe: Linux limits one argument to 128 KiB.
const LONGEST_ARGUMENT: usize = 100_000;

/// As few POSIX shell lines as reproduce a finding's follow-up run; the last shows the status and body.
/// Secrets appear only as `"$VARIABLE"`, and there is no control character but the line feeds.
pub fn curl_command(finding: &Finding, access: &Access, base_url: &str) -> String {
    lines(finding, access, base_url)
        .unwrap_or_else(|gap| remark(&format!("No command, because {gap}.")))
}

fn lines(finding: &Finding, access: &Access, base_url: &str) -> Result<String, Gap> {
    let (plan, statements) = Plan::of_follow_up(finding, access, base_url)?;
    let calls = statements.iter().filter_map(|own| match own {
        Statement::Send(calls) => Some(calls),
        _ => None,
    });
    let channels: Vec<Channel> = calls.flatten().map(|call| call.channel).collect();
    if channels.contains(&Channel::WeakCiphers) {
        return Err(Gap::Unsupported("offer ciphers that curl no longer has"));
    }
    let needs_certificate = [Channel::ExpiredCertificate, Channel::NoCertificate]
        .iter()
        .any(|own| channels.contains(own));
    let mut writer = Writer {
        needs_certificate,
        plan: &plan,
        statements: &statements,
        randoms: Randoms::of(&statements),
        sessions: HashMap::new(),
        steps_set_cookies: steps_set_cookies(finding),
        lines: Vec::new(),
    };
    if !plan.mocks.is_empty() {
        let names: Vec<&str> = plan.mocks.iter().map(|mock| mock.name.as_str()).collect();
        let text =
            format!("Mocks stood in for {}; shakedown replay starts them.", names.join(" and "));
        writer.lines.push(remark(&text));
    }
    if !plan.databases.is_empty() {
        writer
            .lines
            .push(remark("These lines insert no rows; shakedown replay does, with the agent."));
    }
    let last = statements.iter().rposition(|statement| matches!(statement, Statement::Send(_)));
    let mut ahead = 0_u64;
    for (index, statement) in statements.iter().enumerate().take(last.map_or(0, |last| last + 1)) {
        writer.statement(statement, Some(index) == last)?;
        if let Statement::MoveClock { seconds } = statement {
            ahead = ahead.saturating_add(*seconds);
        }
    }
    if statements.iter().any(|own| matches!(own, Statement::MarkLogs)) {
        writer.lines.push(remark("Now read the last lines of the app's log."));
    }
    if finding.decisive().is_some_and(|own| matches!(own.fact, Fact::Executes(_))) {
        let text =
            "The flaw is in the SQL that the app runs; shakedown replay shows it, with the agent.";
        writer.lines.push(remark(text));
    }
    writer.lines.extend((ahead > 0).then(|| move_clock(&format!("-{ahead}"))));
    Ok(writer.lines.join("\n"))
}

/// Whether a step that others follow set a cookie, or may have.
fn steps_set_cookies(finding: &Finding) -> bool {
    finding.runs.iter().any(|run| {
        (0..run.scenario.steps.len().saturating_sub(1)).any(|index| {
            let headers = run.evidence.get(index).map(|exchange| &exchange.headers);
            headers
                .is_none_or(|all| all.iter().any(|own| own.name.eq_ignore_ascii_case("set-cookie")))
        })
    })
}

fn fault(stub: &Stub) -> Option<String> {
    let fault = match stub.fault? {
        Fault::Refused => "refuses the connection".into(),
        Fault::Unresolved => "has a name that does not resolve".into(),
        Fault::Reset => "resets the connection".into(),
        Fault::Malformed => "answers with bytes that are not HTTP".into(),
        Fault::Slow { milliseconds } => format!("takes {milliseconds} ms"),
    };
    let call = if stub.is_connection() {
        String::new()
    } else {
        format!(" for {} {}", stub.method, stub.template)
    };
    Some(remark(&format!("Here {} {fault}{call}.", stub.upstream)))
}

struct Writer<'a> {
    plan: &'a Plan,
    statements: &'a [Statement],
    randoms: Randoms<'a>,
    sessions: HashMap<&'a str, Credentials<'a>>,
    steps_set_cookies: bool,
    /// The app asks for a client certificate.
    needs_certificate: bool,
    lines: Vec<String>,
}

impl<'a> Writer<'a> {
    fn statement(&mut self, statement: &'a Statement, last: bool) -> Result<(), Gap> {
        match statement {
            Statement::Insert(insert) => {
                let (database, table) = (&insert.database, &insert.row.table);
                let values = serde_json::Value::from(insert.row.values.clone());
                self.lines.push(remark(&format!("In {database}, {table} needs {values}")));
            }
            Statement::Open(session) => self.open(session),
            Statement::Keep { name, session } => self.keep(name, session),
            Statement::Alter { name, session, change } => self.alter(name, session, change)?,
            Statement::Arm(stubs) => self.lines.extend(stubs.iter().filter_map(fault)),
            Statement::Fresh { name, fresh } => {
                self.lines.push(format!("{name}={}", random(fresh)))
            }
            Statement::Callback { name } => {
                for encoding in self.encodings(name) {
                    self.lines.push(format!(
                        "{}=$(printf %s \"${{CALLBACK_URL:?set it to a URL whose visits you can see}}\" | jq -Rsr {})",
                        self.variant(name, encoding),
                        Posix.quote(encoder(encoding))
                    ));
                }
            }
            Statement::Send(calls) => match calls.as_slice() {
                [call] if last => self.lines.push(self.call(call, "-i")),
                [call] => self.read(call),
                _ => self.together(calls, last),
            },
            Statement::Wait { milliseconds } => {
                self.lines.push(format!("sleep {}", milliseconds.div_ceil(1000)))
            }
            Statement::MoveClock { seconds } => self.lines.push(move_clock(&seconds.to_string())),
            Statement::Reset => self.lines.push(format!("sh -c \"${{{RESET_COMMAND}:?}}\"")),
            _ => {}
        }
        Ok(())
    }

    /// A name for a variable of the command's own, which none of the plan's has.
    fn own_name(&self, stem: &str, purpose: &str) -> String {
        let name = format!("{stem}_{purpose}");
        let is_taken = self.statements.iter().any(|statement| match statement {
            Statement::Take { name: own, .. } | Statement::Fresh { name: own, .. } => *own == name,
            Statement::Send(calls) => calls.iter().any(|call| call.answer == name),
            _ => false,
        });
        if is_taken { format!("{stem}__{purpose}") } else { name }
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
        if first { name.to_owned() } else { self.own_name(name, encoding.helper()) }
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
        let mut credentials = credentials.cloned().unwrap_or_default();
        if call.follow == Follow::Yes {
            // Wherever a redirect points, the connection goes to the app.
            let address = Posix.quote(&format!("::{}", self.plan.address()));
            credentials.options.push(format!("-L --max-redirs 10 --connect-to {address}"));
            credentials.options.extend(credentials.jar.is_none().then(|| "-b /dev/null".into()));
        }
        credentials.channel = call.channel;
        self.curl(&call.request, &credentials, &format!("{flags}{limit}"))
    }

    fn curl(&self, request: &Request, credentials: &Credentials, flags: &str) -> String {
        self.spread_curl(request, credentials, flags, " ")
    }

    /// `gap` stands before the body.
    fn spread_curl(
        &self,
        request: &Request,
        credentials: &Credentials,
        flags: &str,
        gap: &str,
    ) -> String {
        let mut request = request.clone();
        let form = form_parts(&request.parts, |template| self.word(template));
        if form.is_some() {
            request.headers.retain(|(name, _)| name != "Content-Type");
        }
        for (name, value) in &credentials.query {
            request.target = request.target_with(name, value.clone());
        }
        let root = match request.root {
            Root::BaseUrl => &self.plan.url,
            Root::Origin => self.plan.origin(),
            Root::Nothing => "",
        };
        let is_plain = credentials.channel == Channel::Plain;
        let root = root.strip_prefix(self.plan.origin()).filter(|_| is_plain).unwrap_or(root);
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
        let origin = if is_plain { format!("\"${{{PLAIN_URL}:?}}\"") } else { String::new() };
        words.push(origin + &self.word(&url));
        let certificate = match credentials.channel {
            Channel::ExpiredCertificate => Some(EXPIRED_CERTIFICATE),
            Channel::Usual if self.needs_certificate => Some(CLIENT_CERTIFICATE),
            _ => None,
        };
        words.extend(certificate.map(|variable| format!("--cert \"${{{variable}:?}}\"")));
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
        if let Some(form) = form {
            return [words, form].concat().join(" ");
        }
        let Some(body) = &request.body else { return words.join(" ") };
        let body = self.randoms.spliced(body);
        let is_word = |piece: &Piece| match piece {
            Piece::Text(text) => !text.contains(text::is_unprintable),
            Piece::Bytes(_) => false,
            Piece::Hole(..) => true,
        };
        if body.0.iter().all(is_word) && body.text_length() < LONGEST_ARGUMENT {
            return format!("{}{gap}--data-raw {}", words.join(" "), self.word(&body));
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
}

/// The words for a multipart body that curl's own form syntax says plainly, else none.
fn form_parts(parts: &[FormPart], word: impl Fn(&Template) -> String) -> Option<Vec<String>> {
    let tame = |text: &str| {
        !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-./+[]".contains(c))
    };
    let part = |part: &FormPart| {
        let printable = |piece: &Piece| !matches!(piece, Piece::Text(text) if text.contains(text::is_unprintable));
        let is_simple = tame(&part.name)
            && part.value.text_length() <= 1000
            && part.value.0.iter().all(printable);
        let name = Template::text(format!("{}=", Some(&part.name).filter(|_| is_simple)?));
        let Some(text) = part.value.as_text() else {
            let is_field = part.filename.is_none() && part.media_type.is_none();
            return is_field.then(|| {
                format!("--form-string {}", word(&Template::join([name, part.value.clone()])))
            });
        };
        let mut value = if tame(text) {
            text.to_owned()
        } else {
            format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""))
        };
        for (key, setting) in [("filename", &part.filename), ("type", &part.media_type)] {
            if let Some(setting) = setting {
                value += &format!(";{key}={}", Some(setting).filter(|own| tame(own))?);
            }
        }
        // curl would guess the type of a file from its name.
        let is_exact = part.filename.is_none() || part.media_type.is_some();
        is_exact.then(|| format!("-F {}", word(&Template::join([name, Template::text(value)]))))
    };
    parts.first()?;
    parts.iter().map(part).collect()
}

/// A command that does nothing. Unlike a comment, it can be pasted into any shell.
fn remark(text: &str) -> String {
    format!(": {}", Posix.quote(&source::message(text)))
}

fn move_clock(seconds: &str) -> String {
    format!("sh -c \"$(printf %s \"${{{CLOCK_COMMAND}:?}}\" | sed 's/{{seconds}}/{seconds}/g')\"")
}

fn random(fresh: &Fresh) -> String {
    match fresh {
        Fresh::Text { letters, .. } => {
            format!("$(LC_ALL=C tr -dc a-z </dev/urandom | head -c {})", (*letters).min(4096))
        }
        Fresh::Capitals { letters } => {
            format!("$(LC_ALL=C tr -dc A-Z </dev/urandom | head -c {})", (*letters).min(4096))
        }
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
