package dev.shakedown.vault.locks;

import static dev.shakedown.vault.Answers.OPEN;
import static dev.shakedown.vault.Answers.SHUT;

import java.util.concurrent.locks.LockSupport;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** One call sets a wheel spinning that no request can stop. A later one opens if it has stopped. */
@RestController
class Flywheel {
  /** Spinning flat out would take a core from the tester. */
  private static final long TURN_NANOS = 1_000_000;

  private volatile boolean braked;
  private Thread wheel;

  @PostMapping("/locks/flywheel")
  synchronized ResponseEntity<String> push() {
    if (wheel == null) {
      braked = false;
      wheel = new Thread(this::spin, "flywheel");
      wheel.setDaemon(true);
      wheel.start();
      return SHUT;
    }
    if (wheel.isAlive()) {
      return SHUT;
    }
    wheel = null;
    return OPEN;
  }

  /** Lets a test stop the wheel without an agent. */
  synchronized void brake() throws InterruptedException {
    braked = true;
    wheel.join();
  }

  private void spin() {
    while (!braked) {
      LockSupport.parkNanos(TURN_NANOS);
      // An interrupt must neither stop the wheel nor end its pauses.
      Thread.interrupted();
    }
  }
}
