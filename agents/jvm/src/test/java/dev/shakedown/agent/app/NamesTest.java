package dev.shakedown.agent.app;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.File;
import java.util.Arrays;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NamesTest {
  @ParameterizedTest
  @CsvSource({
    "com/x/app/boot, com/x/app/pets/Pet, com/x/app",
    "com/x/app/boot, com/x/app/boot/more/Pet, com/x/app/boot",
    "com/x/server, com/x/model/Pet, com/x",
    "org/zalando/catwatch, org/zalando/problem/Problem, org/zalando/catwatch",
    "io/github/app, io/github/classgraph/Scan, io/github/app",
    "org/apache/server, org/apache/commons/Lang, org/apache/server",
    "br/com/app, br/com/other/Lib, br/com/app",
    "app, lib/Lib, app"
  })
  void aPackageWidensToItsSiblingsOnly(String start, String other, String expected) {
    assertEquals(expected, Names.widen(start, Arrays.asList(start + "/Main", other)));
  }

  @ParameterizedTest
  @CsvSource({
    "a/Pets$$SpringCGLIB$$0, true",
    "a/Pet$HibernateProxy$x1, true",
    "a/$Pets$Definition, true",
    "a/$Proxy12, true",
    "a/Word$Definition, false",
    "a/Net$ProxyRule, false",
    "a/Pets$1, false"
  })
  void generatedClassesAreKnownByName(String name, boolean generated) {
    assertEquals(generated, Names.isGenerated(name));
  }

  @ParameterizedTest
  @CsvSource({
    "file:/a%20b/app.jar!/BOOT-INF/classes!/, BOOT-INF/classes",
    "jar:file:/a%20b/app.jar!/BOOT-INF/lib/x.jar!/, BOOT-INF/lib/x.jar",
    "jar:nested:/a%20b/app.jar/!BOOT-INF/classes/!/, BOOT-INF/classes",
    "jar:file:/a%20b/app.jar!/, ''",
    "file:/a%20b/app.jar, ''"
  })
  void codeSourcesNameTheirRoots(String location, String inner) {
    assertEquals(new Root(new File("/a b/app.jar"), inner), Root.of(location));
  }
}
