package dev.shakedown.agent.runtime;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What was done with markers in one step. */
public final class Hints {
  private static final int MAX_HINTS = 200;
  private static final int MAX_GATHERED = 500;
  private static final int MAX_TOLD = 10;

  private final Set<Map<String, Object>> hints = new LinkedHashSet<>();

  // Apart, so that the many things that frameworks try do not crowd out what the app asks for.
  private final Map<String, Set<Object>> appConstants = new LinkedHashMap<>();
  private final Map<String, Set<Object>> libraryConstants = new LinkedHashMap<>();

  /** A marker was compared with a text or a number. */
  public synchronized void constant(String marker, Object value, boolean inApp) {
    if (value instanceof String && marker.equalsIgnoreCase((String) value)) {
      return;
    }
    if (Markers.is(value)) {
      add(marker, "same", value);
      return;
    }
    Map<String, Set<Object>> constants = inApp ? appConstants : libraryConstants;
    if (constants.size() < MAX_HINTS || constants.containsKey(marker)) {
      Set<Object> values = constants.computeIfAbsent(marker, key -> new LinkedHashSet<>());
      if (values.size() < MAX_GATHERED) {
        values.add(value);
      }
    }
  }

  /** A marker should have spelt a value of this schema. */
  public void schema(String marker, Map<String, Object> schema) {
    add(marker, "schema", schema);
  }

  /** A key was missed in the object that holds the marker. */
  public void member(String marker, String key) {
    add(marker, "member", key);
  }

  /** The object that holds the marker should have been of this schema. */
  public void holder(String marker, Map<String, Object> schema) {
    add(marker, "holder", schema);
  }

  private synchronized void add(String marker, String kind, Object what) {
    if (hints.size() < MAX_HINTS) {
      hints.add(Schemas.of("value", marker, kind, what));
    }
  }

  /** The hints, as the protocol has them. */
  public synchronized Collection<Map<String, Object>> all() {
    Set<Map<String, Object>> all = new LinkedHashSet<>();
    addConstants(appConstants, all);
    all.addAll(hints);
    addConstants(libraryConstants, all);
    return all;
  }

  private static void addConstants(Map<String, Set<Object>> from, Set<Map<String, Object>> to) {
    for (Map.Entry<String, Set<Object>> entry : from.entrySet()) {
      List<Object> values = Run.some(new ArrayList<>(entry.getValue()), MAX_TOLD);
      to.add(Schemas.of("value", entry.getKey(), "schema", Schemas.oneOf(values)));
    }
  }
}
