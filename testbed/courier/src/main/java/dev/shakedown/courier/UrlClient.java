package dev.shakedown.courier;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.function.UnaryOperator;

/** Calls an upstream with HttpURLConnection. */
public final class UrlClient {
  /** An answer. The headers are looked up by name, in any case. */
  public record Reply(int status, UnaryOperator<String> headers, String body) {}

  public Reply get(String url) throws IOException {
    HttpURLConnection connection = (HttpURLConnection) URI.create(url).toURL().openConnection();
    connection.setConnectTimeout(Clients.TIMEOUT_MILLIS);
    connection.setReadTimeout(Clients.TIMEOUT_MILLIS);
    connection.setInstanceFollowRedirects(false);
    int status = connection.getResponseCode();
    if (status < 0) {
      connection.disconnect();
      throw new IOException("the answer is not HTTP");
    }
    // Only a body that is read to its end lets the connection be used again.
    try (InputStream stream =
        status < 400 ? connection.getInputStream() : connection.getErrorStream()) {
      String body = stream == null ? "" : new String(stream.readAllBytes(), StandardCharsets.UTF_8);
      return new Reply(status, connection::getHeaderField, body);
    }
  }
}
