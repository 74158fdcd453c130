package dev.shakedown.agent.instrument;

import dev.shakedown.agent.app.Names;
import dev.shakedown.agent.runtime.Drivers.Event;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Says which methods of database drivers are watched. Pools and other wrappers are not among them,
 * so a statement is seen once however many it passes through.
 */
final class DriverMethods {
  private static final String[] JDBC = {
    "org/h2/Driver",
    "org/h2/jdbc",
    "org/postgresql/",
    "org/mariadb/jdbc/",
    "com/mysql/",
    "org/hsqldb/jdbc/",
    "org/sqlite/"
  };

  private static final String SPRING = "org/springframework/data/mongodb/core/";

  /** By class, then by the start of a method's name and descriptor. */
  private static final Map<String, Map<String, Event>> MONGO = new HashMap<>();

  private static final String TEXT = "\\(Ljava/lang/String;.*";
  private static final Pattern MAKES =
      Pattern.compile("createStatement\\(.*|prepare(Statement|Call)" + TEXT);
  private static final Pattern EXECUTES =
      Pattern.compile("execute(Query|Update|LargeUpdate)?(\\(\\).*|" + TEXT + ")");
  private static final Pattern BINDS =
      Pattern.compile(
          "set(Array|(Ascii|Binary|N?Character|Unicode)Stream|BigDecimal|Blob|Boolean|Bytes?|N?Clob"
              + "|Date|Double|Float|Int|Long|N?String|Object|Ref|RowId|Short|SQLXML|Time|Timestamp"
              + "|URL)\\(I[^)].*");

  static {
    for (String type : new String[] {"MongoClientSettings", "MongoClientOptions"}) {
      mongo("com/mongodb/" + type + "$Builder", "build()", Event.MONGO_SETTINGS);
    }
    for (String type : new String[] {"MongoClient", "client/internal/MongoClientImpl"}) {
      mongo("com/mongodb/" + type, "getDatabase(Ljava/lang/String;)", Event.MONGO_DATABASE);
    }
    mongo("com/mongodb/Mongo", "getDB(Ljava/lang/String;)", Event.MONGO_DATABASE);
    for (String type : new String[] {"MongoDatabaseImpl", "client/internal/MongoDatabaseImpl"}) {
      mongo(
          "com/mongodb/" + type,
          "getCollection(Ljava/lang/String;Ljava/lang/Class;)",
          Event.MONGO_COLLECTION);
    }
    // A template asks for this as it is made, which may be long before the first command.
    for (String type :
        new String[] {
          "SimpleMongoDbFactory", "MongoDbFactorySupport", "MongoDatabaseFactorySupport"
        }) {
      mongo(SPRING + type, "getExceptionTranslator()", Event.MONGO_FACTORY);
    }
    mongo(SPRING + "mapping/BasicMongoPersistentEntity", "getCollection()", Event.MONGO_ENTITY);
  }

  private DriverMethods() {}

  private static void mongo(String type, String method, Event event) {
    MONGO.computeIfAbsent(type, name -> new HashMap<>()).put(method, event);
  }

  static boolean mayBeIn(String type) {
    return MONGO.containsKey(type) || Names.startsWithAny(type, JDBC);
  }

  /** What a method of a class does, or null if it is not watched. */
  static Event event(String type, MethodNode method) {
    int unfit = Opcodes.ACC_STATIC | Opcodes.ACC_BRIDGE | Opcodes.ACC_ABSTRACT | Opcodes.ACC_NATIVE;
    if ((method.access & unfit) != 0 || method.name.startsWith("<")) {
      return null;
    }
    String signature = method.name + method.desc;
    if (MONGO.containsKey(type)) {
      return MONGO.get(type).get(signature.substring(0, signature.indexOf(')') + 1));
    }
    Event event = (method.access & Opcodes.ACC_PUBLIC) == 0 ? null : jdbc(type, signature);
    return event == null && makesStatement(method) ? Event.HOUSEKEEP : event;
  }

  private static Event jdbc(String type, String signature) {
    if (MAKES.matcher(signature).matches()) {
      return Event.PREPARE;
    } else if (signature.startsWith("connect(Ljava/lang/String;Ljava/util/Properties;)")) {
      return Event.CONNECT;
    } else if (type.endsWith("DataSource") && !type.contains("Pool")) {
      return signature.startsWith("getConnection(")
          ? Event.CONNECT
          : signature.matches("get(XA|Pooled)Connection\\(.*") ? Event.CONNECT_POOLED : null;
    } else if (type.contains("Statement")) {
      return ofStatement(signature);
    }
    return type.contains("Result") && signature.matches("(next|first|last)\\(\\)Z")
        ? Event.FETCH
        : null;
  }

  private static Event ofStatement(String signature) {
    switch (signature.substring(0, signature.indexOf('('))) {
      case "setNull":
        return signature.contains("(II") ? Event.BIND_NULL : null;
      case "addBatch":
        return Event.ADD_BATCH;
      case "clearBatch":
        return Event.CLEAR_BATCH;
      case "executeBatch":
      case "executeLargeBatch":
        return Event.EXECUTE_BATCH;
      case "getResultSet":
      case "getUpdateCount":
      case "getLargeUpdateCount":
        return Event.GET_RESULT;
      default:
        return EXECUTES.matcher(signature).matches()
            ? Event.EXECUTE
            : BINDS.matcher(signature).matches() ? Event.BIND : null;
    }
  }

  private static boolean makesStatement(MethodNode method) {
    for (AbstractInsnNode insn : method.instructions) {
      if (insn instanceof MethodInsnNode) {
        String name = ((MethodInsnNode) insn).name;
        if (name.equals("createStatement") || name.equals("prepareStatement")) {
          return true;
        }
      }
    }
    return false;
  }
}
