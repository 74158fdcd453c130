package dev.shakedown.courier.cases;

import dev.shakedown.courier.Answers;
import dev.shakedown.courier.Clients;
import io.netty.channel.ChannelOption;
import org.springframework.core.codec.DecodingException;
import org.springframework.http.ResponseEntity;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientRequestException;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.netty.http.client.HttpClient;

/** WebClient, on Reactor Netty and its own resolver, wants a clear sky. */
@RestController
class WebClientCase {
  record Weather(String sky, int wind) {}

  private final WebClient client;

  WebClientCase() {
    HttpClient netty =
        HttpClient.create()
            .proxyWithSystemProperties()
            .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, Clients.TIMEOUT_MILLIS)
            .responseTimeout(Clients.TIMEOUT)
            .disableRetry(true);
    client = WebClient.builder().clientConnector(new ReactorClientHttpConnector(netty)).build();
  }

  @GetMapping("/cases/web-client")
  ResponseEntity<Object> weather() {
    try {
      Weather weather =
          client
              .get()
              .uri("https://weather.test/today")
              .retrieve()
              .bodyToMono(Weather.class)
              .block();
      if (weather != null && "clear".equals(weather.sky())) {
        return Answers.WANTED;
      }
      return Answers.UNWANTED;
    } catch (WebClientResponseException e) {
      return Answers.DECLINED;
    } catch (WebClientRequestException e) {
      return Answers.DOWN;
    } catch (DecodingException e) {
      return Answers.BROKEN;
    }
  }
}
