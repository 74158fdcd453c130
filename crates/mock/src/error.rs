//! Why a server could not start.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum MockError {
    #[error(
        "{purpose} cannot listen on 127.0.0.1:{port}, which is in use; stop what listens there, or choose another port"
    )]
    PortInUse { purpose: String, port: u16 },
    #[error("{purpose} cannot listen on 127.0.0.1:{port}: {cause}; choose another port")]
    Listen { purpose: String, port: u16, cause: io::Error },
    #[error("the name {name:?} is given to two services; give each its own")]
    RepeatedName { name: String },
    #[error("the host {host:?} of upstream {name:?} is no address; write it like rates.test:443")]
    BadHost { name: String, host: String },
    #[error(
        "the target {target:?} of {name:?} is no origin; write it like http://127.0.0.1:8080, without a path"
    )]
    BadTarget { name: String, target: String },
    #[error("the target {target} of {name:?} is the proxy itself; name the port of the app")]
    OwnTarget { name: String, target: String },
    #[error("cannot use {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error(
        "the certificate authority in {} is unusable: {problem}; delete ca.pem and ca-key.pem there to get a new one",
        folder.display()
    )]
    BrokenAuthority { folder: PathBuf, problem: &'static str },
    #[error("cannot make a certificate: {0}")]
    Certificate(#[from] rcgen::Error),
    #[error("cannot set up TLS: {0}")]
    Tls(#[from] rustls::Error),
}

impl MockError {
    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::File { path: path.into(), cause }
    }
}
