package dev.shakedown.vault.locks;

import static dev.shakedown.vault.Answers.OPEN;
import static dev.shakedown.vault.Answers.SHUT;

import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** No input is compared as it came, so copying an operand does not help: the search must climb. */
@RestController
class Dial {
  record Setting(int left, int right, long turns, double tension) {}

  @PostMapping("/locks/dial")
  ResponseEntity<String> dial(@RequestBody Setting setting) {
    if (3 * setting.left() + 17 != 14_198) {
      return SHUT;
    }
    if (setting.right() - 2 * setting.left() != 613) {
      return SHUT;
    }
    long travel = 5 * setting.turns() + setting.right();
    if (travel < 4_000_000 || travel > 4_000_500) {
      return SHUT;
    }
    double force = 4 * setting.tension() - setting.left();
    return force > 1200 && force < 1240 ? OPEN : SHUT;
  }
}
