package dev.shakedown.courier;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.net.ProxySelector;
import java.net.http.HttpClient;
import java.time.Duration;
import okhttp3.OkHttpClient;

/** What the clients of several cases share. */
public final class Clients {
  public static final int TIMEOUT_MILLIS = 1000;
  public static final Duration TIMEOUT = Duration.ofMillis(TIMEOUT_MILLIS);
  public static final ObjectMapper JACKSON =
      new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

  private Clients() {}

  public static HttpClient jdk() {
    return HttpClient.newBuilder()
        .connectTimeout(TIMEOUT)
        .proxy(ProxySelector.getDefault())
        .build();
  }

  public static OkHttpClient okHttp() {
    return new OkHttpClient.Builder()
        .connectTimeout(TIMEOUT)
        .readTimeout(TIMEOUT)
        .writeTimeout(TIMEOUT)
        .retryOnConnectionFailure(false)
        .followRedirects(false)
        .build();
  }
}
