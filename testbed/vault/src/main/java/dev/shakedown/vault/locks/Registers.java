package dev.shakedown.vault.locks;

import static dev.shakedown.vault.Answers.OPEN;
import static dev.shakedown.vault.Answers.SHUT;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Locks that look a text up among names which the document does not list. */
@RestController
class Registers {
  private static final Set<String> KEYHOLDERS = Set.of("Ottoline Marsh", "Barnaby Quill");
  private static final Map<String, String> BRANCHES =
      Map.of("Threadneedle Row", "east", "Lombard Crescent", "west");
  private static final Map<String, Integer> BOXES =
      Map.of("Widow Ashgrove", 114, "Captain Fenwick", 207);

  enum Metal {
    ROLLED_SILVER,
    WHITE_GOLD,
    SPONGE_PLATINUM
  }

  enum Wing {
    UPPER_GALLERY,
    LOWER_UNDERCROFT
  }

  record Visit(String bearer, List<String> badges) {}

  record Claim(String branch, String holder) {}

  @PostMapping("/locks/roster")
  ResponseEntity<String> roster(@RequestBody Visit visit) {
    return KEYHOLDERS.contains(visit.bearer()) && visit.badges().contains("night-watch-captain")
        ? OPEN
        : SHUT;
  }

  @PostMapping("/locks/ledger")
  ResponseEntity<String> ledger(@RequestBody Claim claim) {
    return BRANCHES.containsKey(claim.branch()) && BOXES.get(claim.holder()) != null ? OPEN : SHUT;
  }

  @PostMapping("/locks/assay")
  ResponseEntity<String> assay(@RequestParam String sample) {
    return switch (Metal.valueOf(sample)) {
      case SPONGE_PLATINUM -> OPEN;
      case ROLLED_SILVER, WHITE_GOLD -> SHUT;
    };
  }

  /** Spring finds the constant before any of the app's code runs, so only a marker shows it. */
  @PostMapping("/locks/lift")
  ResponseEntity<String> lift(@RequestParam Wing stop) {
    return stop == Wing.LOWER_UNDERCROFT ? OPEN : SHUT;
  }
}
