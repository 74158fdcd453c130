package dev.shakedown.agent.protocol;

import dev.shakedown.agent.database.Databases;
import dev.shakedown.agent.instrument.Unit;
import dev.shakedown.agent.instrument.Units;
import dev.shakedown.agent.json.JsonReader;
import dev.shakedown.agent.json.Members;
import dev.shakedown.agent.network.Mocks;
import dev.shakedown.agent.network.Outside;
import dev.shakedown.agent.runtime.Halting;
import dev.shakedown.agent.runtime.Markers;
import dev.shakedown.agent.runtime.Run;
import dev.shakedown.agent.runtime.Schemas;
import dev.shakedown.agent.runtime.Step;
import dev.shakedown.agent.runtime.Targets;
import dev.shakedown.agent.runtime.Workers;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Answers the requests of the one tester whose run it is. */
public final class Session {
  static final int PROTOCOL = 1;

  private final Units units;
  private final Databases databases;
  private final Outside outside;
  private final Set<Object> told = new HashSet<>();
  private Closeable tester;
  private List<Integer> startup;
  private int unitsTold;
  private int skippedTold;

  public Session(Units units, Databases databases, Outside outside) {
    this.outside = outside;
    this.databases = databases;
    this.units = units;
  }

  /** Starts a run for a tester that knows the secret, in place of any other. */
  public synchronized Map<String, Object> hello(Closeable newcomer, Map<String, Object> request)
      throws IOException {
    List<?> without = JsonReader.list(request, "without");
    Mocks mocks = Mocks.in(request);
    if (tester != null && tester != newcomer) {
      tester.close();
    }
    tester = newcomer;
    units.describeUnloaded();
    Workers.endStep();
    Scored before = new Scored();
    Targets.drain(true, before);
    if (startup == null) {
      startup = before.covered;
      Collections.sort(startup);
    }
    Run.begin(without);
    outside.begin(mocks, without);
    told.clear();
    unitsTold = 0;
    skippedTold = 0;
    Map<String, Object> answer =
        Schemas.of(
            "protocol",
            PROTOCOL,
            "runtime",
            "Java " + System.getProperty("java.version"),
            "packages",
            units.packages(),
            "units",
            newUnits(),
            "startup",
            startup);
    databases.hello(answer);
    return answer;
  }

  /** Ends the run, if it is this tester's. */
  public synchronized void leave(Closeable leaver) {
    if (tester == leaver) {
      tester = null;
      Run.end();
      outside.standBy();
      databases.close();
    }
  }

  /** Answers any request but hello. */
  public synchronized Map<String, Object> serve(Closeable asker, Map<String, Object> request)
      throws InterruptedException {
    Object op = request.get("op");
    if (asker != tester) {
      throw new IllegalArgumentException("another tester has taken over");
    } else if ("take".equals(op)) {
      return take(request);
    } else if ("halt".equals(op)) {
      return halt();
    } else if ("schema".equals(op)) {
      return databases.schema(request);
    } else if ("run".equals(op)) {
      return databases.run(request);
    }
    throw new IllegalArgumentException("unknown op: " + op);
  }

  private Map<String, Object> halt() throws InterruptedException {
    int ended = Halting.halt(units::isApp);
    if (ended > 0) {
      // How the work ended, and that it ran, says nothing about the next request.
      Workers.endStep();
      Step.next();
    }
    return Schemas.of("ended", ended);
  }

  private Map<String, Object> take(Map<String, Object> request) {
    if (request.get("watch") != null) {
      Markers.watch(JsonReader.list(request, "watch"));
    }
    // First, since an exception's own methods may be the app's code.
    Map<String, Object> thrown = Thrown.describe(Step.current(), units);
    Workers.Summary threads = Workers.endStep();
    Step step = Step.next();
    Scored scored = new Scored();
    Targets.drain(Boolean.TRUE.equals(request.get("all")), scored);
    units.describeUnloaded();

    Map<String, Object> answer = new LinkedHashMap<>();
    Members.put(answer, "units", newUnits());
    Members.put(answer, "covered", scored.covered);
    Members.put(answer, "near", scored.near);
    Members.put(answer, "last", threads.lastLine < 0 ? null : threads.lastLine);
    Members.put(answer, "thrown", thrown);
    Members.put(answer, "hints", Operands.hints(step.hints.all()));
    Members.put(answer, "checked", step.checked());
    Members.put(answer, "read", newReads(step, request.get("key")));
    Members.put(answer, "parsed", newTypes(step, request.get("key")));
    Members.put(answer, "busy", threads.busy);
    Members.put(answer, "exhausted", Step.takeExhausted());
    List<Map<String, Object>> skipped = units.skippedSince(skippedTold);
    skippedTold += skipped.size();
    Members.put(answer, "skipped", skipped);
    databases.take(answer);
    Run.rotate();
    return answer;
  }

  private List<Object> newUnits() {
    List<Object> described = new ArrayList<>();
    for (Unit unit : units.since(unitsTold)) {
      described.add(
          Schemas.of(
              "name",
              unit.name,
              "file",
              unit.file,
              "first",
              unit.first,
              "targets",
              unit.describeTargets()));
    }
    unitsTold += described.size();
    return described;
  }

  private List<List<String>> newReads(Step step, Object key) {
    List<List<String>> reads = step.read();
    reads.removeIf(read -> !told.add(Arrays.asList(key, read)));
    return reads;
  }

  private List<Object> newTypes(Step step, Object key) {
    List<Object> types = new ArrayList<>();
    for (Map.Entry<String, Object> type : step.parsed().entrySet()) {
      if (told.add(Arrays.asList(key, type.getKey()))) {
        types.add(Schemas.of("name", type.getKey(), "schema", type.getValue()));
      }
    }
    return types;
  }

  /** A step's targets, as the protocol has them. */
  private static final class Scored implements Targets.Sink {
    final List<Integer> covered = new ArrayList<>();
    final List<Object> near = new ArrayList<>();

    @Override
    public void covered(int target) {
      covered.add(target);
    }

    @Override
    public void near(int target, double score, Object had, Object wanted) {
      Object value = Operands.fit(had);
      Object better = Operands.fit(wanted);
      near.add(
          value == null || better == null
              ? Arrays.<Object>asList(target, score)
              : Arrays.asList(target, score, value, better));
    }
  }
}
