package dev.shakedown.agent.runtime.beans;

import dev.shakedown.agent.runtime.Schemas;
import java.lang.annotation.Annotation;
import java.lang.reflect.Field;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Describes a Java type as a JSON Schema that stands on its own. */
public final class TypeSchema {
  private static final int MAX_BEANS = 100;
  private static final int MAX_NESTING = 12;
  private static final Map<String, Map<String, Object>> SIMPLE = new HashMap<>();

  private static final ClassValue<Map<List<Object>, Map<String, Object>>> CACHE =
      new ClassValue<Map<List<Object>, Map<String, Object>>>() {
        @Override
        protected Map<List<Object>, Map<String, Object>> computeValue(Class<?> type) {
          return new ConcurrentHashMap<>();
        }
      };

  static {
    simple(Schemas.type("string"), "String", "CharSequence");
    simple(Schemas.of("type", "string", "minLength", 1, "maxLength", 1), "char", "Character");
    simple(Schemas.type("boolean"), "boolean", "Boolean");
    simple(Schemas.of("type", "integer", "minimum", -128, "maximum", 127), "byte", "Byte");
    simple(Schemas.of("type", "integer", "minimum", -32768, "maximum", 32767), "short", "Short");
    simple(Schemas.of("type", "integer", "format", "int32"), "int", "Integer");
    simple(Schemas.of("type", "integer", "format", "int64"), "long", "Long", "BigInteger");
    simple(Schemas.type("number"), "float", "Float", "double", "Double", "BigDecimal", "Number");
    simple(format("date"), "LocalDate");
    simple(
        format("date-time"),
        "Date",
        "Calendar",
        "Timestamp",
        "Instant",
        "OffsetDateTime",
        "ZonedDateTime");
    // The formats of JSON Schema demand an offset, which these refuse.
    String time = "([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]";
    simple(Schemas.of("type", "string", "pattern", "^" + time + "$"), "LocalTime");
    simple(
        Schemas.of(
            "type",
            "string",
            "pattern",
            "^(19|20)[0-9]{2}-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])T" + time + "$"),
        "LocalDateTime");
    simple(format("duration"), "Duration");
    simple(format("uuid"), "UUID");
    simple(format("uri"), "URI");
    simple(format("url"), "URL");
    simple(format("byte"), "byte[]");
  }

  private final Naming naming;
  private final Deque<Shape> open = new ArrayDeque<>();
  private final Map<Shape, String> recursive = new HashMap<>();
  private final Map<String, Object> definitions = new LinkedHashMap<>();
  private int beans;

  private TypeSchema(Naming naming) {
    this.naming = naming;
  }

  private static void simple(Map<String, Object> schema, String... names) {
    for (String name : names) {
      SIMPLE.put(name, schema);
    }
  }

  private static Map<String, Object> format(String name) {
    return Schemas.of("type", "string", "format", name);
  }

  /** The schema of a whole document. Only types that contain themselves are under {@code $defs}. */
  public static Map<String, Object> of(Shape shape, Naming naming) {
    return CACHE
        .get(shape.raw)
        .computeIfAbsent(
            Arrays.asList(shape, naming),
            key -> {
              TypeSchema builder = new TypeSchema(naming);
              Map<String, Object> schema = builder.describe(shape);
              if (!builder.definitions.isEmpty()) {
                schema.put("$defs", builder.definitions);
              }
              return schema.isEmpty() ? Schemas.type("object") : schema;
            });
  }

  /** Like {@link #of}, but without its guess that what may be anything is an object. */
  public static Map<String, Object> ofKnown(Shape shape, Naming naming) {
    if (isTree(shape.raw)) {
      String name = shape.raw.getSimpleName();
      return name.contains("Array")
          ? Schemas.type("array")
          : name.contains("Object") ? Schemas.type("object") : Schemas.of();
    } else if (shape.raw == Object.class) {
      return Schemas.of();
    }
    Map<String, Object> schema = of(shape, naming);
    return Schemas.of().equals(schema.get("items")) ? Schemas.type("array") : schema;
  }

  /** The JSON type of a class's values, or null. */
  static String jsonType(Class<?> type) {
    Shape shape = Shape.of(type);
    return shape.isBean()
        ? "object"
        : (String) new TypeSchema(Naming.AS_IS).describe(shape).get("type");
  }

  /** The schema of a JDK class whose value is a text, a number or a boolean; else null. */
  static Map<String, Object> plain(Class<?> type) {
    Map<String, Object> simple = SIMPLE.get(type.getSimpleName());
    return simple == null ? null : new LinkedHashMap<>(simple);
  }

  private Map<String, Object> describe(Shape shape) {
    Map<String, Object> simple = shape.isBean() || shape.raw.isEnum() ? null : plain(shape.raw);
    if (simple != null) {
      return simple;
    } else if (shape.raw.isEnum()) {
      return Schemas.of("type", "string", "enum", constants(shape.raw));
    } else if (shape.isList()) {
      return Schemas.of("type", "array", "items", describe(shape.content()));
    } else if (shape.isMap()) {
      Map<String, Object> values = describe(shape.content());
      return values.isEmpty()
          ? Schemas.type("object")
          : Schemas.of("type", "object", "additionalProperties", values);
    } else if (shape.raw == Optional.class || shape.raw.getSimpleName().equals("JsonNullable")) {
      return describe(shape.content());
    }
    return shape.isBean() && !isTree(shape.raw) ? bean(shape) : Schemas.of();
  }

  private static boolean isTree(Class<?> type) {
    String name = type.getName();
    return name.contains("jackson.databind.")
        || name.startsWith("com.google.gson.")
        || name.startsWith("org.json.");
  }

  private static List<String> constants(Class<?> type) {
    List<String> names = new ArrayList<>();
    for (Field field : Reflection.declaredFields(type)) {
      if (field.isEnumConstant()) {
        String declared = Property.declaredName(Arrays.asList(field.getAnnotations()));
        names.add(declared == null ? field.getName() : declared);
      }
    }
    return names;
  }

  private Map<String, Object> bean(Shape shape) {
    if (open.contains(shape) || recursive.containsKey(shape)) {
      recursive.putIfAbsent(
          shape, shape.raw.getSimpleName().replaceAll("\\W", "") + (recursive.size() + 1));
      return Schemas.of("$ref", "#/$defs/" + recursive.get(shape));
    } else if (++beans > MAX_BEANS || open.size() >= MAX_NESTING) {
      return Schemas.type("object");
    }
    open.push(shape);
    Map<String, Object> properties = new LinkedHashMap<>();
    Set<String> required = new LinkedHashSet<>();
    Property.of(shape)
        .forEach(
            (property, type) -> {
              String name = property.jsonName(naming.within(shape.raw));
              if (!property.isIgnored() && !properties.containsKey(name)) {
                Map<String, Object> schema = describe(type);
                for (Annotation rule : property.annotations) {
                  Constraints.schema(rule, type.raw).forEach(schema::putIfAbsent);
                  if (Constraints.demandsValue(rule)) {
                    required.add(name);
                  }
                }
                properties.put(name, schema);
              }
            });
    open.pop();
    Map<String, Object> schema = Schemas.of("type", "object", "properties", properties);
    if (!required.isEmpty()) {
      schema.put("required", required);
    }
    if (recursive.containsKey(shape)) {
      definitions.put(recursive.get(shape), new LinkedHashMap<>(schema));
    }
    return schema;
  }
}
