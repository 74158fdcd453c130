package dev.shakedown.agent;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** The tester's end of the protocol. Its JSON may be written with single quotes. */
public final class Tester implements Closeable {
  public static final String SECRET = "open sesame";

  private static final ObjectMapper STRICT = new ObjectMapper();
  private static final ObjectMapper LOOSE =
      JsonMapper.builder().enable(JsonReadFeature.ALLOW_SINGLE_QUOTES).build();

  private final Socket socket;
  private final BufferedReader in;
  private final Map<Integer, JsonNode> targets = new HashMap<>();

  public Tester(Path announcement) throws IOException {
    int port = Integer.parseInt(Files.readAllLines(announcement).get(0));
    socket = new Socket(InetAddress.getByName("127.0.0.1"), port);
    socket.setSoTimeout(60_000);
    socket.setTcpNoDelay(true);
    in =
        new BufferedReader(
            new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8.newDecoder()));
  }

  public static JsonNode json(String text) {
    try {
      return LOOSE.readTree(text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public JsonNode hello(String... without) {
    return ask(
        "{'op':'hello','protocol':1,'secret':'"
            + SECRET
            + "','without':"
            + STRICT.valueToTree(without)
            + "}");
  }

  public Take take(String members) {
    return new Take(ask("{'op':'take'" + (members.isEmpty() ? "" : ",") + members + "}"), targets);
  }

  public JsonNode ask(String request) {
    return send(json(request).toString());
  }

  /** The answer to a line, or null if the agent hung up. */
  public JsonNode send(String line) {
    try {
      socket.getOutputStream().write((line + "\n").getBytes(StandardCharsets.UTF_8));
      String text = in.readLine();
      if (text == null) {
        return null;
      }
      JsonNode answer = STRICT.readTree(text);
      for (JsonNode unit : answer.path("units")) {
        int number = unit.get("first").asInt();
        for (JsonNode target : unit.get("targets")) {
          targets.put(number++, target);
        }
      }
      return answer;
    } catch (SocketException e) {
      return null;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
