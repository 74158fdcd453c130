package dev.shakedown.agent.protocol;

import dev.shakedown.agent.json.JsonWriter;
import dev.shakedown.agent.runtime.Schemas;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Keeps the app's values to what is worth sending and can be sent. */
final class Operands {
  private static final int MAX_TEXT = 1000;

  private Operands() {}

  /** The value with its texts cut short, or null if nothing of use is left. */
  static Object fit(Object value) {
    if (value instanceof String) {
      String text = (String) value;
      return text.length() > MAX_TEXT ? text.substring(0, MAX_TEXT) : text;
    }
    Object choices = value instanceof Map ? ((Map<?, ?>) value).get("enum") : null;
    if (choices != null) {
      List<Object> fitted = new ArrayList<>();
      for (Object choice : (List<?>) choices) {
        fitted.add(fit(choice));
      }
      fitted.removeIf(Objects::isNull);
      return fitted.isEmpty() ? null : Schemas.oneOf(fitted);
    }
    if (value instanceof BigDecimal || value instanceof BigInteger) {
      boolean readable = Double.isFinite(((Number) value).doubleValue());
      return readable && value.toString().length() <= MAX_TEXT ? value : null;
    }
    return JsonWriter.isFinite(value) ? value : null;
  }

  static List<Object> hints(Collection<Map<String, Object>> hints) {
    List<Object> fitted = new ArrayList<>();
    for (Map<String, Object> hint : hints) {
      Map<String, Object> copy = new LinkedHashMap<>(hint);
      copy.replaceAll((name, value) -> name.equals("schema") ? fit(value) : value);
      if (!copy.containsValue(null)) {
        fitted.add(copy);
      }
    }
    return fitted;
  }
}
