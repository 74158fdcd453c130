package dev.shakedown.agent.database.mongo;

import dev.shakedown.agent.app.Names;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Which classes the app's mapper stores in which collections. */
final class Mappings {
  /** A collection's name may be made from a request. */
  private static final int MAX_COLLECTIONS = 1024;

  private final Map<String, Class<?>> latest = new ConcurrentHashMap<>();
  private final Map<Class<?>, String> collections = new ConcurrentHashMap<>();

  void add(Object collection, Object type) {
    if (collection instanceof String
        && type instanceof Class
        && latest.get(collection) != type
        && latest.size() < MAX_COLLECTIONS
        && !Names.startsWithAny(
            ((Class<?>) type).getName(), "java.", "org.bson.", "com.mongodb.")) {
      latest.put((String) collection, (Class<?>) type);
      collections.putIfAbsent((Class<?>) type, (String) collection);
    }
  }

  /** The name of the class that the collection was last looked up for, or null. */
  String entity(String collection) {
    Class<?> type = latest.get(collection);
    return type == null ? null : type.getName();
  }

  Map<Class<?>, String> collections() {
    return collections;
  }
}
