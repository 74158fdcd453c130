package dev.shakedown.agent.runtime.beans;

import dev.shakedown.agent.runtime.Schemas;
import java.lang.annotation.Annotation;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalTime;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/** Describes the document that Spring Data, or the driver's codec, makes of an object. */
final class DocumentSchema {
  private static final int MAX_BEANS = 100;
  private static final int MAX_NESTING = 8;
  private static final String DECIMAL = "^-?[0-9]{1,6}(\\.[0-9]{1,2})?$";
  private static final List<String> LEFT_OUT =
      Arrays.asList(
          "Transient", "BsonIgnore", "DBRef", "DocumentReference", "ReadOnlyProperty", "TextScore");

  private final Deque<Class<?>> open = new ArrayDeque<>();
  private int beans;

  private DocumentSchema() {}

  /** A subclass in its parent's collection is told by the member {@code _class}. */
  static Map<String, Object> of(Class<?> type, boolean derived) {
    Map<String, Object> properties = Schemas.of();
    Set<String> required = new LinkedHashSet<>();
    new DocumentSchema().addProperties(Shape.of(type), properties, required);
    properties.putIfAbsent("_id", objectId());
    required.add("_id");
    if (derived) {
      Object alias = Reflection.annotation(Reflection.annotations(type), "TypeAlias");
      properties.put("_class", constant(Reflection.text(alias, "value", type.getName())));
      required.add("_class");
    }
    return object(properties, required);
  }

  private void addProperties(Shape bean, Map<String, Object> properties, Set<String> required) {
    open.push(bean.raw);
    Map<Property, Shape> all = Property.of(bean);
    boolean markedId = all.keySet().stream().anyMatch(DocumentSchema::isMarkedId);
    all.forEach(
        (property, shape) -> {
          List<Annotation> annotations = property.annotations;
          if (LEFT_OUT.stream()
              .anyMatch(name -> Reflection.annotation(annotations, name) != null)) {
            return;
          }
          String name = name(property, markedId);
          Map<String, Object> schema = stored(shape, annotations, name.equals("_id"));
          if (schema != null
              && properties.putIfAbsent(name, schema) == null
              && (StoredValue.isRequired(shape.raw, annotations)
                  || Reflection.annotation(annotations, "Version") != null)) {
            required.add(name);
          }
        });
    open.pop();
  }

  private static boolean isMarkedId(Property property) {
    return property.annotations.stream()
        .anyMatch(each -> each.annotationType().getSimpleName().matches("(Mongo|Bson)?Id"));
  }

  private static String name(Property property, boolean markedId) {
    Annotation field = Reflection.annotation(property.annotations, "Field");
    Annotation codec = Reflection.annotation(property.annotations, "BsonProperty");
    String own = property.field.getName();
    String usual = !markedId && own.equals("id") ? "_id" : own;
    return isMarkedId(property)
        ? "_id"
        : Reflection.text(
            field, "name", Reflection.text(field == null ? codec : field, "value", usual));
  }

  private Map<String, Object> stored(Shape shape, List<Annotation> annotations, boolean isId) {
    Annotation mongoId = Reflection.annotation(annotations, "MongoId");
    String target =
        Reflection.text(Reflection.annotation(annotations, "Field"), "targetType", "IMPLICIT");
    if (mongoId != null) {
      target = Reflection.text(mongoId, "value", "IMPLICIT");
      target = target.equals("IMPLICIT") ? Reflection.text(mongoId, "targetType", target) : target;
    }
    boolean convertible = shape.raw == String.class || shape.raw == BigInteger.class;
    if (target.equals("OBJECT_ID") && !shape.isList()
        || isId && convertible && mongoId == null && target.equals("IMPLICIT")) {
      return objectId();
    } else if (target.equals("DECIMAL128") && !shape.isList()) {
      return wrapped("$numberDecimal", text(DECIMAL));
    }
    return target.equals("STRING") && !convertible ? asText(shape) : ruled(shape, annotations);
  }

  private Map<String, Object> asText(Shape shape) {
    if (shape.raw == UUID.class) {
      return Schemas.of("type", "string", "format", "uuid");
    }
    return shape.raw.isEnum() || shape.raw == BigDecimal.class ? describe(shape) : null;
  }

  private Map<String, Object> ruled(Shape shape, List<Annotation> annotations) {
    Map<String, Object> schema = describe(shape);
    // A rule is about the Java value, so it fits only what is stored as the same kind of JSON.
    if (schema != null
        && !StoredValue.isTime(shape.raw)
        && !shape.isBean()
        && schema.getOrDefault("type", "").equals(TypeSchema.jsonType(shape.raw))) {
      StoredValue.addRules(schema, shape.raw, annotations);
    }
    return schema;
  }

  /** Null for a type whose stored form is not known. */
  private Map<String, Object> describe(Shape shape) {
    Map<String, Object> special = special(shape.raw);
    if (special != null) {
      return special;
    } else if (shape.raw == Optional.class) {
      return describe(shape.content());
    } else if (shape.isList()) {
      Map<String, Object> items = describe(shape.content());
      return items == null
          ? Schemas.of("type", "array", "maxItems", 0)
          : Schemas.of("type", "array", "items", items);
    } else if (shape.isMap()) {
      Map<String, Object> values = describe(shape.content());
      return values == null
          ? Schemas.type("object")
          : Schemas.of("type", "object", "additionalProperties", values);
    } else if (shape.isBean()) {
      return nested(shape);
    }
    return TypeSchema.plain(shape.raw);
  }

  private static Map<String, Object> special(Class<?> type) {
    if (type.isEnum()) {
      return Schemas.of("type", "string", "enum", StoredValue.constants(type, true));
    } else if (StoredValue.isTime(type) || type == LocalTime.class) {
      return wrapped("$date", Schemas.of("type", "string", "format", "date-time"));
    }
    switch (type.getName()) {
      case "org.bson.types.ObjectId":
        return objectId();
      case "org.bson.types.Decimal128":
        return wrapped("$numberDecimal", text(DECIMAL));
      case "java.math.BigDecimal":
        return text(DECIMAL);
      case "java.math.BigInteger":
        return text("^-?[0-9]{1,9}$");
      case "java.util.UUID":
        // Spring Boot's default is the legacy form.
        return binary("^[A-Za-z0-9]{21}[AQgw]==$", "03");
      case "[B":
      case "org.bson.types.Binary":
        return binary("^([A-Za-z0-9]{4}){1,4}$", "00");
      case "org.springframework.data.mongodb.core.geo.GeoJsonPoint":
        Map<String, Object> degrees = Schemas.of("type", "number", "minimum", -90, "maximum", 90);
        return whole(
            Schemas.of(
                "type", constant("Point"),
                "coordinates",
                    Schemas.of("type", "array", "items", degrees, "minItems", 2, "maxItems", 2)));
      default:
        return null;
    }
  }

  private Map<String, Object> nested(Shape shape) {
    if (Modifier.isAbstract(shape.raw.getModifiers())
        || shape
            .raw
            .getName()
            .matches("org\\.(bson|joda)\\..*|com\\.mongodb\\..*|.*\\.geo\\.GeoJson.*")
        || open.contains(shape.raw)
        || open.size() >= MAX_NESTING
        || ++beans > MAX_BEANS) {
      return null;
    }
    Map<String, Object> properties = Schemas.of();
    Set<String> required = new LinkedHashSet<>();
    addProperties(shape, properties, required);
    return object(properties, required);
  }

  private static Map<String, Object> objectId() {
    return wrapped("$oid", text("^[0-9a-f]{24}$"));
  }

  private static Map<String, Object> binary(String pattern, String subType) {
    return wrapped(
        "$binary", whole(Schemas.of("base64", text(pattern), "subType", constant(subType))));
  }

  private static Map<String, Object> text(String pattern) {
    return Schemas.of("type", "string", "pattern", pattern);
  }

  private static Map<String, Object> constant(String value) {
    return Schemas.of("type", "string", "enum", Collections.singletonList(value));
  }

  private static Map<String, Object> wrapped(String name, Map<String, Object> value) {
    return whole(Schemas.of(name, value));
  }

  /** An object with exactly these members. */
  private static Map<String, Object> whole(Map<String, Object> properties) {
    Map<String, Object> schema = object(properties, properties.keySet());
    schema.put("additionalProperties", false);
    return schema;
  }

  private static Map<String, Object> object(Map<String, Object> properties, Set<String> required) {
    Map<String, Object> schema = Schemas.of("type", "object", "properties", properties);
    if (!required.isEmpty()) {
      schema.put("required", new ArrayList<>(required));
    }
    return schema;
  }
}
