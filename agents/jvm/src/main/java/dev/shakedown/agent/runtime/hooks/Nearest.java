package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Run;
import dev.shakedown.agent.runtime.Schemas;
import dev.shakedown.agent.runtime.Scores;
import dev.shakedown.agent.runtime.Targets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** How near a value is to being among some others. */
final class Nearest {
  /** How many elements of a collection are looked at. */
  static final int MAX_SEEN = 500;

  private static final int MAX_TOLD = 10;

  final double score;

  private final Object value;
  private final List<?> elements;
  private int best = -1;

  /** The elements are null if they are not known. */
  Nearest(Object value, List<?> elements) {
    this.value = value;
    this.elements = elements;
    double least = Double.POSITIVE_INFINITY;
    for (int i = 0; elements != null && i < elements.size(); i++) {
      double gap = Values.gap(value, elements.get(i));
      if (gap < least) {
        least = gap;
        best = i;
      }
    }
    boolean nothing = value == null || elements != null && elements.isEmpty();
    score = nothing ? Scores.NOTHING : least == 0 ? 1 : Scores.of(least);
  }

  /** Offers a score with these operands. If the value is a literal, an element must change. */
  void offer(int target, double total, boolean constant) {
    if (best < 0 || Values.plain(value) == null) {
      Targets.reach(target, total);
    } else if (constant) {
      Targets.reach(target, total, Values.plain(elements.get(best)), Values.plain(value));
    } else if (Targets.improves(target, total)) {
      Targets.reach(target, total, Values.plain(value), choices());
    }
  }

  /** The nearest elements, and for the rest of a large collection a few others in turn. */
  Map<String, Object> choices() {
    List<Object> others = new ArrayList<>();
    for (int i = 0; i < elements.size(); i++) {
      if (i != best && Values.areAlike(value, elements.get(i))) {
        others.add(Values.plain(elements.get(i)));
      }
    }
    List<Object> choices = new ArrayList<>(Run.some(others, MAX_TOLD - 1));
    if (best >= 0) {
      choices.add(0, Values.plain(elements.get(best)));
    }
    return Schemas.oneOf(choices);
  }
}
