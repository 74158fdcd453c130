package apitests;

import static java.nio.charset.StandardCharsets.UTF_8;

import apitests.Support.SetupError;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One user's headers and cookies. */
final class Session {
    private static final Pattern EXPIRED = Pattern.compile("(?i);\\s*(max-age=[0-]|expires=[^;]*1970)");
    private static final Pattern SAME_SITE = Pattern.compile("; *samesite=(\\w+)");
    private static final Pattern HEADER_LINE = Pattern.compile("(?m)^([\\w-]+): +(.*)$");
    private static final Map<String, String> CSRF_HEADERS = Map.of(
            "csrftoken", "X-CSRFToken",
            "xsrf-token", "X-XSRF-Token",
            "_xsrf", "X-XSRFToken",
            "csrf-token", "X-CSRF-Token",
            "csrf_token", "X-CSRF-Token",
            "csrf_access_token", "X-CSRF-Token",
            "_csrf", "X-CSRF-Token");

    final Map<String, String> headers = new LinkedHashMap<>();
    private final Map<String, String> cookies = new LinkedHashMap<>();
    private final Map<String, String> sameSite = new LinkedHashMap<>();
    private Map<String, String> cookiesBeforeLogin = Map.of();
    private boolean repeatsCsrfCookies = true;
    private String query = "";

    Session header(String name, String value) {
        headers.put(name, value);
        return this;
    }

    Session copy() {
        Session copy = new Session();
        copy.headers.putAll(headers);
        copy.cookies.putAll(cookies);
        copy.query = query;
        return copy;
    }

    Session withCookie(String name, String value) {
        Session session = copy();
        session.cookies.put(name, Support.inCookie(value));
        return session;
    }

    Session withAlteredToken() {
        return forged(Tokens::altered, true);
    }

    Session withUnsignedToken() {
        return forged(Tokens::unsigned, false);
    }

    Session withClaim(String name, Object value) {
        return forged(jwt -> Tokens.claiming(jwt, name, value), false);
    }

    Session withTokenSignedBy(String key) {
        return forged(jwt -> Tokens.signed(jwt, key), false);
    }

    void noteCookiesBeforeLogin() {
        cookiesBeforeLogin = cookies();
    }

    Session beforeLogin() {
        Session session = new Session();
        session.cookies.putAll(cookiesBeforeLogin);
        return session;
    }

    /** Only the cookies that a browser would add: not those with one of these values of SameSite. */
    Session fromAnotherSite(String... keptHome) {
        Session session = new Session();
        session.repeatsCsrfCookies = false;
        session.cookies.putAll(cookies());
        session.cookies.keySet().removeIf(name -> List.of(keptHome).contains(sameSite.getOrDefault(name, "")));
        return session;
    }

    String[] tokens() {
        Map<String, String> pairs = cookies();
        pairs.putAll(headers);
        pairs.put("query token", Support.percentDecoded(query.replaceFirst("^[^=]*=", "")));
        return pairs.entrySet().stream()
                .filter(pair -> Tokens.isCredential(pair.getKey(), pair.getValue()))
                .map(pair -> pair.getValue().replaceFirst(".* ", ""))
                .filter(token -> token.length() >= 8)
                .toArray(String[]::new);
    }

    /** Drops the credentials that it cannot change, which the app could accept. */
    private Session forged(UnaryOperator<String> change, boolean opaqueToo) {
        UnaryOperator<String> forge = value -> Tokens.JWT.matcher(value).find()
                ? Tokens.JWT.matcher(value).replaceAll(jwt -> change.apply(jwt.group()))
                : opaqueToo ? change.apply(value) : "";
        Session session = copy();
        session.query = query.isEmpty() ? query : forge.apply(query);
        boolean isForged = !session.query.isEmpty();
        for (Map<String, String> pairs : List.of(session.headers, session.cookies)) {
            pairs.replaceAll((name, value) -> Tokens.isCredential(name, value) ? forge.apply(value) : value);
            pairs.values().removeIf(String::isEmpty);
            isForged |= pairs.entrySet().stream().anyMatch(pair -> Tokens.isCredential(pair.getKey(), pair.getValue()));
        }
        if (!isForged) {
            throw new SetupError("the user has no token that can be altered in this way");
        }
        return session;
    }

    /** The target is encoded already: a path under the base URL, or a whole URL. */
    Call call(String method, String target) {
        return new Call(this, method, target.startsWith("/") ? Support.baseUrl() + target : target);
    }

    String withToken(String url) {
        return query.isEmpty() ? url : url + (url.contains("?") ? "&" : "?") + query;
    }

    synchronized Map<String, String> cookies() {
        return new LinkedHashMap<>(cookies);
    }

    /** The cookies that a page's scripts would repeat in a header. */
    Map<String, String> csrfHeaders() {
        Map<String, String> repeated = new LinkedHashMap<>();
        cookies().forEach((name, value) -> {
            String header = CSRF_HEADERS.get(name.toLowerCase(Locale.ROOT).replaceFirst("^__(host|secure)-", ""));
            if (header != null && repeatsCsrfCookies) {
                repeated.put(header, Support.inHeader(Support.percentDecoded(value)));
            }
        });
        return repeated;
    }

    synchronized void keepCookies(Answer answer) {
        for (String line : answer.headers("Set-Cookie")) {
            String[] pair = line.split(";", -1)[0].split("=", 2);
            if (pair.length < 2 || pair[1].isBlank() || EXPIRED.matcher(line).find()) {
                cookies.remove(pair[0].strip());
            } else {
                cookies.put(pair[0].strip(), pair[1].strip());
                Matcher rule = SAME_SITE.matcher(line.toLowerCase(Locale.ROOT));
                sameSite.put(pair[0].strip(), rule.find() ? rule.group(1) : "");
            }
        }
    }

    void useCookies(Answer answer) {
        answer.requireLogin(!cookies.isEmpty());
    }

    void useToken(String token, String place, String name, String prefix) {
        String value = token.startsWith(prefix) ? token : prefix + token;
        switch (place) {
            case "query" -> query = Support.inUrl(name) + "=" + Support.inUrl(value);
            case "cookie" -> cookies.put(name, Support.inCookie(value));
            default -> header(name, Support.inHeader(value));
        }
    }

    void useBasic(String username, String password) {
        byte[] pair = (username + ":" + password).getBytes(UTF_8);
        header("Authorization", "Basic " + Base64.getEncoder().encodeToString(pair));
    }

    /** A login command prints a token, header lines, or JSON that holds a token. */
    void useOutput(String output, String pointer, String place, String name, String prefix) {
        Matcher lines = HEADER_LINE.matcher(output);
        if (pointer.isEmpty() && lines.find()) {
            lines.reset().results().forEach(line -> header(line.group(1), line.group(2)));
            return;
        }
        String token = Answer.tokenIn(output, pointer);
        if (token.isEmpty()) {
            throw new SetupError("the login failed: its command printed no token");
        }
        useToken(token, place, name, prefix);
    }
}
