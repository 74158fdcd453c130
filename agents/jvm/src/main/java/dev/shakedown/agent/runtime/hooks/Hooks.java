package dev.shakedown.agent.runtime.hooks;

import static dev.shakedown.agent.runtime.hooks.Hook.Input.CALLER;
import static dev.shakedown.agent.runtime.hooks.Hook.Input.LAST_IS_CONSTANT;
import static dev.shakedown.agent.runtime.hooks.Hook.Input.OWNER;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Predicate;

/** The table of all watched library methods. */
public final class Hooks {
  private static final String OBJECT = "Ljava/lang/Object;";
  private static final String STRING = "Ljava/lang/String;";
  private static final String CHARS = "Ljava/lang/CharSequence;";
  private static final String COLLECTION = "Ljava/util/Collection;";

  private static final Map<String, List<Hook>> BY_NAME = new HashMap<>();

  static {
    equality();
    strings();
    kotlinStrings();
    patterns();
    numbers();
    dates();
    collections();
    maps();
    identifiers();
    requests();
    JsonHooks.add();
    validation();
    time();
    method("invoke", is("java/lang/reflect/Method", "(" + OBJECT + "[" + OBJECT + ")" + OBJECT))
        .outcomes("true", "false")
        .inLibraries(false, false)
        .before(Reflective.class, "invoking", 0, 1, 2)
        .after(Reflective.class, "invoked", 0, 1, 2);
  }

  private Hooks() {}

  /** The hook of a method, or null. */
  public static Hook find(String owner, String name, String descriptor, boolean isStatic) {
    for (Hook hook : named(name)) {
      if (hook.isStatic == isStatic && hook.matches(owner, descriptor)) {
        return hook;
      }
    }
    return null;
  }

  public static List<Hook> named(String name) {
    return BY_NAME.getOrDefault(name, Collections.emptyList());
  }

  private static void equality() {
    String one = "(" + OBJECT + ")Z";
    String two = "(" + OBJECT + OBJECT + ")Z";
    test(method("equals", is("java/lang/String", one)))
        .before(Strings.class, "comparing", 0, 1)
        .after(Strings.class, "equal", 0, 1, false);
    for (Hook hook :
        Arrays.asList(
            method("equals", (owner, descriptor) -> descriptor.equals(one)),
            function("equals", is("java/util/Objects", two)),
            function("areEqual", is("kotlin/jvm/internal/Intrinsics", two)))) {
      test(hook).before(Equality.class, "comparing", 0, 1).after(Equality.class, "equal", 0, 1);
    }
  }

  private static void strings() {
    String string = "java/lang/String";
    test(method("contentEquals", is(string, "(" + CHARS + ")Z", "(Ljava/lang/StringBuffer;)Z")))
        .before(Strings.class, "comparing", 0, 1)
        .after(Strings.class, "equal", 0, 1, false);
    test(method("equalsIgnoreCase", is(string, "(" + STRING + ")Z")))
        .before(Strings.class, "comparing", 0, 1)
        .after(Strings.class, "equal", 0, 1, true);
    test(method("startsWith", is(string, "(" + STRING + "I)Z")))
        .after(Strings.class, "startsAt", 0, 1, 2);
    for (String name : Arrays.asList("startsWith", "endsWith", "contains")) {
      test(method(name, is(string, "(" + STRING + ")Z", "(" + CHARS + ")Z")))
          .after(Strings.class, name, 0, 1, false, LAST_IS_CONSTANT);
    }
    test(method("isEmpty", is(string, "()Z"))).after(Strings.class, "isEmpty", 0);
  }

  /**
   * Where the caller leaves out {@code ignoreCase}, the compiler passes false to a $default twin.
   */
  private static void kotlinStrings() {
    String owner = "kotlin/text/StringsKt";
    for (String twin : Arrays.asList("", "$default")) {
      String rest = twin.isEmpty() ? "Z)Z" : "ZI" + OBJECT + ")Z";
      BiPredicate<String, String> texts =
          is(owner, "(" + STRING + STRING + rest, "(" + CHARS + CHARS + rest);
      test(function("equals" + twin, texts))
          .before(Strings.class, "comparing", 0, 1)
          .after(Strings.class, "equal", 0, 1, 2);
      for (String name : Arrays.asList("startsWith", "endsWith", "contains")) {
        test(function(name + twin, texts)).after(Strings.class, name, 0, 1, 2, true);
      }
    }
  }

  private static void patterns() {
    regex(method("matches", is("java/lang/String", "(" + STRING + ")Z")), 1, 0, true);
    regex(
        function("matches", is("java/util/regex/Pattern", "(" + STRING + CHARS + ")Z")),
        0,
        1,
        true);
    regex(method("matches", is("java/util/regex/Matcher", "()Z")), 0, 0, true);
    regex(method("find", is("java/util/regex/Matcher", "()Z")), 0, 0, false);
    regex(method("matches", is("kotlin/text/Regex", "(" + CHARS + ")Z")), 0, 1, true);
    regex(method("containsMatchIn", is("kotlin/text/Regex", "(" + CHARS + ")Z")), 0, 1, false);
  }

  private static void regex(Hook hook, int pattern, int text, boolean whole) {
    test(hook)
        .before(Regexes.class, "matching", pattern, text, whole)
        .after(Regexes.class, "matched", pattern, text, whole);
  }

  private static void numbers() {
    for (String type : Arrays.asList("Byte", "Short", "Integer", "Long", "Float", "Double")) {
      BiPredicate<String, String> signature = begins("java/lang/" + type, "(" + STRING + ")");
      for (String name :
          Arrays.asList(type.equals("Integer") ? "parseInt" : "parse" + type, "valueOf")) {
        attempt(function(name, signature)).before(Numbers.class, "parsing", 0, type);
      }
    }
    attempt(method("<init>", is("java/math/BigDecimal", "(" + STRING + ")V")))
        .before(Numbers.class, "parsing", 0, "Double");
    for (String name : Arrays.asList("parseBoolean", "valueOf")) {
      test(function(name, begins("java/lang/Boolean", "(" + STRING + ")")))
          .before(Numbers.class, "parsingBoolean", 0)
          .after(Numbers.class, "parsedBoolean", 0);
    }
  }

  private static void dates() {
    for (String type :
        Arrays.asList(
            "LocalDate",
            "LocalDateTime",
            "LocalTime",
            "OffsetDateTime",
            "ZonedDateTime",
            "Instant")) {
      String owner = "java/time/" + type;
      BiPredicate<String, String> any = begins(owner, "(L");
      test(method("isBefore", any)).after(Dates.class, "before", 0, 1);
      test(method("isAfter", any)).after(Dates.class, "before", 1, 0);
      test(method("isEqual", any)).after(Dates.class, "equal", 0, 1);
      dateParser(function("parse", begins(owner, "(" + CHARS + ")")), 0, type, null);
      dateParser(
          function("parse", begins(owner, "(" + CHARS + "Ljava/time/format/DateTimeFormatter;)")),
          0,
          type,
          1);
    }
    BiPredicate<String, String> date =
        among(
            descriptor -> descriptor.equals("(Ljava/util/Date;)Z"),
            "java/util/Date",
            "java/sql/Date",
            "java/sql/Timestamp");
    test(method("before", date)).after(Dates.class, "before", 0, 1);
    test(method("after", date)).after(Dates.class, "before", 1, 0);
    dateParser(
        method(
            "parse",
            among(
                descriptor -> descriptor.equals("(" + STRING + ")Ljava/util/Date;"),
                "java/text/DateFormat",
                "java/text/SimpleDateFormat")),
        1,
        "Date",
        0);
  }

  /** Frameworks parse most of an app's dates, so the result is wanted from libraries too. */
  private static void dateParser(Hook hook, int text, String type, Integer format) {
    attempt(hook)
        .inLibraries(true, true)
        .before(Dates.class, "parsing", text, type, format)
        .after(Dates.class, "parsed", text, type, format);
  }

  private static void collections() {
    for (String name : Arrays.asList("contains", "remove")) {
      test(collection(name, "(" + OBJECT + ")Z"))
          .before(Lookups.class, "searching", 0, 1)
          .after(Lookups.class, "contains", 0, 1, LAST_IS_CONSTANT);
    }
    for (String name : Arrays.asList("containsAll", "removeAll")) {
      test(collection(name, "(" + COLLECTION + ")Z"))
          .before(Lookups.class, "searchingAll", 0, 1)
          .after(Lookups.class, name, 0, 1);
    }
    test(collection("isEmpty", "()Z")).after(Lookups.class, "isEmpty", 0);
  }

  private static void maps() {
    String key = "(" + OBJECT + ")";
    String pair = "(" + OBJECT + OBJECT + ")";
    test(keyed("containsKey", key + "Z"))
        .after(MapLookups.class, "containsKey", 0, 1, LAST_IS_CONSTANT);
    keyed("get", key + OBJECT)
        .outcomes("non-null", "null")
        .after(MapLookups.class, "got", 0, 1, null, LAST_IS_CONSTANT);
    keyed("getOrDefault", pair + OBJECT)
        .outcomes("found", "default")
        .after(MapLookups.class, "got", 0, 1, 2, false);
    test(keyed("remove", pair + "Z")).after(MapLookups.class, "hasEntry", 0, 1, 2);
    test(keyed("replace", "(" + OBJECT + OBJECT + OBJECT + ")Z"))
        .after(MapLookups.class, "hasEntry", 0, 1, 2);
    test(map("containsValue", key + "Z"))
        .before(MapLookups.class, "searchingValues", 0, 1)
        .after(MapLookups.class, "containsValue", 0, 1);
    test(map("isEmpty", "()Z")).after(Lookups.class, "isEmpty", 0);
    map("put", pair + OBJECT).before(MapLookups.class, "storing", 1);
    map("computeIfAbsent", "(" + OBJECT + "Ljava/util/function/Function;)" + OBJECT)
        .before(MapLookups.class, "storing", 1);
  }

  private static void identifiers() {
    String text = "(" + STRING + ")";
    identifier(function("fromString", begins("java/util/UUID", text)), 0, "UUID");
    identifier(method("<init>", begins("java/net/URI", text)), 0, "URI");
    identifier(function("create", begins("java/net/URI", text)), 0, "URI");
    identifier(method("resolve", begins("java/net/URI", text)), 1, "URI");
    identifier(method("<init>", begins("java/net/URL", text)), 0, "URL");
    identifier(method("<init>", begins("java/net/URL", "(Ljava/net/URL;" + STRING)), 1, "URL");
    identifier(method("decode", begins("java/util/Base64$Decoder", text)), 1, "BASE64");
    identifier(method("<init>", begins("org/bson/types/ObjectId", text)), 0, "OBJECT_ID");
    attempt(function("valueOf", begins("java/lang/Enum", "(Ljava/lang/Class;" + STRING + ")")))
        .before(Enums.class, "parsing", 0, 1);
    // In a library, the enum's own valueOf goes on to the one above.
    attempt(function("valueOf", (owner, descriptor) -> descriptor.equals(text + "L" + owner + ";")))
        .inLibraries(false, false)
        .before(Enums.class, "parsing", OWNER, 0);
  }

  private static void identifier(Hook hook, int text, String kind) {
    attempt(hook).before(Identifiers.class, "parsing", text, kind);
  }

  private static void replyHeaders() {
    for (String name :
        Arrays.asList(
            "getHeaderField",
            "getHeaderFieldInt",
            "getHeaderFieldLong",
            "header",
            "firstValue",
            "allValues",
            "getFirst",
            "getFirstHeader",
            "getHeaderString")) {
      method(
              name,
              (owner, descriptor) ->
                  descriptor.startsWith("(" + STRING)
                      && endsWithAny(owner, "URLConnection", "Response", "HttpHeaders"))
          .before(Requests.class, "lookingUpInReply", 1)
          .inLibraries(false, false);
    }
  }

  private static void requests() {
    replyHeaders();
    for (String name : Arrays.asList("getParameter", "getParameterValues")) {
      request(name, "(" + STRING + ")").before(Requests.class, "lookingUp", "query", 1);
    }
    for (String name :
        Arrays.asList(
            "getHeader", "getHeaders", "getHeaderValues", "getIntHeader", "getDateHeader")) {
      request(name, "(" + STRING + ")").before(Requests.class, "lookingUp", "header", 1);
    }
    request("getInputStream", "()").before(Requests.class, "openingBody", CALLER);
    request("getReader", "()").before(Requests.class, "openingBody", CALLER);
    method("getRequestBody", begins("com/sun/net/httpserver/HttpExchange", "()"))
        .before(Requests.class, "openingBody", CALLER);
    method("readEntity", begins("org/glassfish/jersey/server/ContainerRequest", "("))
        .before(Requests.class, "readingBody");
    method("getBody", begins("org/springframework/http/ReactiveHttpInputMessage", "()"))
        .before(Requests.class, "readingMessage", 0);
    method(
            "getMaxKeepAliveRequests",
            (owner, descriptor) -> owner.startsWith("org/apache/") && descriptor.equals("()I"))
        .inLibraries(false, true)
        .after(Requests.class, "keepAliveLimit");
    function(
            "handleThrowable",
            is("org/apache/tomcat/util/ExceptionUtils", "(Ljava/lang/Throwable;)V"))
        .before(Requests.class, "failing", 0);
  }

  private static void validation() {
    String groups = "[Ljava/lang/Class;)Ljava/util/Set;";
    for (String root : Arrays.asList("javax", "jakarta")) {
      method("validate", is(root + "/validation/Validator", "(" + OBJECT + groups))
          .inLibraries(false, true)
          .after(Validation.class, "validated", 1);
      method(
              "validateParameters",
              begins(
                  root + "/validation/executable/ExecutableValidator",
                  "(" + OBJECT + "Ljava/lang/reflect/Method;"))
          .inLibraries(false, true)
          .after(Validation.class, "validated", 2);
    }
  }

  private static void time() {
    function("sleep", is("java/lang/Thread", "(J)V", "(JI)V")).before(Sleeps.class, "millis", 0);
    function("sleep", is("java/lang/Thread", "(Ljava/time/Duration;)V"))
        .before(Sleeps.class, "duration", 0);
    method("sleep", is("java/util/concurrent/TimeUnit", "(J)V"))
        .before(Sleeps.class, "units", 1, 0);
  }

  private static Hook test(Hook hook) {
    return hook.outcomes("true", "false");
  }

  private static Hook attempt(Hook hook) {
    return hook.outcomes("passed", "failed").after(Attempts.class, "passed");
  }

  // No class may be loaded to learn its supertypes, so names decide; the hooks check the rest.
  private static Hook collection(String name, String wanted) {
    return method(
            name,
            (owner, descriptor) ->
                descriptor.equals(wanted)
                    && endsWithAny(
                        owner, "List", "Set", "Collection", "Queue", "Deque", "/Vector", "/Stack"))
        .labelled("Collection");
  }

  private static Hook map(String name, String wanted) {
    return method(
            name,
            (owner, descriptor) ->
                descriptor.equals(wanted)
                    && endsWithAny(
                        owner, "Map", "/Hashtable", "/Properties", "/Document", "/HttpHeaders"))
        .labelled("Map");
  }

  private static Hook keyed(String name, String descriptor) {
    return map(name, descriptor).before(MapLookups.class, "searching", 0, 1);
  }

  private static Hook request(String name, String arguments) {
    return method(
        name,
        (owner, descriptor) ->
            descriptor.startsWith(arguments)
                && endsWithAny(owner, "ServletRequest", "ServletRequestWrapper", "WebRequest"));
  }

  private static boolean endsWithAny(String name, String... suffixes) {
    for (String suffix : suffixes) {
      if (name.endsWith(suffix)) {
        return true;
      }
    }
    return false;
  }

  private static BiPredicate<String, String> is(String owner, String... descriptors) {
    return among(Arrays.asList(descriptors)::contains, owner);
  }

  static BiPredicate<String, String> begins(String owner, String start) {
    return among(descriptor -> descriptor.startsWith(start), owner);
  }

  static BiPredicate<String, String> among(Predicate<String> descriptors, String... owners) {
    List<String> all = Arrays.asList(owners);
    return (owner, descriptor) -> all.contains(owner) && descriptors.test(descriptor);
  }

  static Hook method(String name, BiPredicate<String, String> signature) {
    return add(name, new Hook(false, signature));
  }

  static Hook function(String name, BiPredicate<String, String> signature) {
    return add(name, new Hook(true, signature));
  }

  private static Hook add(String name, Hook hook) {
    BY_NAME.computeIfAbsent(name, key -> new ArrayList<>()).add(hook);
    return hook;
  }
}
