package dev.shakedown.measured;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.shakedown.agent.Measured;
import dev.shakedown.agent.Take;
import dev.shakedown.library.Library;
import java.math.BigDecimal;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import kotlin.jvm.internal.Intrinsics;
import kotlin.text.Regex;
import kotlin.text.StringsKt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TextsTest extends Measured {
  @Test
  void equality() {
    run(() -> "abc".equals("abe"))
        .covers("String.equals false")
        .near("String.equals true", near(2), "'abc','abe'");
    run(() -> "abc".contentEquals(new StringBuilder("ab"))).near("true", near(65536), "'abc','ab'");
    run(() -> "ABC".equalsIgnoreCase("abd")).near("true", near(1), "'ABC','abd'");
    run(() -> "abc".equals(null)).near("true", 0.05, "");
    run(() -> "abc".equals("abc")).near("false", 0.1, "");
    run(() -> Objects.equals(3L, 5L)).near("Objects.equals true", near(2), "3,5");
    run(() -> Objects.equals(3L, 3)).near("true", 0.1, "");
    run(() -> input('a').equals('c')).near("Character.equals true", near(2), "'a','c'");
    run(() -> Objects.equals(MARKER, "x"), "equality").near("true", 0.1, "").has("hints", null);
    run(() -> MARKER.equals("x"), "strings")
        .covers("false")
        .near("true", 0.1, "")
        .has("hints", null);
  }

  @Test
  void markersGiveHintsInTheAppAndInLibraries() {
    run(() -> "gold".equals(MARKER)).hints("{'enum':['gold']}");
    run(() -> Library.isAdmin(MARKER)).hints("{'enum':['admin']}").has("near", null);
    run(() -> MARKER.equals("_SD2_")).has("hints", "[{'value':'_sd1_','same':'_SD2_'}]");
    run(() -> Library.isAdmin("_sd1_x") || Library.isAdmin("_sd_") || Library.isAdmin("AB-1"))
        .has("hints", null);
    tester.take("'watch':['AB-1']");
    step(() -> Library.isAdmin("AB-1"), "'watch':[]")
        .has("hints", "[{'value':'AB-1','schema':{'enum':['admin']}}]");
    step(() -> Library.isAdmin("AB-1"), "").has("hints", null);
  }

  @Test
  void partsOfferATextThatPasses() {
    Callable<?> prefix = () -> "abcd".startsWith("ad");
    run(prefix).near("String.startsWith true", near(2), "'abcd','adcd'");
    step(prefix, "").near("String.startsWith true", near(2), "'abcd','adabcd'");
    run(() -> "abcd".endsWith("ce")).near("true", near(1), "'abcd','abce'");
    run(() -> "a".endsWith("xyz")).near("true", 1 / (1 + 5 * 65535.0), "'a','xyz'");
    run(() -> "abcd".startsWith("x", 2)).near("true", near(21), "'abcd','abxd'");
    run(() -> "zzbczz".contains("bd")).near("true", 0.5, "'zzbczz','zzbdzz'");
    run(() -> "france".contains(input(MARKER))).near("true", 1 / 77.0, "'_sd1_','france'");
    run(() -> "abc".isEmpty()).near("true", 0.25, "'abc',''");
  }

  @Test
  void kotlin() {
    run(() -> Intrinsics.areEqual(MARKER, "_sd1a"))
        .near("Intrinsics.areEqual true", near(2), "'_sd1_','_sd1a'")
        .hints("{'enum':['_sd1a']}");
    run(() -> StringsKt.equals("A", "b", true)).near("StringsKt.equals true", near(1), "'A','b'");
    run(() -> StringsKt.startsWith("abc", "B", true)).near("true", near(1), "'abc','Bbc'");
    run(() -> new Regex("a+").matches("ab")).near("true", 0.5, "'ab',{'pattern':'^(?:a+)$'}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "[A-Z]{2}-[0-9]{3};AB-12x;1", "[A-Z]{2}-[0-9]{3};x;6", "(ab|cd)+e?;abcxab;1",
            "(?i)abc;AXCD;2",
        "a{2,4}(?:b|c)*;aaaaaab;2", "^(?=x)[^]a[0-3]]z$;ay;2", "(a)(?<n>b)c{3,};ab;3",
            "(a*)*b;ccc;3"
      })
  void regexDistanceCountsEdits(String regex, String text, int edits) {
    Take take = run(() -> text.matches(regex));
    assertEquals(1.0 / (1 + edits), take.json.at("/near/0/1").asDouble(), take::toString);
  }

  @Test
  void regexes() {
    run(() -> Pattern.matches("x+", MARKER)).hints("{'pattern':'^(?:x+)$'}");
    run(() -> Pattern.compile("x", Pattern.CASE_INSENSITIVE).matcher(MARKER).matches())
        .hints("{'pattern':'(?i)^(?:x)$'}");
    run(() -> Pattern.compile("abc").matcher("zzabzz").find())
        .near("Matcher.find true", 0.5, "'zzabzz',{'pattern':'abc'}");
    run(() -> "zzz".matches("(a)\\1")).near("true", 0.5, "'zzz',{'pattern':'^(?:(a)\\\\1)$'}");
    run(() -> MARKER.matches(".*")).has("hints", null);
    run(() -> MARKER.matches("x"), "regex").near("true", 0.1, "").has("hints", null);
  }

  @Test
  void referencesAndReflectionLeadToTheSameHooks() {
    Callable<?> reference = () -> Stream.of("abe").anyMatch("abc"::equals);
    run(reference).near("String.equals true", near(2), "'abc','abe'");
    run(reference, "references").covers("String.equals false").near("String.equals true", 0.1, "");
    run(() -> Optional.of(MARKER).map(UUID::fromString)).hints("{'format':'uuid'}");
    run(() -> Optional.of(MARKER).map(BigDecimal::new)).hints("{'type':'number'}");
    Callable<?> reflection =
        () -> String.class.getMethod("equals", Object.class).invoke("_sd1a", MARKER);
    run(reflection)
        .near("Method.invoke true", near(2), "'_sd1a','_sd1_'")
        .hints("{'enum':['_sd1a']}");
    run(reflection, "reflection").near("Method.invoke true", 0.1, "").has("hints", null);
  }

  @Test
  void operandsAreShortAndWellFormed() {
    run(() -> "\ud800\n".equals("\ud801\n")).near("true", near(1), "'\ufffd\\n','\ufffd\\n'");
    Take take = run(() -> new String(new char[5000]).equals("a"));
    assertEquals(1000, take.json.at("/near/0/2").asText().length());
  }
}
