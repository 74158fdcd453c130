package dev.shakedown.agent.runtime.beans;

import java.lang.reflect.Method;
import java.util.Map;

/** The place that a violation's path names, as a JSON pointer within the bean. */
public final class Pointer {
  private final StringBuilder text = new StringBuilder();
  private final Naming naming;
  private Shape shape;

  /** The subject is the bean, or a method: then the pointer begins with a parameter's name. */
  public Pointer(Object subject, Iterable<?> path, Naming naming) {
    this.naming = naming;
    shape = Shape.of(subject.getClass());
    for (Object node : path) {
      // A node carries the position in its parent, as in items[0].name.
      if (Boolean.TRUE.equals(Reflection.call(node, "isInIterable"))) {
        Object key = Reflection.call(node, "getKey");
        Object index = Reflection.call(node, "getIndex");
        append(
            key instanceof String || key instanceof Number || key instanceof Enum
                ? key
                : index == null ? 0 : index);
        shape = shape.content();
      }
      String name = (String) Reflection.call(node, "getName");
      String kind = String.valueOf(Reflection.call(node, "getKind"));
      if (kind.equals("PARAMETER") && subject instanceof Method) {
        append(name);
        shape =
            Shape.of(
                ((Method) subject)
                    .getGenericParameterTypes()[
                    (Integer) Reflection.call(node, "getParameterIndex")]);
      } else if (name != null && !name.startsWith("<") && !kind.equals("METHOD")) {
        enter(name);
      }
    }
  }

  private void enter(String field) {
    for (Map.Entry<Property, Shape> each : Property.of(shape).entrySet()) {
      if (each.getKey().field.getName().equals(field)) {
        append(each.getKey().jsonName(naming.within(shape.raw)));
        shape = each.getValue();
        return;
      }
    }
    append(field);
    shape = Shape.ANY;
  }

  private void append(Object part) {
    text.append('/').append(part.toString().replace("~", "~0").replace("/", "~1"));
  }

  /** The declared class of the value there. */
  public Class<?> type() {
    return shape.raw;
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
