package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Decoys;
import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Network;
import dev.shakedown.agent.runtime.Run;
import dev.shakedown.agent.runtime.Step;

/** Watches what is asked of the server and of its request. */
public final class Requests {
  private static final int UNLIMITED = -1;
  private static final int MAX_CAUSES = 8;

  private Requests() {}

  public static void lookingUp(String place, String name, int site) {
    Decoys.read(place, name);
  }

  public static void lookingUpInReply(String name, int site) {
    if (name != null && Run.isActive() && Network.hasReachedMock()) {
      Step.current().read("reply", name);
    }
  }

  /** Jersey opens the body of every request, whether or not anything will read it. */
  public static void openingBody(String caller, int site) {
    if (!caller.startsWith("org/glassfish/jersey/")) {
      readingBody(site);
    }
  }

  public static void readingBody(int site) {
    markBodyRead();
    if (Heuristic.PARAMETERS.isOn() || Heuristic.BODIES.isOn()) {
      Step.current().read("body", "");
    }
  }

  /** A reactive message is being read, which may also be the answer to a call that the app made. */
  public static void readingMessage(Object message, int site) {
    if (Network.hasReachedMock() && message != null && isAnswer(message.getClass().getName())) {
      Answers.receiving(site);
    } else {
      markBodyRead();
    }
  }

  private static boolean isAnswer(String type) {
    return type.startsWith("org.springframework.") && type.contains(".client.");
  }

  private static void markBodyRead() {
    if (Run.isActive() || Network.hasReachedMock()) {
      Step.current().markBodyRead();
    }
  }

  /** Tomcat would close the tester's connection after every hundred requests. */
  public static int keepAliveLimit(int limit, int site) {
    return Run.isActive() && limit > 1 ? UNLIMITED : limit;
  }

  /** Tomcat sees the errors that never pass through the app's code. */
  public static void failing(Throwable thrown, int site) {
    Throwable cause = thrown;
    for (int i = 0; cause != null && i < MAX_CAUSES; i++, cause = cause.getCause()) {
      if (cause instanceof OutOfMemoryError) {
        Step.markExhausted();
      }
    }
  }
}
