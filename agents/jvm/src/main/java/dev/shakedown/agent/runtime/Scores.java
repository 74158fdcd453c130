package dev.shakedown.agent.runtime;

/** Turns distances into scores. */
public final class Scores {
  /** An outcome that was within reach, with nothing to say how near. */
  public static final double FLAT = 0.1;

  /** An outcome that was asked of null or of an empty collection. */
  public static final double NOTHING = 0.05;

  /** What one character too many or too few costs: more than any wrong character. */
  public static final double PER_LENGTH = 65536;

  private Scores() {}

  /** Falls from 1 to {@link #FLAT} as the distance grows. */
  public static double of(double distance) {
    return of(distance, FLAT);
  }

  /** Falls from 1 to the base as the distance grows. */
  public static double of(double distance, double base) {
    return distance >= 0 ? base + (1 - base) / (1 + distance) : base;
  }

  /** The distance between two longs, which is not lost in rounding when both are large. */
  public static double gap(long a, long b) {
    long gap = a > b ? a - b : b - a;
    return gap >= 0 ? gap : Math.abs((double) a - (double) b);
  }

  /** The distance between two texts, aligned at their starts. */
  public static double gap(String a, String b) {
    int shared = Math.min(a.length(), b.length());
    return PER_LENGTH * Math.abs(a.length() - b.length()) + gap(a, 0, b, shared);
  }

  /** The distance between a slice of a text and the start of another. */
  public static double gap(String text, int offset, String other, int length) {
    long sum = 0;
    for (int i = 0; i < length; i++) {
      sum += Math.abs(text.charAt(offset + i) - other.charAt(i));
    }
    return sum;
  }

  /** How far a character lies outside a range. */
  public static int outside(char c, char low, char high) {
    return c < low ? low - c : Math.max(0, c - high);
  }
}
