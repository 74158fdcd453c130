package dev.shakedown.agent.app;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;

/** The app's classes that have been loaded, each in its latest version. */
public final class LoadedClasses {
  private final Map<String, WeakReference<ClassLoader>> loaders = new ConcurrentSkipListMap<>();

  /** Notes a class, named with slashes, that is being loaded. */
  public void add(String name, ClassLoader loader) {
    loaders.put(name, new WeakReference<>(loader));
  }

  /** In the order of their names. None is initialized by this. */
  public List<Class<?>> all() {
    List<Class<?>> classes = new ArrayList<>();
    loaders.forEach(
        (name, loader) -> {
          try {
            classes.add(Class.forName(name.replace('/', '.'), false, loader.get()));
          } catch (ClassNotFoundException | LinkageError expected) {
            // It failed to load, or its loader is gone.
          }
        });
    return classes;
  }
}
