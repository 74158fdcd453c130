package dev.shakedown.forked.boot;

import dev.shakedown.forked.shop.Shop;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** An app in a JVM of its own. It carries out a command for each line, and answers with one. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) throws Exception {
    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    System.out.println("ready");
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      String[] words = line.split(" ", 2);
      FutureTask<?> task = new FutureTask<>(() -> Shop.serve(words[0], words[1]));
      new Thread(task).start();
      try {
        System.out.println(task.get());
      } catch (ExecutionException e) {
        System.out.println(e.getCause());
      }
    }
  }
}
