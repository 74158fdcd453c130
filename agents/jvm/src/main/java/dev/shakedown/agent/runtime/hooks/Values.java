package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Decoys;
import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Markers;
import dev.shakedown.agent.runtime.Scores;
import dev.shakedown.agent.runtime.Step;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Collections;
import java.util.UUID;

/** Compares the app's values without running any of its code. */
final class Values {
  private Values() {}

  /** The text or number by which a request would give the value, or null. */
  static Object plain(Object value) {
    if (value instanceof String) {
      return value;
    } else if (value instanceof Enum) {
      return ((Enum<?>) value).name();
    } else if (value instanceof Character
        || value instanceof UUID
        || value instanceof StringBuilder
        || value instanceof StringBuffer) {
      return value.toString();
    }
    boolean number =
        isWhole(value)
            || value instanceof Double
            || value instanceof Float
            || value != null
                && (value.getClass() == BigDecimal.class || value.getClass() == BigInteger.class);
    return number ? value : null;
  }

  /** The characters of one of the JDK's own sequences, or null. */
  static String text(Object value) {
    return value instanceof CharSequence ? (String) plain(value) : null;
  }

  private static boolean isWhole(Object value) {
    return value instanceof Integer
        || value instanceof Long
        || value instanceof Short
        || value instanceof Byte;
  }

  /** Whether one could equal the other, and both have a plain form. */
  static boolean areAlike(Object a, Object b) {
    if (a instanceof Enum && b instanceof Enum) {
      return ((Enum<?>) a).getDeclaringClass() == ((Enum<?>) b).getDeclaringClass();
    }
    return a != null && b != null && a.getClass() == b.getClass() && plain(a) != null;
  }

  /** How far two values are from being equal: infinite for unlike types. */
  static double gap(Object a, Object b) {
    if (!areAlike(a, b)) {
      return Dates.gap(a, b);
    } else if (isWhole(a)) {
      return Scores.gap(((Number) a).longValue(), ((Number) b).longValue());
    } else if (a instanceof Number) {
      double gap = Math.abs(((Number) a).doubleValue() - ((Number) b).doubleValue());
      return Double.isNaN(gap) ? Double.POSITIVE_INFINITY : gap;
    }
    return Scores.gap((String) plain(a), (String) plain(b));
  }

  /** Reports what a comparison shows of a marker or a decoy on either side. */
  static void compared(Object a, Object b, Heuristic family, int site) {
    oneWay(a, b, family, site);
    if (!Markers.is(a)) {
      oneWay(b, a, family, site);
    }
  }

  private static void oneWay(Object value, Object other, Heuristic family, int site) {
    if (!Markers.is(value)) {
      Decoys.comparedWithAll(value, Collections.singleton(other));
    } else if (family.isOnAt(site)) {
      hint((String) value, other, site);
    }
  }

  /** Reports that a marker would have had to be the other value. */
  static void hint(String marker, Object other, int site) {
    Object constant = other instanceof Enum ? null : plain(other);
    // Libraries test every text for being empty, and decoys are the tester's own.
    boolean noise =
        site == Hook.IN_LIBRARY && "".equals(constant)
            || Decoys.place(constant) != null
            || Decoys.MEMBER.equals(constant);
    if (constant != null && !noise) {
      Step.current().hints.constant(marker, constant, site != Hook.IN_LIBRARY);
    }
  }
}
