package dev.shakedown.agent.runtime.hooks;

import dev.shakedown.agent.runtime.Heuristic;
import dev.shakedown.agent.runtime.Scores;
import dev.shakedown.agent.runtime.Targets;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** Passes what goes through {@code Method.invoke} on to the hook of the method that is invoked. */
public final class Reflective {
  private static final Map<Method, Optional<Hook>> HOOKS = new ConcurrentHashMap<>();
  private static final Map<Class<?>, String> PRIMITIVES = new HashMap<>();

  static {
    Class<?>[] types = {
      boolean.class,
      byte.class,
      char.class,
      short.class,
      int.class,
      long.class,
      float.class,
      double.class,
      void.class
    };
    for (int i = 0; i < types.length; i++) {
      PRIMITIVES.put(types[i], "ZBCSIJFDV".substring(i, i + 1));
    }
  }

  private Reflective() {}

  public static void invoking(Method method, Object receiver, Object[] arguments, int site) {
    Hook hook = hookOf(method);
    if (hook != null) {
      forward(hook.before(site), null, method, receiver, arguments, site);
    }
  }

  public static void invoked(
      Object result, Method method, Object receiver, Object[] arguments, int site) {
    Hook hook = hookOf(method);
    if (hook != null) {
      forward(hook.after(site), result, method, receiver, arguments, site);
    } else {
      Outcomes.wantsTrue(!Boolean.FALSE.equals(result), site, Heuristic.REFLECTION);
      Targets.reach(site, Scores.FLAT);
    }
  }

  /** Only the JDK's methods are kept, so that no class loader is held on to. */
  private static Hook hookOf(Method method) {
    if (method == null || method.getDeclaringClass().getClassLoader() != null) {
      return null;
    }
    return HOOKS.computeIfAbsent(method, Reflective::find).orElse(null);
  }

  private static Optional<Hook> find(Method method) {
    String owner = method.getDeclaringClass().getName().replace('.', '/');
    String descriptor =
        Arrays.stream(method.getParameterTypes())
            .map(Reflective::descriptor)
            .collect(Collectors.joining("", "(", ")" + descriptor(method.getReturnType())));
    return Optional.ofNullable(
            Hooks.find(
                owner, method.getName(), descriptor, Modifier.isStatic(method.getModifiers())))
        .filter(hook -> !hook.labels(owner, method.getName()).isEmpty());
  }

  private static String descriptor(Class<?> type) {
    String name = type.getName().replace('.', '/');
    return type.isArray() ? name : PRIMITIVES.getOrDefault(type, "L" + name + ";");
  }

  private static void forward(
      Hook.Part part, Object result, Method method, Object receiver, Object[] arguments, int site) {
    List<Object> operands =
        new ArrayList<>(Arrays.asList(arguments == null ? new Object[0] : arguments));
    if (part == null || operands.size() != method.getParameterCount()) {
      return;
    }
    if (!Modifier.isStatic(method.getModifiers())) {
      operands.add(0, receiver);
    }
    List<Object> inputs = new ArrayList<>();
    if (part.takesResult()) {
      inputs.add(result);
    }
    for (Object input : part.inputs) {
      if (input instanceof Hook.Input) {
        inputs.add(input == Hook.Input.OWNER ? method.getDeclaringClass() : Boolean.FALSE);
      } else {
        inputs.add(input instanceof Integer ? operands.get((Integer) input) : input);
      }
    }
    inputs.add(site);
    try {
      part.method().invoke(null, inputs.toArray());
    } catch (ReflectiveOperationException | IllegalArgumentException expected) {
      // The arguments are of the wrong types, as the call itself is about to say.
    }
  }
}
