package apitests;

import apitests.Support.SetupError;
import io.restassured.RestAssured;
import io.restassured.builder.ResponseBuilder;
import io.restassured.config.HttpClientConfig;
import io.restassured.config.RedirectConfig;
import io.restassured.config.RestAssuredConfig;
import io.restassured.response.Response;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import org.apache.http.HttpClientConnection;
import org.apache.http.HttpException;
import org.apache.http.HttpRequest;
import org.apache.http.HttpResponse;
import org.apache.http.HttpVersion;
import org.apache.http.client.HttpClient;
import org.apache.http.entity.ByteArrayEntity;
import org.apache.http.message.BasicHttpEntityEnclosingRequest;
import org.apache.http.protocol.HttpContext;
import org.apache.http.protocol.HttpRequestExecutor;

/**
 * Sends one request exactly as written. REST Assured would re-encode the URL and add a charset, so the
 * message that it prepares is replaced on its way to the connection.
 */
final class Transport extends HttpRequestExecutor {
    private static final int MAX_BODY_BYTES = 4 << 20;

    private final String method;
    private final String origin;
    private final String target;
    private final List<Map.Entry<String, String>> headers;
    private final byte[] body;
    private final int milliseconds;
    private boolean connected;
    private boolean truncated;
    private long elapsed;

    Transport(String method, String url, List<Map.Entry<String, String>> headers, byte[] body, int milliseconds) {
        this.method = method;
        this.origin = Support.originOf(url);
        this.target = url.substring(origin.length());
        this.headers = headers;
        this.body = body;
        this.milliseconds = milliseconds;
    }

    Answer exchange(String channel) {
        // The query may hold a token.
        String path = target.split("\\?", -1)[0];
        String request = method + " " + path.substring(0, Math.min(100, path.length()));
        SSLContext tls = Tls.contextFor(channel);
        HttpClientConfig client = HttpClientConfig.httpClientConfig()
                .httpClientFactory(() -> client(tls))
                .setParam("http.connection.timeout", milliseconds)
                .setParam("http.socket.timeout", milliseconds);
        RestAssuredConfig config = RestAssuredConfig.config()
                .httpClient(client)
                .redirect(RedirectConfig.redirectConfig().followRedirects(false));
        try {
            Response response = RestAssured.given().config(config).get(origin + "/");
            Response read = new ResponseBuilder().clone(response).setBody(response.asByteArray()).build();
            return new Answer(request, read, truncated, "", elapsed);
        } catch (Exception problem) {
            // REST Assured throws checked exceptions without declaring them.
            // A server that refuses a certificate may hang up while the handshake is still being written.
            boolean hungUp = problem instanceof SSLException || problem.getClass() == SocketException.class;
            if (!connected && !(channel.endsWith("certificate") && hungUp)) {
                throw new SetupError("cannot reach " + origin + "; check BASE_URL: " + problem);
            }
            return new Answer(request, null, false, problem.toString(), 0);
        }
    }

    // REST Assured accepts only the deprecated kind of client.
    @SuppressWarnings("deprecation")
    private HttpClient client(SSLContext tls) {
        var client = new org.apache.http.impl.client.DefaultHttpClient() {
            @Override
            protected HttpRequestExecutor createRequestExecutor() {
                return Transport.this;
            }
        };
        client.setHttpRequestRetryHandler((problem, count, context) -> false);
        client.clearResponseInterceptors();
        if (tls != null) {
            var sockets = new org.apache.http.conn.ssl.SSLSocketFactory(tls);
            client.getConnectionManager()
                    .getSchemeRegistry()
                    .register(new org.apache.http.conn.scheme.Scheme("https", 443, sockets));
        }
        return client;
    }

    @Override
    public HttpResponse execute(HttpRequest prepared, HttpClientConnection connection, HttpContext context)
            throws IOException, HttpException {
        connected = true;
        var request = new BasicHttpEntityEnclosingRequest(method, target.isEmpty() ? "/" : target, HttpVersion.HTTP_1_1);
        headers.forEach(header -> request.addHeader(header.getKey(), header.getValue()));
        for (String name : List.of("Host", "User-Agent")) {
            if (!request.containsHeader(name)) {
                request.addHeader(prepared.getFirstHeader(name));
            }
        }
        if (body != null || !List.of("GET", "HEAD").contains(method)) {
            request.setEntity(new ByteArrayEntity(body == null ? new byte[0] : body));
            request.setHeader("Content-Length", Long.toString(request.getEntity().getContentLength()));
        }
        long start = System.nanoTime();
        long deadline = start + milliseconds * 1_000_000L;
        HttpResponse response = super.execute(request, connection, context);
        ByteArrayEntity entity = new ByteArrayEntity(
                response.getEntity() == null ? new byte[0] : read(response.getEntity().getContent(), deadline));
        entity.setContentEncoding(response.getFirstHeader("Content-Encoding"));
        response.setEntity(entity);
        elapsed = (System.nanoTime() - start) / 1_000_000;
        connection.shutdown();
        return response;
    }

    /** An endless body is cut short. */
    private byte[] read(InputStream stream, long deadline) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        byte[] buffer = new byte[1 << 16];
        try {
            for (int count; !truncated && (count = stream.read(buffer)) >= 0; ) {
                bytes.write(buffer, 0, count);
                truncated = bytes.size() >= MAX_BODY_BYTES || System.nanoTime() - deadline > 0;
            }
        } catch (SocketTimeoutException slow) {
            truncated = true;
        }
        return bytes.toByteArray();
    }
}
