//! The app under test here is this test binary, started again to run only [`helper_process`].

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::time::Duration;

use shakedown_model::target::{App, Hook};
use shakedown_model::{Access, Step, Target};
use shakedown_runner::{Runner, RunnerError};
use tokio::io::AsyncWriteExt;

use crate::shop::json_login;
use crate::support::*;

const ROLE: &str = "SHAKEDOWN_TEST_ROLE";

/// A port to serve on, or `runner` to start the app and wait to be killed. As a test it checks its own command.
#[test]
fn helper_process() {
    match std::env::var(ROLE).as_deref() {
        Ok("runner") => tokio::runtime::Runtime::new().unwrap().block_on(async {
            let runner = start(launching("{port}")).await;
            eprintln!("{}", runner.url());
            tokio::time::sleep(Duration::from_secs(60)).await;
        }),
        Ok(port) => serve_app(port),
        Err(_) => assert!(std::any::type_name_of_val(&helper_process).ends_with(&own_command()[2])),
    }
}

fn serve_app(port: &str) {
    let _speaks_no_http = TcpListener::bind("127.0.0.1:0").unwrap();
    eprintln!("{}", "more than a pipe holds\n".repeat(20_000));
    let token = format!("token-of-{}", std::process::id());
    for mut stream in TcpListener::bind(format!("127.0.0.1:{port}")).unwrap().incoming().flatten() {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let head: String = lines.take_while(|line| !line.is_empty()).collect();
        let status = match head.split(' ').nth(1) {
            Some("/crash") => {
                eprintln!("out of luck");
                std::process::exit(7)
            }
            Some("/stick") => loop {
                std::thread::park();
            },
            Some("/me") if !head.contains(&token) => 401,
            _ => 200,
        };
        let _ = stream.write_all(&answer(status, "Connection: close\r\n", &token));
    }
}

fn own_command() -> Vec<String> {
    let program = std::env::current_exe().unwrap().display().to_string();
    [&program, "--exact", "process::helper_process", "--nocapture"].map(String::from).into()
}

/// The app is a grandchild, behind a shell that ignores SIGTERM.
fn launching(port: &str) -> Target {
    let shell = ["sh", "-c", r#"trap '' TERM; "$@"; exit $?"#, "sh"].map(String::from);
    let app = App {
        command: [shell.into(), own_command()].concat(),
        env: vec![(ROLE.into(), port.into())],
        ..App::default()
    };
    Target { app, ..Target::default() }
}

fn script(text: &str) -> Target {
    Target {
        app: App { command: ["sh", "-c", text].map(String::from).into(), ..App::default() },
        ..Target::default()
    }
}

fn is_open(url: &str) -> bool {
    TcpStream::connect(url.trim().trim_start_matches("http://")).is_ok()
}

fn closes(url: &str) -> bool {
    (0..500).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        !is_open(url)
    })
}

#[tokio::test]
async fn the_app_is_found_and_ends_with_the_runner() {
    let named = Target { url: Some("http://localhost:{port}/v1".into()), ..launching("{port}") };
    let runner = start(named).await;
    assert_eq!(runner.url(), runner.fill_port("http://localhost:{port}/v1"));
    runner.shutdown().await;
    assert!(!is_open(&runner.fill_port("127.0.0.1:{port}")) && runner.is_over());

    let runner: Runner = start(launching("0")).await;
    assert_eq!(outcome(&runner, step("GET /", None)).await, "200");
    let url = runner.url();
    drop(runner);
    assert!(closes(&url));
}

#[test]
fn the_app_ends_when_the_runner_is_killed() {
    let words = own_command();
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).env(ROLE, "runner").stdout(Stdio::null()).stderr(Stdio::piped());
    let mut runner = command.spawn().unwrap();
    let url = BufReader::new(runner.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(is_open(&url));
    runner.kill().unwrap();
    runner.wait().unwrap();
    assert!(closes(&url));
}

#[tokio::test]
async fn a_dead_app_is_restarted_reset_and_logged_into() {
    let folder = tempfile::tempdir().unwrap();
    let mut target = launching("{port}");
    target.access =
        Access { login: Some(json_login()), users: vec![user("alice")], ..Access::default() };
    target.access.login.as_mut().unwrap().token =
        Some(shakedown_model::access::TokenSource::Json(String::new()));
    target.app.directory = Some(folder.path().into());
    target.app.reset = Some(Hook::Command(script("printf x >> resets").app.command));
    let (runner, log) = start_logged(target).await;
    runner.prepare(&[]).await.unwrap();
    let url = runner.url();
    let steps = vec![step("GET /crash", None), step("GET /me", Some("alice"))];
    assert_eq!(
        outcomes(&play(&runner, [steps.clone(), steps].concat()).await),
        ["Died", "200", "Died", "200"]
    );
    assert_eq!(std::fs::read_to_string(folder.path().join("resets")).unwrap(), "xxx");
    assert!(
        runner.url() == url
            && runner.can_restart()
            && !runner.tallies()["GET /me"].statuses.contains_key(&401)
    );
    let warnings = warnings(&log);
    assert!(
        warnings.len() == 1
            && warnings[0].contains("restarted")
            && warnings[0].ends_with("out of luck")
    );
}

#[tokio::test]
async fn an_app_that_is_stuck_for_good_is_restarted() {
    let runner = start(Target { timeout: Duration::from_secs(1), ..launching("{port}") }).await;
    let stuck = vec![Step { together: true, ..step("GET /stick", None) }; 3];
    assert_eq!(outcomes(&play(&runner, stuck).await), ["Timeout"; 3]);
    assert_eq!(outcome(&runner, step("GET /", None)).await, "200");
}

#[tokio::test]
async fn a_start_that_fails_says_why() {
    let error = start_error(script("echo 'no \x1b[2Jdatabase, password=hunter2'; exit 9")).await;
    assert!(
        !error.is_usage()
            && error.to_string().ends_with("\n  no \\u{1b}[2Jdatabase, password=[redacted]"),
        "{error}"
    );

    let mut silent = script("sleep 30");
    silent.app.start_timeout = Duration::from_millis(100);
    assert!(matches!(start_error(silent.clone()).await, RunnerError::AppSilent { .. }));

    let (_listener, url) = listen().await;
    assert!(matches!(
        start_error(Target { url: Some(url), ..silent.clone() }).await,
        RunnerError::PortTaken { .. }
    ));

    silent.app.command = vec!["/no/such/program".into()];
    assert!(start_error(silent).await.is_usage());
}

/// Someone else's app, which dies at its first request and may come back.
async fn dying(comes_back: bool) -> Runner {
    let (listener, url) = listen().await;
    tokio::spawn(async move {
        let address = listener.local_addr().unwrap();
        while read_head(&mut listener.accept().await.unwrap().0).await.is_none() {}
        drop(listener);
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket.bind(address).unwrap();
        tokio::time::sleep(Duration::from_secs(if comes_back { 1 } else { 60 })).await;
        let listener = socket.listen(16).unwrap();
        while let Ok((mut stream, _)) = listener.accept().await {
            read_head(&mut stream).await;
            let _ = stream.write_all(&answer(200, "", "")).await;
        }
    });
    start(target(&url)).await
}

#[tokio::test]
async fn an_app_of_someone_elses_comes_back_or_is_lost() {
    for (comes_back, second) in [(true, "200"), (false, "Stopped")] {
        let runner = dying(comes_back).await;
        assert_eq!(outcomes(&play(&runner, vec![step("GET /", None); 2]).await), ["Died", second]);
        assert_eq!((runner.is_lost(), runner.is_over()), (!comes_back, !comes_back));
    }
}
