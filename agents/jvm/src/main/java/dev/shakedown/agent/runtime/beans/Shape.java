package dev.shakedown.agent.runtime.beans;

import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A class with its type arguments, however a library names it. */
public final class Shape {
  static final Shape ANY = new Shape(Object.class, Collections.emptyList());

  private static final int MAX_DEPTH = 8;

  final Class<?> raw;

  /** For an array, its component. */
  private final List<Shape> arguments;

  private Shape(Class<?> raw, List<Shape> arguments) {
    this.raw = raw;
    this.arguments = arguments;
  }

  /** From a reflected type, a type token, Jackson's JavaType or its ObjectReader. */
  public static Shape of(Object type) {
    return type instanceof Shape ? (Shape) type : ANY.resolve(type, 0);
  }

  /** The shape of a member's type, within this shape. */
  Shape resolve(Type type) {
    return resolve(type, 0);
  }

  /** The shape of the superclass. */
  Shape parent() {
    return resolve(raw.getGenericSuperclass());
  }

  private Shape resolve(Object type, int depth) {
    if (type == null || depth > MAX_DEPTH) {
      return ANY;
    } else if (type instanceof Class) {
      Class<?> plain = (Class<?>) type;
      return shape(
          plain, depth, plain.isArray() ? new Object[] {plain.getComponentType()} : new Object[0]);
    } else if (type instanceof ParameterizedType) {
      ParameterizedType generic = (ParameterizedType) type;
      return shape((Class<?>) generic.getRawType(), depth, generic.getActualTypeArguments());
    } else if (type instanceof GenericArrayType) {
      return shape(
          Object[].class,
          depth,
          new Object[] {((GenericArrayType) type).getGenericComponentType()});
    } else if (type instanceof WildcardType) {
      return resolve(((WildcardType) type).getUpperBounds()[0], depth + 1);
    } else if (type instanceof TypeVariable) {
      return argument(Arrays.asList(raw.getTypeParameters()).indexOf(type));
    }
    return resolveForeign(type, depth);
  }

  private Shape resolveForeign(Object type, int depth) {
    if (type.getClass().getName().endsWith(".ObjectReader")) {
      Object value = Reflection.call(type, "getValueType");
      return resolve(value != null ? value : Reflection.field(type, "_valueType"), depth + 1);
    }
    Class<?> plain = (Class<?>) Reflection.call(type, "getRawClass");
    if (plain == null) {
      return resolve(Reflection.call(type, "getType"), depth + 1);
    }
    Object content = Reflection.call(type, "getContentType");
    if (content != null) {
      return shape(
          plain,
          depth,
          Map.class.isAssignableFrom(plain)
              ? new Object[] {String.class, content}
              : new Object[] {content});
    }
    List<?> bound =
        (List<?>) Reflection.call(Reflection.call(type, "getBindings"), "getTypeParameters");
    return shape(plain, depth, bound == null ? new Object[0] : bound.toArray());
  }

  private Shape shape(Class<?> plain, int depth, Object[] types) {
    List<Shape> resolved = new ArrayList<>();
    for (Object type : types) {
      resolved.add(resolve(type, depth + 1));
    }
    return new Shape(plain, resolved);
  }

  private Shape argument(int index) {
    return index >= 0 && index < arguments.size() ? arguments.get(index) : ANY;
  }

  public boolean isList() {
    return raw.isArray() || Collection.class.isAssignableFrom(raw);
  }

  boolean isMap() {
    return Map.class.isAssignableFrom(raw);
  }

  /** What a list, a map or an optional holds. */
  public Shape content() {
    return argument(isMap() ? 1 : 0);
  }

  /** Whether it may have properties of its own. */
  boolean isBean() {
    return !raw.isPrimitive()
        && !raw.isEnum()
        && !isList()
        && !isMap()
        && !raw.getName().startsWith("java.");
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Shape
        && raw == ((Shape) other).raw
        && arguments.equals(((Shape) other).arguments);
  }

  @Override
  public int hashCode() {
    return raw.hashCode() * 31 + arguments.hashCode();
  }

  @Override
  public String toString() {
    if (raw.isArray()) {
      return content() + "[]";
    }
    return raw.getName()
        + (arguments.isEmpty()
            ? ""
            : arguments.stream().map(Shape::toString).collect(Collectors.joining(",", "<", ">")));
  }
}
