package dev.shakedown.agent.runtime;

import java.util.Arrays;

/**
 * The scores of all targets in the current step.
 *
 * <p>A probe that has nothing new to say reads one or two arrays. The lock is taken only to change
 * a target, which for most happens once in a step. The arrays grow before the class that needs them
 * is defined, so no probe can see one that is too short.
 */
public final class Targets {
  private static final byte REACHED = 1;
  private static final byte COVERED = 2;
  private static final int MAX_EFFORT = 50;
  private static final double ALMOST = 1 - 1e-12;
  private static final Object LOCK = new Object();

  private static byte[] state = new byte[0];
  private static boolean[] unsettled = new boolean[0];
  private static byte[] effort = new byte[0];
  private static double[] scores = new double[0];
  private static Object[] had = new Object[0];
  private static Object[] wanted = new Object[0];
  private static Object[] notes = new Object[0];
  private static int[] touched = new int[0];
  private static int touchedCount;
  private static int size;
  private static boolean bornOpen;

  private Targets() {}

  /** Receives a step's targets. */
  public interface Sink {
    void covered(int target);

    /** The operands are both null where there are none. */
    void near(int target, double score, Object had, Object wanted);
  }

  /** Makes room for so many targets, and gives the number of the first. */
  public static int reserve(int count) {
    synchronized (LOCK) {
      int first = size;
      if (first + count > touched.length) {
        int capacity = Math.max(4096, (first + count) * 2);
        state = Arrays.copyOf(state, capacity);
        unsettled = Arrays.copyOf(unsettled, capacity);
        effort = Arrays.copyOf(effort, capacity);
        scores = Arrays.copyOf(scores, capacity);
        had = Arrays.copyOf(had, capacity);
        wanted = Arrays.copyOf(wanted, capacity);
        notes = Arrays.copyOf(notes, capacity);
        touched = Arrays.copyOf(touched, capacity);
      }
      size += count;
      Arrays.fill(unsettled, first, size, bornOpen);
      return first;
    }
  }

  /** Keeps what a probe must know about its site, such as the cases of a switch. */
  public static void setNote(int target, Object note) {
    synchronized (LOCK) {
      notes[target] = note;
    }
  }

  public static Object note(int target) {
    return notes[target];
  }

  /** Gives a target the score 1. */
  public static void cover(int target) {
    if (state[target] != COVERED) {
      markCovered(target);
    }
  }

  private static void markCovered(int target) {
    synchronized (LOCK) {
      if (state[target] == 0) {
        touched[touchedCount++] = target;
      }
      state[target] = COVERED;
    }
  }

  /** Whether anyone still cares how near the target is. */
  public static boolean isOpen(int target) {
    return unsettled[target] && state[target] != COVERED;
  }

  /** Whether this score, with operands, would be kept. */
  public static boolean improves(int target, double score) {
    return state[target] == 0
        || score > scores[target]
        || score == scores[target] && had[target] == null;
  }

  /** Whether a costly distance may be computed once more for the target in this step. */
  public static boolean affords(int target) {
    return effort[target] < MAX_EFFORT && ++effort[target] > 0;
  }

  /** Offers a score that comes without operands. */
  public static void reach(int target, double score) {
    if (isOpen(target) && (state[target] == 0 || score > scores[target])) {
      store(target, score, null, null);
    }
  }

  /** Offers a score, a value that the code had, and what should have been in its place. */
  public static void reach(int target, double score, Object value, Object better) {
    if (value == null || better == null) {
      reach(target, score);
    } else if (isOpen(target) && improves(target, score)) {
      store(target, score, value, better);
    }
  }

  private static void store(int target, double score, Object value, Object better) {
    synchronized (LOCK) {
      if (state[target] == 0) {
        touched[touchedCount++] = target;
        state[target] = REACHED;
      }
      scores[target] = score;
      had[target] = value;
      wanted[target] = better;
    }
  }

  /** Ends the step, and settles what it covered. With {@code all}, settled targets count too. */
  public static void drain(boolean all, Sink sink) {
    synchronized (LOCK) {
      // Only clearing follows the sink's calls, so that a full heap leaves the step as it was.
      for (int i = 0; i < touchedCount; i++) {
        int target = touched[i];
        if (state[target] == COVERED) {
          if (all || unsettled[target]) {
            sink.covered(target);
          }
        } else if (unsettled[target]) {
          double score = scores[target] > 0 ? Math.min(scores[target], ALMOST) : 0;
          sink.near(target, score, had[target], wanted[target]);
        }
      }
      for (int i = 0; i < touchedCount; i++) {
        int target = touched[i];
        unsettled[target] &= state[target] != COVERED;
        state[target] = 0;
        effort[target] = 0;
        had[target] = null;
        wanted[target] = null;
      }
      touchedCount = 0;
    }
  }

  static void setAllOpen(boolean open) {
    synchronized (LOCK) {
      bornOpen = open;
      Arrays.fill(unsettled, 0, size, open);
    }
  }
}
