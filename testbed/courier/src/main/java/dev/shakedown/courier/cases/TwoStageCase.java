package dev.shakedown.courier.cases;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.shakedown.courier.Answers;
import dev.shakedown.courier.Clients;
import dev.shakedown.courier.UrlClient;
import java.io.IOException;
import java.util.List;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Parses a list of unknown things first, and makes a DTO of its first item later. */
@RestController
class TwoStageCase {
  record Scan(String place, int parcels) {}

  private final UrlClient client;

  TwoStageCase(UrlClient client) {
    this.client = client;
  }

  @GetMapping("/cases/two-stage")
  ResponseEntity<Object> scans() {
    try {
      UrlClient.Reply reply = client.get("http://scans.test/scans");
      if (reply.status() != 200) {
        return Answers.DECLINED;
      }
      List<?> items = Clients.JACKSON.readValue(reply.body(), List.class);
      if (items == null || items.isEmpty()) {
        return Answers.UNWANTED;
      }
      Scan scan = Clients.JACKSON.convertValue(items.get(0), Scan.class);
      if (scan != null && "harbour".equals(scan.place()) && scan.parcels() > 0) {
        return Answers.WANTED;
      }
      return Answers.UNWANTED;
    } catch (JsonProcessingException | IllegalArgumentException e) {
      return Answers.BROKEN;
    } catch (IOException e) {
      return Answers.DOWN;
    }
  }
}
