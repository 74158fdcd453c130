package dev.shakedown.agent.database;

import dev.shakedown.agent.json.Members;
import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Schemas;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The statements since the last take. Bounded, since no take may come. */
public final class Journal {
  /** The most statements in a take. */
  public static final int CAPACITY = 1000;

  private static final int WITH_REPEATS = 100;
  private static final int MAX_CHARACTERS = 1 << 21;
  private static final int MAX_NUMBERED_CHARACTERS = 1 << 22;

  private final Map<List<Object>, Integer> ids = new HashMap<>();
  private final Set<List<Object>> listed = new HashSet<>();
  private final List<Sent> statements = new ArrayList<>();
  private int numberedCharacters;
  private int characters;
  private boolean overflow;

  /** Notes a statement, and gives its record; null if it is left out. */
  public synchronized Sent add(int database, String text) {
    List<Object> key = Arrays.asList(database, text);
    boolean repeat = listed.contains(key);
    if (!Heuristic.DATABASE.isOn() || repeat && statements.size() >= WITH_REPEATS) {
      return null;
    } else if (statements.size() >= CAPACITY || text.length() > MAX_CHARACTERS - characters) {
      overflow |= !repeat;
      return null;
    }
    Sent sent = new Sent(database, text);
    listed.add(key);
    statements.add(sent);
    characters += text.length();
    return sent;
  }

  /** Notes that statements were lost before they came here. */
  public synchronized void overflowed() {
    overflow = true;
  }

  /** Starts a run, in which no text has been told. */
  synchronized void begin() {
    ids.clear();
    numberedCharacters = 0;
    clear();
  }

  /** Moves the statements into the answer to a take. */
  synchronized void drain(Map<String, Object> answer) {
    List<Object> described = new ArrayList<>();
    for (Sent sent : statements) {
      described.add(describe(sent));
    }
    Members.put(answer, "statements", described);
    Members.put(answer, "overflow", overflow);
    clear();
  }

  private void clear() {
    statements.clear();
    listed.clear();
    characters = 0;
    overflow = false;
  }

  private Map<String, Object> describe(Sent sent) {
    Map<String, Object> json = Schemas.of("db", sent.database);
    List<Object> key = Arrays.asList(sent.database, sent.text);
    boolean told = ids.containsKey(key);
    if (!told && numberedCharacters < MAX_NUMBERED_CHARACTERS) {
      numberedCharacters += sent.text.length();
      ids.put(key, ids.size());
    }
    Members.put(json, "id", ids.get(key));
    Members.put(json, "text", told ? null : sent.text);
    Members.put(json, "values", sent.values);
    Members.put(json, "rows", sent.rows < 0 ? null : sent.rows);
    Members.put(json, "failed", sent.failed);
    Members.put(json, "line", sent.line < 0 ? null : sent.line);
    Members.put(json, "mapped", sent.mapped);
    return json;
  }
}
