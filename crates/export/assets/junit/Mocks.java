package apitests;

import com.github.tomakehurst.wiremock.stubbing.ServeEvent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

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
        return variables;
    }

    static Stub stub(String upstream, String method, String path, int status) {
        return new Stub(upstream, method, path, status);
    }

    /** What the mocks answer from here on. */
    static void arm(Stub... stubs) {
        armed = List.of(stubs);
        for (Upstream mock : Settings.UPSTREAMS) {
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
                stubs[index].install(mock.listen(), index, stubs.length);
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
        return Settings.UPSTREAMS.stream()
                .flatMap(mock -> mock.calls().stream())
                .filter(call -> call.getWasMatched() && Integer.toString(index).equals(call.getStubMapping().getName()))
                .count();
    }

    /** Checks that the app made the calls of the armed stubs and no others. */
    static void verifyCalls() {
        List<Integer> counted =
                IntStream.range(0, armed.size()).filter(at -> !isRefused(armed.get(at).upstream)).boxed().toList();
        Support.soon(() -> counted.stream().allMatch(at -> callsTo(at) >= armed.get(at).calls));
        List<String> wrong = new ArrayList<>();
        for (int at : counted) {
            if (callsTo(at) != armed.get(at).calls) {
                wrong.add(armed.get(at) + " got " + callsTo(at) + " of " + armed.get(at).calls + " calls");
            }
        }
        arm();
        wrong.addAll(UNMATCHED);
        if (!wrong.isEmpty()) {
            throw new AssertionError("the app's calls differ: " + wrong.stream().limit(10).map(Answer::printable).toList());
        }
    }

    private static boolean isRefused(String upstream) {
        return armed.stream().anyMatch(stub -> stub.refuses && stub.upstream.equals(upstream));
    }
}
