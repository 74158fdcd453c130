package dev.shakedown.agent.runtime;

/** Probes for casts, which show what type a value from an untyped map should have had. */
public final class Casts {
  private static final double MARKER = 0.5;

  private Casts() {}

  /** Before a cast to what JSON calls {@code type}, or to something that it has no name for. */
  public static void casting(Object value, String type, int target) {
    boolean marker = testing(value, type);
    if (!Targets.isOpen(target)) {
      return;
    }
    boolean plain = value instanceof String || value instanceof Number;
    if (plain && type != null && Heuristic.UNTYPED_MAPS.isOn()) {
      Targets.reach(target, marker ? MARKER : Scores.FLAT, value, Schemas.type(type));
    } else {
      Targets.reach(target, marker ? MARKER : Scores.FLAT);
    }
  }

  /** Before a cast or an instanceof. Tells whether the value is a marker. */
  public static boolean testing(Object value, String type) {
    if (!Heuristic.UNTYPED_MAPS.isOn()) {
      return false;
    }
    boolean node = ("object".equals(type) || "array".equals(type)) && Heuristic.MOCKS.isOn();
    String marker = Markers.is(value) ? (String) value : node ? Trees.marker(value) : null;
    if (marker != null && type != null && !type.equals("string")) {
      Step.current().hints.schema(marker, Schemas.type(type));
    }
    return marker != null;
  }

  public static void passed(Object value, int target) {
    if (value != null) {
      Targets.cover(target);
    }
  }
}
