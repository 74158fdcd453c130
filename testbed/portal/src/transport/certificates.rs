//! An authority that lasts as long as the portal, and whom the portal lets in.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose,
};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, RootCertStore, ServerConfig,
    SignatureScheme,
};
use tokio_rustls::TlsAcceptor;

use super::{OPTIONAL_CERTIFICATE, UNDATED_CERTIFICATE};
use crate::Flaws;

fn named(name: &str) -> Result<CertificateParams, rcgen::Error> {
    let mut params = CertificateParams::new(["127.0.0.1".into(), "localhost".into()])?;
    params.distinguished_name.push(DnType::CommonName, name);
    params.use_authority_key_identifier_extension = true;
    Ok(params)
}

pub(super) fn acceptor(
    flaws: &Flaws,
    folder: &Path,
) -> Result<TlsAcceptor, Box<dyn Error + Send + Sync>> {
    let mut params = named("The portal's authority")?;
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let authority = CertifiedIssuer::self_signed(params, KeyPair::generate()?)?;
    fs::create_dir_all(folder)?;
    fs::write(folder.join("ca.pem"), authority.pem())?;
    for (name, last_year) in [("client", 4000), ("expired", 2020)] {
        let (mut params, key) = (named(name)?, KeyPair::generate()?);
        params.not_after = rcgen::date_time_ymd(last_year, 1, 1);
        let pem = params.signed_by(&key, &authority)?.pem() + &key.serialize_pem();
        fs::write(folder.join(format!("{name}.pem")), pem)?;
    }

    // Deprecated for its lack of post-quantum key exchange; the alternative needs cmake to build.
    #[allow(deprecated)]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let mut roots = RootCertStore::empty();
    roots.add(authority.der().clone())?;
    let strict = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone());
    let porter = Porter { strict: strict.build()?, flaws: flaws.clone() };
    let key = KeyPair::generate()?;
    let own = named("The portal")?.signed_by(&key, &authority)?;
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_client_cert_verifier(Arc::new(porter))
        .with_single_cert(vec![own.into()], PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
    Ok(Arc::new(config).into())
}

#[derive(Debug)]
struct Porter {
    strict: Arc<dyn ClientCertVerifier>,
    flaws: Flaws,
}

impl ClientCertVerifier for Porter {
    fn client_auth_mandatory(&self) -> bool {
        !self.flaws.has(&OPTIONAL_CERTIFICATE)
    }

    fn verify_client_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        match self.strict.verify_client_cert(own, chain, now) {
            Err(rustls::Error::InvalidCertificate(CertificateError::ExpiredContext {
                not_after,
                ..
            })) if self.flaws.has(&UNDATED_CERTIFICATE) => {
                self.strict.verify_client_cert(own, chain, not_after)
            }
            verdict => verdict,
        }
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        self.strict.root_hint_subjects()
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.strict.verify_tls12_signature(message, own, signed)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.strict.verify_tls13_signature(message, own, signed)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.strict.supported_verify_schemes()
    }
}
