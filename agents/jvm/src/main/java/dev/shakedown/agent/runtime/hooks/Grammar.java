package dev.shakedown.agent.runtime.hooks;

import java.util.Map;

/** What a parser accepts. */
interface Grammar {
  /** How far a text that was refused is from passing; infinite if that is not known. */
  double distance(String text);

  /** A schema of the texts that pass, for the one that was given. */
  Map<String, Object> schema(String text);
}
