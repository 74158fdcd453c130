package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Markers;
import dev.shakedown.agent.runtime.Scores;
import dev.shakedown.agent.runtime.Targets;

/** Watches {@code equals} of any type, and judges it by the operands' types. */
public final class Equality {
  private Equality() {}

  public static void comparing(Object a, Object b, int site) {
    if (Markers.mayBe(a) || Markers.mayBe(b)) {
      Values.compared(a, b, Heuristic.EQUALITY, site);
    }
  }

  public static void equal(boolean result, Object a, Object b, int site) {
    if (Dates.isDate(a)) {
      Dates.equal(result, a, b, site);
    } else if (Outcomes.wantsTrue(result, site, Heuristic.EQUALITY)) {
      if (Values.areAlike(a, b)) {
        Targets.reach(site, Scores.of(Values.gap(a, b)), Values.plain(a), Values.plain(b));
      } else {
        Targets.reach(site, a == null || b == null ? Scores.NOTHING : Scores.FLAT);
      }
    }
  }
}
