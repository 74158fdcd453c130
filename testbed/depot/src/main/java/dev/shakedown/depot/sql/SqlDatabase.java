package dev.shakedown.depot.sql;

import com.zaxxer.hikari.HikariDataSource;
import jakarta.persistence.ValidationMode;
import java.io.IOException;
import java.util.Map;
import javax.sql.DataSource;
import org.hibernate.jpa.HibernatePersistenceProvider;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Profile;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * The connections to an SQL database. What is slow to start is not lazy, lest a request time out.
 */
@Configuration(proxyBeanMethods = false)
@Profile("sql")
class SqlDatabase {
  @Bean
  Dialect dialect(@Value("${depot.database}") String url) {
    return Dialect.of(url);
  }

  @Bean
  HikariDataSource pool(@Value("${depot.database}") String url) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(url);
    pool.setUsername("depot");
    pool.setPassword("depot");
    pool.setMinimumIdle(1);
    pool.setMaximumPoolSize(4);
    return pool;
  }

  @Bean
  @Lazy(false)
  JdbcTemplate jdbc(DataSource pool, Dialect dialect, @Value("${depot.ballast}") int ballast)
      throws IOException {
    JdbcTemplate jdbc = new JdbcTemplate(pool);
    Tables.createIfMissing(jdbc, dialect);
    Tables.fillBallast(jdbc, ballast);
    return jdbc;
  }

  @Bean
  TransactionTemplate transactions(DataSource pool) {
    return new TransactionTemplate(new DataSourceTransactionManager(pool));
  }

  @Bean
  @Lazy(false)
  LocalContainerEntityManagerFactoryBean entities(DataSource pool) {
    var factory = new LocalContainerEntityManagerFactoryBean();
    factory.setDataSource(pool);
    factory.setPersistenceProvider(new HibernatePersistenceProvider());
    factory.setManagedTypes(PersistenceManagedTypes.of(Inspector.class.getName()));
    // Hibernate validates only what it writes, and it writes nothing here.
    factory.setValidationMode(ValidationMode.NONE);
    factory.setJpaPropertyMap(Map.of("hibernate.xml_mapping_enabled", false));
    return factory;
  }
}
