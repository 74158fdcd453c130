package dev.shakedown.agent.runtime;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Builds small JSON objects, most of them schemas. */
public final class Schemas {
  private Schemas() {}

  /** An object of names and values, given in turn. */
  public static Map<String, Object> of(Object... members) {
    Map<String, Object> object = new LinkedHashMap<>();
    for (int i = 0; i < members.length; i += 2) {
      object.put((String) members[i], members[i + 1]);
    }
    return object;
  }

  public static Map<String, Object> type(String name) {
    return of("type", name);
  }

  public static Map<String, Object> oneOf(List<?> values) {
    return of("enum", values);
  }
}
