package dev.shakedown.agent.runtime.hooks;

import static dev.shakedown.agent.runtime.hooks.Hook.Input.CALLER;
import static dev.shakedown.agent.runtime.hooks.Hook.Input.OWNER;
import static dev.shakedown.agent.runtime.hooks.Hooks.among;
import static dev.shakedown.agent.runtime.hooks.Hooks.begins;
import static dev.shakedown.agent.runtime.hooks.Hooks.function;
import static dev.shakedown.agent.runtime.hooks.Hooks.method;

import java.util.Arrays;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** The part of the table of hooks that is about JSON, and the clients that fetch it. */
final class JsonHooks {
  private static final String STRING = "Ljava/lang/String;";
  private static final String GSON = "com/google/gson/";

  private JsonHooks() {}

  static void add() {
    jackson();
    otherParsers();
    jacksonNodes();
    gsonNodes();
    orgNodes();
    clients();
  }

  private static Predicate<String> like(String descriptor) {
    return Pattern.compile(descriptor).asPredicate();
  }

  private static void jackson() {
    String[] mappers = {
      "com/fasterxml/jackson/databind/ObjectMapper",
          "com/fasterxml/jackson/databind/json/JsonMapper",
      "tools/jackson/databind/ObjectMapper", "tools/jackson/databind/json/JsonMapper"
    };
    String[] readers = {
      "com/fasterxml/jackson/databind/ObjectReader", "tools/jackson/databind/ObjectReader"
    };
    Predicate<String> one = like("^\\((\\[B|\\[BII|L[^;]*;)\\)");
    Predicate<String> two = like("^\\((\\[B|L[^;]*;)L[^;]*;\\)");
    for (String name : Arrays.asList("readValue", "convertValue", "treeToValue")) {
      String hook = name.equals("readValue") ? "parsing" : "converting";
      method(name, among(two, mappers).or(among(two, readers)))
          .before(Bodies.class, hook, 0, 1, 2, CALLER);
    }
    method("readValue", among(descriptor -> descriptor.startsWith("([BIIL"), mappers))
        .before(Bodies.class, "parsing", 0, 1, 4, CALLER);
    method("readValue", among(one, readers)).before(Bodies.class, "parsing", 0, 1, 0, CALLER);
    method("readTree", among(one, mappers)).before(Bodies.class, "parsing", 0, 1, null, CALLER);
    method("readTree", among(one, readers))
        .before(Bodies.class, "parsingAnswer", 0, 1, null, CALLER);
  }

  private static void otherParsers() {
    method("fromJson", among(like("^\\(L[^;]*;L[^;]*;\\)"), GSON + "Gson"))
        .before(Bodies.class, "parsing", 0, 1, 2, CALLER);
    method("getAdapter", begins(GSON + "Gson", "(L"))
        .inLibraries(false, true)
        .after(Adapters.class, "made", 0, 1, CALLER);
    for (String name : Arrays.asList("read", "fromJson", "fromJsonTree")) {
      method(name, begins(GSON + "TypeAdapter", "(L"))
          .before(Adapters.class, "reading", 0, 1, CALLER);
    }
    BiPredicate<String, String> tree = begins(GSON + "JsonParser", "(L");
    method("parse", tree).before(Bodies.class, "parsingAnswer", null, 1, null, CALLER);
    for (String name : Arrays.asList("parseString", "parseReader")) {
      function(name, tree).before(Bodies.class, "parsingAnswer", null, 0, null, CALLER);
    }
    Predicate<String> text = like("^\\(L(java/lang/String|org/json/JSONTokener);\\)");
    method("<init>", among(text, "org/json/JSONObject", "org/json/JSONArray"))
        .before(Bodies.class, "parsingAnswer", null, 0, OWNER, CALLER);
    function("parse", begins("org/bson/Document", "(" + STRING))
        .before(Bodies.class, "parsing", null, 0, null, CALLER);
    method(
            "readFrom",
            (owner, descriptor) ->
                descriptor.startsWith("(Ljava/lang/Class;Ljava/lang/reflect/Type;")
                    && descriptor.contains("/ws/rs/core/MediaType;"))
        .before(Bodies.class, "readingEntity", 2);
  }

  private static void jacksonNodes() {
    uses(jacksonNode("(" + STRING), "object", "get path has hasNonNull required optional");
    uses(jacksonNode("(I)"), "array", "get path has hasNonNull required optional");
    BiPredicate<String, String> any = jacksonNode("(");
    uses(any, "object", "isObject fields fieldNames properties propertyNames findValue findPath");
    uses(any, "array", "isArray elements iterator spliterator forEach valueStream size");
    uses(any, "integer", "asInt asLong intValue longValue bigIntegerValue isInt isLong");
    uses(any, "integer", "isIntegralNumber canConvertToInt canConvertToLong");
    uses(any, "number", "asDouble doubleValue floatValue decimalValue numberValue isNumber");
    uses(any, "number", "isDouble isFloatingPointNumber");
    uses(any, "boolean", "asBoolean booleanValue isBoolean");
  }

  private static BiPredicate<String, String> jacksonNode(String start) {
    return among(
        descriptor -> descriptor.startsWith(start),
        "com/fasterxml/jackson/databind/JsonNode",
        "tools/jackson/databind/JsonNode");
  }

  private static void gsonNodes() {
    BiPredicate<String, String> node =
        begins(GSON + "JsonElement", "()").or(begins(GSON + "JsonPrimitive", "()"));
    uses(node, "object", "getAsJsonObject isJsonObject");
    uses(node, "array", "getAsJsonArray isJsonArray");
    uses(node, "integer", "getAsInt getAsLong getAsShort getAsBigInteger");
    uses(node, "number", "getAsDouble getAsFloat getAsBigDecimal getAsNumber isNumber");
    uses(node, "boolean", "getAsBoolean isBoolean");
    BiPredicate<String, String> member = begins(GSON + "JsonObject", "(" + STRING);
    method("getAsJsonObject", member).before(Nodes.class, "usingMember", 0, 1, "object", CALLER);
    method("getAsJsonArray", member).before(Nodes.class, "usingMember", 0, 1, "array", CALLER);
  }

  private static void uses(BiPredicate<String, String> signature, String type, String names) {
    for (String name : names.split(" ")) {
      method(name, signature).before(Nodes.class, "using", 0, type, CALLER);
    }
  }

  private static void orgNodes() {
    orgGetters("object", "JSONObject");
    orgGetters("array", "JSONArray");
    orgGetters("integer", "Int", "Long", "BigInteger");
    orgGetters("number", "Double", "Float", "BigDecimal", "Number");
    orgGetters("boolean", "Boolean");
  }

  private static void orgGetters(String type, String... suffixes) {
    for (String suffix : suffixes) {
      for (String name : Arrays.asList("get" + suffix, "opt" + suffix)) {
        method(name, begins("org/json/JSONObject", "(" + STRING))
            .before(Nodes.class, "usingMember", 0, 1, type, CALLER);
        method(name, begins("org/json/JSONArray", "(I"))
            .before(Nodes.class, "usingItem", 0, 1, type, CALLER);
      }
    }
  }

  private static void clients() {
    for (String name : Arrays.asList("getInputStream", "getErrorStream")) {
      receives(name, "java/net/HttpURLConnection", "javax/net/ssl/HttpsURLConnection");
    }
    // Libraries read their resources through these two.
    method("getInputStream", begins("java/net/URLConnection", "()"))
        .inLibraries(false, false)
        .before(Answers.class, "opening", 0);
    method("openStream", begins("java/net/URL", "()"))
        .inLibraries(false, false)
        .before(Answers.class, "opening", 0);
    receives(
        "body", "java/net/http/HttpResponse", "okhttp3/Response", "com/squareup/okhttp/Response");
    receives("getContent", "org/apache/http/HttpEntity", "org/apache/hc/core5/http/HttpEntity");
    receives("getStatusCode", "org/springframework/http/client/ClientHttpResponse");
  }

  private static void receives(String name, String... owners) {
    method(name, among(descriptor -> descriptor.startsWith("()"), owners))
        .before(Answers.class, "receiving");
  }
}
