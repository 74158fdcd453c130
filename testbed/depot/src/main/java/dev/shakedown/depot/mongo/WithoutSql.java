package dev.shakedown.depot.mongo;

import dev.shakedown.depot.Answers;
import org.springframework.context.annotation.Profile;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Answers for the operations that need an SQL database. */
@RestController
@Profile("mongo")
class WithoutSql {
  @RequestMapping({
    "/locks/row",
    "/locks/join",
    "/locks/check",
    "/locks/entity",
    "/locks/subquery",
    "/locks/seeded",
    "/search",
    "/shelves",
    "/crates",
    "/crates/{id}"
  })
  ResponseEntity<Object> refuse() {
    return Answers.SHUT;
  }
}
