package apitests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import apitests.Support.SetupError;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** A request that is being put together. */
final class Call {
    static final int MOST_REDIRECTS = 10;
    private static final double TIME_LIMIT = 30;

    final Session session;
    final String method;
    final String url;
    final List<Map.Entry<String, String>> headers = new ArrayList<>();
    private final List<Map.Entry<String, String>> cookies = new ArrayList<>();
    private String mediaType;
    private byte[] body;
    private Double within;
    private boolean follows;
    private boolean watchesLogs;
    private String channel = "";

    Call(Session session, String method, String url) {
        this.session = session;
        this.method = method;
        this.url = url;
    }

    Call header(String name, String value) {
        headers.add(Map.entry(name, value));
        return this;
    }

    Call cookie(String name, String value) {
        cookies.add(Map.entry(name, value));
        return this;
    }

    Call json(Object value) {
        return typed("application/json", Support.inJson(value));
    }

    /** A body with the type that it has unless a header says otherwise. */
    Call typed(String type, String text) {
        mediaType = type;
        return body(text);
    }

    /** Each part is a string or an array of bytes. */
    Call body(Object... parts) {
        ByteArrayOutputStream joined = new ByteArrayOutputStream();
        for (Object part : parts) {
            joined.writeBytes(part instanceof byte[] bytes ? bytes : part.toString().getBytes(UTF_8));
        }
        body = joined.toByteArray();
        return this;
    }

    /** Only with this limit may the answer be missing. */
    Call within(double seconds) {
        within = seconds;
        return this;
    }

    /** Redirects are followed as far as they stay on the origin. */
    Call following() {
        follows = true;
        return this;
    }

    Call watchingLogs() {
        watchesLogs = true;
        return this;
    }

    Call channel(String name) {
        channel = name;
        return this;
    }

    LoginForm loginForm() {
        return new LoginForm(this);
    }

    Answer send() {
        String path = url.substring(Support.originOf(url).length());
        String at = channel.equals("plain") ? Support.originOf(Support.secret("PLAIN_URL")) + path : url;
        String verb = method;
        List<Answer> redirects = new ArrayList<>();
        Answer answer = exchange(verb, at);
        while (follows && redirects.size() < MOST_REDIRECTS && answer.onwardFrom(at).isPresent()) {
            redirects.add(answer);
            if (!answer.statusIn(307, 308) && !verb.equals("HEAD")) {
                verb = "GET";
                body = null;
                mediaType = null;
                headers.removeIf(header -> header.getKey().equalsIgnoreCase("Content-Type"));
            }
            at = answer.onwardFrom(at).orElseThrow();
            answer = exchange(verb, at);
        }
        String held = session.cookies().values().stream().map(Support::percentDecoded).collect(joining("\n"));
        return answer.with(new Answer.Around(redirects, watchesLogs ? Leaks.newLines() : "", held));
    }

    private Answer exchange(String verb, String at) {
        List<Map.Entry<String, String>> jar = new ArrayList<>(cookies);
        overlay(jar, session.cookies().entrySet());
        List<Map.Entry<String, String>> all = new ArrayList<>(List.of(Map.entry("Accept", "*/*")));
        overlay(all, Settings.commonHeaders().headers.entrySet());
        overlay(all, session.headers.entrySet());
        overlay(all, session.csrfHeaders().entrySet());
        if (mediaType != null) {
            overlay(all, List.of(Map.entry("Content-Type", mediaType)));
        }
        if (!jar.isEmpty()) {
            overlay(all, List.of(Map.entry("Cookie", jar.stream().map(Object::toString).collect(joining("; ")))));
        }
        overlay(all, headers);
        double seconds = within == null ? TIME_LIMIT : within;
        Answer answer = new Transport(verb, session.withToken(at), all, body, (int) (seconds * 1000)).exchange(channel);
        if (answer.isMissing() && within == null) {
            throw new SetupError(answer.toString());
        }
        session.keepCookies(answer);
        return answer;
    }

    /** Adds pairs in place of those of the same name. */
    private static void overlay(List<Map.Entry<String, String>> pairs, Collection<Map.Entry<String, String>> layer) {
        pairs.removeIf(pair -> layer.stream().anyMatch(own -> own.getKey().equalsIgnoreCase(pair.getKey())));
        pairs.addAll(layer);
    }
}
