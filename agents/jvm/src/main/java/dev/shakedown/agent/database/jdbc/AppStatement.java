package dev.shakedown.agent.database.jdbc;

import dev.shakedown.agent.database.Journal;
import dev.shakedown.agent.database.Sent;
import dev.shakedown.agent.database.Values;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** What the app has told one of its JDBC statements, which has no way to say so itself. */
final class AppStatement {
  private static final int MAX_VALUES = 1 << 16;

  private final int database;

  /** Null unless it is prepared. */
  private final String prepared;

  private final List<Object> values = new ArrayList<>();
  private final List<String> batchTexts = new ArrayList<>();
  private final List<List<Object>> batchValues = new ArrayList<>();
  private final List<Sent> running = new ArrayList<>();
  private boolean batchLostText;

  AppStatement(int database, String prepared) {
    this.database = database;
    this.prepared = prepared;
  }

  /** The position counts from 1. */
  void bind(int position, Object value) {
    if (position > 0 && position <= MAX_VALUES) {
      while (values.size() < position) {
        values.add(Values.UNKNOWN);
      }
      values.set(position - 1, value);
    }
  }

  /** Here and below, a text of null stands for the prepared one with its values. */
  void addBatch(String text) {
    if (batchTexts.size() < Journal.CAPACITY) {
      batchTexts.add(text);
      batchValues.add(text == null ? new ArrayList<>(values) : Collections.emptyList());
    } else {
      batchLostText |= text != null;
    }
  }

  void clearBatch() {
    batchTexts.clear();
    batchValues.clear();
    batchLostText = false;
  }

  void execute(String text, Journal journal) {
    running.clear();
    send(text, text == null ? values : Collections.emptyList(), journal);
  }

  void executeBatch(Journal journal) {
    running.clear();
    for (int i = 0; i < batchTexts.size(); i++) {
      send(batchTexts.get(i), batchValues.get(i), journal);
    }
    if (batchLostText) {
      journal.overflowed();
    }
    clearBatch();
  }

  /** The records of what it ran last, with null for each that the journal left out. */
  List<Sent> running() {
    return running;
  }

  private void send(String given, List<Object> bound, Journal journal) {
    String text = given == null ? prepared : given;
    Sent sent = text == null ? null : journal.add(database, text);
    if (sent != null) {
      sent.values = new ArrayList<>(bound);
    }
    running.add(sent);
  }
}
