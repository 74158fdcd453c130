package dev.shakedown.agent.app;

import java.io.File;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipInputStream;

/** A place that holds classes: a folder, a jar, or a folder or jar inside a jar. */
final class Root {
  private static final String SUFFIX = ".class";
  private static final String[] APP_FOLDERS = {"BOOT-INF/classes", "WEB-INF/classes"};

  final File file;

  /** The path within the file, or empty. */
  private final String inner;

  Root(File file, String inner) {
    this.file = file.toPath().normalize().toFile();
    this.inner = inner;
  }

  /** The root that a class's code source names, in the JDK's or Spring Boot's way; or null. */
  static Root of(String location) {
    String url = location.replaceFirst("^(jar:|war:)", "").replaceFirst("^nested:", "file:");
    if (!url.startsWith("file:")) {
      return null;
    }
    try {
      String path = URLDecoder.decode(url.substring("file:".length()).replace("+", "%2B"), "UTF-8");
      String[] parts = path.replaceFirst("!?/?$", "").split("!/|/!|\\*/", 2);
      return new Root(new File(parts[0]), parts.length > 1 ? parts[1].replaceFirst("/$", "") : "");
    } catch (IOException | IllegalArgumentException e) {
      return null;
    }
  }

  /** Where an entry of the class path has the app's classes, if it is a packaged web app. */
  static Root within(File file) {
    for (String folder : APP_FOLDERS) {
      if (new File(file, folder).isDirectory()) {
        return new Root(new File(file, folder), "");
      }
    }
    if (file.isFile()) {
      try (ZipFile zip = new ZipFile(file)) {
        for (String folder : APP_FOLDERS) {
          if (zip.stream().anyMatch(entry -> entry.getName().startsWith(folder))) {
            return new Root(file, folder);
          }
        }
      } catch (IOException expected) {
        // The JVM ignores such an entry too.
      }
    }
    return new Root(file, "");
  }

  /** Whether all that is here was built from the project's own sources. */
  boolean isProject() {
    return Arrays.asList(APP_FOLDERS).contains(inner)
        || file.isDirectory()
        || file.getPath().replace('\\', '/').contains("/quarkus-app/app/");
  }

  /** The names of all classes here. */
  List<String> names() {
    List<String> names = new ArrayList<>();
    read(name -> !names.add(name), (name, bytes) -> {});
    return names;
  }

  /** Hands over the classes that are wanted. What cannot be read is passed over. */
  void read(Predicate<String> wanted, BiConsumer<String, byte[]> sink) {
    try {
      if (file.isDirectory()) {
        readFolder(file, "", wanted, sink);
        return;
      }
      try (ZipFile zip = new ZipFile(file)) {
        if (inner.endsWith(".jar")) {
          readNested(zip, wanted, sink);
        } else {
          readEntries(zip, wanted, sink);
        }
      }
    } catch (IOException | IllegalArgumentException expected) {
      // Its classes are described when they are loaded.
    }
  }

  private static void readFolder(
      File folder, String prefix, Predicate<String> wanted, BiConsumer<String, byte[]> sink)
      throws IOException {
    String[] children = folder.list();
    for (String child : new TreeSet<>(Arrays.asList(children == null ? new String[0] : children))) {
      File next = new File(folder, child);
      String name = className(prefix + child);
      if (name != null && wanted.test(name)) {
        sink.accept(name, Files.readAllBytes(next.toPath()));
      } else if (child.chars().allMatch(Character::isJavaIdentifierPart)
          && !Files.isSymbolicLink(next.toPath())) {
        readFolder(next, prefix + child + "/", wanted, sink);
      }
    }
  }

  private void readEntries(ZipFile zip, Predicate<String> wanted, BiConsumer<String, byte[]> sink)
      throws IOException {
    String prefix = inner.isEmpty() ? "" : inner + "/";
    for (ZipEntry entry : Collections.list(zip.entries())) {
      String path = entry.getName();
      String name = path.startsWith(prefix) ? className(path.substring(prefix.length())) : null;
      if (name != null && wanted.test(name)) {
        sink.accept(name, Streams.readAll(zip.getInputStream(entry)));
      }
    }
  }

  private void readNested(ZipFile zip, Predicate<String> wanted, BiConsumer<String, byte[]> sink)
      throws IOException {
    ZipEntry nested = zip.getEntry(inner);
    if (nested == null) {
      return;
    }
    try (ZipInputStream in = new ZipInputStream(zip.getInputStream(nested))) {
      for (ZipEntry entry = in.getNextEntry(); entry != null; entry = in.getNextEntry()) {
        String name = className(entry.getName());
        if (name != null && wanted.test(name)) {
          sink.accept(name, Streams.readAll(in));
        }
      }
    }
  }

  /** No class has a hyphen in its name: that rules out META-INF and module-info. */
  private static String className(String path) {
    boolean isClass = path.endsWith(SUFFIX) && path.indexOf('-') < 0;
    return isClass ? path.substring(0, path.length() - SUFFIX.length()) : null;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Root
        && file.equals(((Root) other).file)
        && inner.equals(((Root) other).inner);
  }

  @Override
  public int hashCode() {
    return Objects.hash(file, inner);
  }
}
