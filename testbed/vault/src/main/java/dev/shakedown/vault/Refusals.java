package dev.shakedown.vault;

import com.google.gson.JsonParseException;
import java.io.IOException;
import java.net.URISyntaxException;
import java.time.DateTimeException;
import org.springframework.beans.TypeMismatchException;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.HttpMediaTypeException;
import org.springframework.web.bind.MethodArgumentNotValidException;
import org.springframework.web.bind.ServletRequestBindingException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** Input that cannot be read gets the same answer as a wrong key. */
@RestControllerAdvice
class Refusals {
  @ExceptionHandler({
    DateTimeException.class,
    HttpMediaTypeException.class,
    HttpMessageNotReadableException.class,
    IllegalArgumentException.class,
    IOException.class,
    JsonParseException.class,
    MethodArgumentNotValidException.class,
    ServletRequestBindingException.class,
    TypeMismatchException.class,
    URISyntaxException.class
  })
  ResponseEntity<String> refuse() {
    return Answers.SHUT;
  }
}
