package dev.shakedown.agent;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** A JVM with the agent attached, which verifies every class. */
final class Jvm implements Closeable {
  final Path announcements;

  private final Process process;
  private final BufferedReader out;

  /** The settings are members to add. Options that name an agent come before ours. */
  Jvm(String home, Path folder, String settings, String... arguments) throws IOException {
    Path own = Files.createTempDirectory(folder, "with space");
    announcements = own.resolve("announce");
    Path jar = Files.copy(Paths.get("shakedown-agent.jar"), own.resolve("renamed.jar"));
    String json =
        Tester.json("{'secret':'" + Tester.SECRET + "','announce':'announce'" + settings + "}")
            .toString();
    Files.write(own.resolve("settings.json"), json.getBytes(StandardCharsets.UTF_8));
    List<String> command = new ArrayList<>(Arrays.asList(arguments));
    command.add(
        arguments[0].startsWith("-javaagent") ? 1 : 0, "-javaagent:" + jar + "=settings.json");
    command.addAll(
        0,
        Arrays.asList(
            Paths.get(home, "bin", "java").toString(),
            "-Xverify:all",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC"));
    process = new ProcessBuilder(command).directory(own.toFile()).redirectErrorStream(true).start();
    out =
        new BufferedReader(new InputStreamReader(process.getInputStream(), StandardCharsets.UTF_8));
  }

  /** The homes in SHAKEDOWN_TEST_JDKS, or else this JVM's. */
  static List<String> homes() {
    String homes = System.getenv("SHAKEDOWN_TEST_JDKS");
    return Arrays.asList(
        (homes == null || homes.isEmpty() ? System.getProperty("java.home") : homes)
            .split(File.pathSeparator));
  }

  /** The jar or folder on the tests' class path that has a class. */
  static String locate(String name) throws Exception {
    Class<?> type = Class.forName(name, false, Jvm.class.getClassLoader());
    return new File(type.getProtectionDomain().getCodeSource().getLocation().toURI()).getPath();
  }

  String readLine() throws IOException {
    return out.readLine();
  }

  /** Waits for the app, which must be the first to print. */
  Jvm ready() throws IOException {
    assertEquals("ready", readLine());
    return this;
  }

  String tell(String line) throws IOException {
    process.getOutputStream().write((line + "\n").getBytes(StandardCharsets.UTF_8));
    process.getOutputStream().flush();
    return readLine();
  }

  Tester connect() throws IOException {
    try (Stream<Path> files = Files.list(announcements)) {
      return new Tester(files.findFirst().get());
    }
  }

  @Override
  public void close() {
    process.destroyForcibly();
  }
}
