package dev.shakedown.agent.runtime.hooks;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiPredicate;

/**
 * A library method that is watched, and the static methods that watch it.
 *
 * <p>One may run before the call and one after it. Each is passed the inputs that the hook lists,
 * then the site: the number of the call's first target, {@link #IN_APP} or {@link #IN_LIBRARY}. The
 * one after may take the call's result first. If it returns a value, that replaces the result; if
 * the one before does, that replaces its first input. Neither may throw.
 */
public final class Hook {
  /** The site of a call in a library. */
  public static final int IN_LIBRARY = -1;

  /** The site of a call in the app that has no targets. */
  public static final int IN_APP = -2;

  /** Inputs that only the call site knows. */
  public enum Input {
    /** The class that the call names. */
    OWNER,
    /** The name, with slashes, of the class that makes the call. */
    CALLER,
    /** Whether the last argument is a literal, and so not from the request. */
    LAST_IS_CONSTANT
  }

  /** One of the two methods. */
  public static final class Part {
    /**
     * An Integer is an operand's position, counting the receiver; the rest stand for themselves.
     */
    public final List<Object> inputs;

    private final Class<?> home;
    private final String name;
    private volatile Method method;

    Part(Class<?> home, String name, Object... inputs) {
      this.home = home;
      this.name = name;
      this.inputs = Arrays.asList(inputs);
    }

    /** The public method of that name, of which there must be one. */
    public Method method() {
      if (method == null) {
        method =
            Arrays.stream(home.getMethods())
                .filter(each -> each.getName().equals(name))
                .findAny()
                .get();
      }
      return method;
    }

    public boolean takesResult() {
      return method().getParameterCount() == inputs.size() + 2;
    }
  }

  final boolean isStatic;

  private final BiPredicate<String, String> signature;
  private Part before;
  private Part after;
  private boolean beforeInLibraries = true;
  private boolean afterInLibraries;
  private String family;
  private String[] outcomes = {};

  /** The signature is a test of the owner and the descriptor. */
  Hook(boolean isStatic, BiPredicate<String, String> signature) {
    this.isStatic = isStatic;
    this.signature = signature;
  }

  Hook before(Class<?> home, String name, Object... inputs) {
    before = new Part(home, name, inputs);
    return this;
  }

  Hook after(Class<?> home, String name, Object... inputs) {
    after = new Part(home, name, inputs);
    return this;
  }

  /** By default, libraries get the method before and not the one after. */
  Hook inLibraries(boolean runBefore, boolean runAfter) {
    beforeInLibraries = runBefore;
    afterInLibraries = runAfter;
    return this;
  }

  /** Gives each call in the app two targets. */
  Hook outcomes(String first, String second) {
    outcomes = new String[] {first, second};
    return this;
  }

  /** Names the class in labels, where the call's owner would be one of many subtypes. */
  Hook labelled(String name) {
    family = name;
    return this;
  }

  public boolean matches(String owner, String descriptor) {
    return signature.test(owner, descriptor);
  }

  public boolean actsInLibraries() {
    return before(IN_LIBRARY) != null || after(IN_LIBRARY) != null;
  }

  /** What runs before a call at the site, or null. */
  public Part before(int site) {
    return site != IN_LIBRARY || beforeInLibraries ? before : null;
  }

  /** What runs after a call at the site, or null. */
  public Part after(int site) {
    return site != IN_LIBRARY || afterInLibraries ? after : null;
  }

  /** The labels of a call's targets. */
  public List<String> labels(String owner, String name) {
    List<String> labels = new ArrayList<>();
    for (String outcome : outcomes) {
      String type =
          family != null ? family : owner.substring(owner.lastIndexOf('/') + 1).replace('$', '.');
      labels.add(
          (name.equals("<init>") ? "new " + type : type + "." + name.replace("$default", ""))
              + " "
              + outcome);
    }
    return labels;
  }
}
