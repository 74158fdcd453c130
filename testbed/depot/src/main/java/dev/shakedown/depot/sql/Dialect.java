package dev.shakedown.depot.sql;

import java.util.Locale;

/** What the engines spell differently. */
enum Dialect {
  H2,
  POSTGRESQL,
  MARIADB;

  private static final String GRADES = "ENUM ('STANDARD', 'FRAGILE', 'HAZARDOUS')";

  static Dialect of(String url) {
    for (Dialect dialect : values()) {
      if (url.startsWith("jdbc:" + dialect.name().toLowerCase(Locale.ROOT) + ":")) {
        return dialect;
      }
    }
    throw new IllegalArgumentException(
        "depot.database must start with jdbc:h2:, jdbc:postgresql:, jdbc:mariadb: or mongodb:");
  }

  /** The script with its words in braces filled in, after the types that it needs. */
  String schema(String script) {
    String types = this == POSTGRESQL ? "CREATE TYPE grade AS " + GRADES + ";\n" : "";
    return types
        + script
            .replace("{identity}", identity("BY DEFAULT"))
            .replace("{strict identity}", identity("ALWAYS"))
            .replace("{grade}", this == POSTGRESQL ? "grade" : GRADES);
  }

  String gradeParameter() {
    return this == POSTGRESQL ? "CAST(? AS grade)" : "?";
  }

  String nextItemId() {
    return this == POSTGRESQL ? "nextval('item_ids')" : "NEXT VALUE FOR item_ids";
  }

  private String identity(String when) {
    return this == MARIADB ? "AUTO_INCREMENT" : "GENERATED " + when + " AS IDENTITY";
  }
}
