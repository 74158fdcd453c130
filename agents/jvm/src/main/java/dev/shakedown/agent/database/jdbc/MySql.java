package dev.shakedown.agent.database.jdbc;

import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Properties;

/** MySQL and MariaDB, each through either one's driver. */
final class MySql extends Dialect {
  private static final int PORT = 3306;
  private static final int UNKNOWN_COLUMN = 1054;
  private static final int UNKNOWN_TABLE = 1109;
  private static final String OWN = " WHERE table_schema = database()";

  @Override
  String engine() {
    return "mysql";
  }

  @Override
  int defaultPort() {
    return PORT;
  }

  /** As text, the server sends only six digits of a FLOAT. */
  @Override
  String adjust(String url, Properties properties) {
    properties.setProperty("useServerPrepStmts", "true");
    properties.setProperty("yearIsDateType", "false");
    return url.replaceAll("(?i)(useServerPrepStmts)=\\w+", "$1=true");
  }

  @Override
  boolean hasSchemas() {
    return false;
  }

  @Override
  Reading reading(ResultSetMetaData about, int column) throws SQLException {
    String type = about.getColumnTypeName(column).toUpperCase(Locale.ROOT);
    Reading reading = super.reading(about, column);
    if (type.equals("BIT") && about.getPrecision(column) > 1) {
      return Reading.BITS;
    } else if (reading == Reading.BOOLEAN || type.equals("BIT")) {
      return Reading.FLAG;
    } else if (type.equals("YEAR")) {
      return Reading.INTEGER;
    } else if (type.equals("DATETIME") || type.equals("TIMESTAMP")) {
      return Reading.DATETIME;
    } else if (type.equals("TIME")) {
      return Reading.DURATION;
    }
    return reading == Reading.INTEGER && type.startsWith("BIGINT") ? Reading.UNSIGNED : reading;
  }

  @Override
  void complete(Catalog catalog) throws SQLException {
    String sequences =
        "SELECT table_schema, table_name FROM information_schema.tables"
            + OWN
            + " AND table_type = 'SEQUENCE'";
    catalog.hide(sequences);
    catalog.sequences(sequences);
    catalog.eachColumn(
        "SELECT table_schema, table_name, column_name, data_type, column_type,"
            + " coalesce(character_maximum_length, numeric_precision), numeric_scale, extra"
            + " FROM information_schema.columns"
            + OWN,
        MySql::complete);
    catalog.triggers(
        "SELECT event_object_schema, event_object_table FROM information_schema.triggers"
            + " WHERE event_object_schema = database()");
    try {
      readChecks(catalog);
    } catch (SQLException e) {
      // A server without that table enforces no checks.
      if (e.getErrorCode() != UNKNOWN_TABLE) {
        throw e;
      }
    }
  }

  private static void complete(Column column, ResultSet row) throws SQLException {
    String declared = row.getString(5);
    column.setType(row.getString(4), row.getLong(6), row.getLong(7));
    if (declared.startsWith("enum(")) {
      column.setValues(declared.replace("\\\\", "\\"));
    } else if (declared.equals("tinyint(1)") || declared.equals("bit(1)")) {
      column.type = "boolean";
    } else if (declared.startsWith("bit(")) {
      column.type = "integer";
      column.bits = row.getInt(6);
      column.unsigned = true;
    } else {
      column.unsigned = declared.matches("[^']* unsigned.*");
    }
    column.computed = row.getString(8).matches("(?i).*(virtual|stored|persistent).*");
  }

  private static void readChecks(Catalog catalog) throws SQLException {
    try {
      catalog.eachTable(
          "SELECT constraint_schema, table_name, check_clause"
              + " FROM information_schema.check_constraints WHERE constraint_schema = database()",
          (table, row) -> addCheck(table, row.getString(3)));
    } catch (SQLException e) {
      if (e.getErrorCode() != UNKNOWN_COLUMN) {
        throw e;
      }
      // MySQL names the table elsewhere, and escapes the clause once too often.
      catalog.eachTable(
          "SELECT table_schema, table_name, check_clause FROM information_schema.table_constraints"
              + " JOIN information_schema.check_constraints USING (constraint_schema, constraint_name)"
              + OWN
              + " AND enforced = 'YES'",
          (table, row) -> addCheck(table, row.getString(3).replaceAll("\\\\(['\\\\])", "$1")));
    }
  }

  /** MariaDB's JSON is a text with such a check. */
  private static void addCheck(Table table, String check) {
    for (Column column : table.columns.values()) {
      if (check.equals("json_valid(`" + column.name + "`)")) {
        column.setType("json", 0, 0);
        return;
      }
    }
    table.checks.add(check);
  }
}
