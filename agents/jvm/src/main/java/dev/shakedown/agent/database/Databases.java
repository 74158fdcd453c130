package dev.shakedown.agent.database;

import dev.shakedown.agent.app.LoadedClasses;
import dev.shakedown.agent.database.jdbc.JdbcWatcher;
import dev.shakedown.agent.database.mongo.MongoWatcher;
import dev.shakedown.agent.json.JsonReader;
import dev.shakedown.agent.json.Members;
import dev.shakedown.agent.runtime.Drivers;
import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Markers;
import dev.shakedown.agent.runtime.Schemas;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/** The database side of a tester's run. */
public final class Databases {
  private final Registry registry = new Registry();
  private final Journal journal = new Journal();
  private final LoadedClasses classes;
  private int told;

  public Databases(LoadedClasses classes) {
    this.classes = classes;
  }

  /** Starts to listen to the instrumented drivers. */
  public void watch() {
    MongoWatcher.install(registry, journal);
    try {
      JdbcWatcher.install(registry, journal);
    } catch (NoClassDefFoundError expected) {
      // A runtime without java.sql has no JDBC drivers either.
    }
  }

  /** Starts a run, and adds to the answer to its hello. */
  public void hello(Map<String, Object> answer) {
    close();
    told = 0;
    journal.begin();
    tellNew(answer);
  }

  /** Adds to the answer to a take. */
  public void take(Map<String, Object> answer) {
    journal.drain(answer);
    // Second, so that no statement names a database that has not been told.
    tellNew(answer);
  }

  /**
   * Closes the agent's connections, so that what one tester set on them does not reach the next.
   */
  public void close() {
    for (Database database : registry.since(0)) {
      unseen(
          database,
          () -> {
            database.close();
            return null;
          });
    }
  }

  private void tellNew(Map<String, Object> answer) {
    if (Heuristic.DATABASE.isOn()) {
      List<Object> described = new ArrayList<>();
      for (Database database : registry.since(told)) {
        Map<String, Object> json = Schemas.of("id", told++);
        json.putAll(unseen(database, database::describe));
        described.add(json);
      }
      Members.put(answer, "databases", described);
    }
  }

  public Map<String, Object> schema(Map<String, Object> request) {
    Database database = named(request);
    return unseen(database, () -> database.schema(classes.all()));
  }

  public Map<String, Object> run(Map<String, Object> request) {
    Database database = named(request);
    List<?> statements = JsonReader.list(request, "statements");
    return unseen(
        database,
        () -> {
          database.open();
          List<Object> results = new ArrayList<>();
          for (Object statement : statements) {
            results.add(
                statement instanceof Map
                    ? answer(() -> database.run((Map<?, ?>) statement))
                    : Schemas.of("error", "a statement must be an object"));
          }
          return Schemas.of("results", results);
        });
  }

  private Database named(Map<String, Object> request) {
    if (!Heuristic.DATABASE.isOn()) {
      throw new IllegalArgumentException("this run is without `database`");
    }
    return registry.get(request.get("db"));
  }

  /** Does the agent's own work, of which neither statements nor hints are reported. */
  private static Map<String, Object> unseen(Database database, Callable<Map<String, Object>> work) {
    Thread thread = Thread.currentThread();
    ClassLoader loader = thread.getContextClassLoader();
    boolean muted = Drivers.mute(true);
    Runnable resume = Markers.pause();
    try {
      thread.setContextClassLoader(database.loader());
      return answer(work);
    } finally {
      thread.setContextClassLoader(loader);
      resume.run();
      Drivers.mute(muted);
    }
  }

  private static Map<String, Object> answer(Callable<Map<String, Object>> work) {
    try {
      return work.call();
    } catch (Exception | LinkageError | StackOverflowError e) {
      Throwable cause = e instanceof InvocationTargetException ? e.getCause() : e;
      String why = cause.getMessage() == null ? cause.toString() : cause.getMessage();
      return Schemas.of("error", Values.cut(why));
    }
  }
}
