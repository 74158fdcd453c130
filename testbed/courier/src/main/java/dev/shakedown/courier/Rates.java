package dev.shakedown.courier;

import com.fasterxml.jackson.core.JsonProcessingException;
import java.io.IOException;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** One call and nothing else, to measure what a mock costs. */
@RestController
class Rates {
  record Rate(double rate) {}

  private final UrlClient client;
  private final String url;

  Rates(UrlClient client, @Value("${courier.rates}") String base) {
    this.client = client;
    this.url = base + "/rate";
  }

  @GetMapping("/rate")
  ResponseEntity<Object> rate() {
    try {
      UrlClient.Reply reply = client.get(url);
      if (reply.status() != 200) {
        return Answers.DECLINED;
      }
      Rate rate = Clients.JACKSON.readValue(reply.body(), Rate.class);
      if (rate == null || !Double.isFinite(rate.rate())) {
        return Answers.BROKEN;
      }
      return Answers.json(HttpStatus.OK, rate);
    } catch (JsonProcessingException e) {
      return Answers.BROKEN;
    } catch (IOException e) {
      return Answers.DOWN;
    }
  }
}
