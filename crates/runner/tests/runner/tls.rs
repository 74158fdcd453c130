use std::path::PathBuf;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use shakedown_model::Target;
use shakedown_model::target::Tls;
use shakedown_runner::RunnerError;
use tokio::io::AsyncWriteExt;

use crate::support::*;

struct Site {
    url: String,
    folder: tempfile::TempDir,
}

#[derive(PartialEq)]
enum Kind {
    Plain,
    Mutual,
    SelfSigned,
    OnlyHttp2,
}

impl Site {
    async fn open(kind: Kind) -> Self {
        let local = || CertificateParams::new(["localhost".to_owned()]).unwrap();
        let mut params = local();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "authority");
        let authority = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let leaf = local().signed_by(&key, &authority).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let saved_on_windows = format!("\u{feff}{}", authority.pem().replace('\n', "\r\n"));
        std::fs::write(folder.path().join("ca.pem"), saved_on_windows).unwrap();
        std::fs::write(folder.path().join("client.pem"), leaf.pem() + &key.serialize_pem())
            .unwrap();

        #[allow(deprecated)]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut roots = RootCertStore::empty();
        roots.add(authority.der().clone()).unwrap();
        let clients = match kind {
            Kind::Mutual => {
                WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
                    .build()
                    .unwrap()
            }
            _ => WebPkiClientVerifier::no_client_auth(),
        };
        let (certificate, key) = if kind == Kind::SelfSigned {
            (authority.der(), authority.key())
        } else {
            (leaf.der(), &key)
        };
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_client_cert_verifier(clients)
            .with_single_cert(
                vec![certificate.clone()],
                PrivatePkcs8KeyDer::from(key.serialize_der()).into(),
            );
        let (mut config, http2) = (config.unwrap(), kind == Kind::OnlyHttp2);
        config.alpn_protocols = vec![if http2 { "h2" } else { "http/1.1" }.into()];
        let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config));
        let (url, _) = raw(move |stream| {
            let accepting = acceptor.accept(stream);
            async move {
                let Ok(mut stream) = accepting.await else { return };
                if http2 {
                    return crate::http2::echo(stream).await;
                }
                while read_head(&mut stream).await.is_some()
                    && stream.write_all(&answer(200, "", "")).await.is_ok()
                {}
            }
        })
        .await;
        Self { url: url.replace("http://127.0.0.1", "https://localhost"), folder }
    }

    fn file(&self, name: &str) -> Option<PathBuf> {
        Some(self.folder.path().join(name))
    }

    async fn accepts(&self, tls: Tls) {
        let runner = start(Target { tls, ..target(&self.url) }).await;
        assert_eq!(outcomes(&play(&runner, vec![step("GET /", None); 2]).await), ["200"; 2]);
    }

    async fn refuses(&self, tls: Tls) -> RunnerError {
        start_error(Target { tls, ..target(&self.url) }).await
    }
}

#[tokio::test]
async fn a_private_authority_must_be_named_or_waived() {
    for kind in [Kind::Plain, Kind::SelfSigned] {
        let (site, other) = (Site::open(kind).await, Site::open(Kind::Plain).await);
        site.accepts(Tls { ca: site.file("ca.pem"), ..Tls::default() }).await;
        site.accepts(Tls { insecure: true, ..Tls::default() }).await;
        for ca in [None, other.file("ca.pem")] {
            let error = site.refuses(Tls { ca, ..Tls::default() }).await;
            assert!(matches!(error, RunnerError::Tls { .. }) && !error.is_usage(), "{error}");
        }
    }
}

#[tokio::test]
async fn the_version_is_agreed_on_in_the_handshake() {
    let tls = Tls { insecure: true, ..Tls::default() };
    Site::open(Kind::OnlyHttp2).await.accepts(tls.clone()).await;
    let url = Site::open(Kind::Plain).await.url;
    let error = start_error(Target { tls, http2: true, ..target(&url) }).await;
    assert!(matches!(error, RunnerError::NoHttp2 { .. }), "{error}");
}

#[tokio::test]
async fn a_client_certificate_is_shown() {
    let site = Site::open(Kind::Mutual).await;
    let trusting = Tls { ca: site.file("ca.pem"), ..Tls::default() };
    site.accepts(Tls { client_certificate: site.file("client.pem"), ..trusting.clone() }).await;
    assert!(matches!(site.refuses(trusting).await, RunnerError::Tls { .. }));
}

#[tokio::test]
async fn an_unusable_pem_file_is_bad_usage() {
    let site = Site::open(Kind::Plain).await;
    let missing = site.refuses(Tls { ca: site.file("none.pem"), ..Tls::default() }).await;
    assert!(missing.is_usage() && missing.to_string().contains("none.pem"));
    let keyless =
        site.refuses(Tls { client_certificate: site.file("ca.pem"), ..Tls::default() }).await;
    assert!(keyless.is_usage() && keyless.to_string().contains("no unencrypted private key"));
}
