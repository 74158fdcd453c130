package dev.shakedown.courier.cases;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import dev.shakedown.courier.Answers;
import dev.shakedown.courier.Clients;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The JDK's HttpClient wants an open locker, which Gson reads. */
@RestController
class JdkClientCase {
  record Locker(String state, int free) {}

  private final HttpClient client = Clients.jdk();
  private final Gson gson = new Gson();

  @GetMapping("/cases/jdk-client")
  ResponseEntity<Object> locker() throws InterruptedException {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("https://lockers.test/locker"))
            .timeout(Clients.TIMEOUT)
            .build();
    try {
      HttpResponse<String> response = client.send(request, HttpResponse.BodyHandlers.ofString());
      if (response.statusCode() != 200) {
        return Answers.DECLINED;
      }
      Locker locker = gson.fromJson(response.body(), Locker.class);
      if (locker != null && "open".equals(locker.state())) {
        return Answers.WANTED;
      }
      return Answers.UNWANTED;
    } catch (JsonParseException e) {
      return Answers.BROKEN;
    } catch (IOException e) {
      return Answers.DOWN;
    }
  }
}
