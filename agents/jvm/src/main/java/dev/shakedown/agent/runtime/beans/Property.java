package dev.shakedown.agent.runtime.beans;

import java.lang.annotation.Annotation;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** A field of a bean, with the annotations of its accessors and of its constructor's parameter. */
final class Property {
  private static final ClassValue<List<Property>> DECLARED =
      new ClassValue<List<Property>>() {
        @Override
        protected List<Property> computeValue(Class<?> type) {
          List<Property> properties = new ArrayList<>();
          for (Field field : Reflection.declaredFields(type)) {
            if ((field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0
                && !field.isSynthetic()) {
              properties.add(new Property(field));
            }
          }
          return properties;
        }
      };

  final Field field;
  final List<Annotation> annotations;

  private Property(Field field) {
    this.field = field;
    Set<Annotation> all = new LinkedHashSet<>(Arrays.asList(field.getAnnotations()));
    String name = field.getName();
    for (Method method : field.getDeclaringClass().getDeclaredMethods()) {
      if (Stream.of("", "get", "set", "is")
          .anyMatch(verb -> method.getName().equalsIgnoreCase(verb + name))) {
        all.addAll(Arrays.asList(method.getAnnotations()));
      }
    }
    for (Constructor<?> constructor : field.getDeclaringClass().getDeclaredConstructors()) {
      for (Parameter parameter : constructor.getParameters()) {
        if (parameter.getName().equals(name)) {
          all.addAll(Arrays.asList(parameter.getAnnotations()));
        }
      }
    }
    annotations = new ArrayList<>(all);
  }

  static List<Property> declaredBy(Class<?> type) {
    return DECLARED.get(type);
  }

  /** The properties of a bean, own and inherited, each with the shape of its value. */
  static Map<Property, Shape> of(Shape bean) {
    Map<Property, Shape> all = new LinkedHashMap<>();
    for (Shape level = bean; level.isBean(); level = level.parent()) {
      for (Property property : DECLARED.get(level.raw)) {
        all.put(property, level.resolve(property.field.getGenericType()));
      }
    }
    return all;
  }

  /** The name that an annotation gives to a field or a constant, or null. */
  static String declaredName(List<Annotation> annotations) {
    for (String kind :
        Arrays.asList("JsonProperty", "JsonSetter", "SerializedName", "JsonbProperty")) {
      Object name = Reflection.call(Reflection.annotation(annotations, kind), "value");
      if (name instanceof String && !name.equals("")) {
        return (String) name;
      }
    }
    return null;
  }

  String jsonName(Naming naming) {
    String declared = declaredName(annotations);
    return declared != null ? declared : naming.spell(field.getName());
  }

  /** Whether a parser never sets it. */
  boolean isIgnored() {
    List<Annotation> ofClass = Arrays.asList(field.getDeclaringClass().getAnnotations());
    Object listed =
        Reflection.call(Reflection.annotation(ofClass, "JsonIgnoreProperties"), "value");
    Object access = Reflection.call(Reflection.annotation(annotations, "JsonProperty"), "access");
    return Boolean.TRUE.equals(
            Reflection.call(Reflection.annotation(annotations, "JsonIgnore"), "value"))
        || Reflection.annotation(annotations, "JsonbTransient") != null
        || String.valueOf(access).equals("READ_ONLY")
        || listed instanceof String[] && Arrays.asList((String[]) listed).contains(field.getName());
  }
}
