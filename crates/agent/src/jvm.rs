//! Gets the embedded agent into a JVM: its files, and the flag that names them.

use std::borrow::Cow;
use std::fs;
use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use ring::rand::{SystemRandom, generate};
use serde_json::{Value, json};
use shakedown_model::target::Agent;
use shakedown_model::text::decode_file;
use tempfile::{NamedTempFile, TempDir};

use crate::AgentError;

/// Every JVM reads its options from this variable.
pub const OPTIONS: &str = "JAVA_TOOL_OPTIONS";
pub const SECRET_VARIABLE: &str = "SHAKEDOWN_AGENT_SECRET";

const JAR_VARIABLE: &str = "SHAKEDOWN_AGENT_JAR";
const JAR: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/shakedown-agent.jar"));
const WHY_MISSING: &str = include_str!(concat!(env!("OUT_DIR"), "/missing.txt"));
const LAUNCHERS: [&str; 7] = ["java", "mvn", "mvnw", "gradle", "gradlew", "kotlin", "jbang"];

/// The agent's files for an app that the run starts. They go with it.
pub struct Kit {
    folder: TempDir,
    pub secret: String,
    /// What to add to [`OPTIONS`].
    pub options: String,
}

impl Kit {
    /// `mocks` leads the app's connections to the switchboard from its start.
    pub fn new(agent: &Agent, mocks: Option<Value>) -> Result<Self, AgentError> {
        let folder = tempfile::Builder::new().prefix("shakedown-agent-").tempdir();
        let folder = folder.map_err(unwritable(&std::env::temp_dir()))?;
        let announce = folder.path().join("ports");
        fs::create_dir(&announce).map_err(unwritable(folder.path()))?;
        let (flag, secret) = unpack(folder.path(), agent, 0, Some(&announce), mocks)?;
        // An exception that is thrown often would lose its message and its stack.
        Ok(Self { folder, secret, options: format!("-XX:-OmitStackTraceInFastThrow {flag}") })
    }

    /// The process and the address of each agent that has started, the latest first.
    pub fn announced(&self) -> Vec<(u32, SocketAddr)> {
        let entries = fs::read_dir(self.folder.path().join("ports")).into_iter().flatten();
        let read = |entry: fs::DirEntry| {
            let process = entry.file_name().to_str()?.parse().ok()?;
            let port: u16 = fs::read_to_string(entry.path()).ok()?.trim().parse().ok()?;
            let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
            Some((entry.metadata().ok()?.modified().ok()?, process, address))
        };
        let mut found = Vec::from_iter(entries.flatten().filter_map(read));
        found.sort();
        found.into_iter().rev().map(|(_, process, address)| (process, address)).collect()
    }
}

/// Writes the files for an app that is started elsewhere, with a new secret, and gives the flag that names them.
pub fn install(folder: &Path, agent: &Agent, port: u16) -> Result<String, AgentError> {
    fs::create_dir_all(folder).map_err(unwritable(folder))?;
    let folder = std::path::absolute(folder).map_err(unwritable(folder))?;
    Ok(unpack(&folder, agent, port, None, None)?.0)
}

/// Where [`install`] keeps its files, so that `--agent` finds the secret from any folder.
pub fn home() -> PathBuf {
    let variable = |name| std::env::var_os(name).filter(|own| !own.is_empty()).map(PathBuf::from);
    let cache = variable("XDG_CACHE_HOME").or_else(|| variable("LOCALAPPDATA"));
    let cache = cache.or_else(|| Some(variable("HOME")?.join(".cache")));
    cache.unwrap_or_else(std::env::temp_dir).join("shakedown")
}

/// The secret of the agent on this port: from the environment, or as [`install`] last made it.
pub fn secret(port: u16) -> Result<String, AgentError> {
    let file = home().join(settings_name(port));
    let stored = || {
        let settings: Value = serde_json::from_str(&decode_file(&fs::read(&file).ok()?)).ok()?;
        settings["secret"].as_str().map(str::to_owned)
    };
    given_secret().or_else(stored).ok_or(AgentError::NoSecret { file, port })
}

/// Whether a command plainly starts a JVM.
pub fn is_launcher(command: &[String]) -> bool {
    let program = command.first().and_then(|program| Path::new(program).file_stem()?.to_str());
    program.is_some_and(|program| LAUNCHERS.contains(&program))
        || command.iter().any(|word| word.ends_with(".jar"))
}

fn given_secret() -> Option<String> {
    std::env::var(SECRET_VARIABLE).ok().filter(|secret| !secret.is_empty())
}

fn settings_name(port: u16) -> String {
    format!("agent-{port}.json")
}

/// Gives the flag and the secret. The secret stays out of the flag, which the JVM prints and `ps` shows.
fn unpack(
    folder: &Path,
    agent: &Agent,
    port: u16,
    announce: Option<&Path>,
    mocks: Option<Value>,
) -> Result<(String, String), AgentError> {
    let bytes = jar()?;
    let random = generate::<[u8; 16]>(&SystemRandom::new());
    let random = random.map_err(|_| unwritable(folder)(io::Error::other("no random numbers")))?;
    let secret = format!("{:032x}", u128::from_le_bytes(random.expose()));
    let secret = given_secret().filter(|_| announce.is_none()).unwrap_or(secret);
    let without = Vec::from_iter(agent.without.iter().map(|own| own.name()));
    let mut settings = json!({"port": port, "secret": secret, "without": without});
    if !agent.packages.is_empty() {
        settings["packages"] = json!(agent.packages);
    }
    if let Some(mocks) = mocks {
        settings["mocks"] = mocks;
    }
    if let Some(announce) = announce {
        settings["announce"] = announce.to_string_lossy().into();
    }
    // A JVM that still runs keeps reading the jar that it started with.
    let jar = folder.join(format!("agent-{:08x}.jar", xxhash_rust::xxh3::xxh3_64(&bytes) >> 32));
    let file = folder.join(settings_name(port));
    write_private(&jar, &bytes).map_err(unwritable(folder))?;
    write_private(&file, settings.to_string().as_bytes()).map_err(unwritable(folder))?;
    Ok((quoted(format!("-javaagent:{}={}", jar.display(), file.display())), secret))
}

fn jar() -> Result<Cow<'static, [u8]>, AgentError> {
    match std::env::var_os(JAR_VARIABLE).filter(|own| !own.is_empty()) {
        Some(file) => fs::read(&file)
            .map(Cow::Owned)
            .map_err(|cause| AgentError::NoJar { file: file.into(), cause }),
        None if JAR.is_empty() => Err(AgentError::NotBuilt(WHY_MISSING)),
        None => Ok(JAR.into()),
    }
}

fn write_private(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut draft = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    draft.write_all(content)?;
    draft.persist(path)?;
    Ok(())
}

/// The JVM splits its options at spaces, except inside quotes.
fn quoted(flag: String) -> String {
    let needs_quotes = flag.contains(|c: char| c.is_whitespace() || c == '\'');
    if needs_quotes { format!("\"{flag}\"") } else { flag }
}

fn unwritable(folder: &Path) -> impl Fn(io::Error) -> AgentError + use<> {
    let folder = folder.to_owned();
    move |cause| AgentError::Files { folder: folder.clone(), cause }
}
