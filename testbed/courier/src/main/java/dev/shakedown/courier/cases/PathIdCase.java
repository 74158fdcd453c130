package dev.shakedown.courier.cases;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.shakedown.courier.Answers;
import dev.shakedown.courier.Clients;
import dev.shakedown.courier.UrlClient;
import java.io.IOException;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Puts an id from the request's path into that of the upstream. */
@RestController
class PathIdCase {
  record Parcel(String state) {}

  private final UrlClient client;

  PathIdCase(UrlClient client) {
    this.client = client;
  }

  @GetMapping("/cases/parcels/{id}")
  ResponseEntity<Object> parcel(@PathVariable long id) {
    try {
      UrlClient.Reply reply = client.get("http://tracking.test/parcels/" + id + "/state");
      if (reply.status() != 200) {
        return Answers.DECLINED;
      }
      Parcel parcel = Clients.JACKSON.readValue(reply.body(), Parcel.class);
      if (parcel != null && "delivered".equals(parcel.state())) {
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
