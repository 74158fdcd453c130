//! A Maven project with JUnit 5 and REST Assured.

mod literals;
mod login;
mod mocks;
mod pom;
mod rows;

use shakedown_model::{Channel, Extract, Fact, Forgery, Fresh};

use crate::File;
use crate::plan::{self, Call, Change, Check, Encoding, Follow, Json, Login, Pairs};
use crate::plan::{
    Plan, Request, Root, Secrets, Session, Statement, Test, Verdict, camel_case, pascal_case,
};
use crate::source::{self, enclose, indent};
use literals::{any_json, json, string, template, term, text};

const SOURCES: &str = "src/test/java/apitests";

const SUPPORT: [(&str, &str); 11] = [
    ("Answer", include_str!("../../assets/junit/Answer.java")),
    ("Call", include_str!("../../assets/junit/Call.java")),
    ("Callbacks", include_str!("../../assets/junit/Callbacks.java")),
    ("Leaks", include_str!("../../assets/junit/Leaks.java")),
    ("LoginForm", include_str!("../../assets/junit/LoginForm.java")),
    ("Selection", include_str!("../../assets/junit/Selection.java")),
    ("Session", include_str!("../../assets/junit/Session.java")),
    ("Support", include_str!("../../assets/junit/Support.java")),
    ("Tls", include_str!("../../assets/junit/Tls.java")),
    ("Tokens", include_str!("../../assets/junit/Tokens.java")),
    ("Transport", include_str!("../../assets/junit/Transport.java")),
];

/// The static methods of `Support`.
const HELPERS: [&str; 25] = [
    "anonymous",
    "array",
    "asText",
    "betweenQuotes",
    "concat",
    "decimal",
    "freshCapitals",
    "freshInteger",
    "freshText",
    "freshUuid",
    "fromBase64",
    "fromJson",
    "inCookie",
    "inHeader",
    "inJson",
    "inJsonString",
    "inUrl",
    "object",
    "origin",
    "pause",
    "require",
    "resetApp",
    "runCommand",
    "secret",
    "together",
];

/// JSON values written as code in one method, which must compile to less than 64 KB.
const NODES_IN_A_METHOD: usize = 1500;

pub fn write(plan: &Plan) -> Vec<File> {
    let mut files = mocks::files(plan);
    files.push(pom::file(plan));
    files.extend(rows::files(plan));
    files.extend(SUPPORT.iter().map(|(name, code)| java(name, (*code).to_owned())));
    let mut settings = vec![
        format!("static final String DEFAULT_URL = {};", string(&plan.url)),
        format!(
            "static Session commonHeaders() {{\n    return {};\n}}",
            new_session(&plan.headers)
        ),
    ];
    settings.extend(mocks::setting(&plan.mocks));
    files.push(java(
        "Settings",
        class("Settings", "Where the app is, and what every request carries.", &[], &settings),
    ));
    if !plan.logins.is_empty() {
        let logins: Vec<String> = plan.logins.iter().map(login::login).collect();
        files.push(java("Logins", class("Logins", "How the users log in.", &[], &logins)));
    }
    for (name, group, tests) in plan.files() {
        let name = format!("{}Test", pascal_case(&name));
        let tests: Vec<String> =
            tests.iter().enumerate().map(|(index, own)| test(plan, index, own)).collect();
        let mut code = class(&name, group.summary(), &plan.logins, &tests);
        if plan.has_proxy() {
            code = code.replacen("(App.class)", "({App.class, Hosts.class})", 1);
        }
        files.push(java(&name, code));
    }
    files
}

fn java(name: &str, code: String) -> File {
    File::text(format!("{SOURCES}/{name}.java"), code)
}

fn class(name: &str, summary: &str, logins: &[Login], members: &[String]) -> String {
    let code = members.join("\n\n");
    let has_mocks = ["\n    arm(", "\n        arm("].iter().any(|call| code.contains(call));
    let logins: Vec<String> = logins.iter().map(|login| camel_case(&login.name)).collect();
    let imports = |class: &str, names: Vec<&str>| -> String {
        names.iter().map(|name| format!("import static {class}.{name};\n")).collect()
    };
    let mut head = imports("apitests.App", source::called(&code, ["moveClock"]))
        + &imports("apitests.Callbacks", source::called(&code, ["callbackUrl", "wasVisited"]))
        + &imports("apitests.Leaks", source::called(&code, ["markLogs", "reveals"]))
        + &imports("apitests.Logins", source::called(&code, logins.iter().map(String::as_str)))
        + &imports(
            "apitests.Mocks",
            source::called(
                &code,
                ["arm", "callsTo", "stub", "verifyCalls"].into_iter().filter(|_| has_mocks),
            ),
        )
        + &imports("apitests.Support", source::called(&code, HELPERS))
        + &imports("apitests.Tls", source::called(&code, ["offerWeakCiphers"]))
        + &imports("org.junit.jupiter.api.Assertions", source::called(&code, ["assertTrue"]));
    let mut annotation = "";
    head += if head.is_empty() { "" } else { "\n" };
    if name == "Settings" && code.contains("\nstatic final List<") {
        head += "import java.util.List;\n\n";
    }
    if name.ends_with("Test") {
        for class in ["MethodOrderer", "Order", "Test", "TestMethodOrder", "extension.ExtendWith"] {
            head += &format!("import org.junit.jupiter.api.{class};\n");
        }
        head += "\n";
        annotation =
            "@ExtendWith(App.class)\n@TestMethodOrder(MethodOrderer.OrderAnnotation.class)\n";
    }
    format!(
        "package apitests;\n\n{head}/** {summary} */\n{annotation}final class {name} {{\n{}\n}}\n",
        indent(&code, 4)
    )
}

fn test(plan: &Plan, index: usize, test: &Test) -> String {
    // The compiler reads `\u` even in a comment, and a tag or markup would be Javadoc's.
    let entities =
        [("&", "&amp;"), ("<", "&lt;"), ("\\", "&#92;"), ("@", "&#64;"), ("*/", "*&#47;")];
    let safe = |line: String| {
        entities.iter().fold(line, |line, (text, entity)| line.replace(text, entity))
    };
    let lines = source::prose(&test.description).into_iter().map(safe);
    let comment: String =
        lines.map(|line| format!("{}\n", format!(" * {line}").trim_end())).collect();
    let mut nodes = 0;
    let body: Vec<String> =
        test.statements.iter().map(|own| statement(plan, test, own, &mut nodes)).collect();
    let body = rows::connected(test, body.join("\n").trim_start());
    let (name, body) = (camel_case(&test.name), indent(&body, 4));
    format!(
        "/**\n{comment} */\n@Test\n@Order({})\nvoid test{}() {{\n{body}\n}}",
        index + 1,
        pascal_case(&name)
    )
}

fn statement(plan: &Plan, test: &Test, statement: &Statement, nodes: &mut usize) -> String {
    match statement {
        Statement::Heading(role) => format!("\n// {}", plan::heading(*role)),
        Statement::Insert(insert) => rows::insert(insert),
        Statement::DeleteRows { connection } => format!("{}.deleteRows();", camel_case(connection)),
        Statement::Open(session) => open(plan, session),
        Statement::Keep { name, session } => {
            format!("Session {} = {}.copy();", camel_case(name), camel_case(session))
        }
        Statement::Alter { name, session, change } => {
            format!("Session {} = {}.{};", camel_case(name), camel_case(session), altered(change))
        }
        Statement::Arm(stubs) => {
            enclose("arm(", &stubs.iter().map(mocks::stub).collect::<Vec<_>>(), ");")
        }
        Statement::VerifyCalls => "verifyCalls();".into(),
        Statement::Count { name, stub } => format!("long {} = callsTo({stub});", camel_case(name)),
        Statement::Callback { name } => format!("String {} = callbackUrl();", camel_case(name)),
        Statement::MoveClock { seconds } => format!("moveClock({seconds}L);"),
        Statement::Fresh { name, fresh } => {
            let value = match fresh {
                Fresh::Text { prefix, letters, suffix } => {
                    format!(
                        "freshText({}, {}, {})",
                        string(prefix),
                        letters.min(&4096),
                        string(suffix)
                    )
                }
                Fresh::Capitals { letters } => format!("freshCapitals({})", letters.min(&4096)),
                Fresh::Uuid => "freshUuid()".into(),
                Fresh::Integer { min, max } => format!("freshInteger({min}L, {}L)", max.max(min)),
            };
            format!("var {} = {value};", camel_case(name))
        }
        Statement::Send(calls) => match calls.as_slice() {
            [call] if call.channel == Channel::WeakCiphers => {
                let start = format!("Answer {} = offerWeakCiphers(", camel_case(&call.answer));
                enclose(&start, &[string(&plan.weak_hello())], ");")
            }
            _ => send(test, calls, nodes),
        },
        Statement::MarkLogs => "markLogs();".into(),
        Statement::Secrets { name, secrets } => match secrets {
            Secrets::Password(own) => format!("String {} = {};", camel_case(name), text(own)),
            Secrets::Tokens(session) => {
                format!("String[] {} = {}.tokens();", camel_case(name), camel_case(session))
            }
        },
        Statement::Admitted { answer } => format!("{}.requireAdmitted();", camel_case(answer)),
        Statement::PassIfRefused { answer } => format!(
            "if ({}.refused()) {{\n    return; // The app no longer accepts what the flaw builds on.\n}}",
            camel_case(answer)
        ),
        Statement::Take { name, answer, extract, .. } => {
            let take = match extract {
                Extract::Json(at) => format!("take({})", string(at)),
                Extract::Header(header) => format!("takeHeader({})", string(header)),
                Extract::HtmlField(field) => format!("takeField({})", string(field)),
                Extract::Cookie(cookie) => format!("takeCookie({})", string(cookie)),
                Extract::Between { before, after } => {
                    format!("takeBetween({}, {})", string(before), string(after))
                }
                Extract::LocationId => "takeLocationId()".into(),
                Extract::LocationSegment(index) => format!("takeLocationId({})", index.min(&999)),
                Extract::Text => "takeText()".into(),
            };
            format!("var {} = {}.{take};", camel_case(name), camel_case(answer))
        }
        Statement::Wait { milliseconds } => {
            format!("pause({}L);", milliseconds.min(&i64::MAX.unsigned_abs()))
        }
        Statement::Reset => "resetApp();".into(),
        Statement::Expect(Check { answer, fact: Fact::Status { min, max }, .. }) if min == max => {
            format!("{}.then().statusCode({min});", camel_case(answer))
        }
        Statement::Expect(check) => {
            let expected = format!("{}.expected({})", camel_case(&check.answer), described(check));
            enclose("assertTrue(", &[condition(check), expected], ");")
        }
        Statement::Require(check) => require(check),
        Statement::Verdict(own) => verdict(own),
    }
}

fn altered(change: &Change) -> String {
    match change {
        Change::Token(Forgery::Signature) => "withAlteredToken()".into(),
        Change::Token(Forgery::Unsigned) => "withUnsignedToken()".into(),
        Change::Token(Forgery::Signed { key }) => format!("withTokenSignedBy({})", string(key)),
        Change::Token(Forgery::Claim { name, value }) => {
            format!("withClaim({}, {})", string(name), any_json(value))
        }
        Change::BeforeLogin => "beforeLogin()".into(),
        Change::CrossSite { safe: true } => r#"fromAnotherSite("strict")"#.into(),
        Change::CrossSite { safe: false } => r#"fromAnotherSite("strict", "lax")"#.into(),
        Change::Cookie { name, value } => {
            format!("withCookie({}, {})", string(&Encoding::Cookie.apply(name)), string(value))
        }
    }
}

fn new_session(headers: &Pairs) -> String {
    chain("new Session()", &pairs("header", headers).collect::<Vec<_>>())
}

fn open(plan: &Plan, session: &Session) -> String {
    let (start, new) =
        (format!("Session {} = ", camel_case(&session.name)), new_session(&session.headers));
    let Some(sign_in) = &session.sign_in else { return format!("{start}{new};") };
    let login = camel_case(&plan.logins[sign_in.login].name);
    enclose(
        &format!("{start}{login}("),
        &[new, text(&sign_in.username), text(&sign_in.password)],
        ");",
    )
}

fn send(test: &Test, calls: &[Call], nodes: &mut usize) -> String {
    let mut built = |start: &str, call: &Call, end: Option<&str>| {
        *nodes += call.request.json.as_ref().map_or(0, Json::size);
        let mut links = links(&call.request, *nodes <= NODES_IN_A_METHOD);
        links.extend(call.within.map(|seconds| format!(".within({seconds:?})")));
        links.extend((call.follow != Follow::No).then(|| ".following()".into()));
        links.extend(call.channel_name().map(|name| format!(".channel(\"{name}\")")));
        links.extend(call.watches_logs.then(|| ".watchingLogs()".into()));
        links.extend(end.map(str::to_owned));
        chain(
            &format!("{start}{}", call.session.as_deref().map_or("anonymous()".into(), camel_case)),
            &links,
        )
    };
    let declared = |call: &Call| {
        test.reads(&call.answer).then(|| format!("Answer {} = ", camel_case(&call.answer)))
    };
    if let [call] = calls {
        return built(&declared(call).unwrap_or_default(), call, Some(".send()")) + ";";
    }
    let list =
        calls.first().map(|call| format!("{}_race", camel_case(&call.answer))).unwrap_or_default();
    let race: Vec<String> = calls.iter().map(|call| built("", call, None)).collect();
    let answers = calls
        .iter()
        .enumerate()
        .filter_map(|(index, call)| Some(format!("\n{}{list}.get({index});", declared(call)?)));
    enclose(&format!("var {list} = together("), &race, ");") + &answers.collect::<String>()
}

fn links(request: &Request, native: bool) -> Vec<String> {
    let root = if request.root == Root::Origin { "origin() + " } else { "" };
    let mut links =
        vec![format!(".call({}, {root}{})", string(&request.method), template(&request.target))];
    let tree = request.json.as_ref().filter(|_| native);
    links.extend(pairs(
        "header",
        &if native { request.headers_beside_json() } else { request.headers.clone() },
    ));
    links.extend(pairs("cookie", &request.cookies));
    links.extend(match tree {
        Some(tree) => Some(format!(".json({})", json(tree))),
        None => request
            .body
            .as_ref()
            .map(|body| enclose(".body(", &body.0.iter().map(term).collect::<Vec<_>>(), ")")),
    });
    links
}

fn pairs<'a>(method: &'a str, pairs: &'a Pairs) -> impl Iterator<Item = String> + 'a {
    pairs
        .iter()
        .map(move |(name, value)| format!(".{method}({}, {})", string(name), template(value)))
}

/// Method calls on one line if they are short, else one to a line.
fn chain(start: &str, links: &[String]) -> String {
    match (format!("{start}{}", links.concat()), links.split_first()) {
        (line, Some((first, rest)))
            if !rest.is_empty() && (line.len() > 90 || line.contains('\n')) =>
        {
            format!("{start}{first}\n{}", indent(&rest.join("\n"), 8))
        }
        (line, _) => line,
    }
}

fn described(check: &Check) -> String {
    string(&source::message(&check.fact.to_string()))
}

fn require(check: &Check) -> String {
    enclose("require(", &[condition(check), described(check), camel_case(&check.answer)], ");")
}

fn verdict(verdict: &Verdict) -> String {
    let mut lines: Vec<String> = verdict.premises.iter().map(require).collect();
    lines.push(format!(
        "{}.fail({});",
        camel_case(&verdict.decisive.answer),
        string(&source::message(&verdict.message))
    ));
    let flaw: Vec<String> = verdict.flaw().map(condition).collect();
    format!("if ({}) {{\n{}\n}}", flaw.join(" && "), indent(&lines.join("\n"), 4))
}

fn condition(check: &Check) -> String {
    let (answer, subject) = (camel_case(&check.answer), camel_case(&check.subject));
    let test = match &check.fact {
        Fact::Status { min, max } if min == max => format!("status() == {min}"),
        Fact::Status { min, max } => format!("statusIn({min}, {max})"),
        Fact::NoAnswer(_) => "isMissing()".into(),
        Fact::Not(fact) => {
            return format!("!({answer}.isMissing() || {})", condition(&check.of(fact)));
        }
        Fact::HeaderContains { name, text } => {
            format!("headerContains({}, {})", string(name), string(text))
        }
        Fact::CalledBack {} => return format!("wasVisited({subject})"),
        Fact::Calls { min, max, .. } => {
            let [min, max] = [min, max].map(|bound| i32::try_from(*bound).unwrap_or(i32::MAX));
            return format!("{min} <= {subject} && {subject} <= {max}");
        }
        Fact::MediaType(media_type) => format!("mediaType().equals({})", string(media_type)),
        Fact::BodyContains(needle) => format!("text().contains({})", string(needle)),
        Fact::BodyMatches(pattern) => format!("matches({})", string(pattern)),
        Fact::Reveals { place, .. } => {
            return format!("reveals({answer}.{}(), {subject})", camel_case(plan::watched(*place)));
        }
        Fact::Executes(_) => unreachable!("the plan leaves out what only the agent sees"),
        Fact::LogContains(needle) => format!("log().contains({})", string(needle)),
        Fact::Slower { milliseconds } => {
            format!("milliseconds() >= {}L", milliseconds.min(&i64::MAX.unsigned_abs()))
        }
        Fact::WeakCipher {} => "isWeakHandshake()".into(),
        Fact::NotJson {} => "isNotJson()".into(),
        Fact::Json { at, is } => {
            let (helper, value) = plan::predicate(is);
            let value = any_json(&value);
            format!("at({}).{}({value})", string(at), camel_case(helper))
        }
    };
    format!("{answer}.{test}")
}
