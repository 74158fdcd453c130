package dev.shakedown.courier.cases;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.shakedown.courier.Answers;
import dev.shakedown.courier.Clients;
import dev.shakedown.courier.UrlClient;
import java.io.IOException;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Calls a service on the same host. */
@RestController
class LocalCase {
  record Label(boolean printed) {}

  private final UrlClient client;
  private final String url;

  LocalCase(UrlClient client, @Value("${courier.local-port}") int port) {
    this.client = client;
    this.url = "http://localhost:" + port + "/label";
  }

  @GetMapping("/cases/local")
  ResponseEntity<Object> label() {
    try {
      UrlClient.Reply reply = client.get(url);
      if (reply.status() != 200) {
        return Answers.DECLINED;
      }
      Label label = Clients.JACKSON.readValue(reply.body(), Label.class);
      if (label != null && label.printed()) {
        return Answers.WANTED;
      }
      return Answers.UNWANTED;
    } catch (JsonProcessingException e) {
      return Answers.BROKEN;
    } catch (IOException e) {
      return Answers.DOWN;
    }
  }
}
