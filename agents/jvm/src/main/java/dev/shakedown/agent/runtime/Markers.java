package dev.shakedown.agent.runtime;

import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;

/** Recognizes the texts whose fate the tester wants to know. */
public final class Markers {
  private static final int ASCII = 127;

  /**
   * For each first character, a bit for each length (modulo 64) that a marker or a decoy may have.
   * Every library's string comparisons come through here, and nearly all end at this one look-up.
   */
  private static long[] shapes = new long[ASCII + 1];

  private static volatile Set<String> watched = Collections.emptySet();

  private Markers() {}

  /** Replaces the texts that count as markers beside those that look like one. */
  public static void watch(Collection<?> texts) {
    long[] table = new long[ASCII + 1];
    table['_'] = -1;
    Set<String> set = new HashSet<>();
    for (Object text : texts) {
      if (text instanceof String && !((String) text).isEmpty()) {
        set.add((String) text);
        add(table, (String) text);
      }
    }
    for (String decoy : Arrays.asList(Decoys.QUERY, Decoys.HEADER, Decoys.MEMBER)) {
      add(table, decoy);
      add(table, decoy.toUpperCase(Locale.ROOT));
    }
    watched = set;
    shapes = table;
  }

  private static void add(long[] table, String text) {
    table[text.charAt(0) & ASCII] |= 1L << text.length();
  }

  /** Ignores all markers until the result is run. */
  public static Runnable pause() {
    long[] before = shapes;
    ignoreAll();
    return () -> shapes = before;
  }

  static void ignoreAll() {
    shapes = new long[ASCII + 1];
  }

  /** False for nearly everything that is neither a marker nor a decoy. */
  public static boolean mayBe(Object value) {
    return value instanceof String && hasShape((String) value);
  }

  private static boolean hasShape(String text) {
    return !text.isEmpty() && (shapes[text.charAt(0) & ASCII] >>> text.length() & 1) != 0;
  }

  /** Whether the value is a marker or a watched text. */
  public static boolean is(Object value) {
    return mayBe(value) && (looksLikeOne((String) value) || watched.contains(value));
  }

  /** Whether a text is {@code _sd}, digits and {@code _}. */
  public static boolean looksLikeOne(String text) {
    int last = text.length() - 1;
    if (last < 4 || text.charAt(last) != '_' || !text.regionMatches(true, 0, "_sd", 0, 3)) {
      return false;
    }
    for (int i = 3; i < last; i++) {
      if (text.charAt(i) < '0' || text.charAt(i) > '9') {
        return false;
      }
    }
    return true;
  }
}
