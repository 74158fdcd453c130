package dev.shakedown.courier.cases;

import dev.shakedown.courier.Answers;
import dev.shakedown.courier.Clients;
import org.springframework.http.ResponseEntity;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.ResourceAccessException;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;
import org.springframework.web.client.RestClientResponseException;

/** RestClient wants an address in one country. */
@RestController
class RestClientCase {
  record Address(String street, String country) {}

  private final RestClient client;

  RestClientCase() {
    JdkClientHttpRequestFactory requests = new JdkClientHttpRequestFactory(Clients.jdk());
    requests.setReadTimeout(Clients.TIMEOUT);
    client = RestClient.builder().requestFactory(requests).build();
  }

  @GetMapping("/cases/rest-client")
  ResponseEntity<Object> address() {
    try {
      Address address =
          client.get().uri("http://addresses.test/address").retrieve().body(Address.class);
      if (address != null && "Norway".equals(address.country())) {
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
