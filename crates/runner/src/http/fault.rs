//! Why a request got no answer.

use std::error::Error;
use std::io;

use h2::Reason;
use rustls::AlertDescription;
use shakedown_model::Failure;

use crate::error::RunnerError;

#[derive(Debug)]
pub(crate) struct Fault {
    pub failure: Failure,
    /// It failed on a kept connection before any answer, so the server may just have closed that.
    pub stale: bool,
    pub cause: Cause,
    pub(super) detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Tls,
    /// The server answered in something else than HTTP/1.1, or would not agree to it.
    NotHttp1,
    NotHttp2,
    /// HTTP/2's own way to say 400 or 431.
    Malformed,
    Other,
}

impl Fault {
    pub(super) fn new(failure: Failure) -> Self {
        Self { failure, stale: false, cause: Cause::Other, detail: failure.to_string() }
    }

    pub(super) fn caused(failure: Failure, error: &(dyn Error + 'static)) -> Self {
        let chain = || std::iter::successors(Some(error), |&error| error.source());
        let detail = chain().last().unwrap_or(error).to_string();
        Self {
            cause: chain().find_map(cause).unwrap_or(Cause::Other),
            detail,
            ..Self::new(failure)
        }
    }

    /// For a fault that came while TLS was being set up.
    pub(super) fn in_handshake(self, http2: bool) -> Self {
        let cause = match self.cause {
            Cause::NotHttp1 if http2 => Cause::NotHttp2,
            Cause::NotHttp1 => Cause::NotHttp1,
            _ => Cause::Tls,
        };
        Self { cause, ..self }
    }

    pub fn is_tls(&self) -> bool {
        self.cause == Cause::Tls
    }

    /// Whether the settings do not fit the server, so that trying again is of no use.
    pub fn is_mismatch(&self) -> bool {
        matches!(self.cause, Cause::Tls | Cause::NotHttp2)
    }

    pub fn into_error(self, url: String) -> RunnerError {
        let problem = self.detail;
        match self.cause {
            Cause::Tls => RunnerError::Tls { url, problem },
            Cause::NotHttp2 => RunnerError::NoHttp2 { url },
            _ => RunnerError::Unreachable { url, problem },
        }
    }
}

fn cause(error: &(dyn Error + 'static)) -> Option<Cause> {
    if let Some(error) = error.downcast_ref::<h2::Error>() {
        return match (error.reason(), error.is_remote()) {
            // `HTTP/1.1 400` reads as the head of a frame of megabytes.
            (Some(Reason::FRAME_SIZE_ERROR), false) => Some(Cause::NotHttp2),
            (
                Some(
                    Reason::PROTOCOL_ERROR
                    | Reason::COMPRESSION_ERROR
                    | Reason::FRAME_SIZE_ERROR
                    | Reason::ENHANCE_YOUR_CALM,
                ),
                true,
            ) => Some(Cause::Malformed),
            _ => cause(error.get_io()?),
        };
    }
    if error.downcast_ref::<hyper::Error>().is_some_and(hyper::Error::is_parse) {
        return Some(Cause::NotHttp1);
    }
    Some(match error.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref::<rustls::Error>()? {
        rustls::Error::AlertReceived(AlertDescription::NoApplicationProtocol) => Cause::NotHttp1,
        _ => Cause::Tls,
    })
}
