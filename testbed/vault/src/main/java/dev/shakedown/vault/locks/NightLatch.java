package dev.shakedown.vault.locks;

import static dev.shakedown.vault.Answers.OPEN;
import static dev.shakedown.vault.Answers.SHUT;

import org.springframework.http.ResponseEntity;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Open until a scheduled task drops it for good, which it does as soon as the app is up. */
@RestController
class NightLatch {
  private volatile boolean dropped;

  @Scheduled(initialDelayString = "${vault.closing-time}")
  void drop() {
    dropped = true;
  }

  @PostMapping("/locks/night-latch")
  ResponseEntity<String> push() {
    return dropped ? SHUT : OPEN;
  }
}
