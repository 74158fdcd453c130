package dev.shakedown.courier;

import com.fasterxml.jackson.core.JsonProcessingException;
import java.io.IOException;
import java.util.Map;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Lazy;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Has the planted flaw: it divides by a number that an upstream gave. */
@RestController
// A wrong setting should stop the start, not fail each request.
@Lazy(false)
class Loads {
  private static final int PARCELS = 1200;

  record Fleet(String depot, Integer vans) {}

  private final UrlClient client;
  private final boolean flawed;

  Loads(UrlClient client, @Value("${courier.flaws}") String flaws) {
    this.client = client;
    this.flawed =
        switch (flaws) {
          case "all" -> true;
          case "none" -> false;
          default -> throw new IllegalArgumentException("courier.flaws is all or none");
        };
  }

  @GetMapping("/load")
  ResponseEntity<Object> load() {
    try {
      UrlClient.Reply reply = client.get("http://fleet.test/fleet");
      if (reply.status() != 200) {
        return Answers.DECLINED;
      }
      Fleet fleet = Clients.JACKSON.readValue(reply.body(), Fleet.class);
      if (fleet == null || fleet.vans() == null || fleet.vans() < 0) {
        return Answers.BROKEN;
      }
      if (!flawed && fleet.vans() == 0) {
        return Answers.BROKEN;
      }
      return Answers.json(HttpStatus.OK, Map.of("parcelsPerVan", PARCELS / fleet.vans()));
    } catch (JsonProcessingException e) {
      return Answers.BROKEN;
    } catch (IOException e) {
      return Answers.DOWN;
    }
  }
}
