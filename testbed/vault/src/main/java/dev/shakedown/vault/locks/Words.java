package dev.shakedown.vault.locks;

import static dev.shakedown.vault.Answers.OPEN;
import static dev.shakedown.vault.Answers.SHUT;

import java.lang.reflect.Method;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Locks that compare texts, each by a route of its own. */
@RestController
class Words {
  private static final String WHISPER = "the heron wades at dusk";
  private static final Pattern STAMP = Pattern.compile("lot#[0-9]{3}[a-f]{2}!");

  /** Too long to find one character at a time. */
  private static final String INSCRIPTION =
      "What is laid down here in trust shall be given back whole, to the bearer and to no other";

  private static final int INITIALS = 2;

  record Pair(String first, String second) {}

  record Triple(String first, String second, String third) {}

  record Phrase(String words) {}

  @PostMapping("/locks/watchword")
  ResponseEntity<String> watchword(@RequestBody Pair pair) {
    return pair.first().equals("quiet as granite") && pair.second().equalsIgnoreCase("Brass Owl")
        ? OPEN
        : SHUT;
  }

  @PostMapping("/locks/motto")
  ResponseEntity<String> motto(@RequestBody Triple motto) {
    return motto.first().startsWith("Steadfast")
            && motto.second().contains("vigilant")
            && motto.third().endsWith("evermore")
        ? OPEN
        : SHUT;
  }

  /** There are three switches, since a search can sometimes climb to one hash code. */
  @PostMapping("/locks/levers")
  ResponseEntity<String> levers(@RequestBody Triple levers) {
    switch (levers.first()) {
      case "raise-the-outer", "lift-the-outer":
        break;
      default:
        return SHUT;
    }
    switch (levers.second()) {
      case "hold-the-middle", "steady-the-middle":
        break;
      default:
        return SHUT;
    }
    return switch (levers.third()) {
      case "drop-the-inner", "lower-the-inner" -> OPEN;
      default -> SHUT;
    };
  }

  @PostMapping("/locks/whisper")
  ResponseEntity<String> whisper(@RequestBody Phrase phrase) {
    return Optional.of(phrase.words()).filter(WHISPER::equals).isPresent() ? OPEN : SHUT;
  }

  @PostMapping("/locks/mirror")
  ResponseEntity<String> mirror(@RequestBody Phrase phrase) throws ReflectiveOperationException {
    Method equals = String.class.getMethod("equals", Object.class);
    return (boolean) equals.invoke("silver behind glass", phrase.words()) ? OPEN : SHUT;
  }

  @PostMapping("/locks/balance")
  ResponseEntity<String> balance(@RequestParam String words) {
    return Objects.equals(words, "a feather of lead") ? OPEN : SHUT;
  }

  @PostMapping("/locks/cylinder")
  ResponseEntity<String> cylinder(@RequestBody Pair pair) {
    return Cylinder.turns(pair.first(), pair.second()) ? OPEN : SHUT;
  }

  @PostMapping("/locks/stencil")
  ResponseEntity<String> stencil(@RequestBody Pair pair) {
    return pair.first().matches("[A-H]{3}-\\d{4}/(north|south)")
            && STAMP.matcher(pair.second()).find()
        ? OPEN
        : SHUT;
  }

  /** Cutting off the initials breaks a marker. */
  @PostMapping("/locks/inscription")
  ResponseEntity<String> inscription(@RequestBody Phrase phrase) {
    String words = phrase.words();
    return words.length() > INITIALS && words.substring(INITIALS).equals(INSCRIPTION) ? OPEN : SHUT;
  }
}
