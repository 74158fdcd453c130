package dev.shakedown.courier;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Objects;

/** Checks a text in a way that gives a search nothing to copy and no slope to follow. */
public final class Digest {
  private Digest() {}

  public static boolean matches(String text, String sha256) {
    try {
      byte[] bytes = Objects.toString(text, "").getBytes(StandardCharsets.UTF_8);
      return MessageDigest.isEqual(
          MessageDigest.getInstance("SHA-256").digest(bytes), HexFormat.of().parseHex(sha256));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JVM must have SHA-256", e);
    }
  }
}
