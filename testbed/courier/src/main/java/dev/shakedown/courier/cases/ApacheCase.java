package dev.shakedown.courier.cases;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.shakedown.courier.Answers;
import dev.shakedown.courier.Clients;
import java.io.IOException;
import java.util.Objects;
import org.apache.hc.client5.http.HttpResponseException;
import org.apache.hc.client5.http.classic.methods.HttpGet;
import org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.hc.client5.http.config.TlsConfig;
import org.apache.hc.client5.http.impl.classic.BasicHttpClientResponseHandler;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.core5.util.Timeout;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Apache HttpClient 5 wants a parcel that customs have cleared. */
@RestController
class ApacheCase {
  record Clearance(boolean cleared, String office) {}

  private final CloseableHttpClient client;

  ApacheCase() {
    Timeout timeout = Timeout.of(Clients.TIMEOUT);
    ConnectionConfig limits =
        ConnectionConfig.custom().setConnectTimeout(timeout).setSocketTimeout(timeout).build();
    client =
        HttpClients.custom()
            .useSystemProperties()
            .setConnectionManager(
                PoolingHttpClientConnectionManagerBuilder.create()
                    .useSystemProperties()
                    .setDefaultConnectionConfig(limits)
                    .setDefaultTlsConfig(TlsConfig.custom().setHandshakeTimeout(timeout).build())
                    .build())
            .disableAutomaticRetries()
            .disableRedirectHandling()
            .build();
  }

  @GetMapping("/cases/apache")
  ResponseEntity<Object> clearance() {
    try {
      String body =
          client.execute(
              new HttpGet("https://customs.test/clearance"), new BasicHttpClientResponseHandler());
      Clearance clearance = Clients.JACKSON.readValue(Objects.toString(body, ""), Clearance.class);
      if (clearance != null && clearance.cleared()) {
        return Answers.WANTED;
      }
      return Answers.UNWANTED;
    } catch (HttpResponseException e) {
      return Answers.DECLINED;
    } catch (JsonProcessingException e) {
      return Answers.BROKEN;
    } catch (IOException e) {
      return Answers.DOWN;
    }
  }
}
