package apitests;

import com.github.tomakehurst.wiremock.stubbing.ServeEvent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The mocks of the services that the app calls. */
final class Mocks {
    private static final List<String> UNMATCHED = new ArrayList<>();
    private static List<Stub> armed = List.of();

    private Mocks() {}

    /** Gives the variables that point an app at the mocks. */
    static Map<String, String> start(boolean forOwnApp) {
        Map<String, String> variables = new HashMap<>();
        for (Upstream mock : Settings.UPSTREAMS) {
            mock.choosePort(forOwnApp);
            if (mock.hasPort() && mock.env != null) {
                variables.put(mock.env, mock.url());
            }
        }
        if (Settings.UPSTREAMS.stream().anyMatch(Upstream::isProxied)) {
            variables.putAll(Hosts.start());
        }
        return variables;
    }

    static Stub stub(String upstream, String method, String path, int status) {
        return new Stub(upstream, method, path, status);
    }

    /** What the mocks answer from here on. */
    static void arm(Stub... stubs) {
        armed = List.of(stubs);
        Hosts.arm(armed);
        for (Upstream mock : Settings.UPSTREAMS) {
            if (mock.isProxied()) {
                continue;
            }
            mock.calls().stream()
                    .filter(call -> !call.getWasMatched())
                    .map(ServeEvent::getRequest)
                    .forEach(call -> UNMATCHED.add(call.getMethod() + " " + call.getUrl().split("\\?", -1)[0]
                            + " of " + mock.name + " has no stub"));
            int[] own = IntStream.range(0, stubs.length).filter(at -> stubs[at].upstream.equals(mock.name)).toArray();
            if (own.length > 0 || mock.hasPort()) {
                mock.listen().resetAll();
            }
            for (int index : own) {
                stubs[index].install(mock.listen(), index, stubs.length, UnaryOperator.identity());
            }
            if (isRefused(mock.name)) {
                mock.refuse();
            }
        }
    }

    static void forgetCalls() {
        arm();
        UNMATCHED.clear();
    }

    /** How many calls one of the armed stubs has answered. */
    static long callsTo(int index) {
        Hosts.excuse(armed.get(index).mock());
        return answered(index);
    }

    private static long answered(int index) {
        return Stream.concat(Hosts.calls().stream(), Settings.UPSTREAMS.stream().flatMap(mock -> mock.calls().stream()))
                .filter(call -> call.getWasMatched() && Integer.toString(index).equals(call.getStubMapping().getName()))
                .count();
    }

    /** Checks that the app made the calls of the armed stubs and no others. */
    static void verifyCalls() {
        List<Integer> counted = IntStream.range(0, armed.size()).filter(at -> isCounted(armed.get(at))).boxed().toList();
        Support.soon(() -> counted.stream().allMatch(at -> answered(at) >= armed.get(at).calls));
        List<String> wrong = new ArrayList<>();
        for (int at : counted) {
            if (answered(at) != armed.get(at).calls) {
                wrong.add(armed.get(at) + " got " + answered(at) + " of " + armed.get(at).calls + " calls");
            }
        }
        arm();
        wrong.addAll(UNMATCHED);
        if (!wrong.isEmpty()) {
            throw new AssertionError("the app's calls differ: " + wrong.stream().limit(10).map(Answer::printable).toList());
        }
    }

    /** Whether a client tries again after a broken connection depends on what lies between, such as a proxy. */
    private static boolean isCounted(Stub stub) {
        return stub.calls > 0 && !isRefused(stub.upstream) && !(stub.breaks && stub.mock().isProxied());
    }

    private static boolean isRefused(String upstream) {
        return armed.stream().anyMatch(stub -> stub.refuses && stub.upstream.equals(upstream));
    }
}
