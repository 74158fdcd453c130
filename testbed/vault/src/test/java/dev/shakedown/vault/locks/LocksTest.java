package dev.shakedown.vault.locks;

import static dev.shakedown.vault.RunningVault.bean;
import static dev.shakedown.vault.RunningVault.get;
import static dev.shakedown.vault.RunningVault.post;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class LocksTest {
  private static final String LOCKS = "/locks/";

  /** A row of keys.csv. */
  record Key(String target, String header, String body, String text, String replacement) {
    static Key parse(String row) {
      String[] cells = Stream.of(row.split("\\|")).map(String::strip).toArray(String[]::new);
      return new Key(LOCKS + cells[0], cells[1], cells[2], cells[3], cells[4]);
    }

    String path() {
      return target.split("\\?")[0];
    }

    Key spoilt() {
      return new Key(spoil(target), spoil(header), spoil(body), text, replacement);
    }

    HttpResponse<String> send() throws IOException, InterruptedException {
      return header.isEmpty() ? post(target, body) : post(target, body, header);
    }

    private String spoil(String part) {
      return part.replace(text, replacement);
    }
  }

  static List<Key> keys() throws IOException {
    return Files.readAllLines(Path.of("src/test/resources/keys.csv")).stream()
        .filter(row -> !row.startsWith("#"))
        .map(Key::parse)
        .toList();
  }

  @ParameterizedTest
  @MethodSource("keys")
  void opensWithItsKeyAndNotWithANearMiss(Key key) throws Exception {
    assertOpen(key.send());
    assertShut(key.spoilt().send());
  }

  @ParameterizedTest
  @MethodSource("keys")
  void givesNothingAwayAboutUnreadableInput(Key key) throws Exception {
    for (String body : List.of("", "{", "{}", "null", "{\"words\": null}")) {
      assertShut(post(key.path(), body));
    }
    assertShut(post(key.path(), "{}", "Content-Type:*/*"));
    assertShut(post(key.path(), "{}", "Content-Type:text/plain", "Accept:text/html"));
  }

  @Test
  void nightLatchOpensUntilItsTaskHasRun() throws Exception {
    assertOpen(post(LOCKS + "night-latch", ""));
    bean(NightLatch.class).drop();
    assertShut(post(LOCKS + "night-latch", ""));
  }

  @Test
  void flywheelOpensOnceForEachWheelThatHasStopped() throws Exception {
    for (int round = 0; round < 2; round++) {
      assertShut(post(LOCKS + "flywheel", ""));
      assertShut(post(LOCKS + "flywheel", ""));
      bean(Flywheel.class).brake();
      assertOpen(post(LOCKS + "flywheel", ""));
    }
  }

  @Test
  void theTableTheDocumentAndTheTestsNameTheSameLocks() throws Exception {
    Set<String> tested = new TreeSet<>(Set.of(LOCKS + "night-latch", LOCKS + "flywheel"));
    keys().forEach(key -> tested.add(key.path()));
    assertEquals(tested, locksIn(Files.readString(Path.of("locks.csv"))));
    assertEquals(tested, locksIn(get("/openapi.yaml").body()));
  }

  private static Set<String> locksIn(String text) {
    return new TreeSet<>(
        Stream.of(text.split("[\\s:,]")).filter(word -> word.startsWith(LOCKS)).toList());
  }

  private static void assertOpen(HttpResponse<String> answer) {
    assertEquals("200 {\"open\":true}", answer.statusCode() + " " + answer.body());
  }

  private static void assertShut(HttpResponse<String> answer) {
    assertEquals("422 {\"open\":false}", answer.statusCode() + " " + answer.body());
  }
}
