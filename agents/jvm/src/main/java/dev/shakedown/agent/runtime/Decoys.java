package dev.shakedown.agent.runtime;

import java.util.Collection;

/** The names that the tester plants, to see which others the app has in mind. */
public final class Decoys {
  public static final String QUERY = "sdDecoy";
  public static final String HEADER = "x-sd-decoy";
  public static final String MEMBER = "sdMap";

  private Decoys() {}

  /** The part of the request for which the value is the decoy, or null. */
  public static String place(Object value) {
    if (!(value instanceof String)) {
      return null;
    }
    String text = (String) value;
    return QUERY.equalsIgnoreCase(text) ? "query" : HEADER.equalsIgnoreCase(text) ? "header" : null;
  }

  /** If the value is a decoy, the names are those of parameters or headers. */
  public static void comparedWithAll(Object value, Collection<?> names) {
    String place = place(value);
    if (place != null) {
      Step.current().markDecoySeen();
      for (Object name : names) {
        read(place, name);
      }
    }
  }

  /** Notes that the app wants to know of a name. */
  public static void read(String place, Object name) {
    if (Heuristic.PARAMETERS.isOn() && name instanceof String && place(name) == null) {
      String text = (String) name;
      if (!text.isEmpty() && !Markers.looksLikeOne(text)) {
        Step.current().read(place, text);
      }
    }
  }
}
