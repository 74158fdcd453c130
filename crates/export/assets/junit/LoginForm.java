package apitests;

import static java.util.stream.Collectors.joining;

import apitests.Support.SetupError;
import io.restassured.path.xml.XmlPath;
import io.restassured.path.xml.element.Node;
import java.net.URI;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Fills the login form on a page; where there is none, posts the fields there. */
final class LoginForm {
    private record Visit(String url, Answer answer) {}

    private final Call page;
    private final Map<String, String> fields = new LinkedHashMap<>();
    private String usernameField;
    private String passwordField;

    LoginForm(Call page) {
        this.page = page;
    }

    LoginForm usernameField(String name) {
        usernameField = name;
        return this;
    }

    LoginForm passwordField(String name) {
        passwordField = name;
        return this;
    }

    LoginForm field(String name, String value) {
        fields.put(name, value);
        return this;
    }

    Answer submit(String username, String password) {
        Visit shown = follow(new Visit(page.url, call("GET", page.url).send()));
        Optional<Node> form = formIn(shown.answer);
        String written = form.map(own -> attribute(own, "action").replaceFirst("#.*", "")).orElse(page.url);
        String action = Support.resolve(shown.url, written);
        if (!Support.originOf(action).equals(Support.originOf(page.url))) {
            throw new SetupError("the login form sends the password to another origin");
        }
        Map<String, String> values = new LinkedHashMap<>();
        Stream.concat(inputs(form, "hidden").stream(), inputs(form, "submit").stream().limit(1))
                .forEach(input -> values.put(attribute(input, "name"), attribute(input, "value")));
        values.put(name(usernameField, inputs(form, "text", "email", ""), "username"), username);
        values.put(name(passwordField, inputs(form, "password"), "password"), password);
        values.putAll(fields);
        String body = values.entrySet().stream()
                .map(field -> Support.inUrl(field.getKey()) + "=" + Support.inUrl(field.getValue()))
                .collect(joining("&"));
        Call submission = call(page.method, action).header("Referer", shown.url);
        csrfHeader(shown.answer).forEach(submission::header);
        page.session.noteCookiesBeforeLogin();
        Answer answer = submission.typed("application/x-www-form-urlencoded", body).send();
        String path = URI.create(shown.url).getPath();
        boolean sentBack = answer.onwardFrom(action).filter(to -> path.equals(URI.create(to).getPath())).isPresent();
        answer.requireLogin(!sentBack && formIn(answer).isEmpty());
        csrfHeader(follow(new Visit(action, answer)).answer).forEach(page.session::header);
        return answer;
    }

    /** Follows redirects as far as they stay on the origin. */
    private Visit follow(Visit first) {
        Visit visit = first;
        for (int count = 0; count < Call.MOST_REDIRECTS; count++) {
            String onward = visit.answer.onwardFrom(visit.url).orElse(null);
            if (onward == null) {
                break;
            }
            visit = new Visit(onward, call("GET", onward).send());
        }
        return visit;
    }

    /** The header that the page's scripts would send, if it has a token for them. */
    private static Map<String, String> csrfHeader(Answer answer) {
        String name = valueOf(answer, "_csrf_header", "meta").filter(own -> own.matches("[\\w-]+")).orElse("X-CSRF-Token");
        Optional<String> token = valueOf(answer, "csrf-token", "meta").or(() -> valueOf(answer, "_csrf", "meta"));
        return token.map(own -> Map.of(name, Support.inHeader(own))).orElse(Map.of());
    }

    /** The value of the page's input, or the content of its meta, of this name. */
    static Optional<String> valueOf(Answer answer, String name, String... tags) {
        return Stream.of(tags)
                .flatMap(tag -> named(answer, tag).stream())
                .filter(node -> attribute(node, "name").equals(name))
                .map(node -> node.attributes().get(node.name().equals("meta") ? "content" : "value"))
                .filter(Objects::nonNull)
                .findFirst();
    }

    private Call call(String method, String url) {
        Call call = new Call(page.session, method, url);
        call.headers.addAll(page.headers);
        return call;
    }

    private static Optional<Node> formIn(Answer answer) {
        return named(answer, "form").stream()
                .filter(form -> !inputs(Optional.of(form), "password").isEmpty())
                .findFirst();
    }

    private static List<Node> named(Answer answer, String tag) {
        if (!answer.text().toLowerCase(Locale.ROOT).contains("<" + tag)) {
            return List.of();
        }
        return named(new XmlPath(XmlPath.CompatibilityMode.HTML, answer.text()).getNode("html"), tag);
    }

    private static List<Node> named(Node root, String tag) {
        return root.children().list().stream()
                .flatMap(child -> (child.name().equals(tag) ? List.of(child) : named(child, tag)).stream())
                .toList();
    }

    private static List<Node> inputs(Optional<Node> form, String... types) {
        return form.stream()
                .flatMap(own -> Stream.concat(named(own, "input").stream(), named(own, "button").stream()))
                .filter(input -> List.of(types).contains(attribute(input, "type").toLowerCase(Locale.ROOT)))
                .filter(input -> !attribute(input, "name").isEmpty())
                .toList();
    }

    private static String attribute(Node node, String name) {
        return Objects.requireNonNullElse(node.attributes().get(name), "");
    }

    private static String name(String configured, List<Node> inputs, String usual) {
        return configured != null ? configured : inputs.isEmpty() ? usual : attribute(inputs.get(0), "name");
    }
}
