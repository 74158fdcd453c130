package dev.shakedown.agent.json;

import java.util.Collection;
import java.util.Map;

/** Reads and writes the members of the protocol's objects. */
public final class Members {
  private Members() {}

  /** Adds a member, unless it is null, false or an empty list. */
  public static void put(Map<String, Object> object, String name, Object value) {
    boolean empty = value instanceof Collection && ((Collection<?>) value).isEmpty();
    if (value != null && !empty && !Boolean.FALSE.equals(value)) {
      object.put(name, value);
    }
  }

  /** The most rows that a statement asks for. */
  public static int limit(Map<?, ?> statement) {
    Object limit = statement.get("limit");
    if (limit != null && (!(limit instanceof Long) || (Long) limit < 0)) {
      throw new IllegalArgumentException("`limit` must be a whole number from 0");
    }
    return limit == null ? Integer.MAX_VALUE : (int) Math.min((Long) limit, Integer.MAX_VALUE);
  }
}
