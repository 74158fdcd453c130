#![allow(clippy::unwrap_used)]

mod docs;
mod errors;
mod reading;

use std::path::Path;

use shakedown_config::{Config, ConfigError};

fn env(name: &str) -> Option<String> {
    let value = match name {
        "ALICE_PASSWORD" => "wonder land",
        "ROOT_PASSWORD" => "${not expanded}",
        "KEY" => "k-123\n",
        "N" => "3",
        "EMPTY" => "",
        "HOME" => "/home/me",
        _ => return None,
    };
    Some(value.to_owned())
}

fn parse(text: &str) -> Result<Config, ConfigError> {
    shakedown_config::parse(text, Path::new("project/shakedown.toml"), &env)
}

fn read(text: &str) -> Config {
    parse(text).unwrap_or_else(|error| panic!("{error}"))
}

const FULL: &str = r#"
url = "http://127.0.0.1:{port}"
openapi = "api/openapi.yaml"   # or a URL
exclude = ["DELETE /tenants/*"]

[app]
command = ["java", "-jar", "app.jar"]
packages = ["com.example"]
reset = { request = "POST /_reset" }
clock = { command = ["./shift-clock", "{seconds}"] }
logs = ["var/app.log"]
files = "webroot"

[login]
kind = "json"
path = "/auth/login"
token = "/access_token"
logout = "POST /auth/logout"
signup = "POST /auth/register"

[[users]]
name = "alice"
password = "${ALICE_PASSWORD}"

[[users]]
name = "root"
password = "${ROOT_PASSWORD}"
admin = true

[database]
writable = ["shop_test"]

[[upstreams]]
name = "rates"
env = "RATES_URL"
openapi = "rates.yaml"
harvest = "http://127.0.0.1:9000"
"#;

const SHORT: &str = r#"
url = "localhost:8080"
budget = 90
timeout = 1.5
max_body_size = "64KiB"
workers = "${N}"
cleanup = "${CLEAN:-false}"
exclude = "/admin/*"
baseline = "~/report.json"
out = "${OUT:-}"

[app]
command = "java -jar 'my app.jar' --name=${ALICE_PASSWORD} ${X:-a b} \"\" C:\\x"
reset = "post /_reset"
env = { PORT = 80, DEBUG = true }

[login]
path = "PUT session"
token = "data/jwt"
prefix = "Token"
logout = "/bye"

[[users]]
name = "alice"
password = 1_000.50
"#;
