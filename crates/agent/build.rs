//! Builds the JVM agent's jar for embedding. Without a JDK and Maven it embeds the reason instead.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use xxhash_rust::xxh3::Xxh3Default;

const JAR: &str = "shakedown-agent.jar";

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    // The link puts the agent's source into a packaged crate. Git on Windows checks it out as a file.
    let project = Some(root.join("jvm")).filter(|link| link.is_dir());
    let project = project.unwrap_or_else(|| root.join("../../agents/jvm"));
    let sources = ["pom.xml", "src/main"].map(|name| project.join(name));
    for source in &sources {
        println!("cargo::rerun-if-changed={}", source.display());
    }
    println!("cargo::rerun-if-env-changed=SHAKEDOWN_AGENT_JAR");
    let built = match env::var_os("SHAKEDOWN_AGENT_JAR") {
        Some(ready) => {
            println!("cargo::rerun-if-changed={}", ready.display());
            fs::read(ready).map_err(|cause| format!("SHAKEDOWN_AGENT_JAR was unreadable ({cause})"))
        }
        None => build(&project, &sources, &out),
    };
    if let Err(reason) = &built {
        println!("cargo::warning=the JVM agent is left out, since {reason}");
        // A file that never exists makes the next build try again.
        println!("cargo::rerun-if-changed={}", out.join("never").display());
    }
    write_if_changed(&out.join(JAR), built.as_deref().unwrap_or_default())?;
    write_if_changed(&out.join("missing.txt"), built.err().unwrap_or_default().as_bytes())
}

/// Cargo has a folder for each profile and set of features. They share one jar for each state of the sources.
fn build(project: &Path, sources: &[PathBuf], out: &Path) -> Result<Vec<u8>, String> {
    let mut hash = Xxh3Default::new();
    let hashed = sources.iter().try_for_each(|source| digest(source, &mut hash));
    hashed.map_err(|cause| format!("agents/jvm was unreadable ({cause})"))?;
    let shared = out.ancestors().nth(4).unwrap_or(out).join("jvm-agent");
    let kept = shared.join(format!("{:016x}.jar", hash.digest()));
    if let Ok(jar) = fs::read(&kept) {
        return Ok(jar);
    }
    let work = out.join("maven");
    let _ = fs::remove_dir_all(&work);
    let ended = Command::new(if cfg!(windows) { "mvn.cmd" } else { "mvn" })
        .args(["--batch-mode", "--quiet", "-Dmaven.test.skip=true", "package"])
        .arg(format!("-Dshakedown.build={}", work.display()))
        .current_dir(project)
        .stdin(Stdio::null())
        .stdout(io::stderr())
        .status()
        .map_err(|cause| format!("`mvn` could not be run ({cause})"))?;
    if !ended.success() {
        return Err("`mvn package` failed in agents/jvm".to_owned());
    }
    let jar = fs::read(work.join(JAR)).map_err(|cause| format!("Maven left no jar ({cause})"))?;
    let _ = fs::create_dir_all(&shared).and_then(|()| fs::rename(work.join(JAR), kept));
    Ok(jar)
}

fn digest(path: &Path, hash: &mut Xxh3Default) -> io::Result<()> {
    hash.update(path.file_name().unwrap_or_default().as_encoded_bytes());
    if path.is_file() {
        hash.update(&fs::read(path)?);
        return Ok(());
    }
    let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| digest(entry, hash))
}

fn write_if_changed(path: &Path, content: &[u8]) -> io::Result<()> {
    if fs::read(path).is_ok_and(|old| old == content) { Ok(()) } else { fs::write(path, content) }
}
