package dev.shakedown.agent.runtime.beans;

import dev.shakedown.agent.runtime.Schemas;
import java.lang.annotation.Annotation;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Describes JPA's entities: the tables that each is spread over, and what a row must be like. */
public final class JpaEntities {
  private JpaEntities() {}

  /** The entities among the classes that can have rows of their own, as the protocol has them. */
  public static List<Object> describe(Collection<Class<?>> classes) {
    Set<Type> converted = new HashSet<>();
    Set<Class<?>> extended = new HashSet<>();
    List<Class<?>> entities = new ArrayList<>();
    for (Class<?> type : classes) {
      if (Boolean.TRUE.equals(Reflection.call(Jpa.find(type, "Converter"), "autoApply"))) {
        addConverted(type, converted);
      } else if (isEntity(type)) {
        entities.add(type);
        if (root(type) != type) {
          extended.add(root(type));
        }
      }
    }
    List<Object> described = new ArrayList<>();
    for (Class<?> type : entities) {
      try {
        if (!Modifier.isAbstract(type.getModifiers())) {
          described.add(describe(type, extended.contains(root(type)), converted));
        }
      } catch (RuntimeException | LinkageError expected) {
        // It names a class that is missing. The other entities are still of use.
      }
    }
    return described;
  }

  private static void addConverted(Class<?> converter, Set<Type> converted) {
    for (Type each : converter.getGenericInterfaces()) {
      if (each instanceof ParameterizedType) {
        converted.add(((ParameterizedType) each).getActualTypeArguments()[0]);
      }
    }
  }

  private static Map<String, Object> describe(Class<?> type, boolean hasKin, Set<Type> converted) {
    Class<?> root = root(type);
    String strategy = Reflection.text(Jpa.find(root, "Inheritance"), "strategy", "SINGLE_TABLE");
    boolean single = strategy.equals("SINGLE_TABLE");
    boolean joined = strategy.equals("JOINED");
    JpaFields fields = new JpaFields(converted);
    Class<?> owner = type;
    for (Shape level = Shape.of(type); level.isBean(); level = level.parent()) {
      // A mapped superclass has its columns in the table of the entity below it.
      owner = isEntity(level.raw) ? level.raw : owner;
      fields.override(Reflection.annotations(level.raw));
      if (isEntity(level.raw) || Jpa.find(level.raw, "MappedSuperclass") != null) {
        fields.add(level, joined && owner != type ? tables(owner) : null);
      }
    }
    Annotation column = Jpa.find(root, "DiscriminatorColumn");
    boolean marked = column != null || single && (hasKin || Jpa.find(root, "Inheritance") != null);
    if (marked && (single || joined)) {
      discriminate(type, column, joined && root != type ? tables(root) : null, fields);
    }
    return Schemas.of(
        "name", type.getName(), "tables", tables(single ? root : type), "fields", fields.all);
  }

  private static void discriminate(
      Class<?> type, Annotation column, List<String> tables, JpaFields fields) {
    boolean numeric = Reflection.text(column, "discriminatorType", "").equals("INTEGER");
    String fallback = numeric ? String.valueOf(type.getName().hashCode()) : name(type);
    String value = Reflection.text(Jpa.find(type, "DiscriminatorValue"), "value", fallback);
    // To Hibernate, these two are not values.
    if (!value.equals("null") && !value.equals("not null")) {
      fields.add(
          Jpa.spellings(Reflection.text(column, "name", "DTYPE")),
          tables,
          true,
          Schemas.oneOf(Collections.singletonList(numeric ? (Object) Long.valueOf(value) : value)));
    }
  }

  private static boolean isEntity(Class<?> type) {
    return Jpa.find(type, "Entity") != null;
  }

  private static Class<?> root(Class<?> type) {
    Class<?> root = type;
    for (Class<?> level = type; level != null; level = level.getSuperclass()) {
      root = isEntity(level) ? level : root;
    }
    return root;
  }

  private static String name(Class<?> entity) {
    String unqualified = entity.getName().substring(entity.getName().lastIndexOf('.') + 1);
    return Reflection.text(Jpa.find(entity, "Entity"), "name", unqualified);
  }

  private static List<String> tables(Class<?> entity) {
    return Jpa.spellings(Reflection.text(Jpa.find(entity, "Table"), "name", name(entity)));
  }
}
