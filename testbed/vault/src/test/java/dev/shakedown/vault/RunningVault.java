package dev.shakedown.vault;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ApplicationContext;

/** The one instance that all tests share, with its clocks set so that none has to wait. */
public final class RunningVault {
  private static final ApplicationContext APP =
      SpringApplication.run(
          Vault.class, "--server.port=0", "--vault.time-lock=50ms", "--vault.closing-time=1d");
  private static final String BASE =
      "http://127.0.0.1:" + APP.getEnvironment().getProperty("local.server.port");
  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private RunningVault() {}

  public static <T> T bean(Class<T> type) {
    return APP.getBean(type);
  }

  public static HttpResponse<String> get(String target) throws IOException, InterruptedException {
    return CLIENT.send(request(target).build(), BodyHandlers.ofString());
  }

  /** Each header is a name, a colon and a value. */
  public static HttpResponse<String> post(String target, String body, String... headers)
      throws IOException, InterruptedException {
    HttpRequest.Builder request = request(target).header("Content-Type", "application/json");
    for (String header : headers) {
      String[] parts = header.split(":", 2);
      request.setHeader(parts[0], parts[1]);
    }
    return CLIENT.send(
        request.POST(BodyPublishers.ofString(body)).build(), BodyHandlers.ofString());
  }

  private static HttpRequest.Builder request(String target) {
    return HttpRequest.newBuilder(URI.create(BASE + target));
  }
}
