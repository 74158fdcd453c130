package dev.shakedown.measured;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.google.gson.Gson;
import com.google.gson.annotations.SerializedName;
import dev.shakedown.agent.Measured;
import dev.shakedown.agent.Take;
import dev.shakedown.agent.Tester;
import dev.shakedown.library.Library;
import jakarta.servlet.http.HttpServletRequest;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import javax.validation.constraints.Min;
import org.bson.Document;
import org.junit.jupiter.api.Test;

class RequestsTest extends Measured {
  private static final String PET =
      "{'type':'object','properties':{'pet_name':{'type':'string'},"
          + "'ageInDays':{'type':'integer','format':'int32','minimum':1}}}";

  private final HttpServletRequest request = stub(HttpServletRequest.class);
  private final ObjectMapper mapper = new ObjectMapper();

  static class Animal {
    @Min(1)
    public int ageInDays;
  }

  static class Pet extends Animal {
    static int count;

    @JsonProperty("pet_name")
    public String name;

    @JsonIgnore public String secret;
    transient String cache;
  }

  static class Tree {
    @SerializedName("kids")
    List<Tree> children;
  }

  static class Box<T> {
    public Map<String, T> content;
  }

  private static <T> T stub(Class<T> type) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> null));
  }

  @Test
  void lookUpsAreToldOnceForEachKey() {
    Callable<?> lookUp =
        () ->
            request.getParameter("debug")
                + stub(javax.servlet.http.HttpServletRequest.class).getHeader("X-Mode");
    String read = "[['query','debug'],['header','X-Mode']]";
    tester.hello();
    step(lookUp, "'key':1").has("read", read);
    step(lookUp, "'key':1").has("read", null);
    step(lookUp, "'key':2").has("read", read);
    run(lookUp, "parameters").has("read", null);
  }

  @Test
  void namesThatMeetADecoyAreRead() {
    run(() -> "X-Mode".equalsIgnoreCase("X-Sd-Decoy")).has("read", "[['header','X-Mode']]");
    run(() -> Library.find(Library.object("sdDecoy", "1"), "page"))
        .has("read", "[['query','page']]");
    run(() -> Arrays.asList("a", "b").contains("sdDecoy"))
        .has("read", "[['query','a'],['query','b']]");
  }

  @Test
  void aTypeIsParsedOnlyAfterTheBodyWasRead() {
    run(() -> mapper.readValue("{}", Pet.class)).has("parsed", null);
    Callable<?> parse =
        () -> request.getInputStream() == null ? mapper.readerFor(Pet.class).readValue("{}") : null;
    run(parse)
        .has("read", "[['body','']]")
        .has("parsed", "[{'name':'" + Pet.class.getName() + "','schema':" + PET + "}]");
    step(parse, "").has("parsed", null);
    run(parse, "bodies").has("parsed", null);
  }

  @Test
  void aJaxRsReaderTellsItsType() {
    Take take = run(() -> request.getInputStream() == null ? Library.read(Pet.class) : null);
    assertEquals(10L, result);
    assertEquals(Tester.json(PET), take.json.at("/parsed/0/schema"));
  }

  private void assertShape(Callable<?> parse, String schema) {
    Take take = run(parse);
    assertEquals(Tester.json(schema), take.json.at("/hints/0/schema"), take::toString);
  }

  @Test
  void aParsedMarkerGetsTheTypesSchema() {
    assertShape(
        () -> mapper.readValue(MARKER, new TypeReference<List<Pet>>() {}),
        "{'type':'array','items':" + PET + "}");
    assertShape(
        () ->
            mapper.readValue(
                MARKER, mapper.getTypeFactory().constructParametricType(Box.class, Boolean.class)),
        "{'type':'object','properties':{'content':{'type':'object','additionalProperties':{'type':'boolean'}}}}");
    assertShape(
        () ->
            mapper
                .setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
                .readValue(MARKER, Pet.class),
        PET.replace("ageInDays", "age_in_days"));
    String tree =
        "'type':'object','properties':{'kids':{'type':'array','items':{'$ref':'#/$defs/Tree1'}}}";
    assertShape(
        () -> new Gson().fromJson(MARKER, Tree.class),
        "{" + tree + ",'$defs':{'Tree1':{" + tree + "}}}");
    assertShape(() -> Document.parse(MARKER), "{'type':'object'}");
  }
}
