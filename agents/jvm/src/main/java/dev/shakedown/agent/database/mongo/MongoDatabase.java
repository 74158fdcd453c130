package dev.shakedown.agent.database.mongo;

import dev.shakedown.agent.database.Database;
import dev.shakedown.agent.json.Members;
import dev.shakedown.agent.runtime.Drivers;
import dev.shakedown.agent.runtime.Schemas;
import dev.shakedown.agent.runtime.beans.DocumentEntities;
import dev.shakedown.agent.runtime.beans.Reflection;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A database that the app reaches through MongoDB's driver. */
final class MongoDatabase implements Database {
  private static final long VERSION_SECONDS = 3;

  final int id;
  final Object appClient;
  final String name;
  final String address;

  private final Mappings mappings;
  private Library library;
  private Object client;
  private Object database;
  private String version = "";

  MongoDatabase(int id, Object appClient, String name, String address, Mappings mappings) {
    this.id = id;
    this.appClient = appClient;
    this.name = name;
    this.address = address;
    this.mappings = mappings;
  }

  @Override
  public Map<String, Object> describe() {
    try {
      if (version.isEmpty()) {
        version = askVersion();
      }
    } catch (ReflectiveOperationException
        | RuntimeException
        | ExecutionException
        | TimeoutException expected) {
      // The server may be down. Then `schema` and `run` say why.
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return Schemas.of("engine", "mongodb", "version", version, "name", name, "address", address);
  }

  /** On another thread, since the driver waits half a minute for a server that is down. */
  private String askVersion()
      throws ReflectiveOperationException,
          ExecutionException,
          InterruptedException,
          TimeoutException {
    open();
    Object own = database;
    FutureTask<Object> task =
        new FutureTask<>(
            () -> {
              Drivers.mute(true);
              return library.run(own, Schemas.of("buildInfo", 1)).get("version");
            });
    Thread thread = new Thread(task, "shakedown-mongodb");
    thread.setDaemon(true);
    thread.start();
    try {
      return String.valueOf(Library.text(task.get(VERSION_SECONDS, TimeUnit.SECONDS)));
    } finally {
      task.cancel(true);
    }
  }

  @Override
  public ClassLoader loader() {
    return appClient.getClass().getClassLoader();
  }

  /** The driver itself mends broken connections. */
  @Override
  public void open() throws ReflectiveOperationException {
    if (client == null) {
      library = Library.of(appClient);
      client = Clients.copy(appClient, library);
      database = client.getClass().getMethod("getDatabase", String.class).invoke(client, name);
    }
  }

  @Override
  public Map<String, Object> schema(Collection<Class<?>> classes)
      throws ReflectiveOperationException {
    open();
    TreeSet<String> names = new TreeSet<>();
    for (Map<String, Object> collection : list(Schemas.of("listCollections", 1))) {
      String found = (String) collection.get("name");
      if (!"view".equals(collection.get("type")) && !found.startsWith("system.")) {
        names.add(found);
      }
    }
    List<Object> tables = new ArrayList<>();
    for (String collection : names) {
      Map<String, Object> table = Schemas.of("name", collection);
      Members.put(table, "unique", unique(collection));
      tables.add(table);
    }
    Map<String, Object> schema = Schemas.of("tables", tables);
    Members.put(schema, "entities", DocumentEntities.describe(classes, mappings.collections()));
    return schema;
  }

  private List<Object> unique(String collection) throws ReflectiveOperationException {
    List<Object> unique = new ArrayList<>();
    for (Map<String, Object> index : list(Schemas.of("listIndexes", collection))) {
      if (Boolean.TRUE.equals(index.get("unique"))
          && !index.containsKey("partialFilterExpression")) {
        unique.add(((Map<?, ?>) index.get("key")).keySet());
      }
    }
    return unique;
  }

  private List<Map<String, Object>> list(Map<String, Object> command)
      throws ReflectiveOperationException {
    return drain(library.run(database, command).get("cursor"), Integer.MAX_VALUE);
  }

  @Override
  public Map<String, Object> run(Map<?, ?> statement) throws ReflectiveOperationException {
    Object given = statement.get("command");
    if (!(given instanceof Map) || ((Map<?, ?>) given).isEmpty()) {
      throw new IllegalArgumentException("`command` must be an object");
    }
    int limit = Members.limit(statement);
    Map<Object, Object> command = new LinkedHashMap<>((Map<?, ?>) given);
    command.putIfAbsent("maxTimeMS", TimeUnit.SECONDS.toMillis(TIMEOUT_SECONDS));
    Map<?, ?> reply = library.run(database, command);
    Object errors = reply.get("writeErrors");
    Object error =
        Library.hasItems(errors) ? ((List<?>) errors).get(0) : reply.get("writeConcernError");
    if (error != null) {
      throw new IllegalArgumentException(Library.text(Library.member(error, "errmsg")));
    }
    return reply.containsKey("cursor")
        ? Schemas.of("documents", drain(reply.get("cursor"), limit))
        : Schemas.of("reply", library.canonical(reply));
  }

  /** A cursor belongs to a session. With one thread, the driver takes the same one each time. */
  private List<Map<String, Object>> drain(Object first, int limit)
      throws ReflectiveOperationException {
    List<Map<String, Object>> documents = new ArrayList<>();
    Object cursor = first;
    for (String batch = "firstBatch"; ; batch = "nextBatch") {
      for (Object document : (List<?>) Library.member(cursor, batch)) {
        if (documents.size() < limit) {
          documents.add(library.canonical(document));
        }
      }
      long number = Library.number(Library.member(cursor, "id"));
      if (number == 0) {
        return documents;
      }
      Object id = Schemas.of("$numberLong", Long.toString(number));
      String collection = Library.text(Library.member(cursor, "ns")).substring(name.length() + 1);
      int wanted = limit - documents.size();
      if (wanted == 0
          || !batch.equals("firstBatch") && !Library.hasItems(Library.member(cursor, batch))) {
        library.run(
            database,
            Schemas.of("killCursors", collection, "cursors", Collections.singletonList(id)));
        return documents;
      }
      cursor =
          library
              .run(
                  database,
                  Schemas.of("getMore", id, "collection", collection, "batchSize", wanted))
              .get("cursor");
    }
  }

  @Override
  public void close() {
    Reflection.call(client, "close");
    client = null;
  }
}
