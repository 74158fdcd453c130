package dev.shakedown.agent;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class ProtocolTest extends Measured {
  private static final String TAKE = "{'op':'take'}";

  @Test
  void aWrongSecretEndsTheConnection() {
    assertEquals(
        Tester.json("{'error':'wrong secret'}"),
        tester.ask("{'op':'hello','protocol':1,'secret':'open'}"));
    assertNull(tester.ask(TAKE));
  }

  @Test
  void nothingIsServedBeforeHello() {
    assertTrue(tester.ask(TAKE).has("error"));
    assertNull(tester.ask(TAKE));
  }

  @Test
  void anotherProtocolIsToldThisOne() {
    JsonNode answer = tester.ask("{'op':'hello','protocol':2,'secret':'" + Tester.SECRET + "'}");
    assertEquals(1, answer.get("protocol").asInt());
    assertTrue(answer.has("error"));
  }

  @Test
  void anEndlessLineIsRefused() {
    JsonNode answer = tester.send(new String(new char[100_000]));
    assertTrue(answer == null || answer.has("error"));
    assertNull(tester.ask(TAKE));
  }

  @Test
  void aBadRequestCostsOnlyItself() {
    tester.hello("taint", "never heard of it");
    for (String line :
        Arrays.asList(
            "",
            "[]",
            "{\"op\":\"dance\"}",
            "{\"op\":\"take\",\"watch\":1}",
            "{\"op\":\"\\u12\"}")) {
      assertTrue(tester.send(line).has("error"), line);
    }
    assertFalse(tester.ask("{'op':'take','new':{'a':[1.5e3,null]}}").has("error"));
  }

  @Test
  void onlyAGoodHelloReplacesTheTester() throws IOException {
    tester.hello();
    try (Tester stranger = new Tester(announcement());
        Tester next = new Tester(announcement())) {
      stranger.ask("{'op':'hello','protocol':1}");
      assertNotNull(tester.ask(TAKE));
      next.hello();
      assertNull(tester.ask(TAKE));
      assertFalse(next.ask(TAKE).has("error"));
    }
  }
}
