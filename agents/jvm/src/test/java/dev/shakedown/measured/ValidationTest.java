package dev.shakedown.measured;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;
import dev.shakedown.agent.Measured;
import dev.shakedown.agent.Take;
import dev.shakedown.agent.Tester;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import javax.validation.Valid;
import javax.validation.Validation;
import javax.validation.Validator;
import javax.validation.constraints.Max;
import javax.validation.constraints.Min;
import javax.validation.constraints.NotNull;
import javax.validation.constraints.Pattern;
import javax.validation.constraints.Size;
import org.hibernate.validator.messageinterpolation.ParameterMessageInterpolator;
import org.junit.jupiter.api.Test;

class ValidationTest extends Measured {
  private static final Validator VALIDATOR =
      Validation.byDefaultProvider()
          .configure()
          .messageInterpolator(new ParameterMessageInterpolator())
          .buildValidatorFactory()
          .getValidator();

  private final Order order = new Order();

  static class Item {
    @Min(10)
    @JsonProperty("how/many")
    int count = 10;
  }

  static class Order {
    @Pattern(regexp = "[a-z]+")
    String code = "a";

    @NotNull Boolean paid = true;

    @Valid
    @Size(min = 1)
    List<Item> items = new ArrayList<>(Arrays.asList(new Item(), new Item()));

    void ship(@Max(3) int days) {}
  }

  private Take assertBroken(double lost, String broken) {
    Take take = run(() -> VALIDATOR.validate(order));
    JsonNode verdict = take.json.at("/checked/0");
    assertEquals(Order.class.getName(), verdict.path("name").asText());
    assertEquals(1 - lost / 4000, verdict.get("valid").asDouble(), 1e-12);
    assertEquals(broken == null ? null : Tester.json("[" + broken + "]"), verdict.get("broken"));
    return take;
  }

  @Test
  void aValidBeanScoresOne() {
    assertBroken(0, null);
    run(() -> VALIDATOR.validate(order), "validation").has("checked", null);
  }

  @Test
  void aBoundInANestedBeanHasAGradient() {
    order.items.get(1).count = 7;
    assertBroken(
        1 - (0.001 + 0.999 / 4),
        "{'pointer':'/items/1/how~1many','schema':{'type':'integer','minimum':10}}");
  }

  @Test
  void eachRuleSaysWhatItAccepts() {
    order.items.clear();
    order.paid = null;
    assertBroken(
        0.999 / 2 + 0.999,
        "{'pointer':'/items','schema':{'type':'array','minItems':1}},{'pointer':'/paid','schema':{'type':'boolean'}}");
  }

  @Test
  void aMarkerLearnsItsPattern() {
    order.code = MARKER;
    String schema = "{'type':'string','pattern':'^(?:[a-z]+)$'}";
    Take take = assertBroken(0.999, "{'pointer':'/code','schema':" + schema + "}");
    assertTrue(take.json.get("hints").toString().contains("^(?:[a-z]+)$"));
  }

  @Test
  void parametersAreCheckedToo() {
    Take take =
        run(
            () ->
                VALIDATOR
                    .forExecutables()
                    .validateParameters(
                        order, Order.class.getDeclaredMethod("ship", int.class), new Object[] {4}));
    assertEquals(
        Tester.json("[{'pointer':'/arg0','schema':{'type':'integer','maximum':3}}]"),
        take.json.at("/checked/0/broken"));
  }
}
