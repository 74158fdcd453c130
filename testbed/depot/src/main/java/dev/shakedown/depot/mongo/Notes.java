package dev.shakedown.depot.mongo;

import dev.shakedown.depot.Answers;
import dev.shakedown.depot.Names;
import org.springframework.context.annotation.Profile;
import org.springframework.data.domain.Sort;
import org.springframework.data.mongodb.core.MongoTemplate;
import org.springframework.data.mongodb.core.query.Criteria;
import org.springframework.data.mongodb.core.query.Query;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Operations that write, so that a reset has something to undo. */
@RestController
@RequestMapping("/notes")
@Profile("mongo")
class Notes {
  private final MongoTemplate mongo;

  record Draft(String title, int stars) {
    boolean valid() {
      return Names.valid(title) && stars >= 0 && stars <= 5;
    }
  }

  Notes(MongoTemplate mongo) {
    this.mongo = mongo;
  }

  @GetMapping
  ResponseEntity<Object> list() {
    return Answers.json(
        HttpStatus.OK, mongo.find(new Query().with(Sort.by("id")).limit(100), Note.class));
  }

  @GetMapping("/{id}")
  ResponseEntity<Object> read(@PathVariable String id) {
    Note note = mongo.findById(id, Note.class);
    return note == null ? Answers.MISSING : Answers.json(HttpStatus.OK, note);
  }

  @PostMapping
  ResponseEntity<Object> add(@RequestBody Draft draft) {
    if (!draft.valid()) {
      return Answers.SHUT;
    }
    return Answers.json(
        HttpStatus.CREATED, mongo.insert(new Note(null, draft.title(), draft.stars())));
  }

  @PutMapping("/{id}")
  ResponseEntity<Object> replace(@PathVariable String id, @RequestBody Draft draft) {
    if (!draft.valid()) {
      return Answers.SHUT;
    }
    mongo.replace(withId(id), new Note(id, draft.title(), draft.stars()));
    return read(id);
  }

  @DeleteMapping("/{id}")
  ResponseEntity<Object> remove(@PathVariable String id) {
    return mongo.remove(withId(id), Note.class).getDeletedCount() == 0
        ? Answers.MISSING
        : Answers.REMOVED;
  }

  private static Query withId(String id) {
    return Query.query(Criteria.where("id").is(id));
  }
}
