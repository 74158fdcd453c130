package dev.shakedown.agent.app;

import java.io.File;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;

/**
 * Decides which classes are the app's own, and finds those that are not loaded yet.
 *
 * <p>Unless the user names packages, they are those in the main class's package, and those from a
 * project's class folders.
 */
public final class AppCode {
  private static final String BOOT_LOADER = "org/springframework/boot/loader/";

  private final boolean chosen;
  private final boolean inBuildTool;
  private final List<String> packages = new ArrayList<>();
  private final Map<String, Source> sources = new ConcurrentHashMap<>();
  private final Set<Root> roots = new HashSet<>();
  private final Deque<Root> unread = new ArrayDeque<>();
  private Runnable whenFound;

  /** A code source, with what is costly to ask of it. */
  private static final class Source {
    final Root root;
    final boolean project;

    Source(Root root) {
      this.root = root;
      this.project = root != null && root.isProject();
    }
  }

  /** The packages are the user's choice; none means that the app's are to be found. */
  public AppCode(Launch launch, List<String> chosenPackages) {
    chosen = !chosenPackages.isEmpty();
    inBuildTool = launch.isBuildTool();
    for (String name : chosenPackages) {
      packages.add(name.replaceFirst("\\.\\*?$", "").replace('.', '/'));
    }
    if (inBuildTool) {
      return;
    }
    for (File entry : launch.classPath) {
      addRoot(roots.isEmpty() ? Root.within(entry) : new Root(entry, ""));
    }
    if (!chosen && launch.appClass() != null) {
      packages.add(packageAround(launch.appClass().replace('.', '/')));
    }
  }

  private String packageAround(String main) {
    for (Root root : unread) {
      if (root.file.isFile() || new File(root.file, main + ".class").isFile()) {
        List<String> names = root.names();
        if (names.contains(main)) {
          return Names.widen(Names.parent(main), names);
        }
      }
    }
    return Names.parent(main);
  }

  /** Runs once, when the first of the app's classes is loaded. */
  public synchronized void whenFound(Runnable action) {
    whenFound = action;
  }

  /** Whether a class that is being loaded from a location, which may be null, is the app's. */
  public boolean admit(String name, String location) {
    Source source =
        sources.computeIfAbsent(String.valueOf(location), url -> new Source(Root.of(url)));
    if (!owns(name, source.project)) {
      return false;
    }
    found(source.root);
    return true;
  }

  private synchronized void found(Root root) {
    if (root != null) {
      addRoot(root);
    }
    if (whenFound != null) {
      Runnable action = whenFound;
      whenFound = null;
      action.run();
    }
  }

  private void addRoot(Root root) {
    if (roots.add(root)) {
      unread.add(root);
    }
  }

  private boolean owns(String name, boolean fromProject) {
    if (inBuildTool && !fromProject) {
      return false;
    }
    boolean named = false;
    for (String scope : packages) {
      named |= Names.isIn(name, scope);
    }
    return (named || !chosen && fromProject && !name.startsWith(BOOT_LOADER))
        && !Names.isGenerated(name);
  }

  /** Hands over the app's classes from each place that has not been read yet. */
  public void readUnread(BiConsumer<String, byte[]> sink) {
    for (Root root = nextUnread(); root != null; root = nextUnread()) {
      boolean project = root.isProject();
      root.read(name -> owns(name, project), sink);
    }
  }

  private synchronized Root nextUnread() {
    return unread.poll();
  }

  /** The fewest packages, with dots, that hold the given classes of the app. */
  public List<String> packages(Collection<String> classes) {
    Set<String> all = new TreeSet<>(packages);
    if (!chosen) {
      for (String name : classes) {
        all.add(Names.parent(name.replace('.', '/')));
      }
    }
    List<String> outermost = new ArrayList<>();
    for (String name : all) {
      if (outermost.stream().noneMatch(outer -> name.startsWith(outer + "/"))) {
        outermost.add(name);
      }
    }
    outermost.replaceAll(name -> name.replace('/', '.'));
    return outermost;
  }
}
