package dev.shakedown.agent.database.jdbc;

import dev.shakedown.agent.database.Values;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.Locale;
import java.util.Properties;

/** What differs between engines. By itself it does what JDBC promises for any. */
class Dialect {
  static Dialect of(String product, int majorVersion) {
    switch (product.toLowerCase(Locale.ROOT)) {
      case "h2":
        return new H2(majorVersion);
      case "postgresql":
        return new PostgreSql();
      case "mysql":
      case "mariadb":
        return new MySql();
      default:
        return new Dialect();
    }
  }

  /** The protocol's name for the engine, or null. */
  String engine() {
    return null;
  }

  /** 0 if it is not known. */
  int defaultPort() {
    return 0;
  }

  /** Changes the app's properties into the agent's, and gives the agent's URL. */
  String adjust(String url, Properties properties) {
    return url;
  }

  /** Whether tables are named with a schema. */
  boolean hasSchemas() {
    return true;
  }

  /** Adds what JDBC's metadata does not tell. */
  void complete(Catalog catalog) throws SQLException {}

  void bind(PreparedStatement statement, int position, Object value) throws SQLException {
    if (value == null) {
      statement.setNull(position, Types.NULL);
    } else if (value instanceof String) {
      statement.setString(position, (String) value);
    } else if (value instanceof Boolean) {
      statement.setBoolean(position, (Boolean) value);
    } else if (value instanceof Long) {
      statement.setLong(position, (Long) value);
    } else if (value instanceof BigDecimal) {
      statement.setBigDecimal(position, (BigDecimal) value);
    } else {
      statement.setBytes(position, Values.bytes(value));
    }
  }

  Reading reading(ResultSetMetaData about, int column) throws SQLException {
    switch (about.getColumnType(column)) {
      case Types.TINYINT:
      case Types.SMALLINT:
      case Types.INTEGER:
      case Types.BIGINT:
        return Reading.INTEGER;
      case Types.BIT:
      case Types.BOOLEAN:
        return Reading.BOOLEAN;
      case Types.BINARY:
      case Types.VARBINARY:
      case Types.LONGVARBINARY:
      case Types.BLOB:
        return Reading.BINARY;
      case Types.ARRAY:
      case Types.STRUCT:
      case Types.JAVA_OBJECT:
        return Reading.OPAQUE;
      default:
        return Reading.TEXT;
    }
  }
}
