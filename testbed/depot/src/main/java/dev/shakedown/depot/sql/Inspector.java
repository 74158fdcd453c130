package dev.shakedown.depot.sql;

import jakarta.persistence.Embedded;
import jakarta.persistence.Entity;
import jakarta.persistence.EnumType;
import jakarta.persistence.Enumerated;
import jakarta.persistence.Table;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;

/**
 * An entity with rules that its table lacks. Hibernate throws on an unknown shift or null visits.
 */
@Entity
@Table(name = "inspector")
class Inspector extends Employee {
  enum Shift {
    DAWN,
    DUSK,
    GRAVEYARD
  }

  @NotNull @Valid @Embedded private Office office;

  @NotNull
  @Enumerated(EnumType.STRING)
  private Shift shift;

  private int visits;

  private String stamp;

  @NotNull
  @Pattern(regexp = "INS-[0-9]{4}")
  public String getStamp() {
    return stamp;
  }
}
