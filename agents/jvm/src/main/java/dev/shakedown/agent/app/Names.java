package dev.shakedown.agent.app;

import java.util.Collection;
import java.util.regex.Pattern;

/** Rules about the names of classes and packages. Class names here have slashes, not dots. */
public final class Names {
  private static final String[] GENERATED = {
    "CGLIB$$",
    "$HibernateProxy",
    "$HibernateInstantiator",
    "$HibernateAccessOptimizer",
    "$HibernateBasicProxy",
    "$ByteBuddy",
    "$MockitoMock$",
    "$$EnhancerBy",
    "$$FastClassBy",
    "_$$_",
    "$$Lambda",
    "$Proxy$_$$",
    "__BeanDefinitions",
    "__BeanFactoryRegistrations",
    "_ClientProxy",
    "_Accessor_",
    "_Instantiator_",
    "$Definition",
    "$Intercepted",
    "$Introspection",
    "$auxiliary$"
  };

  /** Under these, each package belongs to someone else. */
  private static final Pattern SHARED =
      Pattern.compile(
          "[^/]*|(com|io|org|net)/(github|gitlab|bitbucket|apache|google|eclipse|sf|sourceforge|codehaus)"
              + "|org/springframework|[a-z]{2}/(com|co|org|net|gov|edu|ac)");

  /** Last parts of a package that name a layer, not a product. */
  private static final Pattern LAYER =
      Pattern.compile(
          ".*/(api|app|application|boot|bootstrap|cli|config|core|launcher|main|rest|server|service|web)");

  private static final Pattern JDK_PROXY = Pattern.compile("(.*/)?\\$Proxy\\d+");

  private Names() {}

  /** Whether a framework made the class up, perhaps in one of the app's packages. */
  public static boolean isGenerated(String name) {
    if (name.indexOf('$') < 0 && name.indexOf('_') < 0) {
      return false;
    }
    for (String sign : GENERATED) {
      int at = name.indexOf(sign);
      // Micronaut's classes begin with a dollar; an app may well nest a class called Definition.
      boolean ambiguous = sign.startsWith("$Def") || sign.startsWith("$Int");
      if (at >= 0 && (!ambiguous || name.charAt(name.lastIndexOf('/') + 1) == '$')) {
        return true;
      }
    }
    return name.contains("$Proxy") && JDK_PROXY.matcher(name).matches();
  }

  /** Whether the name starts with one of the prefixes. */
  public static boolean startsWithAny(String name, String... prefixes) {
    for (String prefix : prefixes) {
      if (name.startsWith(prefix)) {
        return true;
      }
    }
    return false;
  }

  /** The package of a class, or the parent of a package. */
  public static String parent(String name) {
    return name.substring(0, Math.max(0, name.lastIndexOf('/')));
  }

  /** Whether a class is in a package or below it, or is the class that is named in its place. */
  static boolean isIn(String name, String scope) {
    if (scope.isEmpty()) {
      return name.indexOf('/') < 0;
    }
    return name.startsWith(scope)
        && (name.length() == scope.length() || "/$".indexOf(name.charAt(scope.length())) >= 0);
  }

  /**
   * The package of the main class, widened to take in its siblings among the given classes. It
   * grows to a vendor's whole name, such as com.acme, only from a layer such as com.acme.web.
   */
  static String widen(String start, Collection<String> classes) {
    String widest = start;
    for (String inner = start; !SHARED.matcher(parent(inner)).matches(); inner = parent(inner)) {
      String outer = parent(inner);
      if (SHARED.matcher(parent(outer)).matches()
          && !(inner.equals(start) && LAYER.matcher(inner).matches())) {
        break;
      }
      for (String name : classes) {
        if (isIn(name, outer) && !isIn(name, inner)) {
          widest = outer;
          break;
        }
      }
    }
    return widest;
  }
}
