package dev.shakedown.agent.runtime.hooks;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Looks into the app's collections and maps, where that has no effect on them. */
final class Contents {
  private static final String[] PLAIN_LIBRARIES = {
    "com.google.common.collect.Immutable",
    "com.google.common.collect.RegularImmutable",
    "com.google.common.collect.SingletonImmutable",
    "com.google.gson.internal.",
    "kotlin.collections.",
    "org.bson.Document",
    "org.springframework.util.Linked",
    "org.springframework.util.MultiValueMap",
    "org.springframework.util.CollectionUtils",
    "org.springframework.http.HttpHeaders",
    "org.apache.catalina.util.ParameterMap",
    "org.glassfish.jersey.internal.util.collection.",
    "javax.ws.rs.core.",
    "jakarta.ws.rs.core."
  };

  /** Others may load from a database, as Hibernate's do, or compute what they hold. */
  private static final ClassValue<Boolean> PLAIN =
      new ClassValue<Boolean>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          if (type.getName().contains("IdentityHashMap")) {
            return false;
          }
          return type.getClassLoader() == null
              || Arrays.stream(PLAIN_LIBRARIES).anyMatch(type.getName()::startsWith)
              || inherits(type, "size")
                  && inherits(type, Map.class.isAssignableFrom(type) ? "entrySet" : "iterator");
        }
      };

  /** A wrapper's iterator may call a watched method of what it wraps. */
  private static final ThreadLocal<Boolean> INSIDE = new ThreadLocal<>();

  private Contents() {}

  private static boolean inherits(Class<?> type, String method) {
    try {
      return type.getMethod(method).getDeclaringClass().getClassLoader() == null;
    } catch (NoSuchMethodException | LinkageError e) {
      return false;
    }
  }

  private static <T> T look(Object container, T otherwise, Supplier<T> reader) {
    if (!(container instanceof Collection || container instanceof Map)
        || !PLAIN.get(container.getClass())
        || INSIDE.get() != null) {
      return otherwise;
    }
    INSIDE.set(true);
    try {
      return reader.get();
    } catch (RuntimeException e) {
      // Another thread has changed it, or it does not support this.
      return otherwise;
    } finally {
      INSIDE.set(null);
    }
  }

  /** The size of a collection or a map, or -1. */
  static int size(Object container) {
    return look(
        container,
        -1,
        () ->
            container instanceof Map
                ? ((Map<?, ?>) container).size()
                : ((Collection<?>) container).size());
  }

  /** The first elements of a collection or keys of a map, or null. */
  static List<Object> keys(Object container, int limit) {
    return look(
        container,
        null,
        () ->
            first(
                container instanceof Map
                    ? ((Map<?, ?>) container).keySet()
                    : (Collection<?>) container,
                limit));
  }

  /** The first values of a map, or null. */
  static List<Object> values(Object map, int limit) {
    return map instanceof Map
        ? look(map, null, () -> first(((Map<?, ?>) map).values(), limit))
        : null;
  }

  /** The value for a plain key among a map's first entries. A {@code get} might reorder them. */
  static Object value(Object map, Object key, int limit) {
    return look(
        map,
        null,
        () -> {
          for (Object item : first(((Map<?, ?>) map).entrySet(), limit)) {
            if (Values.gap(key, ((Map.Entry<?, ?>) item).getKey()) == 0) {
              return ((Map.Entry<?, ?>) item).getValue();
            }
          }
          return null;
        });
  }

  private static List<Object> first(Collection<?> items, int limit) {
    List<Object> first = new ArrayList<>();
    for (Iterator<?> each = items.iterator(); first.size() < limit && each.hasNext(); ) {
      first.add(each.next());
    }
    return first;
  }
}
