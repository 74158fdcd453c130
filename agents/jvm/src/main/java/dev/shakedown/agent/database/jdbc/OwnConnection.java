package dev.shakedown.agent.database.jdbc;

import dev.shakedown.agent.database.Database;
import dev.shakedown.agent.json.JsonReader;
import dev.shakedown.agent.json.Members;
import dev.shakedown.agent.runtime.Schemas;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The agent's connection, which runs the tester's statements. */
final class OwnConnection {
  private static final int MAX_PREPARED = 256;
  private static final int MAX_PREPARED_TEXT = 1 << 14;
  private static final int PING_SECONDS = 5;

  final Connection jdbc;

  private final Dialect dialect;

  /** From the least to the most recently used. */
  private final Map<String, PreparedStatement> prepared = new LinkedHashMap<>();

  OwnConnection(Connection jdbc, Dialect dialect) throws SQLException {
    this.jdbc = jdbc;
    this.dialect = dialect;
    jdbc.setAutoCommit(true);
    try {
      // A statement's own timeout needs a server that still answers.
      int millis = (int) TimeUnit.SECONDS.toMillis(Database.TIMEOUT_SECONDS + PING_SECONDS);
      jdbc.setNetworkTimeout(Runnable::run, millis);
    } catch (SQLException | AbstractMethodError expected) {
      // The driver is embedded, or older than this method.
    }
  }

  boolean isAlive() {
    try {
      return jdbc.isValid(PING_SECONDS);
    } catch (SQLException e) {
      return false;
    }
  }

  Map<String, Object> run(Map<?, ?> request) throws SQLException {
    if (!(request.get("text") instanceof String)) {
      throw new IllegalArgumentException("`text` must be a text");
    }
    String text = (String) request.get("text");
    int limit = Members.limit(request);
    List<?> sets = JsonReader.list(request, "sets");
    PreparedStatement statement = prepared.remove(text);
    boolean keep = false;
    try {
      if (statement == null) {
        statement = jdbc.prepareStatement(text);
        statement.setQueryTimeout(Database.TIMEOUT_SECONDS);
      }
      statement.setMaxRows(limit == Integer.MAX_VALUE ? 0 : Math.max(limit, 1));
      Map<String, Object> result =
          sets.size() > 1
              ? executeAsOne(statement, sets, limit)
              : execute(
                  statement,
                  sets.isEmpty() ? Collections.singletonList(Collections.emptyList()) : sets,
                  limit);
      keep = text.length() <= MAX_PREPARED_TEXT;
      return result;
    } finally {
      if (keep) {
        keep(text, statement);
      } else {
        close(statement);
      }
    }
  }

  private void keep(String text, PreparedStatement statement) {
    prepared.put(text, statement);
    if (prepared.size() > MAX_PREPARED) {
      Iterator<PreparedStatement> oldest = prepared.values().iterator();
      close(oldest.next());
      oldest.remove();
    }
  }

  private Map<String, Object> executeAsOne(PreparedStatement statement, List<?> sets, int limit)
      throws SQLException {
    jdbc.setAutoCommit(false);
    boolean committed = false;
    try {
      Map<String, Object> result = execute(statement, sets, limit);
      jdbc.commit();
      committed = true;
      return result;
    } finally {
      try {
        if (!committed) {
          jdbc.rollback();
        }
        jdbc.setAutoCommit(true);
      } catch (SQLException e) {
        // Later statements would never be committed. A closed connection is opened anew.
        close(jdbc);
      }
    }
  }

  private Map<String, Object> execute(PreparedStatement statement, List<?> sets, int limit)
      throws SQLException {
    List<String> columns = null;
    List<Object> rows = new ArrayList<>();
    long count = 0;
    for (Object set : sets) {
      if (!(set instanceof List)) {
        throw new IllegalArgumentException("each of `sets` must be a list");
      }
      statement.clearParameters();
      int position = 0;
      for (Object value : (List<?>) set) {
        dialect.bind(statement, ++position, value);
      }
      if (statement.execute()) {
        try (ResultSet found = statement.getResultSet()) {
          columns = read(found, rows, limit);
        }
      } else {
        count += Math.max(0, statement.getUpdateCount());
      }
    }
    return columns == null
        ? Schemas.of("count", count)
        : Schemas.of("columns", columns, "rows", rows);
  }

  /** Adds the rows, and gives the names of the columns. */
  private List<String> read(ResultSet found, List<Object> rows, int limit) throws SQLException {
    ResultSetMetaData about = found.getMetaData();
    List<String> names = new ArrayList<>();
    List<Reading> readings = new ArrayList<>();
    for (int column = 1; column <= about.getColumnCount(); column++) {
      names.add(about.getColumnLabel(column));
      readings.add(dialect.reading(about, column));
    }
    while (rows.size() < limit && found.next()) {
      List<Object> row = new ArrayList<>(readings.size());
      for (Reading reading : readings) {
        row.add(reading.read(found, row.size() + 1));
      }
      rows.add(row);
    }
    return names;
  }

  void close() {
    close(jdbc);
  }

  private static void close(AutoCloseable resource) {
    try {
      if (resource != null) {
        resource.close();
      }
    } catch (Exception expected) {
      // It is as closed as it will get.
    }
  }
}
