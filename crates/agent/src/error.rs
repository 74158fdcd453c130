//! Why an app cannot be measured from inside.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum AgentError {
    #[error(
        "this build of Shakedown has no JVM agent, since {0}; install a JDK and Maven, and build it again"
    )]
    NotBuilt(&'static str),
    #[error("cannot read {}: {cause}; correct or unset SHAKEDOWN_AGENT_JAR", file.display())]
    NoJar { file: PathBuf, cause: io::Error },
    #[error("cannot write the agent's files to {}: {cause}", folder.display())]
    Files { folder: PathBuf, cause: io::Error },
    #[error(
        "the agent's secret is not in {}; start the app with the flag that `shakedown agent jvm --port {port}` \
         prints, or set SHAKEDOWN_AGENT_SECRET",
        file.display()
    )]
    NoSecret { file: PathBuf, port: u16 },
    #[error(
        "cannot reach an agent at {address}: {cause}; start the app with the flag that `shakedown agent jvm` prints"
    )]
    Unreachable { address: SocketAddr, cause: io::Error },
    #[error("what listens at {0} is no agent; --agent takes the agent's port, not the app's")]
    Stranger(SocketAddr),
    #[error(
        "the app's agent speaks protocol {theirs}, and this Shakedown speaks {ours}; \
         restart the app with the flag that `shakedown agent jvm` prints now"
    )]
    Version { theirs: u32, ours: u32 },
    #[error(
        "the agent refused the connection ({0}); each `shakedown agent jvm` makes a new secret, \
         so restart the app with its latest flag"
    )]
    Refused(String),
    #[error("the agent stopped answering: {0}")]
    Lost(io::Error),
    #[error("{0}")]
    Database(String),
}

impl AgentError {
    /// Whether the set-up is at fault, and not the app.
    pub fn is_usage(&self) -> bool {
        matches!(
            self,
            Self::NotBuilt(_)
                | Self::NoJar { .. }
                | Self::Files { .. }
                | Self::NoSecret { .. }
                | Self::Stranger(_)
        )
    }
}
