package dev.shakedown.agent.database;

import java.util.Collections;
import java.util.Map;

/** The protocol's spellings of what JSON has no value for. */
public final class Values {
  public static final Map<String, Object> UNKNOWN = Collections.singletonMap("unknown", true);

  /** The most characters that are told of a value of the app's. */
  public static final int MAX_TEXT = 1000;

  private static final int RADIX = 16;

  private Values() {}

  public static String cut(String text) {
    return text.length() > MAX_TEXT ? text.substring(0, MAX_TEXT) : text;
  }

  /** At most so many of the bytes. */
  public static Map<String, Object> hex(byte[] bytes, int limit) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < Math.min(bytes.length, limit); i++) {
      text.append(Character.forDigit(bytes[i] >> 4 & 0xF, RADIX));
      text.append(Character.forDigit(bytes[i] & 0xF, RADIX));
    }
    return Collections.singletonMap("hex", text.toString());
  }

  /** The bytes of a {@code hex} value. */
  public static byte[] bytes(Object value) {
    Object member = value instanceof Map ? ((Map<?, ?>) value).get("hex") : null;
    if (!(member instanceof String) || ((String) member).length() % 2 != 0) {
      throw new IllegalArgumentException(
          "a value must be null, a boolean, a number, a text or hex");
    }
    String hex = (String) member;
    byte[] bytes = new byte[hex.length() / 2];
    for (int i = 0; i < bytes.length; i++) {
      int both =
          Character.digit(hex.charAt(2 * i), RADIX) << 4
              | Character.digit(hex.charAt(2 * i + 1), RADIX);
      if (both < 0) {
        throw new IllegalArgumentException("`hex` must have only hexadecimal digits");
      }
      bytes[i] = (byte) both;
    }
    return bytes;
  }
}
