package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Decoys;
import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Markers;
import dev.shakedown.agent.runtime.Run;
import dev.shakedown.agent.runtime.Scores;
import dev.shakedown.agent.runtime.Step;
import dev.shakedown.agent.runtime.Targets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** Watches the tests of collections. */
public final class Lookups {
  /** The most names among which a decoy is looked for. */
  static final int MAX_NAMES = 32;

  private static final int MAX_SOUGHT = 50;

  private Lookups() {}

  public static void searching(Object collection, Object value, int site) {
    if (isTelling(value, site)) {
      inspect(collection, value, Heuristic.COLLECTIONS, site);
    }
  }

  /** Whether a search for the value may show something about a marker or a decoy. */
  static boolean isTelling(Object value, int site) {
    return value instanceof String
        && (Markers.mayBe(value)
            || (site == Hook.IN_LIBRARY ? Step.current().isDecoySeen() : Run.isActive()));
  }

  /** Reports what the search shows. Gives the elements or keys if they are few, or else null. */
  static List<Object> inspect(Object container, Object value, Heuristic family, int site) {
    boolean marker = Markers.is(value);
    int size = Contents.size(container);
    List<Object> elements =
        size > 0 && (marker || size <= MAX_NAMES)
            ? Contents.keys(container, Nearest.MAX_SEEN)
            : null;
    if (elements == null) {
      return null;
    }
    if (marker) {
      hint((String) value, elements, family, site);
      return null;
    }
    Decoys.comparedWithAll(value, elements);
    for (Object element : elements) {
      if (Markers.mayBe(element)) {
        Decoys.comparedWithAll(element, Collections.singleton(value));
        // The collection came from the request. A library's is more likely a cache.
        if (site != Hook.IN_LIBRARY && Markers.is(element) && family.isOnAt(site)) {
          Values.hint((String) element, value, site);
        }
      }
    }
    return elements;
  }

  /** Reports the elements as what a marker that is not among them should have been. */
  static void hint(String marker, List<Object> elements, Heuristic family, int site) {
    if (elements != null && family.isOnAt(site) && !elements.contains(marker)) {
      for (Object element : elements) {
        // What earlier requests have left behind says nothing new.
        if (!(element instanceof String && Markers.looksLikeOne((String) element))) {
          Values.hint(marker, element, site);
        }
      }
    }
  }

  public static void searchingAll(Object collection, Object values, int site) {
    List<Object> sought = Run.isActive() ? Contents.keys(values, MAX_SOUGHT) : null;
    for (int i = 0; sought != null && i < sought.size(); i++) {
      searching(collection, sought.get(i), site);
    }
  }

  public static void contains(
      boolean result, Object collection, Object value, boolean constant, int site) {
    if (Outcomes.affordsTrue(result, site, Heuristic.COLLECTIONS)) {
      Nearest nearest = new Nearest(value, Contents.keys(collection, Nearest.MAX_SEEN));
      nearest.offer(site, nearest.score, constant);
    }
  }

  public static void containsAll(boolean result, Object collection, Object values, int site) {
    if (!Outcomes.affordsTrue(result, site, Heuristic.COLLECTIONS)) {
      return;
    }
    List<Nearest> all = nearestOfEach(collection, values);
    double sum = all.stream().mapToDouble(each -> each.score).sum();
    double score =
        Scores.NOTHING + (1 - Scores.NOTHING) * sum / (all.size() + Math.log(all.size()));
    all.removeIf(each -> each.score == 1);
    if (all.isEmpty()) {
      Targets.reach(site, Scores.FLAT);
    } else {
      // Either collection may be the one that came from the request.
      all.get(0).offer(site, score, Run.turn(2) == 1);
    }
  }

  public static void removeAll(boolean result, Object collection, Object values, int site) {
    if (Outcomes.affordsTrue(result, site, Heuristic.COLLECTIONS)) {
      Nearest best =
          nearestOfEach(collection, values).stream()
              .max(Comparator.comparingDouble(each -> each.score))
              .orElse(new Nearest(null, null));
      best.offer(site, best.score, Run.turn(2) == 1);
    }
  }

  private static List<Nearest> nearestOfEach(Object collection, Object values) {
    List<Object> elements = Contents.keys(collection, Nearest.MAX_SEEN);
    List<Object> sought = Contents.keys(values, MAX_SOUGHT);
    List<Nearest> all = new ArrayList<>();
    for (int i = 0; sought != null && i < sought.size(); i++) {
      all.add(new Nearest(sought.get(i), elements));
    }
    return all;
  }

  public static void isEmpty(boolean result, Object container, int site) {
    if (Outcomes.wantsTrue(
        result, site, container instanceof Map ? Heuristic.MAPS : Heuristic.COLLECTIONS)) {
      int size = Contents.size(container);
      Targets.reach(site, size > 0 ? 1.0 / (1 + size) : Scores.FLAT);
    }
  }
}
