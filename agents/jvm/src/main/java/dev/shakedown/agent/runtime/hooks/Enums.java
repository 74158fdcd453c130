package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Markers;
import dev.shakedown.agent.runtime.Schemas;
import dev.shakedown.agent.runtime.Scores;
import dev.shakedown.agent.runtime.beans.Reflection;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Watches the look-up of an enum's constant by its name. */
public final class Enums {
  private static final ClassValue<List<String>> NAMES =
      new ClassValue<List<String>>() {
        @Override
        protected List<String> computeValue(Class<?> type) {
          // From the fields, since asking for the constants would initialize the class.
          List<String> names = new ArrayList<>();
          for (Field field : Reflection.declaredFields(type)) {
            if (field.isEnumConstant()) {
              names.add(field.getName());
            }
          }
          return names;
        }
      };

  private Enums() {}

  public static void parsing(Class<?> type, Object text, int site) {
    if (Attempts.matters(text, site)) {
      Attempts.begin(
          type != null && type.isEnum() ? new Constants(type) : null, text, Heuristic.ENUMS, site);
    }
  }

  private static final class Constants implements Grammar {
    private final Class<?> type;

    Constants(Class<?> type) {
      this.type = type;
    }

    @Override
    public double distance(String text) {
      return NAMES.get(type).stream()
          .mapToDouble(name -> Scores.gap(text, name))
          .min()
          .orElse(Double.POSITIVE_INFINITY);
    }

    @Override
    public Map<String, Object> schema(String text) {
      return Markers.is(text)
          ? Schemas.oneOf(NAMES.get(type))
          : new Nearest(text, NAMES.get(type)).choices();
    }
  }
}
