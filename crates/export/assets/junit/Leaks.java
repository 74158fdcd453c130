package apitests;

import static java.nio.charset.StandardCharsets.UTF_8;

import apitests.Support.SetupError;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Reading the app's logs, and finding secrets in a text. */
final class Leaks {
    /** Apps write their access log after they have answered. */
    private static final long LATE_LINE_MILLISECONDS = 200;

    private static final Map<File, Long> ENDS = new LinkedHashMap<>();

    private Leaks() {}

    static void markLogs() {
        Support.pause(LATE_LINE_MILLISECONDS);
        Stream.of(Support.secret("LOG_FILES").split(":")).map(File::new).forEach(log -> ENDS.put(log, log.length()));
    }

    /** What the logs have gained since the mark. */
    static String newLines() {
        Support.pause(LATE_LINE_MILLISECONDS);
        StringBuilder gained = new StringBuilder();
        ENDS.forEach((log, end) -> {
            try (InputStream lines = new FileInputStream(log)) {
                lines.skipNBytes(end <= log.length() ? end : 0);
                gained.append(new String(lines.readAllBytes(), UTF_8));
            } catch (IOException problem) {
                throw new SetupError("cannot read a log; check LOG_FILES: " + problem.getMessage());
            }
        });
        return gained.toString();
    }

    /** Whether one of the secrets is there: as it is, escaped, or inside Base64. */
    static boolean reveals(String text, String... secrets) {
        return Stream.of(secrets).filter(own -> !own.isEmpty()).flatMap(Leaks::forms).anyMatch(text::contains);
    }

    private static Stream<String> forms(String secret) {
        String inUrl = Support.inUrl(secret);
        String inHtml = secret.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\"", "&quot;");
        List<String> forms = new ArrayList<>(
                List.of(secret, inUrl, inUrl.replace("%20", "+"), inHtml, Support.betweenQuotes(secret)));
        // Base64 has three alignments, and at its ends characters that mix in the neighbours.
        for (int offset = 0; offset < 3; offset++) {
            byte[] data = (" ".repeat(offset) + secret).getBytes(UTF_8);
            int start = (offset * 4 + 2) / 3;
            int end = data.length * 4 / 3;
            if (end - start >= 8) {
                forms.add(Base64.getEncoder().encodeToString(data).substring(start, end));
                forms.add(Base64.getUrlEncoder().encodeToString(data).substring(start, end));
            }
        }
        return forms.stream();
    }
}
