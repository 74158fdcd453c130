package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Schemas;
import dev.shakedown.agent.runtime.Scores;
import java.text.DateFormat;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.time.temporal.TemporalAccessor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** How a kind of date is written, and so what its parser accepts. */
final class Layout implements Grammar {
  /** Between them, these have the lowest and the highest digit of nearly every position. */
  private static final List<LocalDateTime> SAMPLES =
      Arrays.asList(
          LocalDateTime.of(1990, 10, 10, 10, 10, 10), LocalDateTime.of(2000, 1, 31, 0, 0, 0),
          LocalDateTime.of(2029, 9, 29, 19, 59, 59), LocalDateTime.of(2099, 12, 1, 23, 30, 30));

  private static final ChronoUnit[] STEPS = {
    ChronoUnit.SECONDS,
    ChronoUnit.MINUTES,
    ChronoUnit.HOURS,
    ChronoUnit.DAYS,
    ChronoUnit.MONTHS,
    ChronoUnit.YEARS
  };

  private final String type;

  /** A DateTimeFormatter, a DateFormat, or null for ISO 8601. */
  private final Object format;

  /** The type is a class's simple name. */
  Layout(String type, Object format) {
    this.type = type;
    this.format = format;
  }

  /** The text for a date, or null if this layout cannot write it. */
  String print(Object date) {
    try {
      if (format instanceof DateFormat) {
        Date old =
            date instanceof Date ? (Date) date : Date.from(Instant.from((TemporalAccessor) date));
        // A copy, since formatting changes it and the app may be using it.
        return ((DateFormat) ((DateFormat) format).clone()).format(old);
      }
      TemporalAccessor value =
          date instanceof Date ? Dates.temporal(date) : (TemporalAccessor) date;
      return (format == null ? iso(value) : (DateTimeFormatter) format).format(value);
    } catch (RuntimeException e) {
      return null;
    }
  }

  private DateTimeFormatter iso(TemporalAccessor value) {
    switch (type) {
      case "LocalDate":
        return DateTimeFormatter.ISO_LOCAL_DATE;
      case "LocalTime":
        return DateTimeFormatter.ISO_LOCAL_TIME;
      case "LocalDateTime":
        return DateTimeFormatter.ISO_LOCAL_DATE_TIME;
      default:
        return value instanceof Instant
            ? DateTimeFormatter.ISO_INSTANT
            : DateTimeFormatter.ISO_OFFSET_DATE_TIME;
    }
  }

  /** The texts for a little before a date, the date, and a little after it. */
  List<String> around(Object date) {
    String same = print(date);
    Temporal value = Dates.temporal(date);
    Temporal middle = value instanceof Instant ? ((Instant) value).atOffset(ZoneOffset.UTC) : value;
    List<String> texts =
        new ArrayList<>(Arrays.asList(step(middle, -1, same), same, step(middle, 1, same)));
    texts.removeIf(Objects::isNull);
    return texts;
  }

  /** The smallest step that this layout shows. */
  private String step(Temporal from, int direction, String same) {
    for (ChronoUnit unit : STEPS) {
      try {
        String text = from.isSupported(unit) ? print(from.plus(direction, unit)) : null;
        if (text != null && !text.equals(same) && !text.equals(print(from))) {
          return text;
        }
      } catch (DateTimeException | ArithmeticException e) {
        return null;
      }
    }
    return null;
  }

  private List<String> samples() {
    List<String> texts = new ArrayList<>();
    for (LocalDateTime sample : SAMPLES) {
      texts.add(print(sample.atZone(ZoneOffset.UTC)));
    }
    texts.removeIf(Objects::isNull);
    return texts;
  }

  @Override
  public double distance(String text) {
    List<String> samples = samples();
    if (samples.isEmpty()) {
      return Double.POSITIVE_INFINITY;
    }
    int length = samples.get(0).length();
    samples.removeIf(sample -> sample.length() != length);
    double sum = Scores.PER_LENGTH * Math.abs(text.length() - length);
    for (int i = 0; i < Math.min(length, text.length()); i++) {
      char low = Character.MAX_VALUE;
      char high = 0;
      for (String sample : samples) {
        low = (char) Math.min(low, sample.charAt(i));
        high = (char) Math.max(high, sample.charAt(i));
      }
      sum += Scores.outside(text.charAt(i), low, high);
    }
    return sum;
  }

  @Override
  public Map<String, Object> schema(String text) {
    return Schemas.oneOf(samples());
  }
}
