package dev.shakedown.courier;

import org.springframework.beans.TypeMismatchException;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** Keeps every case from answering 500. The planted flaw is outside their package. */
@RestControllerAdvice("dev.shakedown.courier.cases")
class Refusals {
  @ExceptionHandler(TypeMismatchException.class)
  ResponseEntity<Object> malformed() {
    return Answers.MALFORMED;
  }

  /** Client libraries meet some odd answers with unchecked exceptions that they do not document. */
  @ExceptionHandler(RuntimeException.class)
  ResponseEntity<Object> broken() {
    return Answers.BROKEN;
  }
}
