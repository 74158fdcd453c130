package dev.shakedown.vault;

import static dev.shakedown.vault.RunningVault.get;
import static dev.shakedown.vault.RunningVault.post;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.google.gson.Gson;
import dev.shakedown.vault.Appraisals.Deposit;
import java.net.http.HttpResponse;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FlawsTest {
  @ParameterizedTest
  @CsvSource({
    "short-item, x, 5, 2, java.lang.StringIndexOutOfBoundsException",
    "no-heirs, tiara, 5, 0, java.lang.ArithmeticException",
    "weightless-bullion, unstamped bullion, 0, 2, java.lang.ArithmeticException"
  })
  void eachFlawShowsAloneAndNotInTheTwin(
      String flaw, String item, int grams, int heirs, Class<? extends Exception> thrown)
      throws Exception {
    Deposit deposit = new Deposit(item, grams, heirs);
    HttpResponse<String> answer = post("/appraisals", new Gson().toJson(deposit));
    assertEquals(500, answer.statusCode());
    assertEquals(
        "{\"status\":500,\"error\":\"Internal Server Error\",\"path\":\"/appraisals\"}",
        answer.body().replaceFirst("\"timestamp\":\"[^\"]*\",", ""));

    assertThrows(thrown, () -> new Appraisals(flaw).appraise(deposit));
    assertEquals(Answers.SHUT, new Appraisals("none").appraise(deposit));
  }

  @Test
  void soundDepositIsAppraised() throws Exception {
    String deposit = "{\"item\": \"unstamped bullion\", \"grams\": 100, \"heirs\": 3}";
    assertEquals("{\"shelf\":27,\"share\":1700}", post("/appraisals", deposit).body());
  }

  @Test
  void misspeltFlawIsRefused() {
    assertThrows(IllegalArgumentException.class, () -> Flaw.parse("no-heirs,no-hairs"));
  }

  @Test
  void hoardIsAbsentUnlessAskedFor() throws Exception {
    assertEquals(404, post("/hoard", "").statusCode());
    assertEquals(404, get("/hoard.yaml").statusCode());
  }
}
