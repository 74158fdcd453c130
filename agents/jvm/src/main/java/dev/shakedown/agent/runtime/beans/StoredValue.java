package dev.shakedown.agent.runtime.beans;

import dev.shakedown.agent.runtime.Schemas;
import java.lang.annotation.Annotation;
import java.lang.reflect.Field;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** What a stored value must be like for the app to load it, and to find it valid. */
final class StoredValue {
  private StoredValue() {}

  static boolean isRequired(Class<?> type, List<Annotation> annotations) {
    return type.isPrimitive()
        || annotations.stream().anyMatch(rule -> Constraints.demandsValue(rule) && isDefault(rule));
  }

  /** A rule of another group holds only in some requests. */
  private static boolean isDefault(Annotation rule) {
    Object groups = Reflection.call(rule, "groups");
    return !(groups instanceof Class<?>[])
        || ((Class<?>[]) groups).length == 0
        || Arrays.stream((Class<?>[]) groups).anyMatch(g -> g.getSimpleName().equals("Default"));
  }

  /** The schema of a JPA attribute's column. */
  static Map<String, Object> inColumn(Class<?> type, List<Annotation> annotations) {
    if (type.isEnum()) {
      Annotation enumerated = Jpa.find(annotations, "Enumerated");
      Object code = Reflection.call(Reflection.annotation(annotations, "JdbcTypeCode"), "value");
      boolean named =
          Reflection.text(enumerated, "value", "").equals("STRING")
              || enumerated == null && code != null;
      return Schemas.oneOf(constants(type, named));
    }
    Map<String, Object> schema = Schemas.of();
    Shape shape = Shape.of(type);
    if (shape.isBean() || shape.isList() || shape.isMap()) {
      return schema;
    }
    addLimits(schema, type);
    addRules(schema, type, annotations);
    if (isTime(type)) {
      // The column's type says how a time is spelt. What is left is past or future.
      Object only = schema.get("enum");
      schema.clear();
      if (only != null) {
        boolean date =
            type == LocalDate.class
                || type.getName().equals("java.sql.Date")
                || Reflection.text(Jpa.find(annotations, "Temporal"), "value", "").equals("DATE");
        String day = ((List<?>) only).get(0).toString().split("T")[0];
        schema.put("enum", Collections.singletonList(date ? day : day + " 12:00:00"));
      }
    }
    return schema;
  }

  static boolean isTime(Class<?> type) {
    return type.getSimpleName()
        .matches("(Local|Offset|Zoned)?Date(Time)?|Instant|Timestamp|Calendar");
  }

  /** What the Java type holds, where a column may hold more. */
  private static void addLimits(Map<String, Object> schema, Class<?> type) {
    if (type == byte.class || type == Byte.class) {
      schema.putAll(Schemas.of("minimum", Byte.MIN_VALUE, "maximum", Byte.MAX_VALUE));
    } else if (type == short.class || type == Short.class) {
      schema.putAll(Schemas.of("minimum", Short.MIN_VALUE, "maximum", Short.MAX_VALUE));
    } else if (type == char.class || type == Character.class) {
      schema.putAll(Schemas.of("minLength", 1, "maxLength", 1));
    } else if (type == UUID.class) {
      schema.put("format", "uuid");
    }
  }

  /** The names or the ordinals. The class is not initialized, as that would run the app's code. */
  static List<Object> constants(Class<?> type, boolean named) {
    List<Object> constants = new ArrayList<>();
    for (Field field : Reflection.declaredFields(type)) {
      if (field.isEnumConstant()) {
        constants.add(named ? field.getName() : (Object) constants.size());
      }
    }
    return constants;
  }

  static void addRules(Map<String, Object> schema, Class<?> type, List<Annotation> annotations) {
    for (Annotation rule : annotations) {
      if (isDefault(rule)) {
        Constraints.schema(rule, type).forEach((name, value) -> tighten(schema, name, value));
      }
    }
  }

  /** Adds a keyword. Of two bounds the stricter stays, and of two others the first. */
  static void tighten(Map<String, Object> schema, String name, Object value) {
    Object old = schema.putIfAbsent(name, value);
    if (old instanceof Number && value instanceof Number) {
      boolean larger = ((Number) value).doubleValue() > ((Number) old).doubleValue();
      if (larger == (name.startsWith("min") || name.equals("exclusiveMinimum"))) {
        schema.put(name, value);
      }
    }
  }
}
