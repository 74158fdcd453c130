package apitests;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoDatabase;
import java.util.concurrent.TimeUnit;
import org.bson.BsonDocument;
import org.bson.BsonObjectId;

/** Inserts documents into MongoDB, and deletes them again. */
final class MongoDb extends Database {
    private MongoClient client;
    private MongoDatabase database;

    MongoDb(String prefix, String needs) {
        super(prefix, needs);
        attempt("connect to " + variable, () -> {
            ConnectionString address = new ConnectionString(url);
            if (address.getDatabase() == null) {
                throw new IllegalArgumentException("it names no database");
            }
            var settings = MongoClientSettings.builder().applyConnectionString(address);
            client = MongoClients.create(settings.timeout(TIME_LIMIT_SECONDS, TimeUnit.SECONDS).build());
            database = client.getDatabase(address.getDatabase());
        });
    }

    /** The document is in Extended JSON, in which an ObjectId is an object with {@code $oid}. */
    void insert(String collection, Object document) {
        var documents = database.getCollection(collection, BsonDocument.class);
        BsonDocument stored = new BsonDocument("_id", new BsonObjectId());
        add(collection, () -> {
            stored.putAll(BsonDocument.parse(Support.inJson(document)));
            documents.insertOne(stored);
        }, () -> documents.deleteOne(new BsonDocument("_id", new BsonDocument("$eq", stored.get("_id")))));
    }

    @Override
    void disconnect() {
        client.close();
    }
}
