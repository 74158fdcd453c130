package apitests;

import apitests.Support.SetupError;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Starts any mocks before the first test, and the app if {@code APP_COMMAND} says how. */
final class App implements BeforeEachCallback, AfterEachCallback {
    private static final int START_SECONDS = 120;
    private static final int STOP_SECONDS = 10;

    private static String url = configuredUrl();
    private static boolean started;
    private static SetupError failure;
    private static long clockAhead;

    static String baseUrl() {
        return url;
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        if (!started) {
            started = true;
            try {
                start(System.getenv().getOrDefault("APP_COMMAND", ""));
            } catch (IOException | SetupError problem) {
                failure = new SetupError(problem.getMessage());
            }
        }
        if (failure != null) {
            throw failure;
        }
        Mocks.forgetCalls();
    }

    @Override
    public void afterEach(ExtensionContext context) {
        if (clockAhead != 0) {
            moveClock(-clockAhead);
        }
    }

    /** Moves the app's clock, until the test ends. */
    static void moveClock(long seconds) {
        String command = Support.secret("CLOCK_COMMAND").replace("{seconds}", Long.toString(seconds));
        Support.run("clock command", Map.of(), "sh", "-c", command);
        clockAhead += seconds;
    }

    private static String configuredUrl() {
        String given = System.getenv().getOrDefault("BASE_URL", "");
        return (given.isEmpty() ? Settings.DEFAULT_URL : given).replaceAll("/+$", "");
    }

    private static void start(String command) throws IOException {
        Map<String, String> variables = Mocks.start(!command.isEmpty());
        if (command.isEmpty()) {
            return;
        }
        ProcessBuilder builder = new ProcessBuilder("sh", "-c", withFreePort(command));
        if (isListening()) {
            throw new SetupError("an app listens at BASE_URL already; unset APP_COMMAND");
        }
        builder.environment().putAll(variables);
        Process app = builder.redirectErrorStream(true).redirectOutput(new File("app.log")).start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(app)));
        Instant deadline = Instant.now().plusSeconds(START_SECONDS);
        while (!isListening()) {
            if (!app.isAlive() || Instant.now().isAfter(deadline)) {
                throw new SetupError("APP_COMMAND opened no port at BASE_URL; see app.log");
            }
            Support.pause(50);
        }
    }

    /** Also moves the base URL to that port. */
    private static String withFreePort(String command) throws IOException {
        if (!command.contains("{port}")) {
            return command;
        }
        try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            url = url.replaceFirst("://[^/]*", "://127.0.0.1:" + probe.getLocalPort());
            return command.replace("{port}", Integer.toString(probe.getLocalPort()));
        }
    }

    private static boolean isListening() {
        URI origin = URI.create(Support.originOf(url));
        int port = origin.getPort() >= 0 ? origin.getPort() : origin.getScheme().equals("https") ? 443 : 80;
        try (Socket socket = new Socket()) {
            socket.connect(new InetSocketAddress(origin.getHost(), port), 1000);
            return true;
        } catch (IOException closed) {
            return false;
        }
    }

    private static void stop(Process app) {
        List<ProcessHandle> all = Stream.concat(app.descendants(), Stream.of(app.toHandle())).toList();
        all.forEach(ProcessHandle::destroy);
        Instant deadline = Instant.now().plusSeconds(STOP_SECONDS);
        while ((app.isAlive() || isListening()) && Instant.now().isBefore(deadline)) {
            Support.pause(50);
        }
        all.forEach(ProcessHandle::destroyForcibly);
    }
}
