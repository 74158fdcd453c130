package dev.shakedown.courier.cases;

import dev.shakedown.courier.Answers;
import dev.shakedown.courier.Clients;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Connects to a name and a port, and sends nothing. */
@RestController
class SocketCase {

  @GetMapping("/cases/socket")
  ResponseEntity<Object> connect() {
    try (Socket socket = new Socket()) {
      socket.connect(new InetSocketAddress("printer.test", 9100), Clients.TIMEOUT_MILLIS);
      return Answers.WANTED;
    } catch (IOException e) {
      return Answers.DOWN;
    }
  }
}
