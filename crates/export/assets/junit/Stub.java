package apitests;

import static com.github.tomakehurst.wiremock.client.WireMock.aResponse;
import static com.github.tomakehurst.wiremock.client.WireMock.request;
import static com.github.tomakehurst.wiremock.client.WireMock.urlPathMatching;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.tomakehurst.wiremock.WireMockServer;
import com.github.tomakehurst.wiremock.client.MappingBuilder;
import com.github.tomakehurst.wiremock.client.ResponseDefinitionBuilder;
import com.github.tomakehurst.wiremock.http.Fault;
import com.github.tomakehurst.wiremock.stubbing.Scenario;
import java.util.function.UnaryOperator;

/** What a mock answers to one call. Of the stubs that match, the first with calls left answers, else the last. */
final class Stub {
    final String upstream;
    private final String method;
    private final String path;
    private final ResponseDefinitionBuilder response;
    int calls = 1;
    boolean refuses;
    boolean breaks;

    /** The path is a regular expression. */
    Stub(String upstream, String method, String path, int status) {
        this.upstream = upstream;
        this.method = method;
        this.path = path;
        this.response = aResponse().withStatus(status);
    }

    Stub header(String name, String value) {
        response.withHeader(name, value);
        return this;
    }

    Stub body(String text) {
        return body(text.getBytes(UTF_8));
    }

    Stub body(byte[] bytes) {
        response.withBody(bytes);
        return this;
    }

    /** How often the app is expected to call it; 0 is any number. */
    Stub calls(int count) {
        calls = count;
        return this;
    }

    Stub delay(int milliseconds) {
        response.withFixedDelay(milliseconds);
        return this;
    }

    Stub refused() {
        refuses = true;
        return this;
    }

    Stub reset() {
        breaks = true;
        response.withFault(Fault.CONNECTION_RESET_BY_PEER);
        return this;
    }

    Stub malformed() {
        breaks = true;
        response.withFault(Fault.RANDOM_DATA_THEN_CLOSE);
        return this;
    }

    Upstream mock() {
        return Settings.UPSTREAMS.stream().filter(mock -> mock.name.equals(upstream)).findFirst().orElseThrow();
    }

    /** A WireMock scenario counts the calls down. Lower priorities win. */
    void install(WireMockServer server, int index, int total, UnaryOperator<MappingBuilder> narrowed) {
        for (int call = 0; call < calls; call++) {
            server.stubFor(narrowed.apply(mapping(index))
                    .atPriority(1 + index)
                    .inScenario("stub " + index)
                    .whenScenarioStateIs(call == 0 ? Scenario.STARTED : "after " + call)
                    .willSetStateTo("after " + (call + 1)));
        }
        server.stubFor(narrowed.apply(mapping(index)).atPriority(2 * total - index));
    }

    private MappingBuilder mapping(int index) {
        return request(method, urlPathMatching(path)).withName(Integer.toString(index)).willReturn(response);
    }

    @Override
    public String toString() {
        return method + " " + path + " of " + upstream;
    }
}
