package apitests;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/** What makes an app use the proxy and trust its authority. */
final class ProxySettings {
    /** The store holds no secret. */
    private static final String PASSWORD = "changeit";

    private final List<Certificate> trusted = new ArrayList<>();
    // Every JVM reads this format, however old.
    private final KeyStore store = KeyStore.getInstance("JKS");

    /** The settings replace an app's authorities, so the usual ones are kept: it may need them for a broker. */
    ProxySettings(Certificate authority) throws GeneralSecurityException, IOException {
        trusted.add(authority);
        trusted.addAll(List.of(((X509TrustManager) managers(null).getTrustManagers()[0]).getAcceptedIssuers()));
        store.load(null, null);
        for (Certificate certificate : trusted) {
            store.setCertificateEntry("authority-" + store.size(), certificate);
        }
    }

    SSLContext trustingContext() throws GeneralSecurityException {
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, managers(store).getTrustManagers(), null);
        return context;
    }

    Map<String, String> variables(int port) throws GeneralSecurityException, IOException {
        Map<String, String> variables = new HashMap<>();
        String url = "http://127.0.0.1:" + port;
        Map.of("HTTP_PROXY", url, "HTTPS_PROXY", url, "NO_PROXY", "127.0.0.1,localhost,::1").forEach((name, value) -> {
            variables.put(name, value);
            variables.put(name.toLowerCase(Locale.ROOT), value);
        });
        variables.put("NODE_USE_ENV_PROXY", "1");
        String bundle = writeBundle().toString();
        for (String name : List.of("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE")) {
            variables.put(name, bundle);
        }
        variables.put("JAVA_TOOL_OPTIONS", String.join(" ",
                System.getenv().getOrDefault("JAVA_TOOL_OPTIONS", ""),
                "-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=" + port,
                "-Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=" + port,
                "-Dhttp.nonProxyHosts=localhost|127.*|[::1]",
                "-Djavax.net.ssl.trustStore=\"" + writeStore() + "\"",
                "-Djavax.net.ssl.trustStoreType=JKS -Djavax.net.ssl.trustStorePassword=" + PASSWORD).strip());
        return variables;
    }

    private Path writeStore() throws GeneralSecurityException, IOException {
        Path file = temporary(".jks");
        try (OutputStream out = Files.newOutputStream(file)) {
            store.store(out, PASSWORD.toCharArray());
        }
        return file;
    }

    private Path writeBundle() throws GeneralSecurityException, IOException {
        StringBuilder pem = new StringBuilder();
        for (Certificate certificate : trusted) {
            String lines = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(certificate.getEncoded());
            pem.append("-----BEGIN CERTIFICATE-----\n").append(lines).append("\n-----END CERTIFICATE-----\n");
        }
        return Files.writeString(temporary(".pem"), pem);
    }

    private static Path temporary(String suffix) throws IOException {
        Path file = Files.createTempFile("api-tests-", suffix);
        file.toFile().deleteOnExit();
        return file;
    }

    private static TrustManagerFactory managers(KeyStore store) throws GeneralSecurityException {
        TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        factory.init(store);
        return factory;
    }
}
