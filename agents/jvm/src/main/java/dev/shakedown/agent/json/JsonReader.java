package dev.shakedown.agent.json;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads JSON into maps, lists, texts, longs, BigDecimals, booleans and null. */
public final class JsonReader {
  /** MongoDB nests documents 100 deep. */
  private static final int MAX_DEPTH = 128;

  private final String text;
  private int at;

  private JsonReader(String text) {
    this.text = text;
  }

  /** Reads a whole text that must be an object, or throws IllegalArgumentException. */
  public static Map<String, Object> object(String text) {
    JsonReader reader = new JsonReader(text);
    reader.expect('{');
    Map<String, Object> object = reader.members(0);
    if (!text.substring(reader.at).trim().isEmpty()) {
      throw reader.error();
    }
    return object;
  }

  /** A member that is a list; one that is left out is empty. */
  public static List<?> list(Map<?, ?> object, String name) {
    Object value = object.get(name);
    if (value != null && !(value instanceof List)) {
      throw new IllegalArgumentException("`" + name + "` must be a list");
    }
    return value == null ? Collections.emptyList() : (List<?>) value;
  }

  private Object value(int depth) {
    if (depth > MAX_DEPTH) {
      throw error();
    } else if (accept('{')) {
      return members(depth);
    } else if (accept('[')) {
      return items(depth);
    }
    return accept('"') ? string() : word();
  }

  private Map<String, Object> members(int depth) {
    Map<String, Object> object = new LinkedHashMap<>();
    if (!accept('}')) {
      do {
        expect('"');
        String name = string();
        expect(':');
        object.put(name, value(depth + 1));
      } while (accept(','));
      expect('}');
    }
    return object;
  }

  private List<Object> items(int depth) {
    List<Object> list = new ArrayList<>();
    if (!accept(']')) {
      do {
        list.add(value(depth + 1));
      } while (accept(','));
      expect(']');
    }
    return list;
  }

  private String string() {
    StringBuilder out = new StringBuilder();
    for (char c = next(); c != '"'; c = next()) {
      out.append(c == '\\' ? escaped() : c);
    }
    return out.toString();
  }

  private char escaped() {
    char c = next();
    if (c == 'u') {
      return (char) Integer.parseInt(new String(new char[] {next(), next(), next(), next()}), 16);
    }
    int index = "\"\\/bfnrt".indexOf(c);
    if (index < 0) {
      throw error();
    }
    return "\"\\/\b\f\n\r\t".charAt(index);
  }

  private Object word() {
    int start = at;
    while (at < text.length() && text.charAt(at) > ' ' && ",]}".indexOf(text.charAt(at)) < 0) {
      at++;
    }
    String word = text.substring(start, at);
    if (word.equals("null")) {
      return null;
    } else if (word.equals("true") || word.equals("false")) {
      return Boolean.valueOf(word);
    }
    try {
      BigDecimal number = new BigDecimal(word);
      boolean whole = number.scale() == 0 && number.unscaledValue().bitLength() < Long.SIZE;
      return whole ? (Object) number.longValue() : number;
    } catch (NumberFormatException e) {
      throw error();
    }
  }

  private char next() {
    if (at >= text.length()) {
      throw error();
    }
    return text.charAt(at++);
  }

  private boolean accept(char c) {
    while (at < text.length() && text.charAt(at) <= ' ') {
      at++;
    }
    boolean found = at < text.length() && text.charAt(at) == c;
    if (found) {
      at++;
    }
    return found;
  }

  private void expect(char c) {
    if (!accept(c)) {
      throw error();
    }
  }

  private IllegalArgumentException error() {
    return new IllegalArgumentException("not a JSON object: see character " + (at + 1));
  }
}
