package dev.shakedown.agent.network;

import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.Arrays;

/** The certificate that signs those of the mocks. */
final class Authority {
  private final String pem;

  /** Parsed on first use: the app may want to set up the security providers before they load. */
  private volatile X509Certificate certificate;

  Authority(String pem) {
    this.pem = pem;
  }

  /** The chain from its leaf to this authority, or null if it does not lead here. */
  X509Certificate[] complete(X509Certificate[] chain) {
    try {
      X509Certificate root = certificate();
      for (int last = 0; last < chain.length; last++) {
        if (chain[last].getIssuerX500Principal().equals(root.getSubjectX500Principal())) {
          X509Certificate[] path = Arrays.copyOf(chain, last + 2, X509Certificate[].class);
          path[last + 1] = root;
          verify(path);
          return path;
        }
      }
    } catch (GeneralSecurityException | RuntimeException expected) {
      // The app's own trust store has the last word.
    }
    return null;
  }

  private static void verify(X509Certificate[] path) throws GeneralSecurityException {
    for (int i = 0; i < path.length - 1; i++) {
      path[i].checkValidity();
      path[i].verify(path[i + 1].getPublicKey());
      if (i > 0 && path[i].getBasicConstraints() < 0) {
        throw new CertificateException("a leaf has signed another");
      }
    }
  }

  private X509Certificate certificate() throws CertificateException {
    if (certificate == null) {
      certificate =
          (X509Certificate)
              CertificateFactory.getInstance("X.509")
                  .generateCertificate(
                      new ByteArrayInputStream(pem.getBytes(StandardCharsets.US_ASCII)));
    }
    return certificate;
  }
}
