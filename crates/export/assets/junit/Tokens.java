package apitests;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.regex.Pattern;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Changes to credentials that their issuer must notice. */
final class Tokens {
    static final Pattern JWT = Pattern.compile("eyJ[\\w-]+\\.[\\w-]+\\.[\\w-]*");

    private Tokens() {}

    static boolean isCredential(String name, String value) {
        boolean secret = name.matches("(?i).*(auth|token|key|sess|sid|jwt).*") || value.length() >= 24;
        return secret && !name.matches("(?i).*[cx]srf.*");
    }

    /** The last characters of Base64 may be only padding, so an earlier one changes. */
    static String altered(String token) {
        int at = Math.max(0, token.length() - 4);
        return new StringBuilder(token).replace(at, at + 1, token.startsWith("0", at) ? "1" : "0").toString();
    }

    static String unsigned(String jwt) {
        String[] parts = jwt.split("\\.", -1);
        return with(parts[0], "alg", "none") + "." + parts[1] + ".";
    }

    static String claiming(String jwt, String name, Object value) {
        String[] parts = jwt.split("\\.", -1);
        return parts[0] + "." + with(parts[1], name, value) + "." + parts[2];
    }

    /** With one more claim, under a new signature. */
    static String signed(String jwt, String key) {
        String[] parts = jwt.split("\\.", -1);
        String named = members(parts[0]).path("alg").asText();
        String bits = named.matches("HS(384|512)") ? named.substring(2) : "256";
        String content = with(parts[0], "alg", "HS" + bits) + "." + with(parts[1], "forged", true);
        try {
            Mac mac = Mac.getInstance("HmacSHA" + bits);
            // HMAC pads its key with zeros, and Java takes no empty one.
            mac.init(new SecretKeySpec((key.isEmpty() ? "\0" : key).getBytes(UTF_8), mac.getAlgorithm()));
            byte[] tag = mac.doFinal(content.getBytes(UTF_8));
            return content + "." + Base64.getUrlEncoder().withoutPadding().encodeToString(tag);
        } catch (GeneralSecurityException problem) {
            throw new IllegalStateException(problem);
        }
    }

    private static ObjectNode members(String part) {
        return (ObjectNode) Support.fromJson(new String(Base64.getUrlDecoder().decode(part), UTF_8));
    }

    private static String with(String part, String name, Object value) {
        byte[] json = Support.inJson(members(part).putPOJO(name, value)).getBytes(UTF_8);
        return Base64.getUrlEncoder().withoutPadding().encodeToString(json);
    }
}
