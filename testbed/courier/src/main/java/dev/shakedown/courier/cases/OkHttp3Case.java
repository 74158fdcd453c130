package dev.shakedown.courier.cases;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.shakedown.courier.Answers;
import dev.shakedown.courier.Clients;
import java.io.IOException;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.Response;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The okhttp3 client wants a greeting over HTTP and over HTTPS, and a point. */
@RestController
class OkHttp3Case {
  record Point(int x, int y) {}

  private final OkHttpClient client = Clients.okHttp();

  @GetMapping("/cases/okhttp3/http")
  ResponseEntity<Object> http() {
    return greeting("http://okhttp3.test:8123/greeting");
  }

  @GetMapping("/cases/okhttp3/https")
  ResponseEntity<Object> https() {
    return greeting("https://secure-okhttp3.test/greeting");
  }

  @GetMapping("/cases/okhttp3/object")
  ResponseEntity<Object> object() {
    try {
      Response response =
          client
              .newCall(new Request.Builder().url("http://okhttp3.test:8123/point").build())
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
