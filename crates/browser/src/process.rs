//! Chromium's processes and its profile, of which nothing outlives the run.

use std::fs::{self, File};
use std::io;
use std::net::Ipv4Addr;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;
use tokio::net::TcpSocket;
use tokio::process::{ChildStdin, ChildStdout};

/// Chromium speaks DevTools on descriptors 3 and 4, which a shell can set up without `unsafe`.
const WITH_PIPES: &str = r#"exec "$@" 3<&0 4>&1 </dev/null >/dev/null"#;

/// Waits for its input to close, which also happens when this process is killed. A process that is
/// dying may still write a file, so the profile is removed until it stays away.
const WATCHDOG: &str = r#"trap '' HUP INT TERM
read -r _
kill -s KILL -- "-$1"
for _ in 1 2 3 4 5; do
  sleep 0.1
  [ -e "$2" ] || break
  rm -rf -- "$2"
done"#;

const QUIET: [&str; 18] = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-extensions",
    "--disable-sync",
    "--disable-background-timer-throttling",
    "--disable-renderer-backgrounding",
    "--disable-popup-blocking",
    "--disable-site-isolation-trials",
    "--password-store=basic",
    "--use-mock-keychain",
    "--mute-audio",
];

/// What interception does not see, such as WebSockets, WebRTC and speculative connections, has only
/// a dead proxy to turn to, and no name or address resolves.
const OFFLINE: [&str; 5] = [
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
];

const FEATURES_OFF: &str = "--disable-features=BackForwardCache,HttpsUpgrades,\
    HttpsFirstBalancedModeAutoEnable,IsolateSandboxedIframes,LocalNetworkAccessChecks,MediaRouter,\
    OptimizationHints,PaintHolding,Prerender2,SpareRendererForSitePerProcess,Translate,\
    WebRtcHideLocalIpsWithMdns,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton";

/// Chromium puts a socket in its temporary folder, and a socket's path is short.
const LONGEST_TEMPORARY_PATH: usize = 56;

pub(crate) struct Process {
    browser: Child,
    watchdog: Option<Child>,
    profile: TempDir,
    /// Bound and never listening: it refuses every connection, and nobody else can take the port.
    _dead_proxy: TcpSocket,
}

impl Process {
    pub fn start(program: &Path) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        let profile = tempfile::Builder::new().prefix("shakedown-").tempdir()?;
        let folder = profile.path();
        let dead_proxy = TcpSocket::new_v4()?;
        dead_proxy.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let mut command = shell(WITH_PIPES);
        command.arg(program).args(QUIET).args(OFFLINE).arg(FEATURES_OFF);
        command.arg(format!("--proxy-server=http://{}", dead_proxy.local_addr()?));
        command.arg(format!("--user-data-dir={}", folder.join("profile").display()));
        command.args(is_root().then_some("--no-sandbox"));
        command.env("XDG_CONFIG_HOME", folder);
        if folder.as_os_str().len() <= LONGEST_TEMPORARY_PATH {
            command.env("TMPDIR", folder);
        }
        command.stdout(Stdio::piped()).stderr(File::create(folder.join("log"))?);
        let mut watchdog = shell(WATCHDOG);
        let browser = command.spawn()?;
        watchdog.arg(browser.id().to_string()).arg(folder);
        let mut process = Self { browser, watchdog: None, profile, _dead_proxy: dead_proxy };
        process.watchdog = Some(watchdog.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        match (process.browser.stdin.take(), process.browser.stdout.take()) {
            (Some(input), Some(output)) => {
                Ok((process, ChildStdin::from_std(input)?, ChildStdout::from_std(output)?))
            }
            _ => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }

    pub fn id(&self) -> u32 {
        self.browser.id()
    }

    /// The line of its output that best says why it ended.
    pub fn last_words(&self) -> Option<String> {
        let log = fs::read(self.profile.path().join("log")).ok()?;
        let log = String::from_utf8_lossy(&log);
        let fatal = log.lines().find(|line| line.contains("FATAL"));
        let line = fatal.or_else(|| log.lines().rfind(|line| !line.trim().is_empty()))?;
        Some(crate::error::quoted(line.split_once("] ").map_or(line, |(_, words)| words)))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Waiting closes the watchdog's input. The browser is reaped only afterwards, so that the
        // id of its group cannot have gone to another process.
        let _ = self.watchdog.as_mut().map(Child::wait);
        let _ = self.browser.kill();
        let _ = self.browser.wait();
    }
}

/// In a process group of its own, which Ctrl-C does not reach.
fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script, "shakedown-browser"]).stdin(Stdio::piped());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command
}

/// Chromium refuses to run as root with its sandbox.
fn is_root() -> bool {
    #[cfg(unix)]
    return rustix::process::geteuid().is_root();
    #[cfg(not(unix))]
    false
}
