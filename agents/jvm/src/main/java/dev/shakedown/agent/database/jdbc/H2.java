package dev.shakedown.agent.database.jdbc;

import java.nio.charset.StandardCharsets;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** H2, whose catalog changed wholly with version 2. */
final class H2 extends Dialect {
  private static final int PORT = 9092;
  private static final String FROM = " FROM INFORMATION_SCHEMA.";

  private final boolean old;

  H2(int majorVersion) {
    old = majorVersion < 2;
  }

  @Override
  String engine() {
    return "h2";
  }

  @Override
  int defaultPort() {
    return PORT;
  }

  /** INIT runs a script on each new connection, and the agent may write only when told to. */
  @Override
  String adjust(String url, Properties properties) {
    properties.keySet().removeIf(name -> "INIT".equalsIgnoreCase(name.toString()));
    return url.replaceAll("(?is);INIT=(?:\\\\.|[^;])*+", "");
  }

  @Override
  void bind(PreparedStatement statement, int position, Object value) throws SQLException {
    // H2 would store a text as one JSON string, but parses bytes.
    if (value instanceof String
        && "JSON".equals(statement.getParameterMetaData().getParameterTypeName(position))) {
      statement.setBytes(position, ((String) value).getBytes(StandardCharsets.UTF_8));
    } else {
      super.bind(statement, position, value);
    }
  }

  @Override
  Reading reading(ResultSetMetaData about, int column) throws SQLException {
    String type = about.getColumnTypeName(column).toUpperCase(Locale.ROOT);
    if (type.equals("OTHER") || type.equals("JAVA_OBJECT")) {
      return Reading.BINARY;
    } else if (type.startsWith("ROW")) {
      return Reading.OPAQUE;
    }
    return type.equals("UUID") ? Reading.TEXT : super.reading(about, column);
  }

  @Override
  void complete(Catalog catalog) throws SQLException {
    if (old) {
      completeOld(catalog);
      return;
    }
    catalog.eachColumn(
        "SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME, IDENTITY_GENERATION, IS_GENERATED"
            + FROM
            + "COLUMNS",
        (column, row) -> {
          column.counter = "ALWAYS".equals(row.getString(4)) ? "always" : column.counter;
          column.computed = "ALWAYS".equals(row.getString(5));
        });
    catalog.checks(
        "SELECT TABLE_SCHEMA, TABLE_NAME, CHECK_CLAUSE"
            + FROM
            + "TABLE_CONSTRAINTS JOIN INFORMATION_SCHEMA.CHECK_CONSTRAINTS"
            + " USING (CONSTRAINT_SCHEMA, CONSTRAINT_NAME)");
    catalog.eachTable(
        "SELECT C.TABLE_SCHEMA, C.TABLE_NAME, C.COLUMN_NAME, K.CHECK_CLAUSE"
            + FROM
            + "DOMAIN_CONSTRAINTS D JOIN INFORMATION_SCHEMA.CHECK_CONSTRAINTS K"
            + " ON K.CONSTRAINT_SCHEMA = D.CONSTRAINT_SCHEMA AND K.CONSTRAINT_NAME = D.CONSTRAINT_NAME"
            + " JOIN INFORMATION_SCHEMA.COLUMNS C"
            + " ON C.DOMAIN_SCHEMA = D.DOMAIN_SCHEMA AND C.DOMAIN_NAME = D.DOMAIN_NAME",
        (table, row) -> table.addDomainCheck(row.getString(4), row.getString(3)));
    catalog.triggers("SELECT EVENT_OBJECT_SCHEMA, EVENT_OBJECT_TABLE" + FROM + "TRIGGERS");
    catalog.sequences("SELECT SEQUENCE_SCHEMA, SEQUENCE_NAME" + FROM + "SEQUENCES");
  }

  private static void completeOld(Catalog catalog) throws SQLException {
    catalog.eachTable(
        "SELECT TABLE_SCHEMA, TABLE_NAME, SQL" + FROM + "TABLES WHERE SQL IS NOT NULL",
        (table, row) -> {
          for (Column column : table.columns.values()) {
            completeFrom(row.getString(3), column);
          }
        });
    catalog.checks(
        "SELECT TABLE_SCHEMA, TABLE_NAME, CHECK_CONSTRAINT"
            + FROM
            + "COLUMNS WHERE LENGTH(CHECK_CONSTRAINT) > 0");
    catalog.checks(
        "SELECT TABLE_SCHEMA, TABLE_NAME, CHECK_EXPRESSION"
            + FROM
            + "CONSTRAINTS WHERE CHECK_EXPRESSION IS NOT NULL");
    catalog.triggers("SELECT TABLE_SCHEMA, TABLE_NAME" + FROM + "TRIGGERS");
    catalog.sequences(
        "SELECT SEQUENCE_SCHEMA, SEQUENCE_NAME" + FROM + "SEQUENCES WHERE NOT IS_GENERATED");
  }

  /** Only a table's definition, with a line for each column, has its enums and computed columns. */
  private static void completeFrom(String definition, Column column) {
    Matcher line =
        Pattern.compile(
                "(?m)^ +\"?"
                    + Pattern.quote(column.name)
                    + "\"? [\\w ]+?(\\((?:'[^']*+'|[^')])*+\\))?( AS | DEFAULT | NOT | CHECK | SEL| COMMENT |,?$)")
            .matcher(definition);
    if (line.find()) {
      column.computed = line.group(2).equals(" AS ");
      if (line.group(1) != null) {
        column.setValues(line.group(1));
      }
    }
  }
}
