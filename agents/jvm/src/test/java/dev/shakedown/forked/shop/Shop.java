package dev.shakedown.forked.shop;

import java.io.File;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** What the forked app can do. */
public final class Shop {
  private static final List<long[]> HOARD = new ArrayList<>();

  private Shop() {}

  /** Starts a thread of the app's own, as it is initialized. */
  public static final class Ticker {
    static final Thread THREAD = new Thread(Ticker::tick);

    static {
      THREAD.setDaemon(true);
      THREAD.start();
    }

    private static void tick() {
      while (!Thread.interrupted()) {
        LockSupport.parkNanos(1_000_000);
      }
    }
  }

  @javax.ejb.Schedule
  public static void nightly() {}

  public static Object serve(String command, String argument) throws Exception {
    switch (command) {
      case "buy":
        return buy(argument);
      case "ticking":
        Ticker.THREAD.join(50);
        return Ticker.THREAD.isAlive();
      case "scheduled":
        return Shop.class.getMethod("nightly").getAnnotations().length > 0;
      case "hoard":
        return hoard();
      default:
        return link(argument);
    }
  }

  private static int buy(String code) {
    if (Pattern.compile("x+").matcher(code).matches() || Stream.of(code).anyMatch("gold"::equals)) {
      return 1;
    }
    return 1 / (code.length() - 4);
  }

  private static Object hoard() {
    try {
      while (true) {
        HOARD.add(new long[10_000]);
      }
    } finally {
      HOARD.clear();
    }
  }

  /** Asking for a class's methods makes the JVM verify it. */
  private static String link(String jars) throws Exception {
    for (String jar : jars.split(File.pathSeparator)) {
      try (ZipFile zip = new ZipFile(jar)) {
        for (ZipEntry entry : Collections.list(zip.entries())) {
          String name = entry.getName();
          if (name.endsWith(".class") && !name.contains("-") && !name.contains("ui/")) {
            Class.forName(
                    name.replace(".class", "").replace('/', '.'),
                    false,
                    Shop.class.getClassLoader())
                .getDeclaredMethods();
          }
        }
      }
    }
    return "linked";
  }
}
