package dev.shakedown.courier.cases;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.shakedown.courier.Answers;
import dev.shakedown.courier.Clients;
import dev.shakedown.courier.UrlClient;
import java.io.IOException;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Calls a hard-coded address, from a range that is reserved for documentation. */
@RestController
class AddressCase {
  record Gate(boolean open) {}

  private final UrlClient client;

  AddressCase(UrlClient client) {
    this.client = client;
  }

  @GetMapping("/cases/address")
  ResponseEntity<Object> gate() {
    try {
      UrlClient.Reply reply = client.get("http://203.0.113.7:8080/gate");
      if (reply.status() != 200) {
        return Answers.DECLINED;
      }
      Gate gate = Clients.JACKSON.readValue(reply.body(), Gate.class);
      if (gate != null && gate.open()) {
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
