package dev.shakedown.agent.runtime.beans;

import java.lang.annotation.Annotation;
import java.lang.annotation.AnnotationFormatError;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Reaches libraries that the agent's loader cannot see. */
public final class Reflection {
  private static final ClassValue<Map<String, Optional<Method>>> METHODS =
      new ClassValue<Map<String, Optional<Method>>>() {
        @Override
        protected Map<String, Optional<Method>> computeValue(Class<?> type) {
          return new ConcurrentHashMap<>();
        }
      };

  private Reflection() {}

  /** The result of a public method without parameters; null if there is none or it throws. */
  public static Object call(Object receiver, String name) {
    if (receiver == null) {
      return null;
    }
    Class<?> type =
        receiver instanceof Annotation
            ? ((Annotation) receiver).annotationType()
            : receiver.getClass();
    Method method = METHODS.get(type).computeIfAbsent(name, key -> find(type, key)).orElse(null);
    try {
      return method == null ? null : method.invoke(receiver);
    } catch (ReflectiveOperationException e) {
      return null;
    }
  }

  private static Optional<Method> find(Class<?> type, String name) {
    try {
      Method method = type.getMethod(name);
      method.setAccessible(true);
      return Optional.of(method);
    } catch (NoSuchMethodException | RuntimeException | LinkageError e) {
      return Optional.empty();
    }
  }

  /** The value of a field that the class declares or inherits, or null. */
  public static Object field(Object receiver, String name) {
    for (Class<?> type = receiver.getClass(); type != null; type = type.getSuperclass()) {
      try {
        Field field = type.getDeclaredField(name);
        field.setAccessible(true);
        return field.get(receiver);
      } catch (ReflectiveOperationException | RuntimeException | LinkageError expected) {
        // A superclass may have it.
      }
    }
    return null;
  }

  /** The fields of a class; none if one of them has a type that is not there. */
  public static Field[] declaredFields(Class<?> type) {
    try {
      return type.getDeclaredFields();
    } catch (LinkageError e) {
      return new Field[0];
    }
  }

  /** The annotations that a class itself has; none if they cannot be read. */
  static List<Annotation> annotations(Class<?> type) {
    try {
      return Arrays.asList(type.getDeclaredAnnotations());
    } catch (RuntimeException | LinkageError | AnnotationFormatError e) {
      return Collections.emptyList();
    }
  }

  /** A member that is a text or a constant, unless it or the annotation is missing or empty. */
  static String text(Object annotation, String member, String otherwise) {
    Object value = call(annotation, member);
    return value == null || value.equals("") ? otherwise : value.toString();
  }

  /** The annotation of this simple name, whichever library it is from; or null. */
  static Annotation annotation(List<Annotation> annotations, String name) {
    for (Annotation annotation : annotations) {
      if (annotation.annotationType().getSimpleName().equals(name)) {
        return annotation;
      }
    }
    return null;
  }
}
