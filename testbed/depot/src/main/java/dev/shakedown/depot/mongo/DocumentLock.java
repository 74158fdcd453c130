package dev.shakedown.depot.mongo;

import dev.shakedown.depot.Answers;
import org.springframework.context.annotation.Profile;
import org.springframework.data.mongodb.core.MongoTemplate;
import org.springframework.data.mongodb.core.query.Criteria;
import org.springframework.data.mongodb.core.query.Query;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Opens when a filter finds a document. No operation writes to its collection. */
@RestController
@Profile("mongo")
class DocumentLock {
  private final MongoTemplate mongo;

  DocumentLock(MongoTemplate mongo) {
    this.mongo = mongo;
  }

  @GetMapping("/locks/document")
  ResponseEntity<Object> document() {
    Criteria stranded =
        Criteria.where("destination")
            .is("Ushuaia")
            .and("grams")
            .gt(48200)
            .and("stage")
            .in(Parcel.Stage.HELD, Parcel.Stage.RETURNED);
    if (!mongo.find(Query.query(stranded), Parcel.class).isEmpty()) {
      return Answers.OPEN;
    }
    return Answers.SHUT;
  }
}
