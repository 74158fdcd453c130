package dev.shakedown.agent.database;

import java.util.Collection;
import java.util.Map;

/** A database that the app has connected to, and the agent's own way into it. */
public interface Database {
  /** How long one statement of the tester's may take. */
  int TIMEOUT_SECONDS = 60;

  /** Its entry in {@code databases}, without the id. */
  Map<String, Object> describe();

  /** The loader of its driver, which may look for other classes through the thread's. */
  ClassLoader loader();

  /** The answer to {@code schema}, with the entities among the app's classes. */
  Map<String, Object> schema(Collection<Class<?>> classes) throws Exception;

  /** Opens the agent's connection, unless it is open. */
  void open() throws Exception;

  /** The result of one statement of {@code run}. */
  Map<String, Object> run(Map<?, ?> statement) throws Exception;

  /** Closes the agent's connection, if it is open. */
  void close();
}
