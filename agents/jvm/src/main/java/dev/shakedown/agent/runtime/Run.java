package dev.shakedown.agent.runtime;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;

/** The time from a tester's hello to the end of its connection. */
public final class Run {
  private static boolean active;
  private static int takes;

  private Run() {}

  /** Forgets all that earlier runs settled, watched and gathered. */
  public static void begin(Collection<?> without) {
    Targets.setAllOpen(true);
    Markers.watch(Collections.emptyList());
    Workers.begin();
    Step.next();
    Heuristic.enableAllBut(without);
    takes = 0;
    active = true;
  }

  /** Leaves the app to itself: only coverage is still noted. */
  public static void end() {
    active = false;
    Heuristic.disableAll();
    Markers.ignoreAll();
    Targets.setAllOpen(false);
  }

  public static boolean isActive() {
    return active;
  }

  /** Moves on to other choices, where only one of several can be reported. */
  public static void rotate() {
    takes = (takes + 1) & Integer.MAX_VALUE;
  }

  /** Which of so many choices has its turn in this step. */
  public static int turn(int choices) {
    return takes % choices;
  }

  /** At most so many of the items: a window that moves on from step to step. */
  public static <T> List<T> some(List<T> items, int limit) {
    if (items.size() <= limit) {
      return items;
    }
    List<T> window = new ArrayList<>();
    for (int i = 0; i < limit; i++) {
      window.add(items.get((int) (((long) takes * limit + i) % items.size())));
    }
    return window;
  }
}
