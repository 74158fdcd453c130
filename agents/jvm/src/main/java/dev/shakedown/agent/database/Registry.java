package dev.shakedown.agent.database;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** Numbers the databases, for the life of the process. */
public final class Registry {
  /** An app may make a database for each request. */
  private static final int MAX_DATABASES = 64;

  private final List<Database> all = new ArrayList<>();
  private final Map<Object, Database> byIdentity = new HashMap<>();

  /** The database of an identity, made from its number if it is new; null if there are too many. */
  public synchronized Database enrol(Object identity, IntFunction<Database> maker) {
    Database database = byIdentity.get(identity);
    if (database == null && all.size() < MAX_DATABASES) {
      database = maker.apply(all.size());
      all.add(database);
      byIdentity.put(identity, database);
    }
    return database;
  }

  /** The databases after the first so many. */
  synchronized List<Database> since(int count) {
    return new ArrayList<>(all.subList(count, all.size()));
  }

  synchronized Database get(Object id) {
    if (!(id instanceof Long) || (Long) id < 0 || (Long) id >= all.size()) {
      throw new IllegalArgumentException("there is no database " + id);
    }
    return all.get(((Long) id).intValue());
  }
}
