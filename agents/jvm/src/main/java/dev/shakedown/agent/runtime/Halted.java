package dev.shakedown.agent.runtime;

/** Ends work that outlived its scenario. An Error, so that few handlers stop it. */
public final class Halted extends Error {
  private static final long serialVersionUID = 1;

  Halted() {
    super("Shakedown ended work that outlived its scenario", null, false, false);
  }
}
