package dev.shakedown.courier.cases;

import dev.shakedown.courier.Answers;
import dev.shakedown.courier.Clients;
import dev.shakedown.courier.Digest;
import dev.shakedown.courier.UrlClient;
import java.io.IOException;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Wants what only the real service says. The folder live/ has its answers. */
@RestController
class HarvestCase {

  private static final String MOTTO =
      "e62d60cc7087e15d927d3ea15e6012ac457c611c299da430f46129ddf5d29bc6";
  private static final String MARK =
      "ec951ed8234aa4d6b038bfbb941dc2d95c69a2abf396d17aaa7a373c603306dc";
  private static final String ZONE =
      "3516104a8e16465093ab570ce9cf27e539d3ae720098a24ca39016922980c06b";
  private static final String OFFER =
      "f227003357838881ed4b9e86e133a501580f48509af36c1c2102fcdd46621b7e";

  record Seal(String issuer, String mark) {}

  record Zone(String name, int days) {}

  record Offer(String code, int cents) {}

  record Tariff(String currency, Offer best) {}

  private final OkHttpClient okHttp = Clients.okHttp();
  private final UrlClient client;
  private final String live;

  HarvestCase(UrlClient client, @Value("${courier.live}") String live) {
    this.client = client;
    this.live = live;
  }

  @GetMapping("/cases/harvest/motto")
  ResponseEntity<Object> motto() {
    try {
      String motto =
          Clients.JACKSON.readValue(client.get(live + "/motto.json").body(), String.class);
      if (Digest.matches(motto, MOTTO)) {
        return Answers.WANTED;
      }
      return Answers.UNWANTED;
    } catch (IOException e) {
      return Answers.BROKEN;
    }
  }

  @GetMapping("/cases/harvest/seal")
  ResponseEntity<Object> seal() {
    try {
      Seal seal = Clients.JACKSON.readValue(client.get(live + "/seal.json").body(), Seal.class);
      if (seal != null && Digest.matches(seal.mark(), MARK)) {
        return Answers.WANTED;
      }
      return Answers.UNWANTED;
    } catch (IOException e) {
      return Answers.BROKEN;
    }
  }

  @GetMapping("/cases/harvest/zones")
  ResponseEntity<Object> zones() {
    try {
      Zone[] zones = Clients.JACKSON.readValue(fetch("/zones.json"), Zone[].class);
      if (zones != null
          && zones.length > 1
          && zones[1] != null
          && Digest.matches(zones[1].name(), ZONE)) {
        return Answers.WANTED;
      }
      return Answers.UNWANTED;
    } catch (IOException e) {
      return Answers.BROKEN;
    }
  }

  @GetMapping("/cases/harvest/tariff")
  ResponseEntity<Object> tariff() {
    try {
      Tariff tariff = Clients.JACKSON.readValue(fetch("/tariff.json"), Tariff.class);
      if (tariff != null && tariff.best() != null && Digest.matches(tariff.best().code(), OFFER)) {
        return Answers.WANTED;
      }
      return Answers.UNWANTED;
    } catch (IOException e) {
      return Answers.BROKEN;
    }
  }

  private String fetch(String path) throws IOException {
    return okHttp.newCall(new Request.Builder().url(live + path).build()).execute().body().string();
  }
}
