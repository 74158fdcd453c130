package dev.shakedown.courier.cases;

import dev.shakedown.courier.Answers;
import dev.shakedown.courier.UrlClient;
import java.io.IOException;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Wants one value in a header of the answer. */
@RestController
class HeaderCase {
  private final UrlClient client;

  HeaderCase(UrlClient client) {
    this.client = client;
  }

  @GetMapping("/cases/header")
  ResponseEntity<Object> tier() {
    try {
      UrlClient.Reply reply = client.get("http://accounts.test/account");
      if (reply.status() != 200) {
        return Answers.DECLINED;
      }
      if ("express".equals(reply.headers().apply("X-Service-Tier"))) {
        return Answers.WANTED;
      }
      return Answers.UNWANTED;
    } catch (IOException e) {
      return Answers.DOWN;
    }
  }
}
