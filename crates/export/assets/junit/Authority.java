package apitests;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/**
 * Vouches for each host that the proxy plays. Its key never leaves memory. WireMock's own authority needs
 * internals that newer JDKs lack, and cannot vouch for an IP address.
 */
final class Authority {
    private static final int INTEGER = 0x02;
    private static final int BITS = 0x03;
    private static final int OCTETS = 0x04;
    private static final int OID = 0x06;
    private static final int TEXT = 0x0c;
    private static final int TIME = 0x17;
    private static final int SEQUENCE = 0x30;
    private static final int SET = 0x31;
    private static final byte[] TRUE = hex("0101ff");
    private static final byte[] ECDSA_WITH_SHA256 = der(SEQUENCE, der(OID, hex("2a8648ce3d040302")));
    private static final byte[] ISSUER = name("Authority of the API tests");
    private static final String OCTET = "(25[0-5]|2[0-4]\\d|1?\\d?\\d)";

    final Certificate certificate;
    private final KeyPair own = newKeys();
    private final KeyPair ofHosts = newKeys();
    private final byte[] keyId =
            Arrays.copyOf(MessageDigest.getInstance("SHA-256").digest(own.getPublic().getEncoded()), 20);
    private final Map<String, SSLContext> contexts = new HashMap<>();

    Authority() throws GeneralSecurityException {
        byte[] isAuthority = extension("551d13", TRUE, der(SEQUENCE, TRUE));
        byte[] signsCertificates = extension("551d0f", TRUE, der(BITS, hex("0204")));
        byte[] subjectKey = extension("551d0e", new byte[0], der(OCTETS, keyId));
        certificate = sign(ISSUER, own, isAuthority, signsCertificates, subjectKey);
    }

    /** What a server of that name or address presents. */
    synchronized SSLContext contextFor(String host) throws GeneralSecurityException, IOException {
        if (!contexts.containsKey(host)) {
            boolean isAddress = host.startsWith("[") || host.matches(OCTET + "(\\." + OCTET + "){3}");
            byte[] name = isAddress
                    ? der(0x87, InetAddress.getByName(host).getAddress())
                    : der(0x82, host.getBytes(US_ASCII));
            byte[] alternativeName = extension("551d11", new byte[0], der(SEQUENCE, name));
            byte[] servesTls = extension("551d25", new byte[0], der(SEQUENCE, der(OID, hex("2b06010505070301"))));
            byte[] issuerKey = extension("551d23", new byte[0], der(SEQUENCE, der(0x80, keyId)));
            Certificate[] chain = {sign(name("A mock"), ofHosts, alternativeName, servesTls, issuerKey), certificate};
            // PKCS #12 would spend longer on protecting the key than many an app waits.
            KeyStore store = KeyStore.getInstance("JKS");
            store.load(null, null);
            store.setKeyEntry("host", ofHosts.getPrivate(), new char[0], chain);
            KeyManagerFactory keys = KeyManagerFactory.getInstance("SunX509");
            keys.init(store, new char[0]);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keys.getKeyManagers(), null, null);
            contexts.put(host, context);
        }
        return contexts.get(host);
    }

    /** The layout is that of RFC 5280, section 4.1. */
    private Certificate sign(byte[] subject, KeyPair keys, byte[]... extensions) throws GeneralSecurityException {
        byte[] version = der(0xa0, der(INTEGER, hex("02")));
        byte[] serial = der(INTEGER, new BigInteger(100, new SecureRandom()).toByteArray());
        byte[] validity = der(SEQUENCE, daysFromNow(-1), daysFromNow(800));
        byte[] signed = der(SEQUENCE, version, serial, ECDSA_WITH_SHA256, ISSUER, validity, subject,
                keys.getPublic().getEncoded(), der(0xa3, der(SEQUENCE, extensions)));
        Signature signature = Signature.getInstance("SHA256withECDSA");
        signature.initSign(own.getPrivate());
        signature.update(signed);
        byte[] whole = der(SEQUENCE, signed, ECDSA_WITH_SHA256, der(BITS, new byte[1], signature.sign()));
        return CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(whole));
    }

    private static KeyPair newKeys() throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
        generator.initialize(256);
        return generator.generateKeyPair();
    }

    private static byte[] extension(String id, byte[] critical, byte[] value) {
        return der(SEQUENCE, der(OID, hex(id)), critical, der(OCTETS, value));
    }

    private static byte[] name(String commonName) {
        byte[] attribute = der(SEQUENCE, der(OID, hex("550403")), der(TEXT, commonName.getBytes(US_ASCII)));
        return der(SEQUENCE, der(SET, attribute));
    }

    private static byte[] daysFromNow(int days) {
        ZonedDateTime time = ZonedDateTime.now(ZoneOffset.UTC).plusDays(days);
        return der(TIME, time.format(DateTimeFormatter.ofPattern("yyMMddHHmmss'Z'")).getBytes(US_ASCII));
    }

    private static byte[] hex(String digits) {
        return HexFormat.of().parseHex(digits);
    }

    private static byte[] der(int tag, byte[]... parts) {
        int length = Arrays.stream(parts).mapToInt(part -> part.length).sum();
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(tag);
        if (length > 0xff) {
            out.write(0x82);
            out.write(length >> 8);
        } else if (length > 0x7f) {
            out.write(0x81);
        }
        out.write(length);
        Arrays.stream(parts).forEach(out::writeBytes);
        return out.toByteArray();
    }
}
