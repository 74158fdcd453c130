package dev.shakedown.agent.runtime;

/**
 * Probes for conditional jumps. A jump has two targets: {@code target} where the relation holds,
 * and the next one where it does not.
 */
public final class Branches {
  public static final int EQUAL = 0;
  public static final int LESS = 1;
  public static final int GREATER = 2;

  private static final double WIDE_BASE = 0.2;

  private Branches() {}

  /** Covers one side, and gives the other. */
  private static int take(boolean holds, int target) {
    Targets.cover(holds ? target : target + 1);
    return holds ? target + 1 : target;
  }

  private static boolean holds(int relation, int sign) {
    return relation == EQUAL ? sign == 0 : relation == LESS ? sign < 0 : sign > 0;
  }

  /** A jump on a boolean, whose relation is "equal to false". */
  public static void flag(int value, int target) {
    Targets.reach(take(value == 0, target), Scores.FLAT);
  }

  public static void isNull(Object value, int target) {
    Targets.reach(take(value == null, target), 0);
  }

  /** A jump on identity. Constants of an enum have names that a request can spell. */
  public static void same(Object a, Object b, int target) {
    int other = take(a == b, target);
    if (!Targets.isOpen(other)) {
      return;
    }
    if (a != b && a instanceof Enum && b instanceof Enum && Heuristic.EQUALITY.isOn()) {
      Targets.reach(other, 0, ((Enum<?>) a).name(), ((Enum<?>) b).name());
    } else {
      Targets.reach(other, 0);
    }
  }

  public static void ints(int a, int b, int relation, int target) {
    boolean holds = relation == EQUAL ? a == b : relation == LESS ? a < b : a > b;
    int other = take(holds, target);
    if (Targets.isOpen(other)) {
      steerInts(a, b, relation, other);
    }
  }

  private static void steerInts(long a, long b, int relation, int other) {
    if (relation == EQUAL && a == b) {
      Targets.reach(other, 0);
    } else if (Heuristic.BRANCHES.isOn()) {
      double score = 1 / ((relation == EQUAL ? 1 : 1.1) + Math.abs(a - b));
      if (Targets.improves(other, score)) {
        Targets.reach(other, score, a, b);
      }
    } else {
      Targets.reach(other, Scores.FLAT);
    }
  }

  /** Stands in for LCMP. */
  public static int longs(long a, long b, int relation, int target) {
    int sign = Long.compare(a, b);
    int other = take(holds(relation, sign), target);
    if (Targets.isOpen(other)) {
      steerWide(a, b, Scores.gap(a, b), relation, other, other == target);
    }
    return sign;
  }

  /** Stands in for FCMPL and FCMPG, which differ in what they give for NaN. */
  public static int floats(float a, float b, int unordered, int relation, int target) {
    int sign = a < b ? -1 : a > b ? 1 : a == b ? 0 : unordered;
    int other = take(holds(relation, sign), target);
    if (Targets.isOpen(other)) {
      steerWide(a, b, Math.abs((double) a - b), relation, other, other == target);
    }
    return sign;
  }

  /** Stands in for DCMPL and DCMPG. */
  public static int doubles(double a, double b, int unordered, int relation, int target) {
    int sign = a < b ? -1 : a > b ? 1 : a == b ? 0 : unordered;
    int other = take(holds(relation, sign), target);
    if (Targets.isOpen(other)) {
      steerWide(a, b, Math.abs(a - b), relation, other, other == target);
    }
    return sign;
  }

  private static void steerWide(
      Number a, Number b, double gap, int relation, int other, boolean shouldHold) {
    if (!Heuristic.BRANCHES.isOn()) {
      Targets.reach(other, Scores.FLAT);
    } else if (relation == EQUAL && !shouldHold) {
      Targets.reach(other, WIDE_BASE);
    } else {
      boolean strict = relation != EQUAL && shouldHold;
      Targets.reach(other, Scores.of(strict ? gap + 1 : gap, WIDE_BASE), a, b);
    }
  }
}
