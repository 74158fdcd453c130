//! The page that tells a suite's reader how to run it.

use shakedown_model::text;

use crate::Format;
use crate::plan::{Plan, RESET_COMMAND};

pub fn write(format: Format, plan: &Plan, run: &str) -> String {
    let (needs, install) = match format {
        Format::Pytest => ("Python 3.10 or later", "python3 -m pip install -r requirements.txt\n"),
        Format::Junit => ("Java 17 or later and Maven", ""),
        Format::Hurl => ("Hurl 8 or later, bash and jq", ""),
        Format::Curl => ("bash, curl and jq (1.7 or later if ids exceed 2^53)", ""),
    };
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
        let meaning = if variable == RESET_COMMAND {
            "A shell command that resets the app"
        } else {
            "A secret"
        };
        page += &format!("| `{variable}` | {meaning}. Required. |\n");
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
    if !plan.notes.is_empty() {
        page += "\n## Limits\n\n";
        page.extend(plan.notes.iter().map(|note| format!("- {}\n", code(note))));
    }
    page
}

/// Untrusted text as a code span, in which Markdown reads no markup.
fn code(text: &str) -> String {
    format!("`{}`", text::inert(text).replace('`', "'"))
}
