package dev.shakedown.agent.runtime.beans;

import java.util.Arrays;
import java.util.Locale;

/** How a JSON library spells the name of a field. */
public enum Naming {
  AS_IS,
  SNAKE,
  KEBAB,
  UPPER_CAMEL,
  LOWER;

  /** The naming that a Jackson mapper or reader, or a Gson, is set to. A naming is its own. */
  public static Naming of(Object mapper) {
    if (mapper == null) {
      return AS_IS;
    } else if (mapper instanceof Naming) {
      return (Naming) mapper;
    } else if (mapper.getClass().getName().endsWith(".Gson")) {
      Object policy = Reflection.call(mapper, "fieldNamingStrategy");
      return policy instanceof Enum ? named(((Enum<?>) policy).name()) : AS_IS;
    }
    for (String getter :
        Arrays.asList("getDeserializationConfig", "deserializationConfig", "getConfig")) {
      Object strategy =
          Reflection.call(Reflection.call(mapper, getter), "getPropertyNamingStrategy");
      if (strategy != null) {
        return named(strategy.getClass().getSimpleName());
      }
    }
    return AS_IS;
  }

  private static Naming named(String strategy) {
    String name = strategy.toLowerCase(Locale.ROOT).replace("_", "");
    if (name.startsWith("snake") || name.startsWith("lowercasewithunderscores")) {
      return SNAKE;
    } else if (name.startsWith("kebab") || name.startsWith("lowercasewithdashes")) {
      return KEBAB;
    } else if (name.startsWith("uppercamel") || name.startsWith("pascal")) {
      return UPPER_CAMEL;
    }
    return name.equals("lowercasestrategy") ? LOWER : AS_IS;
  }

  /** The naming within a class, which may ask for its own. */
  Naming within(Class<?> type) {
    Object strategy =
        Reflection.call(
            Reflection.annotation(Arrays.asList(type.getAnnotations()), "JsonNaming"), "value");
    return strategy instanceof Class ? named(((Class<?>) strategy).getSimpleName()) : this;
  }

  String spell(String field) {
    switch (this) {
      case SNAKE:
      case KEBAB:
        return field
            .replaceAll("(?<=[a-z0-9])(?=[A-Z])", this == SNAKE ? "_" : "-")
            .toLowerCase(Locale.ROOT);
      case UPPER_CAMEL:
        return Character.toUpperCase(field.charAt(0)) + field.substring(1);
      case LOWER:
        return field.toLowerCase(Locale.ROOT);
      default:
        return field;
    }
  }
}
