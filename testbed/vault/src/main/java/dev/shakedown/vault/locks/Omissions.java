package dev.shakedown.vault.locks;

import static dev.shakedown.vault.Answers.OPEN;
import static dev.shakedown.vault.Answers.SHUT;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.gson.Gson;
import com.google.gson.annotations.SerializedName;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.Pattern;
import jakarta.validation.constraints.Size;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Locks that want something which the document leaves out. */
@RestController
class Omissions {
  private final Gson gson = new Gson();
  private final ObjectMapper jackson;

  record Application(@Min(7310) @Max(7319) int branch, @Valid Guarantor guarantor) {}

  record Guarantor(
      @Size(min = 23, max = 26) String name,
      @Pattern(regexp = "GU-[0-9]{5}") String licence,
      @Min(1840) @Max(1849) int since) {}

  record Parcel(@JsonProperty("consigned_to") String consignee, Wax wax) {}

  record Wax(String colour, int drops) {}

  record Telegram(@SerializedName("wired_by") String sender, Integer wordCount) {}

  record Envelope(String words) {}

  record Letter(String signatory, boolean witnessed) {}

  Omissions(ObjectMapper jackson) {
    this.jackson = jackson;
  }

  @PostMapping("/locks/application")
  ResponseEntity<String> application(@Valid @RequestBody Application application) {
    return OPEN;
  }

  @PostMapping("/locks/side-door")
  ResponseEntity<String> sideDoor(
      @RequestParam(required = false) String porterName,
      @RequestHeader(name = "X-Warden-Pass", required = false) String pass) {
    return porterName != null && pass != null ? OPEN : SHUT;
  }

  /** The first name is only ever looked up in a map, where it takes a decoy to see it. */
  @PostMapping("/locks/hatch")
  ResponseEntity<String> hatch(
      @RequestParam Map<String, String> query, HttpServletRequest request) {
    return query.containsKey("coalDelivery") && request.getHeader("X-Chute-Number") != null
        ? OPEN
        : SHUT;
  }

  @PostMapping("/locks/parcel")
  ResponseEntity<String> parcel(@RequestBody Parcel parcel) {
    return parcel.wax().drops() > 0 ? OPEN : SHUT;
  }

  @PostMapping("/locks/telegram")
  ResponseEntity<String> telegram(HttpServletRequest request) throws IOException {
    String text = new String(request.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    Telegram telegram = gson.fromJson(text, Telegram.class);
    return telegram != null && telegram.sender() != null && telegram.wordCount() != null
        ? OPEN
        : SHUT;
  }

  @PostMapping("/locks/envelope")
  ResponseEntity<String> envelope(@RequestBody Envelope envelope) throws IOException {
    Letter letter = jackson.readValue(envelope.words(), Letter.class);
    return letter != null && letter.witnessed() ? OPEN : SHUT;
  }

  @PostMapping("/locks/pigeonholes")
  ResponseEntity<String> pigeonholes(@RequestBody Map<String, Object> slip) {
    try {
      String depositor = (String) slip.get("depositorName");
      if (depositor == null) {
        return SHUT;
      }
      Integer ounces = (Integer) slip.get("troyOunces");
      return ounces != null ? OPEN : SHUT;
    } catch (ClassCastException e) {
      return SHUT;
    }
  }
}
