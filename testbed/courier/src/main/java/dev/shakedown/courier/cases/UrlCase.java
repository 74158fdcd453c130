package dev.shakedown.courier.cases;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.shakedown.courier.Answers;
import dev.shakedown.courier.Clients;
import dev.shakedown.courier.UrlClient;
import java.io.IOException;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** HttpURLConnection wants a greeting over HTTP and over HTTPS, and a point. */
@RestController
class UrlCase {
  record Point(int x, int y) {}

  private final UrlClient client;

  UrlCase(UrlClient client) {
    this.client = client;
  }

  @GetMapping("/cases/url/http")
  ResponseEntity<Object> http() {
    return greeting("http://url.test:8123/greeting");
  }

  @GetMapping("/cases/url/https")
  ResponseEntity<Object> https() {
    return greeting("https://secure-url.test/greeting");
  }

  @GetMapping("/cases/url/object")
  ResponseEntity<Object> object() {
    try {
      UrlClient.Reply reply = client.get("http://url.test:8123/point");
      if (reply.status() != 200) {
        return Answers.DECLINED;
      }
      Point point = Clients.JACKSON.readValue(reply.body(), Point.class);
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
      UrlClient.Reply reply = client.get(url);
      if (reply.status() != 200) {
        return Answers.DECLINED;
      }
      if ("\"HELLO THERE!!!\"".equals(reply.body())) {
        return Answers.WANTED;
      }
      return Answers.UNWANTED;
    } catch (IOException e) {
      return Answers.DOWN;
    }
  }
}
