package dev.shakedown.agent.runtime.beans;

import java.lang.annotation.Annotation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Reads JPA's annotations, of javax and jakarta alike, and spells names as its providers do. */
final class Jpa {
  private Jpa() {}

  /** The annotation of this name, or null. Other libraries use the same names. */
  static Annotation find(List<Annotation> annotations, String name) {
    for (Annotation annotation : annotations) {
      String type = annotation.annotationType().getName();
      if (type.equals("jakarta.persistence." + name) || type.equals("javax.persistence." + name)) {
        return annotation;
      }
    }
    return null;
  }

  static Annotation find(Class<?> type, String name) {
    return find(Reflection.annotations(type), name);
  }

  /** All annotations of a name that may be repeated. */
  static List<Object> findAll(List<Annotation> annotations, String name) {
    Object[] many = (Object[]) Reflection.call(find(annotations, name + "s"), "value");
    List<Object> all = new ArrayList<>(Arrays.asList(many == null ? new Object[0] : many));
    if (find(annotations, name) != null) {
      all.add(find(annotations, name));
    }
    return all;
  }

  static boolean hasAny(List<Annotation> annotations, String... names) {
    return Arrays.stream(names).anyMatch(name -> find(annotations, name) != null);
  }

  static boolean isFalse(Object annotation, String member) {
    return Boolean.FALSE.equals(Reflection.call(annotation, member));
  }

  /** How names may be stored: Spring's snake case first, then as they are. */
  static List<String> spellings(String... names) {
    Set<String> all = new LinkedHashSet<>();
    for (String name : names) {
      String bare = name.replaceAll("[\"`\\[\\]]", "").replace('.', '_');
      for (String hump :
          Arrays.asList("(?<=[a-z0-9])(?=[A-Z][a-z0-9])", "(?<=[a-z])(?=[A-Z][a-z])")) {
        all.add(bare.replaceAll(hump, "_").toLowerCase(Locale.ROOT));
      }
      if (!all.contains(bare.toLowerCase(Locale.ROOT))) {
        all.add(bare);
      }
    }
    return new ArrayList<>(all);
  }
}
