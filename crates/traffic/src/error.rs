//! Why a file gave nothing.

use std::io;
use std::path::PathBuf;

/// A file that could not be read at all. Damage inside a file is counted in its summary instead.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct ReadError {
    pub path: PathBuf,
    pub problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("cannot read the file: {0}")]
    Io(#[from] io::Error),
    #[error("the file is empty; export the recording again")]
    Empty,
    #[error("this is an OpenAPI document, not a recording; test it with `shakedown fuzz`")]
    OpenApi,
    #[error(
        "Shakedown wrote this file, so it needs no import; give scenarios to `shakedown mutate` and findings to `shakedown replay`"
    )]
    Shakedown,
    #[error(
        "this is a Postman collection in the old format 1; import it into Postman and export it as Collection v2.1"
    )]
    PostmanV1,
    #[error(
        "this is a Postman environment, which holds no requests; name it together with its collection"
    )]
    Environment,
    #[error(
        "this is not a Postman environment: it has no list of `values`; export the environment from Postman"
    )]
    NotEnvironment,
    #[error(
        "this is a {0} archive; unpack it, or export the session from the tool that made it as HAR"
    )]
    Archive(&'static str),
    #[error(
        "this is a Selenium IDE project, not a recording; play it with `shakedown crawl --script FILE`"
    )]
    Side,
    #[error(
        "this is not a Selenium IDE project: it has no list of `tests` with `commands`; save the project as a .side file"
    )]
    NotSide,
    #[error("the JSON is cut off or broken in line {0}; export the file again")]
    BrokenJson(u64),
    #[error("the capture's header is cut off or damaged; make the capture again")]
    BrokenCapture,
    #[error("the document is too large for a Postman collection; export its folders one at a time")]
    TooLarge,
    #[error(
        "this is not a HAR file, a Postman collection, a Selenium IDE project, a pcap or pcapng capture, or a tshark CSV export with the columns time, protocol, status, method, URI, source port and destination port"
    )]
    Unknown,
}
