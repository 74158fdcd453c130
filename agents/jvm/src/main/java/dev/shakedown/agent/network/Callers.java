package dev.shakedown.agent.network;

import dev.shakedown.agent.app.Names;
import java.util.function.Predicate;

/** Tells by the stack whether a lookup or a connection is one to leave alone. */
final class Callers {
  private static final String AGENT = "dev.shakedown.agent.";
  private static final String[] HOOKS = {AGENT + "network.", AGENT + "runtime."};

  private static final String[] EXEMPT = {
    // Tools, and the JDK's own plumbing.
    AGENT,
    "org.jacoco.agent.",
    "org.eclipse.aether.",
    "org.apache.maven.wagon.",
    "org.gradle.internal.remote.",
    "org.testcontainers.",
    "sun.nio.ch.PipeImpl",
    "sun.rmi.transport.tcp.TCPEndpoint",
    // Databases.
    "java.sql.DriverManager",
    "com.zaxxer.hikari.",
    "org.postgresql.",
    "com.mysql.",
    "org.mariadb.",
    "org.h2.",
    "org.hsqldb.",
    "org.apache.derby.",
    "oracle.jdbc.",
    "oracle.net.",
    "com.microsoft.sqlserver.",
    "net.sourceforge.jtds.",
    "com.ibm.db2.",
    "org.firebirdsql.",
    "com.clickhouse.",
    "io.r2dbc.",
    "io.asyncer.r2dbc.",
    "com.mongodb.",
    "com.datastax.",
    "com.couchbase.",
    "org.neo4j.driver.",
    "org.elasticsearch.",
    "co.elastic.clients.",
    "org.opensearch.",
    // Caches.
    "redis.clients.",
    "io.lettuce.",
    "org.redisson.",
    "net.spy.memcached.",
    "net.rubyeye.xmemcached.",
    "com.hazelcast.",
    "org.infinispan.",
    "org.jgroups.",
    // Brokers.
    "org.apache.kafka.",
    "com.rabbitmq.",
    "org.apache.activemq.",
    "org.apache.qpid.",
    "org.apache.pulsar.",
    "org.apache.rocketmq.",
    "org.eclipse.paho.",
    "com.ibm.mq.",
    "io.nats.",
    // Directories.
    "com.sun.jndi.ldap.",
    "com.unboundid.ldap.",
    "org.apache.directory.",
    "org.apache.zookeeper.",
    "sun.security.krb5."
  };

  /** These clients connect from an event loop, whose stack has only Netty's classes. */
  private static final String[] EXEMPT_THREADS = {"lettuce-", "redisson-"};

  private final Predicate<String> isApp;

  Callers(Predicate<String> isApp) {
    this.isApp = isApp;
  }

  /** Only frames above the app's count: a broker's client may also be what called the app. */
  boolean areExempt() {
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      String name = frame.getClassName();
      if (isApp.test(name)) {
        return false;
      } else if (Names.startsWithAny(name, EXEMPT) && !Names.startsWithAny(name, HOOKS)) {
        return true;
      }
    }
    return Names.startsWithAny(Thread.currentThread().getName(), EXEMPT_THREADS);
  }
}
