package apitests;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Base64;
import java.util.regex.Pattern;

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

    private static String with(String part, String name, Object value) {
        ObjectNode members = (ObjectNode) Support.fromJson(new String(Base64.getUrlDecoder().decode(part), UTF_8));
        byte[] json = Support.inJson(members.putPOJO(name, value)).getBytes(UTF_8);
        return Base64.getUrlEncoder().withoutPadding().encodeToString(json);
    }
}
