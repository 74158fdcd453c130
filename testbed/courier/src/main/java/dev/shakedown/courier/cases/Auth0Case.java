package dev.shakedown.courier.cases;

import com.auth0.client.auth.AuthAPI;
import com.auth0.exception.APIException;
import com.auth0.exception.Auth0Exception;
import com.auth0.json.auth.TokenHolder;
import com.auth0.net.client.DefaultHttpClient;
import dev.shakedown.courier.Answers;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The Auth0 SDK asks for a token, over HTTPS on an unusual port. */
@RestController
class Auth0Case {

  private final AuthAPI auth0 =
      AuthAPI.newBuilder("https://auth.test:6789", "courier", "practice")
          .withHttpClient(
              DefaultHttpClient.newBuilder()
                  .withConnectTimeout(1)
                  .withReadTimeout(1)
                  .withMaxRetries(0)
                  .build())
          .build();

  @GetMapping("/cases/auth0")
  ResponseEntity<Object> token() {
    try {
      TokenHolder token = auth0.requestToken("parcels").execute().getBody();
      if (token != null && token.getAccessToken() != null) {
        return Answers.WANTED;
      }
      return Answers.UNWANTED;
    } catch (APIException e) {
      return Answers.DECLINED;
    } catch (Auth0Exception e) {
      return Answers.DOWN;
    }
  }
}
