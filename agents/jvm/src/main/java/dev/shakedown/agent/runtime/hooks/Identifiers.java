package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Schemas;
import java.util.Map;

/** Watches the parsers of UUIDs, addresses, Base64 and MongoDB's ids. */
public final class Identifiers {
  private Identifiers() {}

  public static void parsing(Object text, String kind, int site) {
    if (Attempts.matters(text, site)) {
      Attempts.begin(Kind.valueOf(kind), text, Heuristic.IDENTIFIERS, site);
    }
  }

  private enum Kind implements Grammar {
    UUID("format", "uuid"),
    URI("format", "uri"),
    URL("format", "url"),
    // Letters and digits only, which all three of Java's decoders take.
    BASE64("pattern", "^(?:(?:[A-Za-z0-9]{4})*(?:[A-Za-z0-9]{2}==|[A-Za-z0-9]{3}=)?)$"),
    OBJECT_ID("pattern", "^(?:[0-9a-f]{24})$");

    private final String keyword;
    private final String value;

    Kind(String keyword, String value) {
      this.keyword = keyword;
      this.value = value;
    }

    @Override
    public double distance(String text) {
      return keyword.equals("pattern")
          ? Automaton.edits(value, 0, text, true)
          : Double.POSITIVE_INFINITY;
    }

    @Override
    public Map<String, Object> schema(String text) {
      return Schemas.of(keyword, value);
    }
  }
}
