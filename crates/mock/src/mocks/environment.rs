//! The variables by which common HTTP clients find a proxy and a certificate authority.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use tempfile::NamedTempFile;

use crate::address::{Address, LOOPBACK_NAMES, local_url};
use crate::{Authority, MockError};

const TRUST_VARIABLES: [&str; 4] =
    ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE"];
const SYSTEM_BUNDLES: [&str; 3] =
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

pub(super) fn proxy(port: u16, proxied: &[&Address]) -> Vec<(String, String)> {
    let inherited = env::var("no_proxy").or_else(|_| env::var("NO_PROXY")).unwrap_or_default();
    proxy_variables(&local_url(false, port), &exemptions(&inherited, proxied))
}

/// Leads a client through the proxy at `url`, except to the hosts in the list `exempt`.
pub fn proxy_variables(url: &str, exempt: &str) -> Vec<(String, String)> {
    // Node reads the proxy variables only when told to.
    let mut variables = vec![("NODE_USE_ENV_PROXY".to_owned(), "1".to_owned())];
    for (name, value) in [("HTTP_PROXY", url), ("HTTPS_PROXY", url), ("NO_PROXY", exempt)] {
        variables
            .extend([name.to_owned(), name.to_lowercase()].map(|name| (name, value.to_owned())));
    }
    variables
}

/// Loopback, and what the user exempts already, unless that would lead the app past a mock to the real service.
fn exemptions(inherited: &str, proxied: &[&Address]) -> String {
    let is_harmless = |entry: &&str| {
        let suffix = entry.trim_start_matches(['*', '.']).to_lowercase();
        let suffix = Address::parse(&suffix).map_or(suffix, |address| address.host);
        let may_cover = |address: &&Address| {
            address.host.ends_with(&suffix)
                || entry.contains('/') && address.host.parse::<std::net::IpAddr>().is_ok()
        };
        !LOOPBACK_NAMES.contains(entry) && !proxied.iter().any(may_cover)
    };
    let kept = inherited.split(',').map(str::trim).filter(is_harmless);
    LOOPBACK_NAMES.into_iter().chain(kept).collect::<Vec<_>>().join(",")
}

/// Most of the variables replace a client's roots, so the file also holds those that the app would have had:
/// it may well reach its database over TLS.
pub fn trust_file(authority: &Authority) -> Result<NamedTempFile, MockError> {
    let inherited: indexmap::IndexSet<_> =
        TRUST_VARIABLES.iter().filter_map(env::var_os).map(PathBuf::from).collect();
    let system = SYSTEM_BUNDLES.iter().find_map(|path| fs::read(path).ok());
    let mut bundle = authority.certificate_pem().as_bytes().to_vec();
    for roots in inherited.iter().filter_map(|path| fs::read(path).ok()).chain(system) {
        bundle.push(b'\n');
        bundle.extend(roots);
    }
    let file = tempfile::Builder::new().prefix("shakedown-ca-").suffix(".pem").tempfile();
    let mut file = file.map_err(MockError::file(env::temp_dir()))?;
    file.write_all(&bundle).map_err(MockError::file(file.path()))?;
    Ok(file)
}

/// Makes a client trust the certificates in the file.
pub fn trust_variables(file: &Path) -> [(String, String); 4] {
    TRUST_VARIABLES.map(|name| (name.to_owned(), file.to_string_lossy().into_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_inherited_exemption_leads_past_a_mock() {
        let host = Address::parse("api.rates.test:443").unwrap();
        let inherited = "*, .rates.test,search.internal,API.rates.test:443,,localhost";
        assert_eq!(exemptions(inherited, &[&host]), "127.0.0.1,localhost,::1,search.internal");
    }
}
