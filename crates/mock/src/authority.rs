//! The local certificate authority, which vouches for whatever host a mock or a proxy plays.

use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};
use std::{fmt, fs};

use indexmap::IndexMap;
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    Issuer, KeyPair, KeyUsagePurpose,
};
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::Acceptor;
use rustls::sign::CertifiedKey;
use shakedown_model::text;
use tokio::net::TcpStream;
use tokio_rustls::{LazyConfigAcceptor, TlsStream};

use crate::address::LOOPBACK_NAMES;
use crate::net::Stream;
use crate::{MockError, locked};

const CERTIFICATE_FILE: &str = "ca.pem";
const KEY_FILE: &str = "ca-key.pem";
const MOST_LEAVES: usize = 512;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const AUTHORITY_DAYS: u32 = 3650;
/// Browsers limit how long a server's certificate may last.
const LEAF_DAYS: u32 = 45;

#[derive(Clone)]
pub struct Authority(Arc<Inner>);

struct Inner {
    pem: String,
    issuer: Issuer<'static, KeyPair>,
    /// By host, the oldest first.
    leaves: Mutex<IndexMap<String, Arc<ServerConfig>>>,
}

impl Authority {
    /// A new authority whose key never leaves memory.
    pub fn generate() -> Result<Self, MockError> {
        let key = KeyPair::generate()?;
        Ok(Self::new(self_signed(&key)?, key)?)
    }

    /// The authority in `folder`, made on first use, so that a user has to trust its `ca.pem` only once.
    pub fn load_or_create(folder: &Path) -> Result<Self, MockError> {
        let broken = |problem| MockError::BrokenAuthority { folder: folder.into(), problem };
        let (certificate_path, key_path) = (folder.join(CERTIFICATE_FILE), folder.join(KEY_FILE));
        fs::create_dir_all(folder).map_err(MockError::file(folder))?;
        // The key is written first, so a certificate alone is never another process's work in progress.
        if certificate_path.exists() && !key_path.exists() {
            return Err(broken("the key is missing"));
        }
        let key = read_or_write(&key_path, 0o600, || Ok(KeyPair::generate()?.serialize_pem()))?;
        set_mode(&key_path, 0o600);
        let key = KeyPair::from_pem(&key).map_err(|_| broken("the key is not PKCS #8 in PEM"))?;
        let pem = read_or_write(&certificate_path, 0o644, || self_signed(&key))?;
        let unreadable = || broken("ca.pem holds no certificate");
        let certificate =
            CertificateDer::from_pem_slice(pem.as_bytes()).map_err(|_| unreadable())?;
        CertifiedKey::from_der(vec![certificate], private(&key), &provider())
            .map_err(|_| broken("the key is not that of the certificate"))?;
        Self::new(pem, key).map_err(|_| unreadable())
    }

    fn new(pem: String, key: KeyPair) -> Result<Self, rcgen::Error> {
        let issuer = Issuer::from_ca_cert_pem(&pem, key)?;
        Ok(Self(Arc::new(Inner { pem, issuer, leaves: Mutex::default() })))
    }

    /// What a client must trust.
    pub fn certificate_pem(&self) -> &str {
        &self.0.pem
    }

    /// The plain text of a connection; none if its handshake fails. `host` is played for a client that names
    /// none, as one that calls an IP address does.
    pub(crate) async fn accept(&self, tcp: TcpStream, tls: bool, host: &str) -> Option<Stream> {
        if !tls {
            return Some(Box::new(tcp));
        }
        let start = LazyConfigAcceptor::new(Acceptor::default(), tcp).await.ok()?;
        let config = self.leaf(start.client_hello().server_name().unwrap_or(host)).ok()?;
        Some(Box::new(TlsStream::from(start.into_stream(config).await.ok()?)))
    }

    fn leaf(&self, host: &str) -> Result<Arc<ServerConfig>, MockError> {
        let mut leaves = locked(&self.0.leaves);
        if let Some(config) = leaves.get(host) {
            return Ok(Arc::clone(config));
        }
        let names = if LOOPBACK_NAMES.contains(&host) { &LOOPBACK_NAMES[..] } else { &[host] };
        let mut params = parameters(names, "Shakedown test server", LEAF_DAYS)?;
        // Python's strict mode, the default since 3.13, wants the key identifiers and usages spelt out.
        params.is_ca = IsCa::ExplicitNoCa;
        params.use_authority_key_identifier_extension = true;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        // The serial number comes from the key, and Firefox rejects one that it has seen on another certificate.
        let key = KeyPair::generate()?;
        let certificate = params.signed_by(&key, &self.0.issuer)?;
        let mut config = ServerConfig::builder_with_provider(Arc::new(provider()))
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![certificate.der().clone()], private(&key))?;
        config.alpn_protocols = vec![b"http/1.1".to_vec(), b"http/1.0".to_vec()];
        if leaves.len() >= MOST_LEAVES {
            leaves.shift_remove_index(0);
        }
        Ok(Arc::clone(leaves.entry(host.to_owned()).or_insert(Arc::new(config))))
    }
}

impl fmt::Debug for Authority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Authority").finish_non_exhaustive()
    }
}

#[allow(deprecated, reason = "it lacks post-quantum key exchange, which loopback does not need")]
fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn private(key: &KeyPair) -> PrivateKeyDer<'static> {
    PrivateKeyDer::Pkcs8(key.serialize_der().into())
}

fn parameters(hosts: &[&str], name: &str, days: u32) -> Result<CertificateParams, MockError> {
    let mut params = CertificateParams::new(Vec::from_iter(hosts.iter().map(ToString::to_string)))?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    let now =
        rcgen::date_time_ymd(1970, 1, 1) + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    params.not_before = now - DAY;
    params.not_after = now + DAY * days;
    Ok(params)
}

fn self_signed(key: &KeyPair) -> Result<String, MockError> {
    // Trust stores find an issuer by name, so two of our authorities must not share one.
    let mark: String =
        key.public_key_raw().iter().rev().take(4).map(|byte| format!("{byte:02x}")).collect();
    let mut params = parameters(&[], &format!("Shakedown local CA {mark}"), AUTHORITY_DAYS)?;
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
    Ok(params.self_signed(key)?.pem())
}

/// A file's text. Of several processes that find it missing, one writes it and all read the same.
fn read_or_write(
    path: &Path,
    mode: u32,
    make: impl FnOnce() -> Result<String, MockError>,
) -> Result<String, MockError> {
    if !path.exists() {
        write_new(path, mode, &make()?).map_err(MockError::file(path))?;
    }
    Ok(text::decode_file(&fs::read(path).map_err(MockError::file(path))?))
}

fn write_new(path: &Path, mode: u32, text: &str) -> io::Result<()> {
    // A temporary file starts out readable by its owner only.
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(text.as_bytes())?;
    set_mode(file.path(), mode);
    match file.persist_noclobber(path) {
        Err(failed) if failed.error.kind() != io::ErrorKind::AlreadyExists => Err(failed.error),
        _ => Ok(()),
    }
}

/// Where the file system allows it: a read-only mount is no reason to refuse an authority.
#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) {
    let _ = fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode));
}

#[cfg(not(unix))]
fn set_mode(_: &Path, _: u32) {}
