package dev.shakedown.agent.runtime;

import java.util.Arrays;

/**
 * Probes for switches. A switch has a target for each case, then one for its default. The note of
 * the first holds the keys: a sorted {@code int[]}, or a {@code String[]}.
 */
public final class Switches {
  private static final ClassValue<Object[]> CONSTANTS =
      new ClassValue<Object[]>() {
        @Override
        protected Object[] computeValue(Class<?> type) {
          Object[] constants = type.getEnumConstants();
          return constants == null ? new Object[0] : constants;
        }
      };

  private Switches() {}

  /** A switch on a number of the app's own. */
  public static void number(int key, int first) {
    if (Heuristic.BRANCHES.isOn()) {
      int[] keys = (int[]) Targets.note(first);
      cover(Arrays.binarySearch(keys, key), keys.length, first);
      for (int i = 0; i < keys.length; i++) {
        if (Targets.isOpen(first + i)) {
          Targets.reach(first + i, 1.0 / (1 + Math.abs((long) key - keys[i])), key, keys[i]);
        }
      }
    } else {
      index(key, first);
    }
  }

  /** A switch on a number that the compiler made up, to which no distance leads. */
  public static void index(int key, int first) {
    int[] keys = (int[]) Targets.note(first);
    cover(Arrays.binarySearch(keys, key), keys.length, first);
    for (int i = 0; i < keys.length; i++) {
      Targets.reach(first + i, Scores.FLAT);
    }
  }

  /**
   * Comes before {@link #index} for an enum. The compiler's table, if any, maps ordinals to keys.
   */
  public static void constant(int[] table, Object value, int first) {
    if (!Heuristic.SWITCHES.isOn() || !(value instanceof Enum)) {
      return;
    }
    int[] keys = (int[]) Targets.note(first);
    boolean open = false;
    for (int i = 0; i <= keys.length && !open; i++) {
      open = Targets.isOpen(first + i);
    }
    if (!open) {
      return;
    }
    Enum<?> had = (Enum<?>) value;
    Object[] constants = CONSTANTS.get(had.getDeclaringClass());
    for (int i = 0; i < constants.length && (table == null || i < table.length); i++) {
      int found = Arrays.binarySearch(keys, table == null ? i : table[i]);
      int target = first + (found < 0 ? keys.length : found);
      double score = Scores.of(Math.abs(i - had.ordinal()));
      Targets.reach(target, score, had.name(), ((Enum<?>) constants[i]).name());
    }
  }

  /** A switch on a text, seen before its hash code is taken. */
  public static void text(String value, int first) {
    if (value == null) {
      return;
    }
    String[] keys = (String[]) Targets.note(first);
    cover(Arrays.asList(keys).indexOf(value), keys.length, first);
    boolean steer = Heuristic.SWITCHES.isOn();
    boolean marker = steer && Markers.is(value);
    for (int i = 0; i < keys.length; i++) {
      if (marker) {
        Step.current().hints.constant(value, keys[i], true);
      }
      if (!steer) {
        Targets.reach(first + i, Scores.FLAT);
      } else if (Targets.isOpen(first + i)) {
        Targets.reach(first + i, Scores.of(Scores.gap(value, keys[i])), value, keys[i]);
      }
    }
    if (Markers.mayBe(value)) {
      Decoys.comparedWithAll(value, Arrays.asList(keys));
    }
  }

  private static void cover(int found, int cases, int first) {
    Targets.cover(first + (found < 0 ? cases : found));
    Targets.reach(first + cases, Scores.FLAT);
  }
}
