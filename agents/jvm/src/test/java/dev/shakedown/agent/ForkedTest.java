package dev.shakedown.agent;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.shakedown.library.Library;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ForkedTest {
  private static final String HOMES = "dev.shakedown.agent.Jvm#homes";
  private static final String HOME = System.getProperty("java.home");

  @TempDir Path folder;

  private String app() throws Exception {
    return Jars.app(folder, Collections.emptyMap());
  }

  private static List<String> names(JsonNode hello) {
    return hello.get("units").findValuesAsText("name");
  }

  @ParameterizedTest
  @MethodSource(HOMES)
  void anAppIsFoundMeasuredAndOutlivesAFullHeap(String home) throws Exception {
    try (Jvm jvm = new Jvm(home, folder, "", "-Xmx32m", "-jar", app());
        Tester tester = jvm.ready().connect()) {
      assertEquals("false", jvm.tell("scheduled ?"));
      assertEquals("true", jvm.tell("ticking ?"));
      JsonNode hello = tester.hello();
      assertEquals(Tester.json("['dev.shakedown.forked']"), hello.get("packages"));
      assertFalse(names(hello).contains(Library.class.getName()));
      assertFalse(hello.get("startup").isEmpty());

      assertEquals("1", jvm.tell("buy _sd1_"));
      tester
          .take("")
          .covers("Matcher.matches false")
          .has("busy", null)
          .has(
              "hints",
              "[{'value':'_sd1_','schema':{'enum':['gold']}},{'value':'_sd1_','schema':{'pattern':'^(?:x+)$'}}]");
      assertEquals(0, tester.ask("{'op':'halt'}").get("ended").asInt());
      assertEquals("true", jvm.tell("ticking ?"));

      assertTrue(jvm.tell("hoard ?").contains("OutOfMemoryError"));
      tester.take("").has("exhausted", "true");
      assertEquals(hello.get("startup"), tester.hello().get("startup"));
    }
  }

  @ParameterizedTest
  @MethodSource(HOMES)
  void realLibrariesVerifyAsTheApp(String home) throws Exception {
    verify(
        home,
        Jvm.locate("com.google.gson.Gson")
            + File.pathSeparator
            + Jvm.locate("junit.framework.Test"));
  }

  @Test
  void kotlinVerifiesAsTheApp() throws Exception {
    verify(HOME, Jvm.locate("kotlin.Unit"));
  }

  private void verify(String home, String jars) throws Exception {
    try (Jvm jvm =
            new Jvm(
                home,
                folder,
                ",'packages':['kotlin','com.google','junit']",
                "-cp",
                app() + File.pathSeparator + jars,
                Jars.MAIN);
        Tester tester = jvm.ready().connect()) {
      assertEquals("linked", jvm.tell("link " + jars));
      assertTrue(tester.hello().get("units").size() > 100);
      tester.take("").has("skipped", null);
    }
  }

  /** The app's loop races with hello, so its targets may come early or late. */
  private static JsonNode sorted(JsonNode take) {
    for (String member : Arrays.asList("covered", "near")) {
      List<JsonNode> items = new ArrayList<>();
      take.get(member).forEach(items::add);
      items.sort(Comparator.comparing(JsonNode::toString));
      ((ObjectNode) take).putArray(member).addAll(items);
    }
    return take;
  }

  @Test
  void jacocoChangesNoTargetAndNoSite() throws Exception {
    String jars = Jvm.locate("com.google.gson.Gson");
    String jacoco = "-javaagent:" + Jvm.locate("org.jacoco.agent.rt.RT") + "=output=none";
    List<JsonNode> answers = new ArrayList<>();
    for (String first : Arrays.asList("-Dplain", jacoco)) {
      try (Jvm jvm =
              new Jvm(
                  HOME,
                  folder,
                  ",'packages':['dev.shakedown.forked','com.google']",
                  first,
                  "-cp",
                  app() + File.pathSeparator + jars,
                  Jars.MAIN);
          Tester tester = jvm.ready().connect()) {
        jvm.tell("buy xx");
        JsonNode units = tester.hello().get("units");
        jvm.tell("buy golf");
        answers.add(sorted(tester.take("").covers("String.equals false").json));
        answers.add(units);
        assertEquals("linked", jvm.tell("link " + jars));
        tester.take("").has("units", null).has("skipped", null);
      }
    }
    assertTrue(answers.get(0).get("thrown").has("site"));
    assertEquals(answers.get(0), answers.get(2));
    assertTrue(answers.get(1).equals(answers.get(3)));
  }

  @Test
  void aLargeMethodShedsProbesAndAHugeOneRunsUnchanged() throws Exception {
    Map<String, byte[]> classes = new HashMap<>();
    classes.put(
        "dev/shakedown/forked/Large.class", Jars.withLines("dev/shakedown/forked/Large", 5000));
    classes.put(
        "dev/shakedown/forked/Huge.class", Jars.withLines("dev/shakedown/forked/Huge", 10_000));
    String jar = Jars.app(folder, classes);
    try (Jvm jvm = new Jvm(HOME, folder, ",'without':['schedules']", "-jar", jar);
        Tester tester = jvm.ready().connect()) {
      tester.hello();
      assertEquals("linked", jvm.tell("link " + jar));
      tester
          .take("")
          .has(
              "skipped",
              "[{'name':'dev.shakedown.forked.Huge','reason':'the method run is too large for probes'}]");
      assertEquals("true", jvm.tell("scheduled ?"));
    }
  }

  @Test
  void anAgentThatCannotStartLeavesTheAppRunning() throws Exception {
    try (Jvm jvm = new Jvm(HOME, folder, ",'port':'eighty'", "-jar", app())) {
      assertTrue(jvm.readLine().endsWith("settings.json: `port` must be a number from 0 to 65535"));
      assertEquals("1", jvm.ready().tell("buy gold"));
    }
  }

  @Test
  void inMavenItSleepsUntilAProjectsClassIsLoaded() throws Exception {
    String launcher = "org.codehaus.plexus.classworlds.launcher.StandIn";
    String path = launcher.replace('.', '/') + ".class";
    Path classes = Paths.get(Jvm.locate(launcher));
    String tool =
        Jars.app(folder, Collections.singletonMap(path, Files.readAllBytes(classes.resolve(path))));
    try (Jvm jvm = new Jvm(HOME, folder, "", "-cp", tool, launcher)) {
      assertFalse(Files.exists(jvm.ready().announcements));
      assertEquals("ready", jvm.tell(classes.toUri().toString()));
      try (Tester tester = jvm.connect()) {
        assertTrue(names(tester.hello()).contains(Jars.MAIN));
      }
    }
  }
}
