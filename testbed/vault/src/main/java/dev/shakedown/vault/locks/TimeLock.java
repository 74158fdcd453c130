package dev.shakedown.vault.locks;

import static dev.shakedown.vault.Answers.OPEN;
import static dev.shakedown.vault.Answers.SHUT;

import java.time.Duration;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Opens only after a wait that is longer than a tester's patience. */
@RestController
class TimeLock {
  private final long delayMillis;

  TimeLock(@Value("${vault.time-lock}") Duration delay) {
    delayMillis = delay.toMillis();
  }

  @PostMapping("/locks/time-lock")
  ResponseEntity<String> waitOut(@RequestParam String words) {
    // Blind requests must stay quick.
    if (!"wind the clock".equals(words)) {
      return SHUT;
    }
    try {
      Thread.sleep(delayMillis);
      return OPEN;
    } catch (InterruptedException e) {
      // The flag stays cleared, or it could cut off the answer that this thread has yet to write.
      return SHUT;
    }
  }
}
