package dev.shakedown.vault;

import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;

/** The answers are constant, so that nothing can be learnt from outside. */
public final class Answers {
  public static final ResponseEntity<String> OPEN = json(HttpStatus.OK, "{\"open\":true}");
  public static final ResponseEntity<String> SHUT =
      json(HttpStatus.UNPROCESSABLE_ENTITY, "{\"open\":false}");

  private Answers() {}

  /** A fixed media type keeps the request's Accept header from turning the answer into a 406. */
  static ResponseEntity<String> json(HttpStatus status, String body) {
    return ResponseEntity.status(status).contentType(MediaType.APPLICATION_JSON).body(body);
  }
}
