package dev.shakedown.measured;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.shakedown.agent.Measured;
import dev.shakedown.agent.Take;
import dev.shakedown.library.Library;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CollectionsTest extends Measured {
  private final List<Integer> numbers = new ArrayList<>(Arrays.asList(10, 20, 30));
  private final Map<String, String> map =
      new LinkedHashMap<>(Collections.singletonMap("key", "value"));

  @Test
  void collections() {
    run(() -> numbers.contains(19))
        .near("Collection.contains true", near(1), "19,{'enum':[20,10,30]}");
    run(() -> numbers.remove((Object) 31)).near("true", near(1), "31,{'enum':[30,10,20]}");
    run(() -> new ArrayList<>().contains(1)).near("true", 0.05, "");
    run(() -> numbers.containsAll(Arrays.asList(10, 21)))
        .near("true", 0.05 + 0.95 * (1 + near(1)) / (2 + Math.log(2)), "21,{'enum':[20,10,30]}");
    run(() -> numbers.removeAll(Arrays.asList(0, 12)))
        .near("true", near(2), "12,{'enum':[10,20,30]}");
    run(() -> numbers.isEmpty()).near("true", 0.25, "");
    run(() -> Arrays.asList("a", "b").contains(MARKER)).hints("{'enum':['a','b']}");
    run(() -> Arrays.asList("a", "b").contains(MARKER), "collections")
        .near("true", 0.1, "")
        .has("hints", null);
  }

  @Test
  void aLiteralSoughtInTheInputIsWhatAnElementShouldBe() {
    run(() -> Arrays.asList(MARKER).contains("_sd1a"))
        .near("true", near(2), "'_sd1_','_sd1a'")
        .hints("{'enum':['_sd1a']}");
  }

  @Test
  void aLargeCollectionShowsAllItsElementsInTurn() {
    List<Integer> many = IntStream.range(0, 40).boxed().collect(Collectors.toList());
    Set<Integer> shown = new HashSet<>();
    tester.hello();
    Callable<?> search = () -> many.contains(50);
    for (int i = 0; i < 5; i++) {
      Take take = step(search, "");
      assertEquals(10, take.json.findValue("enum").size());
      assertEquals(39, take.json.findValue("enum").get(0).asInt());
      take.json.findValue("enum").forEach(each -> shown.add(each.asInt()));
    }
    assertEquals(40, shown.size());
  }

  @Test
  void maps() {
    run(() -> map.get(input("kez")))
        .covers("Map.get null")
        .near("non-null", near(1), "'kez',{'enum':['key']}");
    run(() -> map.get("key")).covers("Map.get non-null").near("Map.get null", 0.1, "");
    run(() -> map.getOrDefault("kez", "")).near("found", near(1), "'kez',{'enum':['key']}");
    run(() -> map.containsValue(MARKER)).hints("{'enum':['value']}");
    run(() -> map.remove("key", "valuf"))
        .near("true", (1 + near(1)) / 2, "'valuf',{'enum':['value']}");
    run(() -> Library.find(map, MARKER)).hints("{'enum':['key']}");
    run(() -> map.containsKey(MARKER), "maps").near("true", 0.1, "").has("hints", null);
  }

  @Test
  void aMissingKeyBesideTheDecoyIsAMember() {
    Callable<?> lookUp = () -> Library.find(Library.object("sdMap", MARKER), "zip");
    run(lookUp).has("hints", "[{'value':'_sd1_','member':'zip'}]");
    run(lookUp, "untyped-maps").has("hints", null);
  }

  @Test
  void callsWithEffectsHappenOnce() {
    run(
        () -> {
          Matcher matcher = Pattern.compile("\\d").matcher("1a2");
          List<String> list = new ArrayList<>(Arrays.asList("a", "a"));
          map.put("last", "x");
          return matcher.find()
              + matcher.group()
              + list.remove("a")
              + list
              + map.replace("key", "value", "new")
              + map;
        });
    assertEquals("true1true[a]true{key=new, last=x}", result);
  }

  @Test
  void theAppsOwnObjectsAreNotTouched() {
    List<String> touched = new ArrayList<>();
    List<String> lazy =
        new AbstractList<String>() {
          @Override
          public String get(int index) {
            touched.add("get");
            return "";
          }

          @Override
          public int size() {
            touched.add("size");
            return 1;
          }

          @Override
          public boolean contains(Object value) {
            return false;
          }

          @Override
          public String toString() {
            touched.add("toString");
            return "";
          }
        };
    run(
        () ->
            lazy.contains(MARKER)
                || MARKER.equals(lazy)
                || numbers.contains((Object) lazy.getClass()));
    assertEquals(false, result);
    assertEquals(Collections.emptyList(), touched);
  }

  @Test
  void aNullReceiverFailsAsItWouldHave() {
    Map<String, String> missing = input(null);
    run(() -> missing.get(MARKER));
    assertEquals(
        getClass().getName(), ((NullPointerException) result).getStackTrace()[0].getClassName());
  }
}
