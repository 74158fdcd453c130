package dev.shakedown.courier.cases;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.squareup.okhttp.OkHttpClient;
import com.squareup.okhttp.Request;
import com.squareup.okhttp.Response;
import dev.shakedown.courier.Answers;
import dev.shakedown.courier.Clients;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** OkHttp 2 wants a greeting over HTTP and over HTTPS, and a point. */
@RestController
class OkHttp2Case {
  record Point(int x, int y) {}

  private final OkHttpClient client = new OkHttpClient();

  OkHttp2Case() {
    client.setConnectTimeout(Clients.TIMEOUT_MILLIS, TimeUnit.MILLISECONDS);
    client.setReadTimeout(Clients.TIMEOUT_MILLIS, TimeUnit.MILLISECONDS);
    client.setWriteTimeout(Clients.TIMEOUT_MILLIS, TimeUnit.MILLISECONDS);
    client.setRetryOnConnectionFailure(false);
    client.setFollowRedirects(false);
  }

  @GetMapping("/cases/okhttp2/http")
  ResponseEntity<Object> http() {
    return greeting("http://okhttp2.test:8123/greeting");
  }

  @GetMapping("/cases/okhttp2/https")
  ResponseEntity<Object> https() {
    return greeting("https://secure-okhttp2.test/greeting");
  }

  @GetMapping("/cases/okhttp2/object")
  ResponseEntity<Object> object() {
    try {
      Response response =
          client
              .newCall(new Request.Builder().url("http://okhttp2.test:8123/point").build())
              .execute();
      String body = response.body().string();
      if (!response.isSuccessful()) {
        return failure(response.code());
      }
      Point point = Clients.JACKSON.readValue(body, Point.class);
      if (point != null && point.x() > 0) {
        return Answers.WANTED;
      }
      return Answers.UNWANTED;
    } catch (JsonProcessingException e) {
      return Answers.BROKEN;
    } catch (IOException e) {
      return Answers.DOWN;
    }
  }

  private ResponseEntity<Object> greeting(String url) {
    try {
      Response response = client.newCall(new Request.Builder().url(url).build()).execute();
      String body = response.body().string();
      if (!response.isSuccessful()) {
        return failure(response.code());
      }
      if ("\"HELLO THERE!!!\"".equals(body)) {
        return Answers.WANTED;
      }
      return Answers.UNWANTED;
    } catch (IOException e) {
      return Answers.DOWN;
    }
  }

  private static ResponseEntity<Object> failure(int status) {
    if (status >= 300 && status < 500) {
      return Answers.DECLINED;
    }
    return Answers.BROKEN;
  }
}
