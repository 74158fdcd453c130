package dev.shakedown.agent;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;

/** One answer to take. A target is named by the end of its label, or by its kind. */
public final class Take {
  public final JsonNode json;

  private final Map<Integer, JsonNode> targets;

  Take(JsonNode json, Map<Integer, JsonNode> targets) {
    this.json = json;
    this.targets = targets;
  }

  private boolean is(JsonNode number, String name) {
    JsonNode target = targets.get(number.asInt());
    return (target.get(0).asText() + " " + target.path(3).asText()).trim().endsWith(name);
  }

  public int countCovered(String name) {
    int count = 0;
    for (JsonNode number : json.path("covered")) {
      count += is(number, name) ? 1 : 0;
    }
    return count;
  }

  public int lastLine() {
    return targets.get(json.get("last").asInt()).get(1).asInt();
  }

  public Take covers(String name) {
    assertTrue(countCovered(name) > 0, () -> name + " in " + this);
    return this;
  }

  /** The operands are two JSON values with a comma between, or nothing. */
  public Take near(String name, double score, String operands) {
    JsonNode expected = Tester.json("[" + operands + "]");
    for (JsonNode near : json.path("near")) {
      if (is(near.get(0), name)
          && Math.abs(near.get(1).asDouble() - score) < 1e-9
          && near.path(2).equals(expected.path(0))
          && near.path(3).equals(expected.path(1))) {
        return this;
      }
    }
    throw new AssertionError(name + " " + score + " " + operands + " in " + this);
  }

  /** The member is exactly this; null means that it is left out. */
  public Take has(String member, String value) {
    assertEquals(value == null ? null : Tester.json(value), json.get(member), this::toString);
    return this;
  }

  /** The only hint is this schema for the marker _sd1_. */
  public Take hints(String schema) {
    return has("hints", "[{'value':'_sd1_','schema':" + schema + "}]");
  }

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder(json.toString());
    json.path("near")
        .forEach(near -> text.append("\n").append(targets.get(near.get(0).asInt())).append(near));
    return text.toString();
  }
}
