package dev.shakedown.agent.database.jdbc;

import dev.shakedown.agent.database.Database;
import dev.shakedown.agent.json.Members;
import dev.shakedown.agent.runtime.beans.JpaEntities;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Map;

/** A database that the app reaches through JDBC. */
final class JdbcDatabase implements Database {
  final int id;

  private final Identity identity;
  private final ClassLoader loader;

  /**
   * The first way in is often a migration's, with the most rights. The latest has a live password.
   */
  private volatile Opener first;

  private volatile Opener latest;
  private OwnConnection connection;

  JdbcDatabase(int id, Identity identity, ClassLoader loader) {
    this.id = id;
    this.identity = identity;
    this.loader = loader;
  }

  void offer(Opener opener) {
    latest = opener;
    if (first == null) {
      first = opener;
    }
  }

  @Override
  public Map<String, Object> describe() {
    return identity.describe();
  }

  @Override
  public ClassLoader loader() {
    return loader;
  }

  @Override
  public Map<String, Object> schema(Collection<Class<?>> classes) throws SQLException {
    open();
    Map<String, Object> schema = new Catalog(connection.jdbc, identity.dialect).describe();
    Members.put(schema, "entities", JpaEntities.describe(classes));
    return schema;
  }

  @Override
  public void open() throws SQLException {
    if (connection != null && !connection.isAlive()) {
      close();
    }
    connect();
  }

  private void connect() throws SQLException {
    if (connection != null) {
      return;
    } else if (identity.isPrivate) {
      throw new SQLException("the database has no name, so only the app's connection can reach it");
    } else if (first == null) {
      throw new SQLException("the agent did not see how the app connects to this database");
    }
    try {
      connection = new OwnConnection(first.open(identity.dialect), identity.dialect);
    } catch (SQLException e) {
      if (latest == first) {
        throw e;
      }
      connection = new OwnConnection(latest.open(identity.dialect), identity.dialect);
    }
  }

  @Override
  public Map<String, Object> run(Map<?, ?> statement) throws SQLException {
    connect();
    try {
      return connection.run(statement);
    } catch (SQLException e) {
      if (!connection.isAlive()) {
        close();
      }
      throw e;
    }
  }

  @Override
  public void close() {
    if (connection != null) {
      connection.close();
      connection = null;
    }
  }
}
