package dev.shakedown.agent.database.mongo;

import dev.shakedown.agent.json.JsonReader;
import dev.shakedown.agent.json.JsonWriter;
import dev.shakedown.agent.runtime.beans.Reflection;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;

/** One copy of MongoDB's driver, reached by reflection. A BsonDocument is a map of BsonValues. */
final class Library {
  private static final ClassValue<Library> ALL =
      new ClassValue<Library>() {
        @Override
        protected Library computeValue(Class<?> type) {
          try {
            return new Library(type.getClassLoader());
          } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("this version of MongoDB's driver is not known", e);
          }
        }
      };

  final ClassLoader loader;

  private final Class<?> document;
  private final Constructor<?> empty;
  private final Method parse;
  private final Method toJson;
  private final Method runCommand;
  private final Object relaxed;
  private final Object canonical;

  private Library(ClassLoader loader) throws ReflectiveOperationException {
    this.loader = loader;
    document = type("org.bson.BsonDocument");
    empty = document.getConstructor();
    parse = document.getMethod("parse", String.class);
    toJson = document.getMethod("toJson", type("org.bson.json.JsonWriterSettings"));
    runCommand =
        type("com.mongodb.client.MongoDatabase")
            .getMethod("runCommand", type("org.bson.conversions.Bson"), Class.class);
    relaxed = writerSettings("RELAXED");
    canonical = writerSettings("EXTENDED");
  }

  /** The copy that one of its objects belongs to. */
  static Library of(Object member) {
    return ALL.get(member.getClass());
  }

  Class<?> type(String name) throws ClassNotFoundException {
    return Class.forName(name, false, loader);
  }

  private Object writerSettings(String mode) throws ReflectiveOperationException {
    Class<?> settings = type("org.bson.json.JsonWriterSettings");
    Class<?> modes = type("org.bson.json.JsonMode");
    try {
      Object builder = settings.getMethod("builder").invoke(null);
      builder
          .getClass()
          .getMethod("outputMode", modes)
          .invoke(builder, modes.getField(mode).get(null));
      return Reflection.call(builder, "build");
    } catch (NoSuchMethodException e) {
      // Before 3.5 there is only the first edition of Extended JSON.
      return settings.getConstructor().newInstance();
    }
  }

  /** A BsonDocument of these BsonValues, in relaxed Extended JSON. */
  String relaxed(Map<?, ?> members) throws ReflectiveOperationException {
    @SuppressWarnings("unchecked")
    Map<Object, Object> copy = (Map<Object, Object>) empty.newInstance();
    copy.putAll(members);
    return (String) toJson.invoke(copy, relaxed);
  }

  Map<String, Object> canonical(Object bson) throws ReflectiveOperationException {
    return JsonReader.object((String) toJson.invoke(bson, canonical));
  }

  /** Sends a command in Extended JSON, and gives the reply as a BsonDocument. */
  Map<?, ?> run(Object database, Map<?, ?> command) throws ReflectiveOperationException {
    Object bson = parse.invoke(null, JsonWriter.write(command));
    return (Map<?, ?>) runCommand.invoke(database, bson, document);
  }

  /** A member of a BsonDocument; null if it is missing, or if that is no document. */
  static Object member(Object bson, String name) {
    return bson instanceof Map ? ((Map<?, ?>) bson).get(name) : null;
  }

  /** The text of a BsonString, or null. */
  static String text(Object bson) {
    Object value = Reflection.call(bson, "getValue");
    return value instanceof String ? (String) value : null;
  }

  /** The value of a BsonNumber, or -1. */
  static long number(Object bson) {
    Object value = Reflection.call(bson, "longValue");
    return value == null ? -1 : (Long) value;
  }

  /** Whether it is a BsonArray with something in it. */
  static boolean hasItems(Object bson) {
    return bson instanceof List && !((List<?>) bson).isEmpty();
  }
}
