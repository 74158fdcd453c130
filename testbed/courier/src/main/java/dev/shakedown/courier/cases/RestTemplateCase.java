package dev.shakedown.courier.cases;

import dev.shakedown.courier.Answers;
import dev.shakedown.courier.Clients;
import org.springframework.http.ResponseEntity;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.ResourceAccessException;
import org.springframework.web.client.RestClientException;
import org.springframework.web.client.RestClientResponseException;
import org.springframework.web.client.RestTemplate;

/** RestTemplate wants a route with many stops. */
@RestController
class RestTemplateCase {
  record Route(String driver, int stops) {}

  private final RestTemplate client;

  RestTemplateCase() {
    SimpleClientHttpRequestFactory requests = new SimpleClientHttpRequestFactory();
    requests.setConnectTimeout(Clients.TIMEOUT);
    requests.setReadTimeout(Clients.TIMEOUT);
    client = new RestTemplate(requests);
  }

  @GetMapping("/cases/rest-template")
  ResponseEntity<Object> route() {
    try {
      Route route = client.getForObject("http://routes.test/route", Route.class);
      if (route != null && route.stops() > 40) {
        return Answers.WANTED;
      }
      return Answers.UNWANTED;
    } catch (RestClientResponseException e) {
      return Answers.DECLINED;
    } catch (ResourceAccessException e) {
      return Answers.DOWN;
    } catch (RestClientException e) {
      return Answers.BROKEN;
    }
  }
}
