//! Writes recordings, and shows scenarios one line a step.

use serde_json::Value;
use shakedown_cases::{Builder, Learnt, Options};
use shakedown_model::recording::Recorded;
use shakedown_model::{Access, Action, Binding, Credentials, Extract, Scenario, Source, Step};
use shakedown_traffic::message;

#[derive(Clone)]
pub struct Entry(pub Recorded);

fn typed(body: &str) -> Vec<(String, String)> {
    let media_type = match body.chars().next() {
        None => return Vec::new(),
        Some('{' | '[') => "application/json",
        Some('<') => "text/html",
        Some(_) => "application/x-www-form-urlencoded",
    };
    vec![("content-type".into(), media_type.into())]
}

/// `line` is a method, a path or URL, and perhaps a body. Bodies are JSON, HTML or a form by their first character.
pub fn entry(line: &str, status: u16, answer: &str) -> Entry {
    let mut words = line.splitn(3, ' ');
    let [method, url, body] = [(); 3].map(|()| words.next().unwrap_or_default());
    let start = url.find("://").map_or(0, |at| at + 3 + url[at + 3..].find('/').unwrap());
    Entry(Recorded {
        origin: if start == 0 { "http://localhost:8080" } else { &url[..start] }.into(),
        request: message::request(method, &url[start..], &typed(body), body.as_bytes()),
        response: Some(message::response(status, typed(answer), answer.into())),
        ..Recorded::default()
    })
}

pub fn login(name: &str) -> Entry {
    let line = format!(r#"POST /login {{"username":"{name}","password":"{name}-Pass-1234"}}"#);
    entry(&line, 200, &format!(r#"{{"access_token":"token-of-{name}-42"}}"#))
}

impl Entry {
    pub fn with(mut self, name: &str, value: &str) -> Self {
        let parts = message::request("GET", "/", &[(name.into(), value.into())], &[]);
        self.0.request.headers.extend(parts.headers);
        self.0.request.cookies.extend(parts.cookies);
        self
    }

    pub fn by(self, name: &str) -> Self {
        self.with("Authorization", &format!("Bearer token-of-{name}-42"))
    }

    pub fn giving(mut self, name: &str, value: &str) -> Self {
        self.0.response.as_mut().unwrap().headers.push((name.into(), value.into()));
        self
    }

    pub fn during(mut self, started: f64, ended: f64) -> Self {
        (self.0.started, self.0.ended) = (started, ended);
        self
    }

    pub fn from(mut self, client: &str) -> Self {
        self.0.client = client.into();
        self
    }
}

pub struct Made {
    pub scenarios: Vec<Scenario>,
    pub learnt: Learnt,
}

pub fn options(access: &Access) -> Options<'_> {
    Options { access, api: None, base_path: "", services: &[], upstreams: &[] }
}

pub fn build(entries: impl IntoIterator<Item = Entry>) -> Made {
    build_with(options(&Access::default()), entries)
}

/// An entry without a time comes a second after the one before.
pub fn build_with(options: Options<'_>, entries: impl IntoIterator<Item = Entry>) -> Made {
    let (mut builder, mut scenarios) = (Builder::new(options), Vec::new());
    let (mut now, mut count) = (0.0, 0);
    for Entry(mut recorded) in entries {
        if recorded.started == 0.0 {
            (recorded.started, recorded.ended) = (now + 1.0, now + 1.0);
        }
        (now, count) = (recorded.started, count + 1);
        builder.push(recorded, &mut |scenario| scenarios.push(scenario));
    }
    let learnt = builder.finish(&mut |scenario| scenarios.push(scenario));
    assert_eq!(learnt.kept + learnt.skipped.values().sum::<u64>(), count);
    Made { scenarios, learnt }
}

impl Made {
    pub fn lines(&self) -> Vec<Vec<String>> {
        self.scenarios.iter().map(|scenario| scenario.steps.iter().map(line).collect()).collect()
    }

    pub fn access(&self) -> Value {
        serde_json::to_value(&self.learnt.services[0].access).unwrap()
    }

    /// All that would be stored or printed.
    pub fn written(&self) -> String {
        serde_json::to_string(&(&self.scenarios, &self.learnt.services, &self.learnt.notes))
            .unwrap()
    }
}

/// Such as `alice GET /pets/{id} id=1:/id`.
fn line(step: &Step) -> String {
    let mut words = vec![step.user.clone().unwrap_or("-".into())];
    words.extend((step.credentials == Credentials::Stale).then(|| "stale".into()));
    words.push(match step.action {
        Action::Login {} => "login".into(),
        Action::Logout {} => "logout".into(),
        _ => step.operation.clone().unwrap(),
    });
    words.extend(step.bindings.iter().map(binding));
    let stubs = step.stubs.iter();
    words.extend(
        stubs.map(|stub| {
            format!("[{} {} {} x{}]", stub.upstream, stub.method, stub.path, stub.calls)
        }),
    );
    words.join(" ")
}

fn binding(Binding { into, from, prefix, suffix }: &Binding) -> String {
    let source = match from {
        Source::Answer { step, take: Extract::Json(at) } => format!("{step}:{at}"),
        Source::Answer { step, take: Extract::Between { before, after } } => {
            format!("{step}:{before}*{after}")
        }
        Source::Answer { step, take } => format!("{step}:{}", format!("{take:?}").replace('"', "")),
        Source::Sent { step, slot } => format!("sent{step}:{}", slot.name()),
        Source::Fresh(_) => "fresh".into(),
        Source::Password { user } => format!("password:{user}"),
        Source::Callback => "callback".into(),
    };
    format!("{}={prefix}{source}{suffix}", into.name())
}
