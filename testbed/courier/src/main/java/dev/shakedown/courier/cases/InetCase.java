package dev.shakedown.courier.cases;

import dev.shakedown.courier.Answers;
import dev.shakedown.courier.Clients;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnknownHostException;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Looks a name up, and then connects to its address. */
@RestController
class InetCase {

  @GetMapping("/cases/inet")
  ResponseEntity<Object> connect() {
    try (Socket socket = new Socket()) {
      InetAddress address = InetAddress.getByName("scales.test");
      socket.connect(new InetSocketAddress(address, 10000), Clients.TIMEOUT_MILLIS);
      return Answers.WANTED;
    } catch (UnknownHostException e) {
      return Answers.DECLINED;
    } catch (IOException e) {
      return Answers.DOWN;
    }
  }
}
