package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Run;
import dev.shakedown.agent.runtime.Schemas;
import dev.shakedown.agent.runtime.Scores;
import dev.shakedown.agent.runtime.Step;
import dev.shakedown.agent.runtime.Targets;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.util.Date;

/** Watches the parsing and the comparing of dates and times. */
public final class Dates {
  private Dates() {}

  /** The text that a date was parsed from. */
  private static final class Origin {
    final String text;
    final Layout layout;

    Origin(String text, Layout layout) {
      this.text = text;
      this.layout = layout;
    }
  }

  public static void parsing(Object text, String type, Object format, int site) {
    if (Attempts.matters(text, site)) {
      Attempts.begin(new Layout(type, format), text, Heuristic.DATES, site);
    }
  }

  public static void parsed(Object date, Object text, String type, Object format, int site) {
    Attempts.passed(site);
    if (Heuristic.DATES.isOn() && text instanceof String) {
      Step.current().setOrigin(date, new Origin((String) text, new Layout(type, format)));
    }
  }

  public static void equal(boolean result, Object a, Object b, int site) {
    if (Outcomes.affordsTrue(result, site, Heuristic.DATES)) {
      offer(site, gap(a, b), a, b);
    }
  }

  /** A test of whether {@code a} is before {@code b}. */
  public static void before(boolean result, Object a, Object b, int site) {
    int other = result ? site + 1 : site;
    if (Outcomes.wantsOther(result, site, Heuristic.DATES) && Targets.affords(other)) {
      offer(other, gap(a, b) + (result ? 0 : 1), a, b);
    }
  }

  private static void offer(int target, double gap, Object a, Object b) {
    double score = b == null ? Scores.NOTHING : Scores.of(gap);
    if (Double.isInfinite(gap) || !Targets.improves(target, score)) {
      Targets.reach(target, score);
      return;
    }
    Origin first = (Origin) Step.current().origin(a);
    Origin second = (Origin) Step.current().origin(b);
    // Where both were parsed, or neither, either may be the one that came from the request.
    boolean swap = (first == null) == (second == null) ? Run.turn(2) == 1 : first == null;
    Origin origin = swap ? second : first;
    Layout layout = origin == null ? new Layout(a.getClass().getSimpleName(), null) : origin.layout;
    String text = origin == null ? layout.print(swap ? b : a) : origin.text;
    Targets.reach(target, score, text, Schemas.oneOf(layout.around(swap ? a : b)));
  }

  /** Whether it is one of the JDK's own dates, whose methods are safe to call. */
  static boolean isDate(Object value) {
    if (value instanceof Date) {
      return value.getClass().getName().startsWith("java.");
    }
    return value instanceof LocalDate
        || value instanceof LocalDateTime
        || value instanceof LocalTime
        || value instanceof Instant
        || value instanceof OffsetDateTime
        || value instanceof ZonedDateTime;
  }

  static Temporal temporal(Object date) {
    return date instanceof Date ? Instant.ofEpochMilli(((Date) date).getTime()) : (Temporal) date;
  }

  /**
   * In days for dates, seconds for times and milliseconds for the rest; infinite for unlike types.
   */
  static double gap(Object a, Object b) {
    if (!isDate(a) || !isDate(b) || temporal(a).getClass() != temporal(b).getClass()) {
      return Double.POSITIVE_INFINITY;
    } else if (a instanceof LocalDate) {
      return Scores.gap(((LocalDate) a).toEpochDay(), ((LocalDate) b).toEpochDay());
    }
    try {
      ChronoUnit unit = a instanceof LocalTime ? ChronoUnit.SECONDS : ChronoUnit.MILLIS;
      return Math.abs((double) unit.between(temporal(a), temporal(b)));
    } catch (ArithmeticException | DateTimeException e) {
      return Double.MAX_VALUE;
    }
  }
}
