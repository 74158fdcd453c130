package dev.shakedown.depot.sql;

import dev.shakedown.depot.Answers;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.criteria.CriteriaQuery;
import jakarta.validation.Validation;
import jakarta.validation.Validator;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Profile;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Opens when a row makes a valid entity. */
@RestController
@Profile("sql")
@Lazy(false)
class EntityLock {
  private final EntityManagerFactory entities;
  private final Validator validator = Validation.buildDefaultValidatorFactory().getValidator();

  EntityLock(EntityManagerFactory entities) {
    this.entities = entities;
  }

  @GetMapping("/locks/entity")
  ResponseEntity<Object> entity() {
    try (EntityManager manager = entities.createEntityManager()) {
      CriteriaQuery<Inspector> all = manager.getCriteriaBuilder().createQuery(Inspector.class);
      all.from(Inspector.class);
      for (Inspector inspector : manager.createQuery(all).getResultList()) {
        if (validator.validate(inspector).isEmpty()) {
          return Answers.OPEN;
        }
      }
    }
    return Answers.SHUT;
  }
}
