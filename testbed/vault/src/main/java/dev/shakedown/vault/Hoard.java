package dev.shakedown.vault;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** A leak, for seeing what a tester does when its app runs out of memory. */
@RestController
@ConditionalOnBooleanProperty("vault.hoard")
class Hoard {
  /** Small pieces fill the heap to the brim, where one large array would leave room to recover. */
  private static final int SACK_BYTES = 64 * 1024;

  private static final int SACKS_PER_CALL = 64;

  private final Queue<byte[]> sacks = new ConcurrentLinkedQueue<>();

  @GetMapping("/hoard.yaml")
  Resource document() {
    return new ClassPathResource("hoard.yaml");
  }

  @PostMapping("/hoard")
  ResponseEntity<String> keep() {
    for (int i = 0; i < SACKS_PER_CALL; i++) {
      sacks.add(new byte[SACK_BYTES]);
    }
    return Answers.OPEN;
  }
}
