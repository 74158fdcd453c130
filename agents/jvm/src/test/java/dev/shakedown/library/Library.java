package dev.shakedown.library;

import jakarta.ws.rs.core.MediaType;
import java.lang.reflect.Type;
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Stands for code outside the app's packages. */
public final class Library {
  private Library() {}

  public static boolean isAdmin(String role) {
    return role.equals("admin");
  }

  public static Object find(Map<String, ?> map, String key) {
    return map.get(key);
  }

  public static Map<String, Object> object(String key, Object value) {
    Map<String, Object> map = new HashMap<>();
    map.put(key, value);
    return map;
  }

  public static LocalDate date(String text) {
    return LocalDate.parse(text, DateTimeFormatter.ofPattern("dd.MM.yyyy"));
  }

  /** A watched call with many operands, as Jersey makes. */
  public static Object read(Class<?> type) {
    return new Library().readFrom(type, type, new MediaType(), 1, 2, 3, 4);
  }

  Object readFrom(Class<?> type, Type generic, MediaType media, long a, long b, long c, long d) {
    return a + b + c + d;
  }

  public static long timeSleep(long millis) throws InterruptedException {
    long start = System.nanoTime();
    Thread.sleep(millis);
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
  }
}
