//! Splits URLs without normalizing their paths, since `..` and `%2e` in a recording must go out as they came.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use shakedown_model::wire;
use url::Url;

use crate::{Reason, message};

pub(crate) struct Address {
    pub origin: String,
    /// The path and query.
    pub target: String,
    /// The `Authorization` that a `user:password@` stands for.
    authorization: Option<String>,
}

impl Address {
    pub fn parse(url: &str) -> Result<Self, Reason> {
        let (scheme, rest) = url.trim().split_once(':').ok_or(Reason::Broken)?;
        match scheme.to_ascii_lowercase().as_str() {
            "http" | "https" => {}
            "ws" | "wss" => return Err(Reason::Upgrade),
            _ => return Err(Reason::Scheme),
        }
        let rest = rest.strip_prefix("//").ok_or(Reason::Broken)?;
        let (authority, target) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let base = Url::parse(&format!("{scheme}://{authority}")).map_err(|_| Reason::Broken)?;
        let user = wire::decode(base.username());
        let password = wire::decode(base.password().unwrap_or_default());
        Ok(Self {
            origin: base.origin().ascii_serialization(),
            target: target.to_owned(),
            authorization: authority.contains('@').then(|| basic(&user, &password)),
        })
    }

    /// The address of a request whose target is a whole URL, or a path on the host that its headers name.
    pub fn of_request(
        target: &str,
        headers: &[(String, String)],
        default_host: &str,
    ) -> Result<Self, Reason> {
        if !target.starts_with('/') {
            return Self::parse(target);
        }
        let header =
            |name| message::header(headers, name).map(str::trim).filter(|value| !value.is_empty());
        let scheme = header(":scheme").unwrap_or("http");
        let host = header("host").or(header(":authority")).unwrap_or(default_host);
        let base = Self::parse(&format!("{scheme}://{host}"))
            .or_else(|_| Self::parse(&format!("http://{default_host}")))?;
        Ok(Self { target: target.to_owned(), ..base })
    }

    /// Moves the URL's credentials to the headers, unless those have their own.
    pub fn authorize(&self, headers: &mut Vec<(String, String)>) {
        message::add_header(
            headers,
            "Authorization",
            self.authorization.as_deref().unwrap_or_default(),
        );
    }
}

pub(crate) fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", STANDARD.encode(format!("{user}:{password}")))
}
