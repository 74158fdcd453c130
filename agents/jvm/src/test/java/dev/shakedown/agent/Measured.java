package dev.shakedown.agent;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A base for tests that are themselves the app: this JVM's agent measures their lambdas. */
public abstract class Measured {
  protected static final String MARKER = "_sd1_";

  protected Tester tester;

  /** What the last step returned or threw. */
  protected Object result;

  /** The announcement of this JVM's own agent. */
  public static Path announcement() {
    return Paths.get("announce", ManagementFactory.getRuntimeMXBean().getName().split("@")[0]);
  }

  @BeforeEach
  void connect() throws IOException {
    tester = new Tester(announcement());
  }

  @AfterEach
  void disconnect() throws IOException {
    tester.close();
  }

  /** Hides a constant from the compiler. */
  protected static <T> T input(T value) {
    return value;
  }

  protected static double near(double distance) {
    return 0.1 + 0.9 / (1 + distance);
  }

  /** The first step of a new run. */
  protected Take run(Callable<?> code, String... without) {
    tester.hello(without);
    return step(code, "");
  }

  /** Runs the code as a request would: on a thread other than the one that started the JVM. */
  protected Take step(Callable<?> code, String members) {
    FutureTask<?> task = new FutureTask<>(code);
    new Thread(task).start();
    try {
      result = task.get();
    } catch (ExecutionException e) {
      result = e.getCause();
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
    return tester.take(members);
  }
}
