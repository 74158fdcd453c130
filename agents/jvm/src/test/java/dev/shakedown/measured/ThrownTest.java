package dev.shakedown.measured;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.databind.JsonNode;
import dev.shakedown.agent.Measured;
import dev.shakedown.agent.Take;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ThrownTest extends Measured {
  private static int twice(int first, int second) {
    int sum = 0;
    sum += 1 / first;
    sum += 1 / second;
    return sum;
  }

  private static synchronized int recurse(Object lock) {
    synchronized (lock) {
      return recurse(lock) + 1;
    }
  }

  @Test
  void theRootCauseIsPlacedAtTheInnermostLineOfTheApp() {
    Take take =
        run(
            () -> {
              try {
                return twice(0, 1);
              } catch (ArithmeticException e) {
                throw new IllegalStateException(e);
              }
            });
    JsonNode thrown = take.json.get("thrown");
    assertEquals("java.lang.ArithmeticException", thrown.get("type").asText());
    assertEquals("/ by zero", thrown.get("message").asText());
    assertEquals("dev/shakedown/measured/ThrownTest.java", thrown.get("file").asText());
    assertEquals(getClass().getName() + ".twice", thrown.get("function").asText());
    assertEquals(
        ((Throwable) result).getCause().getStackTrace()[0].getLineNumber(),
        thrown.get("line").asInt());
    assertEquals(((Throwable) result).getStackTrace()[0].getLineNumber(), take.lastLine());
    step(() -> twice(1, 1), "").has("thrown", null);
  }

  @Test
  void identicalLinesDifferOnlyInASuffix() {
    String first = run(() -> twice(0, 1)).json.at("/thrown/site").asText();
    assertEquals(first + "-2", run(() -> twice(1, 0)).json.at("/thrown/site").asText());
  }

  @Test
  void lambdasAreNamedForTheirMethod() {
    Take take = run(() -> Optional.of("x").map(Integer::parseInt));
    assertEquals(
        getClass().getName() + ".lambdasAreNamedForTheirMethod",
        take.json.at("/thrown/function").asText());
  }

  @Test
  void anExceptionWithoutATraceIsPlacedAtTheLastLine() {
    RuntimeException bare = new RuntimeException();
    bare.setStackTrace(new StackTraceElement[0]);
    Take take =
        run(
            () -> {
              throw bare;
            });
    assertEquals(take.lastLine(), take.json.at("/thrown/line").asInt());
  }

  @Test
  void aFullStackUnwindsThroughLocks() {
    assertEquals(
        "java.lang.StackOverflowError", run(() -> recurse(this)).json.at("/thrown/type").asText());
  }

  @Test
  void aFullHeapIsToldOnce() {
    run(() -> new long[Integer.MAX_VALUE]).has("exhausted", "true");
    tester.take("").has("exhausted", null);
  }
}
