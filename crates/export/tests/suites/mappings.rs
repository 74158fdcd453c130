//! Exported stubs, served by the real WireMock and MockServer.

use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use shakedown_export::{Exported, Format, Suite, export};
use shakedown_model::{Access, Scenario, Step};

use crate::cases::{self, get};
use crate::mutants::{FAULTS, call, free_port, sequence, stub};
use crate::{URL, shell};

const PATIENCE: Duration = Duration::from_secs(60);

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn exported(format: Format) -> Exported {
    let stubbed = |stubs| vec![Step { stubs, ..get("/a", None) }];
    let scenarios = [Scenario { name: "honest".into(), ..Scenario::of(stubbed(sequence().0)) }];
    let faults = FAULTS.map(|(word, fault)| stub(&format!("/{word}"), "", 1, Some(fault)));
    let findings = [cases::finding("GET /a", vec![stubbed(faults.into())])];
    let (access, findings, scenarios) = (&Access::default(), &findings, &scenarios);
    export(
        format,
        &Suite {
            title: "Shop",
            url: URL,
            access,
            upstreams: &[],
            reset: None,
            findings,
            scenarios,
        },
    )
}

fn fetch(artifact: &str, to: PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("pom.xml"), include_str!("../../assets/junit/pom.xml"))
        .unwrap();
    let mut maven = Command::new("mvn");
    maven.args([
        "-q",
        "-B",
        "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy",
        "-DoutputDirectory=.",
        &format!("-Dartifact={artifact}"),
    ]);
    let done = maven.current_dir(&folder).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stdout));
    let jar = folder
        .path()
        .read_dir()
        .unwrap()
        .flatten()
        .find(|own| own.path().extension().is_some_and(|end| end == "jar"));
    std::fs::copy(jar.unwrap().path(), to).unwrap();
}

/// Runs the commands of the README as they stand, but for the port and the file.
fn check(format: Format, artifact: &str, jar: &str) {
    let (exported, folder, port) = (exported(format), tempfile::tempdir().unwrap(), free_port());
    let folder: &Path = folder.path();
    for file in &exported.files {
        std::fs::create_dir_all(folder.join(&file.path).parent().unwrap()).unwrap();
        std::fs::write(folder.join(&file.path), &file.content).unwrap();
    }
    fetch(artifact, folder.join(jar));
    let on_port = |line: &str| line.replace("9001", &port.to_string());
    let mut java = shell(&format!("exec {}", on_port(&exported.run)), folder);
    let _server = Server(java.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    let is_up = || {
        TcpStream::connect(("127.0.0.1", port)).is_ok()
            && call(port, "POST /a/1", PATIENCE) == "201 first é"
    };
    assert!(
        (0..1200).any(|_| is_up() || (std::thread::sleep(Duration::from_millis(100)), false).1)
    );

    let readme = std::fs::read_to_string(folder.join("README.md")).unwrap();
    let load = |file: &str| {
        let lines = readme
            .split("```")
            .nth(3)
            .unwrap()
            .trim_start_matches("sh")
            .replace("curl ", "curl -f ");
        let mut load = shell(&on_port(&lines.replace("findings/NAME", file)), folder);
        assert!(load.env("no_proxy", "*").output().unwrap().status.success());
    };
    load("behavior/honest");
    let (_, calls, replies) = sequence();
    assert_eq!(calls.map(|line| call(port, line, PATIENCE)), replies);
    assert_eq!(
        ["POST /a/4", "POST /a@bxc"].map(|line| call(port, line, PATIENCE)),
        ["201 second", "404"]
    );
    load("findings/get_a_passes_server_error_check");
    for (word, _) in FAULTS {
        let patience = if word == "slow" { Duration::from_secs(1) } else { PATIENCE };
        assert_eq!(
            call(port, &format!("POST /{word}"), patience),
            word.replace("refused", "reset")
        );
    }
}

#[test]
fn each_upstream_has_a_folder_and_each_test_a_file() {
    let exported = exported(Format::Wiremock);
    let paths: Vec<_> = exported.files.iter().map(|file| file.path.to_str().unwrap()).collect();
    let expected = [
        "stock_test_80/findings/get_a_passes_server_error_check.json",
        "stock_test_80/behavior/honest.json",
        "stock_test_80/mappings/recorded.json",
        "README.md",
    ];
    assert_eq!((paths, exported.tests), (expected.into(), 2));
    assert!(exported.notes[0].ends_with("a stub cannot refuse a connection, so it drops it"));
}

#[test]
#[ignore = "needs Maven"]
fn wiremock_serves_the_mappings() {
    check(Format::Wiremock, "org.wiremock:wiremock-standalone:3.13.1", "wiremock-standalone.jar");
}

#[test]
#[ignore = "needs Maven"]
fn mockserver_serves_the_expectations() {
    let artifact = "org.mock-server:mockserver-netty:5.15.0:jar:jar-with-dependencies";
    check(Format::Mockserver, artifact, "mockserver-netty.jar");
}
