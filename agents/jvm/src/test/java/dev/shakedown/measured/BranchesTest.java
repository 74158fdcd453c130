package dev.shakedown.measured;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.shakedown.agent.Measured;
import dev.shakedown.agent.Take;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;

class BranchesTest extends Measured {
  enum Colour {
    RED,
    GREEN,
    BLUE
  }

  private static int number(int key) {
    switch (key) {
      case 1:
        return 1;
      case 2:
        return 2;
      case 4:
        return 3;
      default:
        return 0;
    }
  }

  private static int word(String key) {
    switch (key) {
      case "Aa":
        return 1;
      case "BB":
        return 2;
      default:
        return 0;
    }
  }

  private static int colour(Colour key) {
    switch (key) {
      case BLUE:
        return 1;
      default:
        return 0;
    }
  }

  @Test
  void intsHaveDistancesAndOperands() {
    run(() -> input(7) == 10).covers("branch false").near("branch true", 0.25, "7,10");
    run(() -> input(7) == 7).near("branch false", 0, "");
    run(() -> input(7) < 3).near("branch true", 1 / 5.1, "7,3");
    run(() -> input(7) >= 0).near("branch false", 1 / 8.1, "7,0");
    run(() -> input(Integer.MIN_VALUE) == Integer.MAX_VALUE)
        .near("branch true", 1 / 4294967296.0, "-2147483648,2147483647");
    run(() -> input(7) == 10, "branches").covers("branch false").near("branch true", 0.1, "");
  }

  @Test
  void wideComparisonsAreOneDecisionWithExactOperands() {
    run(() -> input(Long.MAX_VALUE - 1) == Long.MAX_VALUE)
        .near("branch true", 0.6, "9223372036854775806,9223372036854775807");
    run(() -> input(2.5) > 4.5).near("branch true", 0.4, "2.5,4.5");
    run(() -> input(2.5f) <= 1.5f).near("branch true", 0.6, "2.5,1.5");
  }

  @Test
  void nanAndInfinityKeepTheirMeaningAndStayOutOfTheAnswer() {
    double nan = input(Double.NaN);
    double infinity = input(Double.POSITIVE_INFINITY);
    run(() -> nan < 1 || nan > 1 || nan >= 1 || nan <= 1 || nan == 1 || (float) nan < 1)
        .near("branch true", 0.2, "");
    assertEquals(false, result);
    run(() -> infinity >= Double.POSITIVE_INFINITY).near("branch false", 0.2, "");
    assertEquals(true, result);
  }

  @Test
  void booleansAndNullsHaveNoOperands() {
    run(() -> input(false) ? 1 : 2).near("branch true", 0.1, "");
    run(() -> input("a") == null).near("branch true", 0, "");
    run(() -> input(Colour.RED) == Colour.BLUE).near("branch true", 0, "'RED','BLUE'");
  }

  @Test
  void switchesHaveATargetForEachCase() {
    run(() -> number(5)).covers("default").near("case 4", 0.5, "5,4").near("case 1", 0.2, "5,1");
    run(() -> number(3), "branches").covers("default").near("case 4", 0.1, "");
    run(() -> colour(Colour.RED)).near("case BLUE", near(2), "'RED','BLUE'");
    run(() -> colour(Colour.RED), "switches").near("case BLUE", 0.1, "");
  }

  @Test
  void aSwitchOnTextsIsOneDecisionEvenWhereHashesCollide() {
    Take take =
        run(() -> word("BB")).covers("case \"BB\"").near("case \"Aa\"", near(32), "'BB','Aa'");
    assertEquals(2, result);
    assertEquals(
        0, take.countCovered("true") + take.countCovered("false") + take.countCovered("case 1"));
    run(() -> word(MARKER)).hints("{'enum':['BB','Aa']}");
    run(() -> word(MARKER), "switches")
        .covers("default")
        .has("hints", null)
        .near("case \"Aa\"", 0.1, "");
  }

  @Test
  void aCoveredTargetIsSettledUnlessAllAreAskedFor() {
    run(() -> number(1)).covers("case 1");
    Take second = step(() -> number(2), "");
    assertFalse(second.toString().contains("case 1"));
    assertEquals(0, step(() -> number(1), "").countCovered("case 1"));
    step(() -> number(1), "'all':true").covers("case 1");
    run(() -> number(1)).covers("case 1");
  }

  @Test
  void callsAndCastsScoreByHowFarTheyGot() {
    run(() -> Objects.requireNonNull(null)).near("call", 0.5, "");
    run(() -> (Integer) input((Object) null)).near("cast", 0.1, "");
    run(() -> (Integer) input((Object) MARKER))
        .near("cast", 0.5, "'_sd1_',{'type':'integer'}")
        .hints("{'type':'integer'}");
    run(() -> (Integer) input((Object) MARKER), "untyped-maps")
        .near("cast", 0.1, "")
        .has("hints", null);
    run(() -> input((Object) MARKER) instanceof List).hints("{'type':'array'}");
    run(() -> (Integer) input((Object) 1)).covers("cast");
  }
}
