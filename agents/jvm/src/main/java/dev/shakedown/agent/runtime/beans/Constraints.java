package dev.shakedown.agent.runtime.beans;

import dev.shakedown.agent.runtime.Scores;
import dev.shakedown.agent.runtime.hooks.Regexes;
import java.lang.annotation.Annotation;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** What the rules of bean validation accept, and how near a value is to that. */
public final class Constraints {
  private static final double BASE = 0.001;

  private static final ClassValue<Integer> COUNTS =
      new ClassValue<Integer>() {
        @Override
        protected Integer computeValue(Class<?> type) {
          return count(Shape.of(type), new HashSet<>());
        }
      };

  private Constraints() {}

  /** How many rules a bean and the beans within it have. */
  public static int count(Class<?> type) {
    return COUNTS.get(type);
  }

  private static int count(Shape shape, Set<Class<?>> seen) {
    if (shape.isList() || shape.isMap()) {
      return count(shape.content(), seen);
    } else if (!shape.isBean() || !seen.add(shape.raw)) {
      return 0;
    }
    int count = countRules(Arrays.asList(shape.raw.getAnnotations()));
    for (Map.Entry<Property, Shape> each : Property.of(shape).entrySet()) {
      List<Annotation> annotations = each.getKey().annotations;
      count += countRules(annotations);
      // On a list, the annotation may stand on the type argument.
      if (Reflection.annotation(annotations, "Valid") != null || each.getValue().isList()) {
        count += count(each.getValue(), seen);
      }
    }
    return count;
  }

  private static int countRules(List<Annotation> annotations) {
    return (int) annotations.stream().filter(Constraints::isRule).count();
  }

  private static boolean isRule(Annotation annotation) {
    return Reflection.annotation(
            Arrays.asList(annotation.annotationType().getAnnotations()), "Constraint")
        != null;
  }

  /** The simple name of a standard rule or of one of Hibernate's; empty for any other. */
  private static String kind(Annotation rule) {
    String name = rule.annotationType().getName();
    boolean known =
        name.contains(".validation.constraints.")
            || name.startsWith("org.hibernate.validator.constraints.");
    return known ? rule.annotationType().getSimpleName() : "";
  }

  static boolean demandsValue(Annotation rule) {
    return Arrays.asList("NotNull", "NotEmpty", "NotBlank").contains(kind(rule));
  }

  /** The schema of the values of a class that a rule accepts; empty if the rule is not known. */
  public static Map<String, Object> schema(Annotation rule, Class<?> type) {
    Map<String, Object> schema = new LinkedHashMap<>();
    String kind = kind(rule);
    if (!kind.isEmpty()) {
      String json = TypeSchema.jsonType(type);
      schema.put("type", json);
      addBounds(schema, kind, rule);
      addSizes(
          schema,
          kind,
          rule,
          "array".equals(json) ? "Items" : "object".equals(json) ? "Properties" : "Length");
      addForms(schema, kind, rule, type);
      schema.values().removeIf(Objects::isNull);
    }
    return schema;
  }

  private static void addBounds(Map<String, Object> schema, String kind, Annotation rule) {
    boolean whole = "integer".equals(schema.get("type"));
    switch (kind) {
      case "Min":
      case "Max":
        schema.put(kind.equals("Min") ? "minimum" : "maximum", Reflection.call(rule, "value"));
        break;
      case "DecimalMin":
      case "DecimalMax":
        boolean strict = Boolean.FALSE.equals(Reflection.call(rule, "inclusive"));
        String side = kind.equals("DecimalMin") ? "inimum" : "aximum";
        schema.put(
            (strict ? "exclusiveM" : "m") + side,
            new BigDecimal((String) Reflection.call(rule, "value")));
        break;
      case "Range":
        schema.put("minimum", Reflection.call(rule, "min"));
        schema.put("maximum", Reflection.call(rule, "max"));
        break;
      case "Positive":
        schema.put(whole ? "minimum" : "exclusiveMinimum", whole ? 1 : 0);
        break;
      case "Negative":
        schema.put(whole ? "maximum" : "exclusiveMaximum", whole ? -1 : 0);
        break;
      case "PositiveOrZero":
      case "NegativeOrZero":
        schema.put(kind.startsWith("Positive") ? "minimum" : "maximum", 0);
        break;
      default:
        break;
    }
  }

  private static void addSizes(
      Map<String, Object> schema, String kind, Annotation rule, String unit) {
    if (kind.equals("Size") || kind.equals("Length")) {
      Object max = Reflection.call(rule, "max");
      schema.put("min" + unit, Reflection.call(rule, "min"));
      schema.put("max" + unit, Integer.valueOf(Integer.MAX_VALUE).equals(max) ? null : max);
    } else if (kind.equals("NotEmpty") || kind.equals("NotBlank")) {
      schema.put("min" + unit, 1);
    }
  }

  private static void addForms(
      Map<String, Object> schema, String kind, Annotation rule, Class<?> type) {
    if (kind.equals("Pattern")) {
      int flags = 0;
      for (Object flag : (Object[]) Reflection.call(rule, "flags")) {
        flags |= (Integer) Reflection.call(flag, "getValue");
      }
      schema.putAll(Regexes.schema((String) Reflection.call(rule, "regexp"), flags, true));
    } else if (kind.equals("Email") || kind.equals("URL") || kind.equals("UUID")) {
      schema.put("format", kind.toLowerCase(Locale.ROOT));
    } else if (kind.startsWith("Assert")) {
      schema.put("enum", Collections.singletonList(kind.equals("AssertTrue")));
    } else if (kind.equals("Null")) {
      schema.put("type", "null");
    } else if (kind.startsWith("Past") || kind.startsWith("Future")) {
      String time =
          type == LocalDate.class ? "" : type == LocalDateTime.class ? "T12:00:00" : "T12:00:00Z";
      schema.put(
          "enum",
          Collections.singletonList(
              (kind.startsWith("Past") ? "2000-01-01" : "2099-01-01") + time));
    } else if (kind.equals("Digits")) {
      int digits = (Integer) Reflection.call(rule, "integer");
      schema.put("type", "integer");
      schema.put("minimum", 0);
      schema.put("maximum", BigInteger.TEN.pow(Math.min(digits, 18)).longValue() - 1);
    }
  }

  /** How near a value is to a rule that it broke. Its size is negative if it has none. */
  public static double score(Annotation rule, Map<String, Object> schema, Object value, int size) {
    String kind = kind(rule);
    if (kind.equals("NotEmpty") || kind.equals("NotBlank")) {
      return value == null ? Scores.NOTHING : Scores.FLAT;
    }
    double gap = 0;
    for (Map.Entry<String, Object> bound : schema.entrySet()) {
      String name = bound.getKey();
      boolean ofValue = name.endsWith("imum");
      if (bound.getValue() instanceof Number && (ofValue ? value instanceof Number : size >= 0)) {
        double over =
            (ofValue ? ((Number) value).doubleValue() : size)
                - ((Number) bound.getValue()).doubleValue();
        double beyond = name.startsWith("min") || name.equals("exclusiveMinimum") ? -over : over;
        gap = Math.max(gap, name.startsWith("exclusive") && beyond >= 0 ? beyond + 1 : beyond);
      }
    }
    return gap > 0 ? Scores.of(gap, BASE) : BASE;
  }
}
