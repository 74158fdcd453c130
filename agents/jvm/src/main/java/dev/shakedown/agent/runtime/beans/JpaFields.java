package dev.shakedown.agent.runtime.beans;

import dev.shakedown.agent.runtime.Schemas;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Gathers the fields of one JPA entity that demand something of their columns. */
final class JpaFields {
  private static final int MAX_NESTING = 8;

  /** What {@code Column.length} is when the app does not say. */
  private static final int DEFAULT_LENGTH = 255;

  final List<Object> all = new ArrayList<>();

  private final Set<Type> converted;

  /** A Column annotation for an attribute's path. The outermost comes first, and wins. */
  private final Map<String, Object> overrides = new HashMap<>();

  /** A field or a getter. */
  private static final class Attribute {
    final String name;
    final Shape shape;
    final List<Annotation> annotations;

    Attribute(String name, Shape shape, List<Annotation> annotations) {
      this.name = name;
      this.shape = shape;
      this.annotations = annotations;
    }
  }

  /** The types are those that a converter stores in a form of its own. */
  JpaFields(Set<Type> converted) {
    this.converted = converted;
  }

  void override(List<Annotation> annotations) {
    override("", annotations);
  }

  private void override(String path, List<Annotation> annotations) {
    for (Object each : Jpa.findAll(annotations, "AttributeOverride")) {
      overrides.putIfAbsent(path + Reflection.call(each, "name"), Reflection.call(each, "column"));
    }
  }

  /** Adds what one class declares. Its tables are null if they are the entity's. */
  void add(Shape level, List<String> tables) {
    add(level, tables, "");
  }

  private void add(Shape level, List<String> tables, String path) {
    for (Attribute attribute : attributes(level)) {
      List<Annotation> annotations = attribute.annotations;
      if (Jpa.hasAny(annotations, "Transient", "OneToMany", "ManyToMany", "ElementCollection")
          || Reflection.annotation(annotations, "Formula") != null) {
        continue;
      }
      if (Jpa.hasAny(annotations, "ManyToOne", "OneToOne")) {
        addReference(attribute, tables);
      } else if (Jpa.hasAny(annotations, "Embedded", "EmbeddedId")
          || Jpa.find(attribute.shape.raw, "Embeddable") != null) {
        addEmbedded(attribute, tables, path + attribute.name + ".");
      } else {
        addBasic(attribute, tables, path);
      }
    }
  }

  void add(
      List<String> columns, List<String> tables, boolean required, Map<String, Object> schema) {
    Map<String, Object> field = Schemas.of("columns", columns);
    if (tables != null) {
      field.put("tables", tables);
    }
    if (required) {
      field.put("required", true);
    }
    if (!schema.isEmpty()) {
      field.put("schema", schema);
    }
    if (required || !schema.isEmpty()) {
      all.add(field);
    }
  }

  private void addEmbedded(Attribute attribute, List<String> tables, String path) {
    override(path, attribute.annotations);
    if (path.split("\\.").length <= MAX_NESTING) {
      for (Shape level = attribute.shape; level.isBean(); level = level.parent()) {
        add(level, tables, path);
      }
    }
  }

  private void addBasic(Attribute attribute, List<String> tables, String path) {
    List<Annotation> annotations = attribute.annotations;
    Class<?> type = attribute.shape.raw;
    Object column = overrides.getOrDefault(path + attribute.name, Jpa.find(annotations, "Column"));
    String name = Reflection.text(column, "name", attribute.name);
    boolean opaque =
        converted.contains(type)
            || Jpa.hasAny(annotations, "Convert")
            || Reflection.annotation(annotations, "Type") != null
            || Reflection.annotation(annotations, "ColumnTransformer") != null;
    Map<String, Object> schema = opaque ? Schemas.of() : StoredValue.inColumn(type, annotations);
    Object length = Reflection.call(column, "length");
    if (type == String.class && length != null && !length.equals(DEFAULT_LENGTH)) {
      StoredValue.tighten(schema, "maxLength", length);
    }
    String table = Reflection.text(column, "table", null);
    add(
        Jpa.spellings(name, path + name),
        table == null ? tables : Jpa.spellings(table),
        StoredValue.isRequired(type, annotations)
            || Jpa.isFalse(column, "nullable")
            || Jpa.isFalse(Jpa.find(annotations, "Basic"), "optional")
            || Jpa.hasAny(annotations, "Id", "Version"),
        schema);
  }

  private void addReference(Attribute attribute, List<String> tables) {
    List<Annotation> annotations = attribute.annotations;
    Annotation one = Jpa.find(annotations, "OneToOne");
    if (Reflection.text(one, "mappedBy", null) != null || Jpa.hasAny(annotations, "JoinTable")) {
      return;
    }
    boolean required =
        Jpa.isFalse(one == null ? Jpa.find(annotations, "ManyToOne") : one, "optional")
            || StoredValue.isRequired(attribute.shape.raw, annotations)
            || Jpa.hasAny(annotations, "Id", "MapsId");
    List<Object> joins = Jpa.findAll(annotations, "JoinColumn");
    if (joins.isEmpty()) {
      joins.add(null);
    }
    for (Object join : joins) {
      String name = Reflection.text(join, "name", null);
      String key = Reflection.text(join, "referencedColumnName", keyOf(attribute.shape));
      add(
          name == null
              ? Jpa.spellings(attribute.name + "_" + key, attribute.name)
              : Jpa.spellings(name),
          tables,
          required || Jpa.isFalse(join, "nullable"),
          Schemas.of());
    }
  }

  private static String keyOf(Shape entity) {
    for (Shape level = entity; level.isBean(); level = level.parent()) {
      for (Attribute attribute : attributes(level)) {
        if (Jpa.hasAny(attribute.annotations, "Id")) {
          return Reflection.text(Jpa.find(attribute.annotations, "Column"), "name", attribute.name);
        }
      }
    }
    return "id";
  }

  /** The class's fields, and the annotated getters that have none of their name. */
  private static Iterable<Attribute> attributes(Shape level) {
    Map<String, Attribute> found = new LinkedHashMap<>();
    for (Property property : Property.declaredBy(level.raw)) {
      String name = property.field.getName();
      Shape shape = level.resolve(property.field.getGenericType());
      found.put(name, new Attribute(name, shape, property.annotations));
    }
    Method[] methods = level.raw.getDeclaredMethods();
    Arrays.sort(methods, Comparator.comparing(Method::getName));
    for (Method method : methods) {
      String rest = method.getName().replaceFirst("^(get|is)(?=[A-Z])", "");
      List<Annotation> annotations = Arrays.asList(method.getAnnotations());
      if (!rest.equals(method.getName())
          && method.getParameterCount() == 0
          && !method.isBridge()
          && !Modifier.isStatic(method.getModifiers())
          && annotations.stream()
              .anyMatch(each -> each.annotationType().getName().contains(".persistence."))) {
        String name = Character.toLowerCase(rest.charAt(0)) + rest.substring(1);
        found.putIfAbsent(
            name, new Attribute(name, level.resolve(method.getGenericReturnType()), annotations));
      }
    }
    return found.values();
  }
}
