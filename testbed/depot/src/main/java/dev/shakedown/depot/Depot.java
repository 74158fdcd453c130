package dev.shakedown.depot;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.databind.cfg.CoercionAction;
import com.fasterxml.jackson.databind.cfg.CoercionInputShape;
import com.fasterxml.jackson.databind.type.LogicalType;
import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.http.HttpMessageConvertersAutoConfiguration;
import org.springframework.boot.autoconfigure.jackson.Jackson2ObjectMapperBuilderCustomizer;
import org.springframework.boot.autoconfigure.jackson.JacksonAutoConfiguration;
import org.springframework.boot.autoconfigure.web.embedded.EmbeddedWebServerFactoryCustomizerAutoConfiguration;
import org.springframework.boot.autoconfigure.web.servlet.DispatcherServletAutoConfiguration;
import org.springframework.boot.autoconfigure.web.servlet.ServletWebServerFactoryAutoConfiguration;
import org.springframework.boot.autoconfigure.web.servlet.WebMvcAutoConfiguration;
import org.springframework.boot.autoconfigure.web.servlet.error.ErrorMvcAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.core.env.ConfigurableEnvironment;

/** A warehouse whose locks give way to rows in its database. */
@SpringBootConfiguration(proxyBeanMethods = false)
@ComponentScan
// Naming the few that are needed starts faster than trying all.
@ImportAutoConfiguration({
  DispatcherServletAutoConfiguration.class,
  // It keeps stack traces out of the error pages of Tomcat itself.
  EmbeddedWebServerFactoryCustomizerAutoConfiguration.class,
  ErrorMvcAutoConfiguration.class,
  HttpMessageConvertersAutoConfiguration.class,
  JacksonAutoConfiguration.class,
  ServletWebServerFactoryAutoConfiguration.class,
  WebMvcAutoConfiguration.class
})
public class Depot {
  public static void main(String[] arguments) {
    SpringApplication application = new SpringApplication(Depot.class);
    application.addInitializers(context -> chooseProfile(context.getEnvironment()));
    application.run(arguments);
  }

  private static void chooseProfile(ConfigurableEnvironment environment) {
    boolean mongo = environment.getRequiredProperty("depot.database").startsWith("mongodb:");
    environment.addActiveProfile(mongo ? "mongo" : "sql");
  }

  /** By default Jackson takes 7 or true for a text, and null for an item. The document does not. */
  @Bean
  Jackson2ObjectMapperBuilderCustomizer strictTypes() {
    return builder ->
        builder.postConfigurer(
            mapper -> {
              mapper
                  .coercionConfigFor(LogicalType.Textual)
                  .setCoercion(CoercionInputShape.Integer, CoercionAction.Fail)
                  .setCoercion(CoercionInputShape.Float, CoercionAction.Fail)
                  .setCoercion(CoercionInputShape.Boolean, CoercionAction.Fail);
              mapper
                  .configOverride(List.class)
                  .setSetterInfo(JsonSetter.Value.forContentNulls(Nulls.FAIL));
            });
  }
}
