package dev.shakedown.vault;

import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import java.util.Set;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** One operation with three faults that only the exception and its line tell apart. */
@RestController
class Appraisals {
  private static final int PRICE_PER_GRAM = 60;
  private static final int ASSAY_FEE = 900;
  private static final int SHELVES = 40;

  private final Set<Flaw> flaws;

  record Deposit(String item, @Min(0) @Max(1000) int grams, @Min(0) @Max(20) int heirs) {}

  Appraisals(@Value("${vault.flaws}") String flaws) {
    this.flaws = Flaw.parse(flaws);
  }

  @PostMapping("/appraisals")
  ResponseEntity<String> appraise(@Valid @RequestBody Deposit deposit) {
    if (deposit.item().length() < 2 && !flaws.contains(Flaw.SHORT_ITEM)) {
      return Answers.SHUT;
    }
    int shelf = deposit.item().substring(0, 2).chars().sum() % SHELVES;

    int price = PRICE_PER_GRAM;
    if ("unstamped bullion".equals(deposit.item())) {
      if (deposit.grams() == 0 && !flaws.contains(Flaw.WEIGHTLESS_BULLION)) {
        return Answers.SHUT;
      }
      price -= ASSAY_FEE / deposit.grams();
    }

    if (deposit.heirs() == 0 && !flaws.contains(Flaw.NO_HEIRS)) {
      return Answers.SHUT;
    }
    int share = price * deposit.grams() / deposit.heirs();
    return Answers.json(HttpStatus.OK, "{\"shelf\":" + shelf + ",\"share\":" + share + "}");
  }
}
