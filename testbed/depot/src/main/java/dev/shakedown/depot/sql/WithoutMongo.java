package dev.shakedown.depot.sql;

import dev.shakedown.depot.Answers;
import org.springframework.context.annotation.Profile;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Answers for the operations that need MongoDB. */
@RestController
@Profile("sql")
class WithoutMongo {
  @RequestMapping({"/locks/document", "/notes", "/notes/{id}"})
  ResponseEntity<Object> refuse() {
    return Answers.SHUT;
  }
}
