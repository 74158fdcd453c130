package dev.shakedown.agent.database.jdbc;

import dev.shakedown.agent.database.Database;
import dev.shakedown.agent.json.Members;
import dev.shakedown.agent.runtime.Schemas;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Reads a database's tables and sequences: first from JDBC's metadata, then as its dialect says.
 */
final class Catalog {
  private static final String[] BASE_TABLES = {"TABLE", "BASE TABLE", "PARTITIONED TABLE"};

  private final Connection connection;
  private final Dialect dialect;
  private final Map<List<String>, Table> tables = new LinkedHashMap<>();
  private final Set<List<String>> hidden = new HashSet<>();
  private final List<Object> sequences = new ArrayList<>();

  /** Takes in a row of a query about some part of the database. */
  interface Sink<T> {
    void accept(T part, ResultSet row) throws SQLException;
  }

  Catalog(Connection connection, Dialect dialect) {
    this.connection = connection;
    this.dialect = dialect;
  }

  Map<String, Object> describe() throws SQLException {
    DatabaseMetaData about = connection.getMetaData();
    String catalog = connection.getCatalog();
    // Without one, the metadata would list every database of the server.
    if (dialect.hasSchemas() || catalog != null && !catalog.isEmpty()) {
      readTables(about, catalog);
      dialect.complete(this);
    }
    List<Object> described = new ArrayList<>();
    for (Table table : tables.values()) {
      table.readKeys(about, catalog);
      table.dropReferencesTo(hidden);
      described.add(table.describe());
    }
    Map<String, Object> json = Schemas.of("tables", described);
    Members.put(json, "sequences", sequences);
    return json;
  }

  private void readTables(DatabaseMetaData about, String catalog) throws SQLException {
    try (ResultSet row = about.getTables(catalog, null, "%", BASE_TABLES)) {
      while (row.next()) {
        List<String> key = key(row.getString("TABLE_SCHEM"), row.getString("TABLE_NAME"));
        if (!isSystem(key.get(0))) {
          tables.put(key, new Table(key.get(0), key.get(1)));
        }
      }
    }
    try (ResultSet row = about.getColumns(catalog, null, "%", "%")) {
      while (row.next()) {
        Table table = tables.get(key(row.getString("TABLE_SCHEM"), row.getString("TABLE_NAME")));
        if (table != null) {
          Column column = new Column(row.getString("COLUMN_NAME"));
          column.setType(
              row.getString("TYPE_NAME"),
              row.getLong("COLUMN_SIZE"),
              row.getLong("DECIMAL_DIGITS"));
          column.required = row.getInt("NULLABLE") == DatabaseMetaData.columnNoNulls;
          String fallback = row.getString("COLUMN_DEF");
          column.hasDefault = fallback != null && !fallback.equalsIgnoreCase("null");
          column.counter = "YES".equals(row.getString("IS_AUTOINCREMENT")) ? "default" : null;
          table.columns.put(column.name, column);
        }
      }
    }
  }

  private static boolean isSystem(String schema) {
    return schema != null && schema.matches("(?i)information_schema|pg_.*|system_lobs");
  }

  private List<String> key(String schema, String name) {
    return Arrays.asList(dialect.hasSchemas() ? schema : null, name);
  }

  /** Runs a query whose rows begin with a schema and a name. */
  private void each(String query, Sink<List<String>> sink) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setQueryTimeout(Database.TIMEOUT_SECONDS);
      try (ResultSet row = statement.executeQuery(query)) {
        while (row.next()) {
          sink.accept(key(row.getString(1), row.getString(2)), row);
        }
      }
    }
  }

  /** Runs a query whose rows begin with a schema and a table. */
  void eachTable(String query, Sink<Table> sink) throws SQLException {
    each(
        query,
        (key, row) -> {
          if (tables.containsKey(key)) {
            sink.accept(tables.get(key), row);
          }
        });
  }

  /** Runs a query whose rows begin with a schema, a table and a column. */
  void eachColumn(String query, Sink<Column> sink) throws SQLException {
    eachTable(
        query,
        (table, row) -> {
          Column column = table.columns.get(row.getString(3));
          if (column != null) {
            sink.accept(column, row);
          }
        });
  }

  /** Leaves out the tables that a query names. */
  void hide(String query) throws SQLException {
    each(query, (key, row) -> hidden.add(key));
    tables.keySet().removeAll(hidden);
  }

  /** Marks the tables that a query names as having triggers. */
  void triggers(String query) throws SQLException {
    eachTable(query, (table, row) -> table.triggers = true);
  }

  /** Adds the checks of a query's schemas, tables and expressions. */
  void checks(String query) throws SQLException {
    eachTable(query, (table, row) -> table.checks.add(row.getString(3)));
  }

  /** Adds the sequences that a query names. */
  void sequences(String query) throws SQLException {
    each(
        query,
        (key, row) -> {
          if (!isSystem(key.get(0))) {
            Map<String, Object> json = Schemas.of();
            Members.put(json, "schema", key.get(0));
            json.put("name", key.get(1));
            sequences.add(json);
          }
        });
  }
}
