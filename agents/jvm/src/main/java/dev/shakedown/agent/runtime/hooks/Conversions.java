package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Decoys;
import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Markers;
import dev.shakedown.agent.runtime.Step;
import dev.shakedown.agent.runtime.Trees;
import dev.shakedown.agent.runtime.beans.Naming;
import dev.shakedown.agent.runtime.beans.Shape;
import dev.shakedown.agent.runtime.beans.TypeSchema;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Watches the second stage of parsing, where a part of a tree or of a map gets its type. */
final class Conversions {
  private static final int MAX_ITEMS = 8;
  private static final int MAX_DEPTH = 3;
  private static final int MAX_MEMBERS = 200;
  private static final int MAX_TEXT = 1 << 16;

  /** From the decoy's name on. */
  private static final Pattern DECOY =
      Pattern.compile("\"" + Decoys.MEMBER + "\"\\s*:\\s*\"([^\"]+)\"");

  private Conversions() {}

  private static boolean isOn() {
    return Heuristic.MOCKS.isOn() && Heuristic.BODIES.isOn();
  }

  static void ofValue(Object mapper, Object value, Object target) {
    // Bodies tells of a marker that is a text.
    if (isOn() && !(value instanceof String)) {
      convert(value, Shape.of(target), mapper, 0);
    }
  }

  private static void convert(Object value, Shape shape, Object mapper, int depth) {
    Object content = Trees.content(value);
    if (Markers.is(content)) {
      Map<String, Object> schema = TypeSchema.ofKnown(shape, Naming.of(mapper));
      if (!schema.isEmpty()) {
        Step.current().hints.schema((String) content, schema);
      }
    } else if (content instanceof Map) {
      hold(Trees.marker(Contents.value(content, Decoys.MEMBER, MAX_MEMBERS)), shape, mapper);
    } else if (content instanceof Collection && shape.isList() && depth < MAX_DEPTH) {
      List<Object> items = Contents.keys(content, MAX_ITEMS);
      for (int i = 0; items != null && i < items.size(); i++) {
        convert(items.get(i), shape.content(), mapper, depth + 1);
      }
    }
  }

  private static void hold(String marker, Shape shape, Object mapper) {
    if (marker != null) {
      Map<String, Object> schema = TypeSchema.ofKnown(shape, Naming.of(mapper));
      if (schema.containsKey("properties") || schema.containsKey("additionalProperties")) {
        Step.current().hints.holder(marker, schema);
      }
    }
  }

  /**
   * Some apps convert by writing a part out and parsing that. Tells whether this is such a text.
   */
  static boolean ofText(Object mapper, String text, Object target) {
    if (!isOn() || text.length() > MAX_TEXT) {
      return false;
    }
    if (text.length() > 2 && text.charAt(0) == '"') {
      String inner = text.substring(1, text.length() - 1);
      convert(inner, Shape.of(target), mapper, 0);
      return Markers.is(inner);
    }
    String marker = text.contains(Decoys.MEMBER) ? outermostDecoy(text) : null;
    if (marker != null) {
      Shape shape = Shape.of(target);
      boolean list = text.trim().startsWith("[");
      if (list == shape.isList()) {
        hold(marker, list ? shape.content() : shape, mapper);
      }
    }
    return marker != null;
  }

  /** The marker in the decoy of an object that no other object holds, or null. */
  private static String outermostDecoy(String json) {
    Matcher decoy = DECOY.matcher(json);
    int depth = 0;
    boolean quoted = false;
    for (int at = 0; at < json.length(); at++) {
      char c = json.charAt(at);
      if (quoted) {
        at += c == '\\' ? 1 : 0;
        quoted = c != '"';
      } else if (c == '"') {
        if (depth == 1 && decoy.region(at, json.length()).lookingAt()) {
          return Trees.marker(decoy.group(1));
        }
        quoted = true;
      } else if (c == '{' || c == '}') {
        depth += c == '{' ? 1 : -1;
      }
    }
    return null;
  }
}
