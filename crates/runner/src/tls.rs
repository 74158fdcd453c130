//! Whom to trust, and which certificate to show.

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, CryptoProvider};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use rustls_platform_verifier::Verifier;
use shakedown_model::target::Tls;
use shakedown_model::text;
use tokio_rustls::TlsConnector;
use url::Url;

use crate::error::RunnerError;
use crate::scope::shown_url;

/// The user's PEM files, read and checked. The system's authorities are loaded only for an `https` origin.
#[derive(Clone)]
pub(crate) struct Connector {
    provider: Arc<CryptoProvider>,
    authorities: Vec<CertificateDer<'static>>,
    identity: Option<Arc<SingleCertAndKey>>,
    insecure: bool,
}

impl Connector {
    pub fn new(tls: &Tls) -> Result<Self, RunnerError> {
        // Deprecated for its lack of post-quantum key exchange; the alternative needs cmake to build.
        #[allow(deprecated)]
        let provider = Arc::new(crypto::ring::default_provider());
        let authorities = tls.ca.as_deref().map(authorities).transpose()?.unwrap_or_default();
        let identity = tls.client_certificate.as_deref().map(|certificate| {
            identity(certificate, tls.client_key.as_deref().unwrap_or(certificate), &provider)
        });
        let own =
            Self { authorities, identity: identity.transpose()?, insecure: tls.insecure, provider };
        own.showing(tls.expired_certificate.as_deref()).map(|_| own)
    }

    /// The same trust with another client certificate, whose file holds its key too, or with none.
    pub fn showing(&self, certificate: Option<&Path>) -> Result<Self, RunnerError> {
        let other = certificate.map(|path| identity(path, path, &self.provider));
        Ok(Self { identity: other.transpose()?, ..self.clone() })
    }

    pub fn for_url(&self, url: &Url) -> Result<TlsConnector, RunnerError> {
        let failed = |error: rustls::Error| RunnerError::Tls {
            url: shown_url(url.as_str()),
            problem: error.to_string(),
        };
        self.config().map(TlsConnector::from).map_err(failed)
    }

    fn config(&self) -> Result<Arc<ClientConfig>, rustls::Error> {
        let chains = (!self.insecure).then(|| {
            Verifier::new_with_extra_roots(self.authorities.clone(), self.provider.clone())
        });
        let trust = Trust {
            chains: chains.transpose()?,
            pinned: self.authorities.clone(),
            provider: self.provider.clone(),
        };
        let builder = ClientConfig::builder_with_provider(self.provider.clone())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(trust));
        let mut config = match &self.identity {
            Some(identity) => builder.with_client_cert_resolver(identity.clone()),
            None => builder.with_no_client_auth(),
        };
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(Arc::new(config))
    }
}

/// The runner's own trust and client certificate, for a proxy that talks to the target.
pub fn client_config(tls: &Tls) -> Result<Arc<ClientConfig>, RunnerError> {
    let failed = |error: rustls::Error| RunnerError::Tls {
        url: "the target".into(),
        problem: error.to_string(),
    };
    Connector::new(tls)?.config().map_err(failed)
}

fn unusable(path: &Path, role: &'static str, problem: impl ToString) -> RunnerError {
    RunnerError::Pem { path: path.to_owned(), role, problem: problem.to_string() }
}

fn read(path: &Path, role: &'static str) -> Result<String, RunnerError> {
    let bytes = std::fs::read(path).map_err(|error| unusable(path, role, error))?;
    Ok(text::decode_file(&bytes))
}

fn certificates(
    path: &Path,
    role: &'static str,
) -> Result<Vec<CertificateDer<'static>>, RunnerError> {
    let pem = read(path, role)?;
    match CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<Vec<_>, _>>() {
        Ok(found) if !found.is_empty() => Ok(found),
        _ => Err(unusable(path, role, "it holds no certificate in PEM form")),
    }
}

fn authorities(path: &Path) -> Result<Vec<CertificateDer<'static>>, RunnerError> {
    const ROLE: &str = "a certificate authority";
    let found = certificates(path, ROLE)?;
    let mut store = RootCertStore::empty();
    for certificate in &found {
        store.add(certificate.clone()).map_err(|error| unusable(path, ROLE, error))?;
    }
    Ok(found)
}

fn identity(
    certificate: &Path,
    key: &Path,
    provider: &CryptoProvider,
) -> Result<Arc<SingleCertAndKey>, RunnerError> {
    const ROLE: &str = "the client's key";
    let chain = certificates(certificate, "the client certificate")?;
    // The parser's own error may quote the file, and so the key.
    let private = PrivateKeyDer::from_pem_slice(read(key, ROLE)?.as_bytes())
        .map_err(|_| unusable(key, ROLE, "it holds no unencrypted private key in PEM form"))?;
    let pair = CertifiedKey::from_der(chain, private, provider);
    Ok(Arc::new(pair.map_err(|error| unusable(key, ROLE, error))?.into()))
}

#[derive(Debug)]
struct Trust {
    /// None accepts any certificate.
    chains: Option<Verifier>,
    /// `openssl req -x509` marks a self-signed certificate as an authority, which chain validation
    /// refuses for a server. So the very certificate that the user named is accepted as it is.
    pinned: Vec<CertificateDer<'static>>,
    provider: Arc<CryptoProvider>,
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        match &self.chains {
            Some(chains) if !self.pinned.iter().any(|pinned| pinned == own) => {
                chains.verify_server_cert(own, intermediates, name, ocsp, now)
            }
            _ => Ok(ServerCertVerified::assertion()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        crypto::verify_tls12_signature(message, certificate, signed, algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        crypto::verify_tls13_signature(message, certificate, signed, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
