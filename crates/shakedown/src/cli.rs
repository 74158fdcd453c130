//! The command line. Its doc comments are the help, and the tables in `docs/commands.md`.

use std::net::SocketAddr;
use std::num::{NonZeroU16, NonZeroU64};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use clap_complete::Shell;
use shakedown_config::{parse_agent_address, parse_duration};
use shakedown_export::Format;
use shakedown_model::filter::Pattern;
use shakedown_model::{Heuristic, Severity, Shard};

const OVERVIEW: &str = "\
Examples:
  shakedown demo                                      see it work on the built-in practice app
  shakedown init http://localhost:8080                write shakedown.toml, and try the logins
  shakedown scan http://localhost:8080                test a running app or API for a minute
  shakedown replay                                    check whether the findings are fixed

Exit status: 0 nothing at or above --fail-on; 1 findings; 2 bad usage, configuration or input;
3 the target could not be tested; 130 interrupted.

A run sends writes and deletes. Aim it at a test environment that you own.";

/// Tests your web API or web app for crashes and security flaws, and proves each finding with a scenario that replays.
#[derive(Parser)]
#[command(name = "shakedown", version, after_help = OVERVIEW, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Subcommand)]
pub enum Command {
    /// Start a built-in practice app and scan it
    #[command(after_help = "\
Examples:
  shakedown demo                exits 1, since the app has planted flaws
  shakedown demo --repaired     exits 0
  shakedown demo --serve 8080   only run the app, to try other commands on it")]
    Demo(Demo),
    /// Write a commented shakedown.toml, and try the logins
    #[command(after_help = "\
Examples:
  shakedown init http://localhost:8080
  ALICE_PASSWORD=... shakedown init http://localhost:8080 --user alice
  shakedown init api.yaml --url http://localhost:8080 --auth auth.yaml")]
    Init(Init),
    /// Test an app or API with every engine that applies
    #[command(after_help = "\
Examples:
  shakedown scan http://localhost:8080
  shakedown scan api.yaml --url http://localhost:8080 --budget 5m
  shakedown scan --recording traffic.har --relations security/ -- npm start
  shakedown scan --baseline main-report.json")]
    Scan(Scan),
    /// Search an API for flaws, starting from its OpenAPI document
    #[command(after_help = "\
Examples:
  shakedown fuzz http://localhost:8080/openapi.json
  shakedown fuzz api.yaml --url http://localhost:8080 -H \"Authorization: Bearer $TOKEN\"
  shakedown fuzz api.yaml --budget 5m --exclude 'DELETE /tenants/*' -- npm start
  shakedown fuzz api.yaml -- java -jar app.jar        white-box, through the JVM agent
  shakedown fuzz --baseline main-report.json")]
    Fuzz(Fuzz),
    /// Walk a web app as the visitor and as each user, and keep the paths as scenarios
    #[command(after_help = "\
Examples:
  shakedown crawl http://localhost:8000/admin/
  shakedown crawl --exclude '/setup*' --browser never
  shakedown crawl --budget 5m -- npm start")]
    Crawl(Crawl),
    /// Turn recorded traffic into scenarios; sends nothing
    #[command(after_help = "\
Examples:
  shakedown import session.har
  shakedown import shop.postman_collection.json --environment staging.json
  shakedown import services.pcap --service 127.0.0.1:8080")]
    Import(Import),
    /// Turn the traffic through a proxy into scenarios, until Ctrl-C
    #[command(after_help = "\
Examples:
  shakedown record --url http://localhost:8080 --listen 9080
  shakedown record --url http://localhost:8080 -- pytest tests/api
  shakedown record --url http://localhost:8080 --service rates=http://localhost:8081@9081
  shakedown record --proxy 8888 --allow-host staging.example.com")]
    Record(Record),
    /// Mutate recorded traffic or scenarios with security operators
    #[command(after_help = "\
Examples:
  shakedown mutate traffic.har --url http://localhost:8080
  shakedown mutate                                    the scenarios that import, record or fuzz left
  shakedown mutate --service localhost:8082 -- ./credit --port {port}
  shakedown mutate --strategy all --enable login-repetition,flooding --budget 10m")]
    Mutate(Mutate),
    /// Test metamorphic relations on crawled, recorded or fuzzed scenarios
    #[command(after_help = "\
Examples:
  shakedown relate                                    the scenarios that crawl, import, record or fuzz left
  shakedown relate traffic.har --url http://localhost:8080
  shakedown relate --relations security/ --disable all --enable 'our_*'")]
    Relate(Relate),
    /// Send findings or scenarios again; exits 1 while a finding still shows
    #[command(after_help = "\
Examples:
  shakedown replay                  every finding under --out
  shakedown replay a1b2c3d4 -v      one finding, showing its requests
  shakedown replay shakedown-out/scenarios/*.json")]
    Replay(Replay),
    /// Write the run under --out as tests that need no Shakedown
    #[command(after_help = "\
Examples:
  shakedown export --format pytest --to tests/api
  shakedown export --format junit --to api-tests")]
    Export(Export),
    /// Serve the stubs of a scenario or a finding, until Ctrl-C
    #[command(after_help = "\
Examples:
  shakedown mock shakedown-out/findings/a1b2c3d4.json")]
    Mock {
        /// The file of a scenario or a finding
        #[arg(value_hint = ValueHint::FilePath)]
        file: PathBuf,
    },
    /// Join the results of shards into one report under --out
    #[command(after_help = "\
Examples:
  shakedown merge shard-1 shard-2 shard-3 shard-4
  shakedown merge shards/ --baseline main-report.json")]
    Merge {
        /// The --out of each shard, or a folder that holds them
        #[arg(required = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
        folders: Vec<PathBuf>,
    },
    /// Print the flag that gives an app started elsewhere the agent
    #[command(subcommand)]
    Agent(Agent),
    /// List an API's operations, the checks, the mutation operators, or the relations
    #[command(subcommand)]
    List(List),
    /// Check your own relations, or serve an editor that writes them
    #[command(subcommand)]
    Smrl(Smrl),
    /// Print a shell's completion script
    #[command(after_help = "\
Examples:
  shakedown completions bash > ~/.local/share/bash-completion/completions/shakedown
  shakedown completions fish > ~/.config/fish/completions/shakedown.fish")]
    Completions {
        /// bash, zsh, fish, elvish or powershell
        #[arg(hide_possible_values = true)]
        shell: Shell,
    },
    /// Print the JSON Schema of shakedown.toml
    Schema,
}

#[derive(Args)]
pub struct Demo {
    /// The practice app
    #[arg(long, value_enum, default_value_t)]
    pub app: PracticeApp,
    /// Use the twin in which every flaw is repaired
    #[arg(long)]
    pub repaired: bool,
    /// Only serve the app, on this loopback port
    #[arg(long, value_name = "PORT")]
    pub serve: Option<u16>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum PracticeApp {
    /// A web app with roles, and its API
    #[default]
    Portal,
    /// An API that crashes and breaks its document
    Market,
}

#[derive(Args, Default)]
pub struct Scan {
    /// The app's URL, or its OpenAPI document as a file or URL; default: `url` and `openapi` in the configuration
    #[arg(value_hint = ValueHint::AnyPath)]
    pub target: Option<String>,
    /// When to open pages in Chromium; auto does for those that need their scripts [default: auto]
    #[arg(long, value_name = "WHEN", value_parser = ["auto", "always", "never"])]
    pub browser: Option<String>,
    /// Your own relations, as a .smrl file or a folder of them; may be repeated
    #[arg(long, value_name = "FILE|DIR", value_hint = ValueHint::AnyPath)]
    pub relations: Vec<PathBuf>,
    /// A recording or scenarios to test as well; may be repeated
    #[arg(long = "recording", value_name = "FILE|DIR", value_hint = ValueHint::AnyPath)]
    pub recordings: Vec<PathBuf>,
    /// Of several recorded services, the one under test [default: the one at the URL, else the front one]
    #[arg(long, value_name = "HOST")]
    pub service: Option<String>,
    #[command(flatten)]
    pub app: App,
}

#[derive(Args)]
pub struct Init {
    /// The app's URL, or its OpenAPI document as a file or URL
    pub target: Option<String>,
    /// A user to log in as; the password defaults to the variable NAME_PASSWORD
    #[arg(long = "user", value_name = "NAME[:PASSWORD]")]
    pub users: Vec<String>,
    /// Take users and logins from a Web Fuzzing Commons auth file
    #[arg(long, value_name = "FILE")]
    pub auth: Option<PathBuf>,
    #[command(flatten)]
    pub app: App,
}

#[derive(Args)]
pub struct Fuzz {
    /// The document, as a file or URL; default: `openapi` in the configuration, else the app's own
    #[arg(value_hint = ValueHint::FilePath, env = "SHAKEDOWN_OPENAPI", hide_env_values = true)]
    pub openapi: Option<String>,
    #[command(flatten)]
    pub app: App,
}

#[derive(Args)]
pub struct Crawl {
    /// The page to start on; default: `url` in the configuration
    #[arg(value_name = "URL", value_hint = ValueHint::Url)]
    pub page: Option<String>,
    /// When to open pages in Chromium; auto does for those that need their scripts [default: auto]
    #[arg(long, value_name = "WHEN", value_parser = ["auto", "always", "never"])]
    pub browser: Option<String>,
    /// A Selenium IDE project to play in the browser; may be repeated [default: the imported ones]
    #[arg(long = "script", value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub scripts: Vec<PathBuf>,
    #[command(flatten)]
    pub app: App,
}

#[derive(Args)]
pub struct Import {
    /// HAR files, Postman collections and environments, packet captures, tshark CSV or Selenium IDE projects
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub files: Vec<PathBuf>,
    /// Make scenarios only for this host or host:port; may be repeated [default: all but third parties]
    #[arg(long = "service", value_name = "HOST")]
    pub services: Vec<String>,
    /// A Postman environment or globals file; may be repeated
    #[arg(long = "environment", value_name = "FILE")]
    pub environments: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Record {
    /// The loopback port of the proxy in front of --url [default: a free one]
    #[arg(long, value_name = "PORT")]
    pub listen: Option<u16>,
    /// One more service to put a proxy in front of, which listens on PORT; may be repeated
    #[arg(long = "service", value_name = "NAME=URL[@PORT]")]
    pub services: Vec<String>,
    /// Also run a forward proxy, which reads HTTPS through a local authority [default: a free port]
    #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "0")]
    pub proxy: Option<u16>,
    /// A test suite to run with BASE_URL and the proxy variables set; the recording ends with it
    #[arg(last = true, value_name = "SUITE COMMAND")]
    pub command: Vec<String>,
}

#[derive(Args)]
pub struct Mutate {
    /// Recordings, scenarios, or folders of them; default: the scenarios under --out
    #[arg(value_name = "FILE|DIR", value_hint = ValueHint::AnyPath)]
    pub files: Vec<PathBuf>,
    /// Of several recorded services, the one under test [default: the one at the URL, else the front one]
    #[arg(long, value_name = "HOST")]
    pub service: Option<String>,
    /// Which steps each operator mutates: all, once-per-event, or limit:N mutants a test case
    #[arg(long, default_value = "once-per-event")]
    pub strategy: shakedown_mutate::Strategy,
    #[command(flatten)]
    pub app: App,
}

#[derive(Args)]
pub struct Relate {
    /// Recordings, scenarios, or folders of them; default: the scenarios under --out
    #[arg(value_name = "FILE|DIR", value_hint = ValueHint::AnyPath)]
    pub files: Vec<PathBuf>,
    /// Your own relations, as a .smrl file or a folder of them; may be repeated
    #[arg(long, value_name = "FILE|DIR", value_hint = ValueHint::AnyPath)]
    pub relations: Vec<PathBuf>,
    /// Of several recorded services, the one under test [default: the one at the URL, else the front one]
    #[arg(long, value_name = "HOST")]
    pub service: Option<String>,
    #[command(flatten)]
    pub app: App,
}

#[derive(Args)]
pub struct Replay {
    /// Ids of findings under --out, or files or folders of findings or scenarios; default: every finding
    #[arg(value_name = "ID|FILE", value_hint = ValueHint::FilePath)]
    pub what: Vec<String>,
    /// Of several recorded services, the one whose scenarios to take [default: the one at the URL]
    #[arg(long, value_name = "HOST")]
    pub service: Option<String>,
    #[command(flatten)]
    pub app: App,
}

#[derive(Args)]
pub struct Export {
    /// pytest, junit, hurl or curl; or wiremock or mockserver, for the stubs alone
    #[arg(long)]
    pub format: Format,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    pub to: PathBuf,
    /// Replace files there that an export did not write, or that were edited since
    #[arg(long)]
    pub force: bool,
    /// Of several recorded services, the one whose scenarios to take [default: the one at the URL]
    #[arg(long, value_name = "HOST")]
    pub service: Option<String>,
}

#[derive(Subcommand)]
pub enum Agent {
    /// Write the JVM agent with a new secret, and print its -javaagent flag
    #[command(after_help = "\
Examples:
  JAVA_TOOL_OPTIONS=$(shakedown agent jvm) java -jar app.jar
  shakedown fuzz api.yaml --url http://localhost:8080 --agent 6480")]
    Jvm {
        /// The loopback port on which the agent listens
        #[arg(long, default_value = "6480")]
        port: NonZeroU16,
        /// The folder for the agent's files [default: the user's cache, where --agent finds the secret]
        #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
        to: Option<PathBuf>,
    },
}

#[derive(Subcommand)]
pub enum List {
    /// Print one "METHOD /path" a line, after --include and --exclude
    Operations {
        /// The document, as a file or URL; default: `openapi` in the configuration
        #[arg(value_hint = ValueHint::FilePath)]
        openapi: Option<String>,
    },
    /// Print each check with its severity and CWE
    Checks,
    /// Print each mutation operator with what it changes
    Operators,
    /// Print each relation with its check, its CWEs and the published relations that it covers
    Relations,
}

#[derive(Subcommand)]
pub enum Smrl {
    /// Check relations without running them; exits 1 if one has an error
    #[command(after_help = "\
Examples:
  shakedown smrl check security/
  shakedown smrl check --strict orders.smrl helpers.smrl")]
    Check {
        /// .smrl files, or folders of them
        #[arg(required = true, value_name = "FILE|DIR", value_hint = ValueHint::AnyPath)]
        files: Vec<PathBuf>,
        /// Exit 1 on a warning too
        #[arg(long)]
        strict: bool,
    },
    /// Run the language server on standard input and output
    Lsp {
        /// Changes nothing; editors pass it
        #[arg(long)]
        stdio: bool,
    },
}

#[derive(Args, Default)]
pub struct App {
    /// Starts the app, which is then watched, restarted and stopped; {port} is a free port
    #[arg(last = true, value_name = "APP COMMAND")]
    pub command: Vec<String>,
}

// Values that may hold a secret are plain strings here, since clap repeats a value that it cannot parse.
#[derive(Args)]
#[command(next_help_heading = "Shared options")]
pub struct Shared {
    /// The configuration [default: ./shakedown.toml]
    #[arg(long, global = true, value_name = "FILE", env = "SHAKEDOWN_CONFIG")]
    pub config: Option<PathBuf>,
    /// The app's base URL; one without a path takes the document's base path
    #[arg(long, global = true, value_name = "BASE", env = "SHAKEDOWN_URL", hide_env_values = true)]
    pub url: Option<String>,
    /// Where reports, findings and scenarios go [default: shakedown-out]
    #[arg(long, global = true, value_name = "DIR", env = "SHAKEDOWN_OUT")]
    pub out: Option<PathBuf>,
    /// How long the whole run takes, such as 90s or 5m [default: 60s, or no limit with --max-requests]
    #[arg(long, global = true, value_name = "TIME", env = "SHAKEDOWN_BUDGET", value_parser = parse_duration)]
    pub budget: Option<Duration>,
    /// The most requests to send, logins and confirmations included
    #[arg(long, global = true, value_name = "N", env = "SHAKEDOWN_MAX_REQUESTS")]
    pub max_requests: Option<NonZeroU64>,
    /// With --workers 1 and --max-requests, the same seed sends the same requests [default: random]
    #[arg(long, global = true, value_name = "N", env = "SHAKEDOWN_SEED")]
    pub seed: Option<u64>,
    /// The most scenarios that run at once [default: 8 at first, then what the app takes, up to 32]
    #[arg(long, global = true, value_name = "N", env = "SHAKEDOWN_WORKERS")]
    pub workers: Option<NonZeroU16>,
    /// The most requests a second
    #[arg(long, global = true, value_name = "N", env = "SHAKEDOWN_RATE", value_parser = parse_rate)]
    pub rate: Option<f64>,
    /// How long to wait for one answer [default: 10s]
    #[arg(long, global = true, value_name = "TIME", env = "SHAKEDOWN_TIMEOUT", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
    /// Speak HTTP/2 even to a server that takes HTTP/1.1
    #[arg(long, global = true)]
    pub http2: bool,
    /// A header for every request; may be repeated
    #[arg(short = 'H', long = "header", global = true, value_name = "'Name: value'")]
    pub headers: Vec<String>,
    /// Call only these operations; may be repeated
    #[arg(long, global = true, value_name = "'METHOD /glob'")]
    pub include: Vec<Pattern>,
    /// Never call these operations; may be repeated
    #[arg(long, global = true, value_name = "'METHOD /glob'")]
    pub exclude: Vec<Pattern>,
    /// Turn checks, operators or relations on, after --disable
    #[arg(long, global = true, value_name = "CHECK", value_delimiter = ',')]
    pub enable: Vec<String>,
    /// Turn checks, operators or relations off: names, globs or `all`
    #[arg(long, global = true, value_name = "CHECK", value_delimiter = ',')]
    pub disable: Vec<String>,
    /// Allow a host other than loopback; the run changes its data
    #[arg(
        long = "allow-host",
        global = true,
        value_name = "HOST",
        env = "SHAKEDOWN_ALLOW_HOST",
        value_delimiter = ','
    )]
    pub allow_hosts: Vec<String>,
    /// The least severity that gives exit status 1: critical, high, medium, low or info [default: medium]
    #[arg(long, global = true, value_name = "SEVERITY", env = "SHAKEDOWN_FAIL_ON")]
    pub fail_on: Option<Severity>,
    /// An earlier report.json; only findings that it lacks fail the run
    #[arg(long, global = true, value_name = "REPORT", env = "SHAKEDOWN_BASELINE")]
    pub baseline: Option<PathBuf>,
    /// Do one of N shares of the work; `auto` or `auto/N` takes the index from a job array
    #[arg(long, global = true, value_name = "I/N", env = "SHAKEDOWN_SHARD", value_parser = crate::shard::parse)]
    pub shard: Option<Shard>,
    /// Go on with the run under --out, in what is left of its budget
    #[arg(long, global = true)]
    pub resume: bool,
    /// Start the search from the scenarios and findings of the run in this folder
    #[arg(long, global = true, value_name = "DIR", env = "SHAKEDOWN_START_FROM", value_hint = ValueHint::DirPath)]
    pub start_from: Option<PathBuf>,
    /// The agent of an app started elsewhere: a port, or a loopback address with one
    #[arg(long, global = true, value_name = "ADDR", env = "SHAKEDOWN_AGENT", value_parser = parse_agent_address)]
    pub agent: Option<SocketAddr>,
    /// Use no agent
    #[arg(long, global = true)]
    pub black_box: bool,
    /// Turn white-box heuristics off
    #[arg(long, global = true, value_name = "HEURISTIC", value_delimiter = ',')]
    pub without: Vec<Heuristic>,
    /// How many copies of the app a white-box search starts; the command needs {port} [default: 1]
    #[arg(long, global = true, value_name = "N", env = "SHAKEDOWN_INSTANCES", value_parser = clap::value_parser!(u8).range(1..=64))]
    pub instances: Option<u8>,
    /// What to do with the database snapshot that a killed run left
    #[arg(long, global = true, value_name = "ACTION", env = "SHAKEDOWN_SNAPSHOT")]
    pub snapshot: Option<Snapshot>,
    /// Leave what the run created in place
    #[arg(long, global = true)]
    pub no_cleanup: bool,
    /// Log every request and answer to this HAR file, without secrets
    #[arg(long, global = true, value_name = "FILE")]
    pub har: Option<PathBuf>,
    /// Show each request
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Snapshot {
    /// Put the database back as it was before that run
    Restore,
    /// Keep the database as it is now
    Discard,
}

#[derive(Debug, thiserror::Error)]
#[error("give a number of requests a second above 0, such as 20 or 0.5")]
pub struct BadRate;

fn parse_rate(text: &str) -> Result<f64, BadRate> {
    text.parse().ok().filter(|rate: &f64| (0.001..1e9).contains(rate)).ok_or(BadRate)
}
