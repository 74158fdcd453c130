//! The page that tells a suite's reader how to run it.

use shakedown_model::text;

use crate::plan::{self, CLOCK_COMMAND, Plan, RESET_COMMAND};

/// What runs a suite.
pub struct Tool {
    needs: &'static str,
    install: &'static str,
    /// Its suites can start mocks, a callback listener and the app.
    pub serves: bool,
}

pub const PYTEST: Tool = Tool {
    needs: "Python 3.10 or later",
    install: "python3 -m pip install -r requirements.txt\n",
    serves: true,
};
pub const JUNIT: Tool = Tool { needs: "Java 17 or later and Maven", install: "", serves: true };
pub const HURL: Tool = Tool { needs: "Hurl 8 or later, bash and jq", install: "", serves: false };
pub const CURL: Tool = Tool {
    needs: "bash, curl and jq (1.7 or later if ids exceed 2^53)",
    install: "",
    serves: false,
};

pub fn write(Tool { needs, install, serves }: &Tool, plan: &Plan, run: &str) -> String {
    let mut page = format!(
        "# API tests for {}\n\n\
         Shakedown wrote these tests, and they run without it. They need {needs}.\n\
         They change data, so aim them at a test instance.\n\n\
         ```sh\n{install}{run}\n```\n\n\
         | Variable | Meaning |\n| --- | --- |\n| `BASE_URL` | Where the app is. Default: {} |\n",
        code(&text::clip(&plan.title, 200)),
        code(&plan.url).replace('|', "%7C"),
    );
    for variable in plan.variables() {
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
    page + &mocks(plan, run) + &limits(&plan.notes)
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
        let env = mock.env.as_deref().map_or("its own configuration".into(), cell);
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
    )
}

pub fn limits(notes: &[String]) -> String {
    let items: String = notes.iter().map(|note| format!("- {}\n", code(note))).collect();
    if items.is_empty() { items } else { format!("\n## Limits\n\n{items}") }
}

/// Untrusted text as a code span, in which Markdown reads no markup.
pub fn code(text: &str) -> String {
    format!("`{}`", text::inert(text).replace('`', "'"))
}
