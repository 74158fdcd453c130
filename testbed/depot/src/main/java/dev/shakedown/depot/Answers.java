package dev.shakedown.depot;

import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;

/** The answers of locks are constant, so that nothing can be learnt from outside. */
public final class Answers {
  public static final ResponseEntity<Object> OPEN = json(HttpStatus.OK, Map.of("open", true));
  public static final ResponseEntity<Object> SHUT =
      json(HttpStatus.UNPROCESSABLE_ENTITY, Map.of("open", false));
  public static final ResponseEntity<Object> MISSING = ResponseEntity.notFound().build();
  public static final ResponseEntity<Object> REMOVED = ResponseEntity.noContent().build();

  private Answers() {}

  /** A fixed media type keeps the request's Accept header from turning the answer into a 406. */
  public static ResponseEntity<Object> json(HttpStatus status, Object body) {
    return ResponseEntity.status(status).contentType(MediaType.APPLICATION_JSON).body(body);
  }
}
