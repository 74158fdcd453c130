package dev.shakedown.courier;

import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;

/** The answers of cases are constant, so that nothing can be learnt from outside. */
public final class Answers {
  public static final ResponseEntity<Object> WANTED = outcome(HttpStatus.OK, "wanted");

  /** The upstream succeeded, but said something else. */
  public static final ResponseEntity<Object> UNWANTED =
      outcome(HttpStatus.UNPROCESSABLE_ENTITY, "unwanted");

  /** The upstream declined, or is unknown. */
  public static final ResponseEntity<Object> DECLINED =
      outcome(HttpStatus.FAILED_DEPENDENCY, "declined");

  /** The upstream failed, or its answer cannot be read. */
  public static final ResponseEntity<Object> BROKEN = outcome(HttpStatus.BAD_GATEWAY, "broken");

  /** No answer came. */
  public static final ResponseEntity<Object> DOWN = outcome(HttpStatus.SERVICE_UNAVAILABLE, "down");

  static final ResponseEntity<Object> MALFORMED = outcome(HttpStatus.BAD_REQUEST, "malformed");

  private Answers() {}

  private static ResponseEntity<Object> outcome(HttpStatus status, String outcome) {
    return json(status, Map.of("outcome", outcome));
  }

  /** A fixed media type keeps the request's Accept header from turning the answer into a 406. */
  static ResponseEntity<Object> json(HttpStatus status, Object body) {
    return ResponseEntity.status(status).contentType(MediaType.APPLICATION_JSON).body(body);
  }
}
