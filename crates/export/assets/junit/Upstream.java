package apitests;

import static com.github.tomakehurst.wiremock.client.WireMock.matching;
import static com.github.tomakehurst.wiremock.core.WireMockConfiguration.options;

import apitests.Support.SetupError;
import com.github.tomakehurst.wiremock.WireMockServer;
import com.github.tomakehurst.wiremock.client.MappingBuilder;
import com.github.tomakehurst.wiremock.common.FatalStartupException;
import com.github.tomakehurst.wiremock.stubbing.ServeEvent;
import java.util.List;
import java.util.function.UnaryOperator;

/** The mock of a service that the app calls. */
final class Upstream {
    private static final int WARM_UP_MILLISECONDS = 30_000;
    /** A client that does not retry fails on a kept connection that the mock has closed. */
    private static final long IDLE_MILLISECONDS = 3_600_000;

    final String name;
    /** The variable in which an app that the suite starts finds the mock, or null. */
    final String env;
    private final String portVariable;
    private Integer port;
    private String host;
    private boolean proxied;
    private WireMockServer server;

    Upstream(String name, String portVariable, Integer port, String env) {
        this.name = name;
        this.portVariable = portVariable;
        this.port = port;
        this.env = env;
    }

    /** The app calls it by a remote address. This is a regular expression for the {@code Host} header. */
    Upstream at(String pattern) {
        host = "(?i)" + pattern;
        return this;
    }

    boolean isAt(String hostHeader) {
        return hostHeader != null && hostHeader.matches(host);
    }

    MappingBuilder addressed(MappingBuilder call) {
        return call.withHeader("Host", matching(host));
    }

    boolean isProxied() {
        return proxied;
    }

    void choosePort(boolean forOwnApp) {
        String chosen = System.getenv().getOrDefault(portVariable, "");
        if (!chosen.isEmpty()) {
            port = Integer.valueOf(chosen);
        } else if (port == null && forOwnApp && env != null) {
            port = 0;
        }
        proxied = port == null && forOwnApp && host != null;
    }

    boolean hasPort() {
        return port != null;
    }

    WireMockServer listen() {
        if (port == null) {
            throw new SetupError("set " + portVariable + " to the port on which the app calls " + name
                    + ", or APP_COMMAND to have the app started");
        }
        if (server == null) {
            var started = new WireMockServer(options()
                    .bindAddress("127.0.0.1")
                    .port(port)
                    .gzipDisabled(true)
                    .http2PlainDisabled(true)
                    .jettyIdleTimeout(IDLE_MILLISECONDS));
            try {
                started.start();
            } catch (FatalStartupException problem) {
                throw new SetupError("the mock of " + name + " cannot listen on port " + port
                        + "; stop the real service, or set " + portVariable + ": " + problem.getMessage());
            }
            server = started;
            port = server.port();
            // A cold WireMock takes longer over its first call than many an app waits.
            new Stub(name, "POST", "/", 200).body("warm").install(server, 0, 1, UnaryOperator.identity());
            new Transport("POST", url() + "/", List.of(), new byte[1], WARM_UP_MILLISECONDS).exchange("");
            server.resetAll();
        }
        return server;
    }

    String url() {
        return "http://127.0.0.1:" + listen().port();
    }

    void refuse() {
        if (server != null) {
            server.stop();
        }
        server = null;
    }

    List<ServeEvent> calls() {
        return server == null ? List.of() : server.getAllServeEvents();
    }
}
