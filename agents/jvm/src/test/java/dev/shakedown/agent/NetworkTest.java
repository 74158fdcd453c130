package dev.shakedown.agent;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.node.TextNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Collectors;
import javax.net.ServerSocketFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A way to call is tried on loopback first, so that a broken hook lets nothing out. */
class NetworkTest {
  private static final String HOME = System.getProperty("java.home");
  private static final String LOCAL = "127.0.0.1";
  private static final String FIXED = "203.0.113.7";
  private static final ServerSocketFactory PLAIN = ServerSocketFactory.getDefault();

  @TempDir Path folder;

  private FakeSwitchboard board;
  private TestAuthority authority;
  private String mocks;

  /** The port of a server that answers "real". */
  private int real;

  @BeforeEach
  void open() throws Exception {
    board = new FakeSwitchboard();
    authority = new TestAuthority();
    mocks =
        ",'mocks':{'port':" + board.port + ",'authority':" + new TextNode(authority.pem()) + "}";
    real = board.mock("real", PLAIN);
    board.mock(LOCAL, PLAIN);
  }

  @AfterEach
  void close() throws IOException {
    board.close();
  }

  /** From Java 9 on, the system's resolver is a file. */
  private Jvm start(String home, String settings) throws IOException {
    Path hosts = Files.write(folder.resolve("hosts"), Arrays.asList(LOCAL + " localhost db.test"));
    return new Jvm(
            home,
            folder,
            ",'packages':['dev.shakedown.calling']" + settings,
            "-Djdk.net.hosts.file=" + hosts,
            "-cp",
            System.getProperty("java.class.path"),
            "dev.shakedown.calling.Caller")
        .ready();
  }

  private void assertAsked(String requests) {
    assertEquals(
        requests,
        board.asked().stream()
            .map(
                each ->
                    each.get("host").asText() + (each.has("port") ? ":" + each.get("port") : ""))
            .collect(Collectors.joining(" ")));
  }

  private static void hello(Tester tester, String members) {
    String hello = "{'op':'hello','protocol':1,'secret':'" + Tester.SECRET + "'" + members + "}";
    assertTrue(tester.ask(hello).has("units"));
  }

  @ParameterizedTest
  @MethodSource("dev.shakedown.agent.Jvm#homes")
  void everyWayToCallLandsOnTheMock(String home) throws Exception {
    board.mock("rates.test", PLAIN);
    board.mock(FIXED, PLAIN);
    board.answers.put("lookup gone.test", "{'unknown':true}");
    try (Jvm jvm = start(home, mocks)) {
      assertEquals(LOCAL, jvm.tell("socket localhost " + real));
      assertAsked(LOCAL + ":" + real);
      assertEquals("Rates.test/198.18.0.1", jvm.tell("lookup Rates.test 0"));
      assertEquals("other.test/198.18.0.2", jvm.tell("lookup other.test 0"));
      assertAsked("rates.test other.test");
      assertEquals("rates.test", jvm.tell("reverse 198.18.0.1 0"));
      assertEquals(FIXED, jvm.tell("reverse " + FIXED + " 0"));
      for (String way : "socket channel adaptor async http nio native".split(" ")) {
        assertEquals(LOCAL, jvm.tell(way + " " + LOCAL + " " + real), way);
        board.asked();
        assertEquals("rates.test", jvm.tell(way + " rates.test 80"), way);
        assertEquals(FIXED, jvm.tell(way + " " + FIXED + " 81"), way);
        assertAsked("rates.test rates.test:80 " + FIXED + ":81");
        assertEquals(
            "UnknownHostException",
            jvm.tell(way.replaceAll("channel|adaptor|async", "socket") + " gone.test 80"),
            way);
        String refusal = jvm.tell(way + " down.test 80");
        assertTrue(refusal.matches(".*(Connect|Bind|NoRouteToHost)Exception"), way + refusal);
        assertEquals(way.equals("async"), refusal.startsWith("later"), way);
      }
      board.asked();
      assertEquals("SocketException", jvm.tell("socks proxy.test 1080"));
      assertAsked("proxy.test proxy.test proxy.test:1080");
      assertOnlyTheAuthorityIsTrusted(jvm);
    }
  }

  private void assertOnlyTheAuthorityIsTrusted(Jvm jvm) throws Exception {
    board.mock("safe.test", authority.serving("safe.test").getServerSocketFactory());
    board.mock(FIXED, authority.serving(FIXED).getServerSocketFactory());
    board.mock("wrong.test", authority.serving("safe.test").getServerSocketFactory());
    board.mock("forged.test", new TestAuthority().serving("forged.test").getServerSocketFactory());
    for (String way : Arrays.asList("https ", "store ")) {
      assertEquals("safe.test", jvm.tell(way + "safe.test 443"));
      assertEquals(FIXED, jvm.tell(way + FIXED + " 443"));
      assertEquals("SSLHandshakeException", jvm.tell(way + "wrong.test 443"));
      assertEquals("SSLHandshakeException", jvm.tell(way + "forged.test 443"));
    }
  }

  @ParameterizedTest
  @MethodSource("dev.shakedown.agent.Jvm#homes")
  void theMocksOfAHelloHoldForItsRun(String home) throws Exception {
    String call = " " + LOCAL + " " + real;
    try (Jvm jvm = start(home, "");
        Tester tester = jvm.connect()) {
      assertEquals("real", jvm.tell("native" + call));
      hello(tester, mocks);
      assertEquals(LOCAL, jvm.tell("native" + call));
      assertEquals(LOCAL, jvm.tell("socket" + call));
      hello(tester, mocks + ",'without':['mocks']");
      assertEquals("real", jvm.tell("socket" + call));
      hello(tester, "");
      assertEquals("real", jvm.tell("socket" + call));
      String bad = "{'op':'hello','protocol':1,'secret':'" + Tester.SECRET + "','mocks':{}}";
      assertTrue(tester.ask(bad).get("error").asText().contains("`port`"));
    }
  }

  @Test
  void somePassDirectlyButNoneWhenTheSwitchboardIsGone() throws Exception {
    try (Jvm jvm = start(HOME, mocks)) {
      assertEquals("real", jvm.tell("cache " + LOCAL + " " + real));
      assertAsked("");
      assertEquals(LOCAL, jvm.tell("subscriber " + LOCAL + " " + real));
      board.hangUp();
      board.answers.put("connect " + LOCAL, "{'direct':true}");
      assertEquals("real", jvm.tell("socket " + LOCAL + " " + real));
      if (!System.getProperty("java.version").startsWith("1.")) {
        board.asked();
        jvm.tell("self - 0");
        assertAsked("");
        assertEquals("real", jvm.tell("cache db.test " + real));
        board.answers.put("connect db.test", "{'direct':true}");
        assertEquals("real", jvm.tell("channel db.test " + real));
        board.answers.put("lookup db.test", "{'direct':true}");
        assertEquals("db.test/" + LOCAL, jvm.tell("lookup db.test 0"));
      }
      board.close();
      int listening = board.mock("real", PLAIN);
      assertTrue(jvm.tell("socket " + LOCAL + " " + listening).endsWith("Exception"));
      assertEquals("UnknownHostException", jvm.tell("lookup db.test 0"));
    }
  }
}
