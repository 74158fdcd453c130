package dev.shakedown.depot.sql;

import dev.shakedown.depot.Names;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** A crate as a request gives it. */
record Packing(String label, String grade, String price, String packedOn, List<Item> items) {
  private static final Set<String> GRADES = Set.of("STANDARD", "FRAGILE", "HAZARDOUS");
  private static final Pattern PRICE = Pattern.compile("[1-9][0-9]{0,3}\\.[0-9]{2}");
  private static final Pattern DATE = Pattern.compile("(?!0000)[0-9]{4}-[0-9]{2}-[0-9]{2}");

  record Item(String name, int quantity) {
    boolean valid() {
      return Names.valid(name) && quantity >= 1 && quantity <= 999;
    }
  }

  boolean valid() {
    return Names.valid(label)
        && GRADES.contains(grade)
        && PRICE.matcher(price).matches()
        && isDate(packedOn)
        && items.size() <= 10
        && items.stream().allMatch(Item::valid);
  }

  private static boolean isDate(String text) {
    try {
      LocalDate.parse(text);
    } catch (DateTimeException e) {
      return false;
    }
    return DATE.matcher(text).matches();
  }
}
