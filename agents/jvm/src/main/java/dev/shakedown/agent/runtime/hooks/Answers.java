package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Markers;
import dev.shakedown.agent.runtime.Network;
import dev.shakedown.agent.runtime.Reading;
import dev.shakedown.agent.runtime.Step;
import dev.shakedown.agent.runtime.beans.Naming;
import dev.shakedown.agent.runtime.beans.Shape;
import dev.shakedown.agent.runtime.beans.TypeSchema;
import java.io.File;
import java.net.HttpURLConnection;
import java.net.URL;
import java.util.Map;

/** Tells the answers of outside services from the request's body, and reports their types. */
public final class Answers {
  private Answers() {}

  /** A client is taking up an answer. On a kept connection, nothing else shows the call. */
  public static void receiving(int site) {
    if (Network.hasReachedMock()) {
      Step.current().setReading(Reading.ANSWER);
    }
  }

  /** The same methods of a URL or its connection also read files and jars. */
  public static void opening(Object source, int site) {
    if (source instanceof HttpURLConnection
        || source instanceof URL && ((URL) source).getProtocol().startsWith("http")) {
      receiving(site);
    }
  }

  /** A text, a stream or a stream of tokens is being parsed. */
  static void parsing(Object mapper, Object source, Object target) {
    Step step = Step.current();
    Reading reading = step.reading();
    // The call for a URL is still to come, so its type would be taken for that of the one before.
    if (source instanceof File || source instanceof URL) {
      opening(source, Hook.IN_LIBRARY);
    } else if (Markers.is(source) ? reading == Reading.ANSWER : !isResumed(source, reading)) {
      boolean body = reading == Reading.BODY;
      step.setReading(body ? Reading.PARSED_BODY : Reading.PARSED_ANSWER);
      if (!body) {
        report(Shape.of(target), mapper, false);
      }
    }
  }

  /** A JAX-RS reader, which may be one of plain text, or may go on to a parser. */
  static void delegating(Object target) {
    if (Step.current().reading().isAnswer()) {
      report(Shape.of(target), null, true);
    }
  }

  private static void report(Shape shape, Object mapper, boolean onlyStructures) {
    Map<String, Object> schema = TypeSchema.ofKnown(shape, Naming.of(mapper));
    if (!onlyStructures || schema.containsKey("items") || schema.containsKey("properties")) {
      Network.decoded(shape.toString(), schema);
    }
  }

  /** A deserializer, or a decoder of streams, parses the parts of a document from its tokens. */
  private static boolean isResumed(Object source, Reading reading) {
    Class<?> type = source == null || !reading.isParsed() ? null : source.getClass();
    for (; type != null; type = type.getSuperclass()) {
      if (type.getName().endsWith(".JsonParser") || type.getName().endsWith(".JsonReader")) {
        return true;
      }
    }
    return false;
  }
}
