package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Markers;
import dev.shakedown.agent.runtime.Scores;
import dev.shakedown.agent.runtime.Step;
import dev.shakedown.agent.runtime.Targets;
import dev.shakedown.agent.runtime.Workers;

/** The two targets of a call that returns or throws: the site for passed, the next for failed. */
public final class Attempts {
  private Attempts() {}

  /** Whether anyone cares for this call. In a library, that takes a marker. */
  static boolean matters(Object text, int site) {
    return site >= 0 || Markers.is(text);
  }

  /** The call is about to parse a text. Its distance is computed only if it fails. */
  static void begin(Grammar grammar, Object input, Heuristic family, int site) {
    boolean steer = grammar != null && family.isOnAt(site);
    String text = Values.text(input);
    if (steer && Markers.is(text)) {
      Step.current().hints.schema(text, grammar.schema(text));
    }
    if (site >= 0) {
      Workers.current().attempt(() -> failed(steer ? grammar : null, text, site));
    }
  }

  private static void failed(Grammar grammar, String text, int site) {
    Targets.cover(site + 1);
    if (grammar == null) {
      Targets.reach(site, Scores.FLAT);
    } else if (text == null) {
      Targets.reach(site, Scores.NOTHING);
    } else if (Targets.isOpen(site) && Targets.affords(site)) {
      Targets.reach(
          site, Scores.of(Math.max(1, grammar.distance(text))), text, grammar.schema(text));
    }
  }

  public static void passed(int site) {
    if (site >= 0) {
      Workers.current().succeeded();
      Targets.cover(site);
      Targets.reach(site + 1, Scores.FLAT);
    }
  }
}
