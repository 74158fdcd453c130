package dev.shakedown.depot.mongo;

import org.springframework.data.annotation.Id;
import org.springframework.data.mongodb.core.mapping.Document;

/** A note on the depot's wall. */
@Document("notes")
record Note(@Id String id, String title, Integer stars) {}
