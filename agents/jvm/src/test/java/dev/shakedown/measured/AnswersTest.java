package dev.shakedown.measured;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.gson.Gson;
import com.google.gson.JsonParser;
import dev.shakedown.agent.FakeSwitchboard;
import dev.shakedown.agent.Measured;
import dev.shakedown.agent.Take;
import dev.shakedown.agent.Tester;
import jakarta.servlet.http.HttpServletRequest;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Proxy;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import javax.net.ServerSocketFactory;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.Response;
import okhttp3.ResponseBody;
import org.json.JSONArray;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import retrofit2.converter.gson.GsonConverterFactory;

class AnswersTest extends Measured {
  private static final String RATE = "{'type':'object','properties':{'open':{'type':'boolean'}}}";

  private final ObjectMapper mapper = new ObjectMapper();
  private final HttpServletRequest request =
      (HttpServletRequest)
          Proxy.newProxyInstance(
              getClass().getClassLoader(),
              new Class<?>[] {HttpServletRequest.class},
              (proxy, method, arguments) -> null);

  private FakeSwitchboard board;
  private int mock;

  static class Rate {
    public boolean open;
  }

  static class Order {
    public String item;
  }

  @BeforeEach
  void open() throws IOException {
    board = new FakeSwitchboard();
    mock = board.mock("127.0.0.1", ServerSocketFactory.getDefault());
    hello("");
  }

  @AfterEach
  void close() throws IOException {
    // The next test's own connection must not meet this run's switchboard.
    tester.hello();
    board.close();
  }

  private void hello(String without) {
    tester.ask(
        String.format(
            "{'op':'hello','protocol':1,'secret':'%s','mocks':{'port':%d},'without':[%s]}",
            Tester.SECRET, board.port, without));
  }

  private Object call() throws IOException {
    new Socket("127.0.0.1", mock).close();
    return null;
  }

  private static InputStream stream() {
    return new ByteArrayInputStream(new byte[] {'{', '}'});
  }

  private List<JsonNode> decoded() {
    return board.asked().stream().filter(each -> each.has("schema")).collect(Collectors.toList());
  }

  private Take assertDecodes(Callable<?> code, String schema) {
    Take take = step(code, "");
    assertEquals(
        Tester.json("[" + schema + "]"),
        mapper.valueToTree(decoded().stream().map(each -> each.get("schema")).toArray()),
        String.valueOf(result));
    return take;
  }

  @Test
  void eachParserTellsItsTypeOnceAMockWasReached() {
    assertDecodes(() -> mapper.readValue("{}", Rate.class), "");
    step(this::call, "");
    assertDecodes(() -> mapper.readValue(stream(), Rate.class), RATE);
    assertDecodes(() -> mapper.readerFor(Rate.class).readValue(new byte[] {'{'}, 0, 1), RATE);
    assertDecodes(() -> new Gson().fromJson("{}", Rate.class), RATE);
    assertDecodes(
        () ->
            GsonConverterFactory.create()
                .responseBodyConverter(Rate.class, null, null)
                .convert(ResponseBody.create(null, "{}")),
        RATE);
    assertDecodes(() -> mapper.readTree("{}"), "{}");
    assertDecodes(() -> JsonParser.parseString("{}"), "{}");
    assertDecodes(() -> new JSONArray("[{}]"), "{'type':'array'}");
    assertDecodes(() -> mapper.readValue("[]", List.class), "{'type':'array'}");
    assertDecodes(
        () -> mapper.convertValue(mapper.readValue("{}", Map.class), Rate.class),
        "{'type':'object'}");
    hello("'mocks'");
    assertDecodes(() -> call() == mapper.readValue("{}", Rate.class), "");
  }

  @Test
  void aLineIsToldTwentyTimesAndThenOnceInFifty() {
    step(this::call, "");
    step(
        () -> {
          for (int i = 0; i < 120; i++) {
            mapper.readValue("{}", Rate.class);
          }
          return mapper.readValue("{}", Rate.class);
        },
        "");
    List<JsonNode> decoded = decoded();
    assertEquals(20 + 2 + 1, decoded.size());
    assertEquals(Rate.class.getName(), decoded.get(0).get("name").asText());
  }

  @Test
  void theBodyAndAnAnswerAreToldApart() {
    Callable<?> body =
        () -> request.getInputStream() == null ? mapper.readValue(stream(), Order.class) : null;
    Callable<?> answer = () -> mapper.readValue(stream(), Rate.class);
    Take take = assertDecodes(() -> new Object[] {call(), body.call(), answer.call()}, RATE);
    assertEquals(1, take.json.get("parsed").size());
    assertEquals(Order.class.getName(), take.json.at("/parsed/0/name").asText());

    assertDecodes(() -> new Object[] {request.getInputStream(), call(), answer.call()}, RATE)
        .has("parsed", null);
    Response onKeptConnection =
        new Response.Builder()
            .request(new Request.Builder().url("http://rates.test").build())
            .protocol(Protocol.HTTP_1_1)
            .code(200)
            .message("OK")
            .build();
    assertDecodes(
            () -> new Object[] {request.getInputStream(), onKeptConnection.body(), answer.call()},
            RATE)
        .has("parsed", null);
  }

  @Test
  void aPartThatIsWrittenOutAndParsedAgainIsNotTheAnswer() {
    String answer = "{\"rates\":[{\"in\":{\"sdMap\":\"_sd2_\"},\"sdMap\":\"_sd1_\"}]}";
    step(this::call, "");
    assertDecodes(
            () -> mapper.readValue(mapper.readTree(answer).get("rates").toString(), Rate[].class),
            "{}")
        .has("hints", "[{'value':'_sd1_','holder':" + RATE + "}]");
  }
}
