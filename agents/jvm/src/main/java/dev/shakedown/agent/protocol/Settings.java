package dev.shakedown.agent.protocol;

import dev.shakedown.agent.json.JsonReader;
import dev.shakedown.agent.network.Mocks;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The file that the agent is given at its start. */
public final class Settings {
  private static final int MAX_PORT = 65535;

  public final List<String> packages = new ArrayList<>();
  public final List<?> without;

  /** Null if there are none. */
  public final Mocks mocks;

  final int port;
  final String secret;

  /** A folder, or null. */
  final Path announce;

  private Settings(Map<String, Object> json) {
    Object number = json.getOrDefault("port", 0L);
    if (!(number instanceof Long) || (Long) number < 0 || (Long) number > MAX_PORT) {
      throw new IllegalArgumentException("`port` must be a number from 0 to " + MAX_PORT);
    }
    port = ((Long) number).intValue();
    if (!(json.get("secret") instanceof String) || json.get("secret").equals("")) {
      throw new IllegalArgumentException("`secret` must be a text");
    }
    secret = (String) json.get("secret");
    announce = json.get("announce") == null ? null : Paths.get(json.get("announce").toString());
    for (Object name : JsonReader.list(json, "packages")) {
      packages.add(String.valueOf(name));
    }
    without = JsonReader.list(json, "without");
    mocks = Mocks.in(json);
  }

  /** Reads the file; an exception says what is wrong with it. */
  public static Settings read(String file) throws IOException {
    if (file == null || file.isEmpty()) {
      throw new IOException("name its settings, as in -javaagent:agent.jar=settings.json");
    }
    try {
      byte[] bytes = Files.readAllBytes(Paths.get(file));
      return new Settings(JsonReader.object(new String(bytes, StandardCharsets.UTF_8)));
    } catch (IllegalArgumentException e) {
      throw new IOException(file + ": " + e.getMessage(), e);
    }
  }
}
