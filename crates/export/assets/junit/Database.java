package apitests;

import static org.junit.jupiter.api.Assumptions.abort;

import apitests.Support.SetupError;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Holds a test's rows until it is closed. Without a URL, the test is skipped. */
abstract class Database implements AutoCloseable {
    static final int TIME_LIMIT_SECONDS = 30;

    interface Work {
        void run() throws Exception;
    }

    private record Inserted(String table, Work delete) {}

    final String variable;
    final String url;
    private final Deque<Inserted> inserted = new ArrayDeque<>();

    Database(String prefix, String needs) {
        variable = prefix + "_URL";
        url = System.getenv().getOrDefault(variable, "");
        if (url.isEmpty()) {
            String reason = "needs " + needs + "; set " + variable + " to its URL";
            // Maven counts skipped tests, but does not say why they were.
            System.err.println("Skipped: " + reason);
            abort(reason);
        }
    }

    abstract void disconnect() throws Exception;

    /** Children go before their parents. One that cannot be deleted does not keep the rest. */
    final void deleteRows() {
        List<String> problems = new ArrayList<>();
        while (!inserted.isEmpty()) {
            Inserted row = inserted.pop();
            try {
                attempt("delete the test's row from " + Support.inJson(row.table()), row.delete());
            } catch (SetupError problem) {
                problems.add(problem.getMessage());
            }
        }
        if (!problems.isEmpty()) {
            throw new SetupError(String.join("; ", problems));
        }
    }

    @Override
    public final void close() {
        try {
            deleteRows();
        } finally {
            attempt("disconnect from " + variable, this::disconnect);
        }
    }

    final void add(String table, Work insert, Work delete) {
        attempt("insert a row into " + Support.inJson(table), insert);
        inserted.push(new Inserted(table, delete));
    }

    /** A driver may quote its URL, with any password in it. */
    final void attempt(String purpose, Work work) {
        try {
            work.run();
        } catch (Exception problem) {
            String reason = String.valueOf(problem.getMessage()).replace(url, variable);
            throw new SetupError("could not " + purpose + ": " + Support.inJson(reason));
        }
    }
}
