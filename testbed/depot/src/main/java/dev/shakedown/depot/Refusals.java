package dev.shakedown.depot;

import org.springframework.beans.TypeMismatchException;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.HttpMediaTypeException;
import org.springframework.web.bind.ServletRequestBindingException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** Input that cannot be read or stored gets the same answer as a wrong key. */
@RestControllerAdvice
class Refusals {
  @ExceptionHandler({
    // PostgreSQL refuses a text with a NUL even in a query.
    DataIntegrityViolationException.class,
    HttpMediaTypeException.class,
    HttpMessageNotReadableException.class,
    ServletRequestBindingException.class,
    TypeMismatchException.class
  })
  ResponseEntity<Object> refuse() {
    return Answers.SHUT;
  }

  @ExceptionHandler(DuplicateKeyException.class)
  ResponseEntity<Object> taken() {
    return ResponseEntity.status(HttpStatus.CONFLICT).build();
  }
}
