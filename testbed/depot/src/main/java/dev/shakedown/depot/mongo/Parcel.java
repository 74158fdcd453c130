package dev.shakedown.depot.mongo;

import org.springframework.data.annotation.Id;
import org.springframework.data.mongodb.core.mapping.Document;
import org.springframework.data.mongodb.core.mapping.Field;

/** A parcel on its way. One field is stored under another name. */
@Document("parcels")
record Parcel(@Id String id, String destination, @Field("weight_grams") int grams, Stage stage) {
  enum Stage {
    SORTED,
    HELD,
    RETURNED,
    DELIVERED
  }
}
