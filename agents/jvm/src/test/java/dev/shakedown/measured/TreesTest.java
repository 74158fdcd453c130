package dev.shakedown.measured;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.google.gson.Gson;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.shakedown.agent.Measured;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.json.JSONArray;
import org.json.JSONObject;
import org.junit.jupiter.api.Test;

class TreesTest extends Measured {
  private static final String OBJECT = "{\"a\":\"_sd1_\"}";
  private static final String DECOYED = "{\"sdMap\":\"_sd1_\"}";
  private static final String RATE = "{'type':'object','properties':{'open':{'type':'boolean'}}}";

  private final ObjectMapper mapper = new ObjectMapper();

  static class Rate {
    public boolean open;
  }

  private static JsonObject gson(String text) {
    return JsonParser.parseString(text).getAsJsonObject();
  }

  @Test
  void aMissingKeyIsAMember() {
    for (Callable<?> code :
        Arrays.<Callable<?>>asList(
            () -> mapper.readTree(DECOYED).path("price"),
            () -> mapper.readTree(DECOYED).at("/price"),
            () -> gson(DECOYED).has("price"),
            () -> gson(DECOYED).get("price"),
            () -> new JSONObject(DECOYED).optString("price"))) {
      run(code).has("hints", "[{'value':'_sd1_','member':'price'}]");
      run(code, "untyped-maps").has("hints", null);
    }
  }

  private void assertUsedAs(String type, Callable<?> code) {
    run(code).hints("{'type':'" + type + "'}");
    run(code, "untyped-maps").has("hints", null);
    run(code, "mocks").has("hints", null);
  }

  @Test
  void aMarkerGetsTheTypeThatItIsUsedAs() {
    assertUsedAs("object", () -> mapper.readTree(OBJECT).get("a").get("b"));
    assertUsedAs("array", () -> mapper.readTree(OBJECT).get("a").path(0));
    assertUsedAs("array", () -> ((ArrayNode) mapper.readTree(OBJECT).get("a")).size());
    assertUsedAs("boolean", () -> mapper.readTree(OBJECT).get("a").booleanValue());
    assertUsedAs("number", () -> mapper.readTree(OBJECT).get("a").doubleValue());
    assertUsedAs("object", () -> gson(OBJECT).get("a").getAsJsonObject());
    assertUsedAs("array", () -> gson(OBJECT).getAsJsonArray("a"));
    assertUsedAs("number", () -> gson(OBJECT).getAsJsonPrimitive("a").isNumber());
    assertUsedAs("array", () -> new JSONObject(OBJECT).optJSONArray("a"));
    assertUsedAs("object", () -> new JSONArray("[\"_sd1_\"]").getJSONObject(0));
    run(() -> mapper.readTree(OBJECT).get("a").asText()).has("hints", null);
  }

  @Test
  void aConvertedMarkerGetsTheTypesSchema() {
    for (Callable<?> code :
        Arrays.<Callable<?>>asList(
            () -> mapper.treeToValue(mapper.readTree(OBJECT).get("a"), Rate.class),
            () -> mapper.convertValue(Collections.singletonList(MARKER), Rate[].class),
            () -> new Gson().fromJson(gson(OBJECT).get("a"), Rate.class))) {
      run(code).hints(RATE);
      run(code, "bodies").has("hints", null);
    }
  }

  @Test
  void aConvertedObjectIsAHolder() {
    String list = "[" + DECOYED + "]";
    for (Callable<?> code :
        Arrays.<Callable<?>>asList(
            () -> mapper.convertValue(mapper.readValue(DECOYED, Map.class), Rate.class),
            () -> mapper.convertValue(mapper.readValue(list, List.class), Rate[].class),
            () -> mapper.treeToValue(mapper.readTree(list), Rate[].class),
            () -> new Gson().fromJson(gson(DECOYED), Rate.class))) {
      run(code).has("hints", "[{'value':'_sd1_','holder':" + RATE + "}]");
      run(code, "bodies").has("hints", null);
      run(code, "mocks").has("hints", null);
    }
    run(() -> mapper.convertValue(mapper.readValue(DECOYED, Map.class), JsonNode.class))
        .has("hints", null);
  }
}
