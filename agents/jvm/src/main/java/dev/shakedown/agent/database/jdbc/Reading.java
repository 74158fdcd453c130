package dev.shakedown.agent.database.jdbc;

import dev.shakedown.agent.database.Values;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDateTime;

/** The ways to read a column so that its value can be stored again. */
enum Reading {
  INTEGER,
  /** May be too large for a long. */
  UNSIGNED,
  BOOLEAN,
  /** A boolean that may hold other numbers than 0 and 1. */
  FLAG,
  /** Up to 64 bits, as an unsigned number. */
  BITS,
  BINARY,
  TEXT,
  /** MySQL's drivers garble a fraction of a second when they spell it. */
  DATETIME,
  /** Connector/J miscounts a negative one. */
  DURATION,
  /** Has no spelling that the database would read back. */
  OPAQUE;

  Object read(ResultSet row, int column) {
    try {
      return readExactly(row, column);
    } catch (SQLException | RuntimeException e) {
      return Values.UNKNOWN;
    }
  }

  private Object readExactly(ResultSet row, int column) throws SQLException {
    switch (this) {
      case INTEGER:
      case FLAG:
        long number = row.getLong(column);
        boolean truth = this == FLAG && (number == 0 || number == 1);
        return row.wasNull() ? null : truth ? (Object) (number == 1) : (Object) number;
      case BOOLEAN:
        boolean value = row.getBoolean(column);
        return row.wasNull() ? null : value;
      case BITS:
      case BINARY:
        byte[] bytes = row.getBytes(column);
        if (bytes == null) {
          return null;
        }
        return this == BITS ? new BigInteger(1, bytes) : Values.hex(bytes, bytes.length);
      case DATETIME:
        return dateTime(row, column);
      case DURATION:
        String time = row.getString(column);
        boolean wrong =
            time != null
                && time.startsWith("-")
                && row.getClass().getName().startsWith("com.mysql.");
        return wrong ? Values.UNKNOWN : time;
      default:
        String text = row.getString(column);
        return text == null ? null : fromText(text);
    }
  }

  private static Object dateTime(ResultSet row, int column) throws SQLException {
    String text = row.getString(column);
    if (text == null) {
      // Some drivers give null for 0000-00-00, but still have its bytes.
      return row.getBytes(column) == null ? null : Values.UNKNOWN;
    }
    return text.indexOf('.') < 0 || text.startsWith("0000")
        ? text
        : Bound.spell(row.getObject(column, LocalDateTime.class), null);
  }

  private Object fromText(String text) {
    if (this == UNSIGNED) {
      return new BigInteger(text);
    }
    return this == OPAQUE || hasLoneSurrogate(text) ? Values.UNKNOWN : text;
  }

  /** UTF-8 cannot carry one. */
  private static boolean hasLoneSurrogate(String text) {
    for (int at = 0; at < text.length(); at++) {
      if (Character.isSurrogate(text.charAt(at))
          && !Character.isSupplementaryCodePoint(text.codePointAt(at++))) {
        return true;
      }
    }
    return false;
  }
}
