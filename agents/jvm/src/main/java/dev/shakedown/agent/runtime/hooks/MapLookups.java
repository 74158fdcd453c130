package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Decoys;
import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Markers;
import dev.shakedown.agent.runtime.Scores;
import dev.shakedown.agent.runtime.Step;
import dev.shakedown.agent.runtime.Targets;
import dev.shakedown.agent.runtime.Trees;
import java.util.Collections;
import java.util.List;

/** Watches the look-ups in maps, which also show what the app expects of an untyped object. */
public final class MapLookups {
  private MapLookups() {}

  /** Sees a decoy go into a map, such as that of the parameters or of a parsed object. */
  public static void storing(Object key, int site) {
    if (Markers.mayBe(key) && (Decoys.MEMBER.equals(key) || Decoys.place(key) != null)) {
      Step.current().markDecoySeen();
    }
  }

  public static void searching(Object map, Object key, int site) {
    if (Lookups.isTelling(key, site)) {
      inspect(map, (String) key, site);
    }
  }

  private static void inspect(Object map, String key, int site) {
    List<Object> keys = Lookups.inspect(map, key, Heuristic.MAPS, site);
    if (keys != null
        && keys.contains(Decoys.MEMBER)
        && !keys.contains(key)
        && Heuristic.UNTYPED_MAPS.isOnAt(site)) {
      Object value = Contents.value(map, Decoys.MEMBER, Lookups.MAX_NAMES);
      Object marker = Heuristic.MOCKS.isOn() ? Trees.marker(value) : value;
      if (Markers.is(marker)) {
        Step.current().hints.member((String) marker, key);
      }
    }
  }

  public static void searchingValues(Object map, Object value, int site) {
    if (Markers.is(value)) {
      Lookups.hint((String) value, Contents.values(map, Nearest.MAX_SEEN), Heuristic.MAPS, site);
    }
  }

  public static void containsKey(
      boolean result, Object map, Object key, boolean constant, int site) {
    if (Outcomes.affordsTrue(result, site, Heuristic.MAPS)) {
      Nearest nearest = new Nearest(key, Contents.keys(map, Nearest.MAX_SEEN));
      if (nearest.score == 1) {
        // The key is there, and its value is what stands for a missing one.
        Targets.reach(site, Scores.FLAT);
      } else {
        nearest.offer(site, nearest.score, constant);
      }
    }
  }

  public static void got(
      Object result, Object map, Object key, Object missing, boolean constant, int site) {
    containsKey(result != missing, map, key, constant, site);
  }

  public static void containsValue(boolean result, Object map, Object value, int site) {
    if (Outcomes.affordsTrue(result, site, Heuristic.MAPS)) {
      Nearest nearest = new Nearest(value, Contents.values(map, Nearest.MAX_SEEN));
      nearest.offer(site, nearest.score, false);
    }
  }

  /** A removal or a replacement that depends on both the key and its value. */
  public static void hasEntry(boolean result, Object map, Object key, Object value, int site) {
    if (!Outcomes.affordsTrue(result, site, Heuristic.MAPS)) {
      return;
    }
    Nearest byKey = new Nearest(key, Contents.keys(map, Nearest.MAX_SEEN));
    if (byKey.score < 1) {
      byKey.offer(site, (byKey.score + Scores.NOTHING) / 2, false);
    } else {
      Nearest byValue =
          new Nearest(value, Collections.singletonList(Contents.value(map, key, Nearest.MAX_SEEN)));
      byValue.offer(site, (1 + byValue.score) / 2, false);
    }
  }
}
