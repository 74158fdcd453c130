package apitests;

import static com.github.tomakehurst.wiremock.client.WireMock.aResponse;
import static com.github.tomakehurst.wiremock.client.WireMock.any;
import static com.github.tomakehurst.wiremock.client.WireMock.anyUrl;
import static com.github.tomakehurst.wiremock.client.WireMock.jsonResponse;
import static org.junit.jupiter.api.Assumptions.abort;

import apitests.Support.SetupError;
import com.github.tomakehurst.wiremock.WireMockServer;
import com.github.tomakehurst.wiremock.http.Fault;
import com.github.tomakehurst.wiremock.stubbing.ServeEvent;
import java.io.IOException;
import java.lang.reflect.Method;
import java.security.GeneralSecurityException;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/** One WireMock behind the proxy plays all remote hosts. A test whose calls go past the proxy is skipped. */
final class Hosts implements InvocationInterceptor {
    /** The upstreams that the running test has stubs for, and those of them that got a call. */
    private static final Set<Upstream> STUBBED = new LinkedHashSet<>();
    private static final Set<Upstream> CALLED = new HashSet<>();
    private static WireMockServer server;
    private static boolean wasEverCalled;

    /** Gives the variables that lead an app here. */
    static Map<String, String> start() {
        server = new Upstream("the remote hosts", "", 0, null).listen();
        try {
            Authority authority = new Authority();
            ProxySettings settings = new ProxySettings(authority.certificate);
            Proxy proxy = new Proxy(authority, server.port());
            Map<String, String> variables = settings.variables(proxy.start());
            proxy.warmUp(settings.trustingContext());
            arm(List.of());
            return variables;
        } catch (GeneralSecurityException | IOException problem) {
            throw new SetupError("the proxy of the mocks cannot start: " + problem);
        }
    }

    static void arm(List<Stub> stubs) {
        if (server == null) {
            return;
        }
        noteCalls();
        server.resetAll();
        server.stubFor(any(anyUrl())
                .atPriority(Integer.MAX_VALUE)
                .willReturn(jsonResponse("{\"error\":\"no stub matches\"}", 404)));
        for (int index = 0; index < stubs.size(); index++) {
            Stub stub = stubs.get(index);
            Upstream mock = stub.mock();
            if (!mock.isProxied()) {
                continue;
            }
            STUBBED.add(mock);
            if (stub.refuses) {
                server.stubFor(mock.addressed(any(anyUrl()))
                        .atPriority(0)
                        .willReturn(aResponse().withFault(Fault.CONNECTION_RESET_BY_PEER)));
            } else {
                stub.install(server, index, stubs.size(), mock::addressed);
            }
        }
    }

    static List<ServeEvent> calls() {
        return server == null ? List.of() : server.getAllServeEvents();
    }

    /** A test that counts the calls may well want none. It is believed once the app has used the proxy at all. */
    static void excuse(Upstream mock) {
        if (wasEverCalled) {
            CALLED.add(mock);
        }
    }

    private static void noteCalls() {
        for (ServeEvent call : calls()) {
            wasEverCalled = true;
            STUBBED.stream().filter(mock -> mock.isAt(call.getRequest().getHeader("Host"))).forEach(CALLED::add);
        }
    }

    /** What the test lacks, or null. */
    private static String lack() {
        Support.soon(() -> {
            noteCalls();
            return CALLED.containsAll(STUBBED);
        });
        return STUBBED.stream()
                .filter(mock -> !CALLED.contains(mock))
                .map(mock -> "no call to " + Answer.printable(mock.name) + " came through the proxy; the test needs a "
                        + "client that honors the proxy and trust settings, or `shakedown replay` with the agent")
                .findFirst()
                .orElse(null);
    }

    @Override
    public void interceptTestMethod(
            Invocation<Void> test, ReflectiveInvocationContext<Method> method, ExtensionContext context)
            throws Throwable {
        STUBBED.clear();
        CALLED.clear();
        AssertionError failure = null;
        try {
            test.proceed();
        } catch (AssertionError failed) {
            failure = failed;
        } catch (SetupError problem) {
            String lack = lack();
            throw lack == null ? problem : new SetupError(problem.getMessage() + " (" + lack + ")");
        }
        String lack = lack();
        if (lack != null) {
            // Maven counts skipped tests, but does not say why they were.
            System.err.println("Skipped " + method.getExecutable().getName() + ": " + lack);
            abort(lack);
        }
        if (failure != null) {
            throw failure;
        }
    }
}
