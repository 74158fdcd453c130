package dev.shakedown.agent.database;

import dev.shakedown.agent.runtime.Workers;
import java.util.Collections;
import java.util.List;

/** A statement that the app sent. It is noted as it begins, and filled in as more is learnt. */
public final class Sent {
  public volatile List<Object> values = Collections.emptyList();

  /** Negative if unknown. */
  public volatile long rows = -1;

  public volatile boolean failed;
  public volatile String mapped;

  final int database;
  final String text;
  final int line = Workers.lastLine();

  Sent(int database, String text) {
    this.database = database;
    this.text = text;
  }
}
