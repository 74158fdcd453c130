package dev.shakedown.agent.database.jdbc;

import dev.shakedown.agent.database.Values;
import dev.shakedown.agent.runtime.beans.Reflection;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URL;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Calendar;
import java.util.Date;
import java.util.UUID;

/** Spells the values that the app binds. It calls none of the app's code, and reads no stream. */
final class Bound {
  private Bound() {}

  /** The setter's last argument may be a calendar, in whose zone a date is meant. */
  static Object spell(Object value, Object last) {
    if (value == null || value instanceof Boolean) {
      return value;
    } else if (value instanceof String) {
      return Values.cut((String) value);
    } else if (value instanceof Number) {
      return number((Number) value);
    } else if (value instanceof byte[]) {
      return Values.hex((byte[]) value, Values.MAX_TEXT / 2);
    } else if (value instanceof Date) {
      return date((Date) value, last instanceof Calendar ? (Calendar) last : null);
    } else if (value instanceof UUID || value instanceof Character || value instanceof URL) {
      return Values.cut(value.toString());
    } else if (value instanceof Enum) {
      return ((Enum<?>) value).name();
    } else if (value.getClass().getName().equals("org.postgresql.util.PGobject")) {
      return spell(Reflection.call(value, "getValue"), null);
    }
    return temporal(value);
  }

  private static Object number(Number value) {
    if (value instanceof Double || value instanceof Float) {
      return Double.isFinite(value.doubleValue()) ? value : value.toString();
    } else if (value instanceof BigInteger) {
      BigInteger whole = (BigInteger) value;
      return whole.bitLength() < Long.SIZE
          ? (Object) whole.longValue()
          : number(new BigDecimal(whole));
    } else if (value instanceof BigDecimal) {
      BigDecimal decimal = (BigDecimal) value;
      // Written out, 1e999999999 would fill the heap.
      boolean brief = Math.abs((long) decimal.scale()) + decimal.precision() < Values.MAX_TEXT;
      return brief ? decimal.toPlainString() : Values.UNKNOWN;
    }
    return value.getClass().getClassLoader() == null ? (Object) value.longValue() : Values.UNKNOWN;
  }

  private static Object date(Date value, Calendar calendar) {
    Timestamp stamp =
        value instanceof Timestamp ? (Timestamp) value : new Timestamp(value.getTime());
    LocalDateTime local =
        calendar == null
            ? stamp.toLocalDateTime()
            : LocalDateTime.ofInstant(stamp.toInstant(), calendar.getTimeZone().toZoneId());
    return temporal(
        value instanceof java.sql.Date
            ? local.toLocalDate()
            : value instanceof Time ? local.toLocalTime() : local);
  }

  private static Object temporal(Object value) {
    if (value instanceof LocalDate) {
      return value.toString();
    } else if (value instanceof LocalTime) {
      return DateTimeFormatter.ISO_LOCAL_TIME.format((LocalTime) value);
    } else if (value instanceof LocalDateTime) {
      LocalDateTime local = (LocalDateTime) value;
      return local.toLocalDate() + " " + temporal(local.toLocalTime());
    } else if (value instanceof OffsetTime) {
      OffsetTime time = (OffsetTime) value;
      return temporal(time.toLocalTime()) + offset(time.getOffset());
    } else if (value instanceof OffsetDateTime) {
      OffsetDateTime moment = (OffsetDateTime) value;
      return temporal(moment.toLocalDateTime()) + offset(moment.getOffset());
    } else if (value instanceof ZonedDateTime) {
      return temporal(((ZonedDateTime) value).toOffsetDateTime());
    }
    return value instanceof Instant
        ? temporal(((Instant) value).atOffset(ZoneOffset.UTC))
        : Values.UNKNOWN;
  }

  private static String offset(ZoneOffset offset) {
    return offset.getTotalSeconds() == 0 ? "+00:00" : offset.getId();
  }
}
