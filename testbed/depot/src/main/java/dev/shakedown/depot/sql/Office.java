package dev.shakedown.depot.sql;

import jakarta.persistence.Embeddable;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;

/** What an entity embeds. */
@Embeddable
class Office {
  @NotNull
  @Pattern(regexp = "DP[0-9]{2} [A-Z]{2}")
  private String postcode;
}
