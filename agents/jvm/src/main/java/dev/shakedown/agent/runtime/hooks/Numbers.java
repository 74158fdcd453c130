package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Markers;
import dev.shakedown.agent.runtime.Schemas;
import dev.shakedown.agent.runtime.Scores;
import dev.shakedown.agent.runtime.Step;
import dev.shakedown.agent.runtime.Targets;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** Watches the parsers of numbers and booleans. */
public final class Numbers {
  private static final Map<String, Grammar> GRAMMARS = new HashMap<>();

  static {
    GRAMMARS.put(
        "Byte",
        new Digits(
            2,
            Schemas.of("type", "integer", "minimum", Byte.MIN_VALUE, "maximum", Byte.MAX_VALUE)));
    GRAMMARS.put(
        "Short",
        new Digits(
            4,
            Schemas.of("type", "integer", "minimum", Short.MIN_VALUE, "maximum", Short.MAX_VALUE)));
    GRAMMARS.put("Integer", new Digits(9, Schemas.of("type", "integer", "format", "int32")));
    GRAMMARS.put("Long", new Digits(18, Schemas.of("type", "integer", "format", "int64")));
    GRAMMARS.put("Float", new Digits(Integer.MAX_VALUE, Schemas.type("number")));
    GRAMMARS.put("Double", GRAMMARS.get("Float"));
  }

  private Numbers() {}

  public static void parsing(Object text, String type, int site) {
    if (Attempts.matters(text, site)) {
      Attempts.begin(GRAMMARS.get(type), text, Heuristic.NUMBERS, site);
    }
  }

  public static void parsingBoolean(String text, int site) {
    if (Markers.is(text) && Heuristic.NUMBERS.isOnAt(site)) {
      Step.current().hints.schema(text, Schemas.type("boolean"));
    }
  }

  /** The result is worked out again, since it comes both boxed and plain. */
  public static void parsedBoolean(String text, int site) {
    boolean result = Boolean.parseBoolean(text);
    if (!Outcomes.wantsOther(result, site, Heuristic.NUMBERS)) {
      return;
    }
    if (result) {
      Targets.reach(site + 1, Scores.FLAT, text, "false");
    } else if (text == null) {
      Targets.reach(site, Scores.NOTHING);
    } else {
      Targets.reach(
          site, Scores.of(Scores.gap(text.toLowerCase(Locale.ROOT), "true")), text, "true");
    }
  }

  /** Digits after an optional minus. Those with no limit to their length may also have a point. */
  private static final class Digits implements Grammar {
    private final int safeLength;
    private final Map<String, Object> schema;

    Digits(int safeLength, Map<String, Object> schema) {
      this.safeLength = safeLength;
      this.schema = schema;
    }

    @Override
    public double distance(String text) {
      double sum = text.isEmpty() ? Scores.PER_LENGTH : 0;
      int savedByPoint = 0;
      for (int i = 0; i < text.length(); i++) {
        char c = text.charAt(i);
        int gap = Scores.outside(c, '0', '9');
        if (i == 0 && text.length() > 1) {
          gap = Math.min(gap, Math.abs(c - '-'));
        }
        savedByPoint = Math.max(savedByPoint, gap - Math.abs(c - '.'));
        sum += i < safeLength ? gap : Scores.PER_LENGTH;
      }
      return safeLength == Integer.MAX_VALUE && text.length() > 1 ? sum - savedByPoint : sum;
    }

    @Override
    public Map<String, Object> schema(String text) {
      return schema;
    }
  }
}
