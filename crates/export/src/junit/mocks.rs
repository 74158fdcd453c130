//! The parts of a project that only an app with upstreams needs: the classes over WireMock.

use super::literals::{bytes, string};
use super::{chain, java, pairs};
use crate::File;
use crate::plan::{Mock, Plan, Stub};
use crate::source::enclose;

const APP: &str = include_str!("../../assets/junit/App.java");
const CLASSES: [(&str, &str); 7] = [
    ("Authority", include_str!("../../assets/junit/Authority.java")),
    ("Hosts", include_str!("../../assets/junit/Hosts.java")),
    ("Proxy", include_str!("../../assets/junit/Proxy.java")),
    ("ProxySettings", include_str!("../../assets/junit/ProxySettings.java")),
    ("Mocks", include_str!("../../assets/junit/Mocks.java")),
    ("Stub", include_str!("../../assets/junit/Stub.java")),
    ("Upstream", include_str!("../../assets/junit/Upstream.java")),
];

pub fn files(plan: &Plan) -> Vec<File> {
    if plan.mocks.is_empty() {
        let app = APP.replace("Mocks.start(!command.isEmpty())", "Map.of()");
        let app: String =
            app.split_inclusive('\n').filter(|line| !line.contains("Mocks.")).collect();
        return vec![java("App", app)];
    }
    CLASSES.into_iter().chain([("App", APP)]).map(|(name, code)| java(name, code.into())).collect()
}

pub fn setting(mocks: &[Mock]) -> Option<String> {
    mocks.first()?;
    let upstream = |mock: &Mock| {
        let port = mock.port.map_or("null".into(), |port| port.to_string());
        let env = mock.env.as_deref().map_or("null".into(), string);
        let host =
            mock.host.as_ref().map(|host| format!(".at({})", string(host))).unwrap_or_default();
        format!(
            "new Upstream({}, {}, {port}, {env}){host}",
            string(&mock.name),
            string(&mock.port_variable)
        )
    };
    let upstreams: Vec<String> = mocks.iter().map(upstream).collect();
    Some(enclose("static final List<Upstream> UPSTREAMS = List.of(", &upstreams, ");"))
}

pub fn stub(stub: &Stub) -> String {
    let head = [&stub.upstream, &stub.method, &stub.pattern()].map(|text| string(text));
    let mut links = vec![format!("({}, {})", head.join(", "), stub.status)];
    match stub.failure() {
        Some(fault) => links.push(format!(".{fault}()")),
        None => {
            links.extend(pairs("header", &stub.headers));
            links.extend(stub.body.first().map(|_| format!(".body({})", bytes(&stub.body))));
        }
    }
    links.extend(stub.delay().map(|delay| format!(".delay({delay})")));
    links.extend((stub.calls != 1).then(|| format!(".calls({})", stub.calls)));
    chain("stub", &links)
}
