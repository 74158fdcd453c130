package dev.shakedown.agent.json;

import java.util.Collection;
import java.util.Map;

/** Writes JSON that a strict reader accepts, whatever the app's values are. */
public final class JsonWriter {
  private static final char REPLACEMENT = 0xFFFD;

  private JsonWriter() {}

  /** One line for maps, collections, texts, numbers, booleans and null. */
  public static String write(Object value) {
    StringBuilder out = new StringBuilder(256);
    write(value, out);
    return out.toString();
  }

  /** Whether JSON can spell the value. */
  public static boolean isFinite(Object value) {
    boolean floating = value instanceof Double || value instanceof Float;
    return !floating || Double.isFinite(((Number) value).doubleValue());
  }

  private static void write(Object value, StringBuilder out) {
    if (value instanceof Integer) {
      out.append(((Integer) value).intValue());
    } else if (value instanceof String) {
      string((String) value, out);
    } else if (value instanceof Collection) {
      String separator = "";
      out.append('[');
      for (Object item : (Collection<?>) value) {
        write(item, out.append(separator));
        separator = ",";
      }
      out.append(']');
    } else if (value instanceof Map) {
      String separator = "";
      out.append('{');
      for (Map.Entry<?, ?> member : ((Map<?, ?>) value).entrySet()) {
        string((String) member.getKey(), out.append(separator));
        write(member.getValue(), out.append(':'));
        separator = ",";
      }
      out.append('}');
    } else {
      out.append(isFinite(value) ? value : null);
    }
  }

  private static void string(String text, StringBuilder out) {
    out.append('"');
    int at = 0;
    while (at < text.length()) {
      int c = text.codePointAt(at);
      at += Character.charCount(c);
      if (c == '"' || c == '\\') {
        out.append('\\').append((char) c);
      } else if (c < ' ') {
        out.append(c < 16 ? "\\u000" : "\\u00").append(Integer.toHexString(c));
      } else if (c >= Character.MIN_SURROGATE && c <= Character.MAX_SURROGATE) {
        out.append(REPLACEMENT);
      } else {
        out.appendCodePoint(c);
      }
    }
    out.append('"');
  }
}
