package apitests;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.URI;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;
import java.util.function.IntPredicate;

/** Secrets, fresh values, and how a value is written into a request. */
final class Support {
    static final JsonMapper JSON = JsonMapper.builder()
            .disable(JsonWriteFeature.WRITE_HEX_UPPER_CASE)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    /** The test could not get far enough to tell whether the app is right. */
    static final class SetupError extends RuntimeException {
        private static final long serialVersionUID = 1L;

        SetupError(String message) {
            super(message);
        }
    }

    private Support() {}

    static String baseUrl() {
        return App.baseUrl();
    }

    /** The base URL without its path. */
    static String origin() {
        return originOf(baseUrl());
    }

    static String originOf(String url) {
        return url.replaceFirst("^(\\w+://[^/?]*).*", "$1");
    }

    /** {@link URI} refuses characters that browsers take, and drops the last segment if the reference has no path. */
    static String resolve(String url, String reference) {
        if (reference.isEmpty()) {
            return url;
        }
        URI base = lenient(url);
        return base.resolve(lenient((reference.startsWith("?") ? base.getRawPath() : "") + reference)).toString();
    }

    private static URI lenient(String text) {
        String escaped = text.replaceAll("%(?!\\p{XDigit}{2})", "%25");
        return URI.create(percentEncoded(escaped, c -> " \"<>\\^`{|}".indexOf(c) < 0));
    }

    static String secret(String variable) {
        String value = System.getenv().getOrDefault(variable, "");
        if (value.isEmpty()) {
            throw new SetupError("set the environment variable " + variable);
        }
        return value;
    }

    /** A visitor without credentials or cookies. */
    static Session anonymous() {
        return new Session();
    }

    /** Checks a set-up or control step, without which a symptom proves nothing. */
    static void require(boolean holds, String fact, Answer answer) {
        if (!holds) {
            throw new SetupError("inconclusive: " + answer.expected(fact));
        }
    }

    /** Makes the calls at the same moment. */
    static List<Answer> together(Call... calls) {
        Phaser start = new Phaser(calls.length);
        List<CompletableFuture<Answer>> answers = new ArrayList<>();
        for (Call call : calls) {
            answers.add(CompletableFuture.supplyAsync(() -> {
                start.arriveAndAwaitAdvance();
                return call.send();
            }, task -> new Thread(task).start()));
        }
        return answers.stream().map(CompletableFuture::join).toList();
    }

    static void pause(long milliseconds) {
        try {
            Thread.sleep(milliseconds);
        } catch (InterruptedException interrupted) {
            throw new IllegalStateException(interrupted);
        }
    }

    /** Whether something holds within a second, since a call may trail the answer that it belongs to. */
    static boolean soon(BooleanSupplier condition) {
        for (int tries = 0; tries < 100 && !condition.getAsBoolean(); tries++) {
            pause(10);
        }
        return condition.getAsBoolean();
    }

    static String runCommand(String username, String password, String... command) {
        var variables = Map.of("SHAKEDOWN_USER", username, "SHAKEDOWN_PASSWORD", password, "SHAKEDOWN_URL", baseUrl());
        return run("login", variables, command);
    }

    static void resetApp() {
        run("reset", Map.of(), "sh", "-c", secret("RESET_COMMAND"));
    }

    static String run(String purpose, Map<String, String> variables, String... command) {
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
        builder.environment().putAll(variables);
        try {
            Process process = builder.start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            if (process.waitFor() != 0) {
                throw new SetupError("the " + purpose + " failed with status " + process.exitValue());
            }
            return output;
        } catch (IOException | InterruptedException problem) {
            throw new SetupError("the " + purpose + " failed: " + problem.getMessage());
        }
    }

    static String freshText(String prefix, int letters, String suffix) {
        StringBuilder text = new StringBuilder(prefix);
        ThreadLocalRandom.current().ints(letters, 'a', 'z' + 1).forEach(text::appendCodePoint);
        return text + suffix;
    }

    static String freshCapitals(int letters) {
        return freshText("", letters, "").toUpperCase(Locale.ROOT);
    }

    static String freshUuid() {
        return UUID.randomUUID().toString();
    }

    static long freshInteger(long low, long high) {
        return low == high ? low : ThreadLocalRandom.current().nextLong(low, high == Long.MAX_VALUE ? high : high + 1);
    }

    /** A JSON object from keys and values in turn. */
    static Map<Object, Object> object(Object... members) {
        Map<Object, Object> object = new LinkedHashMap<>();
        for (int index = 0; index < members.length; index += 2) {
            object.put(members[index], members[index + 1]);
        }
        return object;
    }

    static List<Object> array(Object... items) {
        return Arrays.asList(items);
    }

    static BigDecimal decimal(String number) {
        return new BigDecimal(number);
    }

    /** Joins at run time what would be too long for one constant. */
    static String concat(String... parts) {
        return String.join("", parts);
    }

    static byte[] fromBase64(String text) {
        return Base64.getDecoder().decode(text);
    }

    /** A missing node if the text is not JSON. */
    static JsonNode fromJson(String text) {
        try {
            return JSON.readTree(text);
        } catch (JsonProcessingException notJson) {
            return MissingNode.getInstance();
        }
    }

    static String asText(Object value) {
        if (value instanceof JsonNode node && node.isTextual()) {
            return node.textValue();
        }
        return value instanceof String text ? text : inJson(value);
    }

    static String inUrl(Object value) {
        return percentEncoded(asText(value), c -> Character.isLetterOrDigit(c) || "-._~".indexOf(c) >= 0);
    }

    static String inHeader(Object value) {
        return percentEncoded(asText(value).replaceAll("\\A +| +\\z", ""), c -> true);
    }

    static String inCookie(Object value) {
        return percentEncoded(asText(value), c -> " \";\\".indexOf(c) < 0);
    }

    static String inJson(Object value) {
        try {
            return JSON.writeValueAsString(value);
        } catch (JsonProcessingException problem) {
            throw new IllegalArgumentException(problem);
        }
    }

    static String inJsonString(Object value) {
        return inJson(asText(value));
    }

    static String betweenQuotes(Object value) {
        String quoted = inJsonString(value);
        return quoted.substring(1, quoted.length() - 1);
    }

    static String percentDecoded(String text) {
        return URLDecoder.decode(text.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), UTF_8);
    }

    private static String percentEncoded(String text, IntPredicate keep) {
        StringBuilder encoded = new StringBuilder();
        for (byte c : text.getBytes(UTF_8)) {
            encoded.append(c >= ' ' && c <= '~' && keep.test(c) ? Character.toString(c) : "%%%02X".formatted(c));
        }
        return encoded.toString();
    }
}
