package apitests;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.GeneralSecurityException;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;

/** An HTTP proxy that leads every call, with or without TLS, to one port on loopback. It connects to nothing else. */
final class Proxy {
    private static final int TLS_HANDSHAKE = 0x16;
    private static final int LONGEST_LINE = 1 << 16;

    private final InetAddress loopback = InetAddress.getByName("127.0.0.1");
    private final ServerSocket listener = new ServerSocket(0, 128, loopback);
    private final Authority authority;
    private final int mockPort;

    Proxy(Authority authority, int mockPort) throws IOException {
        this.authority = authority;
        this.mockPort = mockPort;
    }

    /** Gives its port. */
    int start() {
        inBackground(listener, () -> {
            while (true) {
                Socket app = listener.accept();
                inBackground(app, () -> serve(app));
            }
        });
        return listener.getLocalPort();
    }

    /** A first handshake takes longer than many an app waits. */
    void warmUp(SSLContext trusting) throws IOException {
        try (Socket socket = new Socket(loopback, listener.getLocalPort())) {
            socket.getOutputStream().write("CONNECT warm.invalid:443 HTTP/1.1\r\n\r\n".getBytes(ISO_8859_1));
            skipHeaders(socket.getInputStream());
            try (var tls = (SSLSocket) trusting.getSocketFactory().createSocket(socket, "warm.invalid", 443, true)) {
                tls.startHandshake();
            }
        }
    }

    private void serve(Socket app) throws IOException, GeneralSecurityException {
        app.setTcpNoDelay(true);
        InputStream in = app.getInputStream();
        String line = readLine(in);
        if (!line.startsWith("CONNECT ")) {
            relay(app, app, line.getBytes(ISO_8859_1));
            return;
        }
        skipHeaders(in);
        app.getOutputStream().write("HTTP/1.1 200 OK\r\n\r\n".getBytes(ISO_8859_1));
        byte[] first = in.readNBytes(1);
        // Some clients ask for a tunnel for plain HTTP too.
        if (first.length == 0 || first[0] != TLS_HANDSHAKE) {
            relay(app, app, first);
            return;
        }
        String host = line.split(" ", -1)[1].replaceFirst(":\\d+$", "");
        var sockets = authority.contextFor(host).getSocketFactory();
        relay(app, sockets.createSocket(app, new ByteArrayInputStream(first), true), new byte[0]);
    }

    /** {@code inner} is the app's socket, or the TLS on top of it. */
    private void relay(Socket app, Socket inner, byte[] start) throws IOException {
        try (Socket mock = new Socket(loopback, mockPort)) {
            mock.setTcpNoDelay(true);
            mock.getOutputStream().write(start);
            inBackground(mock, () -> inner.getInputStream().transferTo(mock.getOutputStream()));
            try {
                mock.getInputStream().transferTo(inner.getOutputStream());
                inner.close();
            } catch (IOException reset) {
                app.setSoLinger(true, 0);
            }
        }
    }

    private static void skipHeaders(InputStream in) throws IOException {
        String line;
        do {
            line = readLine(in);
        } while (!line.isBlank());
    }

    /** With its end. Nothing is read ahead, since what follows belongs to the mock or to TLS. */
    private static String readLine(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = 0; next != '\n'; line.append((char) next)) {
            next = in.read();
            if (next < 0 || line.length() > LONGEST_LINE) {
                throw new EOFException();
            }
        }
        return line.toString();
    }

    private interface Task {
        void run() throws Exception;
    }

    private static void inBackground(Closeable closedAfter, Task task) {
        Thread thread = new Thread(() -> {
            try (closedAfter) {
                task.run();
            } catch (Exception hungUp) {
                // The app is free to hang up, as it does on a slow stub.
            }
        });
        thread.setDaemon(true);
        thread.start();
    }
}
