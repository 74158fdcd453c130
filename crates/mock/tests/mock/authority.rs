use std::fs;

use shakedown_mock::Authority;

use crate::support::*;

#[tokio::test]
async fn a_stored_authority_is_trusted_once() {
    let folder = tempfile::tempdir().unwrap();
    let first = Authority::load_or_create(&folder.path().join("new")).unwrap();
    let (certificate, key) =
        (folder.path().join("new/ca.pem"), folder.path().join("new/ca-key.pem"));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&key.metadata().unwrap()) & 0o777, 0o600);
    fs::write(&key, format!("\u{feff}{}", fs::read_to_string(&key).unwrap().replace('\n', "\r\n")))
        .unwrap();
    let again = Authority::load_or_create(&folder.path().join("new")).unwrap();
    assert_eq!(again.certificate_pem(), first.certificate_pem());

    let (_mocks, url) = seven(true, &again).await;
    for url in [url.clone(), url.replace("127.0.0.1", "localhost")] {
        assert_eq!(curl(&["--cacert", certificate.to_str().unwrap(), &url]).await.out, "7");
    }
    assert_eq!(curl(&[&url]).await.code, 60);
}

#[test]
fn a_broken_authority_is_explained_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let problem = || Authority::load_or_create(folder.path()).unwrap_err().to_string();
    Authority::load_or_create(folder.path()).unwrap();
    let certificate = folder.path().join("ca.pem");
    fs::write(&certificate, Authority::generate().unwrap().certificate_pem()).unwrap();
    assert_holds(&problem(), &["not that of the certificate", "delete ca.pem and ca-key.pem"]);
    fs::write(&certificate, "nonsense").unwrap();
    assert_holds(&problem(), &["holds no certificate"]);
    fs::remove_file(folder.path().join("ca-key.pem")).unwrap();
    assert_holds(&problem(), &["the key is missing"]);
    assert_eq!(fs::read_to_string(certificate).unwrap(), "nonsense");
}

const PYTHON: &str = "import ssl, sys, urllib.request as r
context = ssl.create_default_context()
context.verify_flags |= ssl.VERIFY_X509_STRICT
print(r.urlopen(sys.argv[1], context=context).read().decode())";
const NODE: &str = "fetch(process.argv[1]).then(r => r.text()).then(console.log)";
const JAVA: &str = r#"import java.net.http.*;
class Get { public static void main(String[] a) throws Exception {
  var store = java.security.KeyStore.getInstance("PKCS12");
  store.load(null, null);
  var pem = new java.io.FileInputStream(System.getenv("SSL_CERT_FILE"));
  store.setCertificateEntry("ca", java.security.cert.CertificateFactory.getInstance("X.509").generateCertificate(pem));
  var trust = javax.net.ssl.TrustManagerFactory.getInstance("PKIX");
  trust.init(store);
  var tls = javax.net.ssl.SSLContext.getInstance("TLS");
  tls.init(null, trust.getTrustManagers(), null);
  var request = HttpRequest.newBuilder(java.net.URI.create(a[0])).build();
  System.out.println(HttpClient.newBuilder().sslContext(tls).build().send(request, HttpResponse.BodyHandlers.ofString()).body());
} }"#;

#[tokio::test]
#[ignore = "needs Python, Node and a JDK"]
async fn strict_clients_accept_the_certificates() {
    let (mocks, url) = seven(true, &Authority::generate().unwrap()).await;
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("Get.java");
    fs::write(&source, JAVA).unwrap();
    for (program, arguments) in [
        ("python3", vec!["-c", PYTHON, &url]),
        ("node", vec!["-e", NODE, &url]),
        ("java", vec![source.to_str().unwrap(), &url]),
    ] {
        let ran = run(program, &arguments, &mocks.environment()).await;
        assert_eq!(ran.out.trim(), "7", "{program}: {}", ran.errors);
    }
}
