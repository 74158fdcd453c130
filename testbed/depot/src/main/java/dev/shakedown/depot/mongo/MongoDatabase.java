package dev.shakedown.depot.mongo;

import com.mongodb.ConnectionString;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.bson.Document;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Profile;
import org.springframework.data.domain.Sort;
import org.springframework.data.mongodb.core.MongoTemplate;
import org.springframework.data.mongodb.core.index.Index;

/** The connection to MongoDB, and its first documents. */
@Configuration(proxyBeanMethods = false)
@Profile("mongo")
class MongoDatabase {
  @Bean
  MongoClient client(@Value("${depot.database}") String url) {
    return MongoClients.create(url);
  }

  @Bean
  @Lazy(false)
  MongoTemplate mongo(
      MongoClient client,
      @Value("${depot.database}") String url,
      @Value("${depot.ballast}") int ballast) {
    String name = Objects.requireNonNullElse(new ConnectionString(url).getDatabase(), "depot");
    MongoTemplate mongo = new MongoTemplate(client, name);
    // Seeds come only with new collections, so that a restart does not undo what requests did.
    if (!mongo.collectionExists(Note.class)) {
      seed(mongo);
    }
    if (ballast > 0) {
      fillBallast(mongo, ballast);
    }
    return mongo;
  }

  private static void seed(MongoTemplate mongo) {
    mongo.indexOps(Note.class).createIndex(new Index("title", Sort.Direction.ASC).unique());
    mongo.insert(new Note("65b9a0000000000000000001", "Oil the hinges", 2));
    mongo.insert(new Note("65b9a0000000000000000002", "Count the pallets", 4));
    mongo.insert(new Parcel("65b9a0000000000000000003", "Leeds", 900, Parcel.Stage.DELIVERED));
  }

  private static void fillBallast(MongoTemplate mongo, int documents) {
    var ballast = mongo.getCollection("ballast");
    List<Document> missing =
        IntStream.rangeClosed((int) ballast.countDocuments() + 1, documents)
            .mapToObj(id -> new Document("_id", id).append("filling", "sandbag " + id))
            .toList();
    if (!missing.isEmpty()) {
      ballast.insertMany(missing);
    }
  }
}
