package dev.shakedown.agent.database.jdbc;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.Collections;
import java.util.Map;
import java.util.Properties;

/** PostgreSQL, which reads back every value from the text that it prints for it. */
final class PostgreSql extends Dialect {
  private static final int PORT = 5432;
  private static final String TABLES =
      " FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace";
  private static final String COLUMNS =
      TABLES + " JOIN pg_attribute a ON a.attrelid = c.oid AND c.relkind IN ('r', 'p')";
  private static final String OF_EXTENSION =
      "c.oid IN (SELECT objid FROM pg_depend WHERE deptype = 'e' AND classid = 'pg_class'::regclass)";

  /** Pairs each type with itself, and each domain with all that it is built on. */
  private static final String BASES =
      "WITH RECURSIVE bases(own, base) AS (SELECT oid, oid FROM pg_type WHERE typtype IN ('d', 'e')"
          + " UNION SELECT own, typbasetype FROM bases JOIN pg_type ON oid = base AND typtype = 'd') ";

  @Override
  String engine() {
    return "postgresql";
  }

  @Override
  int defaultPort() {
    return PORT;
  }

  /** The driver would turn to binary after a few runs, and then spell values in its own way. */
  @Override
  String adjust(String url, Properties properties) {
    return url + (url.contains("?") ? "&" : "?") + "binaryTransfer=false";
  }

  /** A value without a type takes the one that its place needs. */
  @Override
  void bind(PreparedStatement statement, int position, Object value) throws SQLException {
    if (value == null) {
      statement.setNull(position, Types.OTHER);
    } else if (value instanceof Map || value instanceof Iterable) {
      super.bind(statement, position, value);
    } else {
      statement.setObject(position, value.toString(), Types.OTHER);
    }
  }

  @Override
  Reading reading(ResultSetMetaData about, int column) throws SQLException {
    Reading reading = super.reading(about, column);
    boolean bits = reading == Reading.BOOLEAN && !about.getColumnTypeName(column).equals("bool");
    return bits || reading == Reading.OPAQUE ? Reading.TEXT : reading;
  }

  @Override
  void complete(Catalog catalog) throws SQLException {
    // The rows of a partition are those of its parent.
    catalog.hide(
        "SELECT n.nspname, c.relname"
            + TABLES
            + " WHERE c.relkind IN ('r', 'p') AND ("
            + OF_EXTENSION
            + " OR NOT has_schema_privilege(n.oid, 'USAGE') OR c.oid IN (SELECT inhrelid FROM"
            + " pg_inherits JOIN pg_class p ON p.oid = inhparent AND p.relkind = 'p'))");
    catalog.eachColumn(
        "SELECT table_schema, table_name, column_name, udt_name, data_type,"
            + " coalesce(character_maximum_length, numeric_precision), numeric_scale, is_nullable,"
            + " identity_generation, is_generated FROM information_schema.columns",
        PostgreSql::complete);
    catalog.eachColumn(
        BASES
            + "SELECT n.nspname, c.relname, a.attname, array_agg(e.enumlabel::text ORDER BY"
            + " e.enumsortorder)"
            + COLUMNS
            + " JOIN bases ON own = a.atttypid JOIN pg_enum e ON e.enumtypid = base GROUP BY 1, 2, 3",
        (column, row) -> {
          column.type = "text";
          Collections.addAll(column.values, (String[]) row.getArray(4).getArray());
        });
    catalog.checks(
        "SELECT n.nspname, c.relname, pg_get_expr(k.conbin, c.oid)"
            + TABLES
            + " JOIN pg_constraint k ON k.conrelid = c.oid AND k.contype = 'c' ORDER BY k.conname");
    catalog.eachTable(
        BASES
            + "SELECT n.nspname, c.relname, a.attname, pg_get_expr(k.conbin, 0)"
            + COLUMNS
            + " JOIN bases ON own = a.atttypid"
            + " JOIN pg_constraint k ON k.contypid = base AND k.contype = 'c' ORDER BY a.attnum",
        (table, row) -> table.addDomainCheck(row.getString(4), row.getString(3)));
    catalog.triggers(
        "SELECT n.nspname, c.relname"
            + TABLES
            + " JOIN pg_trigger t ON t.tgrelid = c.oid AND NOT t.tgisinternal");
    catalog.sequences(
        "SELECT n.nspname, c.relname"
            + TABLES
            + " WHERE c.relkind = 'S' AND has_schema_privilege(n.oid, 'USAGE') AND NOT "
            + OF_EXTENSION
            + " ORDER BY 1, 2");
  }

  /** Unlike the driver, the information schema sees through a domain. */
  private static void complete(Column column, ResultSet row) throws SQLException {
    column.setType(row.getString(4), row.getLong(6), row.getLong(7));
    if (row.getString(5).equals("ARRAY")) {
      column.type = "array";
    }
    column.required = row.getString(8).equals("NO");
    String identity = row.getString(9);
    if (identity != null) {
      column.counter = identity.equals("ALWAYS") ? "always" : "default";
    }
    column.computed = "ALWAYS".equals(row.getString(10));
  }
}
