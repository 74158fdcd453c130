package dev.shakedown.vault;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.databind.cfg.CoercionAction;
import com.fasterxml.jackson.databind.cfg.CoercionInputShape;
import com.fasterxml.jackson.databind.type.LogicalType;
import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.autoconfigure.jackson.Jackson2ObjectMapperBuilderCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.EnableScheduling;

/** A strongroom whose locks each give way to one white-box heuristic. */
@SpringBootApplication(proxyBeanMethods = false)
@EnableScheduling
public class Vault {
  public static void main(String[] arguments) {
    SpringApplication.run(Vault.class, arguments);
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
