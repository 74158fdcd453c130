package apitests;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import apitests.Support.SetupError;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Socket;
import java.net.SocketException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;

/** Certificates, and a handshake that a server should refuse. */
final class Tls {
    static final String WEAK_HANDSHAKE = "the server chose a weak cipher";

    private Tls() {}

    /** Sends this first record of a handshake, and looks for a ServerHello in the reply. */
    static Answer offerWeakCiphers(String hello) {
        URI origin = URI.create(Support.origin());
        byte[] reply = {};
        try (Socket server = new Socket(origin.getHost(), origin.getPort() < 0 ? 443 : origin.getPort())) {
            server.setSoTimeout(30_000);
            server.getOutputStream().write(Support.fromBase64(hello));
            reply = server.getInputStream().readNBytes(6);
        } catch (IOException problem) {
            if (problem instanceof ConnectException || !(problem instanceof SocketException)) {
                throw new SetupError("cannot reach " + origin + "; check BASE_URL: " + problem);
            }
        }
        boolean agreed = reply.length == 6 && reply[0] == 22 && reply[5] == 2;
        return new Answer("a handshake", null, false, agreed ? WEAK_HANDSHAKE : "the server refused it", 0);
    }

    /** Null where Java's own settings serve. */
    static SSLContext contextFor(String channel) {
        String authorities = System.getenv().getOrDefault("CA_CERTIFICATE", "");
        String own = channel.isEmpty() ? System.getenv().getOrDefault("CLIENT_CERTIFICATE", "") : "";
        if (channel.equals("expired-certificate")) {
            own = Support.secret("EXPIRED_CERTIFICATE");
        }
        if (authorities.isEmpty() && own.isEmpty()) {
            return null;
        }
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(own.isEmpty() ? null : showing(own), authorities.isEmpty() ? null : trusting(authorities), null);
            return context;
        } catch (GeneralSecurityException problem) {
            throw new SetupError("cannot set up TLS: " + problem);
        }
    }

    /** Shows the certificate in a PEM file that holds its PKCS #8 key too. */
    private static KeyManager[] showing(String path) {
        try {
            String pem = Files.readString(Path.of(path), ISO_8859_1);
            List<Certificate> chain = certificates(pem);
            PrivateKey key = KeyFactory.getInstance(chain.get(0).getPublicKey().getAlgorithm())
                    .generatePrivate(new PKCS8EncodedKeySpec(blocks(pem, "PRIVATE KEY").get(0)));
            char[] password = "in memory".toCharArray();
            KeyStore store = emptyStore();
            store.setKeyEntry("client", key, password, chain.toArray(Certificate[]::new));
            // Unlike the PKIX one, this manager shows an expired certificate too.
            KeyManagerFactory keys = KeyManagerFactory.getInstance("SunX509");
            keys.init(store, password);
            return keys.getKeyManagers();
        } catch (IOException | GeneralSecurityException | IndexOutOfBoundsException problem) {
            throw new SetupError(path + " must hold a certificate and its PKCS #8 key: " + problem.getClass());
        }
    }

    private static TrustManager[] trusting(String path) {
        try {
            KeyStore store = emptyStore();
            for (Certificate authority : certificates(Files.readString(Path.of(path), ISO_8859_1))) {
                store.setCertificateEntry("authority " + store.size(), authority);
            }
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(store);
            return trust.getTrustManagers();
        } catch (IOException | GeneralSecurityException problem) {
            throw new SetupError(path + " must hold certificates in PEM form: " + problem.getClass());
        }
    }

    private static KeyStore emptyStore() throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        return store;
    }

    private static List<Certificate> certificates(String pem) throws GeneralSecurityException {
        List<Certificate> all = new ArrayList<>();
        for (byte[] block : blocks(pem, "CERTIFICATE")) {
            all.add(CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(block)));
        }
        return all;
    }

    private static List<byte[]> blocks(String pem, String label) {
        return Pattern.compile("-----BEGIN " + label + "-----([^-]*)")
                .matcher(pem)
                .results()
                .map(block -> Base64.getMimeDecoder().decode(block.group(1)))
                .toList();
    }
}
