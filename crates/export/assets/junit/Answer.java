package apitests;

import static java.nio.charset.StandardCharsets.UTF_8;

import apitests.Support.SetupError;
import com.fasterxml.jackson.databind.JsonNode;
import io.restassured.response.Response;
import io.restassured.response.ValidatableResponse;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What the app answered. The response is null if no answer came, and {@code problem} then says why. */
record Answer(String request, Response response, boolean truncated, String problem, long milliseconds, Around around) {
    /** The redirects that were followed, what the logs gained, and the values of the sender's cookies afterwards. */
    record Around(List<Answer> redirects, String log, String cookies) {}

    private static final Pattern CHARSET = Pattern.compile("(?i)charset=\"?([a-z][\\w-]*)");

    Answer(String request, Response response, boolean truncated, String problem, long milliseconds) {
        this(request, response, truncated, problem, milliseconds, new Around(List.of(), "", ""));
    }

    Answer with(Around seen) {
        return new Answer(request, response, truncated, problem, milliseconds, seen);
    }

    @Override
    public String toString() {
        if (isMissing()) {
            return request + " got no answer: " + printable(problem);
        }
        return request + " answered " + status() + " " + printable(text());
    }

    static String printable(String text) {
        return text.substring(0, Math.min(200, text.length())).replaceAll("[^ -~]", "?");
    }

    ValidatableResponse then() {
        return response.then().onFailMessage(toString());
    }

    boolean isMissing() {
        return response == null;
    }

    int status() {
        return isMissing() ? 0 : response.statusCode();
    }

    boolean statusIn(int min, int max) {
        return !isMissing() && min <= status() && status() <= max;
    }

    boolean refused() {
        return status() == 400 || status() == 422;
    }

    List<String> headers(String name) {
        return isMissing() ? List.of() : response.headers().getValues(name);
    }

    String header(String name) {
        return headers(name).stream().findFirst().orElse("");
    }

    /** The header's values in the redirects that were followed, and in this answer. */
    private Stream<String> onTheWay(String name) {
        return Stream.concat(around.redirects().stream(), Stream.of(this)).flatMap(hop -> hop.headers(name).stream());
    }

    boolean headerContains(String name, String text) {
        return onTheWay(name).anyMatch(value -> value.contains(text));
    }

    /** Where it redirects to, if that is on the same origin. */
    Optional<String> onwardFrom(String url) {
        String location = header("Location").replaceFirst("#.*", "");
        if (location.isEmpty() || !List.of(301, 302, 303, 307, 308).contains(status())) {
            return Optional.empty();
        }
        return Optional.of(Support.resolve(url, location))
                .filter(onward -> Support.originOf(onward).equals(Support.originOf(url)));
    }

    boolean matches(String pattern) {
        return Pattern.compile(pattern).matcher(text()).find();
    }

    String log() {
        return around.log();
    }

    String heldCookies() {
        return around.cookies();
    }

    boolean isWeakHandshake() {
        return problem.equals(Tls.WEAK_HANDSHAKE);
    }

    String mediaType() {
        return header("Content-Type").split(";", -1)[0].strip().toLowerCase(Locale.ROOT);
    }

    String text() {
        Matcher named = CHARSET.matcher(header("Content-Type"));
        Charset charset = named.find() && Charset.isSupported(named.group(1)) ? Charset.forName(named.group(1)) : UTF_8;
        return isMissing() ? "" : new String(response.asByteArray(), charset).replaceFirst("^\ufeff", "");
    }

    boolean isNotJson() {
        return !isMissing() && !truncated && at("").values().isEmpty();
    }

    Selection at(String pointer) {
        return Selection.of(Support.fromJson(text()), pointer);
    }

    private <T> T found(Optional<T> value, String what) {
        return value.filter(any -> status() < 400)
                .orElseThrow(() -> new SetupError("the test needs " + printable(what) + ", but " + this));
    }

    JsonNode take(String pointer) {
        return found(at(pointer).values().stream().findFirst().filter(value -> !value.isNull()), pointer);
    }

    String takeHeader(String name) {
        return found(onTheWay(name).findFirst(), name);
    }

    String takeLocationId() {
        return takeLocationId(0);
    }

    String takeLocationId(int beforeLast) {
        String path = takeHeader("Location").split("[?#]", -1)[0];
        List<String> segments = Stream.of(path.split("/")).filter(own -> !own.isEmpty()).toList();
        int at = segments.size() - 1 - beforeLast;
        return Support.percentDecoded(found(Optional.ofNullable(at < 0 ? null : segments.get(at)), "Location"));
    }

    String takeText() {
        return found(Optional.of(text().strip()).filter(text -> !text.isEmpty()), "a body");
    }

    String takeField(String name) {
        return found(LoginForm.valueOf(this, name, "input", "meta"), name);
    }

    String takeCookie(String name) {
        Optional<String> value = onTheWay("Set-Cookie")
                .map(line -> line.split(";", -1)[0].split("=", 2))
                .filter(pair -> pair.length == 2 && pair[0].strip().equals(name))
                .map(pair -> pair[1].strip())
                .reduce((one, last) -> last);
        return found(value.filter(text -> !text.isEmpty()), "the cookie " + name);
    }

    String takeBetween(String before, String after) {
        String end = after.isEmpty() ? "\\z" : Pattern.quote(after);
        Matcher between = Pattern.compile("(?s)" + Pattern.quote(before) + "(.*?)" + end).matcher(text());
        Optional<String> value = between.results().findFirst().map(match -> match.group(1));
        return found(value.filter(text -> !text.isEmpty()), "text after " + before);
    }

    /** The message leaves the body out, since it may hold credentials. */
    void requireLogin(boolean succeeded) {
        if (status() >= 400 || !succeeded) {
            throw new SetupError("the login failed: " + request + " answered " + status());
        }
    }

    /** The token in a text, or the empty string. The empty pointer also takes the last line of other text. */
    static String tokenIn(String text, String pointer) {
        return Selection.of(Support.fromJson(text), pointer).values().stream()
                .filter(value -> !value.isNull())
                .map(Support::asText)
                .findFirst()
                .orElse(pointer.isEmpty() ? text.strip().replaceFirst("(?s).*\n", "") : "");
    }

    String token(String pointer) {
        String token = tokenIn(text(), pointer);
        requireLogin(!token.isEmpty());
        return token;
    }

    String tokenInHeader(String name) {
        requireLogin(!header(name).isEmpty());
        return header(name);
    }

    void requireAdmitted() {
        if (status() == 401) {
            requireLogin(false);
        }
    }

    String expected(String fact) {
        return "expected that " + fact + ", but " + this;
    }

    void fail(String flaw) {
        throw new AssertionError(flaw + ": " + this);
    }
}
