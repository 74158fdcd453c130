//! The page that tells a suite's reader how to run it.

use shakedown_model::row::Engine;
use shakedown_model::text;

use crate::plan::{self, CLOCK_COMMAND, Database, Plan, RESET_COMMAND};

/// What runs a suite.
pub struct Tool {
    needs: &'static str,
    install: &'static str,
    /// Its suites can start mocks, a callback listener and the app.
    pub serves: bool,
    /// The databases into which its suites can insert rows.
    pub drivers: &'static [Engine],
}

pub const PYTEST: Tool = Tool {
    needs: "Python 3.10 or later, and openssl if they mock remote hosts",
    install: "python3 -m pip install -r requirements.txt\n",
    serves: true,
    drivers: &[Engine::Postgresql, Engine::Mysql, Engine::Mongodb],
};
pub const JUNIT: Tool = Tool {
    needs: "Java 17 or later and Maven",
    install: "",
    serves: true,
    drivers: &[Engine::H2, Engine::Postgresql, Engine::Mysql, Engine::Mongodb],
};
pub const HURL: Tool =
    Tool { needs: "Hurl 8 or later, bash and jq", install: "", serves: false, drivers: &[] };
pub const CURL: Tool = Tool {
    needs: "bash, curl and jq (1.7 or later if ids exceed 2^53)",
    install: "",
    serves: false,
    drivers: &[],
};

pub fn write(Tool { needs, install, serves, .. }: &Tool, plan: &Plan, run: &str) -> String {
    let mut page = format!(
        "# API tests for {}\n\n\
         Shakedown wrote these tests, and they run without it. They need {needs}.\n\
         They change data, so aim them at a test instance.\n\n\
         ```sh\n{install}{run}\n```\n\n\
         | Variable | Meaning |\n| --- | --- |\n| `BASE_URL` | Where the app is. Default: {} |\n",
        code(&text::clip(&plan.title, 200)),
        code(&plan.url).replace('|', "%7C"),
    );
    let mut variables = plan.variables();
    for database in &plan.databases {
        variables.remove(&database.url_variable());
        page += &database_variables(database);
    }
    for variable in variables {
        let meaning = match variable.as_str() {
            RESET_COMMAND => "A shell command that resets the app",
            CLOCK_COMMAND => {
                "A shell command that moves the app's clock by `{seconds}`, ahead or back"
            }
            plan::LOG_FILES => "The paths of the app's logs, between colons",
            plan::PLAIN_URL => "The scheme, host and port at which the app takes plain HTTP",
            plan::CLIENT_CERTIFICATE => "A PEM file with the client's certificate and key",
            plan::EXPIRED_CERTIFICATE => {
                "A PEM file with an expired client certificate and its key"
            }
            _ => "A secret",
        };
        page += &format!("| `{variable}` | {meaning}. Required. |\n");
    }
    if plan.url.starts_with("https:") {
        page += "| `CA_CERTIFICATE` | A PEM file with the authorities to trust in place of the system's. |\n";
        if !plan.variables().contains(plan::CLIENT_CERTIFICATE) {
            page += "| `CLIENT_CERTIFICATE` | A PEM file with the client's certificate and key, if the app asks for one. |\n";
        }
    }
    if *serves {
        page += "| `APP_COMMAND` | A shell command with which the suite starts the app, and after which it stops it. \
                 `{port}` in it is a free port, which replaces that of `BASE_URL`. The output goes to `app.log`. |\n";
    }
    page += "\n| Tests | Count | Purpose |\n| --- | --- | --- |\n";
    for tests in plan.tests.chunk_by(|one, other| one.group == other.group) {
        let group = tests[0].group;
        page += &format!(
            "| {} | {} | {} |\n",
            group.name().replace('_', " "),
            tests.len(),
            group.summary()
        );
    }
    page += "\nA test that cannot reach the app, log in or set itself up ends with an error; it never passes.\n";
    page + &mocks(plan, run) + &rows(plan) + &limits(&plan.notes)
}

fn mocks(plan: &Plan, run: &str) -> String {
    if plan.mocks.is_empty() {
        return String::new();
    }
    let mut page = String::from(
        "\n## Mocks\n\nThe suite stands in for the services that the app calls, so none of them needs to run. \
         The behavior tests also check how often each is called.\n\n\
         | Upstream | The app finds it in | Port on 127.0.0.1 | Default |\n| --- | --- | --- | --- |\n",
    );
    let cell = |text: &str| code(text).replace('|', "\\|");
    for mock in &plan.mocks {
        let otherwise =
            if mock.host.is_some() { "the proxy settings" } else { "its own configuration" };
        let env = mock.env.as_deref().map_or(otherwise.into(), cell);
        let port = mock.port.map_or("none".into(), |port| port.to_string());
        page += &format!("| {} | {env} | `{}` | {port} |\n", cell(&mock.name), mock.port_variable);
    }
    let ports = plan.mocks.iter().zip(9001..).filter(|(mock, _)| mock.port.is_none());
    let ports: String =
        ports.map(|(mock, port)| format!("{}={port} ", mock.port_variable)).collect();
    page + &format!(
        "\nEither let the suite start the app. It then sets each variable of the second column to its mock's URL, \
         and takes a free port where there is no default:\n\n\
         ```sh\nAPP_COMMAND='./your-app --port {{port}}' {run}\n```\n\n\
         Or start the app yourself, pointed at `http://127.0.0.1:PORT` for each upstream, and name those ports:\n\n\
         ```sh\n{ports}BASE_URL=http://127.0.0.1:8080 {run}\n```\n"
    ) + if plan.has_proxy() { PROXY } else { "" }
}

const PROXY: &str = "\nAn app that the suite starts is led to a proxy by `JAVA_TOOL_OPTIONS`, `HTTP_PROXY`, `HTTPS_PROXY` and the \
    usual variables for certificate authorities. The proxy forwards nothing: a call without a stub gets a 404. \
    A client that ignores these settings calls the real service, and its tests are skipped.\n";

fn database_variables(database @ Database { engine, prefix, .. }: &Database) -> String {
    let example = match engine {
        Engine::H2 => "jdbc:h2:tcp://HOST:PORT/NAME",
        Engine::Postgresql => "jdbc:postgresql://HOST:PORT/NAME",
        Engine::Mysql => "jdbc:mariadb://HOST:PORT/NAME",
        Engine::Mongodb => "mongodb://USER:PASSWORD@HOST:PORT/NAME",
        Engine::Other => "jdbc:…",
    };
    let url = format!(
        "| `{}` | Where the app's {} database {} is, as in `{example}`. Without it, the tests that need rows there are skipped. |\n",
        database.url_variable(),
        engine.name(),
        code(&text::clip(&database.name, 80)).replace('|', "\\|"),
    );
    if *engine == Engine::Mongodb {
        return url;
    }
    url + &format!(
        "| `{prefix}_USER`, `{prefix}_PASSWORD` | The login to it, unless the URL has one. |\n"
    )
}

fn rows(plan: &Plan) -> String {
    if plan.databases.is_empty() {
        return String::new();
    }
    let mut page = String::from(
        "\n## Rows\n\nSome tests need rows that no request makes. Such a test inserts them into the app's database \
         before its first step, and deletes them when it ends, along with any rows that have come to refer to them by a foreign key. \
         It undoes nothing else, not even an auto-increment counter that has moved past their keys. \
         The tables must exist and the rows' keys must be free, or it ends with an error.\n",
    );
    for database in plan.databases.iter().filter(|own| own.memory) {
        page += &format!(
            "\nThe database {} was in the app's memory, where these tests cannot reach it. \
             Start the app on one that other processes can reach, and give its URL in `{}`. \
             Or use `shakedown replay` with the agent, which reaches it as it is.\n",
            code(&text::clip(&database.name, 80)),
            database.url_variable(),
        );
        if database.engine == Engine::H2 {
            page += "`jdbc:h2:/ABSOLUTE/PATH;AUTO_SERVER=TRUE` does for both, if they have the same version of H2. \
                     That of the tests is in `pom.xml`. The JVM option `-Dh2.bindAddress=127.0.0.1` keeps its port on loopback.\n";
        }
    }
    page
}

pub fn limits(notes: &[String]) -> String {
    let items: String = notes.iter().map(|note| format!("- {}\n", code(note))).collect();
    if items.is_empty() { items } else { format!("\n## Limits\n\n{items}") }
}

/// Untrusted text as a code span, in which Markdown reads no markup.
pub fn code(text: &str) -> String {
    format!("`{}`", text::inert(text).replace('`', "'"))
}
