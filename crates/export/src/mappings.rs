//! The stubs of a suite as WireMock mappings or MockServer expectations, a folder for each upstream.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use indexmap::IndexMap;
use serde_json::{Value, json};
use shakedown_model::{Fault, Role, Scenario};

use crate::plan::{Group, Mock, Names, Plan, Stub, stubs_of};
use crate::{Exported, File, Suite, readme};

const NOT_HTTP: &[u8] = b"\x00\xff\xfe this is not HTTP\r\n\r\n";

/// WireMock keeps the recorded answers while it has those of a test, so they get a later priority.
const BEHIND_TESTS: usize = 1_000_000;

#[derive(Clone, Copy)]
pub enum Server {
    WireMock,
    MockServer,
}

/// A stub for so many calls, or for all. Of the rules that match a call, the first answers.
type Rule<'a> = (&'a Stub, Option<usize>);

pub fn write(server: Server, suite: &Suite<'_>) -> Exported {
    let mut plan = Plan::without_tests(suite);
    let (mut files, mut tests, mut notes) = (Vec::new(), 0, Vec::new());
    let mut recorded: IndexMap<_, Stub> = IndexMap::new();
    for (group, name, scenario) in named(suite) {
        let (connections, stubs): (Vec<Stub>, Vec<Stub>) =
            stubs_of(scenario).map(|stub| plan.stub(stub)).partition(Stub::is_connection);
        if !connections.is_empty() {
            notes.push(format!(
                "{name}: a stub cannot match a bare connection, so it has none for that"
            ));
        }
        tests += usize::from(!stubs.is_empty());
        if stubs.iter().any(|stub| stub.fault.is_some_and(Fault::is_down)) {
            notes.push(format!("{name}: a stub cannot refuse a connection, so it drops it"));
        }
        for mock in &plan.mocks {
            let path = format!("{}/{}/{name}.json", mock.slug, group.name());
            files.extend(server.file(path, mock, stubs.iter(), 0));
        }
        for stub in
            stubs.into_iter().filter(|stub| group == Group::Behavior && stub.fault.is_none())
        {
            let first =
                recorded.entry((stub.upstream.clone(), stub.method.clone(), stub.pattern()));
            let first = first.or_insert_with(|| stub.clone());
            if first.status >= 400 && stub.status < 400 {
                *first = stub;
            }
        }
    }
    // Of stubs that expect no calls the last answers, so fixed paths go after those with variables.
    let mut recorded: Vec<Stub> =
        recorded.into_values().map(|stub| Stub { calls: 0, ..stub }).collect();
    recorded.sort_by_key(|stub| std::cmp::Reverse(stub.template.matches('{').count()));
    for mock in &plan.mocks {
        files.extend(server.file(
            server.default_file(&mock.slug),
            mock,
            recorded.iter(),
            BEHIND_TESTS,
        ));
    }
    let first =
        plan.mocks.iter().find(|mock| files.iter().any(|file| file.path.starts_with(&mock.slug)));
    let (slug, port) =
        first.map_or(("UPSTREAM", 9001), |mock| (&mock.slug, mock.port.unwrap_or(9001)));
    let run = server.command(slug, port);
    files.push(File::text("README.md", server.readme(&plan, slug, port) + &readme::limits(&notes)));
    Exported { files, tests, run, variables: Vec::new(), mocks: Vec::new(), notes }
}

/// Each scenario, and the run that shows each finding, under the name of its test.
fn named<'a>(suite: &Suite<'a>) -> Vec<(Group, String, &'a Scenario)> {
    let mut names = Names::default();
    let mut named = Vec::new();
    for finding in suite.findings {
        let run = finding.run(Role::FollowUp).or(finding.runs.last());
        named.extend(run.map(|run| (Group::Findings, names.of_finding(finding), &run.scenario)));
    }
    named.extend(suite.scenarios.iter().map(|own| (Group::Behavior, names.of_scenario(own), own)));
    named
}

/// Of the stubs that match a call, the first with calls left answers, else the last.
fn rules<'a>(stubs: &[&'a Stub]) -> Vec<Rule<'a>> {
    let (mut counted, mut lasting) = (Vec::new(), Vec::new());
    for (index, stub) in stubs.iter().enumerate() {
        let later = &stubs[index + 1..];
        if stub.calls > 0 && later.iter().any(|other| other.overlaps(stub)) {
            counted.push((*stub, Some(stub.calls)));
        }
        if !later
            .iter()
            .any(|other| (&other.method, &other.template) == (&stub.method, &stub.template))
        {
            lasting.push((*stub, None));
        }
    }
    counted.into_iter().chain(lasting.into_iter().rev()).collect()
}

fn headers(stub: &Stub) -> Value {
    let mut headers: IndexMap<&str, Vec<&str>> = IndexMap::new();
    for (name, value) in &stub.headers {
        headers.entry(name).or_default().extend(value.as_text());
    }
    headers.into_iter().map(|(name, values)| (name.to_owned(), Value::from(values))).collect()
}

fn mappings(index: usize, (stub, calls): &Rule) -> Vec<Value> {
    let mut response = match stub.fault {
        Some(Fault::Refused | Fault::Unresolved | Fault::Reset) => {
            json!({"fault": "CONNECTION_RESET_BY_PEER"})
        }
        Some(Fault::Malformed) => json!({"fault": "RANDOM_DATA_THEN_CLOSE"}),
        _ => match std::str::from_utf8(&stub.body) {
            Ok(text) => json!({"status": stub.status, "headers": headers(stub), "body": text}),
            Err(_) => {
                json!({"status": stub.status, "headers": headers(stub), "base64Body": STANDARD.encode(&stub.body)})
            }
        },
    };
    if let Some(delay) = stub.delay() {
        response["fixedDelayMilliseconds"] = delay.into();
    }
    let request = json!({"method": stub.method, "urlPathPattern": stub.pattern()});
    let mapping = json!({"priority": index + 1, "request": request, "response": response});
    let Some(calls) = calls else { return vec![mapping] };
    let nth = |call: usize| {
        let mut mapping = mapping.clone();
        mapping["scenarioName"] = format!("stub {}", index + 1).into();
        mapping["requiredScenarioState"] =
            if call == 0 { "Started".into() } else { format!("after {call}").into() };
        mapping["newScenarioState"] = format!("after {}", call + 1).into();
        mapping
    };
    (0..*calls).map(nth).collect()
}

fn expectation(priority: usize, (stub, calls): &Rule) -> Value {
    let mut expectation = json!({"priority": priority, "httpRequest": {"method": stub.method, "path": stub.pattern()}});
    match stub.fault {
        Some(Fault::Refused | Fault::Unresolved | Fault::Reset) => {
            expectation["httpError"] = json!({"dropConnection": true})
        }
        Some(Fault::Malformed) => {
            expectation["httpError"] =
                json!({"dropConnection": true, "responseBytes": STANDARD.encode(NOT_HTTP)});
        }
        _ => {
            // MockServer encodes a string as Latin-1 unless its type names a charset.
            let body = match std::str::from_utf8(&stub.body) {
                Ok(text) if text.is_ascii() => json!({"type": "STRING", "string": text}),
                _ => json!({"type": "BINARY", "base64Bytes": STANDARD.encode(&stub.body)}),
            };
            expectation["httpResponse"] =
                json!({"statusCode": stub.status, "headers": headers(stub), "body": body});
        }
    }
    if let Some(delay) = stub.delay() {
        expectation["httpResponse"]["delay"] = json!({"timeUnit": "MILLISECONDS", "value": delay});
    }
    if let Some(calls) = calls {
        expectation["times"] = json!({"remainingTimes": calls, "unlimited": false});
    }
    expectation
}

impl Server {
    /// None if no stub is for this mock. WireMock's priorities count from `first`.
    fn file<'a>(
        self,
        path: String,
        mock: &Mock,
        stubs: impl Iterator<Item = &'a Stub>,
        first: usize,
    ) -> Option<File> {
        let rules = rules(&Vec::from_iter(stubs.filter(|stub| stub.upstream == mock.name)));
        rules.first()?;
        let numbered = rules.iter().enumerate();
        let content = match self {
            Self::WireMock => {
                json!({"mappings": Vec::from_iter(numbered.flat_map(|(index, rule)| mappings(first + index, rule)))})
            }
            Self::MockServer => {
                numbered.map(|(index, rule)| expectation(rules.len() - index, rule)).collect()
            }
        };
        Some(File::text(path, format!("{content:#}\n")))
    }

    fn default_file(self, slug: &str) -> String {
        match self {
            Self::WireMock => format!("{slug}/mappings/recorded.json"),
            Self::MockServer => format!("{slug}/recorded.json"),
        }
    }

    fn command(self, slug: &str, port: u16) -> String {
        match self {
            Self::WireMock => {
                format!(
                    "java -jar wiremock-standalone.jar --bind-address 127.0.0.1 --port {port} --root-dir {slug}"
                )
            }
            Self::MockServer => format!(
                "java -Dmockserver.localBoundIP=127.0.0.1 -Dmockserver.initializationJsonPath={} \
                 -jar mockserver-netty.jar -serverPort {port}",
                self.default_file(slug)
            ),
        }
    }

    fn readme(self, plan: &Plan, slug: &str, port: u16) -> String {
        let (what, clear, load) = match self {
            Self::WireMock => (
                "WireMock mappings",
                "-X POST $MOCK/__admin/reset",
                "$MOCK/__admin/mappings/import",
            ),
            Self::MockServer => (
                "MockServer expectations",
                "-X PUT $MOCK/mockserver/reset",
                "-X PUT $MOCK/mockserver/expectation",
            ),
        };
        let folders: String = plan
            .mocks
            .iter()
            .map(|mock| format!("- `{}/` stands in for {}\n", mock.slug, readme::code(&mock.name)))
            .collect();
        format!(
            "# {what} for {}\n\nShakedown wrote these stubs. Run one server for each upstream.\n\n{folders}\n\
             `{}` has one recorded answer to each call:\n\n```sh\n{}\n```\n\n\
             Each file under `behavior/` and `findings/` has the stubs of one test, with their faults, in the order \
             of its steps. Load one in place of any earlier test's:\n\n\
             ```sh\nMOCK=http://127.0.0.1:{port}\ncurl {clear}\ncurl {load} -H 'Content-Type: application/json' --data-binary @{slug}/findings/NAME.json\n```\n",
            readme::code(&plan.title),
            self.default_file(slug),
            self.command(slug, port),
        )
    }
}
