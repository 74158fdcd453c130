//! Bash scripts that use curl and jq. A variable holds its value as JSON, which keeps its type.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use shakedown_model::{Channel, Extract, Fact, Forgery};

use crate::File;
use crate::plan::{
    self, Argument, Call, Change, Check, Encoding, Follow, Handshake, Input, Login, Pairs, Piece,
};
use crate::plan::{Plan, Request, Root, Secrets, Statement, Template, Test, Verdict};
use crate::shell::{self, Part, Randoms, Shell::Bash};
use crate::source::{self, indent};

const ASSETS: [(&str, &str); 7] = [
    ("lib/answer.jq", include_str!("../assets/shell/answer.jq")),
    ("lib/answer.sh", include_str!("../assets/shell/answer.sh")),
    ("lib/form.jq", include_str!("../assets/shell/form.jq")),
    ("lib/leaks.sh", include_str!("../assets/shell/leaks.sh")),
    ("lib/login.sh", include_str!("../assets/shell/login.sh")),
    ("lib/session.sh", include_str!("../assets/shell/session.sh")),
    ("lib/token.jq", include_str!("../assets/shell/token.jq")),
];

/// The plan has done away with what needs a server, a database or the agent. Should any remain, its test must not pass.
const NO_SERVERS: &str = "die 'this format starts no servers'";
const NO_DATABASE: &str = "die 'this format inserts no rows'";
const NO_AGENT: &str = "die 'only the agent sees SQL'";

pub fn write(plan: &Plan) -> Vec<File> {
    let mut files = shell::shared_files();
    files.extend(ASSETS.iter().map(|(path, code)| File::text(path, *code)));
    files.push(File::text("setup.sh", setup(plan)));
    let mut run = String::from(
        "#!/usr/bin/env bash\n# Runs the tests whose paths contain the argument; without one, all.\n\
         here=$(dirname \"$0\")\nsource \"$here/lib/runner.sh\"\n\n",
    );
    for test in &plan.tests {
        let path = format!("{}/test_{}.sh", test.group.name(), test.name);
        run += &format!("run_test {path} bash \"$here/{path}\"\n");
        files.push(File::text(
            path,
            Writer { plan, randoms: Randoms::of(&test.statements) }.test(test),
        ));
    }
    files.push(File::text("run.sh", run + "summarize\n"));
    files
}

fn setup(plan: &Plan) -> String {
    let writer = Writer { plan, randoms: Randoms::of(&[]) };
    let mut code = String::from(
        "# shellcheck shell=bash\n# Where the app is, what every request carries, and how the users log in.\n\
         LIB=$(dirname \"${BASH_SOURCE[0]}\")/lib\n",
    );
    for name in ["values", "session", "answer", "login", "leaks"] {
        code += &format!("source \"$LIB/{name}.sh\"\n");
    }
    code += &format!("\n{}", shell::base_url(plan));
    code += &format!("{}\n", command("open_session common", writer.headers(&plan.headers)));
    for login in &plan.logins {
        code += &format!("\n{}() {{\n{}\n}}\n", login.name, indent(&writer.login(login), 2));
    }
    code
}

/// A command on one line if it is short, else with each group of words on its own.
fn command(start: &str, groups: impl IntoIterator<Item = String>) -> String {
    let groups: Vec<String> = std::iter::once(start.to_owned()).chain(groups).collect();
    let line = groups.join(" ");
    if line.len() <= 96 { line } else { groups.join(" \\\n  ") }
}

/// No word can hold a NUL, so a pointer spells it `~2`.
fn pointer(at: &str) -> String {
    Bash.quote(&at.replace('\0', "~2"))
}

fn condition(check @ Check { answer, fact, subject }: &Check) -> String {
    let json = |value| Bash.quote(&source::json(&value));
    match fact {
        Fact::Status { min, max } if min == max => format!("status_is {answer} {min}"),
        Fact::Status { min, max } => format!("status_is {answer} {min} {max}"),
        Fact::NoAnswer(_) => format!("is_missing {answer}"),
        Fact::Not(fact) => format!("not {}", condition(&check.of(fact))),
        Fact::HeaderContains { name, text } => {
            format!("header_contains {answer} {} {}", Bash.quote(name), Bash.quote(text))
        }
        Fact::CalledBack {} | Fact::Calls { .. } => NO_SERVERS.into(),
        Fact::MediaType(name) => format!("media_type_is {answer} {}", Bash.quote(name)),
        Fact::BodyContains(needle) => {
            format!("body_contains {answer} {}", json(needle.as_str().into()))
        }
        Fact::BodyMatches(pattern) => {
            format!("body_matches {answer} {}", json(pattern.as_str().into()))
        }
        Fact::Reveals { place, .. } => {
            format!("reveals {answer} {} \"${subject}\"", plan::watched(*place))
        }
        Fact::Executes(_) => NO_AGENT.into(),
        Fact::LogContains(needle) => {
            format!("log_contains {answer} {}", json(needle.as_str().into()))
        }
        Fact::Slower { milliseconds } => format!("is_slower {answer} {milliseconds}"),
        Fact::WeakCipher {} => format!("is_weak_handshake {answer}"),
        Fact::NotJson {} => format!("is_not_json {answer}"),
        Fact::Json { at, is } => {
            let (helper, value) = plan::predicate(is);
            format!("json_at {answer} {} {helper} {}", pointer(at), json(value))
        }
    }
}

fn altered(name: &str, session: &str, change: &Change) -> String {
    let filter = match change {
        Change::Token(Forgery::Signature) => "altered".into(),
        Change::Token(Forgery::Unsigned) => "unsigned".into(),
        Change::Token(Forgery::Claim { name, value }) => {
            format!("claiming({}; {})", source::json(&name.as_str().into()), source::json(value))
        }
        Change::Token(Forgery::Signed { key }) => {
            return format!("sign_session {session} {name} {}", Bash.quote(key));
        }
        Change::BeforeLogin => return format!("session_before_login {session} {name}"),
        Change::CrossSite { safe } => {
            let kept_home = if *safe { "strict" } else { "'strict|lax'" };
            return format!("cross_site_session {session} {name} {kept_home}");
        }
        Change::Cookie { name: cookie, value } => {
            let pair = [cookie, value].map(|text| Encoding::Cookie.apply(text)).join("=");
            return format!(
                "copy_session {session} {name}\nreplace_cookie {name} {}",
                Bash.quote(&pair)
            );
        }
    };
    format!("forge_session {session} {name} {}", Bash.quote(&filter))
}

fn verdict(verdict: &Verdict) -> String {
    let flaw: Vec<String> = verdict.flaw().map(condition).collect();
    let premises: String =
        verdict.premises.iter().map(|check| format!("  require {}\n", condition(check))).collect();
    let message = Bash.quote(&source::message(&verdict.message));
    format!(
        "if {}; then\n{premises}  fail {} {message}\nfi",
        flaw.join(" && "),
        verdict.decisive.answer
    )
}

struct Writer<'a> {
    plan: &'a Plan,
    randoms: Randoms<'a>,
}

impl Writer<'_> {
    fn login(&self, login: &Login) -> String {
        let token_use = login.token_use().map(|word| Bash.quote(&word)).join(" ");
        let use_token =
            |take: String| format!("token=$({take})\nuse_token \"$1\" \"$token\" {token_use}");
        let finish = match &login.token {
            Some(Extract::Header(name)) => {
                use_token(format!("token_in_header login {}", Bash.quote(name)))
            }
            Some(_) => {
                use_token(format!("token_in_body login {}", pointer(login.output_pointer())))
            }
            None => "use_cookies \"$1\" login".into(),
        };
        let body = match &login.handshake {
            Handshake::Post(request) => {
                let inputs = || request.templates().flat_map(Template::inputs);
                let mut lines = Vec::new();
                for (name, position) in [(plan::USERNAME, 2), (plan::PASSWORD, 3)] {
                    let named = inputs().any(|(input, _)| input.name() == name);
                    lines.extend(named.then(|| format!("local {name}=${position}")));
                }
                lines.push(self.request("send login \"$1\"", request, Vec::new()));
                if let Some(retry) = &login.retry {
                    let quoted = |text: &Template| {
                        Bash.word(self.parts(&Template::join([
                            Template::text("\""),
                            text.clone(),
                            Template::text("\""),
                        ])))
                    };
                    let basic =
                        format!("use_basic client {} {}", quoted(&retry.id), quoted(&retry.secret));
                    let send = self.request("send login client", &retry.request, Vec::new());
                    let again = indent(&format!("copy_session \"$1\" client\n{basic}\n{send}"), 2);
                    lines.push(format!("if status_is login 400 403; then\n{again}\nfi"));
                }
                format!("{}\n{finish}", lines.join("\n"))
            }
            Handshake::Form(form) => {
                let name =
                    |field: &Option<String>| Bash.quote(field.as_deref().unwrap_or_default());
                let mut more = vec![
                    format!("--username {} \"$2\"", name(&form.username_field)),
                    format!("--password {} \"$3\"", name(&form.password_field)),
                ];
                more.extend(form.fields.iter().map(|(name, value)| {
                    format!("--field {} {}", Bash.quote(name), self.json(value))
                }));
                format!(
                    "{}\n{finish}",
                    self.request("submit_form login \"$1\"", &form.request, more)
                )
            }
            Handshake::Basic => "use_basic \"$1\" \"$2\" \"$3\"".into(),
            Handshake::Token => format!("use_token \"$1\" \"$3\" {token_use}"),
            Handshake::Command(words) => {
                let run = words.iter().map(|word| Bash.quote(word)).collect::<Vec<_>>().join(" ");
                let at = pointer(login.output_pointer());
                format!(
                    "output=$(run_command \"$2\" \"$3\" {run})\nuse_output \"$1\" \"$output\" {at} {token_use}"
                )
            }
        };
        format!("open_session \"$1\" \"${{@:4}}\"\n{body}")
    }

    fn test(&self, test: &Test) -> String {
        let mut code = format!("#!/usr/bin/env bash\n{}", source::hash_comment(&test.description));
        code += "source \"$(dirname \"$0\")/../setup.sh\"\n";
        let variables = self.plan.variables_of(test);
        if !variables.is_empty() {
            code += &format!("{}\n", command("need", variables));
        }
        let lines = test.statements.iter().map(|statement| self.statement(statement));
        let lines: Vec<String> = lines.collect();
        format!("{code}\n{}\n", lines.join("\n").trim_start())
    }

    fn statement(&self, statement: &Statement) -> String {
        match statement {
            Statement::Heading(role) => format!("\n# {}", plan::heading(*role)),
            Statement::Open(session) => {
                let start = session.sign_in.as_ref().map_or(
                    format!("open_session {}", session.name),
                    |sign_in| {
                        let (username, password) =
                            (self.json(&sign_in.username), self.json(&sign_in.password));
                        format!(
                            "{} {} {username} {password}",
                            self.plan.logins[sign_in.login].name, session.name
                        )
                    },
                );
                command(&start, self.headers(&session.headers))
            }
            Statement::Keep { name, session } => format!("copy_session {session} {name}"),
            Statement::Alter { name, session, change } => altered(name, session, change),
            Statement::MoveClock { seconds } => format!("move_clock {seconds}"),
            Statement::Insert(_) | Statement::DeleteRows { .. } => NO_DATABASE.into(),
            Statement::Arm(_)
            | Statement::VerifyCalls
            | Statement::Count { .. }
            | Statement::Callback { .. } => NO_SERVERS.into(),
            Statement::Fresh { name, fresh } => format!("{name}=$({})", shell::fresh(fresh)),
            Statement::Send(calls) => match calls.as_slice() {
                [call] if call.channel == Channel::WeakCiphers => {
                    format!("offer_weak_ciphers {} '{}'", call.answer, self.plan.weak_hello())
                }
                [call] => self.call("send", call),
                _ => {
                    calls.iter().map(|call| self.call("start", call) + "\n").collect::<String>()
                        + "await_answers"
                }
            },
            Statement::Admitted { answer } => format!("require_admitted {answer}"),
            Statement::PassIfRefused { answer } => format!("pass_if_refused {answer}"),
            Statement::Take { name, answer, extract, .. } => match extract {
                Extract::Json(at) => format!("{name}=$(take {answer} {})", pointer(at)),
                Extract::Header(header) => {
                    format!("{name}=$(take_header {answer} {})", Bash.quote(header))
                }
                Extract::HtmlField(field) => {
                    format!("{name}=$(take_field {answer} {})", Bash.quote(field))
                }
                Extract::Cookie(cookie) => {
                    format!("{name}=$(take_cookie {answer} {})", Bash.quote(cookie))
                }
                Extract::Between { before, after } => {
                    let ends = source::json(&[before.as_str(), after].into());
                    format!("{name}=$(take_between {answer} {})", Bash.quote(&ends))
                }
                Extract::LocationId => format!("{name}=$(take_location_id {answer})"),
                Extract::LocationSegment(index) => {
                    format!("{name}=$(take_location_id {answer} {index})")
                }
                Extract::Text => format!("{name}=$(take_text {answer})"),
            },
            Statement::Wait { milliseconds } => {
                format!("sleep {}.{:03}", milliseconds / 1000, milliseconds % 1000)
            }
            Statement::MarkLogs => "mark_logs".into(),
            Statement::Secrets { name, secrets } => match secrets {
                Secrets::Password(own) => format!("{name}={}", self.json(own)),
                Secrets::Tokens(session) => format!("{name}=$(tokens_of {session})"),
            },
            Statement::Reset => "reset_app".into(),
            Statement::Expect(check) => format!("expect {}", condition(check)),
            Statement::Require(check) => format!("require {}", condition(check)),
            Statement::Verdict(own) => verdict(own),
        }
    }

    fn call(&self, function: &str, call: &Call) -> String {
        let start = format!(
            "{function} {} {}",
            call.answer,
            call.session.as_deref().unwrap_or("anonymous")
        );
        let options = [
            call.within.map(|limit| format!("--within {limit}")),
            (call.follow != Follow::No).then(|| "--redirects 10".into()),
            call.channel_name().map(|name| format!("--channel {name}")),
            call.watches_logs.then(|| "--watch logs".into()),
        ];
        self.request(&start, &call.request, options.into_iter().flatten().collect())
    }

    fn request(&self, start: &str, request: &Request, more: Vec<String>) -> String {
        let origin = (request.root == Root::Origin).then(|| Part::Variable("ORIGIN".into()));
        let target = Bash.word(origin.into_iter().chain(self.parts(&request.target)));
        let mut groups: Vec<String> = self.headers(&request.headers).collect();
        if !request.cookies.is_empty() {
            groups.push(format!(
                "--cookies {}",
                Bash.word(self.parts(&Template::pairs(&request.cookies, "; ")))
            ));
        }
        groups.extend(request.body.iter().flat_map(|body| self.body(body)));
        command(
            &format!("{start} {} {target}", Bash.quote(&request.method)),
            groups.into_iter().chain(more),
        )
    }

    /// The body as parts that `send` joins, because a word can hold neither a NUL nor any output's last line feed.
    fn body(&self, body: &Template) -> Vec<String> {
        let apart = |piece: &Piece| match piece {
            Piece::Bytes(bytes) => {
                Some(format!("--base64 {}", Bash.quote(&STANDARD.encode(bytes))))
            }
            Piece::Text(text) if text.contains('\0') => {
                Some(format!("--value {}", Bash.quote(&source::json(&text.as_str().into()))))
            }
            Piece::Hole(input @ (Input::Variable(_) | Input::Secret(_)), Encoding::Plain) => {
                Some(format!("--value {}", self.json(&Argument::Input(input.clone()))))
            }
            _ => None,
        };
        let body = self.randoms.spliced(body);
        let data = |pieces: &[Piece]| {
            format!("--data {}", Bash.word(self.parts(&Template(pieces.to_vec()))))
        };
        let groups = body.0.chunk_by(|one, other| apart(one).is_none() && apart(other).is_none());
        let parts: Vec<String> = groups
            .map(|pieces| pieces.first().and_then(apart).unwrap_or_else(|| data(pieces)))
            .collect();
        if parts.is_empty() { vec![data(&[])] } else { parts }
    }

    fn headers(&self, headers: &Pairs) -> impl Iterator<Item = String> {
        headers.iter().map(|(name, value)| {
            let line = Template::join([Template::text(format!("{name}: ")), value.clone()]);
            format!("--header {}", Bash.word(self.parts(&line)))
        })
    }

    fn json(&self, argument: &Argument) -> String {
        Bash.word(self.parts(&argument.encoded(Encoding::Json)))
    }

    fn parts(&self, template: &Template) -> Vec<Part> {
        let part = |piece| match piece {
            Piece::Text(text) => Part::Literal(text),
            Piece::Bytes(bytes) => Part::Output(shell::printf(&bytes)),
            Piece::Hole(Input::Random(name), _) => Part::Variable(name),
            Piece::Hole(Input::Variable(name), Encoding::Json) => Part::Variable(name),
            Piece::Hole(Input::Secret(name), Encoding::Json) => {
                Part::Output(format!("secret {name}"))
            }
            Piece::Hole(Input::Variable(name), encoding) => {
                Part::Output(format!("{} \"${name}\"", encoding.helper()))
            }
            Piece::Hole(Input::Secret(name), encoding) => {
                Part::Output(format!("{} \"$(secret {name})\"", encoding.helper()))
            }
        };
        self.randoms.spliced(template).0.into_iter().map(part).collect()
    }
}
