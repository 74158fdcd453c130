package apitests;

import apitests.Support.SetupError;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;

/** A listener on loopback, which the app has no business to visit. */
final class Callbacks {
    private static final List<String> VISITS = new CopyOnWriteArrayList<>();
    private static HttpServer listener;

    private Callbacks() {}

    static String callbackUrl() {
        if (listener == null) {
            try {
                listener = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
            } catch (IOException problem) {
                throw new SetupError("cannot listen for a callback: " + problem.getMessage());
            }
            listener.createContext("/", exchange -> {
                VISITS.add(exchange.getRequestURI().toString());
                exchange.sendResponseHeaders(200, -1);
                exchange.close();
            });
            listener.start();
        }
        return "http://127.0.0.1:" + listener.getAddress().getPort() + "/" + UUID.randomUUID();
    }

    static boolean wasVisited(String url) {
        String id = url.substring(url.lastIndexOf('/'));
        return Support.soon(() -> VISITS.stream().anyMatch(target -> target.contains(id)));
    }
}
