package dev.shakedown.agent.runtime;

import dev.shakedown.agent.runtime.beans.Reflection;
import java.util.List;
import java.util.Map;

/** Looks into the trees of Jackson, Gson and org.json, and the plain maps and lists beside them. */
public final class Trees {
  private static final ClassValue<Kind> KINDS =
      new ClassValue<Kind>() {
        @Override
        protected Kind computeValue(Class<?> type) {
          return kindOf(type.getName());
        }
      };

  private Trees() {}

  private enum Kind {
    FOREIGN(null),
    SCALAR(null),
    TEXT("_value"),
    PRIMITIVE("value"),
    CONTAINER("_children"),
    GSON_OBJECT("members"),
    GSON_ARRAY("elements"),
    ORG_OBJECT("map"),
    ORG_ARRAY("myArrayList");

    /** The field that holds the content. A node's methods would set off the hooks again. */
    final String field;

    Kind(String field) {
      this.field = field;
    }
  }

  private static Kind kindOf(String name) {
    int node = name.indexOf("jackson.databind.node.");
    switch (node < 0 ? name : name.substring(name.lastIndexOf('.') + 1)) {
      case "TextNode":
      case "StringNode":
        return Kind.TEXT;
      case "ObjectNode":
      case "ArrayNode":
        return Kind.CONTAINER;
      case "com.google.gson.JsonPrimitive":
        return Kind.PRIMITIVE;
      case "com.google.gson.JsonObject":
        return Kind.GSON_OBJECT;
      case "com.google.gson.JsonArray":
        return Kind.GSON_ARRAY;
      case "org.json.JSONObject":
        return Kind.ORG_OBJECT;
      case "org.json.JSONArray":
        return Kind.ORG_ARRAY;
      case "com.google.gson.JsonNull":
        return Kind.SCALAR;
      default:
        return node >= 0 && name.endsWith("Node") ? Kind.SCALAR : Kind.FOREIGN;
    }
  }

  /** Whether a class, named with slashes, is part of a JSON library and so only does as told. */
  public static boolean isParser(String name) {
    return name.startsWith("com/fasterxml/jackson/databind/")
        || name.startsWith("tools/jackson/databind/")
        || name.startsWith("com/google/gson/")
        || name.startsWith("org/json/");
  }

  public static boolean isNode(Object value) {
    return value != null && KINDS.get(value.getClass()) != Kind.FOREIGN;
  }

  /** The text, map or list within a node. Anything else is given back. */
  public static Object content(Object value) {
    String field = value == null ? null : KINDS.get(value.getClass()).field;
    return field == null ? value : Reflection.field(value, field);
  }

  /** The marker that a text or a node is, or null. */
  public static String marker(Object value) {
    Kind kind = value == null ? Kind.FOREIGN : KINDS.get(value.getClass());
    Object text = kind == Kind.TEXT || kind == Kind.PRIMITIVE ? content(value) : value;
    return Markers.is(text) ? (String) text : null;
  }

  /** What a node holds under a name or at an index, or null. */
  public static Object child(Object node, Object key) {
    Object content = isNode(node) ? content(node) : null;
    if (content instanceof List && key instanceof Integer) {
      int index = (Integer) key;
      return index >= 0 && index < ((List<?>) content).size()
          ? ((List<?>) content).get(index)
          : null;
    }
    return content instanceof Map && key != null ? ((Map<?, ?>) content).get(key) : null;
  }
}
