package dev.shakedown.agent;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.Base64;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.security.auth.x500.X500Principal;

/** Issues certificates, for which the JDK has no public means. All authorities share one name. */
final class TestAuthority {
  private static final int SEQUENCE = 0x30;
  private static final byte[] ECDSA_SHA256 =
      der(SEQUENCE, der(6, bytes(0x2A, 0x86, 0x48, 0xCE, 0x3D, 4, 3, 2)));
  private static final String NAME = "CN=Authority";

  private final KeyPair keys = newKeys();

  TestAuthority() throws Exception {}

  private static KeyPair newKeys() throws Exception {
    KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(256);
    return generator.generateKeyPair();
  }

  String pem() throws Exception {
    byte[] certificate = issue(NAME, keys, 19, der(1, bytes(0xFF)));
    return "-----BEGIN CERTIFICATE-----\n"
        + Base64.getMimeEncoder().encodeToString(certificate)
        + "\n-----END CERTIFICATE-----\n";
  }

  /** A server's context with a leaf for a name or an IPv4 address. */
  SSLContext serving(String host) throws Exception {
    KeyPair own = newKeys();
    byte[] name =
        host.matches("[0-9.]+")
            ? der(0x87, InetAddress.getByName(host).getAddress())
            : der(0x82, ascii(host));
    Certificate leaf =
        CertificateFactory.getInstance("X.509")
            .generateCertificate(new ByteArrayInputStream(issue("CN=Leaf", own, 17, name)));
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    store.setKeyEntry("leaf", own.getPrivate(), new char[0], new Certificate[] {leaf});
    KeyManagerFactory factory = KeyManagerFactory.getInstance("SunX509");
    factory.init(store, new char[0]);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(factory.getKeyManagers(), null, null);
    return context;
  }

  /** The one extension is named by its number under 2.5.29. */
  private byte[] issue(String subject, KeyPair owner, int extension, byte[] value)
      throws Exception {
    byte[] extra = der(SEQUENCE, der(6, bytes(0x55, 29, extension)), der(4, der(SEQUENCE, value)));
    byte[] body =
        der(
            SEQUENCE,
            der(0xA0, der(2, bytes(2))),
            der(2, bytes(1)),
            ECDSA_SHA256,
            new X500Principal(NAME).getEncoded(),
            der(SEQUENCE, der(0x17, ascii("200101000000Z")), der(0x18, ascii("22000101000000Z"))),
            new X500Principal(subject).getEncoded(),
            owner.getPublic().getEncoded(),
            der(0xA3, der(SEQUENCE, extra)));
    Signature signer = Signature.getInstance("SHA256withECDSA");
    signer.initSign(keys.getPrivate());
    signer.update(body);
    return der(SEQUENCE, body, ECDSA_SHA256, der(3, bytes(0), signer.sign()));
  }

  private static byte[] der(int tag, byte[]... parts) {
    int length = 0;
    for (byte[] part : parts) {
      length += part.length;
    }
    byte[] head =
        length < 128
            ? bytes(tag, length)
            : length < 256 ? bytes(tag, 0x81, length) : bytes(tag, 0x82, length >> 8, length);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.write(head, 0, head.length);
    for (byte[] part : parts) {
      out.write(part, 0, part.length);
    }
    return out.toByteArray();
  }

  private static byte[] bytes(int... values) {
    byte[] bytes = new byte[values.length];
    for (int i = 0; i < values.length; i++) {
      bytes[i] = (byte) values[i];
    }
    return bytes;
  }

  private static byte[] ascii(String text) {
    return text.getBytes(StandardCharsets.US_ASCII);
  }
}
