package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Markers;
import dev.shakedown.agent.runtime.Schemas;
import dev.shakedown.agent.runtime.Step;
import dev.shakedown.agent.runtime.beans.Constraints;
import dev.shakedown.agent.runtime.beans.Pointer;
import dev.shakedown.agent.runtime.beans.Reflection;
import java.lang.annotation.Annotation;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Watches bean validation, which turns a request away before any of the app's lines has run. */
public final class Validation {
  private static final double PER_CONSTRAINT = 1000;
  private static final int MAX_BROKEN = 50;

  private Validation() {}

  /** The subject is the bean, or the method whose arguments were checked. */
  public static void validated(Set<?> violations, Object subject, int site) {
    if (!Heuristic.VALIDATION.isOn() || violations == null || subject == null) {
      return;
    }
    try {
      judge(violations, subject);
    } catch (RuntimeException | LinkageError expected) {
      // The bean mentions a class that is not there, or the validator is of an unknown kind.
    }
  }

  private static void judge(Set<?> violations, Object subject) {
    Method method = subject instanceof Method ? (Method) subject : null;
    int constraints =
        method == null ? Constraints.count(subject.getClass()) : method.getParameterCount();
    if (constraints == 0 && violations.isEmpty()) {
      return;
    }
    double lost = 0;
    List<Map<String, Object>> broken = new ArrayList<>();
    for (Object violation : violations) {
      Annotation rule =
          (Annotation)
              Reflection.call(
                  Reflection.call(violation, "getConstraintDescriptor"), "getAnnotation");
      Object value = Reflection.call(violation, "getInvalidValue");
      Pointer pointer =
          new Pointer(
              subject,
              (Iterable<?>) Reflection.call(violation, "getPropertyPath"),
              Step.current().naming());
      Map<String, Object> schema =
          Constraints.schema(rule, value == null ? pointer.type() : value.getClass());
      lost +=
          1
              - Constraints.score(
                  rule,
                  schema,
                  value,
                  Values.text(value) != null ? Values.text(value).length() : size(value));
      broken.add(Schemas.of("pointer", pointer.toString(), "schema", schema));
      if (Markers.is(value) && (schema.containsKey("pattern") || schema.containsKey("format"))) {
        Step.current().hints.schema((String) value, schema);
      }
    }
    double total = PER_CONSTRAINT * Math.max(constraints, violations.size());
    String name =
        method == null
            ? subject.getClass().getName()
            : method.getDeclaringClass().getName() + "." + method.getName();
    Map<String, Object> verdict = Schemas.of("name", name, "valid", (total - lost) / total);
    if (!broken.isEmpty()) {
      // The validator's order changes from run to run.
      broken.sort(Comparator.comparing(Object::toString));
      verdict.put("broken", broken.subList(0, Math.min(broken.size(), MAX_BROKEN)));
    }
    Step.current().checked(verdict);
  }

  private static int size(Object value) {
    return value != null && value.getClass().isArray()
        ? Array.getLength(value)
        : Contents.size(value);
  }
}
