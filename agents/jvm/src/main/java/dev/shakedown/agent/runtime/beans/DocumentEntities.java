package dev.shakedown.agent.runtime.beans;

import dev.shakedown.agent.runtime.Schemas;
import java.lang.annotation.Annotation;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Finds the classes that are stored in MongoDB, and their collections. */
public final class DocumentEntities {
  private DocumentEntities() {}

  /** Those that are annotated, and those that the mapper was seen to give a collection. */
  public static List<Object> describe(Collection<Class<?>> classes, Map<Class<?>, String> seen) {
    Set<Class<?>> types = new TreeSet<>(Comparator.comparing(Class::getName));
    types.addAll(seen.keySet());
    classes.stream().filter(type -> document(type) != null).forEach(types::add);
    List<Object> described = new ArrayList<>();
    for (Class<?> type : types) {
      try {
        if (!Modifier.isAbstract(type.getModifiers())) {
          boolean derived = document(type.getSuperclass()) != null;
          described.add(
              Schemas.of(
                  "name", type.getName(),
                  "tables", collections(type, seen.get(type)),
                  "schema", DocumentSchema.of(type, derived)));
        }
      } catch (RuntimeException | LinkageError expected) {
        // It names a class that is missing. The other entities are still of use.
      }
    }
    return described;
  }

  /** Spring's annotation, which is inherited; or null. */
  private static Annotation document(Class<?> type) {
    for (Class<?> level = type; level != null; level = level.getSuperclass()) {
      for (Annotation annotation : Reflection.annotations(level)) {
        if (annotation.annotationType().getName().endsWith(".mongodb.core.mapping.Document")) {
          return annotation;
        }
      }
    }
    return null;
  }

  private static Set<String> collections(Class<?> type, String seen) {
    Set<String> names = new LinkedHashSet<>();
    if (seen != null) {
      names.add(seen);
    }
    Annotation document = document(type);
    if (document != null) {
      String simple = type.getSimpleName();
      String usual = Character.toLowerCase(simple.charAt(0)) + simple.substring(1);
      names.add(Reflection.text(document, "collection", Reflection.text(document, "value", usual)));
    }
    return names;
  }
}
