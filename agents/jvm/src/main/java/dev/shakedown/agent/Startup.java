package dev.shakedown.agent;

import dev.shakedown.agent.app.AppCode;
import dev.shakedown.agent.app.Launch;
import dev.shakedown.agent.app.LoadedClasses;
import dev.shakedown.agent.database.Databases;
import dev.shakedown.agent.instrument.Transformer;
import dev.shakedown.agent.instrument.Units;
import dev.shakedown.agent.network.Outside;
import dev.shakedown.agent.protocol.Server;
import dev.shakedown.agent.protocol.Settings;
import dev.shakedown.agent.runtime.Workers;
import java.io.IOException;
import java.lang.instrument.Instrumentation;

/** Wires the agent's parts together, once the runtime is in place. */
public final class Startup {
  private Startup() {}

  /** Starts to instrument and to listen. In a build tool, both wait until an app runs inside it. */
  public static void start(String settingsFile, Instrumentation instrumentation)
      throws IOException {
    Settings settings = Settings.read(settingsFile);
    Launch launch =
        Launch.of(
            System.getProperty("sun.java.command", ""), System.getProperty("java.class.path", ""));
    if (launch.isBuildTool() && !launch.isMaven()) {
      return;
    }
    Workers.spare(Thread.currentThread());
    AppCode app = new AppCode(launch, settings.packages);
    Units units = new Units(app);
    LoadedClasses loaded = new LoadedClasses();
    Databases databases = new Databases(loaded);
    databases.watch();
    Outside outside = new Outside(instrumentation, units::isApp, settings.mocks, settings.without);
    Server server = new Server(settings, units, databases, outside);
    if (launch.isMaven()) {
      app.whenFound(() -> listenLate(server, outside));
    } else {
      outside.standBy();
      server.listen();
    }
    instrumentation.addTransformer(
        new Transformer(app, units, loaded, settings.without, !launch.isMaven()));
  }

  private static void listenLate(Server server, Outside outside) {
    outside.standBy();
    try {
      server.listen();
    } catch (IOException e) {
      Agent.complain(e);
    }
  }
}
