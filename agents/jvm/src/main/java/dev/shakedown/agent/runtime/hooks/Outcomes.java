package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Scores;
import dev.shakedown.agent.runtime.Targets;

/** The two targets of a test: the site for true, and the next one for false. */
final class Outcomes {
  private Outcomes() {}

  /** Covers the result's target, and tells whether the other one wants a distance. */
  static boolean wantsOther(boolean result, int site, Heuristic family) {
    Targets.cover(result ? site : site + 1);
    int other = result ? site + 1 : site;
    if (!Targets.isOpen(other)) {
      return false;
    } else if (!family.isOnAt(site)) {
      Targets.reach(other, Scores.FLAT);
      return false;
    }
    return true;
  }

  /** The same for a test that nearly any change makes false, so that only true has a distance. */
  static boolean wantsTrue(boolean result, int site, Heuristic family) {
    boolean wanted = wantsOther(result, site, family);
    if (wanted && result) {
      Targets.reach(site + 1, Scores.FLAT);
    }
    return wanted && !result;
  }

  /** The same for a distance that is too costly to compute at every turn of a loop. */
  static boolean affordsTrue(boolean result, int site, Heuristic family) {
    return wantsTrue(result, site, family) && Targets.affords(site);
  }
}
