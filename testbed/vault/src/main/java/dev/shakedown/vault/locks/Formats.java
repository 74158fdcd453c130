package dev.shakedown.vault.locks;

import static dev.shakedown.vault.Answers.OPEN;
import static dev.shakedown.vault.Answers.SHUT;

import java.net.MalformedURLException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.UUID;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** Locks that parse texts which the document calls plain strings. No address is ever opened. */
@RestController
class Formats {
  private static final DateTimeFormatter LAYOUT = DateTimeFormatter.ofPattern("dd.MM.yyyy");
  private static final LocalDate SEALED = LocalDate.of(1987, 3, 2);
  private static final LocalDate UNSEALED = LocalDate.of(1987, 3, 23);
  private static final int SEAL_BYTES = 3;
  private static final int FTP_PORT = 21;
  private static final int NO_PORT = -1;

  record Tally(
      String bars,
      String coins,
      String gems,
      String gross,
      String net,
      String sworn,
      String seen,
      String sealed) {}

  record Entry(String words) {}

  record Papers(String first, String second, String third) {}

  /**
   * Luck can spell one number. So the fields share their parsers and are joined without a jump,
   * which leaves no coverage to gain from getting only some of them right.
   */
  @PostMapping("/locks/tally")
  ResponseEntity<String> tally(@RequestBody Tally tally) {
    boolean counted = whole(tally.bars()) & whole(tally.coins()) & whole(tally.gems());
    boolean weighed = decimal(tally.gross()) & decimal(tally.net());
    boolean attested = truth(tally.sworn()) & truth(tally.seen()) & truth(tally.sealed());
    return counted & weighed & attested ? OPEN : SHUT;
  }

  @PostMapping("/locks/calendar")
  ResponseEntity<String> calendar(@RequestBody Entry entry) {
    LocalDate day = LocalDate.parse(entry.words(), LAYOUT);
    return day.isAfter(SEALED) && day.isBefore(UNSEALED) ? OPEN : SHUT;
  }

  @PostMapping("/locks/warrant")
  ResponseEntity<String> warrant(@RequestBody Papers papers) throws MalformedURLException {
    UUID.fromString(papers.first());
    byte[] seal = Base64.getDecoder().decode(papers.second());
    URL issuer = new URL(papers.third());
    return seal.length >= SEAL_BYTES && issuer.getAuthority() != null ? OPEN : SHUT;
  }

  /** Wants ftp, file and URN forms. Comparing a scheme's name would give it away as a text. */
  @PostMapping("/locks/courier")
  ResponseEntity<String> courier(@RequestBody Papers papers)
      throws MalformedURLException, URISyntaxException {
    URI depot = new URI(papers.first());
    if (depot.getHost() == null || depot.toURL().getDefaultPort() != FTP_PORT) {
      return SHUT;
    }
    URI manifest = URI.create(papers.second());
    if (manifest.isOpaque() || manifest.toURL().getDefaultPort() != NO_PORT) {
      return SHUT;
    }
    return URI.create(papers.third()).isOpaque() ? OPEN : SHUT;
  }

  private static boolean truth(String text) {
    return Boolean.parseBoolean(text);
  }

  private static boolean whole(String text) {
    try {
      Integer.parseInt(text);
      return true;
    } catch (NumberFormatException e) {
      return false;
    }
  }

  private static boolean decimal(String text) {
    try {
      Double.parseDouble(text);
      return true;
    } catch (NumberFormatException e) {
      return false;
    }
  }
}
